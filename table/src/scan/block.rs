//! A few thousand rows of a table, from text or from another library.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::fmt;

use treeforge_model::{ensure, error};

use crate::Error;
use crate::cell::notation::{Notation, Unreadable};
use crate::cell::spelling::{counted, excerpt, trim};
use crate::file::delimited::chunks::Chunk;
use crate::file::delimited::records::{Records, Row};

pub(crate) const TOTALS_ROW: &str = "the last row looks like totals";

/// One column of a block given to [`Table::from_blocks`](crate::Table::from_blocks).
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
pub(crate) enum Place {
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

pub(crate) struct Block {
    storage: Storage,
    pub(crate) rows: Vec<Row>,
}

impl Block {
    /// The rows of a chunk from `first_line` on, each checked to have `width` cells.
    pub(crate) fn from_text(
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
    pub(crate) fn from_cells(
        columns: Vec<Cells>,
        width: usize,
        rows_before: u64,
    ) -> Result<Self, Error> {
        let rows = columns.first().map_or(0, Cells::len);
        ensure!(
            columns.len() == width && columns.iter().all(|cells| cells.len() == rows),
            Data,
            "after row {rows_before}: a block does not have {width} columns of one length"
        );
        let row = |at| Row { cells: at..at, line: rows_before + at as u64 + 1 };
        Ok(Self { storage: Storage::Typed(columns), rows: (0..rows).map(row).collect() })
    }

    pub(crate) fn place(&self, row: &Row) -> Place {
        match self.storage {
            Storage::Text(_) => Place::Line(row.line),
            Storage::Typed(_) => Place::Row(row.line),
        }
    }

    /// A cell as text, which may not be UTF-8.
    #[inline]
    pub(crate) fn text(&self, row: &Row, column: usize) -> Cow<'_, [u8]> {
        match &self.storage {
            Storage::Text(records) => records.cell(row, column).into(),
            Storage::Typed(columns) => match &columns[column] {
                Cells::Texts(texts) => texts[row.cells.start].as_bytes().into(),
                Cells::Numbers(numbers) => numbers[row.cells.start].to_string().into_bytes().into(),
            },
        }
    }

    /// A column as numbers, with NaN for a missing one. `otherwise` deals with any other cell.
    pub(crate) fn numbers(
        &self,
        column: usize,
        notation: &Notation,
        otherwise: impl Fn(&Row, Unreadable) -> Result<f64, Error>,
    ) -> Result<Vec<f64>, Error> {
        let mut numbers = vec![0.0; self.rows.len()];
        let rows = numbers.iter_mut().zip(&self.rows);
        let read = |cell, row| notation.number(cell).or_else(|cause| otherwise(row, cause));
        match &self.storage {
            Storage::Text(records) => {
                for (x, row) in rows {
                    *x = read(records.cell(row, column), row)?;
                }
            }
            Storage::Typed(columns) => match &columns[column] {
                Cells::Texts(texts) => {
                    for (x, row) in rows {
                        *x = read(texts[row.cells.start].as_bytes(), row)?;
                    }
                }
                Cells::Numbers(given) => {
                    rows.for_each(|(x, row)| *x = notation.or_gap(given[row.cells.start]));
                }
            },
        }
        Ok(numbers)
    }

    fn is_missing(&self, row: &Row, column: usize, notation: &Notation) -> bool {
        if let Storage::Typed(columns) = &self.storage
            && let Cells::Numbers(numbers) = &columns[column]
        {
            return notation.or_gap(numbers[row.cells.start]).is_nan();
        }
        str::from_utf8(&self.text(row, column)).is_ok_and(|text| notation.is_missing(trim(text)))
    }

    /// Whether a column came as numbers, and so holds no words.
    pub(crate) fn is_numeric(&self, column: usize) -> bool {
        matches!(&self.storage, Storage::Typed(all) if matches!(all[column], Cells::Numbers(_)))
    }

    /// Whether a row holds nothing but delimiters.
    pub(crate) fn is_empty(&self, row: &Row) -> bool {
        matches!(&self.storage, Storage::Text(records) if records.reach(row) == 0)
    }

    /// Removes the rows that lack a value in any of `columns`, and counts those with other cells.
    pub(crate) fn drop_rows_without(&mut self, columns: &[usize], notation: &Notation) -> usize {
        let (mut rows, mut count) = (std::mem::take(&mut self.rows), 0);
        rows.retain(|row| {
            let lacks_one = columns.iter().any(|&column| self.is_missing(row, column, notation));
            count += usize::from(lacks_one && !self.is_empty(row));
            !lacks_one
        });
        self.rows = rows;
        count
    }

    /// The place of the last row, if it starts with a word such as `Total` and no other row does.
    pub(crate) fn totals_row(&self, width: usize) -> Option<Place> {
        let (last, others) = self.rows.split_last()?;
        let column = (0..width).find(|&column| !self.text(last, column).is_empty())?;
        let label = self.text(last, column);
        let word = String::from_utf8_lossy(&label).trim_end_matches(':').to_lowercase();
        let is_total = ["total", "totals", "grand total", "sum"].contains(&word.as_str());
        let is_alone =
            || others.len() > 1 && others.iter().all(|row| self.text(row, column) != label);
        (is_total && is_alone()).then(|| self.place(last))
    }
}

fn ragged(records: &Records, row: &Row, width: usize) -> Error {
    let advice = match row.cells.len() {
        cells if cells > width => "put quotes around cells that hold the delimiter",
        _ => "complete or remove the row",
    };
    error!(
        Data,
        "line {}: the row that starts {} has {}, but the table has {}; {advice}, or pass --delimiter",
        row.line,
        excerpt(&String::from_utf8_lossy(records.cell(row, 0))),
        counted(row.cells.len(), "cell"),
        counted(width, "column"),
    )
}
