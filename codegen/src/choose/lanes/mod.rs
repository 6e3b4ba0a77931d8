//! Finding leaves for a tile of rows at once, with a byte for each row.
//!
//! A tree's leaves are numbered from left to right, and every row starts at leaf 0. Each split, in
//! preorder, moves the rows that stand at its first leaf and go right to the first leaf on its
//! right. That visits every split, but compilers turn it into a few vector instructions for 32
//! rows, which beats walking unless the trees are large.
//!
//! ```text
//!        a             row                 p q r s
//!      /   \           at the start        0 0 0 0
//!     b     c          a moves 0 to 2      0 2 0 2      q and s go right at a
//!    / \   / \         b moves 0 to 1      1 2 0 2      p goes right at b
//!   0   1 2   3        c moves 2 to 3      1 2 0 3      s goes right at c
//! ```

pub(crate) mod planes;

use super::cost::Cost;
use super::cost::lanes::{LEAF, SETS_FACTOR, SPLIT, SPLIT_SETUP};
use super::problem::Problem;
use planes::Planes;

/// A leaf's number is a byte.
pub(crate) const MAX_LEAVES: usize = 256;
/// The most trees whose leaves one pass over the rows adds up.
pub(crate) const MAX_TREES_PER_RUN: usize = 10;
const MAX_TILE_ROWS: usize = 256;
const MIN_TILE_ROWS: usize = 64;
/// A row's number in one column, and its rank.
const SCRATCH_BYTES: usize = 8 + 4;

pub(crate) struct Lanes {
    pub(crate) planes: Planes,
    pub(crate) tile_rows: usize,
}

impl Lanes {
    /// `None` without vectors, or if the trees are too large, or a tile would take too much stack.
    pub(super) fn new(problem: &Problem) -> Option<(Self, Cost)> {
        let forest = problem.forest;
        if problem.target.vector_bytes == 0 || forest.most_leaves() > MAX_LEAVES {
            return None;
        }
        let planes = Planes::new(forest, &problem.ranks()?)?;
        let tile_rows =
            problem.rows_that_fit(planes.count + MAX_TREES_PER_RUN + SCRATCH_BYTES, MAX_TILE_ROWS);
        if tile_rows < MIN_TILE_ROWS {
            return None;
        }
        let split = SPLIT * if planes.has_sets() { SETS_FACTOR } else { 1.0 }
            + SPLIT_SETUP / tile_rows as f64;
        let tile = planes.cycles(problem.inputs)
            + split * (forest.n_nodes() / 2) as f64
            + LEAF * forest.trees.len() as f64;
        Some((Self { planes, tile_rows }, Cost { row: Cost::NEVER, tile }))
    }
}
