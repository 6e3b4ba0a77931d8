//! Reduced-error pruning: cut every subtree that does no better than a leaf on other rows.

use treeforge_model::{Model, Tree};

use crate::support::matching::Matched;
use crate::{Criterion, Dataset, Error};

/// The model's one tree, pruned. The error is the number of wrong classes, or the criterion's loss.
pub(crate) fn by_validation(
    model: &Model,
    data: &Dataset,
    criterion: Criterion,
) -> Result<Tree, Error> {
    let tree = &model.trees[0];
    let mut errors =
        errors_as_leaves(model, data, criterion).map_err(|e| e.at("validation set"))?;
    let mut is_cut = vec![false; errors.len()];
    for node in (0..errors.len()).rev() {
        if let Some([left, right]) = tree.children(node) {
            let below = errors[left] + errors[right];
            is_cut[node] = errors[node] <= below;
            errors[node] = errors[node].min(below);
        }
    }
    Ok(tree.pruned(|node| is_cut[node]))
}

/// Each node's error, were it a leaf, on the rows that reach it.
fn errors_as_leaves(
    model: &Model,
    data: &Dataset,
    criterion: Criterion,
) -> Result<Vec<f64>, Error> {
    let tree = &model.trees[0];
    let features =
        Matched::features(data, &model.features, model.positional, model.used_features())?;
    let targets = Matched::targets(data, &model.targets)?;
    let predict = |node| {
        let mut scores = tree.value(node);
        scores.iter_mut().zip(&model.base_scores).for_each(|(score, base)| *score += base);
        match model.is_classifier() {
            true => model.classes_of(&scores).map(|class| class as f64).collect(),
            false => scores,
        }
    };
    let loss = |predicted: f64, truth: f64| match model.is_classifier() {
        true => f64::from(predicted != truth),
        false => criterion.loss(predicted, truth),
    };

    let predictions: Vec<f64> = (0..tree.nodes().len()).flat_map(predict).collect();
    let (mut errors, mut inputs) = (vec![0.0; tree.nodes().len()], Vec::new());
    for row in (0..data.n_rows()).filter(|&row| data.weight(row) > 0.0) {
        inputs.clear();
        inputs
            .extend(features.iter().map(|column| column.as_ref().map_or(f64::NAN, |c| c.get(row))));
        for node in model.path(tree, &inputs) {
            let predicted = predictions[node * targets.len()..].iter().zip(&targets);
            let error: f64 = predicted.map(|(&value, target)| loss(value, target.get(row))).sum();
            errors[node] += data.weight(row) * error;
        }
    }
    Ok(errors)
}
