//! Steps: what each split does to the slices of its tree.
//!
//! Count a tree's leaves from left to right, and let `from[j]` be the rows whose leaf is `j` or a
//! later one. A split over the leaves `first..end`, whose right child starts at `middle`, gives
//!
//! ```text
//! from[middle] = from[end] | (from[first] & goes_right)
//!
//!        a             row          p q r s
//!      /   \           from[0]      1 1 1 1
//!     b     c          from[4]      0 0 0 0
//!    / \   / \      a: from[2]      0 1 0 1      q and s go right at a
//!   0   1 2   3     b: from[1]      1 1 0 1      p goes right at b
//!                   c: from[3]      0 0 0 1      s goes right at c
//! ```
//!
//! The [numbers](super::numbering) of leaves `j - 1` and `j` differ in one bit, so flipping that
//! plane of the tree by each `from[j]` leaves every row with the number of its own leaf.
//!
//! `from[j]` is kept in a *slot* only until the splits on either side of it are done.

use super::circuit::{ALL, NONE, Test};
use super::numbering;
use crate::lower::forest::{Forest, Split, Tree};

/// The slots [`NONE`] and [`ALL`] are constant, as in the circuit.
const CONSTANT_SLOTS: usize = 2;

#[derive(Clone, Copy)]
pub(crate) struct Step {
    pub(crate) test: Test,
    /// The slots of `from[first]`, `from[end]` and `from[middle]`.
    pub(crate) first: usize,
    pub(crate) end: usize,
    pub(crate) middle: usize,
    /// The plane to flip, among those of the whole group.
    pub(crate) plane: usize,
}

/// The most slots that a tree needs. The smaller child is done first, so fewer than `leaf_bits`
/// splits are ever waiting, and each holds two.
pub(super) fn most_slots(leaf_bits: usize) -> usize {
    2 * leaf_bits + CONSTANT_SLOTS
}

/// A split that is still to do, with its leaves and the slots at either end of them.
#[derive(Clone, Copy)]
struct Waiting {
    node: usize,
    leaves: [usize; 2],
    slots: [usize; 2],
}

/// How many waiting splits read each slot.
struct Slots {
    readers: Vec<usize>,
    free: Vec<usize>,
}

/// The steps of a group of trees. The trees take turns, so that a step need not wait for the last.
pub(crate) fn of_group(
    forest: &Forest,
    group: &[usize],
    leaf_bits: usize,
    test: impl Fn(&Split) -> Test,
) -> Vec<Step> {
    let mut slots = Slots { readers: vec![0; CONSTANT_SLOTS], free: Vec::new() };
    let mut descents: Vec<_> = group.iter().map(|at| Descent::new(&forest.trees[*at])).collect();
    let turns = descents.iter().map(|descent| descent.splits).max().unwrap_or(0);
    let mut steps = Vec::new();
    for turn in 0..turns {
        for (position, descent) in descents.iter_mut().enumerate() {
            // A small tree sits out some turns, so that all finish together.
            if (turn + 1) * descent.splits / turns > turn * descent.splits / turns {
                let step = descent.step(&test, &mut slots);
                steps.push(Step { plane: position * leaf_bits + step.plane, ..step });
            }
        }
    }
    steps
}

struct Descent<'a> {
    tree: &'a Tree,
    splits: usize,
    numbers: Vec<usize>,
    waiting: Vec<Waiting>,
}

impl<'a> Descent<'a> {
    fn new(tree: &'a Tree) -> Self {
        let leaves = tree.n_leaves();
        let root = Waiting { node: 0, leaves: [0, leaves], slots: [ALL, NONE] };
        Self { tree, splits: leaves - 1, numbers: numbering::numbers(leaves), waiting: vec![root] }
    }

    fn step(&mut self, test: impl Fn(&Split) -> Test, slots: &mut Slots) -> Step {
        let Waiting { node, leaves: [first, end], slots: ends } =
            self.waiting.pop().expect("there is a turn for each split");
        let split = self.tree.nodes[node].split.as_ref().expect("only splits wait");
        // The left subtree is the nodes between the children, and half of them are leaves.
        let middle = first + (split.children[1] - split.children[0]).div_ceil(2);
        let slot = slots.take();
        let left =
            Waiting { node: split.children[0], leaves: [first, middle], slots: [ends[0], slot] };
        let right =
            Waiting { node: split.children[1], leaves: [middle, end], slots: [slot, ends[1]] };
        for child in if middle - first > end - middle { [left, right] } else { [right, left] } {
            // Each child takes over the reading of one end, and of the new slot.
            if child.leaves[1] - child.leaves[0] > 1 {
                self.waiting.push(child);
            } else {
                slots.release(child.slots[0]);
                slots.release(child.slots[1]);
            }
        }
        Step {
            test: test(split),
            first: ends[0],
            end: ends[1],
            middle: slot,
            plane: (self.numbers[middle - 1] ^ self.numbers[middle]).ilog2() as usize,
        }
    }
}

impl Slots {
    /// A slot for both children of a split to read.
    fn take(&mut self) -> usize {
        let slot = self.free.pop().unwrap_or_else(|| {
            self.readers.push(0);
            self.readers.len() - 1
        });
        self.readers[slot] = 2;
        slot
    }

    fn release(&mut self, slot: usize) {
        if slot >= CONSTANT_SLOTS {
            self.readers[slot] -= 1;
            if self.readers[slot] == 0 {
                self.free.push(slot);
            }
        }
    }
}
