//! Layouts: the ways to find a row's leaf in each tree, and the choice between them.

mod cost;
mod if_else;
mod inputs;
mod masks;
mod sets;
mod walk;

use std::rc::Rc;

use crate::Layout;
use crate::forest::{Forest, Payload};
use crate::ir::{Array, Block, Expr, Program, Type};
use cost::Cost;
use if_else::IfElse;
pub(crate) use inputs::Inputs;

/// With [`Layout::Auto`], larger models are never `if` and `else`: they would be slow to build.
const MAX_AUTO_IF_ELSE_NODES: usize = 10_000;

/// Receives a tree's index and the payload of its leaf, for each tree in order.
pub(crate) type Sink<'a> = &'a dyn Fn(&mut Block, &Expr, Expr);

/// A [`Sink`] that is first told which row of a block the leaf belongs to.
pub(crate) type BlockSink<'a> = &'a dyn Fn(&mut Block, &Expr, &Expr, Expr);

/// Writes the code that finds leaves.
pub(crate) trait Kernel {
    /// Code for one row.
    fn row(&self, program: &mut Program, block: &mut Block, x: &Array, sink: Sink);

    /// The faster way through many rows, if there is one.
    fn blocks(&self) -> Option<&dyn BlockKernel> {
        None
    }
}

/// Writes the code that finds leaves for a block of rows.
pub(crate) trait BlockKernel {
    /// Stack bytes for each row of a block.
    fn bytes_per_row(&self) -> usize;

    /// Declares the working space for this many groups of [`LANES`] rows.
    fn workspace(&self, block: &mut Block, groups: usize) -> Vec<Array>;

    fn block(&self, block: &mut Block, rows: &Rows, workspace: &[Array], sink: BlockSink);
}

/// The number of rows or trees that are in flight together, to hide the latency of each step.
pub(crate) const LANES: usize = 8;

/// A block of rows: some groups of [`LANES`], from `start` in a batch.
pub(crate) struct Rows<'a> {
    pub(crate) batch: &'a Array,
    pub(crate) start: &'a Expr,
    pub(crate) groups: Expr,
}

impl Rows<'_> {
    pub(crate) fn count(&self) -> Expr {
        &self.groups * LANES
    }

    fn row(&self, index: &Expr) -> Array {
        self.batch.row(self.start + index)
    }
}

/// A way to lay the trees out as tables, before any is built.
trait Plan<'a> {
    fn cost(&self) -> Cost;

    fn build(self: Box<Self>, program: &mut Program) -> Rc<dyn Kernel + 'a>;
}

/// The kernels for single rows and for batches, which may be one and the same.
pub(crate) struct Kernels<'a> {
    pub(crate) row: Rc<dyn Kernel + 'a>,
    pub(crate) batch: Option<Rc<dyn Kernel + 'a>>,
    /// Whether single rows go through tables.
    pub(crate) row_is_branchless: bool,
}

impl<'a> Kernels<'a> {
    pub(crate) fn choose(
        program: &mut Program,
        forest: &'a Forest,
        inputs: Inputs,
        layout: Layout,
        wants_batch: bool,
    ) -> Self {
        let if_else = |program: &mut Program| Rc::new(IfElse::new(program, forest, inputs));
        if layout == Layout::IfElse || forest.columns.is_empty() {
            return Self { row: if_else(program), batch: None, row_is_branchless: false };
        }

        let may_branch = layout == Layout::Auto && forest.n_nodes() <= MAX_AUTO_IF_ELSE_NODES;
        let is_readable = may_branch && forest.trees.len() == 1;
        if is_readable && !wants_batch {
            return Self { row: if_else(program), batch: None, row_is_branchless: false };
        }
        let relevant = |plan: &dyn Plan| match (plan.cost(), is_readable, wants_batch) {
            (cost, true, _) => cost.batch,
            (cost, false, true) => cost.row * cost.batch,
            (cost, false, false) => cost.row,
        };
        let plans = walk::plans(forest, inputs).into_iter().chain(masks::plan(forest, inputs));
        let plan = plans.min_by(|a, b| relevant(&**a).total_cmp(&relevant(&**b)));
        let plan = plan.expect("linked nodes suit every forest");

        let branching = if may_branch { cost::of_if_else(forest) } else { f64::INFINITY };
        let row_is_branchless = !is_readable && plan.cost().row <= branching;
        let batch_is_branchless = wants_batch && plan.cost().batch <= branching;
        let tables = (row_is_branchless || batch_is_branchless).then(|| plan.build(program));
        let row = match &tables {
            Some(tables) if row_is_branchless => tables.clone(),
            _ => if_else(program),
        };
        Self { row, batch: tables.filter(|_| batch_is_branchless), row_is_branchless }
    }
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
