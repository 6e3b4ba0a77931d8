//! Text for a person at a terminal.

use std::fmt::Display;
use std::io::{self, Write};

pub(crate) use treeforge_views::plain::safe;

use crate::flags;

/// Prints one line on stderr, made [`safe`].
pub(crate) fn say(line: impl Display) {
    // With stderr closed there is nobody to tell.
    let _ = writeln!(io::stderr(), "{}", safe(&line.to_string()));
}

/// Prints something that the user should know, though the run goes on.
pub(crate) fn note(message: impl Display) {
    say(format_args!("note: {}", flags::respell(&message.to_string())));
}
