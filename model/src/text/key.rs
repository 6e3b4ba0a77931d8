//! What the ways of typing one word or number have in common.
//!
//! Generated code repeats these steps, so they work on bytes and need no Unicode tables.

use std::ops::RangeInclusive;

/// The blanks that are not ASCII: a no-break, a zero-width and an ideographic space, and a byte
/// order mark. Every character up to the space is a blank too.
pub const BLANKS: [char; 4] = ['\u{a0}', '\u{200b}', '\u{3000}', '\u{feff}'];

/// The full-width forms of `!` to `~`, in their order, which East Asian keyboards type.
pub const FULL_WIDTH: RangeInclusive<char> = '\u{ff01}'..='\u{ff5e}';

/// The most bytes, once trimmed, of a text that can match in another spelling.
pub const LONGEST_KEY: usize = 128;

fn is_blank(c: char) -> bool {
    c <= ' ' || BLANKS.contains(&c)
}

/// Text without the [blanks](BLANKS) around it.
pub fn trim(text: &str) -> &str {
    text.trim_matches(is_blank)
}

fn narrow(c: char) -> char {
    let offset = u32::from(c).wrapping_sub(u32::from(*FULL_WIDTH.start()));
    if FULL_WIDTH.contains(&c) { char::from(b'!' + offset as u8) } else { c }
}

/// Text with ASCII letters narrow and in lower case, one space between words, no final points and,
/// if it is a number, no zeros that only pad it.
/// `" New  York."` gives `"new york"`, and `"007.50"` `"7.5"`.
pub(super) fn key(text: &str) -> Option<String> {
    let text = trim(text);
    if text.len() > LONGEST_KEY {
        return None;
    }
    let words = Vec::from_iter(text.split(is_blank).filter(|word| !word.is_empty()));
    let squeezed =
        String::from_iter(words.join(" ").chars().map(|c| narrow(c).to_ascii_lowercase()));
    let (mut key, is_number) = (squeezed.as_str(), is_decimal(&squeezed));
    if is_number && key.contains('.') {
        key = key.trim_end_matches('0');
    }
    key = key.trim_end_matches('.');
    while is_number && key.len() > 1 && key.starts_with('0') {
        key = &key[1..];
    }
    (!key.is_empty()).then(|| key.to_owned())
}

/// Whether text is digits with at most one point, perhaps after a minus sign.
pub(super) fn is_decimal(text: &str) -> bool {
    let unsigned = text.strip_prefix('-').unwrap_or(text);
    unsigned.bytes().all(|b| b.is_ascii_digit() || b == b'.') && unsigned.matches('.').count() < 2
}
