//! A column of text, held as its distinct texts and a code for each row.

use std::hash::Hash;

use foldhash::HashMap;

use super::block::{Block, Place};
use super::shape::Shape;
use crate::cell::text_of;
use crate::file::delimited::records::Row;
use crate::{Error, MISSING_CODE};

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
    /// One column of a block. `entry_text` gives the text to keep of a cell, or `None` if it is missing.
    pub(crate) fn read(
        shape: &Shape,
        block: &Block,
        column: usize,
        entry_text: impl Fn(&str) -> Option<&str>,
    ) -> Result<Self, Error> {
        match block.records() {
            Some(records) => Self::read_cells(
                shape,
                block,
                column,
                |row| Some(records.untrimmed(row, column)),
                entry_text,
            ),
            None => {
                Self::read_cells(shape, block, column, |row| block.text(row, column), entry_text)
            }
        }
    }

    fn read_cells<Cell: Hash + Eq + AsRef<[u8]>>(
        shape: &Shape,
        block: &Block,
        column: usize,
        cell_of: impl Fn(&Row) -> Option<Cell>,
        entry_text: impl Fn(&str) -> Option<&str>,
    ) -> Result<Self, Error> {
        let mut known = HashMap::default();
        let (mut entries, mut codes) = (Vec::new(), Vec::with_capacity(block.rows.len()));
        let mut code_of = |row: &Row, entries: &mut Vec<Entry>| {
            let Some(cell) = cell_of(row) else { return Ok(MISSING_CODE) };
            if let Some(&code) = known.get(&cell) {
                return Ok::<_, Error>(code);
            }
            let first = block.place(row);
            let text = text_of(cell.as_ref()).map_err(|error| shape.at(first, column, error))?;
            let code = entry_text(text).map_or(MISSING_CODE, |text| {
                entries.push(Entry { text: text.to_owned(), rows: 0, first });
                entries.len() as u32 - 1
            });
            known.insert(cell, code);
            Ok(code)
        };
        // Where the cells came with codes of their own, each of those is looked up only once.
        let (given, distinct) = block.codes(column).unwrap_or_default();
        let mut found = vec![None; distinct];
        for row in &block.rows {
            let slot = given.get(row.cells.start).and_then(|&own| found.get_mut(own as usize));
            let code = match slot {
                Some(Some(code)) => *code,
                slot => {
                    let code = code_of(row, &mut entries)?;
                    slot.into_iter().for_each(|slot| *slot = Some(code));
                    code
                }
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
}

/// Each row's value, given the value of each entry and of a missing cell.
pub(crate) fn translate<T: Copy>(
    codes: &[u32],
    values: &[T],
    missing: T,
) -> impl Iterator<Item = T> {
    codes.iter().map(move |&code| values.get(code as usize).copied().unwrap_or(missing))
}
