//! Finding the leaves of symmetric trees, in which all the splits of a level make one test, as
//! CatBoost's do. A leaf's number is just the outcomes of those tests.
//!
//! ```text
//!          a              b a
//!        /   \            0 0   leaf 0
//!       b     b           0 1   leaf 1
//!      / \   / \          1 0   leaf 2
//!     0   2 1   3         1 1   leaf 3
//! ```
//!
//! This is the form for one row, which first makes every different test once, into [`Outcomes`].
//! A batch goes by [slices](super::slices), which number such [leaves] in the same way.

pub(crate) mod leaves;
pub(crate) mod outcomes;

use super::cost::symmetric::{LEAF, LEVEL};
use super::cost::{Cost, cache_factor};
use super::problem::Problem;
use outcomes::Outcomes;

pub(crate) struct Symmetric {
    /// The bits of a leaf's number.
    pub(crate) bits: usize,
    pub(crate) outcomes: Outcomes,
}

impl Symmetric {
    pub(super) fn new(problem: &Problem) -> Option<(Self, Cost)> {
        let forest = problem.forest;
        let (bits, outcomes) = (leaves::bits(forest)?, Outcomes::new(forest, problem.inputs)?);
        let bytes = (forest.trees.len() << bits) * forest.payload_type().bytes();
        let each_tree = LEVEL * bits as f64 + LEAF * cache_factor(bytes);
        let row = outcomes.cycles(problem.inputs) + each_tree * forest.trees.len() as f64;
        Some((Self { bits, outcomes }, Cost { row, tile: row }))
    }
}
