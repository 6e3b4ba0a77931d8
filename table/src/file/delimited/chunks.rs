//! Cutting a stream of text into chunks of whole rows, which threads can then split on their own.

use std::io::Read;

use memchr::{memchr, memchr_iter, memrchr};

use treeforge_model::error;

use super::Dialect;
use crate::Error;
use crate::MAX_ROW_BYTES;

/// Whole rows of text. Every line ends with `\n`, and every quoted cell is closed.
pub(crate) struct Chunk {
    pub(crate) text: Vec<u8>,
    pub(crate) first_line: u64,
    /// Whether some quoted cell may have spaces outside its quotes.
    pub(crate) is_padded: bool,
}

pub(crate) struct Chunks<'a> {
    reader: Box<dyn Read + Send + 'a>,
    dialect: Dialect,
    /// About how many bytes a chunk holds.
    pub(crate) size: usize,
    /// Text that has been read but not handed out, and the line that it starts on.
    rest: Vec<u8>,
    line: u64,
    is_finished: bool,
    is_padded: bool,
    /// Whether a lone `\r` has ended a row, so that one between quotes is a line end too.
    has_mac_line_ends: bool,
}

impl<'a> Chunks<'a> {
    pub(crate) fn new(reader: impl Read + Send + 'a, dialect: Dialect, size: usize) -> Self {
        let reader = Box::new(reader);
        Self {
            reader,
            dialect,
            size,
            rest: Vec::new(),
            line: 1,
            is_finished: false,
            is_padded: false,
            has_mac_line_ends: false,
        }
    }

    /// Once every chunk is out: how many rows of bare delimiters ended the text.
    pub(crate) fn trailing_empty_rows(&self) -> usize {
        let is_row =
            |line: &&[u8]| !self.dialect.is_aligned && line.contains(&self.dialect.delimiter);
        self.rest.split(|&b| b == b'\n').filter(is_row).count()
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
                return Ok(Some(Chunk { text, first_line, is_padded: self.is_padded }));
            }
            if self.rest.len() > MAX_ROW_BYTES {
                let limit = MAX_ROW_BYTES >> 20;
                let cause = error!(Limit, "a row is over {limit} MiB long; is a quote left open?");
                return Err(self.error_at(0, cause));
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
        if self.has_mac_line_ends {
            replace_lone_returns(&mut self.rest);
        }
        Ok(())
    }

    /// Where the last whole row with something in it ends. Blank rows wait for the next chunk,
    /// so those that end the file are never handed out.
    fn end_of_rows(&mut self) -> Result<usize, Error> {
        let end = self.last_unquoted_line_end()?;
        let text = &self.rest[..end];
        let is_filled = |&b: &u8| b != self.dialect.delimiter && !b.is_ascii_whitespace();
        let Some(last) = text.iter().rposition(is_filled) else { return Ok(0) };
        Ok(memchr(b'\n', &text[last..]).map_or(end, |offset| last + offset + 1))
    }

    /// Hops from quote to quote, since a line end between quotes does not end a row.
    fn last_unquoted_line_end(&mut self) -> Result<usize, Error> {
        let (mut at, mut end) = (0, 0);
        let mut may_be_mac = !self.has_mac_line_ends && has_lone_return(&self.rest);
        loop {
            let quote = memchr(self.dialect.quote, &self.rest[at..]).map(|offset| at + offset);
            let stop = quote.map_or(self.rest.len(), |quote| quote + 1);
            if may_be_mac && replace_lone_returns(&mut self.rest[at..stop]) {
                (self.has_mac_line_ends, may_be_mac) = (true, false);
                replace_lone_returns(&mut self.rest);
            }
            end = memrchr(b'\n', &self.rest[at..stop]).map_or(end, |offset| at + offset + 1);
            let Some(quote) = quote else { return Ok(end) };
            at = stop;
            if let Some(start) = self.start_of_quoted_cell(quote) {
                let Some(close) = self.closing_quote(quote)? else { return Ok(end) };
                at = close + 1;
                let is_space = |&b: &u8| matches!(b, b' ' | b'\t') && !self.dialect.ends_cell(b);
                self.is_padded |= start < quote || self.rest.get(at).is_some_and(is_space);
            }
        }
    }

    /// Where the cell starts, if only spaces come before this quote. Any other quote is text.
    fn start_of_quoted_cell(&self, quote: usize) -> Option<usize> {
        match self.rest[..quote].iter().rposition(|&b| b != b' ' || self.dialect.ends_cell(b)) {
            Some(before) => self.dialect.ends_cell(self.rest[before]).then_some(before + 1),
            None => Some(0),
        }
    }

    /// The quote that closes the one at `open`, or `None` if it has not been read yet.
    fn closing_quote(&self, open: usize) -> Result<Option<usize>, Error> {
        let Some(close) = self.dialect.closing_quote(&self.rest, open) else {
            return if self.is_finished { Err(self.unclosed(open)) } else { Ok(None) };
        };
        let next = self.rest.get(close + 1).copied().unwrap_or(b'\n');
        let ends_cell = next == self.dialect.delimiter || next.is_ascii_whitespace();
        // Otherwise this quote opens a cell of a later row, so the first one swallowed rows.
        let is_own = ends_cell || !self.rest[open..close].contains(&b'\n');
        if is_own { Ok(Some(close)) } else { Err(self.unclosed(open)) }
    }

    fn unclosed(&self, open: usize) -> Error {
        let advice =
            if self.dialect.quote == b'"' { "" } else { "; if it is text, pass `quote = double`" };
        self.error_at(open, error!(Data, "a quote opens a cell and is never closed{advice}"))
    }

    fn error_at(&self, offset: usize, error: Error) -> Error {
        error.at(format_args!("line {}", self.line + count_lines(&self.rest[..offset])))
    }
}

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

/// Turns old Mac line ends into `\n`, and says whether there were any. The `\r` of `\r\n` stays.
fn replace_lone_returns(text: &mut [u8]) -> bool {
    let (mut at, mut has_any) = (0, false);
    while let Some(offset) = memchr(b'\r', &text[at..]) {
        at += offset + 1;
        if text.get(at).is_some_and(|&next| next != b'\n') {
            text[at - 1] = b'\n';
            has_any = true;
        }
    }
    has_any
}

fn has_lone_return(text: &[u8]) -> bool {
    memchr_iter(b'\r', text).any(|at| text.get(at + 1).is_some_and(|&next| next != b'\n'))
}
