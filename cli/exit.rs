//! How a run ends: 0 on success, 1 on bad input, 2 on bad usage.

use std::{fmt, io};

use crate::{flags, terminal};

/// A mistake in the arguments that their parser could not see.
#[derive(Debug)]
struct UsageError(String);

impl fmt::Display for UsageError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for UsageError {}

/// An error that ends the run with status 2.
pub(crate) fn usage_error(message: impl fmt::Display) -> anyhow::Error {
    UsageError(message.to_string()).into()
}

/// Prints a command's error, if any, and gives its exit status.
pub(crate) fn report(result: anyhow::Result<()>) -> u8 {
    match result {
        Ok(()) => 0,
        Err(error) if is_closed_pipe(&error) => 0,
        Err(error) => {
            terminal::say(format_args!("error: {}", flags::respell(&message(&error))));
            if error.is::<UsageError>() { 2 } else { 1 }
        }
    }
}

/// An error with its causes. A library's message already holds its own.
fn message(error: &anyhow::Error) -> String {
    let whole = error.chain().position(|cause| cause.is::<treeforge_model::Error>());
    let causes = error.chain().take(whole.map_or(usize::MAX, |at| at + 1));
    Vec::from_iter(causes.map(ToString::to_string)).join(": ")
}

/// Whether the reader of our output has seen enough, as `head` does.
fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.chain().any(|cause| {
        let from_json = cause.downcast_ref().and_then(serde_json::Error::io_error_kind);
        cause.downcast_ref().map(io::Error::kind).or(from_json) == Some(io::ErrorKind::BrokenPipe)
    })
}
