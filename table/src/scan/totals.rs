//! Telling a last row of totals from a row whose category is `Total`.

use foldhash::HashMap;
use treeforge_model::error;

use super::block::{Block, Place};
use crate::Error;
use crate::cell::notation::is_number;
use crate::file::delimited::records::Row;

const LABELS: [&str; 4] = ["total", "totals", "grand total", "sum"];

/// What some consecutive rows say of totals.
#[derive(Default)]
pub(crate) struct Totals {
    rows: usize,
    /// How many cells of each column hold each label.
    counts: HashMap<(usize, Vec<u8>), usize>,
    /// The label that the last row starts with, if any.
    last: Option<Label>,
}

/// A cell such as `Total`.
pub(crate) struct Label {
    pub(crate) place: Place,
    pub(crate) column: usize,
    pub(crate) text: Vec<u8>,
}

impl Totals {
    pub(crate) fn of(block: &Block, width: usize) -> Self {
        let (Some(first), Some(last)) = (block.rows.first(), block.rows.last()) else {
            return Self::default();
        };
        let text = |row: &Row, column| block.text(row, column).unwrap_or_default();
        let mut totals = Self { rows: block.rows.len(), ..Self::default() };
        let holds_words = |&column: &usize| {
            !block.is_numeric(column)
                && block.seconds(column).is_none()
                && !str::from_utf8(text(first, column).trim_ascii()).is_ok_and(is_number)
        };
        for column in (0..width).filter(holds_words) {
            let is_labelled = |row: &&Row| match block.records() {
                Some(records) => is_label(records.untrimmed(row, column)),
                None => is_label(&text(row, column)),
            };
            for row in block.rows.iter().filter(is_labelled) {
                *totals
                    .counts
                    .entry((column, text(row, column).trim_ascii().to_vec()))
                    .or_default() += 1;
            }
        }
        let start = (0..width)
            .map(|at| (at, text(last, at)))
            .find(|(_, cell)| !cell.trim_ascii().is_empty());
        totals.last = start.filter(|(_, cell)| is_label(cell)).map(|(column, cell)| Label {
            place: block.place(last),
            column,
            text: cell.trim_ascii().to_vec(),
        });
        totals
    }

    /// Adds the rows that follow.
    pub(crate) fn add(&mut self, more: Self) {
        if more.rows > 0 {
            self.rows += more.rows;
            self.last = more.last;
            more.counts
                .into_iter()
                .for_each(|(key, count)| *self.counts.entry(key).or_default() += count);
        }
    }

    /// Takes the last row for data if its label is known to be a category.
    pub(crate) fn excuse(&mut self, is_category: impl Fn(&Label) -> bool) {
        self.last.take_if(|label| is_category(label));
    }

    /// The label that the last row starts with, if no other row has it in that column.
    pub(crate) fn label(&self) -> Option<&Label> {
        let is_alone = |last: &&Label| {
            self.counts.get(&(last.column, last.text.clone())).is_none_or(|&count| count == 1)
        };
        self.last.as_ref().filter(|_| self.rows > 2).filter(is_alone)
    }
}

impl Label {
    pub(crate) fn note(&self) -> String {
        format!("{}: the last row looks like totals", self.place)
    }

    pub(crate) fn refusal(&self) -> Error {
        error!(Data, "{}; remove it, or move it up if it is data", self.note())
    }
}

/// Nearly every other cell fails on its first three letters, at a branch that is well predicted.
#[inline(always)]
pub(super) fn is_label(cell: &[u8]) -> bool {
    let Some(start) = cell.trim_ascii_start().first_chunk::<3>() else { return false };
    let start = start.map(|letter| letter | 0x20);
    let starts_alike =
        LABELS.iter().fold(false, |any, label| any | label.as_bytes().starts_with(&start));
    starts_alike && {
        let cell = cell.trim_ascii();
        let word = cell.strip_suffix(b":").unwrap_or(cell);
        LABELS.iter().any(|label| word.eq_ignore_ascii_case(label.as_bytes()))
    }
}
