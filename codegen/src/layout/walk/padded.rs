//! Trees padded until they are complete, so that node `n` has the children `2n` and `2n + 1`.

use super::keys::{Keys, Slots};
use super::{Abreast, LANES, Lane, Nodes};
use crate::forest::Forest;
use crate::ir::{Array, Block, Expr, Program};
use crate::layout::cost::{Cost, cache_factor};
use crate::layout::payload_table;

/// Padding may multiply the nodes by this, or bring them up to [`ALWAYS_AFFORDABLE`].
const MAX_GROWTH: usize = 4;
const ALWAYS_AFFORDABLE: usize = 1 << 14;

const STEP: f64 = 1.5;
const STEP_ALONE: f64 = 4.0;
const LEAF: f64 = 2.0;

pub(super) struct Padded {
    depth: usize,
    slots: Array,
    cuts: Array,
    masks: Option<Array>,
    leaves: Array,
    ty: crate::ir::Type,
}

/// `None` if the padding would take too much room.
pub(super) fn cost(forest: &Forest, slots: &Slots) -> Option<Cost> {
    let (trees, depth) = (forest.trees.len(), forest.depth());
    let nodes = 2usize.checked_pow(depth as u32 + 1)?.checked_mul(trees)?;
    if nodes > ALWAYS_AFFORDABLE.max(MAX_GROWTH * forest.n_nodes()) {
        return None;
    }
    let cycles =
        |step: f64| trees as f64 * (depth as f64 * (step + slots.cycles_per_step()) + LEAF);
    let row_step = STEP.max(STEP_ALONE / trees.min(LANES) as f64);
    Some(Cost { row: cycles(row_step) * cache_factor(nodes * 6), batch: cycles(STEP) })
}

impl Padded {
    pub(super) fn new(program: &mut Program, forest: &Forest, keys: &Keys) -> Self {
        let depth = forest.depth();
        let width = 1 << depth;
        let mut questions = vec![keys.never(); width * forest.trees.len()];
        let mut payloads = vec![0; questions.len()];
        for (start, tree) in (0..).step_by(width).zip(&forest.trees) {
            let mut places = vec![1; tree.nodes.len()];
            for (at, node) in tree.nodes.iter().enumerate() {
                let place = places[at];
                if let Some(split) = &node.split {
                    let (question, [first, second]) = keys.question(split);
                    questions[start + place] = question;
                    (places[first], places[second]) = (2 * place, 2 * place + 1);
                } else {
                    // The padding below a leaf always takes the first child.
                    payloads[start + (place << (depth - node.depth)) - width] = node.payload;
                }
            }
        }

        let (word, row) = (keys.slots.key_type(), &[width]);
        let field = |get: fn(&super::keys::Question) -> u64| questions.iter().map(get).collect();
        let slot = crate::ir::Type::unsigned(keys.slots.bits());
        Self {
            depth,
            slots: program.table("slots", slot, row, field(|question| question.slot)),
            cuts: program.table("cuts", word, row, field(|question| question.cut)),
            masks: keys
                .slots
                .has_masks()
                .then(|| program.table("masks", word, row, field(|question| question.mask))),
            leaves: payload_table(program, forest, row, payloads),
            ty: forest.payload_type(),
        }
    }
}

impl Nodes for Padded {
    fn descend(&self, block: &mut Block, keys: &Keys, lanes: &[Lane], _: Abreast) -> Vec<Expr> {
        let nodes: Vec<_> = lanes.iter().map(|_| block.variable("node", Expr::index(1))).collect();
        // Unrolled, so that compilers see that each index is in bounds.
        for _ in 0..self.depth {
            for (lane, node) in lanes.iter().zip(&nodes) {
                let field = |table: &Array| table.row(&lane.tree).at(node);
                let (slot, cut, mask) =
                    (field(&self.slots), field(&self.cuts), self.masks.as_ref().map(field));
                let second = keys.goes_second(block, &lane.keys, slot, cut, mask);
                block.set(node, node * 2 + second);
            }
        }
        let leaf = |(lane, node): (&Lane, Expr)| {
            self.leaves.row(&lane.tree).at(node - (1 << self.depth)).cast(self.ty)
        };
        lanes.iter().zip(nodes).map(leaf).collect()
    }
}
