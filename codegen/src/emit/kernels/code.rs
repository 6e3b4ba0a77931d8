//! What the code of every form provides, and the pieces that several share.

use std::rc::Rc;

use crate::ir::{Array, Block, Expr, Program};
use crate::lower::forest::{Forest, Payload};
use crate::types::Type;

/// Receives a tree's index and the payload of its leaf, for each tree in order.
pub(crate) type RowSink<'a> = &'a dyn Fn(&mut Block, &Expr, Expr);

/// Receives a row of a tile, and some of its leaves. Those that add to one score come in order.
pub(crate) type TileSink<'a> = &'a dyn Fn(&mut Block, &Expr, &[Leaf]);

pub(crate) struct Leaf {
    /// The index of its tree, or of another that adds to the same score.
    pub(crate) tree: Expr,
    pub(crate) payload: Expr,
}

/// Writes the code that finds the leaves of one row.
pub(crate) trait RowCode {
    fn row(&self, program: &mut Program, block: &mut Block, x: &Array, sink: RowSink);
}

/// Writes the code that finds the leaves of a tile of rows.
pub(crate) trait TileCode {
    /// The number of rows in a tile.
    fn rows(&self) -> usize;

    /// Declares the buffers that every tile reuses.
    fn workspace(&self, block: &mut Block) -> Vec<Array>;

    fn tile(
        &self,
        program: &mut Program,
        block: &mut Block,
        rows: &Array,
        workspace: &[Array],
        sink: TileSink,
    );
}

/// The tiles of a kernel that gains nothing from seeing several rows.
pub(super) struct RowByRow<'a>(pub(super) Rc<dyn RowCode + 'a>);

impl TileCode for RowByRow<'_> {
    /// Two, since for one row the test of a batch's length would upset Clippy.
    fn rows(&self) -> usize {
        2
    }

    fn workspace(&self, _: &mut Block) -> Vec<Array> {
        Vec::new()
    }

    fn tile(
        &self,
        program: &mut Program,
        block: &mut Block,
        rows: &Array,
        _: &[Array],
        sink: TileSink,
    ) {
        block.each("row", rows.length(), |block, row| {
            let give = |block: &mut Block, tree: &Expr, payload| {
                sink(block, row, &[Leaf { tree: tree.clone(), payload }])
            };
            self.0.row(program, block, &rows.row(row), &give);
        });
    }
}

/// The leaves' payloads, in the narrowest table that holds them.
pub(super) fn payload_table(
    program: &mut Program,
    forest: &Forest,
    row: &[usize],
    payloads: Vec<u64>,
) -> Array {
    match forest.payload {
        Payload::Answer(ty) | Payload::Term(ty) if ty != Type::Class => {
            program.table("leaves", ty, row, payloads)
        }
        _ => program.index_table("leaves", row, payloads),
    }
}

/// A table of nodes, each in one word.
pub(super) struct WordTable(Array);

impl WordTable {
    /// gcc takes time for each pair of 64-bit constants that share their low half. Past this many
    /// pairs the words are stored in halves, though a read can then be a little slower.
    const MAX_PAIRS: usize = 1 << 28;

    pub(super) fn new(program: &mut Program, stem: &str, ty: Type, words: Vec<u64>) -> Self {
        if ty != Type::U64 || Self::pairs(&words) <= Self::MAX_PAIRS {
            return Self(program.table(stem, ty, &[], words));
        }
        let halves = words.iter().flat_map(|word| [word & Type::U32.ones(), word >> 32]);
        Self(program.table(stem, Type::U32, &[2], halves.collect()))
    }

    fn pairs(words: &[u64]) -> usize {
        let mut words: Vec<_> = words.iter().map(|word| word.rotate_left(32)).collect();
        words.sort_unstable();
        words.dedup();
        let alike = words.chunk_by(|a, b| a >> 32 == b >> 32);
        alike.fold(0, |pairs, alike| alike.len().saturating_pow(2).saturating_add(pairs))
    }

    pub(super) fn at(&self, position: &Expr) -> Expr {
        let word = self.0.row(position);
        if word.dims().is_empty() {
            return word.element();
        }
        word.at(0).cast(Type::U64) | word.at(1).cast(Type::U64) << 32
    }
}

/// Runs `body` on consecutive runs of `size` items, giving it each run's number and length.
/// A shorter last run gets code of its own, so that every length is a constant.
pub(super) fn in_runs(
    block: &mut Block,
    items: usize,
    size: usize,
    body: impl Fn(&mut Block, &Expr, usize),
) {
    block.each("run", items / size, |block, run| body(block, run, size));
    if !items.is_multiple_of(size) {
        body(block, &Expr::index(items / size), items % size);
    }
}
