//! Passing over a table once, with its blocks spread over threads.

pub(crate) mod block;
pub(crate) mod dates;
pub(crate) mod dictionary;
pub(crate) mod names;
pub(crate) mod role;
pub(crate) mod shape;
pub(crate) mod totals;

use std::io::{Cursor, Read};
use std::path::PathBuf;

use rayon::prelude::*;
use treeforge_model::ensure;

use crate::cell::notation::Notation;
use crate::file::delimited::chunks::{Chunk, Chunks};
use crate::file::delimited::head::Head;
use crate::file::delimited::layout::Layout;
use crate::file::delimited::{Dialect, Expected};
use crate::file::typed::{Typed, TypedBlocks, Usage};
use crate::file::{Content, Source};
use crate::{Error, Format, MAX_COLUMNS, Table};
use block::Block;
use names::{ColumnNames, placeholder};
use shape::Shape;

/// A chunk and its cells' positions fit in a core's own cache.
const CHUNK_BYTES: usize = 1 << 17;
/// A wide table's chunks still hold enough rows to be worth a pass for each column.
const CHUNK_BYTES_PER_COLUMN: usize = 1 << 9;
const MAX_CHUNK_BYTES: usize = 1 << 23;
const CHUNKS_PER_THREAD: usize = 8;

/// The rows of a table, still to be read.
pub(crate) enum Scanner<'a> {
    Text { chunks: Chunks<'a>, dialect: Dialect, first_line: u64 },
    Typed { blocks: TypedBlocks<'a>, rows: u64 },
}

/// A block that may still need splitting, which is left to a worker thread.
enum Pending {
    Text { chunk: Chunk, dialect: Dialect, first_line: u64 },
    Ready(Block),
}

/// Reads as far as the header.
pub(crate) fn start<'a>(
    table: Table<'a>,
    expected: &Expected,
) -> Result<(Shape, Scanner<'a>), Error> {
    let Table { name: file, format, source, progress } = table;
    // Where numbers came as numbers, the way that they are spelled here shows nothing.
    let as_given = |format: &Format| Notation::detect(format, b',', std::iter::empty());
    // A file of typed columns always names them.
    let has_names = !matches!(source, Source::Typed(_)) || format.header != Some(false);
    match source.open(&format, expected, progress)? {
        Content::Text(text) => start_text(file, text, &format, expected),
        Content::Sheet(csv, decimal) => {
            let format = Format { delimiter: Some(b','), quote: Some(b'"'), decimal, ..format };
            let plain = as_given(&format);
            let (shape, scanner) = start_text(file, Cursor::new(csv), &format, expected)?;
            Ok((
                Shape { exact_notation: plain.without_usual_marks(), notation: plain, ..shape },
                scanner,
            ))
        }
        Content::Typed(Typed { mut columns, blocks }) => {
            ensure!(
                columns.len() <= MAX_COLUMNS,
                Limit,
                "there are more than {MAX_COLUMNS} columns"
            );
            if !has_names {
                (0..).zip(&mut columns).for_each(|(at, (name, _))| *name = placeholder(at));
            }
            let plain = as_given(&format);
            let shape = Shape {
                file,
                filled_width: columns.len(),
                names: ColumnNames::new(columns),
                has_header: has_names,
                exact_notation: plain.without_usual_marks(),
                notation: plain,
                notes: Vec::new(),
            };
            Ok((shape, Scanner::Typed { blocks, rows: 0 }))
        }
    }
}

fn start_text<'a>(
    file: PathBuf,
    mut text: impl Read + Send + 'a,
    format: &Format,
    expected: &Expected,
) -> Result<(Shape, Scanner<'a>), Error> {
    let head = Head::read(&mut text)?;
    let Layout { dialect, header, width, filled_width, first_line, notation, notes } =
        Layout::detect(&head, format, expected)?;
    let size = (width * CHUNK_BYTES_PER_COLUMN).clamp(CHUNK_BYTES, MAX_CHUNK_BYTES);
    let chunks = Chunks::new(Cursor::new(head.text).chain(text), dialect, size);
    let has_header = header.is_some();
    let names = header.unwrap_or_else(|| (0..width).map(placeholder).collect());
    let names = ColumnNames::new(names.into_iter().map(|name| (name, Usage::Any)));
    let exact_notation = notation.without_usual_marks();
    let shape = Shape { file, names, has_header, filled_width, notation, exact_notation, notes };
    Ok((shape, Scanner::Text { chunks, dialect, first_line }))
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
            &mut Self::Text { ref mut chunks, dialect, first_line } => {
                let pending = |chunk| Pending::Text { chunk, dialect, first_line };
                chunks.take(count).map(|chunk| chunk.map(pending)).collect()
            }
            Self::Typed { blocks, rows } => {
                let ready = |cells: Result<_, Error>| {
                    let block = Block::from_cells(cells?, width, *rows)?;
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
            Self::Text { chunk, dialect, first_line } => {
                Block::from_text(chunk, dialect, width, first_line)
            }
            Self::Ready(block) => Ok(block),
        }
    }
}
