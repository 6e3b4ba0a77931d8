//! The code of [slices](crate::choose::slices).

mod columns;
mod indexes;
mod leaves;
mod levels;
mod listed;
mod ranks;
mod steps;
mod symmetric;
mod words;

use super::derived::{CrossCode, extend_rows};
use crate::choose::slices::{self, Slices};
use crate::emit::sums::Sums;
use crate::ir::{Block, Dim, Expr, Function, Linkage, Program, Shape};
use crate::lower::forest::Forest;
use crate::lower::inputs::Inputs;
use crate::types::Type;
use columns::Columns;
use leaves::{Leaves, TileLeaves, Totals};
use levels::Levels;
use listed::ListedSets;
use ranks::TileRows;
use steps::Steps;
use symmetric::SymmetricPlanes;
use words::Words;

const COLUMNS: &str = "\
A slice holds one bit for each row. Each input becomes its rank among its feature's
thresholds, the bits of the ranks become slices, and gates make from those the slices that
say which rows go right at a split.";

/// The functions that a batch calls.
pub(crate) struct SlicesCode<'a> {
    pub(crate) tile_rows: usize,
    /// Takes the batch, a first row and the totals, and does up to a tile of rows.
    pub(crate) tile: String,
    /// Gives the fewest rows that are worth a tile.
    pub(crate) least_rows: String,
    pub(crate) totals: Totals<'a>,
    pub(crate) shape: Shape,
}

enum Descent {
    Steps(Steps),
    Levels(Levels),
    Symmetric(SymmetricPlanes),
}

impl<'a> SlicesCode<'a> {
    /// `row_cycles` is what a row costs alone. There are no `sums` if leaves hold answers.
    /// `sliced` is `inputs`, or the extended rows that are made from those.
    pub(crate) fn new(
        program: &mut Program,
        forest: &Forest,
        [inputs, sliced]: [Inputs; 2],
        plan: &Slices,
        sums: Option<&'a Sums>,
        crosses: Option<&CrossCode>,
        row_cycles: f64,
    ) -> Self {
        let columns = Columns::new(program, sliced, &plan.circuit, crosses);
        let listed = ListedSets::new(program, plan);
        let descent = match plan.descent {
            slices::Descent::Symmetric => {
                Descent::Symmetric(SymmetricPlanes::new(program, forest, plan))
            }
            slices::Descent::Levels => Descent::Levels(Levels::new(program, forest, plan)),
            slices::Descent::Steps => Descent::Steps(Steps::new(program, forest, plan)),
        };
        let leaves = Leaves::new(program, forest, plan);
        let (kind, shape) = leaves.totals(sums);
        let [tile, least_rows] =
            ["slice_tile", "least_tile_rows"].map(|stem| program.fresh_name(stem));

        for extension in [None].into_iter().chain(program.target.intrinsics.map(Some)) {
            let doc = "Takes the rows from `start` on, or a tile of them, through all the trees.";
            let mut function = Function::for_extension(&tile, extension, Linkage::Outlined, doc);
            let batch = function.reads("rows", inputs.shape().repeated(Dim::Rows));
            let start = function.scalar("start", Type::Index);
            let totals = function.writes("totals", shape.clone());
            let (block, words) = (&mut function.body, Words::new(plan.tile_rows, extension));
            let count = tile_count(block, &start, plan.tile_rows);

            let batch = match sliced.is_extended {
                true => {
                    extend_rows(block, &batch, [&start, &count], sliced.shape().times(words.rows))
                }
                false => batch,
            };

            block.comment(COLUMNS);
            let slices = words.with_constants(block, "slices", plan.room);
            let rows = TileRows { batch: &batch, start: &start, count: &count };
            let listed = listed.as_ref().map(|listed| (listed, listed.buffers(block, words)));
            columns.fill(program, block, words, &rows, &slices, |block, column, ranks| {
                listed.iter().for_each(|(sets, own)| sets.keep(block, column, ranks, own));
            });

            kind.start(block, &totals, &count);
            let scratch = match &descent {
                Descent::Steps(steps) => Some(steps.scratch(block, words)),
                Descent::Levels(levels) => Some(levels.scratch(block, words)),
                Descent::Symmetric(_) => None,
            };
            let own =
                scratch.map(|scratch| [scratch, words.buffer(block, "planes", plan.planes())]);
            let [scratch, planes] = own.unwrap_or_else(|| [slices.clone(), slices.clone()]);
            let numbers = leaves.buffer(block);
            let tile = TileLeaves { numbers: &numbers, totals: &totals, kind, count: &count };
            block.each("group", plan.groups.len(), |block, group| {
                let [first, trees] = leaves.trees(block, group);
                listed.iter().for_each(|(sets, own)| sets.fill(block, words, group, own, &slices));
                let buffers = [&slices, &scratch, &planes];
                match &descent {
                    Descent::Steps(steps) => steps.run(block, words, group, buffers),
                    Descent::Levels(levels) => levels.run(block, words, [&first, &trees], buffers),
                    Descent::Symmetric(_) => {}
                }
                block.each("tree", &trees, |block, tree| {
                    let stored = |bit| vec![planes.row(tree * plan.leaf_bits + bit)];
                    let planes = match &descent {
                        Descent::Symmetric(tests) => {
                            tests.of_tree(block, &(&first + tree), &slices)
                        }
                        _ => (0..plan.leaf_bits).map(stored).collect(),
                    };
                    for (byte, planes) in planes.chunks(8).enumerate() {
                        words.planes_to_bytes(block, planes, &numbers.row(tree).row(byte));
                    }
                });
                leaves.add(block, words, group, [first, trees], &tile);
            });
            program.functions.push(function);
        }

        let mut extensions = Vec::from(program.target.extensions);
        extensions
            .extend(program.target.intrinsics.filter(|_| program.target.extensions.is_empty()));
        for extension in [None].into_iter().chain(extensions.into_iter().map(Some)) {
            let doc = "Fewer rows than this are quicker one by one.";
            let mut function =
                Function::for_extension(&least_rows, extension, Linkage::Inline, doc);
            let rows = plan.least_rows(row_cycles, extension).unwrap_or(u32::MAX as usize);
            function.returns(Expr::index(rows));
            program.functions.push(function);
        }
        Self { tile_rows: plan.tile_rows, tile, least_rows, totals: kind, shape }
    }
}

/// The number of rows in the tile that begins at `start`.
pub(crate) fn tile_count(block: &mut Block, start: &Expr, tile_rows: usize) -> Expr {
    let left = block.bind("left", Expr::row_count() - start);
    block.bind("count", left.lt(tile_rows).select(&left, tile_rows))
}

/// The running total before each length, and after the last.
fn offsets(lengths: impl Iterator<Item = usize>) -> Vec<u64> {
    let mut offsets = vec![0];
    lengths.for_each(|length| offsets.push(offsets[offsets.len() - 1] + length as u64));
    offsets
}
