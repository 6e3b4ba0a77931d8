//! Working out from the start of a file how its table is laid out.

use std::io::Read;

use foldhash::HashMap;

use super::chunks::Chunks;
use super::header::Header;
use super::names::placeholder;
use super::notation::Notation;
use super::records::{Records, Row};
use super::{Format, MAX_COLUMNS, MAX_ROW_BYTES};
use crate::Error;
use crate::error::ensure;

/// In order of preference: a comma is the likeliest to be mere text, as in `1,5;2,5`.
const DELIMITERS: [u8; 4] = [b'\t', b';', b'|', b','];
const HEAD_BYTES: usize = 1 << 16;
const HEAD_LINES: usize = 16;

/// The start of a file.
pub(super) struct Head {
    pub(super) text: Vec<u8>,
    is_whole_file: bool,
}

/// The rows of a [`Head`] that hold something, as one delimiter splits them.
pub(super) struct Sample {
    pub(super) records: Records,
    pub(super) rows: Vec<Row>,
    /// The usual number of cells in a row.
    pub(super) width: usize,
}

pub(super) struct Layout {
    pub(super) delimiter: u8,
    pub(super) names: Vec<String>,
    /// The columns up to the last with a name or a sampled value.
    pub(super) filled_width: usize,
    /// Lines before this one hold no data.
    pub(super) first_line: u64,
    pub(super) notation: Notation,
    pub(super) notes: Vec<String>,
}

impl Head {
    pub(super) fn read(reader: &mut impl Read) -> Result<Self, Error> {
        let mut text = Vec::new();
        loop {
            let wanted = text.len().max(HEAD_BYTES);
            let read = reader.take(wanted as u64).read_to_end(&mut text).map_err(Error::new)?;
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
    /// `wanted` holds names that the header should have, by which it is told from a title.
    pub(super) fn detect(head: &Head, format: &Format, wanted: &[&str]) -> Result<Self, Error> {
        let delimiter = format.delimiter.unwrap_or_else(|| head.delimiter());
        ensure!(
            delimiter.is_ascii() && !b"\"\r\n".contains(&delimiter),
            "{:?} cannot be the delimiter",
            char::from(delimiter)
        );
        let sample = head.sample(delimiter)?;
        ensure!(!sample.rows.is_empty(), "the file is empty");
        ensure!(sample.width <= MAX_COLUMNS, "there are more than {MAX_COLUMNS} columns");

        let header = (format.header != Some(false)).then(|| Header::find(&sample, wanted));
        let top = header.as_ref().map_or_else(|| sample.first_full_row(), |header| header.row);
        let data = &sample.rows[top + usize::from(header.is_some())..];
        let cells = data.iter().flat_map(|row| sample.records.cells(row));
        let notation = Notation::detect(format, delimiter, cells);
        let mut notes = Vec::from_iter(title_note(&sample.rows[..top]));

        let top_line = sample.rows[top].line;
        let (names, filled_width) = match &header {
            Some(header) => {
                let at_header = |e: Error| e.at(format_args!("line {top_line}"));
                if format.header.is_none() {
                    notes.extend(header.check_is_not_data(wanted, &notation).map_err(at_header)?);
                }
                let names = header.names().map_err(at_header)?;
                let width = names.len();
                (names, width)
            }
            None => {
                let reach = data.iter().map(|row| sample.records.reach(row)).max().unwrap_or(0);
                ((0..sample.width).map(placeholder).collect(), reach.min(sample.width))
            }
        };
        let first_line = top_line + u64::from(header.is_some());
        Ok(Self { delimiter, names, filled_width, first_line, notation, notes })
    }
}

impl Sample {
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
    ensure!(!is_packed, "this is a workbook or a compressed file; save or unpack it as CSV");
    ensure!(
        !start[..start.len().min(16)].contains(&0),
        "this is not UTF-8 text; if it is a table, name its encoding, as in --encoding utf-16le"
    );
    Ok(())
}
