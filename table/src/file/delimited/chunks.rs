//! Cutting a stream of text into chunks of whole rows, which threads can then split on their own.

use std::io::Read;

use memchr::{memchr, memchr_iter, memrchr};

use treeforge_model::error;

use crate::Error;
use crate::MAX_ROW_BYTES;

/// Whole rows of text. Every line ends with `\n`, and every opening quote starts its cell.
pub(crate) struct Chunk {
    pub(crate) text: Vec<u8>,
    pub(crate) first_line: u64,
}

pub(crate) struct Chunks<'a> {
    reader: Box<dyn Read + Send + 'a>,
    delimiter: u8,
    /// About how many bytes a chunk holds.
    pub(crate) size: usize,
    /// Text that has been read but not handed out, and the line that it starts on.
    rest: Vec<u8>,
    line: u64,
    is_finished: bool,
}

impl<'a> Chunks<'a> {
    pub(crate) fn new(reader: impl Read + Send + 'a, delimiter: u8, size: usize) -> Self {
        let reader = Box::new(reader);
        Self { reader, delimiter, size, rest: Vec::new(), line: 1, is_finished: false }
    }

    /// Once every chunk is out: how many rows of bare delimiters ended the text.
    pub(crate) fn trailing_empty_rows(&self) -> usize {
        self.rest.split(|&b| b == b'\n').filter(|line| line.contains(&self.delimiter)).count()
    }

    fn next_chunk(&mut self) -> Result<Option<Chunk>, Error> {
        while !self.is_finished {
            self.read_more()?;
            let end = self.end_of_rows()?;
            if end > 0 {
                let rest = self.rest.split_off(end);
                let text = std::mem::replace(&mut self.rest, rest);
                let first_line = self.line;
                self.line += count_lines(&text);
                return Ok(Some(Chunk { text, first_line }));
            }
            if self.rest.len() > MAX_ROW_BYTES {
                let limit = MAX_ROW_BYTES >> 20;
                let cause = format!("a row is over {limit} MiB long; is a quote left open?");
                return Err(self.error_at(0, &cause));
            }
        }
        Ok(None)
    }

    fn read_more(&mut self) -> Result<(), Error> {
        // Doubling keeps the rescanning of a long row linear.
        let wanted = self.size.max(self.rest.len());
        self.rest.reserve(wanted + 1);
        let read = (&mut self.reader).take(wanted as u64).read_to_end(&mut self.rest);
        self.is_finished = read.map_err(Error::from)? < wanted;
        if self.is_finished && !self.rest.ends_with(b"\n") {
            self.rest.push(b'\n');
        }
        replace_lone_returns(&mut self.rest);
        Ok(())
    }

    /// Where the last whole row with something in it ends. Blank rows wait for the next chunk,
    /// so those that end the file are never handed out.
    fn end_of_rows(&mut self) -> Result<usize, Error> {
        let end = self.last_unquoted_line_end()?;
        let text = &self.rest[..end];
        let is_filled = |&b: &u8| b != self.delimiter && !b.is_ascii_whitespace();
        let Some(last) = text.iter().rposition(is_filled) else { return Ok(0) };
        Ok(memchr(b'\n', &text[last..]).map_or(end, |offset| last + offset + 1))
    }

    /// Hops from quote to quote, since a line end between quotes does not end a row.
    fn last_unquoted_line_end(&mut self) -> Result<usize, Error> {
        let (mut at, mut end) = (0, 0);
        loop {
            let quote = memchr(b'"', &self.rest[at..]).map(|offset| at + offset);
            let unquoted = &self.rest[at..quote.unwrap_or(self.rest.len())];
            end = memrchr(b'\n', unquoted).map_or(end, |offset| at + offset + 1);
            let Some(quote) = quote else { return Ok(end) };
            let Some(open) = self.start_of_quoted_cell(quote) else {
                at = quote + 1;
                continue;
            };
            // The csv crate knows a quoted cell only by its first byte, so `, "a"` becomes `," a"`.
            self.rest.swap(open, quote);
            match self.closing_quote(open)? {
                Some(close) => at = close + 1,
                None => return Ok(end),
            }
        }
    }

    /// Where the cell starts, if only spaces come before this quote. Any other quote is text.
    fn start_of_quoted_cell(&self, quote: usize) -> Option<usize> {
        let is_boundary = |b: u8| b == self.delimiter || b == b'\n';
        match self.rest[..quote].iter().rposition(|&b| b != b' ' || is_boundary(b)) {
            Some(before) => is_boundary(self.rest[before]).then_some(before + 1),
            None => Some(0),
        }
    }

    /// The quote that closes the one at `open`, or `None` if it has not been read yet.
    fn closing_quote(&self, open: usize) -> Result<Option<usize>, Error> {
        let mut at = open + 1;
        while let Some(offset) = memchr(b'"', &self.rest[at..]) {
            let quote = at + offset;
            let next = self.rest.get(quote + 1).copied().unwrap_or(b'\n');
            if next == b'"' {
                at = quote + 2;
            } else if next == self.delimiter
                || next.is_ascii_whitespace()
                || !self.rest[open..quote].contains(&b'\n')
            {
                return Ok(Some(quote));
            } else {
                // This quote opens a cell of a later row, so the first one swallowed rows.
                return Err(self.error_at(open, UNCLOSED));
            }
        }
        if self.is_finished { Err(self.error_at(open, UNCLOSED)) } else { Ok(None) }
    }

    fn error_at(&self, offset: usize, cause: &str) -> Error {
        error!(Data, "{cause}")
            .at(format_args!("line {}", self.line + count_lines(&self.rest[..offset])))
    }
}

const UNCLOSED: &str = "a quote opens a cell and is never closed";

impl Iterator for Chunks<'_> {
    type Item = Result<Chunk, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        let chunk = self.next_chunk();
        self.is_finished |= chunk.is_err();
        chunk.transpose()
    }
}

fn count_lines(text: &[u8]) -> u64 {
    memchr_iter(b'\n', text).count() as u64
}

/// Turns old Mac line ends into `\n`. The `\r` of `\r\n` stays, and is trimmed like a space.
fn replace_lone_returns(text: &mut [u8]) {
    let mut at = 0;
    while let Some(offset) = memchr(b'\r', &text[at..]) {
        at += offset + 1;
        if text.get(at).is_some_and(|&next| next != b'\n') {
            text[at - 1] = b'\n';
        }
    }
}
