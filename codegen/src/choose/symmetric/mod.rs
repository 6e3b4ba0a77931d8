//! Finding the leaves of symmetric trees, where a leaf's number is just its levels' outcomes.
//!
//! ```text
//!          a              a b
//!        /   \            0 0   leaf 0
//!       b     b           0 1   leaf 1
//!      / \   / \          1 0   leaf 2
//!     0   1 2   3         1 1   leaf 3
//! ```
//!
//! One row first makes every different test once, into [`Outcomes`]. A tile's rows become
//! [`Planes`], and each level is then one comparison of bytes for a vector of rows.

pub(crate) mod outcomes;
pub(crate) mod planes;

use super::cost::symmetric::{LEAF, LEAF_ALONE, LEVEL, LEVEL_ALONE};
use super::cost::{Cost, cache_factor};
use super::problem::Problem;
use super::ranks::Ranks;
use crate::lower::forest::SymmetricTrees;
use crate::types::Type;
use outcomes::Outcomes;
use planes::Planes;

/// The most trees whose leaves one pass over the rows adds up.
pub(crate) const MAX_TREES_PER_RUN: usize = 8;
/// CatBoost's own limit.
const MAX_DEPTH: usize = 16;
const MAX_TILE_ROWS: usize = 256;
const MIN_TILE_ROWS: usize = 32;
/// A row's number in one column, and its rank.
const SCRATCH_BYTES: usize = 8 + 4;

pub(crate) struct Symmetric {
    /// Shallower trees get levels at which every row goes left.
    pub(crate) depth: usize,
    pub(crate) outcomes: Outcomes,
    /// The planes and the rows of a tile, if one fits the stack.
    pub(crate) tiles: Option<(Planes, usize)>,
}

impl Symmetric {
    /// `None` unless the trees are symmetric, and near enough to one depth.
    pub(super) fn new(problem: &Problem) -> Option<(Box<Self>, Cost)> {
        let trees = problem.forest.symmetric.as_deref()?;
        let (depth, count) = (trees.depth(), trees.leaves.len());
        let leaves: usize = trees.leaves.iter().map(Vec::len).sum();
        if !(1..=MAX_DEPTH).contains(&depth) || count << depth > 4 * leaves + 1024 {
            return None;
        }
        let outcomes = Outcomes::new(&trees.levels, problem.inputs)?;
        let tiles = tiles(problem, trees);

        let bytes = (count << depth) * problem.forest.payload_type().bytes();
        let each_tree = |level: f64, leaf: f64| count as f64 * (level * depth as f64 + leaf);
        let row = outcomes.cycles(problem.inputs)
            + each_tree(LEVEL_ALONE, LEAF_ALONE * cache_factor(bytes));
        let tile = tiles
            .as_ref()
            .map_or(row, |(planes, _)| planes.cycles(problem.inputs) + each_tree(LEVEL, LEAF));
        Some((Box::new(Self { depth, outcomes, tiles }), Cost { row, tile }))
    }
}

/// What holds a leaf's number in a tile.
pub(crate) fn number_type(depth: usize) -> Type {
    Type::unsigned(depth)
}

fn tiles(problem: &Problem, trees: &SymmetricTrees) -> Option<(Planes, usize)> {
    if !problem.wants_tiles || problem.target.vector_bytes == 0 {
        return None;
    }
    let ranks = Ranks::of(&trees.levels, problem.inputs, problem.target)?;
    let planes = Planes::new(&trees.levels, &ranks)?;
    let numbers = MAX_TREES_PER_RUN * number_type(trees.depth()).bytes();
    let rows = problem.rows_that_fit(planes.count + numbers + SCRATCH_BYTES, MAX_TILE_ROWS);
    (rows >= MIN_TILE_ROWS).then_some((planes, rows))
}
