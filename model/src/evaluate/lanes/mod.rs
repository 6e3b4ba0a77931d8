//! Finding leaves for many rows at once, with a byte of a vector for each.
//!
//! Every row goes through every split, but a split takes about a cycle for a whole vector of rows,
//! which beats walking unless the trees are huge. Inputs become [lines] of bytes, and [steps] turn
//! those into the number of each row's leaf.

mod lines;
mod ranks;
mod steps;

use std::ops::Range;

use super::buffer::Buffer;
use super::forest::Forest;
use super::sets::Members;
use super::terms::{Sums, TREES_PER_PASS};
use super::tile::Tile;
use super::vectors::Vectors;
use lines::Lines;
use steps::Program;

pub(super) const TILE_ROWS: usize = 512;
/// A *block* of rows goes through the steps together: at least these, and at most so many vectors,
/// which stay in registers.
pub(super) const LEAST_BLOCK: usize = 128;
pub(super) const BLOCK_VECTORS: usize = 8;
/// Exits are numbered in 16 bits.
const MOST_EXITS: usize = 1 << 16;

#[derive(Debug)]
pub(super) struct Lanes {
    lines: Lines,
    program: Program,
    /// Each tree's pieces.
    pieces: Vec<Range<usize>>,
    passes: Vec<Pass>,
}

/// Trees whose exits are numbered together, and whose terms are added in one pass over the rows.
#[derive(Debug)]
struct Pass {
    trees: Range<usize>,
    payloads: Range<usize>,
}

#[derive(Debug, Default)]
pub(super) struct Scratch {
    columns: lines::Scratch,
    lines: Buffer<i8>,
    exits: Buffer<u16>,
}

/// How many steps the trees take, or `None` if they cannot go by lanes.
pub(super) fn count_steps(forest: &Forest) -> Option<usize> {
    if matches!(forest.sets.members, Members::Lists(_)) {
        return None;
    }
    let steps = |tree| match steps::levels(forest, tree) {
        Some((splits, leaves)) => (leaves.len() <= MOST_EXITS).then_some(splits.len()),
        None => {
            (steps::most_exits(forest, tree) <= MOST_EXITS).then(|| forest.span(tree).len() / 2)
        }
    };
    (0..forest.roots.len()).map(steps).sum()
}

impl Lanes {
    /// Only for a forest whose steps can be [counted](count_steps).
    pub(super) fn new(forest: &Forest, vectors: Vectors) -> Self {
        let (lines, tests) = Lines::new(forest, vectors);
        let (mut program, mut pieces, mut passes) = (Program::default(), Vec::new(), Vec::new());
        while let (first, Some(addend)) = (pieces.len(), forest.terms.addends.get(pieces.len())) {
            let origin = program.payloads.len();
            for tree in first..addend.alike_until.min(first + TREES_PER_PASS) {
                let exits = program.payloads.len() - origin + steps::most_exits(forest, tree);
                if tree > first && exits > MOST_EXITS {
                    break;
                }
                let start = program.pieces.len();
                program.push(forest, &tests, tree, origin);
                pieces.push(start..program.pieces.len());
            }
            passes.push(Pass {
                trees: first..pieces.len(),
                payloads: origin..program.payloads.len(),
            });
        }
        Self { lines, program, pieces, passes }
    }

    /// Adds every tree to the sums.
    pub(super) fn add_trees(
        &self,
        forest: &Forest,
        tile: &Tile,
        vectors: Vectors,
        sums: &mut Sums,
        scratch: &mut Scratch,
    ) {
        let stride = tile.n_rows().next_power_of_two().max(LEAST_BLOCK);
        let lines = scratch.lines.take(self.lines.len.max(1) * stride);
        self.lines.fill(forest, tile, vectors, (lines, stride), &mut scratch.columns);

        let exits = scratch.exits.take(TREES_PER_PASS * TILE_ROWS).as_chunks_mut::<TILE_ROWS>().0;
        let exits: &mut [_; TREES_PER_PASS] = exits.try_into().expect("that many were taken");
        let find_exits = match (stride.min(BLOCK_VECTORS * vectors.bytes()), forest.sets.n_tables())
        {
            (128, 0) => Self::find_exits::<128, false>,
            (256, 0) => Self::find_exits::<256, false>,
            (_, 0) => Self::find_exits::<512, false>,
            (128, _) => Self::find_exits::<128, true>,
            (256, _) => Self::find_exits::<256, true>,
            (_, _) => Self::find_exits::<512, true>,
        };
        for Pass { trees, payloads } in &self.passes {
            find_exits(self, trees.clone(), (lines, stride), tile.n_rows(), vectors, exits);
            let (payloads, exits) = (&self.program.payloads[payloads.clone()], &*exits);
            let payload = move |tree: usize, row: usize| payloads[usize::from(exits[tree][row])];
            forest.terms.add_alike(tile.model, trees.clone(), sums, payload);
        }
    }

    fn find_exits<const BLOCK: usize, const HAS_SETS: bool>(
        &self,
        trees: Range<usize>,
        (lines, stride): (&[i8], usize),
        rows: usize,
        vectors: Vectors,
        exits: &mut [[u16; TILE_ROWS]],
    ) {
        vectors.run(
            #[inline(always)]
            || {
                for (pieces, exits) in self.pieces[trees].iter().zip(exits) {
                    let pieces = &self.program.pieces[pieces.clone()];
                    let blocks =
                        exits.as_chunks_mut::<BLOCK>().0.iter_mut().take(rows.div_ceil(BLOCK));
                    for (block, exits) in blocks.enumerate() {
                        let lines = &lines[block * BLOCK..];
                        self.program.run::<BLOCK, HAS_SETS>(pieces, lines, stride, exits);
                    }
                }
            },
        );
    }
}
