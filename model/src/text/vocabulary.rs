//! Which code a category's or a class's text has.

use std::collections::HashMap;
use std::sync::OnceLock;

use super::hash::category_hash;
use super::key::{key, trim};
use super::spellings::{equivalents, keys};

/// The texts that mark a missing value, unless they name a category.
pub const MISSING_MARKS: [&str; 13] =
    ["", "?", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NAN", "null", "NULL", "Null"];

/// What a text means to a [`Vocabulary`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Match {
    /// It is the name with this code, perhaps with blanks around it.
    Exact(u32),
    /// It is another spelling of the name with this code, such as in capitals.
    Respelled(u32),
    /// It marks a missing value.
    Missing,
    /// It is none of those.
    Unseen,
}

impl Match {
    /// The code, if the text names a category.
    pub fn code(self) -> Option<u32> {
        match self {
            Self::Exact(code) | Self::Respelled(code) => Some(code),
            Self::Missing | Self::Unseen => None,
        }
    }
}

/// A feature's categories or a target's classes, ready for look-up. The first of these steps that
/// succeeds says what a text means:
///
/// 1. It is a name, byte for byte.
/// 2. It is one once [trimmed](trim), or in Unicode's other way to write an accent.
/// 3. Trimmed, it marks a missing value.
/// 4. It spells exactly one of the names in another way: a word in another letter case, with other
///    spacing or a final point; a number with other padding; `true` for 1, `false` for 0, and the
///    reverse. A code, such as `Aa`, has no other way.
///
/// A category that is known only by its [hash](category_hash) matches in steps 1 and 2, when the
/// text or the trimmed text has that hash. In a [partial](crate::Naming::Partial) list it matches
/// only in step 1, since the text with its blanks may be another of training's categories.
#[derive(Debug, Clone)]
pub struct Vocabulary {
    names: Vec<String>,
    /// Ascending. Their codes follow those of the names.
    hashes: Vec<u32>,
    trims_for_hashes: bool,
    /// Steps 1 to 3.
    texts: HashMap<String, Match>,
    /// Step 4, which most tables never reach.
    keys: OnceLock<HashMap<String, u32>>,
}

impl Vocabulary {
    /// Distinct names, each of which has its position for a code.
    pub fn new(names: &[String]) -> Self {
        Self::with_missing_marks(names, &[])
    }

    /// The same, with further texts that mark a missing value.
    pub fn with_missing_marks(names: &[String], marks: &[String]) -> Self {
        let marks = MISSING_MARKS.into_iter().chain(marks.iter().map(|mark| trim(mark)));
        let mut texts: HashMap<_, _> =
            marks.map(|mark| (mark.to_owned(), Match::Missing)).collect();
        let is_plain = |name: &str| name.is_ascii() && trim(name) == name && !name.contains('\n');
        let others =
            unshared(names, |name| if is_plain(name) { Vec::new() } else { equivalents(name) });
        // A name of blanks alone must not claim the empty cell.
        let others = others.into_iter().filter(|(text, _)| !text.is_empty());
        let named = others.chain(names.iter().cloned().zip(0..));
        texts.extend(named.map(|(text, code)| (text, Match::Exact(code))));
        Self {
            names: names.to_vec(),
            hashes: Vec::new(),
            trims_for_hashes: false,
            texts,
            keys: OnceLock::new(),
        }
    }

    /// Adds [`Feature::hashes`](crate::Feature::hashes).
    pub(crate) fn with_hashes(self, hashes: &[u32], trims: bool) -> Self {
        Self { hashes: hashes.to_vec(), trims_for_hashes: trims, ..self }
    }

    /// The names, in the order of their codes.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// What a text means.
    pub fn find(&self, text: &str) -> Match {
        if self.hashes.is_empty() {
            return self.find_named(text);
        }
        let hashed = |text| {
            let position = self.hashes.binary_search(&category_hash(text)).ok()?;
            Some(Match::Exact((self.names.len() + position) as u32))
        };
        hashed(text).unwrap_or_else(|| match self.find_named(text) {
            named @ Match::Exact(_) => named,
            other if self.trims_for_hashes => hashed(trim(text)).unwrap_or(other),
            other => other,
        })
    }

    fn find_named(&self, text: &str) -> Match {
        let respelled = || Some(Match::Respelled(*self.key_codes().get(&key(text)?)?));
        let known = self.texts.get(text).or_else(|| self.texts.get(trim(text)));
        known.copied().or_else(respelled).unwrap_or(Match::Unseen)
    }

    /// A text that is [unseen](Match::Unseen), and says so.
    pub fn unseen_text(&self) -> String {
        let mut text = "(unseen)".to_owned();
        while self.find(&text) != Match::Unseen {
            text = format!("({text})");
        }
        text
    }

    /// Every text that steps 1 to 3 know, in no order. Generated code holds these.
    pub fn texts(&self) -> impl Iterator<Item = (&str, Match)> {
        self.texts.iter().map(|(text, meaning)| (text.as_str(), *meaning))
    }

    /// The folded form of every spelling that step 4 knows, with its code, in no order.
    pub fn keys(&self) -> impl Iterator<Item = (&str, u32)> {
        self.key_codes().iter().map(|(key, code)| (key.as_str(), *code))
    }

    fn key_codes(&self) -> &HashMap<String, u32> {
        self.keys.get_or_init(|| unshared(&self.names, keys))
    }
}

/// The code for each text that `spell` gives for only one of the names.
fn unshared(names: &[String], spell: impl Fn(&str) -> Vec<String>) -> HashMap<String, u32> {
    let mut owners = HashMap::new();
    for (name, code) in names.iter().zip(0..) {
        for text in spell(name) {
            let owner = owners.entry(text).or_insert(Some(code));
            owner.take_if(|owner| *owner != code);
        }
    }
    owners.into_iter().filter_map(|(text, owner)| Some((text, owner?))).collect()
}
