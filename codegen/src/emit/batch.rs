//! Batch functions: blocks of rows through a [`BlockKernel`], and the remaining rows one by one.

use crate::ir::{Array, Block, Dim, Expr, Function, Shape, Statement};
use crate::layout::{BlockKernel, Inputs, LANES, Rows};

/// The stack that a block of rows may take. Larger blocks reuse each tree's cache lines more.
const BLOCK_BYTES: usize = 48 << 10;
const MAX_GROUPS: usize = 32;

/// A batch function whose body is being written.
pub(super) struct Batch {
    function: Function,
    rows: Array,
    pub(super) out: Array,
    /// The first row that is not done yet.
    start: Option<Expr>,
}

impl Batch {
    pub(super) fn new(mut function: Function, inputs: Inputs, result: &Shape) -> Self {
        let rows = function.reads("rows", inputs.shape().repeated(Dim::Rows));
        let out = function.writes("out", result.repeated(Dim::Rows));
        Self { function, rows, out, start: None }
    }

    /// The number of groups in a block, or `None` if even one would take too much stack.
    pub(super) fn groups(
        kernel: &dyn BlockKernel,
        other_bytes_per_row: usize,
        trees: usize,
    ) -> Option<usize> {
        let affordable =
            BLOCK_BYTES / (LANES * (kernel.bytes_per_row() + other_bytes_per_row)).max(1);
        (affordable > 0).then_some(if trees == 1 { 1 } else { affordable.min(MAX_GROUPS) })
    }

    /// Runs `body` on blocks of up to this many groups. `declare` makes its buffers beforehand.
    pub(super) fn in_blocks<Buffers>(
        &mut self,
        groups: usize,
        declare: impl FnOnce(&mut Block) -> Buffers,
        body: impl FnOnce(&mut Block, &Rows, Buffers),
    ) {
        let start = self.function.body.variable("start", Expr::index(0));
        let remaining = Expr::row_count() - &start;
        // Rust clears its buffers, which a small batch should not pay for.
        self.function.body.when(Expr::row_count().ge(LANES), |block| {
            let buffers = declare(block);
            block.repeat_while(remaining.ge(LANES), |block| {
                let whole = &remaining / LANES;
                let groups = match groups {
                    1 => Expr::index(1),
                    _ => block.bind("groups", whole.lt(groups).select(&whole, groups)),
                };
                let rows = Rows { batch: &self.rows, start: &start, groups };
                body(block, &rows, buffers);
                block.add_to(&start, rows.count());
            });
        });
        self.start = Some(start);
    }

    /// Ends the function by running `body` on each remaining row and its place in the output.
    pub(super) fn finish(mut self, body: impl FnOnce(&mut Block, &Array, &Array)) -> Function {
        let start = self.start.unwrap_or(Expr::index(0));
        self.function.body.statements.insert(0, Statement::CheckBatch);
        self.function.body.count("row", start, Expr::row_count(), |block, row| {
            body(block, &self.rows.row(row), &self.out.row(row));
        });
        self.function
    }
}
