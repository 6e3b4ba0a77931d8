//! Masks for packs of small trees.

use std::collections::BTreeMap;

use super::ranker::Ranker;
use super::{Rules, common, first_standing};
use crate::choose::masks::Masks;
use crate::choose::ranks::Ranks;
use crate::emit::kernels::code::{RowCode, RowSink, in_runs, payload_table};
use crate::ir::{Array, Block, Program, Shape};
use crate::lower::forest::Forest;
use crate::lower::inputs::Inputs;
use crate::types::Type;

/// The words of this many packs are kept on the stack at a time.
const PACKS_PER_RUN: usize = 32;

const HOW_IT_WORKS: &str = "\
Masks. Each tree has a word with a bit for each leaf, from left to right. An input's rank
among its feature's thresholds selects a line of words, for a pack of trees, in which the
leaves that it rules out are cleared. AND the lines: a word's lowest bit is its tree's leaf.";

pub(crate) struct MasksCode {
    ranker: Ranker,
    /// The line for each rank of each column, and each pack.
    directory: Array,
    lines: Array,
    leaves: Array,
    ty: Type,
}

impl MasksCode {
    pub(crate) fn new(
        program: &mut Program,
        forest: &Forest,
        inputs: Inputs,
        plan: &Masks,
    ) -> Self {
        let &Masks { ref ranks, word, trees_per_pack: per_pack, .. } = plan;
        let packs = forest.trees.len().div_ceil(per_pack);
        let (mut numbers, mut words) = (BTreeMap::new(), Vec::new());
        let mut directory = vec![0; packs * ranks.iter().map(Ranks::count).sum::<usize>()];
        for (pack, trees) in forest.trees.chunks(per_pack).enumerate() {
            let mut rules = Rules::new(forest);
            for (word, tree) in trees.iter().enumerate() {
                tree.left_leaves().for_each(|(split, leaves)| rules.add(split, word, leaves));
            }
            let lines = rules.lines(ranks, &vec![word.ones(); per_pack], |line| {
                *numbers.entry(line).or_insert_with_key(|line| {
                    words.extend_from_slice(line);
                    (words.len() / per_pack - 1) as u64
                })
            });
            lines
                .into_iter()
                .enumerate()
                .for_each(|(rank, line)| directory[rank * packs + pack] = line);
        }
        let mut payloads = Vec::new();
        for tree in &forest.trees {
            payloads.extend(tree.leaves().map(|leaf| leaf.payload));
            payloads.resize(payloads.len().next_multiple_of(word.bits()), 0);
        }
        Self {
            ranker: Ranker::new(program, inputs, ranks),
            directory: program.index_table("lines", &[packs], directory),
            lines: program.table("masks", word, &[per_pack], words),
            leaves: payload_table(program, forest, &[word.bits()], payloads),
            ty: forest.payload_type(),
        }
    }
}

impl RowCode for MasksCode {
    fn row(&self, program: &mut Program, block: &mut Block, x: &Array, sink: RowSink) {
        block.comment(HOW_IT_WORKS);
        let entries: Vec<_> = self
            .ranker
            .ranks(program, block, x)
            .iter()
            .map(|rank| self.directory.row(rank))
            .collect();
        let (per_pack, packs) = (self.lines.row(0).length(), entries[0].length());
        let standing = block.buffer(
            "standing",
            Shape::array(self.lines.ty(), &[packs.min(PACKS_PER_RUN) * per_pack]),
        );
        in_runs(block, self.leaves.length(), PACKS_PER_RUN * per_pack, |block, run, count| {
            block.each("pack", count.div_ceil(per_pack), |block, pack| {
                let line = |entry: &Array| entry.at(run * PACKS_PER_RUN + pack).cast(Type::Index);
                let lines: Vec<_> =
                    entries.iter().map(|entry| block.bind("line", line(entry))).collect();
                block.each("lane", per_pack, |block, lane| {
                    let words = lines.iter().map(|line| self.lines.row(line).at(lane));
                    block.set(&standing.at(pack * per_pack + lane), common(words));
                });
            });
            block.each("k", count, |block, k| {
                let tree = block.bind("tree", run * (PACKS_PER_RUN * per_pack) + k);
                sink(
                    block,
                    &tree,
                    self.leaves.row(&tree).at(first_standing(&standing.at(k))).cast(self.ty),
                );
            });
        });
    }
}
