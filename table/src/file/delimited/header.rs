//! Finding the row that names the columns.

use foldhash::HashSet;
use treeforge_model::text::trim;

use super::Expected;
use super::head::Sample;
use super::records::Row;
use crate::Error;
use crate::cell::notation::{Notation, is_number};
use crate::cell::text_of;

/// How many rows may come before the header.
const MOST_TITLES: usize = 100;

/// What the first row of a table looks like.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Likeness {
    Names,
    /// `0,1,2`, as pandas names the columns of an array.
    Numbering,
    /// Words above words.
    Either,
    Data,
}

pub(super) struct Header<'s> {
    sample: &'s Sample,
    /// Its position among the sample's rows.
    pub(super) row: usize,
}

impl<'s> Header<'s> {
    /// A header fills more cells than any title above it. Of such rows, this takes the one with
    /// the most wanted names, or else the first that fills most of the table's width.
    pub(super) fn find(sample: &'s Sample, expected: &Expected) -> Self {
        let Sample { records, rows, .. } = sample;
        let width = sample.filled_width();
        let (mut fullest, mut best) = (0, (0, false, 0));
        for (at, row) in rows.iter().enumerate().take(MOST_TITLES + 1) {
            let filled = records.filled(row);
            if filled <= fullest {
                continue;
            }
            fullest = filled;
            let words = records.cells(row).map(String::from_utf8_lossy).filter(|c| !is_number(c));
            let matches = words.filter(|word| expected.is_name(word.as_bytes())).count();
            let is_index = records.cell(row, 0).is_empty() && filled + 1 == width;
            let spans = is_index || 2 * filled > width && row.cells.len() + 1 >= width;
            if (matches, spans) > (best.0, best.1) {
                best = (matches, spans, at);
            }
        }
        Self { sample, row: best.2 }
    }

    fn top(&self) -> &Row {
        &self.sample.rows[self.row]
    }

    fn data(&self) -> &[Row] {
        &self.sample.rows[self.row + 1..]
    }

    fn column(&self, column: usize) -> impl Iterator<Item = &[u8]> {
        self.data().iter().map(move |row| self.sample.records.cell(row, column))
    }

    /// Each column's name. Unnamed columns at the end count only if they hold something.
    pub(super) fn names(&self) -> Result<Vec<String>, Error> {
        let records = &self.sample.records;
        let row_names = self.has_row_names().then(|| Ok(String::new()));
        let cells = (0..self.top().cells.len()).map(|column| records.untrimmed(self.top(), column));
        let cells = cells.map(|cell| text_of(cell).map(str::to_owned));
        let mut names = row_names.into_iter().chain(cells).collect::<Result<Vec<_>, _>>()?;
        let reach = self.data().iter().map(|row| records.reach(row)).max().unwrap_or(0);
        while names.len() > reach.max(1) && names.last().is_some_and(|name| trim(name).is_empty()) {
            names.pop();
        }
        Ok(names)
    }

    /// Whether each row starts with a name that has no cell in the header, as R writes them.
    fn has_row_names(&self) -> bool {
        let width = self.top().cells.len();
        let mut seen = HashSet::default();
        let is_name = |cell: &[u8]| !str::from_utf8(cell).is_ok_and(is_number);
        let counts_from = |first: usize| {
            self.column(0).zip(first..).all(|(cell, n)| cell == n.to_string().as_bytes())
        };
        self.data().iter().all(|row| row.cells.len() == width + 1)
            && self.column(width).any(|cell| !cell.is_empty())
            && self.column(0).all(|cell| !cell.is_empty() && seen.insert(cell))
            && (self.sample.records.quotes_first_cell
                || self.column(0).all(is_name)
                || counts_from(0)
                || counts_from(1))
    }

    /// What the row's cells suggest that it is.
    pub(super) fn likeness(&self, expected: &Expected, notation: &Notation) -> Likeness {
        let records = &self.sample.records;
        let cells = Vec::from_iter(records.cells(self.top()).map(String::from_utf8_lossy));
        let (mut words_above_numbers, mut numbers, mut repeats) = (0, 0, 0);
        for (column, cell) in cells.iter().enumerate().filter(|(_, c)| !notation.is_missing(c)) {
            let recurs = self.column(column).any(|below| below == cell.as_bytes());
            let is_position = cell.parse().is_ok_and(|n: usize| (1..=cells.len()).contains(&n));
            if !recurs && !is_position && expected.is_name(cell.as_bytes()) {
                return Likeness::Names;
            }
            if is_number(cell) {
                numbers += 1;
            } else if self.holds_numbers(column, notation) {
                words_above_numbers += 1;
            }
            repeats += usize::from(recurs);
        }
        if words_above_numbers > numbers {
            Likeness::Names
        } else if is_pandas_range(&cells) {
            Likeness::Numbering
        } else if numbers > 0 || 2 * repeats > cells.len() {
            Likeness::Data
        } else {
            Likeness::Either
        }
    }

    fn holds_numbers(&self, column: usize, notation: &Notation) -> bool {
        let cells = self.column(column).map(String::from_utf8_lossy);
        let present = Vec::from_iter(cells.filter(|cell| !notation.is_missing(cell)).take(20));
        2 * present.iter().filter(|cell| is_number(cell)).count() > present.len()
    }
}

/// Whether the cells count from 0, perhaps after an unnamed index and before some words.
fn is_pandas_range(cells: &[impl AsRef<str>]) -> bool {
    let mut names = cells.iter().map(AsRef::as_ref).skip_while(|cell| cell.is_empty()).peekable();
    let counted = (0usize..).take_while(|n| names.next_if(|name| *name == n.to_string()).is_some());
    counted.count() > 2 && !names.any(is_number)
}
