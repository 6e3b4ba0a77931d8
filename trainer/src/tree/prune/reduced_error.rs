//! Reduced-error pruning: cut every subtree that does no better than a leaf on other rows.

use treeforge_model::{HeldOutErrors, Model, Tree};

use crate::intervals::Truth;
use crate::metrics::{Metrics, mistake_cost};
use crate::support::matching::Matched;
use crate::{Criterion, Dataset, Error, Estimate, Method};

/// The model's one tree, pruned. The error is the cost of the wrong classes, or the criterion's loss.
pub(crate) fn by_validation(
    model: &Model,
    data: &Dataset,
    criterion: Criterion,
) -> Result<Tree, Error> {
    by_rows(model, data, criterion, &data.rows_with_weight())
}

/// Scores each half of the rows by the tree that the other half prunes. A tree's score on the rows
/// that pruned it would be flattered.
pub(crate) fn estimate(
    model: &Model,
    data: &Dataset,
    criterion: Criterion,
) -> Result<Option<(Estimate, Vec<HeldOutErrors>)>, Error> {
    let rows = data.rows_with_weight();
    let (first, second) = rows.split_at(rows.len() / 2);
    if first.is_empty() {
        return Ok(None);
    }
    let features =
        Matched::features(data, &model.features, model.positional, model.used_features())?;
    let (targets, mut metrics) =
        (Matched::targets(data, &model.targets)?, Metrics::new(&model.targets));
    for (pruning, held_out) in [(first, second), (second, first)] {
        let tree = by_rows(model, data, criterion, pruning)?;
        for row in held_out.iter().map(|&row| row as usize) {
            let outputs = tree.value(model.leaf(&tree, &Vec::from_iter(inputs(&features, row))));
            // A class that the model does not know is NaN here, and past the last for `Metrics`.
            let truth = Vec::from_iter(targets.iter().map(|target| target.get(row).min(f64::MAX)));
            metrics.add(
                &outputs,
                &Vec::from_iter(model.classes_of(&outputs)),
                &truth,
                data.weight(row),
            );
            if !model.is_classifier() {
                metrics.predictions.offer(&outputs, &[row as u32], rows.len());
            }
        }
    }
    let errors = metrics.predictions.errors(&Truth {
        rows: &rows,
        value: &|row, target| targets[target].get(row),
        weight: &|row| data.weight(row),
        unit: &|row| data.groups().map_or(row as u32, |groups| groups[row]),
    });
    Ok(Some((Estimate { method: Method::Validation, metrics }, errors)))
}

fn inputs(features: &[Option<Matched>], row: usize) -> impl Iterator<Item = f64> {
    features.iter().map(move |column| column.as_ref().map_or(f64::NAN, |column| column.get(row)))
}

fn by_rows(
    model: &Model,
    data: &Dataset,
    criterion: Criterion,
    rows: &[u32],
) -> Result<Tree, Error> {
    let tree = &model.trees[0];
    let mut errors =
        errors_as_leaves(model, data, criterion, rows).map_err(|e| e.at("validation set"))?;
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
    rows: &[u32],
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
    let thresholds = Vec::from_iter((0..targets.len()).map(|target| model.threshold(target)));
    let loss = |target: usize, predicted: f64, truth: f64| match model.is_classifier() {
        true => {
            f64::from(predicted != truth) * mistake_cost(thresholds[target], predicted as usize)
        }
        false => criterion.loss(predicted, truth),
    };

    let predictions: Vec<f64> = (0..tree.nodes().len()).flat_map(predict).collect();
    let (mut errors, mut x) = (vec![0.0; tree.nodes().len()], Vec::new());
    for row in rows.iter().map(|&row| row as usize) {
        x.clear();
        x.extend(inputs(&features, row));
        for node in model.path(tree, &x) {
            let predicted = predictions[node * targets.len()..].iter().zip(&targets).enumerate();
            let error: f64 =
                predicted.map(|(at, (&value, own))| loss(at, value, own.get(row))).sum();
            errors[node] += data.weight(row) * error;
        }
    }
    Ok(errors)
}
