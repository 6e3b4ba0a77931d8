//! A tree laid out for walking many rows at once.

use std::hint::select_unpredictable;

use super::keys::{Keys, ordered};
use crate::{Split, Test, Tree};

/// How many rows take their first steps side by side, in registers.
pub(super) const ABREAST: usize = 8;

/// The most bits of sets for each node and listed code. A few sets of very high codes would
/// otherwise take far more memory than the model does.
const MOST_SET_BITS: usize = 4096;

/// Marks the slot of a split on a set.
const IS_SET: u32 = 1 << 31;

/// A node. A leaf is its own left child, and no key exceeds its bound.
#[derive(Debug, Clone, Copy)]
struct Entry {
    /// The greatest key that goes left or, for a set, where its bits start.
    bound: u64,
    slot: u32,
    /// The right child comes next after this.
    left: u32,
}

/// A tree's nodes, level by level.
#[derive(Debug, Default)]
pub(super) struct Table {
    entries: Vec<Entry>,
    /// Each entry's index in the tree.
    sources: Vec<u32>,
    /// Each entry's value, when the tree has only one score.
    values: Option<Vec<f64>>,
    /// For each set, a bit for each key, which is 1 when it goes left.
    sets: Vec<u64>,
    /// How many steps every row takes. After them, only the rows short of a leaf go on.
    common_steps: usize,
    depth: usize,
}

/// Where each row of a block is. Its memory serves one tree after another.
#[derive(Default)]
pub(super) struct Cursors {
    at: Vec<u32>,
    unfinished: Vec<u32>,
}

impl Table {
    /// `None` if the tree's sets would take too much memory.
    pub(super) fn new(tree: &Tree, keys: &mut Keys) -> Option<Self> {
        if !sets_are_small(tree, keys) {
            return None;
        }
        let (common_steps, depth) = (common_steps(tree), tree.depth());
        let mut table = Self { sources: vec![0], common_steps, depth, ..Self::default() };
        for at in 0..tree.nodes().len() {
            let source = table.sources[at] as usize;
            let mut entry = Entry { bound: u64::MAX, slot: 0, left: at as u32 };
            if let (Some(split), Some(children)) =
                (&tree.nodes()[source].split, tree.children(source))
            {
                entry = table.split_entry(split, keys);
                table.sources.extend(children.map(|child| child as u32));
            }
            table.entries.push(entry);
        }
        let value = |&source: &u32| tree.entries(source as usize).map(|(_, entry)| entry).sum();
        table.values =
            (tree.scores().len() == 1).then(|| table.sources.iter().map(value).collect());
        Some(table)
    }

    /// The entry for a split whose children are the next to be listed.
    fn split_entry(&mut self, split: &Split, keys: &mut Keys) -> Entry {
        let (slot, left) = (keys.slot(split), self.sources.len() as u32);
        match &split.test {
            Test::AtMost(threshold) | Test::AtMostNonzero(threshold) => {
                Entry { bound: ordered(*threshold), slot, left }
            }
            Test::OneOf(codes) => {
                let start = self.sets.len();
                self.sets.resize(start + keys.n_category_keys(split.feature).div_ceil(64), 0);
                for key in keys.members(split, codes) {
                    self.sets[start + key as usize / 64] |= 1 << (key % 64);
                }
                Entry { bound: 64 * start as u64, slot: slot | IS_SET, left }
            }
        }
    }

    pub(super) fn values(&self) -> Option<&[f64]> {
        self.values.as_deref()
    }

    /// An entry's index in the tree.
    pub(super) fn source(&self, entry: u32) -> usize {
        self.sources[entry as usize] as usize
    }

    /// The entry of each row's leaf. `keys` holds a multiple of [`ABREAST`] rows of this width.
    pub(super) fn leaves<'c>(
        &self,
        keys: &[u64],
        width: usize,
        cursors: &'c mut Cursors,
    ) -> &'c [u32] {
        cursors.at.resize(keys.len() / width, 0);
        if self.sets.is_empty() {
            self.walk::<false>(keys, width, cursors);
        } else {
            self.walk::<true>(keys, width, cursors);
        }
        &cursors.at
    }

    fn walk<const HAS_SETS: bool>(&self, keys: &[u64], width: usize, cursors: &mut Cursors) {
        let groups = cursors.at.as_chunks_mut::<ABREAST>().0.iter_mut();
        for (group, keys) in groups.zip(keys.chunks_exact(ABREAST * width)) {
            let mut at = [0; ABREAST];
            for _ in 0..self.common_steps {
                for (row, at) in at.iter_mut().enumerate() {
                    *at = self.step::<HAS_SETS>(*at, keys, row * width);
                }
            }
            *group = at;
        }
        if self.common_steps < self.depth {
            self.finish::<HAS_SETS>(keys, width, cursors);
        }
    }

    /// Takes the rows on a level at a time, dropping those that arrive.
    fn finish<const HAS_SETS: bool>(&self, keys: &[u64], width: usize, cursors: &mut Cursors) {
        let Cursors { at, unfinished } = cursors;
        let is_split = |at: u32| usize::from(self.entries[at as usize].left != at);
        unfinished.resize(at.len(), 0);
        let mut count = 0;
        for (row, &at) in at.iter().enumerate() {
            unfinished[count] = row as u32;
            count += is_split(at);
        }
        while count > 0 {
            for index in 0..std::mem::take(&mut count) {
                let row = unfinished[index] as usize;
                let next = self.step::<HAS_SETS>(at[row], keys, row * width);
                at[row] = next;
                unfinished[count] = row as u32;
                count += is_split(next);
            }
        }
    }

    #[inline(always)]
    fn step<const HAS_SETS: bool>(&self, at: u32, keys: &[u64], row_start: usize) -> u32 {
        let Entry { bound, slot, left } = self.entries[at as usize];
        if !HAS_SETS {
            return left + u32::from(keys[row_start + slot as usize] > bound);
        }
        let key = keys[row_start + (slot & !IS_SET) as usize];
        let is_set = slot & IS_SET != 0;
        let bit = select_unpredictable(is_set, bound.wrapping_add(key), 0);
        let is_member = self.sets[(bit / 64) as usize] >> (bit % 64) & 1 == 1;
        left + u32::from(select_unpredictable(is_set, !is_member, key > bound))
    }
}

fn sets_are_small(tree: &Tree, keys: &Keys) -> bool {
    let (mut bits, mut size) = (0_usize, tree.nodes().len());
    for node in tree.nodes() {
        if let Some(Split { feature, test: Test::OneOf(codes), .. }) = &node.split {
            bits = bits.saturating_add(keys.n_category_keys(*feature));
            size += codes.len() / 32;
        }
    }
    bits / MOST_SET_BITS <= size
}

/// A step that drops finished rows costs about two plain ones, so plain steps go on until half
/// of the training weight has arrived, or to the end if that is near.
fn common_steps(tree: &Tree) -> usize {
    let mut arriving = vec![0.0; tree.depth() + 1];
    tree.leaf_shares().for_each(|leaf| arriving[leaf.depth] += leaf.share);
    let mut arrived = 0.0;
    let median = arriving.iter().position(|share| {
        arrived += share;
        arrived >= 0.5
    });
    median.filter(|median| median + 2 < tree.depth()).unwrap_or(tree.depth())
}
