//! Finding leaves without walking the trees.
//!
//! A tree of up to 64 leaves has a word with a bit for each leaf, from left to right. A split that
//! sends the row right rules out the leaves on its left, and the row's leaf is the first that no
//! split rules out (as in QuickScorer; Lucchese et al., 2015). What all the splits on one column
//! rule out depends only on the input's [rank](Ranks), so it is worked out beforehand.
//!
//! ```text
//! leaf                 0 1 2 3             a
//! a goes right         1 1 0 0           /   \
//! b goes left          0 0 0 0          b     c
//! c goes left          0 0 0 0         / \   / \
//! all three, ORed      1 1 0 0        0   1 2   3       The first 0 is leaf 2.
//! ```

use std::rc::Rc;

use super::cost::{self, Cost, SEARCH_STEP, cache_factor};
use super::problem::Problem;
use super::ranks::Ranks;
use crate::lower::forest::Tree;
use crate::target::Target;
use crate::types::Type;

pub(crate) const WORD_BITS: usize = 64;
/// Each column has code of its own.
pub(super) const MAX_COLUMNS: usize = 128;
const MAX_TABLE_BYTES: usize = 8 << 20;
const MAX_TIERED_TABLE_BYTES: usize = 512 << 10;

/// Masks for small trees. The words of a *pack* of trees fill a cache line, and a row needs just
/// one line from each column for each pack.
pub(crate) struct Masks {
    pub(crate) ranks: Rc<[Ranks]>,
    pub(crate) word: Type,
    pub(crate) trees_per_pack: usize,
    pub(super) table_bytes: usize,
}

/// Masks for one tree of many leaves. A first word finds the row's subtree, and that subtree's
/// word finds its leaf, so the time does not depend on how deep the leaf lies.
pub(crate) struct TieredMasks {
    pub(crate) ranks: Rc<[Ranks]>,
    /// The first leaf of each subtree.
    pub(crate) first_leaves: Vec<usize>,
}

impl Masks {
    /// `None` if the trees or the tables would be too large.
    pub(super) fn new(problem: &Problem) -> Option<(Self, Cost)> {
        use cost::masks::{LEAF, LINE, TILE_LEAF};
        let forest = problem.forest;
        if forest.most_leaves() > WORD_BITS || forest.columns.len() > MAX_COLUMNS {
            return None;
        }
        let (ranks, word) = (problem.ranks()?, Type::unsigned(forest.most_leaves()));
        let per_pack =
            forest.trees.len().next_power_of_two().min(Target::LINE_BYTES / word.bytes());
        let packs = forest.trees.len().div_ceil(per_pack);
        let categories =
            ranks.iter().filter(|ranks| ranks.column.categories().is_some()).map(Ranks::count);
        let lines = forest.n_nodes() / 2 + packs * categories.sum::<usize>();
        let bytes = lines * per_pack * word.bytes()
            + 2 * packs * ranks.iter().map(Ranks::count).sum::<usize>();
        if bytes > MAX_TABLE_BYTES {
            return None;
        }
        let cycles =
            cycles_to_rank(&ranks) + LINE * (packs * ranks.len()) as f64 * cache_factor(bytes);
        let [row, tile] = [LEAF, TILE_LEAF].map(|leaf| cycles + leaf * forest.trees.len() as f64);
        let masks = Self { ranks, word, trees_per_pack: per_pack, table_bytes: bytes };
        Some((masks, Cost { row, tile }))
    }
}

impl TieredMasks {
    /// `None` for several trees, too many subtrees, or tables that would be too large.
    pub(super) fn new(problem: &Problem) -> Option<(Self, Cost)> {
        use cost::tiered_masks::{COLUMN, LEAF, TILE_FACTOR};
        let [tree] = &problem.forest.trees[..] else { return None };
        let first_leaves = first_leaves_of_subtrees(tree);
        if first_leaves.len() > WORD_BITS || problem.forest.columns.len() > MAX_COLUMNS {
            return None;
        }
        let ranks = problem.ranks()?;
        let bytes = 8 * (first_leaves.len() + 1) * ranks.iter().map(Ranks::count).sum::<usize>();
        let cycles =
            (cycles_to_rank(&ranks) + COLUMN * ranks.len() as f64 + LEAF) * cache_factor(bytes);
        let cost = Cost { row: cycles, tile: TILE_FACTOR * cycles };
        (bytes <= MAX_TIERED_TABLE_BYTES).then_some((Self { ranks, first_leaves }, cost))
    }
}

pub(super) fn cycles_to_rank(ranks: &[Ranks]) -> f64 {
    ranks.iter().map(|ranks| cost::masks::RANK + SEARCH_STEP * ranks.search_steps() as f64).sum()
}

/// Divides the leaves among the largest subtrees that fit a word.
fn first_leaves_of_subtrees(tree: &Tree) -> Vec<usize> {
    let (mut firsts, mut pending) = (Vec::new(), vec![(0, 0..tree.n_leaves())]);
    while let Some((at, leaves)) = pending.pop() {
        match &tree.nodes[at].split {
            Some(split) if leaves.len() > WORD_BITS => {
                let [left, right] = split.children;
                let middle = leaves.start + (right - left).div_ceil(2);
                pending.extend([(right, middle..leaves.end), (left, leaves.start..middle)]);
            }
            _ => firsts.push(leaves.start),
        }
    }
    firsts
}
