//! All of a model's trees as one table of small nodes.

use std::ops::Range;

use super::keys::{self, Keys};
use super::sets::{self, Members, Set, Sets};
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
    /// One spare node comes last, so that even a leaf has a node after its left child.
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
        let (mut terms, mut nodes) = (Terms::new(model), Vec::with_capacity(model.n_nodes() + 1));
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
                    Test::AtMost(cut) | Test::AtMostNonzero(cut) => {
                        (keys::bound(*cut, model.input_precision), 0)
                    }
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

        nodes.push(Node::default());

        // Only now are the numbers of slots and sets known, and so their places.
        let keys = slots.finish(model, tile_rows);
        let (sets, handles) = sets.finish(model.n_columns(), nodes.len());
        for node in &mut nodes {
            node.slot = keys.slots[node.offset()].offset as u32 | node.slot & IS_SET;
            if node.is_set() {
                node.bound = handles[node.bound as usize];
            }
        }
        let forest = Self { nodes, roots, depths, keys, sets, terms };
        forest.check_bounds();
        forest
    }

    /// Panics if any step, whatever its key, could lead outside the nodes or a tile's keys.
    fn check_bounds(&self) {
        let last_start = self.keys.starts.iter().max().map_or(0, |&start| start as usize);
        let has_sets = !matches!(self.sets.members, Members::None);
        assert!(self.roots.iter().all(|&root| (root as usize) < self.nodes.len()));
        assert!(self.nodes.iter().all(|node| {
            node.left as usize + 1 < self.nodes.len()
                && last_start + node.offset() < self.keys.len
                && (has_sets || !node.is_set())
        }));
    }

    /// The nodes of one tree.
    pub(super) fn span(&self, tree: usize) -> Range<usize> {
        self.roots[tree] as usize
            ..self.roots.get(tree + 1).map_or(self.nodes.len() - 1, |&end| end as usize)
    }

    /// The left and right child, or `None` at a leaf.
    #[inline]
    pub(super) fn children(&self, node: usize) -> Option<[usize; 2]> {
        let left = self.nodes[node].left as usize;
        (left != node).then_some([left, left + 1])
    }
}
