//! Choosing, by their estimated costs, one layout for single rows and one for batches.

use std::rc::Rc;

use super::cost::{self, Cost};
use super::if_else::IfElse;
use super::ranks::Ranks;
use super::{BlockKernel, Inputs, Kernel, Plan, lanes, masks, walk};
use crate::Layout;
use crate::forest::{Forest, Payload};
use crate::ir::Program;

/// With [`Layout::Auto`], larger models are never `if` and `else`: they would be slow to build.
const MAX_AUTO_IF_ELSE_NODES: usize = 10_000;
/// Batches get tables of their own only if that saves this factor.
const WORTH_MORE_TABLES: f64 = 1.05;

/// The kernels for single rows and for batches.
pub(crate) struct Kernels<'a> {
    pub(crate) row: Rc<dyn Kernel + 'a>,
    /// `None` when a batch is best done a row at a time.
    pub(crate) blocks: Option<Rc<dyn BlockKernel>>,
    /// Whether single rows go through tables.
    pub(crate) row_is_branchless: bool,
}

impl<'a> Kernels<'a> {
    /// `sums_bytes` is the size of one row's sums, or `None` if no batch function is wanted.
    pub(crate) fn choose(
        program: &mut Program,
        forest: &'a Forest,
        inputs: Inputs,
        layout: Layout,
        sums_bytes: Option<usize>,
    ) -> Self {
        let may_branch = layout == Layout::Auto && forest.n_nodes() <= MAX_AUTO_IF_ELSE_NODES;
        let is_readable = may_branch && forest.trees.len() == 1;
        let must_branch = layout == Layout::IfElse
            || forest.columns.is_empty()
            || (is_readable && sums_bytes.is_none());
        let mut plans = if must_branch { Vec::new() } else { plans(forest, inputs, sums_bytes) };

        let branching = if may_branch { cost::of_if_else(forest) } else { f64::INFINITY };
        let for_rows = cheapest(&plans, |_, cost| cost.row)
            .filter(|(_, cycles)| !is_readable && *cycles < branching);
        let row_cycles = for_rows.map_or(branching, |(_, cycles)| cycles);
        let for_rows = for_rows.map(|(plan, _)| plan);
        let handicap = |plan| if Some(plan) == for_rows { 1.0 } else { WORTH_MORE_TABLES };
        let for_batches = cheapest(&plans, |plan, cost| cost.batch * handicap(plan))
            .filter(|(_, cycles)| sums_bytes.is_some() && *cycles < row_cycles)
            .map(|(plan, _)| plan);

        let (mut row, mut blocks) = (None, None);
        for (index, plan) in plans.drain(..).enumerate() {
            if [for_rows, for_batches].contains(&Some(index)) {
                let built = (plan.build)(program);
                row = row.or(built.row.filter(|_| for_rows == Some(index)));
                blocks = blocks.or(built.blocks.filter(|_| for_batches == Some(index)));
            }
        }
        let row_is_branchless = row.is_some();
        let row: Rc<dyn Kernel> = match row {
            Some(row) => row,
            None => Rc::new(IfElse::new(program, forest, inputs)),
        };
        Self { row, blocks, row_is_branchless }
    }
}

fn plans(forest: &Forest, inputs: Inputs, sums_bytes: Option<usize>) -> Vec<Plan<'_>> {
    let has_sums = !matches!(forest.payload, Payload::Answer(_));
    let other_bytes = sums_bytes.filter(|_| has_sums).unwrap_or(0);
    let mut plans = vec![walk::plan(forest, inputs, other_bytes)];
    let has_small_trees = lanes::suits(forest);
    let is_modest_tree = forest.trees.len() == 1 && forest.n_nodes() <= MAX_AUTO_IF_ELSE_NODES;
    // Ranks are found with floating-point arithmetic.
    if !inputs.no_fpu && (has_small_trees || is_modest_tree) {
        let ranks = Ranks::of(forest, inputs);
        if has_small_trees && sums_bytes.is_some() {
            plans.extend(lanes::plan(forest, &ranks, other_bytes));
        }
        plans.extend(masks::plan(forest, ranks));
    }
    plans
}

/// The index and cycles of the first plan that takes fewest.
fn cheapest(plans: &[Plan], cycles: impl Fn(usize, Cost) -> f64) -> Option<(usize, f64)> {
    let costs = plans.iter().enumerate().map(|(index, plan)| (index, cycles(index, plan.cost)));
    costs.filter(|(_, cycles)| cycles.is_finite()).min_by(|a, b| a.1.total_cmp(&b.1))
}
