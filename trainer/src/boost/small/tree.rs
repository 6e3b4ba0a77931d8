//! One tree of a small model, kept in a form that can be scored and pruned again.

use super::rounding::Grid;
use crate::boost::bins::{Bins, Column};
use crate::boost::grow::Node;
use crate::boost::split::Test;
use crate::boost::sums::{Sums, Units};

/// A node's number fits in a byte.
pub(super) const MOST_LEAVES: usize = 128;
/// About the bits that compact code takes for a tree itself, and for the tags of a split and its leaf.
pub(super) const TREE_BITS: f64 = 12.0;
pub(super) const TAG_BITS: f64 = 2.0;

#[derive(Clone)]
pub(super) struct SmallTree {
    pub(super) output: usize,
    /// Their sums and gains are those of the model without this tree.
    pub(super) nodes: Vec<Node>,
    pub(super) units: Units,
    /// What each node would add to the score as a leaf.
    pub(super) values: Vec<f64>,
    pub(super) grid: Grid,
}

impl SmallTree {
    pub(super) fn new(output: usize, nodes: Vec<Node>, units: Units) -> Self {
        Self { output, values: vec![0.0; nodes.len()], nodes, units, grid: Grid::ZERO }
    }

    pub(super) fn splits(&self) -> usize {
        self.nodes.len() / 2
    }

    /// An estimate of its size.
    pub(super) fn bits(&self, test_bits: u32) -> f64 {
        TREE_BITS + self.splits() as f64 * self.split_bits(test_bits) + f64::from(self.grid.bits)
    }

    /// Those of a split and the leaf that it adds.
    pub(super) fn split_bits(&self, test_bits: u32) -> f64 {
        f64::from(test_bits + self.grid.bits) + TAG_BITS
    }

    /// Twice the loss that a node's split removes.
    pub(super) fn gain(&self, at: usize) -> f64 {
        self.nodes[at].split.as_ref().map_or(0.0, |(split, _)| self.units.gain(split.gain))
    }

    pub(super) fn total_gain(&self) -> f64 {
        (0..self.nodes.len()).map(|at| self.gain(at)).sum()
    }

    pub(super) fn children(&self, at: usize) -> Option<[usize; 2]> {
        self.nodes[at].split.as_ref().map(|&(_, left)| [left, left + 1])
    }

    /// The splits between two leaves.
    pub(super) fn twigs(&self) -> impl Iterator<Item = usize> {
        let is_leaf = |at| self.children(at).is_none();
        (0..self.nodes.len())
            .filter(move |&at| self.children(at).is_some_and(|c| c.map(is_leaf) == [true; 2]))
    }

    /// Finds the leaf of every row. A pass over all the rows for each split is quicker than dividing
    /// them, since a vector takes dozens at once.
    pub(super) fn route(&self, bins: &Bins, leaves: &mut [u8]) {
        const ROWS_IN_CACHE: usize = 1 << 13;
        leaves.fill(0);
        for (chunk, leaves) in leaves.chunks_mut(ROWS_IN_CACHE).enumerate() {
            for (at, node) in self.nodes.iter().enumerate() {
                let Some((split, left)) = &node.split else { continue };
                let (Column::Bytes(column), &Test::AtMost { bin, .. }) =
                    (&bins.features[split.feature].column, &split.test)
                else {
                    unreachable!("a chain's ranks are bytes in order")
                };
                divide(leaves, &column[chunk * ROWS_IN_CACHE..], at as u8, bin, *left as u8);
            }
        }
    }

    /// Takes the sums of its leaves, from which those of its splits and their gains follow.
    pub(super) fn set_sums(&mut self, sums: &[Sums], units: Units, l2: f64) {
        self.units = units;
        for at in (0..self.nodes.len()).rev() {
            let children = self.children(at).map(|pair| pair.map(|child| self.nodes[child].sums));
            let node = &mut self.nodes[at];
            node.sums = children.map_or(sums[at], |[left, right]| left + right);
            if let (Some((split, _)), Some([left, right])) = (&mut node.split, children) {
                split.left = left;
                split.gain = left.score(l2) + right.score(l2) - node.sums.score(l2);
            }
        }
    }

    /// Keeps the subtrees that gain more than `price` for each split, and returns their profit.
    pub(super) fn prune(&mut self, price: f64) -> f64 {
        let mut profits = vec![0.0; self.nodes.len()];
        for at in (0..self.nodes.len()).rev() {
            if let Some([left, right]) = self.children(at) {
                profits[at] = f64::max(self.gain(at) - price + profits[left] + profits[right], 0.0);
            }
        }
        self.cut(|at| profits[at] == 0.0);
        profits[0]
    }

    /// Turns the selected splits into leaves.
    pub(super) fn cut(&mut self, is_cut: impl Fn(usize) -> bool) {
        let (mut kept, mut nodes) = (vec![0], Vec::new());
        while let Some(&at) = kept.get(nodes.len()) {
            let mut node = self.nodes[at].clone();
            node.split.take_if(|_| is_cut(at));
            if let Some((_, left)) = &mut node.split {
                kept.extend([*left, *left + 1]);
                *left = kept.len() - 2;
            }
            nodes.push(node);
        }
        (self.values, self.nodes) = (kept.iter().map(|&at| self.values[at]).collect(), nodes);
    }

    /// Drops the splits that rounding has left with one value on both sides.
    pub(super) fn merge_equal_leaves(&mut self) {
        let mut is_flat = vec![true; self.nodes.len()];
        for at in (0..self.nodes.len()).rev() {
            if let Some([left, right]) = self.children(at) {
                is_flat[at] =
                    is_flat[left] && is_flat[right] && self.values[left] == self.values[right];
            }
        }
        self.cut(|at| is_flat[at]);
    }
}

/// Moves the rows at a node to its children. It has no branch, so that it becomes vector code.
#[inline(never)]
fn divide(leaves: &mut [u8], ranks: &[u8], node: u8, last_left: u8, left: u8) {
    for (leaf, &rank) in leaves.iter_mut().zip(ranks) {
        let child = left.wrapping_add(u8::from(rank > last_left));
        *leaf ^= (*leaf ^ child) & u8::from(*leaf == node).wrapping_neg();
    }
}

/// Adds `factor` times the value of each row's leaf to its score.
pub(super) fn add_values(scores: &mut [f32], leaves: &[u8], values: &[f64], factor: f64) {
    let mut table = [0.0; 256];
    table.iter_mut().zip(values).for_each(|(entry, value)| *entry = (factor * value) as f32);
    scores.iter_mut().zip(leaves).for_each(|(score, &leaf)| *score += table[usize::from(leaf)]);
}

/// The sums of the rows in each leaf.
pub(super) fn leaf_sums(leaves: &[u8], words: &[u64]) -> [Sums; 256] {
    // Neighbours often share a leaf, and would wait for each other in one table.
    let mut tables = [[Sums::default(); 256]; 4];
    for (leaves, words) in leaves.chunks(4).zip(words.chunks(4)) {
        for ((table, &leaf), &word) in tables.iter_mut().zip(leaves).zip(words) {
            table[usize::from(leaf)] = table[usize::from(leaf)] + Sums(word);
        }
    }
    std::array::from_fn(|leaf| tables.iter().map(|table| table[leaf]).sum())
}
