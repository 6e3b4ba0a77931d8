//! What is known of a table before its rows are read.

use std::path::PathBuf;

use super::block::{Block, Place};
use super::names::ColumnNames;
use crate::Error;
use crate::cell::notation::{Notation, Unreadable};
use crate::cell::text_of;
use crate::file::delimited::records::Row;

pub(crate) struct Shape {
    pub(crate) file: PathBuf,
    pub(crate) names: ColumnNames,
    pub(crate) has_header: bool,
    /// The number of columns without the empty ones at the end.
    pub(crate) filled_width: usize,
    pub(crate) notation: Notation,
    /// The notation of a column that has nulls of its own.
    pub(crate) exact_notation: Notation,
    pub(crate) notes: Vec<String>,
}

impl Shape {
    /// The number of columns, less any empty ones at the end that take it past `most`.
    pub(crate) fn width_within(&self, most: usize) -> usize {
        self.names.len().min(most).max(self.filled_width)
    }

    /// The notation of a block's column: [`Shape::notation`], perhaps without the usual marks.
    pub(crate) fn notation_of(&self, block: &Block, column: usize) -> &Notation {
        if block.has_nulls(column) { &self.exact_notation } else { &self.notation }
    }

    /// Names the cell that an error is about.
    pub(crate) fn at(&self, place: Place, column: usize, error: Error) -> Error {
        error.at(format_args!("{place}, {}", self.names.describe(column)))
    }

    /// The error for a cell that should be a number.
    pub(crate) fn not_a_number(
        &self,
        (block, row, column): (&Block, &Row, usize),
        cause: Unreadable,
        advice: &str,
    ) -> Error {
        let cell = block.text(row, column).unwrap_or_default();
        let error = text_of(&cell).map_or_else(|error| error, |text| cause.explain(text, advice));
        self.at(block.place(row), column, error)
    }

    /// Whether a cell is missing, where no name of a category could claim it.
    #[inline]
    pub(crate) fn is_missing(&self, block: &Block, row: &Row, column: usize) -> bool {
        let notation = self.notation_of(block, column);
        match block.number(row, column) {
            Some(x) => notation.or_gap(x).is_nan(),
            None => block.text(row, column).is_none_or(|cell| notation.is_missing_cell(&cell)),
        }
    }
}
