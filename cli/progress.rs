//! Progress bars. They show only on a terminal, and only once the work has proved to be long.

use std::io::{self, IsTerminal, Read};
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

/// Shows how much of a stream has been read, out of `length` bytes if that is known.
pub(crate) fn reading<R: Read>(stream: R, length: Option<u64>) -> Reading<R> {
    let template = match length {
        Some(_) => "reading {wide_bar} {bytes} of {total_bytes}",
        None => "reading {bytes}",
    };
    Reading { stream, done: 0, length: length.unwrap_or(0), progress: Progress::new(template) }
}

pub(crate) struct Reading<R> {
    stream: R,
    done: u64,
    length: u64,
    progress: Progress,
}

impl<R: Read> Read for Reading<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.stream.read(buffer)?;
        self.done += read as u64;
        self.progress.set(self.done, self.length);
        Ok(read)
    }
}
