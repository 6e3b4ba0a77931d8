//! Trees of any shape. A node links to its two adjacent children, and a leaf links to itself.

use super::keys::{Keys, Slots};
use super::schedule::{Schedule, Stint};
use super::{Abreast, LANES, Lane, Nodes};
use crate::forest::Forest;
use crate::ir::{Array, Block, Expr, Lookup, Program, Type};
use crate::layout::cost::{Cost, cache_factor};
use crate::layout::payload_table;

/// The words of a node. A link holds the first child above the slot.
const CUT: usize = 0;
const LINK: usize = 1;
const MASK: usize = 2;

const LEAF: f64 = 2.0;

pub(super) struct Linked {
    nodes: Array,
    leaves: Array,
    ty: Type,
    roots: Lookup,
    for_runs: Steps,
    for_trees: Steps,
}

/// A list of [`Stint`]s in code.
struct Steps {
    blind: Lookup,
    may_straggle: bool,
}

pub(super) fn cost(forest: &Forest, slots: &Slots, schedule: &Schedule) -> Cost {
    let cycles = |stints: &[Stint]| -> f64 {
        stints.iter().map(|stint| stint.cycles + stint.steps * slots.cycles_per_step()).sum()
    };
    let leaves = LEAF * forest.trees.len() as f64;
    Cost {
        row: (cycles(&schedule.runs) + leaves) * cache_factor(forest.n_nodes() * 12),
        batch: cycles(&schedule.trees) / LANES as f64 + leaves,
    }
}

impl Linked {
    pub(super) fn new(
        program: &mut Program,
        forest: &Forest,
        keys: &Keys,
        schedule: Schedule,
    ) -> Self {
        let slot_bits = keys.slots.bits();
        let width = if keys.slots.has_masks() { 4 } else { 2 };
        let mut words = Vec::with_capacity(width * forest.n_nodes());
        let (mut payloads, mut roots) = (Vec::with_capacity(forest.n_nodes()), Vec::new());
        for tree in &forest.trees {
            // Breadth first, so that the nodes which most rows visit lie together.
            let (root, mut order) = (payloads.len(), vec![0]);
            roots.push(root as u64);
            for place in 0..tree.nodes.len() {
                let node = &tree.nodes[order[place]];
                let (question, next) = match &node.split {
                    None => (keys.never(), place),
                    Some(split) => {
                        let (question, children) = keys.question(split);
                        order.extend_from_slice(&children);
                        (question, order.len() - 2)
                    }
                };
                let link = ((root + next) as u64) << slot_bits | question.slot;
                words.extend_from_slice(&[question.cut, link, question.mask, 0][..width]);
                payloads.push(node.payload);
            }
        }

        let links_fit = (payloads.len() as u64) << slot_bits <= keys.slots.key_type().ones();
        let word = if links_fit { keys.slots.key_type() } else { Type::U64 };
        let mut steps = |stints: &[Stint]| Steps {
            blind: program
                .lookup("steps", stints.iter().map(|stint| stint.blind_steps as u64).collect()),
            may_straggle: stints.iter().any(|stint| stint.may_straggle),
        };
        Self {
            for_runs: steps(&schedule.runs),
            for_trees: steps(&schedule.trees),
            nodes: program.table("nodes", word, &[width], words),
            leaves: payload_table(program, forest, &[], payloads),
            ty: forest.payload_type(),
            roots: program.lookup("roots", roots),
        }
    }

    fn step(&self, block: &mut Block, keys: &Keys, lanes: &[Lane], nodes: &[Expr]) {
        for (lane, node) in lanes.iter().zip(nodes) {
            let words = self.nodes.row(node);
            let link = block.bind("link", words.at(LINK));
            let mask = keys.slots.has_masks().then(|| words.at(MASK));
            let second = keys.goes_second(block, &lane.keys, link.clone(), words.at(CUT), mask);
            block.set(node, (link >> keys.slots.bits()).cast(Type::Index) + second);
        }
    }
}

impl Nodes for Linked {
    fn descend(
        &self,
        block: &mut Block,
        keys: &Keys,
        lanes: &[Lane],
        abreast: Abreast,
    ) -> Vec<Expr> {
        let (steps, position) = match abreast {
            Abreast::Trees(run) => (&self.for_runs, run),
            Abreast::Rows(tree) => (&self.for_trees, tree),
        };
        let nodes: Vec<_> =
            lanes.iter().map(|lane| block.variable("node", self.roots.at(&lane.tree))).collect();
        // The first step stands apart, so that lanes which share a root load it once.
        self.step(block, keys, lanes, &nodes);
        block.count("step", 1, steps.blind.at(position), |block, _| {
            self.step(block, keys, lanes, &nodes)
        });
        if steps.may_straggle {
            let cuts = nodes.iter().map(|node| self.nodes.row(node).at(CUT));
            let common = cuts.reduce(|a, b| a & b).expect("there is a lane");
            let at_leaves = Expr::literal(common.ty, keys.never().cut);
            block.repeat_while(common.ne(at_leaves), |block| self.step(block, keys, lanes, &nodes));
        }
        nodes.iter().map(|node| self.leaves.at(node).cast(self.ty)).collect()
    }
}
