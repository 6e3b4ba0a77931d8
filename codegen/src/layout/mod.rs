//! Layouts: the ways to find a row's leaf in each tree, and the choice between them.

mod choose;
mod compact;
mod cost;
mod if_else;
mod inputs;
mod lanes;
mod masks;
mod ranks;
mod sets;
mod walk;

use std::ops::Range;
use std::rc::Rc;

use crate::forest::{Forest, Payload, Split, Tree};
use crate::ir::{Array, Block, Expr, Program, Type};
pub(crate) use choose::Kernels;
pub(crate) use compact::Compact;
pub(crate) use inputs::Inputs;

/// The stack that a block of rows may take.
const MAX_BLOCK_BYTES: usize = 96 << 10;

/// Receives a tree's index and the payload of its leaf, for each tree in order.
pub(crate) type Sink<'a> = &'a dyn Fn(&mut Block, &Expr, Expr);

/// Receives a row of a block, and some of its leaves. Those that add to one score come in order.
pub(crate) type BlockSink<'a> = &'a dyn Fn(&mut Block, &Expr, &[Leaf]);

pub(crate) struct Leaf {
    /// The index of its tree, or of another that adds to the same score.
    pub(crate) tree: Expr,
    pub(crate) payload: Expr,
}

/// Writes the code that finds the leaves of one row.
pub(crate) trait Kernel {
    fn row(&self, program: &mut Program, block: &mut Block, x: &Array, sink: Sink);
}

/// Writes the code that finds the leaves of a block of rows.
pub(crate) trait BlockKernel {
    /// The number of rows in a block.
    fn rows(&self) -> usize;

    /// Whether the code is worth running only where the compiler can vectorise it.
    fn needs_vectors(&self) -> bool {
        false
    }

    /// Declares the buffers that every block reuses.
    fn workspace(&self, block: &mut Block) -> Vec<Array>;

    fn block(
        &self,
        program: &mut Program,
        block: &mut Block,
        rows: &Array,
        workspace: &[Array],
        sink: BlockSink,
    );
}

/// A way to lay the trees out as tables, before any is built.
struct Plan<'a> {
    cost: cost::Cost,
    build: Box<dyn FnOnce(&mut Program) -> Built + 'a>,
}

/// The kernels of a plan: one for each of its costs that is finite.
struct Built {
    row: Option<Rc<dyn Kernel>>,
    blocks: Option<Rc<dyn BlockKernel>>,
}

impl Built {
    /// For a kernel that gains nothing from seeing several rows.
    fn row_by_row(kernel: Rc<dyn Kernel>) -> Self {
        Self { row: Some(kernel.clone()), blocks: Some(Rc::new(RowByRow(kernel))) }
    }
}

struct RowByRow(Rc<dyn Kernel>);

impl BlockKernel for RowByRow {
    /// Two, since for one row the test of a batch's length would upset Clippy.
    fn rows(&self) -> usize {
        2
    }

    fn workspace(&self, _: &mut Block) -> Vec<Array> {
        Vec::new()
    }

    fn block(
        &self,
        program: &mut Program,
        block: &mut Block,
        rows: &Array,
        _: &[Array],
        sink: BlockSink,
    ) {
        block.each("row", rows.length(), |block, row| {
            let give = |block: &mut Block, tree: &Expr, payload| {
                sink(block, row, &[Leaf { tree: tree.clone(), payload }])
            };
            self.0.row(program, block, &rows.row(row), &give);
        });
    }
}

/// The most rows, among powers of two up to `most`, that fit a block's stack.
fn rows_that_fit(bytes_per_row: usize, most: usize) -> usize {
    (MAX_BLOCK_BYTES / bytes_per_row.max(1)).checked_ilog2().map_or(0, |power| most.min(1 << power))
}

/// Each split of a tree in preorder, with the leaves on its left, numbered from left to right.
fn left_leaves(tree: &Tree) -> impl Iterator<Item = (&Split, Range<usize>)> {
    let mut first = 0;
    tree.nodes.iter().filter_map(move |node| {
        first += usize::from(node.split.is_none());
        let split = node.split.as_ref()?;
        Some((split, first..first + (split.children[1] - split.children[0]).div_ceil(2)))
    })
}

/// The leaves' payloads, in the narrowest table that holds them.
fn payload_table(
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
fn in_runs(block: &mut Block, items: usize, size: usize, body: impl Fn(&mut Block, &Expr, usize)) {
    block.each("run", items / size, |block, run| body(block, run, size));
    if !items.is_multiple_of(size) {
        body(block, &Expr::index(items / size), items % size);
    }
}
