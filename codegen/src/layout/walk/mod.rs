//! Walking down tables of nodes without branches, with several trees or rows abreast.

mod keys;
mod linked;
mod padded;
mod schedule;

use std::rc::Rc;

use super::cost::Cost;
use super::{
    BlockKernel, BlockSink, Built, Inputs, Kernel, Leaf, Plan, Rows, Sink, in_runs, rows_that_fit,
};
use crate::forest::Forest;
use crate::ir::{Array, Block, Expr, Program};
use keys::{Keys, Slots};

/// The number of rows or trees that are in flight together, to hide the latency of each step.
const LANES: usize = 8;
/// Larger blocks reuse the cache lines of each tree more.
const MAX_BLOCK_ROWS: usize = 256;

/// One row on its way down one tree.
struct Lane {
    tree: Expr,
    /// What [`Keys::goes_second`] reads.
    keys: Array,
}

/// Which lanes walk together.
#[derive(Clone, Copy)]
enum Abreast<'a> {
    /// One row, and this run of [`LANES`] trees.
    Trees(&'a Expr),
    /// [`LANES`] rows, and this tree.
    Rows(&'a Expr),
}

/// A way to store nodes.
trait Nodes {
    /// Takes each lane to its leaf, and gives the payloads.
    fn descend(
        &self,
        block: &mut Block,
        keys: &Keys,
        lanes: &[Lane],
        abreast: Abreast,
    ) -> Vec<Expr>;
}

enum Form {
    Padded,
    Linked(schedule::Schedule),
}

pub(super) fn plans(forest: &Forest, inputs: Inputs, other_bytes_per_row: usize) -> Vec<Plan<'_>> {
    let slots = Slots::new(forest, inputs);
    let most = if forest.trees.len() == 1 { LANES } else { MAX_BLOCK_ROWS };
    let rows = rows_that_fit(slots.bytes() + other_bytes_per_row, most);
    let schedule = schedule::Schedule::new(forest);
    let linked = linked::cost(forest, &slots, &schedule);
    let padded = padded::cost(forest, &slots).map(|cost| (Form::Padded, cost));

    let plan = |(form, Cost { row, batch })| {
        let (slots, fill) = (slots.clone(), slots.cycles_to_fill());
        let build = move |program: &mut Program| {
            let keys = Keys::new(program, forest, slots);
            let nodes: Box<dyn Nodes> = match form {
                Form::Padded => Box::new(padded::Padded::new(program, forest, &keys)),
                Form::Linked(schedule) => {
                    Box::new(linked::Linked::new(program, forest, &keys, schedule))
                }
            };
            let walk = Rc::new(Walk { keys, nodes, trees: forest.trees.len(), rows });
            Built { row: Some(walk.clone()), blocks: Some(walk) }
        };
        let batch = if rows < LANES { f64::INFINITY } else { batch + fill };
        Plan { cost: Cost { row: row + fill, batch }, build: Box::new(build) }
    };
    padded.into_iter().chain([(Form::Linked(schedule), linked)]).map(plan).collect()
}

struct Walk {
    keys: Keys,
    nodes: Box<dyn Nodes>,
    trees: usize,
    rows: usize,
}

impl Kernel for Walk {
    fn row(&self, _: &mut Program, block: &mut Block, x: &Array, sink: Sink) {
        let keys = self.keys.shape().map_or(x.clone(), |shape| block.buffer("keys", shape));
        self.keys.fill(block, x, &keys);
        in_runs(block, self.trees, LANES, |block, run, count| {
            let lane = |lane| Lane { tree: run * LANES + lane, keys: keys.clone() };
            let lanes: Vec<_> = (0..count).map(lane).collect();
            let payloads = self.nodes.descend(block, &self.keys, &lanes, Abreast::Trees(run));
            for (lane, payload) in lanes.iter().zip(payloads) {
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
        self.keys
            .shape()
            .map(|shape| block.buffer("keys", shape.times(self.rows)))
            .into_iter()
            .collect()
    }

    fn block(
        &self,
        _: &mut Program,
        block: &mut Block,
        rows: &Rows,
        workspace: &[Array],
        sink: BlockSink,
    ) {
        let keys_of = |row: &Expr| workspace.first().map_or(rows.row(row), |keys| keys.row(row));
        if !workspace.is_empty() {
            block.each("row", rows.count, |block, row| {
                self.keys.fill(block, &rows.row(row), &keys_of(row))
            });
        }
        block.each("tree", self.trees, |block, tree| {
            block.each("group", rows.count / LANES, |block, group| {
                let row = |lane| group * LANES + lane;
                let lane = |lane| Lane { tree: tree.clone(), keys: keys_of(&row(lane)) };
                let lanes: Vec<_> = (0..LANES).map(lane).collect();
                let payloads = self.nodes.descend(block, &self.keys, &lanes, Abreast::Rows(tree));
                for (lane, payload) in payloads.into_iter().enumerate() {
                    sink(block, &row(lane), &[Leaf { tree: tree.clone(), payload }]);
                }
            });
        });
    }
}
