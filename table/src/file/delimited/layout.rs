//! Working out from the start of a file how its table is laid out.

use std::io::Read;

use foldhash::HashMap;

use treeforge_model::{ensure, error};

use crate::Error;
use crate::cell::notation::Notation;
use crate::file::delimited::chunks::Chunks;
use crate::file::delimited::header::{Expected, Header, Likeness};
use crate::file::delimited::records::{Records, Row};
use crate::scan::names::placeholder;
use crate::{Format, MAX_COLUMNS, MAX_ROW_BYTES};

/// In order of preference: a comma is the likeliest to be mere text, as in `1,5;2,5`.
const DELIMITERS: [u8; 4] = [b'\t', b';', b'|', b','];
const HEAD_BYTES: usize = 1 << 16;
const HEAD_LINES: usize = 16;

/// The start of a file.
pub(crate) struct Head {
    pub(crate) text: Vec<u8>,
    is_whole_file: bool,
}

/// The rows of a [`Head`] that hold something, as one delimiter splits them.
pub(crate) struct Sample {
    pub(crate) records: Records,
    pub(crate) rows: Vec<Row>,
    /// The usual number of cells in a row.
    pub(crate) width: usize,
}

pub(crate) struct Layout {
    pub(crate) delimiter: u8,
    pub(crate) names: Vec<String>,
    pub(crate) has_header: bool,
    /// The columns up to the last with a name or a sampled value.
    pub(crate) filled_width: usize,
    /// Lines before this one hold no data.
    pub(crate) first_line: u64,
    pub(crate) notation: Notation,
    pub(crate) notes: Vec<String>,
}

impl Head {
    pub(crate) fn read(reader: &mut impl Read) -> Result<Self, Error> {
        let mut text = Vec::new();
        loop {
            let wanted = text.len().max(HEAD_BYTES);
            let read = reader.take(wanted as u64).read_to_end(&mut text).map_err(Error::from)?;
            check_is_text(&text)?;
            let lines = memchr::memchr2_iter(b'\n', b'\r', &text).count();
            if read < wanted || lines >= HEAD_LINES || text.len() > MAX_ROW_BYTES {
                return Ok(Self { text, is_whole_file: read < wanted });
            }
        }
    }

    fn sample(&self, delimiter: u8) -> Result<Sample, Error> {
        // Asking for more than there is tells the chunker that the last row is whole.
        let size = self.text.len() + usize::from(self.is_whole_file);
        let chunk = Chunks::new(self.text.as_slice(), delimiter, size).next().transpose()?;
        let (records, mut rows) = match chunk {
            Some(chunk) => Records::split(chunk, delimiter)?,
            None => Default::default(),
        };
        rows.retain(|row| records.reach(row) > 0);
        Ok(Sample { width: usual_width(&rows), records, rows })
    }

    /// The delimiter that splits the most rows into the same number of cells.
    fn delimiter(&self) -> u8 {
        let evenness = |&delimiter: &u8| match self.sample(delimiter) {
            Ok(Sample { rows, width: width @ 2.., .. }) => {
                // R writes no cell above the row names.
                let is_even = |(at, row): &(usize, &Row)| {
                    row.cells.len() == width
                        || *at == 0 && width > 2 && row.cells.len() == width - 1
                };
                2 + rows.iter().enumerate().filter(is_even).count()
            }
            Ok(_) => 0,
            // Its fault is reported if no other delimiter works.
            Err(_) => 1,
        };
        let present = DELIMITERS.into_iter().filter(|&d| memchr::memchr(d, &self.text).is_some());
        let scored = present.rev().map(|delimiter| (evenness(&delimiter), delimiter));
        scored.filter(|(score, _)| *score > 0).max_by_key(|(score, _)| *score).map_or(b',', |s| s.1)
    }
}

impl Layout {
    pub(crate) fn detect(head: &Head, format: &Format, expected: &Expected) -> Result<Self, Error> {
        let delimiter = format.delimiter.unwrap_or_else(|| head.delimiter());
        ensure!(
            delimiter.is_ascii() && !b"\"\r\n".contains(&delimiter),
            Data,
            "{:?} cannot be the delimiter",
            char::from(delimiter)
        );
        let sample = head.sample(delimiter)?;
        ensure!(!sample.rows.is_empty(), Data, "the file is empty");
        ensure!(sample.width <= MAX_COLUMNS, Limit, "there are more than {MAX_COLUMNS} columns");

        let cells = sample.rows.iter().flat_map(|row| sample.records.cells(row));
        let notation = Notation::detect(format, delimiter, cells);
        let (header, note) = match format.header {
            Some(is_there) => (is_there.then(|| Header::find(&sample, &expected.names)), None),
            None => sample.guess_header(expected, &notation)?,
        };
        let top = header.as_ref().map_or_else(|| sample.first_full_row(), |header| header.row);
        let notes = title_note(&sample.rows[..top]).into_iter().chain(note).collect();
        let line = sample.rows[top].line;
        let has_header = header.is_some();
        let names = match header {
            Some(header) => header.names().map_err(|e| e.at(format_args!("line {line}")))?,
            None => (0..sample.width).map(placeholder).collect(),
        };
        let filled_width = if has_header { names.len() } else { sample.filled_width() };
        let first_line = line + u64::from(has_header);
        Ok(Self { delimiter, names, has_header, filled_width, first_line, notation, notes })
    }
}

impl Sample {
    /// The usual width, without columns at the end that are empty throughout.
    pub(crate) fn filled_width(&self) -> usize {
        self.rows.iter().map(|row| self.records.reach(row)).max().unwrap_or(0).min(self.width)
    }

    /// The header, if there is one, and a note if that was a close call.
    fn guess_header(
        &self,
        expected: &Expected,
        notation: &Notation,
    ) -> Result<(Option<Header<'_>>, Option<String>), Error> {
        let header = Header::find(self, &expected.names);
        let line = self.rows[header.row].line;
        match header.likeness(&expected.names, notation) {
            Likeness::Names => Ok((Some(header), None)),
            _ if expected.is_unlikely => Ok((None, None)),
            Likeness::Either => Ok((Some(header), None)),
            Likeness::Numbering => {
                Ok((Some(header), Some(format!("took 0, 1, 2 ... on line {line} as column names"))))
            }
            Likeness::Data => Err(error!(
                Data,
                "line {line}: the first row looks like data; pass --no-header if it is, or --header \
                 if it names the columns"
            )),
        }
    }

    /// Without a header, only its lack of cells marks a row as a title.
    fn first_full_row(&self) -> usize {
        let is_title = |row: &&Row| row.cells.len() == 1 && self.width > 1;
        self.rows.iter().take_while(is_title).count()
    }
}

fn usual_width(rows: &[Row]) -> usize {
    let mut counts = HashMap::<usize, usize>::default();
    rows.iter().for_each(|row| *counts.entry(row.cells.len()).or_default() += 1);
    // Lines of titles may outnumber the rows of a short table.
    let support =
        |&(width, rows): &(usize, usize)| (if width > 1 { 3 * rows } else { rows }, width);
    counts.into_iter().max_by_key(support).map_or(0, |(width, _)| width)
}

fn title_note(titles: &[Row]) -> Option<String> {
    Some(match (titles.first()?.line, titles.last()?.line) {
        (first, last) if first == last => format!("skipped line {first}, a title above the table"),
        (first, last) => format!("skipped lines {first} to {last}, a title above the table"),
    })
}

fn check_is_text(start: &[u8]) -> Result<(), Error> {
    let is_packed = [&b"PK\x03\x04"[..], b"\xd0\xcf\x11\xe0", b"\x1f\x8b", b"\x28\xb5\x2f\xfd"]
        .iter()
        .any(|magic| start.starts_with(magic));
    ensure!(!is_packed, Data, "this is a workbook or a compressed file; save or unpack it as CSV");
    ensure!(
        !start[..start.len().min(16)].contains(&0),
        Data,
        "this is not UTF-8 text; if it is a table, name its encoding, as in --encoding utf-16le"
    );
    Ok(())
}
