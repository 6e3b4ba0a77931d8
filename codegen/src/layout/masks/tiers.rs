//! Masks for one tree of more than 64 leaves. A first word finds the row's subtree, and that
//! subtree's word finds its leaf, so the time does not depend on how deep the leaf lies.

use std::rc::Rc;

use super::{Ranker, Rules, WORD_BITS, common, cycles_to_rank, first_standing};
use crate::forest::{Forest, Tree};
use crate::ir::{Array, Block, Expr, Program, Type};
use crate::layout::cost::{Cost, cache_factor};
use crate::layout::ranks::Ranks;
use crate::layout::{Built, Kernel, Plan, Sink, left_leaves, payload_table};

const MAX_TABLE_BYTES: usize = 512 << 10;

/// Cycles.
const COLUMN: f64 = 1.5;
const LEAF: f64 = 12.0;
/// A walk gains from seeing many rows, as this does not, so a near tie goes to the walk.
const BATCH_PENALTY: f64 = 1.7;

struct Tiers {
    ranker: Ranker,
    /// For each rank of each column: the word of each subtree, and last the word of subtrees.
    words: Array,
    leaves: Array,
    ty: Type,
}

/// `None` for several trees, too many subtrees, or tables that would be too large.
pub(super) fn plan(forest: &Forest, ranks: Vec<Ranks>) -> Option<Plan<'_>> {
    let [tree] = &forest.trees[..] else { return None };
    let firsts = first_leaves_of_subtrees(tree);
    let bytes = 8 * (firsts.len() + 1) * ranks.iter().map(Ranks::count).sum::<usize>();
    if firsts.len() > WORD_BITS || bytes > MAX_TABLE_BYTES {
        return None;
    }
    let cycles =
        (cycles_to_rank(&ranks) + COLUMN * ranks.len() as f64 + LEAF) * cache_factor(bytes);
    let build = move |program: &mut Program| {
        Built::row_by_row(Rc::new(Tiers::new(program, forest, ranks, &firsts)))
    };
    Some(Plan { cost: Cost { row: cycles, batch: BATCH_PENALTY * cycles }, build: Box::new(build) })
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

impl Tiers {
    fn new(program: &mut Program, forest: &Forest, ranks: Vec<Ranks>, firsts: &[usize]) -> Self {
        let (tree, top) = (&forest.trees[0], firsts.len());
        let subtree_of = |leaf: usize| firsts.partition_point(|first| *first <= leaf) - 1;
        let mut rules = Rules::new(forest);
        for (split, leaves) in left_leaves(tree) {
            let (subtree, next) = (subtree_of(leaves.start), subtree_of(leaves.end));
            if subtree == next {
                rules.add(
                    split,
                    subtree,
                    leaves.start - firsts[subtree]..leaves.end - firsts[subtree],
                );
            } else {
                rules.add(split, top, subtree..next);
            }
        }
        let lines = rules.lines(&ranks, &vec![u64::MAX; top + 1], |line| line);
        let words = (0..=top).flat_map(|word| lines.iter().map(move |line| line[word]));
        let mut payloads = vec![0; top * WORD_BITS];
        for (number, leaf) in tree.leaves().enumerate() {
            let subtree = subtree_of(number);
            payloads[subtree * WORD_BITS + number - firsts[subtree]] = leaf.payload;
        }
        Self {
            ranker: Ranker::new(program, ranks),
            words: program.table("tiers", Type::U64, &[lines.len()], words.collect()),
            leaves: payload_table(program, forest, &[WORD_BITS], payloads),
            ty: forest.payload_type(),
        }
    }
}

impl Kernel for Tiers {
    fn row(&self, program: &mut Program, block: &mut Block, x: &Array, sink: Sink) {
        let ranks = self.ranker.ranks(program, block, x);
        let first = |words: Array| first_standing(&common(ranks.iter().map(|rank| words.at(rank))));
        let subtree = block.bind("subtree", first(self.words.row(self.leaves.length())));
        let leaf = block.bind("leaf", first(self.words.row(&subtree)));
        sink(block, &Expr::index(0), self.leaves.row(subtree).at(leaf).cast(self.ty));
    }
}
