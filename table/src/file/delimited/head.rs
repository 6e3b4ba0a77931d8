//! The start of a file, from which its layout is worked out.

use std::io::Read;

use foldhash::HashMap;
use treeforge_model::ensure;

use super::Dialect;
use super::chunks::Chunks;
use super::records::{Records, Row};
use crate::{Error, MAX_ROW_BYTES};

const HEAD_BYTES: usize = 1 << 16;
const HEAD_LINES: usize = 16;

pub(crate) struct Head {
    pub(crate) text: Vec<u8>,
    is_whole_file: bool,
}

/// The rows of a [`Head`] that hold something, as one dialect splits them.
pub(super) struct Sample {
    pub(super) records: Records,
    pub(super) rows: Vec<Row>,
    /// The usual number of cells in a row.
    pub(super) width: usize,
}

impl Head {
    pub(crate) fn read(reader: &mut impl Read) -> Result<Self, Error> {
        let mut text = Vec::new();
        loop {
            let wanted = text.len().max(HEAD_BYTES);
            let read = reader.take(wanted as u64).read_to_end(&mut text)?;
            check_is_delimited(&text)?;
            let lines = memchr::memchr2_iter(b'\n', b'\r', &text).count();
            if read < wanted || lines >= HEAD_LINES || text.len() > MAX_ROW_BYTES {
                return Ok(Self { text, is_whole_file: read < wanted });
            }
        }
    }

    pub(super) fn contains(&self, byte: u8) -> bool {
        memchr::memchr(byte, &self.text).is_some()
    }

    pub(super) fn sample(&self, dialect: Dialect) -> Result<Sample, Error> {
        // Asking for more than there is tells the chunker that the last row is whole.
        let size = self.text.len() + usize::from(self.is_whole_file);
        let chunk = Chunks::new(self.text.as_slice(), dialect, size).next().transpose()?;
        let (records, mut rows) = match chunk {
            Some(chunk) => Records::split(chunk, dialect)?,
            None => Default::default(),
        };
        rows.retain(|row| records.reach(row) > 0);
        Ok(Sample { width: usual_width(&rows), records, rows })
    }
}

impl Sample {
    /// The usual width, without columns at the end that are empty throughout.
    pub(super) fn filled_width(&self) -> usize {
        self.rows.iter().map(|row| self.records.reach(row)).max().unwrap_or(0).min(self.width)
    }

    /// How many rows have the usual width.
    pub(super) fn even_rows(&self) -> usize {
        // R writes no cell above the row names.
        let is_even = |(at, row): &(usize, &Row)| {
            row.cells.len() == self.width
                || *at == 0 && self.width > 2 && row.cells.len() == self.width - 1
        };
        self.rows.iter().enumerate().filter(is_even).count()
    }

    /// Every cell, row after row.
    pub(super) fn cells(&self) -> impl Iterator<Item = &[u8]> {
        self.rows.iter().flat_map(|row| self.records.cells(row))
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

/// Refuses by name the forms of text that hold a table in some other way.
fn check_is_delimited(start: &[u8]) -> Result<(), Error> {
    ensure!(
        !start[..start.len().min(16)].contains(&0),
        Data,
        "this is not UTF-8 text; if it is a table, name its encoding, as in `encoding = utf-16le`"
    );
    let mut lines = start.split(|b| matches!(b, b'\n' | b'\r')).map(<[u8]>::trim_ascii);
    let first = lines.find(|line| !line.is_empty() && !line.starts_with(b"%")).unwrap_or_default();
    let first = first[..first.len().min(16)].to_ascii_lowercase();
    let form = match first.as_slice() {
        [b'[' | b'{'] | [b'{', b'"', ..] | [b'[', b'{', b'"', ..] => "JSON",
        line if line.starts_with(b"@relation") => "an ARFF file",
        line if line.starts_with(b"```") => "Markdown",
        line if [&b"<?xml"[..], b"<!doctype", b"<html", b"<table"]
            .iter()
            .any(|tag| line.starts_with(tag)) =>
        {
            "HTML or XML"
        }
        _ => return Ok(()),
    };
    Err(treeforge_model::error!(Data, "this is {form}; save the table as plain CSV or Parquet"))
}
