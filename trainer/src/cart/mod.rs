//! Exact CART, from which single trees, forests and models within a budget are all made.
//!
//! A [`Grower`] indexes the features once, and grows a tree from each [`Sample`] of the rows.
//! `score` says what a division gains, `split` searches for the best one, and `grow` decides the
//! order of growth. A grown tree can then be pruned by its [`Penalties`], and shrunk.

mod grow;
mod index;
mod penalties;
mod rules;
mod sample;
mod score;
pub(crate) mod shrink;
mod split;

use treeforge_model::Tree;

use crate::{Pruning, Trainer};
pub(crate) use grow::Grower;
pub(crate) use penalties::Penalties;
pub use penalties::Step;
pub(crate) use rules::Rules;
pub(crate) use sample::Sample;

/// The tree, pruned at the penalty that the options fix, if any.
pub(crate) fn pruned_as_asked(options: &Trainer, tree: Tree) -> Tree {
    match options.pruning_rule() {
        Pruning::Alpha(alpha) => Penalties::of(&tree).prune(&tree, alpha),
        _ => tree,
    }
}
