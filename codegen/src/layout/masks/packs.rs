//! Masks for small trees. The words of a *pack* of trees fill a cache line, and a row needs just
//! one line from each column for each pack.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::{Ranker, Rules, common, cycles_to_rank, first_standing};
use crate::forest::{Forest, Tree};
use crate::ir::{Array, Block, Program, Shape, Type};
use crate::layout::cost::{Cost, cache_factor};
use crate::layout::ranks::Ranks;
use crate::layout::{Built, Kernel, Plan, Sink, in_runs, left_leaves, payload_table};

const LINE_BYTES: usize = 64;
/// The words of this many packs are kept on the stack at a time.
const PACKS_PER_RUN: usize = 32;
const MAX_TABLE_BYTES: usize = 8 << 20;

/// Cycles.
const LINE: f64 = 2.9;
const LEAF: f64 = 3.0;

struct Packs {
    ranker: Ranker,
    /// The line for each rank of each column, and each pack.
    directory: Array,
    lines: Array,
    leaves: Array,
    ty: Type,
}

/// `None` if the tables would be too large.
pub(super) fn plan(forest: &Forest, ranks: Vec<Ranks>) -> Option<Plan<'_>> {
    let word = Type::unsigned(forest.trees.iter().map(Tree::n_leaves).max()?);
    let per_pack = forest.trees.len().next_power_of_two().min(LINE_BYTES / word.bytes());
    let packs = forest.trees.len().div_ceil(per_pack);
    let categories =
        ranks.iter().filter(|ranks| ranks.column.categories().is_some()).map(Ranks::count);
    let lines = forest.n_nodes() / 2 + packs * categories.sum::<usize>();
    let bytes =
        lines * per_pack * word.bytes() + 2 * packs * ranks.iter().map(Ranks::count).sum::<usize>();
    if bytes > MAX_TABLE_BYTES {
        return None;
    }
    let cycles = cycles_to_rank(&ranks)
        + LINE * (packs * ranks.len()) as f64 * cache_factor(bytes)
        + LEAF * forest.trees.len() as f64;
    let build = move |program: &mut Program| {
        Built::row_by_row(Rc::new(Packs::new(program, forest, ranks, word, per_pack)))
    };
    Some(Plan { cost: Cost { row: cycles, batch: cycles }, build: Box::new(build) })
}

impl Packs {
    fn new(
        program: &mut Program,
        forest: &Forest,
        ranks: Vec<Ranks>,
        word: Type,
        per_pack: usize,
    ) -> Self {
        let packs = forest.trees.len().div_ceil(per_pack);
        let (mut numbers, mut words) = (BTreeMap::new(), Vec::new());
        let mut directory = vec![0; packs * ranks.iter().map(Ranks::count).sum::<usize>()];
        for (pack, trees) in forest.trees.chunks(per_pack).enumerate() {
            let mut rules = Rules::new(forest);
            for (word, tree) in trees.iter().enumerate() {
                left_leaves(tree).for_each(|(split, leaves)| rules.add(split, word, leaves));
            }
            let lines = rules.lines(&ranks, &vec![word.ones(); per_pack], |line| {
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
            ranker: Ranker::new(program, ranks),
            directory: program.index_table("lines", &[packs], directory),
            lines: program.table("masks", word, &[per_pack], words),
            leaves: payload_table(program, forest, &[word.bits()], payloads),
            ty: forest.payload_type(),
        }
    }
}

impl Kernel for Packs {
    fn row(&self, program: &mut Program, block: &mut Block, x: &Array, sink: Sink) {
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
