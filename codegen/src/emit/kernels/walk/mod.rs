//! The code of a [walk](crate::choose::walk).

mod keys;
mod nodes;

use super::code::{Leaf, RowCode, RowSink, TileCode, TileSink, in_runs};
use crate::choose::walk::{FEW_WALKERS, Walk};
use crate::ir::{Array, Block, Expr, Lookup, Program, Statement};
use crate::lower::forest::Forest;
use keys::{Keys, RowKeys};
use nodes::Nodes;

const MAX_UNROLLED_STEPS: usize = 20;
/// One walker in this many keeps Rust's bounds check where LLVM could join the walkers into
/// gathers of AVX-512, which take three times as long. A zero that it cannot see hides the bound.
const WALKERS_PER_CHECK: usize = 4;

pub(super) struct WalkCode<'a> {
    plan: &'a Walk,
    keys: Keys<'a>,
    nodes: Nodes,
    trees: usize,
    /// For one row, each run of trees.
    for_runs: Descents,
    /// For a group of rows, each tree.
    for_trees: Descents,
}

/// One list of the schedule, in code.
struct Descents {
    blind_steps: Lookup,
    may_straggle: bool,
}

/// One row on its way down one tree.
struct Walker {
    tree: Expr,
    keys_of_row: RowKeys,
}

impl<'a> WalkCode<'a> {
    pub(super) fn new(program: &mut Program, forest: &Forest, plan: &'a Walk) -> Self {
        let keys = Keys::new(program, plan);
        let [for_runs, for_trees] = [&plan.for_runs, &plan.for_trees].map(|schedule| {
            let descents = &schedule.descents;
            let blind_steps = descents.iter().map(|descent| descent.blind_steps as u64).collect();
            Descents {
                blind_steps: program.lookup("steps", blind_steps),
                may_straggle: descents.iter().any(|descent| descent.may_straggle),
            }
        });
        let nodes = Nodes::new(program, forest, &keys);
        Self { plan, keys, nodes, trees: forest.trees.len(), for_runs, for_trees }
    }

    /// Takes each walker to its leaf, by the descent at `position`, and gives the payloads.
    fn descend(
        &self,
        block: &mut Block,
        walkers: &[Walker],
        descents: &Descents,
        position: &Expr,
    ) -> Vec<Expr> {
        let nodes: Vec<_> = walkers
            .iter()
            .map(|walker| {
                block.variable("node", self.nodes.in_bounds(self.nodes.roots.at(&walker.tree)))
            })
            .collect();
        let hidden = (self.nodes.are_padded && walkers.len() >= WALKERS_PER_CHECK)
            .then(|| block.bind("zero", Expr::hidden_zero()));
        let step = |block: &mut Block| {
            for (at, (walker, node)) in walkers.iter().zip(&nodes).enumerate() {
                let next = self.keys.next(block, &walker.keys_of_row, self.nodes.fields(node));
                let zero = hidden.as_ref().filter(|_| (at + 1).is_multiple_of(WALKERS_PER_CHECK));
                block.set(node, zero.map_or(next.clone(), |zero| &next | zero));
            }
        };
        // In a loop, compilers spill each walker's address. The first step always stands apart, so
        // that walkers which share a root load it once.
        let blind = descents.blind_steps.at(position);
        let unrolled = blind
            .known()
            .filter(|_| descents.may_straggle && self.trees == 1)
            .map_or(1, |blind| (blind as usize).min(MAX_UNROLLED_STEPS));
        (0..unrolled).for_each(|_| step(block));
        block.count("step", unrolled, blind, |block, _| step(block));
        if descents.may_straggle {
            block.repeat_while(self.nodes.any_split(&nodes), step);
        }
        nodes.iter().map(|node| self.nodes.payload(node)).collect()
    }
}

impl RowCode for WalkCode<'_> {
    fn row(&self, program: &mut Program, block: &mut Block, x: &Array, sink: RowSink) {
        self.keys.explain(block);
        let stored = self
            .keys
            .buffer(block, 1, self.trees >= FEW_WALKERS)
            .map(|keys| (keys, Expr::index(0)));
        let keys_of_row = RowKeys { x: x.clone(), stored };
        self.keys.fill(program, block, &keys_of_row);
        let per_run = self.plan.for_runs.walkers;
        in_runs(block, self.trees, per_run, |block, run, count| {
            let walkers: Vec<_> = (0..count)
                .map(|walker| Walker {
                    tree: run * per_run + walker,
                    keys_of_row: keys_of_row.clone(),
                })
                .collect();
            for (walker, payload) in
                walkers.iter().zip(self.descend(block, &walkers, &self.for_runs, run))
            {
                sink(block, &walker.tree, payload);
            }
        });
    }
}

impl TileCode for WalkCode<'_> {
    fn rows(&self) -> usize {
        self.plan.tile_rows
    }

    fn workspace(&self, block: &mut Block) -> Vec<Array> {
        self.keys.buffer(block, self.plan.tile_rows, true).into_iter().collect()
    }

    fn tile(
        &self,
        program: &mut Program,
        block: &mut Block,
        rows: &Array,
        workspace: &[Array],
        sink: TileSink,
    ) {
        self.keys.explain(block);
        let keys_of_row = |row: Expr| RowKeys {
            x: rows.row(&row),
            stored: workspace.first().map(|keys| (keys.clone(), row)),
        };
        if !workspace.is_empty() {
            block.each("row", rows.length(), |block, row| {
                // Vectors suit the inputs of a row. Across rows, they would gather and scatter.
                block.push(Statement::KeepLoop);
                self.keys.fill(program, block, &keys_of_row(row.clone()))
            });
        }
        let per_group = self.plan.for_trees.walkers;
        block.each("tree", self.trees, |block, tree| {
            block.each("group", rows.length() / per_group, |block, group| {
                let row = |walker| group * per_group + walker;
                let walkers: Vec<_> = (0..per_group)
                    .map(|walker| Walker {
                        tree: tree.clone(),
                        keys_of_row: keys_of_row(row(walker)),
                    })
                    .collect();
                for (walker, payload) in
                    self.descend(block, &walkers, &self.for_trees, tree).into_iter().enumerate()
                {
                    sink(block, &row(walker), &[Leaf { tree: tree.clone(), payload }]);
                }
            });
        });
    }
}
