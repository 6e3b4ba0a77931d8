//! The other ways in which people and programs write a category's name.

use std::cmp::Reverse;
use std::collections::HashMap;

use unicode_normalization::UnicodeNormalization;

use super::key::{is_decimal, key, trim};

/// The texts that differ from a name only in how a system saved it.
pub(super) fn equivalents(name: &str) -> Vec<String> {
    let name = trim(name);
    let mut texts = vec![name.to_owned()];
    if !name.is_ascii() {
        texts.extend([name.nfc().collect(), name.nfd().collect()]);
    }
    if name.contains('\n') {
        let unix = name.replace("\r\n", "\n");
        texts.extend([unix.replace('\n', "\r\n"), unix]);
    }
    texts
}

/// The [key] of each spelling of a number or a word. A code has none.
pub(super) fn keys(name: &str) -> Vec<String> {
    let name = trim(name);
    let spellings = match number(name) {
        Some(x) => number_spellings(name, x),
        None if may_be_a_code(name) => Vec::new(),
        None => word_spellings(name),
    };
    let mut keys = Vec::from_iter(spellings.iter().filter_map(|spelling| key(spelling)));
    // Data frames turn a column of truths into numbers, and back, as they see fit.
    for (digit, word) in [("0", "false"), ("1", "true")] {
        if keys.iter().any(|key| key == digit || key == word) {
            keys.extend([digit, word].map(String::from));
        }
    }
    keys.sort_unstable();
    keys.dedup();
    keys
}

/// The value of a plain decimal, or of one such as `1e-05`. `12E3` is more likely a code.
fn number(name: &str) -> Option<f64> {
    let (digits, exponent) = name.split_once(['e', 'E']).unwrap_or((name, "+"));
    (is_decimal(digits) && exponent.starts_with(['+', '-'])).then(|| name.parse().ok())?
}

/// R, Python and spreadsheets write an exponent, of two digits or more, where that is shorter.
fn number_spellings(name: &str, x: f64) -> Vec<String> {
    let mut spellings = vec![name.to_owned()];
    // A larger number may have lost digits.
    if x.abs() < 1e15
        && let Some((digits, exponent)) = format!("{x:e}").split_once('e')
        && let Ok(exponent) = exponent.parse::<i32>()
    {
        let (plain, scientific) = (x.to_string(), format!("{digits}e{exponent:+03}"));
        if !is_decimal(name) || scientific.len() <= plain.len() {
            spellings.extend([plain, scientific]);
        }
    }
    spellings
}

/// A [key] folds only ASCII, so other letters are listed in each case and each Unicode form.
fn word_spellings(name: &str) -> Vec<String> {
    if name.is_ascii() && !name.contains('\'') {
        return vec![name.to_owned()];
    }
    let straight =
        name.replace(['\u{2018}', '\u{2019}'], "'").replace(['\u{2013}', '\u{2014}'], "-");
    let mut spellings = Vec::new();
    for text in [name, &straight, &straight.replace('\'', "\u{2019}")] {
        let lower = text.to_lowercase();
        let (sentence, title) =
            (capitalised(&lower), lower.split_inclusive([' ', '-']).map(capitalised).collect());
        for cased in [text.to_owned(), text.to_uppercase(), sentence, title, lower] {
            spellings.extend([
                cased.nfc().collect(),
                cased.nfd().collect(),
                cased.nfkc().collect(),
                cased,
            ]);
        }
    }
    spellings
}

fn capitalised(word: &str) -> String {
    let mut letters = word.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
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
    let is_no = name.trim_end_matches('.').eq_ignore_ascii_case("no");
    !is_no && (is_short || mixes_digits || has_inner_capital)
}

/// Joins the spellings of one word under the commonest, for training. Given each distinct text
/// with its number of rows, this gives the index of the text that each is joined under. A
/// [`Vocabulary`](super::Vocabulary) of those texts then finds the others too.
///
/// Codes and numbers are left apart, since `1.1` and `1.10` may be two versions.
pub fn join_spellings(texts: &[(&str, usize)]) -> Vec<usize> {
    let mut joined = Vec::from_iter(0..texts.len());
    let mut words =
        Vec::from_iter((0..texts.len()).filter(|&at| !may_be_a_code(trim(texts[at].0))));
    words.sort_by_key(|&at| Reverse(texts[at].1));
    let mut owners = HashMap::new();
    for at in words {
        let text = texts[at].0;
        match key(text).and_then(|key| owners.get(&key)) {
            Some(&owner) => joined[at] = owner,
            None => keys(text).into_iter().for_each(|key| _ = owners.entry(key).or_insert(at)),
        }
    }
    joined
}
