//! Masks in two tiers, for one tree.

use super::ranker::Ranker;
use super::{Rules, first_standing, left_standing};
use crate::choose::masks::{TieredMasks, WORD_BITS};
use crate::emit::kernels::code::{RowCode, RowSink, payload_table};
use crate::ir::{Array, Block, Expr, Program};
use crate::lower::forest::Forest;
use crate::lower::inputs::Inputs;
use crate::types::Type;

const HOW_IT_WORKS: &str = "\
Tiered masks. An input's rank among its feature's thresholds selects a word with a bit for
each subtree, set if the input rules that subtree out. OR the words: the lowest clear bit is
the row's subtree. That subtree's own words give its leaf in the same way.";

pub(crate) struct TieredMasksCode {
    ranker: Ranker,
    /// For each rank of each column: the word of each subtree, and last the word of subtrees.
    words: Array,
    leaves: Array,
    ty: Type,
}

impl TieredMasksCode {
    pub(crate) fn new(
        program: &mut Program,
        forest: &Forest,
        inputs: Inputs,
        plan: &TieredMasks,
    ) -> Self {
        let TieredMasks { ranks, first_leaves: firsts } = plan;
        let (tree, top) = (&forest.trees[0], firsts.len());
        let subtree_of = |leaf: usize| firsts.partition_point(|first| *first <= leaf) - 1;
        let mut rules = Rules::new(forest);
        for (split, leaves) in tree.left_leaves() {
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
        let lines = rules.lines(ranks, top + 1, |line| line);
        let words = (0..=top).flat_map(|word| lines.iter().map(move |line| line[word]));
        let mut payloads = vec![0; top * WORD_BITS];
        for (number, leaf) in tree.leaves().enumerate() {
            let subtree = subtree_of(number);
            payloads[subtree * WORD_BITS + number - firsts[subtree]] = leaf.payload;
        }
        Self {
            ranker: Ranker::new(program, inputs, ranks),
            words: program.table("tiers", Type::U64, &[lines.len()], words.collect()),
            leaves: payload_table(program, forest, &[WORD_BITS], payloads),
            ty: forest.payload_type(),
        }
    }
}

impl RowCode for TieredMasksCode {
    fn row(&self, program: &mut Program, block: &mut Block, x: &Array, sink: RowSink) {
        block.comment(HOW_IT_WORKS);
        let ranks = self.ranker.ranks(program, block, x);
        let first =
            |words: Array| first_standing(&left_standing(ranks.iter().map(|rank| words.at(rank))));
        let subtree = block.bind("subtree", first(self.words.row(self.leaves.length())));
        let leaf = block.bind("leaf", first(self.words.row(&subtree)));
        sink(block, &Expr::index(0), self.leaves.row(subtree).at(leaf).cast(self.ty));
    }
}
