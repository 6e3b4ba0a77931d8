//! A column of text, held as its distinct texts and a code for each row.

use foldhash::HashMap;

use crate::cell::notation::Notation;
use crate::cell::spelling::{category_name, excerpt, text_of, word_key};
use crate::scan::Shape;
use crate::scan::block::{Block, Place};
use crate::{Error, MISSING_CODE, Values};

/// One distinct text.
pub(crate) struct Entry {
    pub(crate) text: String,
    pub(crate) rows: usize,
    pub(crate) first: Place,
}

#[derive(Default)]
pub(crate) struct Dictionary {
    /// In order of first appearance.
    pub(crate) entries: Vec<Entry>,
    /// Each row's entry, or [`MISSING_CODE`].
    pub(crate) codes: Vec<u32>,
    /// Filled only in a dictionary that others are appended to.
    index: HashMap<String, u32>,
}

impl Dictionary {
    /// One column of a block. Texts that `is_missing` selects get no entry.
    pub(crate) fn read(
        shape: &Shape,
        block: &Block,
        column: usize,
        is_missing: impl Fn(&str) -> bool,
    ) -> Result<Self, Error> {
        let mut known = HashMap::default();
        let (mut entries, mut codes) = (Vec::new(), Vec::with_capacity(block.rows.len()));
        for row in &block.rows {
            let cell = block.text(row, column);
            let code = if let Some(&code) = known.get(&cell) {
                code
            } else {
                let first = block.place(row);
                let text = text_of(&cell).map_err(|error| shape.at(first, column, error))?;
                let code = if is_missing(text) { MISSING_CODE } else { entries.len() as u32 };
                if code != MISSING_CODE {
                    entries.push(Entry { text: text.to_owned(), rows: 0, first });
                }
                known.insert(cell, code);
                code
            };
            if let Some(entry) = entries.get_mut(code as usize) {
                entry.rows += 1;
            }
            codes.push(code);
        }
        Ok(Self { entries, codes, index: HashMap::default() })
    }

    pub(crate) fn append(&mut self, more: Self) {
        let intern = |entry: Entry| {
            if let Some(&code) = self.index.get(&entry.text) {
                self.entries[code as usize].rows += entry.rows;
                return code;
            }
            let code = self.entries.len() as u32;
            self.index.insert(entry.text.clone(), code);
            self.entries.push(entry);
            code
        };
        let codes: Vec<_> = more.entries.into_iter().map(intern).collect();
        self.codes.extend(translate(&more.codes, &codes, MISSING_CODE));
    }

    /// The column as categories in sorted order. With `joins_words`, the ways of typing one word
    /// are one category under the commonest spelling, and an example is returned.
    pub(crate) fn into_categories(
        self,
        notation: &Notation,
        joins_words: bool,
    ) -> (Values, Option<String>) {
        let Self { entries, mut codes, .. } = self;
        let mut spellings =
            Vec::from_iter(entries.iter().map(|e| category_name(&e.text, notation)));
        let example = joins_words.then(|| join_words(&mut spellings, &entries)).flatten();

        let numbers: Option<Vec<f64>> = spellings.iter().map(|name| name.parse().ok()).collect();
        let mut order = Vec::from_iter(0..spellings.len());
        order.sort_unstable_by_key(|&entry| &spellings[entry]);
        if let Some(numbers) = numbers {
            order.sort_by(|&a, &b| numbers[a].total_cmp(&numbers[b]));
        }
        let (mut names, mut sorted_codes) = (Vec::new(), vec![0; order.len()]);
        for entry in order {
            if names.last() != Some(&spellings[entry]) {
                names.push(std::mem::take(&mut spellings[entry]));
            }
            sorted_codes[entry] = names.len() as u32 - 1;
        }
        codes = translate(&codes, &sorted_codes, MISSING_CODE).collect();
        (Values::Categories { codes, names }, example)
    }
}

/// Each row's value, given the value of each entry and of a missing cell.
pub(crate) fn translate<T: Copy>(
    codes: &[u32],
    values: &[T],
    missing: T,
) -> impl Iterator<Item = T> {
    codes.iter().map(move |&code| values.get(code as usize).copied().unwrap_or(missing))
}

fn join_words(spellings: &mut [String], entries: &[Entry]) -> Option<String> {
    let keys = Vec::from_iter(spellings.iter().map(|name| word_key(name)));
    let words = || keys.iter().enumerate().filter_map(|(entry, key)| Some((entry, key.as_ref()?)));
    let mut commonest = HashMap::default();
    for (entry, key) in words() {
        let best = commonest.entry(key).or_insert(entry);
        if entries[entry].rows > entries[*best].rows {
            *best = entry;
        }
    }
    let mut example = None;
    for (entry, key) in words() {
        let best = commonest[key];
        if spellings[entry] != spellings[best] {
            example.get_or_insert_with(|| {
                let [from, to] = [entry, best].map(|at| excerpt(&spellings[at]));
                format!("took {from} on {} as {to}", entries[entry].first)
            });
            spellings[entry] = spellings[best].clone();
        }
    }
    example
}
