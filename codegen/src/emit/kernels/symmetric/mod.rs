//! The code of [symmetric trees](crate::choose::symmetric).

mod fill;
mod outcomes;

use std::iter;
use std::rc::Rc;

use super::code::{Leaf, RowCode, RowSink, TileCode, TileSink, in_runs, payload_table};
use crate::choose::symmetric::planes::{ByteTest, Planes};
use crate::choose::symmetric::{MAX_TREES_PER_RUN, Symmetric, number_type};
use crate::ir::{Array, Block, Expr, Program, Shape};
use crate::lower::forest::{Forest, Split, SymmetricTrees};
use crate::lower::inputs::Inputs;
use crate::types::Type;
use fill::{Filler, Scratch};

const HOW_A_ROW_WORKS: &str = "\
Symmetric trees: all the splits of a level make one test. First each different test is made
once. The outcomes of a tree's levels are then the bits of its leaf's number.";

const HOW_A_TILE_WORKS: &str = "\
Symmetric trees: all the splits of a level make one test. First each input becomes a byte of
a plane: its rank among its feature's thresholds, or a bit for each set of categories. Each
level then gives a bit of the leaf's number. The loops over rows are meant to be vectorised.";

/// A level at which no row goes right, since no byte is above its cut.
const NEVER: ByteTest = ByteTest { plane: 0, mask: 0, cut: i8::MAX as u64 };

pub(super) struct SymmetricCode<'a> {
    trees: &'a SymmetricTrees,
    plan: &'a Symmetric,
    inputs: Inputs,
    /// Each tree's payloads, `2^depth` apart, then padding so that a tile's bytes are in bounds.
    leaves: Array,
    ty: Type,
}

pub(super) struct SymmetricTiles<'a> {
    code: Rc<SymmetricCode<'a>>,
    rows: usize,
    n_planes: usize,
    filler: Filler,
    /// For each tree and level.
    planes: Array,
    cuts: Array,
    masks: Option<Array>,
}

impl<'a> SymmetricCode<'a> {
    pub(super) fn new(
        program: &mut Program,
        forest: &'a Forest,
        inputs: Inputs,
        plan: &'a Symmetric,
    ) -> Self {
        let trees = forest.symmetric.as_deref().expect("the form was chosen for these trees");
        let (stride, mut payloads) = (1 << plan.depth, Vec::new());
        for leaves in &trees.leaves {
            payloads.extend(leaves);
            payloads.resize(payloads.len().next_multiple_of(stride), 0);
        }
        if plan.tiles.is_some() {
            payloads.resize(payloads.len() + 256_usize.saturating_sub(stride), 0);
        }
        let leaves = payload_table(program, forest, &[], payloads);
        Self { trees, plan, inputs, leaves, ty: forest.payload_type() }
    }

    /// Something for each level of each tree, and `never` for those that a tree lacks.
    fn each_level<T: Clone>(&self, never: T, of: impl Fn(&Split) -> T) -> Vec<T> {
        let mut all = Vec::new();
        for tree in &self.trees.levels.trees {
            all.extend(iter::repeat_n(never.clone(), self.plan.depth - tree.depth()));
            all.extend(tree.splits().map(&of));
        }
        all
    }

    fn payload(&self, tree: &Expr, number: Expr) -> Expr {
        self.leaves.at(tree * (1 << self.plan.depth) + number.cast(Type::Index)).cast(self.ty)
    }
}

/// The number that has these bits, the highest first.
fn number(block: &mut Block, bits: impl Iterator<Item = Expr>) -> Expr {
    let append = |high: Expr, bit| block.bind("number", high) * 2 + bit;
    let number = bits.reduce(append).expect("a tree has a level");
    block.bind("number", number)
}

impl RowCode for SymmetricCode<'_> {
    fn row(&self, program: &mut Program, block: &mut Block, x: &Array, sink: RowSink) {
        let Symmetric { depth, outcomes: plan, .. } = self.plan;
        block.comment(HOW_A_ROW_WORKS);
        let outcomes = outcomes::fill(program, block, self.inputs, plan, x);
        let positions = self.each_level(plan.never() as u64, |split| plan.position(split) as u64);
        let levels = program.index_table("levels", &[*depth], positions);
        block.each("tree", self.trees.leaves.len(), |block, tree| {
            let bit = |level| outcomes.at(levels.row(tree).at(level)).cast(Type::Index);
            let number = number(block, (0..*depth).map(bit));
            sink(block, tree, self.payload(tree, number.below(1 << depth)));
        });
    }
}

impl<'a> SymmetricTiles<'a> {
    pub(super) fn new(
        program: &mut Program,
        code: Rc<SymmetricCode<'a>>,
        (planes, rows): &(Planes, usize),
    ) -> Self {
        let fields = |test: ByteTest| [test.plane as u64, test.cut, test.mask];
        let tests =
            code.each_level(fields(NEVER), |split| fields(planes.test(&code.trees.levels, split)));
        let [numbers, cuts, masks] =
            [0, 1, 2].map(|at| tests.iter().map(|test| test[at]).collect());
        let row = &[code.plan.depth];
        Self {
            rows: *rows,
            n_planes: planes.count,
            filler: Filler::new(program, code.inputs, planes),
            planes: program.index_table("level_planes", row, numbers),
            cuts: program.table("level_cuts", Type::I8, row, cuts),
            masks: planes.has_sets().then(|| program.table("level_masks", Type::I8, row, masks)),
            code,
        }
    }

    /// Leaves the number of each row's leaf of one tree in `numbers`.
    fn descend(&self, block: &mut Block, tree: &Expr, planes: &Array, numbers: &Array) {
        let levels = 0..self.code.plan.depth;
        // With no bounds check after them, the bytes below load straight into vectors.
        let planes = Vec::from_iter(levels.clone().map(|level| {
            let plane = block.bind("plane", self.planes.row(tree).at(level).cast(Type::Index));
            planes.row(block.bind("plane", plane.below(self.n_planes)))
        }));
        let bytes = Vec::from_iter(levels.map(|level| {
            let mask =
                self.masks.as_ref().map(|masks| block.bind("mask", masks.row(tree).at(level)));
            (mask, block.bind("cut", self.cuts.row(tree).at(level)))
        }));
        block.each("row", self.rows, |block, row| {
            let bits = planes.iter().zip(&bytes).map(|(plane, (mask, cut))| {
                let byte = mask.as_ref().map_or(plane.at(row), |mask| plane.at(row) & mask);
                byte.gt(cut).cast(numbers.ty())
            });
            let number = number(block, bits);
            block.set(&numbers.at(row), number);
        });
    }
}

impl TileCode for SymmetricTiles<'_> {
    fn rows(&self) -> usize {
        self.rows
    }

    fn workspace(&self, block: &mut Block) -> Vec<Array> {
        let ty = number_type(self.code.plan.depth);
        let buffers = [("planes", Type::I8, self.n_planes), ("at", ty, MAX_TREES_PER_RUN)]
            .map(|(name, ty, count)| block.buffer(name, Shape::array(ty, &[count, self.rows])));
        [buffers, self.filler.scratch(block, self.rows)].concat()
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
        block.comment(HOW_A_TILE_WORKS);
        self.filler.fill(program, block, rows, planes, &Scratch { numbers, found });
        let depth = self.code.plan.depth;
        in_runs(block, self.code.trees.leaves.len(), MAX_TREES_PER_RUN, |block, run, count| {
            let first = block.bind("first", run * MAX_TREES_PER_RUN);
            block.each("k", count, |block, k| {
                self.descend(block, &(&first + k), planes, &at.row(k))
            });
            block.each("row", self.rows, |block, row| {
                let leaf = |k: usize| {
                    let (tree, number) = (&first + k, at.row(k).at(row));
                    let number =
                        if depth > 8 { number.cast(Type::Index).below(1 << depth) } else { number };
                    Leaf { payload: self.code.payload(&tree, number), tree }
                };
                sink(block, row, &Vec::from_iter((0..count).map(leaf)));
            });
        });
    }
}
