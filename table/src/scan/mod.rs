//! Passing over a table once, with its blocks spread over threads.

pub(crate) mod block;
pub(crate) mod dictionary;
pub(crate) mod names;

use std::io::{Cursor, Read};
use std::path::PathBuf;

use rayon::prelude::*;

use treeforge_model::{ensure, error};

use crate::Error;
use crate::cell::notation::{Notation, Unreadable};
use crate::cell::spelling::{normal, text_of, trim};
use crate::file::delimited::chunks::{Chunk, Chunks};
use crate::file::delimited::header::Expected;
use crate::file::delimited::layout::{Head, Layout};
use crate::file::delimited::records::Row;
use crate::scan::block::{Block, Place};
use crate::scan::names::Names;
use crate::table::{Content, Typed, TypedBlocks};
use crate::{MAX_COLUMNS, Table};

/// A chunk and its cells' positions fit in a core's own cache.
const CHUNK_BYTES: usize = 1 << 17;
/// A wide table's chunks still hold enough rows to be worth a pass for each column.
const CHUNK_BYTES_PER_COLUMN: usize = 1 << 9;
const MAX_CHUNK_BYTES: usize = 1 << 23;
const CHUNKS_PER_THREAD: usize = 8;

/// What is known of a table before its rows are read.
pub(crate) struct Shape {
    pub(crate) file: PathBuf,
    pub(crate) names: Names,
    pub(crate) has_header: bool,
    /// The number of columns without the empty ones at the end.
    pub(crate) filled_width: usize,
    pub(crate) notation: Notation,
    pub(crate) notes: Vec<String>,
}

/// The rows of a table, still to be read.
pub(crate) enum Scanner<'a> {
    Text { chunks: Chunks<'a>, delimiter: u8, first_line: u64 },
    Typed { blocks: TypedBlocks<'a>, rows: u64 },
}

/// A block that may still need splitting, which is left to a worker thread.
enum Pending {
    Text { chunk: Chunk, delimiter: u8, first_line: u64 },
    Ready(Block),
}

impl<'a> Table<'a> {
    /// Reads as far as the header.
    pub(crate) fn start(self, expected: &Expected) -> Result<(Shape, Scanner<'a>), Error> {
        let Self { name: file, format, source, progress } = self;
        match source.content(progress)? {
            Content::Text(bytes) => {
                let mut text = format.decode(bytes);
                let head = Head::read(&mut text)?;
                let Layout {
                    delimiter,
                    names,
                    has_header,
                    filled_width,
                    first_line,
                    notation,
                    notes,
                } = Layout::detect(&head, &format, expected)?;
                let size =
                    (names.len() * CHUNK_BYTES_PER_COLUMN).clamp(CHUNK_BYTES, MAX_CHUNK_BYTES);
                let chunks = Chunks::new(Cursor::new(head.text).chain(text), delimiter, size);
                let names = Names::new(names);
                let shape = Shape { file, names, has_header, filled_width, notation, notes };
                Ok((shape, Scanner::Text { chunks, delimiter, first_line }))
            }
            Content::Typed(Typed { names, blocks, notes }) => {
                ensure!(
                    names.len() <= MAX_COLUMNS,
                    Limit,
                    "there are more than {MAX_COLUMNS} columns"
                );
                let shape = Shape {
                    file,
                    filled_width: names.len(),
                    names: Names::new(names.iter().map(|name| normal(trim(name))).collect()),
                    has_header: true,
                    notation: Notation::detect(&format, b',', std::iter::empty()),
                    notes,
                };
                Ok((shape, Scanner::Typed { blocks, rows: 0 }))
            }
        }
    }
}

impl Shape {
    /// The number of columns, less any empty ones at the end that take it past `most`.
    pub(crate) fn width_within(&self, most: usize) -> usize {
        self.names.len().min(most).max(self.filled_width)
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
        let error = text_of(&block.text(row, column))
            .map_or_else(|error| error, |text| error!(Data, "{}", cause.explain(text, advice)));
        self.at(block.place(row), column, error)
    }
}

impl Scanner<'_> {
    /// Keeps the blocks of a text file of `width` columns to at most about `rows` rows.
    pub(crate) fn limit_rows(&mut self, rows: usize, width: usize) {
        if let Self::Text { chunks, .. } = self {
            chunks.size = chunks.size.min(rows.saturating_mul(width).max(1));
        }
    }

    /// After the scan: how many rows of bare delimiters ended the file.
    pub(crate) fn trailing_empty_rows(&self) -> usize {
        match self {
            Self::Text { chunks, .. } => chunks.trailing_empty_rows(),
            Self::Typed { .. } => 0,
        }
    }

    /// Runs `work` on every block, in parallel, and `merge` on each result, in order.
    /// The first block is merged before any other is worked on.
    pub(crate) fn scan<S: Sync, T: Send, E: From<Error>>(
        &mut self,
        shape: &Shape,
        state: &mut S,
        work: impl Fn(&S, Block) -> Result<T, Error> + Sync,
        mut merge: impl FnMut(&mut S, T) -> Result<(), E>,
    ) -> Result<(), E> {
        let width = shape.names.len();
        let batch_size = CHUNKS_PER_THREAD * rayon::current_num_threads();
        let mut batch = self.take(1, width);
        while !batch.is_empty() {
            let run = |pending: Result<Pending, Error>| work(state, pending?.finish(width)?);
            let results: Vec<_>;
            (batch, results) = rayon::join(
                || self.take(batch_size, width),
                || batch.into_par_iter().with_max_len(1).map(run).collect(),
            );
            for result in results {
                merge(state, result.map_err(|error| error.in_file(&shape.file))?)?;
            }
        }
        Ok(())
    }

    fn take(&mut self, count: usize, width: usize) -> Vec<Result<Pending, Error>> {
        match self {
            &mut Self::Text { ref mut chunks, delimiter, first_line } => {
                let pending = |chunk| Pending::Text { chunk, delimiter, first_line };
                chunks.take(count).map(|chunk| chunk.map(pending)).collect()
            }
            Self::Typed { blocks, rows } => {
                let ready = |cells: Result<_, String>| {
                    let block = Block::from_cells(
                        cells.map_err(|cause| error!(Data, "{cause}"))?,
                        width,
                        *rows,
                    )?;
                    *rows += block.rows.len() as u64;
                    Ok(Pending::Ready(block))
                };
                blocks.take(count).map(ready).collect()
            }
        }
    }
}

impl Pending {
    fn finish(self, width: usize) -> Result<Block, Error> {
        match self {
            Self::Text { chunk, delimiter, first_line } => {
                Block::from_text(chunk, delimiter, width, first_line)
            }
            Self::Ready(block) => Ok(block),
        }
    }
}
