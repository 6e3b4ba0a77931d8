//! The last stage: from a group's leaf numbers to each row's totals.

use super::offsets;
use super::words::Words;
use crate::choose::leaf_table::LeafTable;
use crate::choose::slices::Slices;
use crate::emit::kernels::code::{Leaf, payload_table};
use crate::emit::sums::Sums;
use crate::ir::{Array, Block, Expr, Lookup, Program, Shape, Statement};
use crate::lower::forest::{Forest, Payload};
use crate::types::Type;

/// Scores are this many rows further apart than a tile, so that they do not share a cache set.
const SKEW: usize = 16;

/// What the leaves of a tile's rows go into.
#[derive(Clone, Copy)]
pub(crate) enum Totals<'a> {
    /// For each tree, its payload in each row. Without sums, those are one tree's answers.
    Payloads(Option<&'a Sums>),
    /// For each score, its sum in each row.
    ByScore(&'a Sums),
    /// For each row, its sums.
    ByRow(&'a Sums),
}

pub(super) struct Leaves<'a> {
    plan: &'a Slices,
    /// Each tree's payloads by number, then padding so that any number is in bounds.
    payloads: Array,
    /// Where each tree's payloads start. Trees are in the order of the groups.
    starts: Lookup,
    /// The first tree of each group, how many it has, and their score.
    first_trees: Lookup,
    tree_counts: Lookup,
    scores: Lookup,
    has_vectors: bool,
}

impl<'a> Leaves<'a> {
    pub(super) fn new(program: &mut Program, forest: &Forest, plan: &'a Slices) -> Self {
        let LeafTable { payloads, spans } = plan.leaf_table(forest);
        let starts = plan.groups.iter().flatten().map(|tree| spans[*tree].start as u64).collect();
        let groups = || plan.groups.iter();
        let mut first_trees = offsets(groups().map(Vec::len));
        first_trees.pop();
        let scores = groups().map(|group| forest.trees[group[0]].score as u64);
        Self {
            plan,
            payloads: payload_table(program, forest, &[], payloads),
            starts: program.lookup("leaf_starts", starts),
            first_trees: program.lookup("first_trees", first_trees),
            tree_counts: program.lookup("tree_counts", groups().map(|g| g.len() as u64).collect()),
            scores: program.lookup("group_scores", scores.collect()),
            has_vectors: matches!(forest.payload, Payload::Vector(_)),
        }
    }

    pub(super) fn totals<'s>(&self, sums: Option<&'s Sums>) -> (Totals<'s>, Shape) {
        let rows = self.plan.tile_rows;
        match sums {
            _ if self.plan.keeps_payloads => {
                let trees = self.plan.groups.iter().map(Vec::len).sum();
                (Totals::Payloads(sums), Shape::array(self.payloads.ty(), &[trees, rows]))
            }
            None => unreachable!("answers are kept"),
            Some(sums) if self.has_vectors => (Totals::ByRow(sums), sums.shape.times(rows)),
            Some(sums) => {
                let lengths = [sums.shape.size(), rows + SKEW];
                (Totals::ByScore(sums), Shape::array(sums.shape.ty, &lengths))
            }
        }
    }

    /// The bytes of each row's leaf number, in each tree of a group.
    pub(super) fn buffer(&self, block: &mut Block) -> Array {
        let Slices { group_trees, leaf_bits, tile_rows, .. } = *self.plan;
        let lengths = [group_trees, leaf_bits.div_ceil(8), tile_rows];
        block.buffer("numbers", Shape::array(Type::U8, &lengths))
    }

    /// A group's first tree, and how many it has.
    pub(super) fn trees(&self, block: &mut Block, group: &Expr) -> [Expr; 2] {
        let count = self.tree_counts.at(group).below(self.plan.group_trees + 1);
        [block.bind("first_tree", self.first_trees.at(group)), block.bind("trees", count)]
    }

    pub(super) fn add(
        &self,
        block: &mut Block,
        words: Words,
        group: &Expr,
        [first, trees]: [Expr; 2],
        tile: &TileLeaves,
    ) {
        let Slices { group_trees, leaf_bits, .. } = *self.plan;
        let totals = match tile.kind {
            Totals::ByScore(_) => tile.totals.row(block.bind("score", self.scores.at(group))),
            Totals::Payloads(_) | Totals::ByRow(_) => tile.totals.clone(),
        };
        let vector = self.payloads.ty().in_vectors(words.extension, words.rows);
        let lanes = vector.lanes();
        // A look-up takes a permute for each two vectors of the table, and a load for each lane.
        if matches!(tile.kind, Totals::ByScore(_))
            && vector.lane().bytes() >= 4
            && 1 << leaf_bits <= lanes * lanes
        {
            return block.each("tree", &trees, |block, tree| {
                let leaves = self.of_tree(block, &(&first + tree));
                self.add_vectors(
                    block,
                    vector,
                    &leaves,
                    &tile.numbers.row(tree).row(0),
                    &totals,
                    tile,
                );
            });
        }
        let pass =
            |block: &mut Block, trees: &[Expr]| self.pass(block, &first, trees, &totals, tile);
        let all =
            |block: &mut Block| pass(block, &Vec::from_iter((0..group_trees).map(Expr::index)));
        match trees.known() {
            Some(_) => all(block),
            None => block.either(trees.eq(group_trees), all, |block| {
                block.each("tree", &trees, |block, tree| pass(block, std::slice::from_ref(tree)));
            }),
        }
    }

    /// One tree's payloads.
    fn of_tree(&self, block: &mut Block, tree: &Expr) -> Array {
        block.window("leaves", &self.payloads, &self.starts.at(tree), self.plan.leaf_numbers())
    }

    /// Adds some trees of a group in one pass over the rows.
    fn pass(
        &self,
        block: &mut Block,
        first: &Expr,
        trees: &[Expr],
        totals: &Array,
        tile: &TileLeaves,
    ) {
        let tables: Vec<_> =
            trees.iter().map(|tree| self.of_tree(block, &(first + tree))).collect();
        let payloads = |row: &Expr| {
            let payload = |(tree, table): (&Expr, &Array)| {
                let byte = |at: usize| tile.numbers.row(tree).row(at).at(row).cast(Type::Index);
                let number = match self.plan.leaf_bits {
                    ..=8 => byte(0),
                    _ => (byte(0) + byte(1) * 256).below(self.plan.leaf_numbers()),
                };
                table.at(number)
            };
            Vec::from_iter(trees.iter().zip(&tables).map(payload)).into_iter()
        };
        if matches!(tile.kind, Totals::ByScore(_)) {
            // Two `f64` sums fill a vector, which halves the additions. A row past the last is valid.
            let together: usize = if totals.ty() == Type::F64 { 2 } else { 1 };
            let turns = (tile.count + (together - 1)) >> together.ilog2() as usize;
            return block.each("turn", turns, |block, turn| {
                // Gathers are slower than loads.
                block.push(Statement::KeepLoop);
                let rows = Vec::from_iter((0..together).map(|k| turn * together + k));
                let sum = |row: &Expr| payloads(row).fold(totals.at(row), |sum, term| sum + term);
                let sums = Vec::from_iter(rows.iter().map(|row| block.bind("sum", sum(row))));
                rows.iter().zip(sums).for_each(|(row, sum)| block.set(&totals.at(row), sum));
            });
        }
        block.each("row", tile.count, |block, row| {
            block.push(Statement::KeepLoop);
            let payloads = payloads(row);
            match tile.kind {
                Totals::Payloads(_) => trees.iter().zip(payloads).for_each(|(tree, payload)| {
                    block.set(&totals.row(first + tree).at(row), payload);
                }),
                Totals::ByScore(_) => unreachable!("those are done"),
                Totals::ByRow(sums) => {
                    let leaf =
                        |at: Expr| Leaf { tree: first.clone(), payload: at.cast(Type::Index) };
                    sums.add_all(block, &totals.row(row), &payloads.map(leaf).collect::<Vec<_>>());
                }
            }
        });
    }

    /// Adds one tree, whose payloads are held in vectors.
    fn add_vectors(
        &self,
        block: &mut Block,
        vector: Type,
        leaves: &Array,
        numbers: &Array,
        sums: &Array,
        tile: &TileLeaves,
    ) {
        let lanes = vector.lanes();
        let table = (0..1 << self.plan.leaf_bits).step_by(lanes);
        let table: Vec<_> =
            table.map(|at: usize| block.bind("table", leaves.load(vector, at))).collect();
        block.each("part", (tile.count + (lanes - 1)) >> lanes.ilog2() as usize, |block, part| {
            let row = block.bind("row", part * lanes);
            let index = Type::unsigned(vector.lane().bits()).times(lanes);
            let index = block.bind("index", numbers.load(Type::U8.times(lanes), &row).cast(index));
            let terms = index.look_up(&table, |value| block.bind("found", value));
            let sums = sums.load(vector, &row);
            let added = block.bind("added", &sums + terms);
            block.set(&sums, added);
        });
    }
}

/// The buffers of a tile that leaves go through, and its number of rows.
pub(super) struct TileLeaves<'a> {
    pub(super) numbers: &'a Array,
    pub(super) totals: &'a Array,
    pub(super) kind: Totals<'a>,
    pub(super) count: &'a Expr,
}

impl Totals<'_> {
    /// Sets the sums to the base scores.
    pub(super) fn start(self, block: &mut Block, totals: &Array, count: &Expr) {
        match self {
            Self::Payloads(_) => {}
            Self::ByScore(sums) => block.each("score", totals.length(), |block, score| {
                let base = block.bind("base", sums.base(score));
                let rows = totals.row(score);
                // In parts, lest it become a call to `memset`.
                block.each("part", (rows.length() - SKEW) / SKEW, |block, part| {
                    block.push(Statement::KeepLoop);
                    block.each("k", SKEW, |block, k| block.set(&rows.at(part * SKEW + k), base));
                });
            }),
            Self::ByRow(sums) => block.each("row", count, |block, row| {
                block.push(Statement::KeepLoop);
                sums.start(block, &totals.row(row));
            }),
        }
    }

    /// One row's sums, or its answer, as an array that may be overwritten.
    pub(crate) fn of_row(self, block: &mut Block, totals: &Array, row: &Expr) -> Array {
        let sums = match self {
            Self::Payloads(None) => return totals.row(0).row(row),
            Self::ByRow(_) => return totals.row(row),
            Self::Payloads(Some(sums)) | Self::ByScore(sums) => sums,
        };
        let scores = block.buffer("scores", sums.shape.clone());
        if let Self::Payloads(_) = self {
            sums.start(block, &scores);
            let leaf = |tree: usize| Leaf {
                tree: Expr::index(tree),
                payload: totals.row(tree).at(row).cast(Type::Index),
            };
            sums.add_all(block, &scores, &Vec::from_iter((0..totals.length()).map(leaf)));
            return scores;
        }
        block
            .each("k", scores.length(), |block, k| block.set(&scores.at(k), totals.row(k).at(row)));
        scores
    }
}
