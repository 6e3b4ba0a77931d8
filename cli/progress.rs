//! Progress bars. They show only on a terminal, and only once the work has proved to be long.

use std::io::{self, IsTerminal};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};

const PATIENCE: Duration = Duration::from_millis(400);

/// A bar that clears itself when it is dropped.
pub(crate) struct Progress {
    bar: ProgressBar,
    /// When to show the bar, if ever.
    due: Option<Instant>,
}

impl Progress {
    pub(crate) fn new(template: &str) -> Self {
        let style = ProgressStyle::with_template(template).expect("a valid template");
        let bar = ProgressBar::hidden().with_style(style).with_finish(ProgressFinish::AndClear);
        Self { bar, due: io::stderr().is_terminal().then(|| Instant::now() + PATIENCE) }
    }

    pub(crate) fn set(&self, done: u64, total: u64) {
        if self.due.is_some_and(|due| Instant::now() >= due) {
            if self.bar.is_hidden() {
                self.bar.set_draw_target(ProgressDrawTarget::stderr());
            }
            self.bar.set_length(total);
            self.bar.set_position(done);
        }
    }
}

/// Shows how many bytes have been read, out of `length` if that is known.
pub(crate) fn reading(length: Option<u64>) -> impl Fn(u64) {
    let progress = Progress::new(match length {
        Some(_) => "reading {wide_bar} {bytes} of {total_bytes}",
        None => "reading {bytes}",
    });
    move |done| progress.set(done, length.unwrap_or(0))
}
