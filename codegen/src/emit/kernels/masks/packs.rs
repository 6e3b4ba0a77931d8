//! Masks for packs of small trees.

use std::collections::BTreeMap;

use super::ranker::Ranker;
use super::{Rules, first_standing, left_standing};
use crate::choose::masks::Masks;
use crate::choose::ranks::Ranks;
use crate::emit::kernels::code::{
    Leaf, RowCode, RowSink, TileCode, TileSink, in_runs, payload_table,
};
use crate::ir::{Array, Block, Expr, Program, Shape};
use crate::lower::forest::Forest;
use crate::lower::inputs::Inputs;
use crate::types::Type;

/// The words of this many packs are kept on the stack at a time.
const PACKS_PER_RUN: usize = 32;

/// The rows whose sums take turns, so that no addition waits for the one before.
const TILE_ROWS: usize = 4;

const HOW_IT_WORKS: &str = "\
Masks. Each tree has a word with a bit for each leaf, from left to right. An input's rank
among its feature's thresholds selects a line of words, for a pack of trees, in which the
leaves that it rules out are set. OR the lines: a word's lowest clear bit is its tree's leaf.";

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
            let lines = rules.lines(ranks, per_pack, |line| {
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
        let words = in_order_of_use(&mut directory, &words, per_pack);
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

/// Renumbers lines as the directory first names them. A rank's lines then lie in a page or two.
fn in_order_of_use(directory: &mut [u64], words: &[u64], per_line: usize) -> Vec<u64> {
    let (mut numbers, mut ordered) = (vec![None; words.len() / per_line], Vec::new());
    for line in directory {
        *line = *numbers[*line as usize].get_or_insert_with(|| {
            ordered.extend_from_slice(&words[*line as usize * per_line..][..per_line]);
            (ordered.len() / per_line - 1) as u64
        });
    }
    ordered
}

impl MasksCode {
    fn trees_per_pack(&self) -> usize {
        self.lines.row(0).length()
    }

    fn trees_per_run(&self) -> usize {
        PACKS_PER_RUN * self.trees_per_pack()
    }

    /// The words of one row, for a run of trees.
    fn standing_shape(&self) -> Shape {
        let packs = self.directory.row(0).length().min(PACKS_PER_RUN);
        Shape::array(self.lines.ty(), &[packs * self.trees_per_pack()])
    }

    /// Finds the leaves that a row's ranks leave standing, in `count` trees of a run.
    fn rule_out(
        &self,
        block: &mut Block,
        ranks: &[Expr],
        run: &Expr,
        count: usize,
        standing: &Array,
    ) {
        let per_pack = self.trees_per_pack();
        block.each("pack", count.div_ceil(per_pack), |block, pack| {
            let line =
                |rank| self.directory.row(rank).at(run * PACKS_PER_RUN + pack).cast(Type::Index);
            let lines: Vec<_> = ranks.iter().map(|rank| block.bind("line", line(rank))).collect();
            block.each("lane", per_pack, |block, lane| {
                let words = lines.iter().map(|line| self.lines.row(line).at(lane));
                block.set(&standing.at(pack * per_pack + lane), left_standing(words));
            });
        });
    }

    fn payload(&self, tree: &Expr, word: &Expr) -> Expr {
        self.leaves.row(tree).at(first_standing(word)).cast(self.ty)
    }
}

impl RowCode for MasksCode {
    fn row(&self, program: &mut Program, block: &mut Block, x: &Array, sink: RowSink) {
        block.comment(HOW_IT_WORKS);
        let ranks = self.ranker.ranks(program, block, x);
        let standing = block.buffer("standing", self.standing_shape());
        in_runs(block, self.leaves.length(), self.trees_per_run(), |block, run, count| {
            self.rule_out(block, &ranks, run, count, &standing);
            block.each("k", count, |block, k| {
                let tree = block.bind("tree", run * self.trees_per_run() + k);
                sink(block, &tree, self.payload(&tree, &standing.at(k)));
            });
        });
    }
}

impl TileCode for MasksCode {
    fn rows(&self) -> usize {
        TILE_ROWS
    }

    fn workspace(&self, block: &mut Block) -> Vec<Array> {
        let ranks = Shape::array(Type::Index, &[self.ranker.columns()]);
        let buffers = [("ranks", ranks), ("standing", self.standing_shape())];
        buffers.map(|(name, shape)| block.buffer(name, shape.times(TILE_ROWS))).into()
    }

    fn tile(
        &self,
        program: &mut Program,
        block: &mut Block,
        rows: &Array,
        workspace: &[Array],
        sink: TileSink,
    ) {
        let [ranks, standing] = workspace else { unreachable!("the workspace has two buffers") };
        block.each("row", TILE_ROWS, |block, row| {
            let found = self.ranker.ranks(program, block, &rows.row(row));
            found.iter().enumerate().for_each(|(at, rank)| block.set(&ranks.row(row).at(at), rank));
        });
        in_runs(block, self.leaves.length(), self.trees_per_run(), |block, run, count| {
            block.each("row", TILE_ROWS, |block, row| {
                let own =
                    (0..self.ranker.columns()).map(|at| block.bind("rank", ranks.row(row).at(at)));
                let own: Vec<_> = own.collect();
                self.rule_out(block, &own, run, count, &standing.row(row));
            });
            block.each("k", count, |block, k| {
                let tree = block.bind("tree", run * self.trees_per_run() + k);
                for row in (0..TILE_ROWS).map(Expr::index) {
                    let payload = self.payload(&tree, &standing.row(&row).at(k));
                    sink(block, &row, &[Leaf { tree: tree.clone(), payload }]);
                }
            });
        });
    }
}
