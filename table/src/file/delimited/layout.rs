//! Working out from the start of a file how its table is laid out.

use treeforge_model::{ensure, error};

use super::head::{Head, Sample};
use super::header::{Header, Likeness};
use super::records::Row;
use super::{Dialect, Expected, detect};
use crate::cell::notation::Notation;
use crate::{Error, Format, MAX_COLUMNS};

pub(crate) struct Layout {
    pub(crate) dialect: Dialect,
    /// The header's cells as they were written, if there is one.
    pub(crate) header: Option<Vec<String>>,
    pub(crate) width: usize,
    /// The columns up to the last with a name or a sampled value.
    pub(crate) filled_width: usize,
    /// Lines before this one hold no data.
    pub(crate) first_line: u64,
    pub(crate) notation: Notation,
    pub(crate) notes: Vec<String>,
}

impl Layout {
    pub(crate) fn detect(head: &Head, format: &Format, expected: &Expected) -> Result<Self, Error> {
        let dialect = detect::dialect(head, format, expected)?;
        let sample = head.sample(dialect)?;
        ensure!(!sample.rows.is_empty(), Data, "the file is empty");
        ensure!(sample.width <= MAX_COLUMNS, Limit, "there are more than {MAX_COLUMNS} columns");

        let notation = Notation::detect(format, dialect.delimiter, sample.cells());
        let (header, note) = match format.header {
            Some(is_there) => (is_there.then(|| Header::find(&sample, expected)), None),
            None => guess_header(&sample, expected, &notation)?,
        };
        let top = header.as_ref().map_or_else(|| first_full_row(&sample), |header| header.row);
        let notes = title_note(&sample.rows[..top]).into_iter().chain(note).collect();
        let line = sample.rows[top].line;
        let header = header.map(|header| header.names()).transpose();
        let header = header.map_err(|e| e.at(format_args!("line {line}")))?;
        let (width, filled_width) = match &header {
            Some(names) => (names.len(), names.len()),
            None => (sample.width, sample.filled_width()),
        };
        let first_line = line + u64::from(header.is_some());
        Ok(Self { dialect, header, width, filled_width, first_line, notation, notes })
    }
}

/// The header, if there is one, and a note if that was a close call.
fn guess_header<'s>(
    sample: &'s Sample,
    expected: &Expected,
    notation: &Notation,
) -> Result<(Option<Header<'s>>, Option<String>), Error> {
    let header = Header::find(sample, expected);
    let line = sample.rows[header.row].line;
    match header.likeness(expected, notation) {
        Likeness::Names => Ok((Some(header), None)),
        _ if expected.is_headerless => Ok((None, None)),
        Likeness::Either => Ok((Some(header), None)),
        Likeness::Numbering => {
            Ok((Some(header), Some(format!("took 0, 1, 2 ... on line {line} as column names"))))
        }
        Likeness::Data => Err(error!(
            Ambiguous,
            "line {line}: the first row looks like data; pass `header = false` if it is, or \
             `header = true` if it names the columns"
        )),
    }
}

/// Without a header, only its lack of cells marks a row as a title.
fn first_full_row(sample: &Sample) -> usize {
    let is_title = |row: &&Row| row.cells.len() == 1 && sample.width > 1;
    sample.rows.iter().take_while(is_title).count()
}

fn title_note(titles: &[Row]) -> Option<String> {
    Some(match (titles.first()?.line, titles.last()?.line) {
        (first, last) if first == last => format!("skipped line {first}, a title above the table"),
        (first, last) => format!("skipped lines {first} to {last}, a title above the table"),
    })
}
