//! All of a model's trees as one table of small nodes.

use std::ops::Range;

use super::keys::{self, Keys, ordered};
use super::sets::{self, Set, Sets};
use super::terms::Terms;
use crate::{Model, Test};

/// Marks the offset of a split on a set.
const IS_SET: u32 = 1 << 31;

/// A row goes right if its key exceeds the bound, or is not in the set.
///
/// A leaf is its own left child, and its key is zero, so a row that has arrived stays.
#[derive(Debug, Clone, Copy, Default)]
#[repr(align(16))]
pub(super) struct Node {
    /// The greatest key that goes left, the handle of a set, or a leaf's payload.
    pub(super) bound: u64,
    /// The [offset](keys::Slot::offset) of its key, and [`IS_SET`].
    pub(super) slot: u32,
    /// The right child comes next after this. Both come after their parent.
    pub(super) left: u32,
}

#[derive(Debug)]
pub(super) struct Forest {
    pub(super) nodes: Vec<Node>,
    /// Each tree's first node, in the order of the [addends](Terms::addends).
    pub(super) roots: Vec<u32>,
    pub(super) depths: Vec<u32>,
    pub(super) keys: Keys,
    pub(super) sets: Sets,
    pub(super) terms: Terms,
}

impl Node {
    #[inline(always)]
    pub(super) fn is_set(self) -> bool {
        self.slot & IS_SET != 0
    }

    #[inline(always)]
    pub(super) fn offset(self) -> usize {
        (self.slot & !IS_SET) as usize
    }
}

impl Forest {
    /// `tile_rows` is given the number of keys in a row.
    pub(super) fn new(model: &Model, tile_rows: impl Fn(usize) -> usize) -> Self {
        let (mut slots, mut sets) =
            (keys::Numbering::new(model.n_columns()), sets::Numbering::default());
        let (mut terms, mut nodes) = (Terms::new(model), Vec::with_capacity(model.n_nodes()));
        let (mut roots, mut depths, mut places) = (Vec::new(), Vec::new(), Vec::new());
        for addend in 0..model.trees.len() {
            let tree = &model.trees[terms.addends[addend].tree];
            let (root, mut next) = (nodes.len() as u32, nodes.len() as u32 + 1);
            roots.push(root);
            depths.push(tree.depth() as u32);
            nodes.resize(nodes.len() + tree.nodes().len(), Node::default());
            places.push(root);
            for (at, node) in tree.nodes().iter().enumerate() {
                let place = places.pop().expect("a node is the root, or a child of an earlier one");
                let Some(split) = &node.split else {
                    let bound = terms.payload(model, addend, at);
                    nodes[place as usize] = Node { bound, slot: 0, left: place };
                    continue;
                };
                let (bound, mark) = match &split.test {
                    // Adding zero makes -0 into +0, which neither zero exceeds.
                    Test::AtMost(cut) | Test::AtMostNonzero(cut) => (ordered(cut + 0.0), 0),
                    Test::OneOf(codes) => {
                        let set = Set { column: split.feature, codes, missing: split.missing };
                        (sets.number(set) as u64, IS_SET)
                    }
                };
                nodes[place as usize] =
                    Node { bound, slot: slots.number(split) | mark, left: next };
                places.extend([next + 1, next]);
                next += 2;
            }
        }

        // Only now are the numbers of slots and sets known, and so their places.
        let keys = slots.finish(model, tile_rows);
        let (sets, handles) = sets.finish(model.n_columns(), nodes.len());
        for node in &mut nodes {
            node.slot = keys.slots[node.offset()].offset as u32 | node.slot & IS_SET;
            if node.is_set() {
                node.bound = handles[node.bound as usize];
            }
        }
        Self { nodes, roots, depths, keys, sets, terms }
    }

    /// The nodes of one tree.
    pub(super) fn span(&self, tree: usize) -> Range<usize> {
        self.roots[tree] as usize
            ..self.roots.get(tree + 1).map_or(self.nodes.len(), |&end| end as usize)
    }

    /// The left and right child, or `None` at a leaf.
    #[inline]
    pub(super) fn children(&self, node: usize) -> Option<[usize; 2]> {
        let left = self.nodes[node].left as usize;
        (left != node).then_some([left, left + 1])
    }
}
