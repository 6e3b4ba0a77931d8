//! Batch functions: tiles of rows through a [`TileCode`], and the remaining rows one by one.

use super::kernels::{SlicesCode, TileCode, tile_count};
use super::sums::Sums;
use crate::ir::{
    Argument, Array, Block, Call, Dim, Expr, Function, Linkage, Program, Shape, Statement,
};
use crate::lower::inputs::Inputs;
use crate::types::Type;

/// A larger tile is only for a processor with vectors. Others, and WebAssembly, have small stacks.
const MAX_UNGUARDED_BYTES: usize = 32 << 10;

/// A batch function whose body is being written.
pub(super) struct Batch {
    function: Function,
    rows: Array,
    out: Array,
    /// The first row that is not done yet.
    start: Expr,
    tiles_need_vectors: bool,
}

impl Batch {
    pub(super) fn new(
        mut function: Function,
        inputs: Inputs,
        result: &Shape,
        tiles_need_vectors: bool,
    ) -> Self {
        let rows = function.reads("rows", inputs.shape().repeated(Dim::Rows));
        let out = function.writes("out", result.repeated(Dim::Rows));
        function.body.push(Statement::CheckBatch);
        Self { function, rows, out, start: Expr::index(0), tiles_need_vectors }
    }

    /// Goes through tiles of rows whose leaves are their answers.
    pub(super) fn answer_tiles(&mut self, program: &mut Program, kernel: &dyn TileCode) {
        self.in_tiles(kernel, &[], |block, [rows, out], workspace, _| {
            kernel.tile(program, block, rows, workspace, &|block, row, leaves| {
                block.set(&out.at(row), &leaves[0].payload);
            });
        });
    }

    /// Goes through tiles of rows, adding up their leaves. `finish` turns sums into an output.
    pub(super) fn sum_tiles(
        &mut self,
        program: &mut Program,
        kernel: &dyn TileCode,
        sums: &Sums,
        finish: impl Fn(&mut Block, &Array, &Array),
    ) {
        self.in_tiles(
            kernel,
            std::slice::from_ref(&sums.shape),
            |block, [rows, out], workspace, totals| {
                let total = |row: &Expr| totals[0].row(row);
                block.each("row", rows.length(), |block, row| sums.start(block, &total(row)));
                kernel.tile(program, block, rows, workspace, &|block, row, leaves| {
                    sums.add_all(block, &total(row), leaves);
                });
                block.each("row", rows.length(), |block, row| {
                    finish(block, &total(row), &out.row(row))
                });
            },
        );
    }

    /// Goes through tiles of slices, of which the last need not be full. `finish` turns a row's
    /// sums, or its answer, into an output, within a function whose name is returned.
    pub(super) fn slice_tiles(
        &mut self,
        program: &mut Program,
        code: &SlicesCode,
        finish: impl Fn(&mut Block, &Array, &Array),
    ) -> String {
        let name = program.fresh_name("finish_tile");
        // AVX-512 brings fused instructions, with which a link would differ from one row's.
        let widest = program.target.intrinsics.filter(|_| !program.target.fuses_floats);
        for extension in [None].into_iter().chain(widest.map(Some)) {
            let doc = "Turns the totals of `count` rows into the outputs from `start` on.";
            let mut function = Function::for_extension(&name, extension, Linkage::Inline, doc);
            let totals = function.writes("totals", code.shape.clone());
            let [start, count] = ["start", "count"].map(|name| function.scalar(name, Type::Index));
            let out = function.writes("out", self.out.whole.shape.clone());
            let count = function.body.bind("rows", count.below(code.tile_rows + 1));
            let out = function.body.span("results", &out, &start, &count);
            function.body.each("row", count, |block, row| {
                let totals = code.totals.of_row(block, &totals, row);
                finish(block, &totals, &out.row(row));
            });
            program.functions.push(function);
        }

        let (total, start) =
            (Expr::row_count(), self.function.body.variable("start", Expr::index(0)));
        let least = Call::new(&code.least_rows, []).returning(Type::Index);
        let tiles = self.function.body.nested(|block| {
            let totals = block.buffer("totals", code.shape.clone());
            block.repeat_while((&total - &start).ge(&least), |block| {
                let arguments =
                    [self.rows.lend(), Argument::Value(start.clone()), totals.lend_mut()];
                block.call(Call::new(&code.tile, arguments));
                let count = tile_count(block, &start, code.tile_rows);
                let [first, length] = [&start, &count].map(|at| Argument::Value(at.clone()));
                block.call(Call::new(
                    &name,
                    [totals.lend_mut(), first, length, self.out.lend_mut()],
                ));
                block.add_to(&start, count);
            });
        });
        // Testing the length first spares a single row the search for an extension.
        self.function.body.push(Statement::IfVectors(total.gt(1).and(total.ge(least)), tiles));
        (self.start, self.function.holds_tile) = (start, true);
        name
    }

    /// Gives `body` the kernel's workspace, and a buffer for each shape that every row needs.
    fn in_tiles(
        &mut self,
        kernel: &dyn TileCode,
        for_each_row: &[Shape],
        body: impl FnOnce(&mut Block, &[Array; 2], &[Array], &[Array]),
    ) {
        let count = kernel.rows();
        let (total, start) =
            (Expr::row_count(), self.function.body.variable("start", Expr::index(0)));
        // Rust clears its buffers, which a small batch should not pay for.
        let is_worthwhile = total.ge(count);
        let mut bytes = 0;
        let tiles = self.function.body.nested(|block| {
            let workspace = kernel.workspace(block);
            let buffers: Vec<_> =
                for_each_row.iter().map(|shape| block.buffer("sums", shape.times(count))).collect();
            bytes = workspace.iter().chain(&buffers).map(|buffer| buffer.whole.shape.bytes()).sum();
            block.repeat_while((&total - &start).gt(count / 2), |block| {
                // Every tile is full, so that its loops have a fixed length. The last may overlap.
                let last = block.bind("last", &total - count);
                block.when(start.gt(&last), |block| block.set(&start, &last));
                let windows = [("tile", &self.rows), ("results", &self.out)]
                    .map(|(name, batch)| block.window(name, batch, &start, count));
                body(block, &windows, &workspace, &buffers);
                block.add_to(&start, count);
            });
        });
        self.function.body.push(match self.tiles_need_vectors || bytes > MAX_UNGUARDED_BYTES {
            true => Statement::IfVectors(is_worthwhile, tiles),
            false => Statement::If(is_worthwhile, tiles, Block::default()),
        });
        (self.start, self.function.holds_tile) = (start, true);
    }

    /// Ends the function by running `body` on each remaining row and its place in the output.
    pub(super) fn finish(mut self, body: impl FnOnce(&mut Block, &Array, &Array)) -> Function {
        self.function.body.count("row", self.start, Expr::row_count(), |block, row| {
            body(block, &self.rows.row(row), &self.out.row(row));
        });
        self.function
    }
}
