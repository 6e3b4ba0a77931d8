//! A few thousand rows of a table, from text or from another library.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::fmt;

use super::chunks::Chunk;
use super::notation::{Notation, Unreadable};
use super::records::{Records, Row};
use super::spelling::{counted, excerpt, trim};
use crate::Error;
use crate::error::ensure;

pub(super) const TOTALS_ROW: &str = "the last row looks like totals";

/// One column of a block given to [`Table::from_blocks`](super::Table::from_blocks).
#[derive(Debug, Clone, PartialEq)]
pub enum Cells {
    /// Numbers, with NaN for a missing one.
    Numbers(Vec<f64>),
    /// Cells that are read as those of a CSV file are.
    Texts(Vec<String>),
}

impl Cells {
    /// The number of rows.
    pub fn len(&self) -> usize {
        match self {
            Self::Numbers(numbers) => numbers.len(),
            Self::Texts(texts) => texts.len(),
        }
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

/// Where a row is in its file.
#[derive(Debug, Clone, Copy)]
pub(super) enum Place {
    Line(u64),
    Row(u64),
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Line(line) => write!(f, "line {line}"),
            Self::Row(row) => write!(f, "row {row}"),
        }
    }
}

enum Storage {
    Text(Records),
    /// A [`Row`]'s cells start at its index in these columns.
    Typed(Vec<Cells>),
}

pub(super) struct Block {
    storage: Storage,
    pub(super) rows: Vec<Row>,
}

impl Block {
    /// The rows of a chunk from `first_line` on, each checked to have `width` cells.
    pub(super) fn from_text(
        chunk: Chunk,
        delimiter: u8,
        width: usize,
        first_line: u64,
    ) -> Result<Self, Error> {
        let (records, mut rows) = Records::split(chunk, delimiter)?;
        // In a table of one column, a blank line is a missing value.
        let is_blank_line =
            |row: &Row| width > 1 && row.cells.len() == 1 && records.reach(row) == 0;
        rows.retain(|row| row.line >= first_line && !is_blank_line(row));
        let is_ragged = |row: &&Row| match row.cells.len().cmp(&width) {
            Ordering::Less => records.reach(row) > 0,
            Ordering::Equal => false,
            Ordering::Greater => records.reach(row) > width,
        };
        if let Some(row) = rows.iter().find(is_ragged) {
            return Err(ragged(&records, row, width));
        }
        Ok(Self { storage: Storage::Text(records), rows })
    }

    /// Columns that follow `rows_before` rows of their table.
    pub(super) fn from_cells(
        columns: Vec<Cells>,
        width: usize,
        rows_before: u64,
    ) -> Result<Self, Error> {
        let rows = columns.first().map_or(0, Cells::len);
        ensure!(
            columns.len() == width && columns.iter().all(|cells| cells.len() == rows),
            "after row {rows_before}: a block does not have {width} columns of one length"
        );
        let row = |at| Row { cells: at..at, line: rows_before + at as u64 + 1 };
        Ok(Self { storage: Storage::Typed(columns), rows: (0..rows).map(row).collect() })
    }

    pub(super) fn place(&self, row: &Row) -> Place {
        match self.storage {
            Storage::Text(_) => Place::Line(row.line),
            Storage::Typed(_) => Place::Row(row.line),
        }
    }

    /// A cell as text, which may not be UTF-8.
    #[inline]
    pub(super) fn text(&self, row: &Row, column: usize) -> Cow<'_, [u8]> {
        match &self.storage {
            Storage::Text(records) => records.cell(row, column).into(),
            Storage::Typed(columns) => match &columns[column] {
                Cells::Texts(texts) => texts[row.cells.start].as_bytes().into(),
                Cells::Numbers(numbers) => numbers[row.cells.start].to_string().into_bytes().into(),
            },
        }
    }

    /// A cell as a number, or NaN if it is missing.
    #[inline]
    pub(super) fn number(
        &self,
        row: &Row,
        column: usize,
        notation: &Notation,
    ) -> Result<f64, Unreadable> {
        match &self.storage {
            Storage::Text(records) => notation.number(records.cell(row, column)),
            Storage::Typed(columns) => match &columns[column] {
                Cells::Texts(texts) => notation.number(texts[row.cells.start].as_bytes()),
                Cells::Numbers(numbers) => {
                    let x = numbers[row.cells.start];
                    Ok(if notation.is_gap(x) { f64::NAN } else { x })
                }
            },
        }
    }

    /// Whether a column came as numbers, and so holds no words.
    pub(super) fn is_numeric(&self, column: usize) -> bool {
        matches!(&self.storage, Storage::Typed(all) if matches!(all[column], Cells::Numbers(_)))
    }

    /// Whether a row holds nothing but delimiters.
    pub(super) fn is_empty(&self, row: &Row) -> bool {
        matches!(&self.storage, Storage::Text(records) if records.reach(row) == 0)
    }

    /// Removes the rows that lack a value in any of `columns`, and counts those with other cells.
    pub(super) fn drop_rows_without(&mut self, columns: &[usize], notation: &Notation) -> usize {
        let is_missing = |row: &Row, column| match self.number(row, column, notation) {
            Ok(x) if x.is_nan() => {
                notation.is_missing(trim(&String::from_utf8_lossy(&self.text(row, column))))
            }
            _ => false,
        };
        let lacks_one = |row: &&Row| columns.iter().any(|&column| is_missing(row, column));
        let (dropped, kept): (Vec<&Row>, Vec<&Row>) = self.rows.iter().partition(lacks_one);
        let count = dropped.iter().filter(|row| !self.is_empty(row)).count();
        if !dropped.is_empty() {
            self.rows = kept.into_iter().cloned().collect();
        }
        count
    }

    /// The place of the last row, if it starts with a word such as `Total` and no other row does.
    pub(super) fn totals_row(&self, width: usize) -> Option<Place> {
        let (last, others) = self.rows.split_last()?;
        let column = (0..width).find(|&column| !self.text(last, column).is_empty())?;
        let label = self.text(last, column);
        let word = String::from_utf8_lossy(&label).trim_end_matches(':').to_lowercase();
        let is_total = ["total", "totals", "grand total", "sum"].contains(&word.as_str());
        let is_alone = others.len() > 1 && others.iter().all(|row| self.text(row, column) != label);
        (is_total && is_alone).then(|| self.place(last))
    }
}

fn ragged(records: &Records, row: &Row, width: usize) -> Error {
    let advice = match row.cells.len() {
        cells if cells > width => "put quotes around cells that hold the delimiter",
        _ => "complete or remove the row",
    };
    Error::new(format_args!(
        "line {}: the row that starts {} has {}, but the table has {}; {advice}, or pass --delimiter",
        row.line,
        excerpt(&String::from_utf8_lossy(records.cell(row, 0))),
        counted(row.cells.len(), "cell"),
        counted(width, "column"),
    ))
}
