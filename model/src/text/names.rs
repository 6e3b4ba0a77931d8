//! Which column a name means.

use std::collections::HashMap;
use std::sync::OnceLock;

use unicode_normalization::UnicodeNormalization;

use super::key::trim;
use crate::prose::{excerpt, listed};
use crate::{Error, ensure, error};

/// Ways to compare names, from the strictest. The first under which any name matches decides.
const FOLDS: [fn(&str) -> String; 5] = [str::to_owned, trimmed, underscored, lower_case, bare];
/// How many of the [`FOLDS`] undo only the way in which a file was saved.
const EXACT_FOLDS: usize = 2;

/// The columns that a name could mean.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Found {
    /// None.
    None,
    /// The one at this position, counted from 0.
    One(usize),
    /// These two, and perhaps others.
    Several(usize, usize),
}

/// The names of a table's columns or a model's features, ready for look-up.
#[derive(Debug, Clone)]
pub struct Names {
    names: Vec<String>,
    indexes: [OnceLock<HashMap<String, Found>>; FOLDS.len()],
}

impl Names {
    /// Names in the order of their columns. An empty one matches only the empty text.
    pub fn new(names: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { names: names.into_iter().map(Into::into).collect(), indexes: Default::default() }
    }

    /// The names.
    pub fn all(&self) -> &[String] {
        &self.names
    }

    /// The column with this name, but for blanks around it and Unicode's two forms of an accent.
    pub fn exactly(&self, name: &str) -> Found {
        self.search(name, EXACT_FOLDS)
    }

    /// The column with this name or, failing that, with the name in another letter case or with
    /// other spaces, underscores, hyphens and points between its words. A mark that is part of a
    /// number counts, so `lag -1` is not `lag 1`, and `PM 2.5` is not `PM 25`.
    pub fn named(&self, name: &str) -> Found {
        // `-1` and `1.` are not other spellings of a column named `1`.
        self.search(name, if is_number(name) { EXACT_FOLDS } else { FOLDS.len() })
    }

    /// The column that a user means by a [name](Names::named), or by a position counted from 1.
    /// `noun` is what an error calls a column, such as `feature`.
    ///
    /// # Errors
    /// If there is no such column, or more than one.
    pub fn find(&self, wanted: &str, noun: &str) -> Result<usize, Error> {
        match (self.named(wanted), trim(wanted).parse::<usize>()) {
            (Found::One(column), _) => Ok(column),
            (Found::Several(first, second), _) => {
                let [first, second] = [first, second]
                    .map(|at| format!("{noun} {} ({})", at + 1, excerpt(&self.names[at])));
                let wanted = excerpt(wanted);
                Err(error!(Ambiguous, "{wanted} could be {first} or {second}; give its position"))
            }
            (Found::None, Ok(position)) => {
                let last = self.names.len();
                ensure!(
                    (1..=last).contains(&position),
                    Options,
                    "there is no {noun} {position}; positions run from 1 to {last}"
                );
                Ok(position - 1)
            }
            (Found::None, Err(_)) => {
                let known = listed(self.names.iter().map(|name| excerpt(name)), 30);
                Err(error!(
                    Options,
                    "there is no {noun} {}; the {noun}s are {known}",
                    excerpt(wanted)
                ))
            }
        }
    }

    /// The columns in lists such as `a,b`. A name that holds a comma is its own list.
    ///
    /// # Errors
    /// As [`Names::find`].
    pub fn find_all(&self, lists: &[String], noun: &str) -> Result<Vec<usize>, Error> {
        let names = lists.iter().flat_map(|list| {
            let is_one = self.named(list) != Found::None;
            list.split(move |c| c == ',' && !is_one)
        });
        names.map(|name| self.find(name, noun)).collect()
    }

    /// The most folded form of each name, where it means one column and is no number, with accents
    /// in both of Unicode's forms, in no order. Generated code holds these.
    pub fn bare_names(&self) -> impl Iterator<Item = (String, usize)> + use<> {
        let unique = self.index(bare).into_iter().filter_map(|(name, found)| match found {
            Found::One(column) if !name.is_empty() && !is_number(&name) => Some((name, column)),
            _ => None,
        });
        unique.flat_map(|(name, column)| [(name.nfd().collect(), column), (name, column)])
    }

    fn search(&self, name: &str, folds: usize) -> Found {
        let found = FOLDS.iter().zip(&self.indexes).take(folds).find_map(|(fold, index)| {
            let folded = Some(fold(name)).filter(|folded| !folded.is_empty() || name.is_empty())?;
            index.get_or_init(|| self.index(*fold)).get(&folded)
        });
        found.copied().unwrap_or(Found::None)
    }

    fn index(&self, fold: fn(&str) -> String) -> HashMap<String, Found> {
        let mut index = HashMap::new();
        for (column, name) in self.names.iter().enumerate() {
            let found = index.entry(fold(name)).or_insert(Found::None);
            *found = match *found {
                Found::None => Found::One(column),
                Found::One(first) => Found::Several(first, column),
                several @ Found::Several(..) => several,
            };
        }
        index
    }
}

/// Text without the differences that depend on the system that saved it.
pub fn normal(text: &str) -> String {
    if text.bytes().all(|b| b.is_ascii() && b != b'\r') {
        return text.to_owned();
    }
    text.replace("\r\n", "\n").replace('\u{a0}', " ").nfc().collect()
}

fn is_number(name: &str) -> bool {
    trim(name).parse::<f64>().is_ok() && name.contains(|c: char| c.is_ascii_digit())
}

fn trimmed(name: &str) -> String {
    normal(trim(name))
}

/// LightGBM writes an underscore for each space.
fn underscored(name: &str) -> String {
    trimmed(name).replace(char::is_whitespace, "_")
}

fn lower_case(name: &str) -> String {
    underscored(name).to_lowercase()
}

/// A name without the marks between its words, but with a number's sign and its inner breaks.
fn bare(name: &str) -> String {
    let (mut bare, mut gap) = (String::new(), String::new());
    for c in lower_case(name).nfkc() {
        if matches!(c, '_' | '-' | '.') {
            gap.push(c);
            continue;
        }
        if c.is_ascii_digit() {
            if gap.ends_with("_-") || (bare.is_empty() && gap == "-") {
                bare.push('-');
            } else if !gap.is_empty() && bare.ends_with(|c: char| c.is_ascii_digit()) {
                bare.push('_');
            }
        }
        gap.clear();
        bare.push(c);
    }
    bare
}
