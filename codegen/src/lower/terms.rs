//! Reading and changing the terms that a model adds up.

use treeforge_model::{Model, ModelParts, Tree, TreeBuilder};

/// A copy with each term and base score changed, given the position of any tree that it is in. In a
/// tree with several scores, zero must stay zero.
pub(super) fn with_terms(model: &Model, change: impl Fn(Option<usize>, f64) -> f64) -> ModelParts {
    let rebuild = |(index, tree): (usize, &Tree)| {
        let mut builder = TreeBuilder::new(tree.scores());
        for (at, node) in tree.nodes().iter().enumerate() {
            let left_out =
                (tree.scores().len() == 1 && tree.entries(at).next().is_none()).then_some((0, 0.0));
            let terms = tree.entries(at).chain(left_out).filter(|_| node.split.is_none());
            builder.push_entries(
                node.clone(),
                terms.map(|(at, term)| (at, change(Some(index), term))),
            );
        }
        builder.finish().expect("the shape is that of a tree")
    };
    let trees = model.trees.iter().enumerate().map(rebuild).collect();
    let mut parts = ModelParts { trees, ..model.clone().into_parts() };
    parts.base_scores.iter_mut().for_each(|base| *base = change(None, *base));
    parts
}

pub(super) fn leaf_entries(tree: &Tree) -> impl Iterator<Item = (usize, f64)> {
    let leaves = (0..tree.nodes().len()).filter(|at| tree.children(*at).is_none());
    leaves.flat_map(|leaf| tree.entries(leaf))
}

/// The base scores, then the terms.
pub(super) fn all_terms(model: &Model) -> impl Iterator<Item = f64> {
    let terms = model.trees.iter().flat_map(leaf_entries).map(|(_, term)| term);
    model.base_scores.iter().copied().chain(terms)
}

/// The most that any score can total, if each term counts as its `size`, which is not negative.
pub(super) fn greatest_total(model: &Model, size: impl Fn(f64) -> f64) -> f64 {
    let mut totals: Vec<_> = model.base_scores.iter().map(|base| size(*base)).collect();
    for tree in &model.trees {
        let mut sizes = vec![0.0; tree.scores().len()];
        leaf_entries(tree).for_each(|(at, term)| sizes[at] = size(term).max(sizes[at]));
        totals[tree.scores()].iter_mut().zip(sizes).for_each(|(total, size)| *total += size);
    }
    totals.into_iter().fold(0.0, f64::max)
}

pub(super) fn divisor_if(is_mean: bool, model: &Model) -> f64 {
    if is_mean { model.n_rounds() as f64 } else { 1.0 }
}
