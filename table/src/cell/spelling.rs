//! When two spellings mean the same column or category.

use unicode_normalization::UnicodeNormalization;

use treeforge_model::{ensure, error};

use crate::Error;
use crate::MAX_CELL_BYTES;
use crate::cell::notation::Notation;

/// Text without the spaces and padding around it.
pub(crate) fn trim(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\0' | '\u{200b}' | '\u{feff}'))
}

/// The trimmed text of a cell that names a column or a category.
pub(crate) fn text_of(cell: &[u8]) -> Result<&str, Error> {
    ensure!(
        cell.len() <= MAX_CELL_BYTES,
        Limit,
        "a cell is over {} MiB long",
        MAX_CELL_BYTES >> 20
    );
    str::from_utf8(cell).map(trim).map_err(|_| {
        let text = excerpt(&String::from_utf8_lossy(cell));
        error!(Data, "{text} is not UTF-8; name the file's encoding, as in --encoding windows-1252")
    })
}

/// The start of a user's text, quoted and escaped for a message.
pub(crate) fn excerpt(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("{:?}...", &text[..end]),
        None => format!("{text:?}"),
    }
}

/// `1 row` or `2 rows`.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Text without the differences that depend on the system that saved it.
pub(crate) fn normal(text: &str) -> String {
    if text.bytes().all(|b| b.is_ascii() && b != b'\r') {
        return text.to_owned();
    }
    text.replace("\r\n", "\n").replace('\u{a0}', " ").nfc().collect()
}

/// A category's name, without the differences that depend on the program that saved it:
/// one writes `3.0` and `True` where another writes `3` and `TRUE`.
pub(crate) fn category_name(text: &str, notation: &Notation) -> String {
    if let Some(truth) = boolean(text.as_bytes()) {
        return truth.to_string();
    }
    let is_respelled = text.contains(',') || text.trim_end_matches('0').ends_with('.');
    let number = is_respelled.then(|| notation.parse(text).ok()).flatten();
    number.and_then(exact_name).unwrap_or_else(|| normal(text))
}

pub(crate) fn boolean(cell: &[u8]) -> Option<bool> {
    let is_true = cell.eq_ignore_ascii_case(b"true");
    (is_true || cell.eq_ignore_ascii_case(b"false")).then_some(is_true)
}

/// A number's shortest spelling, unless it is so large that it may have lost digits.
pub(crate) fn exact_name(x: f64) -> Option<String> {
    (x.abs() < 1e15).then(|| x.to_string())
}

/// What the ways of typing one word share: `Male`, `MALE` and `male.` do. Codes have no such key.
pub(crate) fn word_key(name: &str) -> Option<String> {
    let straighten = |c| match c {
        '\u{2018}' | '\u{2019}' => '\'',
        '\u{2013}' | '\u{2014}' => '-',
        c => c,
    };
    let folded: String = name.nfkc().flat_map(char::to_lowercase).map(straighten).collect();
    let key = Vec::from_iter(folded.trim_end_matches('.').split_whitespace()).join(" ");
    (key == "no" || !may_be_a_code(name)).then_some(key)
}

/// Whether letter case may carry meaning, as in the genotypes `AA` and `Aa`, the ratings `AAA` and
/// `Aaa`, the formulas `CO` and `Co`, and the id `x7Kq`.
fn may_be_a_code(name: &str) -> bool {
    let letters =
        Vec::from_iter(name.chars().filter(|c| c.is_alphabetic()).flat_map(char::to_lowercase));
    let is_short = letters.len() < 3 || letters.iter().all(|letter| *letter == letters[0]);
    let mixes_digits = !name.contains(' ') && name.contains(|c: char| c.is_ascii_digit());
    let has_inner_capital = name.split(|c: char| !c.is_alphabetic()).any(|word| {
        word.chars().skip(1).any(char::is_uppercase) && word.chars().any(char::is_lowercase)
    });
    is_short || mixes_digits || has_inner_capital
}

/// What the ways of typing one column name share: `Body Mass`, `body_mass` and `BodyMass` do.
pub(crate) fn column_key(name: &str) -> String {
    let is_spacer = |c: &char| c.is_whitespace() || matches!(c, '_' | '-' | '.');
    name.nfkc().filter(|c| !is_spacer(c)).flat_map(char::to_lowercase).collect()
}
