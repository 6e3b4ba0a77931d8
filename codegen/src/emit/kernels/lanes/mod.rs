//! The code of [lanes](crate::choose::lanes).

pub(super) mod fill;

use super::code::{Leaf, TileCode, TileSink, in_runs, payload_table};
use crate::choose::lanes::{Lanes, MAX_LEAVES, MAX_TREES_PER_RUN};
use crate::ir::{Array, Block, Expr, Lookup, Program, Shape};
use crate::lower::forest::{Forest, Payload, Tree};
use crate::lower::inputs::Inputs;
use crate::types::Type;
use fill::{Filler, Scratch};

/// The splits that one pass over the rows applies.
const SPLITS_PER_PASS: usize = 3;

/// The bytes of a split.
const FIRST: usize = 0;
const NEXT: usize = 1;
const CUT: usize = 2;
const MASK: usize = 3;

const HOW_IT_WORKS: &str = "\
Lanes. First each input becomes a byte of a plane: its rank among its feature's thresholds,
or a bit for each set of categories. Then, in each tree, every row starts at leaf 0, and each
split in preorder moves the rows that stand at its `first` leaf and go right to the `next`,
which is the first on its right. The loops over rows are meant to be vectorised.";

pub(super) struct LanesCode {
    rows: usize,
    n_planes: usize,
    filler: Filler,
    /// The plane and the bytes of each split of each pass.
    planes: Array,
    splits: Array,
    has_masks: bool,
    /// For each pass, the tree that it belongs to; then one that is no tree.
    owners: Array,
    /// Each tree's payloads, `stride` apart, then padding so that any byte is in bounds.
    leaves: Array,
    stride: usize,
    ty: Type,
    /// The trees, which are sorted by score, go in runs that add to a single score.
    trees: usize,
    trees_per_run: usize,
    first_of_score: Lookup,
}

impl LanesCode {
    pub(super) fn new(
        program: &mut Program,
        forest: &Forest,
        inputs: Inputs,
        plan: &Lanes,
    ) -> Self {
        let &Lanes { ref planes, tile_rows: rows } = plan;
        let mut trees: Vec<(usize, &Tree)> = forest.trees.iter().enumerate().collect();
        if let Payload::Term(_) = forest.payload {
            trees.sort_by_key(|(_, tree)| tree.score);
        }
        let scores: Vec<_> = trees.chunk_by(|a, b| a.1.score == b.1.score).collect();
        let divides_all = |run: &usize| {
            scores.len() == 1 || scores.iter().all(|trees| trees.len().is_multiple_of(*run))
        };
        let trees_per_run =
            (1..=MAX_TREES_PER_RUN.min(trees.len())).rfind(divides_all).unwrap_or(1);
        let first_of_score =
            scores.iter().flat_map(|trees| trees.chunks(trees_per_run).map(|_| trees[0].0 as u64));

        let stride = forest.most_leaves();
        let (mut numbers, mut bytes, mut owners, mut payloads) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for (position, (_, tree)) in trees.iter().enumerate() {
            for (split, on_left) in tree.left_leaves() {
                let test = planes.test(forest, split);
                numbers.push(test.plane as u64);
                bytes.extend([on_left.start as u64, on_left.end as u64, test.cut, test.mask]);
            }
            // A split of zeros moves rows from leaf 0 to leaf 0.
            numbers.resize(numbers.len().next_multiple_of(SPLITS_PER_PASS), 0);
            bytes.resize(numbers.len() * 4, 0);
            owners.resize(numbers.len() / SPLITS_PER_PASS, position as u64);
            payloads.extend(tree.leaves().map(|leaf| leaf.payload));
            payloads.resize(payloads.len().next_multiple_of(stride), 0);
        }
        owners.push(trees.len() as u64);
        payloads.resize(payloads.len() + MAX_LEAVES - stride, 0);

        Self {
            rows,
            n_planes: planes.count,
            filler: Filler::new(program, inputs, planes),
            planes: program.index_table("split_planes", &[SPLITS_PER_PASS], numbers),
            splits: program.table("splits", Type::I8, &[SPLITS_PER_PASS, 4], bytes),
            has_masks: planes.has_sets(),
            owners: program.index_table("pass_trees", &[], owners),
            leaves: payload_table(program, forest, &[], payloads),
            stride,
            ty: forest.payload_type(),
            trees: trees.len(),
            trees_per_run,
            first_of_score: program.lookup("first_of_score", first_of_score.collect()),
        }
    }

    /// Leaves each row's leaf of one tree in `at`.
    fn descend(&self, block: &mut Block, tree: &Expr, pass: &Expr, planes: &Array, at: &Array) {
        block.each("row", self.rows, |block, row| block.set(&at.at(row), 0));
        // Given a counted loop here, gcc fuses the passes and then cannot vectorise them.
        block.repeat_while(self.owners.at(pass).cast(Type::Index).eq(tree), |block| {
            // With no bounds check after them, the bytes below load straight into vectors.
            let plane = |k: usize| {
                let plane = block.bind("plane", self.planes.row(pass).at(k).cast(Type::Index));
                planes.row(block.bind("plane", plane.below(self.n_planes)))
            };
            let planes: Vec<_> = (0..SPLITS_PER_PASS).map(plane).collect();
            let split = |(k, plane): (usize, Array)| {
                let bytes = self.splits.row(pass).row(k);
                let fields = [("first", FIRST), ("next", NEXT), ("cut", CUT)]
                    .map(|(name, field)| block.bind(name, bytes.at(field)));
                (plane, fields, self.has_masks.then(|| block.bind("mask", bytes.at(MASK))))
            };
            let splits: Vec<_> = planes.into_iter().enumerate().map(split).collect();
            block.each("row", self.rows, |block, row| {
                let leaf = block.variable("leaf", at.at(row));
                for (plane, [first, next, cut], mask) in &splits {
                    let byte = block.bind(
                        "byte",
                        mask.as_ref().map_or(plane.at(row), |mask| plane.at(row) & mask),
                    );
                    let moved = block.bind("moved", byte.gt(cut).select(next, first));
                    block.set(&leaf, leaf.eq(first).select(moved, &leaf));
                }
                block.set(&at.at(row), leaf);
            });
            block.add_to(pass, 1);
        });
    }
}

impl TileCode for LanesCode {
    fn rows(&self) -> usize {
        self.rows
    }

    fn workspace(&self, block: &mut Block) -> Vec<Array> {
        let bytes = [("planes", self.n_planes), ("at", self.trees_per_run)];
        let bytes = bytes
            .map(|(name, count)| block.buffer(name, Shape::array(Type::I8, &[count, self.rows])));
        [bytes, self.filler.scratch(block, self.rows)].concat()
    }

    fn tile(
        &self,
        program: &mut Program,
        block: &mut Block,
        rows: &Array,
        workspace: &[Array],
        sink: TileSink,
    ) {
        let [planes, at, numbers, found] = workspace else {
            unreachable!("the workspace has four buffers")
        };
        block.comment(HOW_IT_WORKS);
        self.filler.fill(program, block, rows, planes, &Scratch { numbers, found });
        let pass = block.variable("pass", Expr::index(0));
        in_runs(block, self.trees, self.trees_per_run, |block, run, count| {
            let first = block.bind("first", run * self.trees_per_run);
            block.each("k", count, |block, k| {
                self.descend(block, &(&first + k), &pass, planes, &at.row(k))
            });
            let tree = self.first_of_score.at(run);
            block.each("row", self.rows, |block, row| {
                let leaf = |k: usize| {
                    let number = at.row(k).at(row).cast(Type::U8).cast(Type::Index);
                    let payload = self.leaves.at((&first + k) * self.stride + number).cast(self.ty);
                    Leaf { tree: tree.clone(), payload }
                };
                sink(block, row, &(0..count).map(leaf).collect::<Vec<_>>());
            });
        });
    }
}
