//! Splitting a chunk of text into rows and cells.

use std::ops::Range;

use memchr::memchr;

use super::Dialect;
use super::chunks::Chunk;
use crate::{Error, ErrorKind};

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
    pub(crate) fn split(mut chunk: Chunk, dialect: Dialect) -> Result<(Self, Vec<Row>), Error> {
        if chunk.is_padded || dialect.is_aligned {
            chunk.text = without_padding(&chunk.text, dialect);
        }
        if memchr(dialect.quote, &chunk.text).is_some() {
            Self::split_quoted(&chunk, dialect)
        } else {
            Ok(Self::split_plain(chunk, dialect.delimiter))
        }
    }

    /// Without quotes there is nothing to parse: the cells stay where they are.
    fn split_plain(Chunk { text, first_line, .. }: Chunk, delimiter: u8) -> (Self, Vec<Row>) {
        let (mut starts, mut rows, mut first) = (vec![0], Vec::new(), 0);
        starts.reserve(text.len() / 4);
        for_each_cell_end(&text, delimiter, |end| {
            if text[end] == b'\n' {
                rows.push(Row { cells: first..starts.len(), line: first_line + rows.len() as u64 });
                first = starts.len();
            }
            starts.push(end as u32 + 1);
        });
        (Self { text, gap: 1, starts, quotes_first_cell: false }, rows)
    }

    fn split_quoted(chunk: &Chunk, dialect: Dialect) -> Result<(Self, Vec<Row>), Error> {
        let mut reader = csv::ReaderBuilder::new()
            .delimiter(dialect.delimiter)
            .quote(dialect.quote)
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
            .map_err(|e| Error::caused_by(ErrorKind::Data, e))?
        {
            let end = reader.position().byte() as usize;
            // The reader passes over empty lines, but in a table of one column they are rows.
            let empty = chunk.text[at..end].iter().take_while(|&&b| b == b'\n').count() as u64;
            rows.extend((line..line + empty).map(|line| records.push_row(&blank, line, false)));
            let has_return = chunk.text[..end].ends_with(b"\r\n");
            rows.push(records.push_row(&record, line + empty, has_return));
            records.quotes_first_cell = chunk.text[at + empty as usize] == dialect.quote;
            line = chunk.first_line + reader.position().line() - 1;
            at = end;
        }
        Ok((records, rows))
    }

    /// With `has_return`, the last cell ends with the `\r` of a line end, which is dropped.
    fn push_row(&mut self, record: &csv::ByteRecord, line: u64, has_return: bool) -> Row {
        let (first, mut end) = (self.starts.len() - 1, self.text.len());
        self.text.extend_from_slice(record.as_slice());
        for cell in record {
            end += cell.len();
            self.starts.push(end as u32);
        }
        if has_return && self.text.pop().is_some() {
            self.starts[first + record.len()] -= 1;
        }
        Row { cells: first..self.starts.len() - 1, line }
    }

    /// A cell without the ASCII space around it. Past the row's end, cells are empty.
    #[inline]
    pub(crate) fn cell(&self, row: &Row, column: usize) -> &[u8] {
        self.span(row, column).trim_ascii()
    }

    /// A cell as it was written, but for its quotes and the line end.
    #[inline]
    pub(crate) fn untrimmed(&self, row: &Row, column: usize) -> &[u8] {
        match self.span(row, column) {
            [cell @ .., b'\r'] if self.gap > 0 => cell,
            cell => cell,
        }
    }

    #[inline]
    fn span(&self, row: &Row, column: usize) -> &[u8] {
        let at = row.cells.start + column;
        if at >= row.cells.end {
            return b"";
        }
        &self.text[self.starts[at] as usize..self.starts[at + 1] as usize - self.gap]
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

/// Visits the position of each delimiter and line end. Cells are so short that a search for each
/// would be all overhead, so 64 bytes at a time become a mask with a bit for each.
#[inline]
fn for_each_cell_end(text: &[u8], delimiter: u8, mut visit: impl FnMut(usize)) {
    let is_end = |byte: u8| (byte == delimiter) | (byte == b'\n');
    let (blocks, rest) = text.as_chunks::<64>();
    for (block, start) in blocks.iter().zip((0..).step_by(64)) {
        let flags = block.map(|byte| u8::from(is_end(byte)));
        // Flag i of a word is bit 8i. The factor has bit 56 - 7i, which moves it to bit 56 + i.
        let gather =
            |word: &[u8; 8]| u64::from_le_bytes(*word).wrapping_mul(0x0102_0408_1020_4080) >> 56;
        let mut mask =
            flags.as_chunks().0.iter().rev().fold(0, |mask, word| mask << 8 | gather(word));
        while mask != 0 {
            visit(start + mask.trailing_zeros() as usize);
            mask &= mask - 1;
        }
    }
    (text.len() - rest.len()..text.len()).filter(|&at| is_end(text[at])).for_each(visit);
}

/// Whole rows without the spaces that are no part of a cell: those outside its quotes, and those
/// that align columns. The csv crate knows a quoted cell only by its first byte.
fn without_padding(mut rest: &[u8], dialect: Dialect) -> Vec<u8> {
    let is_padding = |&&b: &&u8| match dialect.is_aligned {
        true => matches!(b, b' ' | b'\t' | b'\r'),
        false => b == b' ' && dialect.delimiter != b' ',
    };
    let padding = |text: &[u8]| text.iter().take_while(is_padding).count();
    let mut text = Vec::with_capacity(rest.len());
    while !rest.is_empty() {
        let unpadded = &rest[padding(rest)..];
        let is_quoted = unpadded.first() == Some(&dialect.quote);
        if is_quoted || dialect.is_aligned {
            rest = unpadded;
        }
        let closed =
            is_quoted.then(|| dialect.closing_quote(rest, 0)).flatten().map_or(0, |at| at + 1);
        let end = closed + rest[closed..].iter().take_while(|&&b| !dialect.ends_cell(b)).count();
        let is_closed_last = is_quoted && rest[closed..end].trim_ascii().is_empty();
        text.extend_from_slice(&rest[..if is_closed_last { closed } else { end }]);

        rest = &rest[end..];
        if dialect.is_aligned {
            rest = &rest[padding(rest)..];
        }
        match rest {
            [] => {}
            [next, ..] if dialect.is_aligned && *next != b'\n' => text.push(b' '),
            [ending, after @ ..] => {
                text.push(*ending);
                rest = after;
            }
        }
    }
    text
}
