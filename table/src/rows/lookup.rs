//! Finding a cell's code among a model's categories or classes.

use std::sync::OnceLock;

use foldhash::HashMap;

use crate::cell::notation::Notation;
use crate::cell::spelling::{category_name, exact_name, trim, word_key};

pub(crate) enum Match {
    Exact(u32),
    /// Written another way, such as in capitals.
    Loose(u32),
    Unseen,
}

pub(crate) struct Lookup<'m> {
    names: &'m [String],
    exact: HashMap<&'m str, u32>,
    /// Built when first needed. `None` where several names share a key.
    loose: OnceLock<HashMap<String, Option<u32>>>,
}

impl<'m> Lookup<'m> {
    pub(crate) fn new(names: &'m [String]) -> Self {
        // Cells are trimmed, so a name from another library must be too.
        let mut exact: HashMap<_, _> = names.iter().map(|name| trim(name)).zip(0..).collect();
        exact.extend(names.iter().map(String::as_str).zip(0..));
        Self { names, exact, loose: OnceLock::new() }
    }

    pub(crate) fn len(&self) -> usize {
        self.names.len()
    }

    /// Whether this is a name, even if it looks like a mark for a missing value.
    pub(crate) fn contains(&self, text: &str) -> bool {
        !text.is_empty() && self.exact.contains_key(text)
    }

    pub(crate) fn find(&self, text: &str, notation: &Notation) -> Match {
        if let Some(&code) = self.exact.get(text) {
            return Match::Exact(code);
        }
        let name = category_name(text, notation);
        if let Some(&code) = self.exact.get(name.as_str()) {
            return Match::Exact(code);
        }
        let loose = self.loose.get_or_init(|| {
            let mut loose = HashMap::default();
            for (key, code) in self.names.iter().zip(0..).filter_map(|(n, c)| Some((key(n)?, c))) {
                loose.entry(key).and_modify(|shared| *shared = None).or_insert(Some(code));
            }
            loose
        });
        key(&name).and_then(|key| *loose.get(&key)?).map_or(Match::Unseen, Match::Loose)
    }
}

/// A spreadsheet saves `007` as `7`, so numbers match by value.
fn key(name: &str) -> Option<String> {
    name.parse().map_or_else(|_| word_key(name), exact_name)
}
