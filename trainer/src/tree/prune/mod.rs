//! Pruning a finished model of one tree.

mod reduced_error;

use treeforge_model::{Derived, Json, Link, Model, Tree, ensure};

use crate::cart::Penalties;
pub use crate::cart::Step;
use crate::trainer::check_not_negative;
use crate::{Criterion, Dataset, Error, Trainer};
pub(super) use reduced_error::{by_validation, estimate};

/// The cost-complexity path: every tree that some penalty gives, from the largest to one leaf.
///
/// # Errors
/// Unless the model is one tree that records its nodes' weights and impurities.
pub fn path(model: &Model) -> Result<Vec<Step>, Error> {
    let tree = only_tree(model)?;
    Ok(Penalties::of(tree).path(tree))
}

/// The model pruned at a cost-complexity penalty, as scikit-learn's `ccp_alpha` prunes.
///
/// # Errors
/// If `alpha` is negative or not finite, and as for [`path`].
pub fn at_alpha(model: &Model, alpha: f64) -> Result<Model, Error> {
    check_not_negative("ccp_alpha", alpha)?;
    let tree = only_tree(model)?;
    with_tree(model, Penalties::of(tree).prune(tree, alpha), alpha.into())
}

/// The smallest pruning of the model that has the least error on `validation`.
/// Columns, categories and classes are matched by name.
///
/// # Errors
/// If `validation` lacks a column that the model uses, if the model has derived columns other
/// than the parts of dates, and as for [`path`].
pub fn reduced_error(model: &Model, validation: &Dataset) -> Result<Model, Error> {
    only_tree(model)?;
    let is_plain = model.derived.iter().all(|derived| matches!(derived, Derived::DateParts(_)));
    ensure!(is_plain, Options, "a tree with derived columns cannot be pruned against a table");
    let criterion = Trainer::recorded(&model.training).and_then(|options| options.criterion);
    let tree = by_validation(model, validation, criterion.unwrap_or(Criterion::SquaredError))?;
    with_tree(model, tree, "reduced-error".into())
}

fn only_tree(model: &Model) -> Result<&Tree, Error> {
    let trees = model.trees.len();
    ensure!(
        trees == 1,
        Unsupported,
        "only a single tree can be pruned, and this model has {trees}"
    );
    let (tree, nodes) = (&model.trees[0], model.trees[0].nodes());
    let is_whole = model.link == Link::Identity && tree.scores().len() == model.n_scores();
    ensure!(is_whole, Unsupported, "a boosted tree cannot be pruned");
    let is_measured = nodes[0].weight > 0.0
        && (nodes.len() == 1 || nodes[0].impurity > 0.0)
        && nodes.iter().all(|node| node.impurity.is_finite());
    ensure!(is_measured, Unsupported, "the tree does not record its nodes' weights and impurities");
    Ok(tree)
}

fn with_tree(model: &Model, tree: Tree, rule: Json) -> Result<Model, Error> {
    let mut parts = model.clone().into_parts();
    // What held-out rows showed was of the tree as it stood.
    if parts.trees[0] != tree {
        parts.training.held_out_errors.clear();
        parts.training.held_out_scores.clear();
    }
    parts.trees = vec![tree];
    parts.drop_unused_date_parts();
    parts.training.parameters.insert("pruned_again".to_owned(), rule);
    Model::new(parts)
}
