//! Walking down tables of nodes without branches, with several trees or rows abreast.

mod keys;
mod linked;
mod padded;
mod schedule;

use std::rc::Rc;

use super::cost::Cost;
use super::{BlockKernel, BlockSink, Inputs, Kernel, LANES, Plan, Rows, Sink, in_runs};
use crate::forest::Forest;
use crate::ir::{Array, Block, Expr, Program};
use keys::{Keys, Slots};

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

struct WalkPlan<'a> {
    forest: &'a Forest,
    slots: Slots,
    form: Form,
    cost: Cost,
}

pub(super) fn plans<'a>(forest: &'a Forest, inputs: Inputs) -> Vec<Box<dyn Plan<'a> + 'a>> {
    let slots = Slots::new(forest, inputs);
    let schedule = schedule::Schedule::new(forest);
    let linked = linked::cost(forest, &slots, &schedule);
    let padded = padded::cost(forest, &slots).map(|cost| (Form::Padded, cost));
    let plan = |(form, Cost { row, batch })| -> Box<dyn Plan<'a> + 'a> {
        let cost =
            Cost { row: row + slots.cycles_to_fill(), batch: batch + slots.cycles_to_fill() };
        Box::new(WalkPlan { forest, slots: slots.clone(), form, cost })
    };
    padded.into_iter().chain([(Form::Linked(schedule), linked)]).map(plan).collect()
}

impl<'a> Plan<'a> for WalkPlan<'a> {
    fn cost(&self) -> Cost {
        self.cost
    }

    fn build(self: Box<Self>, program: &mut Program) -> Rc<dyn Kernel + 'a> {
        let keys = Keys::new(program, self.forest, self.slots);
        let nodes: Box<dyn Nodes> = match self.form {
            Form::Padded => Box::new(padded::Padded::new(program, self.forest, &keys)),
            Form::Linked(schedule) => {
                Box::new(linked::Linked::new(program, self.forest, &keys, schedule))
            }
        };
        Rc::new(Walk { keys, nodes, trees: self.forest.trees.len() })
    }
}

struct Walk {
    keys: Keys,
    nodes: Box<dyn Nodes>,
    trees: usize,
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

    fn blocks(&self) -> Option<&dyn BlockKernel> {
        Some(self)
    }
}

impl BlockKernel for Walk {
    fn bytes_per_row(&self) -> usize {
        self.keys.shape().map_or(0, |shape| shape.bytes())
    }

    fn workspace(&self, block: &mut Block, groups: usize) -> Vec<Array> {
        let shape = self.keys.shape().map(|shape| shape.times(groups * LANES));
        shape.map(|shape| block.buffer("keys", shape)).into_iter().collect()
    }

    fn block(&self, block: &mut Block, rows: &Rows, workspace: &[Array], sink: BlockSink) {
        let keys_of = |row: &Expr| workspace.first().map_or(rows.row(row), |keys| keys.row(row));
        if !workspace.is_empty() {
            block.each("row", rows.count(), |block, row| {
                self.keys.fill(block, &rows.row(row), &keys_of(row))
            });
        }
        block.each("tree", self.trees, |block, tree| {
            block.each("group", &rows.groups, |block, group| {
                let row = |lane| group * LANES + lane;
                let lane = |lane| Lane { tree: tree.clone(), keys: keys_of(&row(lane)) };
                let lanes: Vec<_> = (0..LANES).map(lane).collect();
                let payloads = self.nodes.descend(block, &self.keys, &lanes, Abreast::Rows(tree));
                for (lane, payload) in payloads.into_iter().enumerate() {
                    sink(block, &row(lane), tree, payload);
                }
            });
        });
    }
}
