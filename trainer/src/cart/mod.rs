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

use crate::{Error, Pruning, Trainer};
pub(crate) use grow::Grower;
pub(crate) use penalties::Penalties;
pub use penalties::Step;
pub(crate) use sample::Sample;

/// Applies the penalty and shrinkage that the options fix.
pub(crate) fn prune_and_shrink(options: &Trainer, mut tree: Tree) -> Result<Tree, Error> {
    if let Pruning::Alpha(alpha) = options.pruning_rule() {
        tree = Penalties::of(&tree).prune(&tree, alpha);
    }
    shrink::shrunk(tree, options.shrinkage.unwrap_or(0.0))
}
