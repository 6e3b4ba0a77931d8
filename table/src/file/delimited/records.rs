//! Splitting a chunk of text into rows and cells.

use std::ops::Range;

use memchr::{memchr, memchr2_iter};

use crate::Error;
use crate::file::delimited::chunks::Chunk;

/// One row: its cells among those of its [`Records`], and the line that it starts on.
#[derive(Debug, Clone)]
pub(crate) struct Row {
    pub(crate) cells: Range<usize>,
    pub(crate) line: u64,
}

/// The cells of a chunk. A blank line is a row with one empty cell.
#[derive(Default)]
pub(crate) struct Records {
    /// The cells, each followed by `gap` bytes that are not part of it.
    text: Vec<u8>,
    gap: usize,
    /// Where each cell starts, and where one more would.
    starts: Vec<u32>,
    /// Whether the last row's first cell was in quotes.
    pub(crate) quotes_first_cell: bool,
}

impl Records {
    pub(crate) fn split(chunk: Chunk, delimiter: u8) -> Result<(Self, Vec<Row>), Error> {
        if memchr(b'"', &chunk.text).is_some() {
            Self::split_quoted(&chunk, delimiter)
        } else {
            Ok(Self::split_plain(chunk, delimiter))
        }
    }

    /// Without quotes there is nothing to parse: the cells stay where they are.
    fn split_plain(Chunk { text, first_line }: Chunk, delimiter: u8) -> (Self, Vec<Row>) {
        let (mut starts, mut rows, mut first) = (vec![0], Vec::new(), 0);
        starts.reserve(text.len() / 4);
        for end in memchr2_iter(delimiter, b'\n', &text) {
            if text[end] == b'\n' {
                rows.push(Row { cells: first..starts.len(), line: first_line + rows.len() as u64 });
                first = starts.len();
            }
            starts.push(end as u32 + 1);
        }
        (Self { text, gap: 1, starts, quotes_first_cell: false }, rows)
    }

    fn split_quoted(chunk: &Chunk, delimiter: u8) -> Result<(Self, Vec<Row>), Error> {
        let mut reader = csv::ReaderBuilder::new()
            .delimiter(delimiter)
            .terminator(csv::Terminator::Any(b'\n'))
            .has_headers(false)
            .flexible(true)
            .from_reader(chunk.text.as_slice());
        let mut records =
            Self { text: Vec::with_capacity(chunk.text.len()), starts: vec![0], ..Self::default() };
        let (mut record, mut rows) = (csv::ByteRecord::new(), Vec::new());
        let blank = csv::ByteRecord::from(vec![""]);
        let (mut at, mut line) = (0, chunk.first_line);
        while reader
            .read_byte_record(&mut record)
            .map_err(|e| Error::caused_by(crate::ErrorKind::Data, e))?
        {
            let end = reader.position().byte() as usize;
            // The reader passes over empty lines, but in a table of one column they are rows.
            let empty = chunk.text[at..end].iter().take_while(|&&b| b == b'\n').count() as u64;
            rows.extend((line..line + empty).map(|line| records.push_row(&blank, line)));
            rows.push(records.push_row(&record, line + empty));
            records.quotes_first_cell = chunk.text[at + empty as usize] == b'"';
            line = chunk.first_line + reader.position().line() - 1;
            at = end;
        }
        Ok((records, rows))
    }

    fn push_row(&mut self, record: &csv::ByteRecord, line: u64) -> Row {
        let (first, mut end) = (self.starts.len() - 1, self.text.len());
        self.text.extend_from_slice(record.as_slice());
        for cell in record {
            end += cell.len();
            self.starts.push(end as u32);
        }
        Row { cells: first..self.starts.len() - 1, line }
    }

    /// A cell without the ASCII space around it. Past the row's end, cells are empty.
    #[inline]
    pub(crate) fn cell(&self, row: &Row, column: usize) -> &[u8] {
        let at = row.cells.start + column;
        if at >= row.cells.end {
            return b"";
        }
        self.text[self.starts[at] as usize..self.starts[at + 1] as usize - self.gap].trim_ascii()
    }

    pub(crate) fn cells(&self, row: &Row) -> impl DoubleEndedIterator<Item = &[u8]> {
        (0..row.cells.len()).map(move |column| self.cell(row, column))
    }

    /// How many of a row's cells hold something.
    pub(crate) fn filled(&self, row: &Row) -> usize {
        self.cells(row).filter(|cell| !cell.is_empty()).count()
    }

    /// The number of a row's cells up to the last that holds something.
    pub(crate) fn reach(&self, row: &Row) -> usize {
        row.cells.len() - self.cells(row).rev().take_while(|cell| cell.is_empty()).count()
    }
}
