//! Text for a person at a terminal.

use std::borrow::Cow;
use std::fmt::Display;
use std::io::{self, Write};

use crate::flags;

/// `text` with every character that could move the cursor, restyle the terminal or reorder the
/// line spelled as an escape, such as `\n` or `\u{1b}`.
pub(crate) fn safe(text: &str) -> Cow<'_, str> {
    if !text.contains(is_command) {
        return Cow::Borrowed(text);
    }
    let spell = |c: char| if is_command(c) { c.escape_default().to_string() } else { c.into() };
    Cow::Owned(text.chars().map(spell).collect())
}

fn is_command(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Prints one line on stderr, made [`safe`].
pub(crate) fn say(line: impl Display) {
    // With stderr closed there is nobody to tell.
    let _ = writeln!(io::stderr(), "{}", safe(&line.to_string()));
}

/// Prints something that the user should know, though the run goes on.
pub(crate) fn note(message: impl Display) {
    say(format_args!("note: {}", flags::respell(&message.to_string())));
}
