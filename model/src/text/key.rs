//! What the ways of typing one word or number have in common.
//!
//! Generated code repeats these steps, so they work on bytes and need no Unicode tables.

/// The blanks that are not ASCII: a no-break space, a zero-width space and a byte order mark.
/// Every character up to the space is a blank too.
pub const BLANKS: [char; 3] = ['\u{a0}', '\u{200b}', '\u{feff}'];

/// The most bytes, once trimmed, of a text that can match in another spelling.
pub const LONGEST_KEY: usize = 128;

fn is_blank(c: char) -> bool {
    c <= ' ' || BLANKS.contains(&c)
}

/// Text without the [blanks](BLANKS) around it.
pub fn trim(text: &str) -> &str {
    text.trim_matches(is_blank)
}

/// Text with ASCII letters in lower case, one space between words, no final points and, if it is a
/// number, no zeros that only pad it. `" New  York."` gives `"new york"`, and `"007.50"` `"7.5"`.
pub(super) fn key(text: &str) -> Option<String> {
    let text = trim(text);
    if text.len() > LONGEST_KEY {
        return None;
    }
    let words = Vec::from_iter(text.split(is_blank).filter(|word| !word.is_empty()));
    let squeezed = words.join(" ").to_ascii_lowercase();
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
