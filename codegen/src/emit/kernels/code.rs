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
