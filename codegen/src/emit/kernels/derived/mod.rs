//! Derived columns, for every form: a row is copied and extended, and the kernel reads the copy.

mod crosses;
mod date_parts;
mod recoding;
mod tile;

use std::rc::Rc;

use super::Kernels;
use super::code::{RowCode, RowSink, TileCode, TileSink};
use crate::choose::derived::Step;
use crate::ir::{Array, Block, Call, Expr, Function, Linkage, Program, Shape};
use crate::lower::domain::Domain;
pub(in crate::emit) use crosses::CrossCode;
pub(super) use tile::CrossedColumns;

const DERIVE: &str = "derive_columns";

/// Adds the function that extends a row, unless there is nothing to derive. Gives the tables of the
/// last crosses, from which slices find derived columns in their own way if there are no others.
pub(in crate::emit) fn define<'a>(
    program: &mut Program,
    domain: &Domain,
    steps: &'a [Step],
) -> Option<CrossCode<'a>> {
    if steps.is_empty() {
        return None;
    }
    let doc = "Copies a row, and appends the columns that are derived from it.";
    let mut function = Function::new(DERIVE, Linkage::Outlined, doc);
    let x = function.reads("x", domain.inputs.shape());
    let columns = function.writes("columns", domain.columns().shape());
    function.body.copy(&x, &columns);
    let mut last = None;
    for step in steps {
        let block = &mut function.body;
        match step {
            Step::Recoding(own) => recoding::fill(program, block, domain.inputs, own, &x, &columns),
            &Step::DateParts(first, date) => {
                date_parts::fill(program, block, domain, (first, date), &x, &columns)
            }
            Step::Crosses(tables) => {
                let code = last.insert(CrossCode::new(program, tables));
                code.fill(program, block, domain.inputs, &x, &columns);
            }
        }
    }
    program.functions.push(function);
    last
}

/// A copy of a row, with its derived columns.
pub(super) fn extend(block: &mut Block, x: &Array, columns: Shape) -> Array {
    let columns = block.buffer("columns", columns);
    block.call(Call::new(DERIVE, [x.lend(), columns.lend_mut()]));
    columns
}

/// Copies of the `count` rows from `start` on, with their derived columns.
pub(super) fn extend_rows(
    block: &mut Block,
    batch: &Array,
    [start, count]: [&Expr; 2],
    tile: Shape,
) -> Array {
    let tile = block.buffer("extended", tile);
    block.each("row", count, |block, row| {
        block.call(Call::new(DERIVE, [batch.row(start + row).lend(), tile.row(row).lend_mut()]));
    });
    tile
}

/// A kernel that takes rows of features, around one that takes extended rows.
struct Deriving<K> {
    kernel: K,
    columns: Shape,
}

impl<'a> Kernels<'a> {
    pub(super) fn deriving(self, columns: Shape) -> Self {
        Self {
            tiles: self
                .tiles
                .map(|kernel| Rc::new(Deriving { kernel, columns: columns.clone() }) as _),
            row: Rc::new(Deriving { kernel: self.row, columns }),
        }
    }
}

impl RowCode for Deriving<Rc<dyn RowCode + '_>> {
    fn row(&self, program: &mut Program, block: &mut Block, x: &Array, sink: RowSink) {
        let columns = extend(block, x, self.columns.clone());
        self.kernel.row(program, block, &columns, sink);
    }
}

impl TileCode for Deriving<Rc<dyn TileCode + '_>> {
    fn rows(&self) -> usize {
        self.kernel.rows()
    }

    fn workspace(&self, block: &mut Block) -> Vec<Array> {
        let columns = block.buffer("columns", self.columns.times(self.rows()));
        [vec![columns], self.kernel.workspace(block)].concat()
    }

    fn tile(
        &self,
        program: &mut Program,
        block: &mut Block,
        rows: &Array,
        workspace: &[Array],
        sink: TileSink,
    ) {
        let columns = &workspace[0];
        block.each("row", self.rows(), |block, row| {
            block.call(Call::new(DERIVE, [rows.row(row).lend(), columns.row(row).lend_mut()]));
        });
        self.kernel.tile(program, block, columns, &workspace[1..], sink);
    }
}
