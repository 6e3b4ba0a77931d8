//! Walking down tables of nodes without branches, with several trees or rows abreast.

mod keys;
mod nodes;
mod schedule;

use std::rc::Rc;

use super::cost::{Cost, cache_factor};
use super::{
    BlockKernel, BlockSink, Built, Inputs, Kernel, Leaf, Plan, Sink, in_runs, rows_that_fit,
};
use crate::forest::Forest;
use crate::ir::{Array, Block, Expr, Lookup, Program};
use keys::{Keys, Slots, Source};
use nodes::Nodes;
use schedule::{Schedule, Stint};

/// The number of rows or trees that are in flight together, to hide the latency of each step.
const LANES: usize = 8;
/// Larger blocks reuse the cache lines of each tree more.
const MAX_BLOCK_ROWS: usize = 256;
const MAX_UNROLLED_STEPS: usize = 20;
const NODE_BYTES: usize = 12;

/// Cycles.
const LEAF: f64 = 2.0;
/// One row finds no tree's nodes still in the nearest cache, as a block of rows does.
const ONE_ROW_PENALTY: f64 = 1.35;

struct Walk {
    keys: Keys,
    nodes: Nodes,
    trees: usize,
    rows: usize,
    /// For one row, each run of trees.
    for_runs: Steps,
    /// For [`LANES`] rows, each tree.
    for_trees: Steps,
}

/// A list of [`Stint`]s in code.
struct Steps {
    blind: Lookup,
    may_straggle: bool,
}

/// One row on its way down one tree.
struct Lane {
    tree: Expr,
    source: Source,
}

/// A short last run would cost nearly as much as a full one, so a few more trees share one run.
fn trees_per_run(trees: usize) -> usize {
    if trees <= LANES * 3 / 2 { trees } else { LANES }
}

/// Any forest can be walked.
pub(super) fn plan(forest: &Forest, inputs: Inputs, other_bytes_per_row: usize) -> Plan<'_> {
    let (slots, schedule, trees) = (
        Slots::new(forest, inputs),
        Schedule::new(forest, trees_per_run(forest.trees.len())),
        forest.trees.len(),
    );
    let bytes_per_row = slots.stored() * slots.key_type().bytes() + other_bytes_per_row;
    let rows = rows_that_fit(bytes_per_row, if trees == 1 { LANES } else { MAX_BLOCK_ROWS });

    let cycles = |stints: &[Stint]| -> f64 {
        stints.iter().map(|stint| stint.cycles + stint.steps * slots.cycles_per_step()).sum()
    };
    let fixed = slots.cycles_to_fill() + LEAF * trees as f64;
    let cost = Cost {
        row: fixed
            + cycles(&schedule.runs)
                * if trees == 1 { 1.0 } else { ONE_ROW_PENALTY }
                * cache_factor(forest.n_nodes() * NODE_BYTES),
        batch: if rows < LANES {
            f64::INFINITY
        } else {
            fixed
                + cycles(&schedule.trees) / LANES as f64
                    * cache_factor(rows * bytes_per_row + forest.n_nodes() * NODE_BYTES)
        },
    };

    let build = move |program: &mut Program| {
        let keys = Keys::new(program, forest, slots);
        let [for_runs, for_trees] = [schedule.runs, schedule.trees].map(|stints| Steps {
            blind: program
                .lookup("steps", stints.iter().map(|stint| stint.blind_steps as u64).collect()),
            may_straggle: stints.iter().any(|stint| stint.may_straggle),
        });
        let walk = Rc::new(Walk {
            nodes: Nodes::new(program, forest, &keys),
            keys,
            trees,
            rows,
            for_runs,
            for_trees,
        });
        Built { row: Some(walk.clone()), blocks: Some(walk) }
    };
    Plan { cost, build: Box::new(build) }
}

impl Walk {
    /// Takes each lane to its leaf, by the stint at `position`, and gives the payloads.
    fn descend(
        &self,
        block: &mut Block,
        lanes: &[Lane],
        steps: &Steps,
        position: &Expr,
    ) -> Vec<Expr> {
        let nodes: Vec<_> = lanes
            .iter()
            .map(|lane| {
                block.variable("node", self.nodes.in_bounds(self.nodes.roots.at(&lane.tree)))
            })
            .collect();
        let step = |block: &mut Block| {
            for (lane, node) in lanes.iter().zip(&nodes) {
                let next = self.keys.next(block, &lane.source, self.nodes.fields(node));
                block.set(node, self.nodes.in_bounds(next));
            }
        };
        // In a loop, compilers spill each lane's address. The first step always stands apart, so
        // that lanes which share a root load it once.
        let blind = steps.blind.at(position);
        let unrolled = blind
            .known()
            .filter(|_| steps.may_straggle && self.trees == 1)
            .map_or(1, |blind| (blind as usize).min(MAX_UNROLLED_STEPS));
        (0..unrolled).for_each(|_| step(block));
        block.count("step", unrolled, blind, |block, _| step(block));
        if steps.may_straggle {
            block.repeat_while(self.nodes.any_split(&nodes), step);
        }
        nodes.iter().map(|node| self.nodes.payload(node)).collect()
    }
}

impl Kernel for Walk {
    fn row(&self, program: &mut Program, block: &mut Block, x: &Array, sink: Sink) {
        let stored =
            self.keys.buffer(block, 1, self.trees >= LANES).map(|keys| (keys, Expr::index(0)));
        let source = Source { x: x.clone(), stored };
        self.keys.fill(program, block, &source);
        let per_run = trees_per_run(self.trees);
        in_runs(block, self.trees, per_run, |block, run, count| {
            let lanes: Vec<_> = (0..count)
                .map(|lane| Lane { tree: run * per_run + lane, source: source.clone() })
                .collect();
            for (lane, payload) in
                lanes.iter().zip(self.descend(block, &lanes, &self.for_runs, run))
            {
                sink(block, &lane.tree, payload);
            }
        });
    }
}

impl BlockKernel for Walk {
    fn rows(&self) -> usize {
        self.rows
    }

    fn workspace(&self, block: &mut Block) -> Vec<Array> {
        self.keys.buffer(block, self.rows, true).into_iter().collect()
    }

    fn block(
        &self,
        program: &mut Program,
        block: &mut Block,
        rows: &Array,
        workspace: &[Array],
        sink: BlockSink,
    ) {
        let source = |row: Expr| Source {
            x: rows.row(&row),
            stored: workspace.first().map(|keys| (keys.clone(), row)),
        };
        if !workspace.is_empty() {
            block.each("row", rows.length(), |block, row| {
                self.keys.fill(program, block, &source(row.clone()))
            });
        }
        block.each("tree", self.trees, |block, tree| {
            block.each("group", rows.length() / LANES, |block, group| {
                let row = |lane| group * LANES + lane;
                let lanes: Vec<_> = (0..LANES)
                    .map(|lane| Lane { tree: tree.clone(), source: source(row(lane)) })
                    .collect();
                for (lane, payload) in
                    self.descend(block, &lanes, &self.for_trees, tree).into_iter().enumerate()
                {
                    sink(block, &row(lane), &[Leaf { tree: tree.clone(), payload }]);
                }
            });
        });
    }
}
