//! Cells as categories. The model crate's [`Vocabulary`] says what a text means; the reader only
//! undoes the way in which its file writes numbers.

use treeforge_model::text::{Match, Vocabulary, normal, trim};

use super::boolean;
use super::notation::Notation;

/// What a cell means among a feature's categories or a target's classes.
pub(crate) fn find(vocabulary: &Vocabulary, text: &str, notation: &Notation) -> Match {
    let found = match vocabulary.find(text) {
        exact @ Match::Exact(_) => return exact,
        _ if notation.is_missing(text) => return Match::Missing,
        // This comes before other spellings, since `1.000` may be a thousand.
        found => plain_number(trim(text), notation).map_or(found, |plain| vocabulary.find(&plain)),
    };
    // The usual marks are ordinary text in a column that has its own nulls.
    if found == Match::Missing { Match::Unseen } else { found }
}

/// The name that training gives to trimmed text, without the differences that depend on the
/// program that saved it: one writes `3.0` and `True` where another writes `3` and `TRUE`.
pub(crate) fn usual_name(text: &str, notation: &Notation) -> String {
    if let Some(truth) = boolean(text.as_bytes()) {
        return truth.to_string();
    }
    let is_respelled = text.contains(',') || text.trim_end_matches('0').ends_with('.');
    let number = is_respelled.then(|| notation.parse(text).ok()).flatten();
    number.and_then(shortest).unwrap_or_else(|| normal(text))
}

/// A number that is written with a decimal comma or separators, written without.
fn plain_number(text: &str, notation: &Notation) -> Option<String> {
    notation.parse(text).ok().filter(|&x| text.parse() != Ok(x)).and_then(shortest)
}

/// A number's shortest spelling, unless it is so large that it may have lost digits.
fn shortest(x: f64) -> Option<String> {
    (x.abs() < 1e15).then(|| x.to_string())
}
