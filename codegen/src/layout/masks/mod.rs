//! Finding the leaves of many small trees at once, without walking them.
//!
//! Each tree has a word with a bit for each leaf, from left to right. A split that sends the row
//! right rules out the leaves on its left, and the row's leaf is the first that no split rules
//! out (as in QuickScorer; Lucchese et al., 2015). What all the splits on one column rule out
//! depends only on the input's [rank](ranks), so it is worked out beforehand. The words of a
//! *pack* of trees fill a cache line, and a row needs just one line from each column for each pack.

mod ranks;

use std::collections::BTreeMap;
use std::rc::Rc;

use super::cost::{Cost, cache_factor};
use super::{Built, Inputs, Kernel, Plan, Sink, in_runs, payload_table};
use crate::forest::{Forest, Split, Tree};
use crate::ir::{Array, Block, Program, Shape, Type};
use ranks::Ranks;

const LINE_BYTES: usize = 64;
/// The words of this many packs are kept on the stack at a time.
const PACKS_PER_RUN: usize = 32;
const MAX_COLUMNS: usize = 128;
const MAX_TABLE_BYTES: usize = 8 << 20;

const SEARCH_STEP: f64 = 1.0;
const LINE: f64 = 2.5;
const LEAF: f64 = 3.0;

struct MaskPlan<'a> {
    forest: &'a Forest,
    ranks: Vec<Ranks>,
    word: Type,
    trees_per_pack: usize,
}

/// `None` if a tree has too many leaves, or the tables would be too large.
pub(super) fn plan(forest: &Forest, inputs: Inputs) -> Option<Plan<'_>> {
    let leaves = forest.trees.iter().map(Tree::n_leaves).max()?;
    if leaves > 64 || forest.columns.len() > MAX_COLUMNS {
        return None;
    }
    let word = Type::unsigned(leaves);
    let packs = forest.trees.len().div_ceil(LINE_BYTES / word.bytes());
    let trees_per_pack = forest.trees.len().next_power_of_two().min(LINE_BYTES / word.bytes());
    let line_bytes = trees_per_pack * word.bytes();
    if forest.n_nodes() / 2 * line_bytes > MAX_TABLE_BYTES {
        return None;
    }

    let mut by_column = vec![Vec::new(); forest.columns.len()];
    forest.splits().for_each(|split| by_column[position(forest, split)].push(split));
    let ranks = forest.columns.iter().zip(by_column);
    let ranks: Vec<_> =
        ranks.map(|(column, splits)| Ranks::new(inputs, *column, splits.into_iter())).collect();
    let categories = ranks.iter().filter(|ranks| ranks.search_steps() == 0).map(Ranks::count);
    let lines = forest.n_nodes() / 2 + packs * categories.sum::<usize>();
    let bytes = lines * line_bytes + 2 * packs * ranks.iter().map(Ranks::count).sum::<usize>();
    if bytes > MAX_TABLE_BYTES {
        return None;
    }

    let searches: usize = ranks.iter().map(|ranks| ranks.search_steps() + 3).sum();
    let cycles = SEARCH_STEP * searches as f64
        + LINE * (packs * ranks.len()) as f64 * cache_factor(bytes)
        + LEAF * forest.trees.len() as f64;
    let plan = MaskPlan { forest, ranks, word, trees_per_pack };
    let build =
        |program: &mut Program| Built { row: Some(Rc::new(plan.build(program))), blocks: None };
    Some(Plan { cost: Cost { row: cycles, batch: f64::INFINITY }, build: Box::new(build) })
}

fn position(forest: &Forest, split: &Split) -> usize {
    forest.columns.partition_point(|column| *column < split.column)
}

/// A split of one tree in a pack, with the bits of the leaves on its left.
struct Rule<'a> {
    split: &'a Split,
    lane: usize,
    left_leaves: u64,
}

impl<'a> MaskPlan<'a> {
    /// A pack's rules, for each column.
    fn rules(&self, pack: &'a [Tree]) -> Vec<Vec<Rule<'a>>> {
        let mut rules: Vec<_> = self.ranks.iter().map(|_| Vec::new()).collect();
        for (lane, tree) in pack.iter().enumerate() {
            let mut leaves_before = 0;
            for node in &tree.nodes {
                let Some(split) = &node.split else {
                    leaves_before += 1;
                    continue;
                };
                let on_left = (split.children[1] - split.children[0]).div_ceil(2);
                let left_leaves = ((1 << on_left) - 1) << leaves_before;
                rules[position(self.forest, split)].push(Rule { split, lane, left_leaves });
            }
        }
        rules
    }

    /// For each rank of a column, the number of the line of words that `rules` leave standing.
    fn lines_by_rank(
        &self,
        ranks: &Ranks,
        rules: &[Rule],
        lines: &mut BTreeMap<Vec<u64>, u64>,
    ) -> Vec<u64> {
        let mut changes = vec![Vec::new(); ranks.count() + 1];
        for (index, rule) in rules.iter().enumerate() {
            ranks.changes(rule.split).into_iter().for_each(|rank| changes[rank].push(index));
        }
        let mut goes_right = vec![true; rules.len()];
        let mut numbers: Vec<u64> = Vec::with_capacity(ranks.count());
        for changed in &changes[..ranks.count()] {
            if let (Some(&same), []) = (numbers.last(), &changed[..]) {
                numbers.push(same);
                continue;
            }
            changed.iter().for_each(|index| goes_right[*index] ^= true);
            let mut line = vec![self.word.ones(); self.trees_per_pack];
            for (rule, _) in rules.iter().zip(&goes_right).filter(|(_, right)| **right) {
                line[rule.lane] &= !rule.left_leaves;
            }
            let next = lines.len() as u64;
            numbers.push(*lines.entry(line).or_insert(next));
        }
        numbers
    }

    fn build(self, program: &mut Program) -> Masks {
        let Self { forest, word, trees_per_pack, .. } = self;
        let packs = forest.trees.len().div_ceil(trees_per_pack);
        let mut lines = BTreeMap::new();
        let mut directory = vec![0; packs * self.ranks.iter().map(Ranks::count).sum::<usize>()];
        for (pack, trees) in forest.trees.chunks(trees_per_pack).enumerate() {
            let columns = self.ranks.iter().zip(self.rules(trees));
            let numbers =
                columns.flat_map(|(ranks, rules)| self.lines_by_rank(ranks, &rules, &mut lines));
            numbers.enumerate().for_each(|(rank, line)| directory[rank * packs + pack] = line);
        }
        let mut words = vec![0; lines.len() * trees_per_pack];
        for (line, number) in lines {
            words[number as usize * trees_per_pack..][..trees_per_pack].copy_from_slice(&line);
        }
        let mut payloads = Vec::new();
        for tree in &forest.trees {
            payloads.extend(tree.leaves().map(|leaf| leaf.payload));
            payloads.resize(payloads.len().next_multiple_of(word.bits()), 0);
        }

        let searched = |ranks: Ranks| {
            let table = ranks.search_table(program);
            (ranks, table)
        };
        Masks {
            columns: self.ranks.into_iter().map(searched).collect(),
            directory: program.index_table("lines", &[packs], directory),
            words: program.table("masks", word, &[trees_per_pack], words),
            leaves: payload_table(program, forest, &[word.bits()], payloads),
            ty: forest.payload_type(),
        }
    }
}

struct Masks {
    columns: Vec<(Ranks, Option<Array>)>,
    /// The line for each rank of each column, and each pack.
    directory: Array,
    words: Array,
    leaves: Array,
    ty: Type,
}

impl Kernel for Masks {
    fn row(&self, program: &mut Program, block: &mut Block, x: &Array, sink: Sink) {
        let mut first_rank = 0;
        let mut entries = Vec::new();
        for (rank, (ranks, _)) in
            ranks::find(program, block, x, &self.columns).into_iter().zip(&self.columns)
        {
            entries.push(self.directory.row(block.bind("rank", rank + first_rank)));
            first_rank += ranks.count();
        }

        let (word, per_pack) = (self.words.ty(), self.words.row(0).length());
        let (trees, packs) = (self.leaves.length(), entries[0].length());
        let standing =
            block.buffer("standing", Shape::array(word, &[packs.min(PACKS_PER_RUN) * per_pack]));
        in_runs(block, trees, PACKS_PER_RUN * per_pack, |block, run, count| {
            block.each("pack", count.div_ceil(per_pack), |block, pack| {
                let line = |entry: &Array| entry.at(run * PACKS_PER_RUN + pack).cast(Type::Index);
                let lines: Vec<_> =
                    entries.iter().map(|entry| block.bind("line", line(entry))).collect();
                block.each("lane", per_pack, |block, lane| {
                    let words = lines.iter().map(|line| self.words.row(line).at(lane));
                    let all = words.reduce(|a, b| a & b).expect("there is a column");
                    block.set(&standing.at(pack * per_pack + lane), all);
                });
            });
            block.each("k", count, |block, k| {
                let tree = block.bind("tree", run * (PACKS_PER_RUN * per_pack) + k);
                let leaf = standing.at(k).trailing_zeros() & (word.bits() - 1);
                sink(block, &tree, self.leaves.row(&tree).at(leaf).cast(self.ty));
            });
        });
    }
}
