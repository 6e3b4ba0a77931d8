//! A few thousand rows of a table, from text or from another library.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::fmt;

use treeforge_model::date::DAY;
use treeforge_model::prose::{counted, excerpt};
use treeforge_model::{ensure, error};

use crate::cell::date::zone::Reckoning;
use crate::cell::notation::{Notation, Unreadable};
use crate::file::delimited::Dialect;
use crate::file::delimited::chunks::Chunk;
use crate::file::delimited::records::{Records, Row};
use crate::file::typed::Cells;
use crate::{Error, MISSING_CODE};

/// Where a row is in its file. It is displayed as `line 7` or `row 6`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Place {
    /// The line of a text file that it starts on, or its row of a sheet, counted from 1.
    Line(u64),
    /// Its position among the rows of a table without lines, counted from 1.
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
    /// For each column that came as dates or times, ascending.
    reckonings: Vec<(usize, Reckoning)>,
}

impl Block {
    /// The rows of a chunk from `first_line` on, each checked to have `width` cells.
    pub(crate) fn from_text(
        chunk: Chunk,
        dialect: Dialect,
        width: usize,
        first_line: u64,
    ) -> Result<Self, Error> {
        let (records, mut rows) = Records::split(chunk, dialect)?;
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
            return Err(ragged(&records, row, width, dialect));
        }
        Ok(Self { storage: Storage::Text(records), rows, reckonings: Vec::new() })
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
        let has_stray_code = |cells: &Cells| match cells {
            Cells::Coded { codes, texts } => {
                codes.iter().any(|&code| code != MISSING_CODE && code as usize >= texts.len())
            }
            _ => false,
        };
        ensure!(
            !columns.iter().any(has_stray_code),
            Data,
            "after row {rows_before}: a code has no text"
        );
        let mut reckonings = Vec::new();
        for (column, cells) in columns.iter().enumerate() {
            let reckoning = match cells {
                Cells::Dates { zone, .. } => Reckoning::of_dates(zone.as_deref())?,
                Cells::Times(_) => Reckoning::SinceMidnight,
                _ => continue,
            };
            reckonings.push((column, reckoning));
        }
        let row = |at| Row { cells: at..at, line: rows_before + at as u64 + 1 };
        Ok(Self {
            storage: Storage::Typed(columns),
            rows: (0..rows).map(row).collect(),
            reckonings,
        })
    }

    /// Rows of which only one column can be read.
    pub(crate) fn from_column(
        cells: Cells,
        column: usize,
        rows_before: u64,
    ) -> Result<Self, Error> {
        let mut block = Self::from_cells(vec![cells], 1, rows_before)?;
        if let Storage::Typed(columns) = &mut block.storage {
            columns.splice(..0, vec![Cells::Numbers(Vec::new()); column]);
        }
        block.reckonings.iter_mut().for_each(|(own, _)| *own = column);
        Ok(block)
    }

    pub(crate) fn place(&self, row: &Row) -> Place {
        match self.storage {
            Storage::Text(_) => Place::Line(row.line),
            Storage::Typed(_) => Place::Row(row.line),
        }
    }

    /// A cell as it was written, which may not be UTF-8, or `None` for a null.
    #[inline]
    pub(crate) fn text(&self, row: &Row, column: usize) -> Option<Cow<'_, [u8]>> {
        let (columns, at) = match &self.storage {
            Storage::Text(records) => return Some(records.untrimmed(row, column).into()),
            Storage::Typed(columns) => (columns, row.cells.start),
        };
        match &columns[column] {
            Cells::Texts(texts) => Some(texts[at].as_bytes().into()),
            Cells::Coded { codes, texts } => Some(texts.get(codes[at] as usize)?.as_bytes().into()),
            Cells::Numbers(numbers) => {
                Some(numbers[at]).filter(|x| !x.is_nan()).map(|x| x.to_string().into_bytes().into())
            }
            Cells::Dates { .. } | Cells::Times(_) => {
                let (all, reckoning) = self.seconds(column).filter(|(all, _)| !all[at].is_nan())?;
                Some(reckoning.text(all[at]).into_bytes().into())
            }
        }
    }

    /// A cell's number, if its column came as numbers.
    #[inline]
    pub(crate) fn number(&self, row: &Row, column: usize) -> Option<f64> {
        match self.typed(column)? {
            Cells::Numbers(numbers) => Some(numbers[row.cells.start]),
            _ => None,
        }
    }

    /// A column's seconds, and how to take them, if it came as dates or times.
    pub(crate) fn seconds(&self, column: usize) -> Option<(&[f64], &Reckoning)> {
        let (Cells::Dates { seconds, .. } | Cells::Times(seconds)) = self.typed(column)? else {
            return None;
        };
        let at = self.reckonings.partition_point(|(other, _)| *other < column);
        Some((seconds, &self.reckonings[at].1))
    }

    /// Whether a column came as dates, of which any is not at midnight.
    pub(crate) fn has_clock_times(&self, column: usize) -> bool {
        let Some(Cells::Dates { seconds, .. }) = self.typed(column) else { return false };
        seconds.iter().any(|x| x.rem_euclid(DAY as f64) > 0.0)
    }

    /// The block's cells, if it came as text. A loop over these is faster than one on [`Block::text`].
    pub(crate) fn records(&self) -> Option<&Records> {
        match &self.storage {
            Storage::Text(records) => Some(records),
            Storage::Typed(_) => None,
        }
    }

    fn typed(&self, column: usize) -> Option<&Cells> {
        match &self.storage {
            Storage::Text(_) => None,
            Storage::Typed(columns) => Some(&columns[column]),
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
                Cells::Coded { codes, texts } => {
                    for (x, row) in rows {
                        let text = texts.get(codes[row.cells.start] as usize);
                        *x = text.map_or(Ok(f64::NAN), |text| read(text.as_bytes(), row))?;
                    }
                }
                Cells::Numbers(given) => {
                    rows.for_each(|(x, row)| *x = notation.or_gap(given[row.cells.start]));
                }
                Cells::Dates { seconds, .. } | Cells::Times(seconds) => {
                    for (x, row) in rows {
                        let is_missing = seconds[row.cells.start].is_nan();
                        *x = if is_missing { f64::NAN } else { otherwise(row, Unreadable::Word)? };
                    }
                }
            },
        }
        Ok(numbers)
    }

    /// Whether a column came as numbers, and so holds no words. One of nulls alone may hold either.
    pub(crate) fn is_numeric(&self, column: usize) -> bool {
        matches!(self.typed(column), Some(Cells::Numbers(all)) if all.iter().any(|x| !x.is_nan()))
    }

    /// Whether a column's missing cells are nulls, so that no text needs to mark them.
    pub(crate) fn has_nulls(&self, column: usize) -> bool {
        matches!(self.typed(column), Some(Cells::Coded { .. }))
    }

    /// The codes that a column came with, if any, and the number of texts that they stand for.
    pub(crate) fn codes(&self, column: usize) -> Option<(&[u32], usize)> {
        let Cells::Coded { codes, texts } = self.typed(column)? else { return None };
        Some((codes, texts.len()))
    }

    /// Whether a row holds nothing but delimiters.
    pub(crate) fn is_empty(&self, row: &Row) -> bool {
        matches!(&self.storage, Storage::Text(records) if records.reach(row) == 0)
    }

    /// Removes the rows that `lacks_target` selects, and counts those that hold anything.
    pub(crate) fn drop_rows(&mut self, lacks_target: impl Fn(&Self, &Row) -> bool) -> usize {
        let (mut rows, mut count) = (std::mem::take(&mut self.rows), 0);
        rows.retain(|row| {
            let is_dropped = lacks_target(self, row);
            count += usize::from(is_dropped && !self.is_empty(row));
            !is_dropped
        });
        self.rows = rows;
        count
    }
}

fn ragged(records: &Records, row: &Row, width: usize, dialect: Dialect) -> Error {
    let advice = match (row.cells.len() > width, dialect.delimiter) {
        (true, b' ') => "put quotes around cells that hold spaces",
        (true, _) => "put quotes around cells that hold the delimiter",
        (false, b' ') => "write NA in its empty cells",
        (false, _) => "complete or remove the row",
    };
    error!(
        Data,
        "line {}: the row that starts {} has {}, but the table has {}; {advice}, or pass `delimiter`",
        row.line,
        excerpt(&String::from_utf8_lossy(records.cell(row, 0))),
        counted(row.cells.len(), "cell", "cells"),
        counted(width, "column", "columns"),
    )
}
