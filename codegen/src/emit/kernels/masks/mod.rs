//! The code of [masks](crate::choose::masks), and the words that its tables hold.

mod packs;
mod ranker;
mod tiers;

use std::ops::Range;

use treeforge_model::Side;

use crate::choose::ranks::Ranks;
use crate::ir::Expr;
use crate::lower::forest::{Forest, Split, Test};
use crate::types::Type;
pub(super) use packs::MasksCode;
pub(super) use ranker::Ranker;
pub(super) use tiers::TieredMasksCode;

/// What splits rule out in a line of words, for each column.
struct Rules<'a> {
    forest: &'a Forest,
    by_column: Vec<Vec<Rule<'a>>>,
}

#[derive(Clone)]
struct Rule<'a> {
    split: &'a Split,
    word: usize,
    left_leaves: u64,
}

impl<'a> Rules<'a> {
    fn new(forest: &'a Forest) -> Self {
        Self { forest, by_column: vec![Vec::new(); forest.columns.len()] }
    }

    /// Adds a split that, when it goes right, sets these bits of a word.
    fn add(&mut self, split: &'a Split, word: usize, bits: Range<usize>) {
        let left_leaves = ((1 << bits.len()) - 1) << bits.start;
        self.by_column[self.forest.column_of(split)].push(Rule { split, word, left_leaves });
    }

    /// For each rank of each column, what `keep` makes of a line of this many words, in which the
    /// leaves that are ruled out are set. Most words are then zero, which is short in source.
    fn lines<T: Clone>(
        &self,
        ranks: &[Ranks],
        words: usize,
        mut keep: impl FnMut(Vec<u64>) -> T,
    ) -> Vec<T> {
        let mut kept: Vec<T> = Vec::new();
        for (ranks, rules) in ranks.iter().zip(&self.by_column) {
            let mut changed_at = vec![Vec::new(); ranks.count() + 1];
            for (index, rule) in rules.iter().enumerate() {
                changes(ranks, rule.split)
                    .into_iter()
                    .for_each(|rank| changed_at[rank].push(index));
            }
            let mut goes_right = vec![true; rules.len()];
            for (rank, changed) in changed_at[..ranks.count()].iter().enumerate() {
                if rank > 0 && changed.is_empty() {
                    kept.push(kept[kept.len() - 1].clone());
                    continue;
                }
                changed.iter().for_each(|index| goes_right[*index] ^= true);
                let mut line = vec![0; words];
                for (rule, _) in rules.iter().zip(&goes_right).filter(|(_, right)| **right) {
                    line[rule.word] |= rule.left_leaves;
                }
                kept.push(keep(line));
            }
        }
        kept
    }
}

/// The ranks at which a split changes sides, given that it starts on the right.
fn changes(ranks: &Ranks, split: &Split) -> Vec<usize> {
    match &split.test {
        &Test::AtMost { threshold, missing } => {
            let mut changes = vec![0, ranks.last_at_most(threshold) + 1];
            changes.extend((missing == Side::Left).then_some(ranks.missing()));
            changes
        }
        Test::OneOf(members) => {
            members.iter().flat_map(|&index| [index as usize, index as usize + 1]).collect()
        }
    }
}

/// The bits that none of the words has.
fn left_standing(words: impl Iterator<Item = Expr>) -> Expr {
    let ruled_out = words.reduce(|a, b| a | b).expect("there is a column");
    &ruled_out ^ Expr::literal(ruled_out.ty, ruled_out.ty.ones())
}

/// The position of a word's first bit.
fn first_standing(word: &Expr) -> Expr {
    word.trailing_zeros().below(word.ty.bits()).cast(Type::Index)
}
