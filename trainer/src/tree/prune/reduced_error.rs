//! Reduced-error pruning: cut every subtree that does no better than a leaf on other rows.

use std::collections::HashMap;

use treeforge_model::{Model, Tree, ensure, error};

use crate::{Column, Criterion, Dataset, Error};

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
    let (features, targets) = (features_for(model, data)?, targets_for(model, data)?);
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

/// A column whose codes are translated to the model's. A name that it lacks becomes NaN.
struct Matched<'a> {
    column: &'a Column,
    codes: Vec<f64>,
}

impl<'a> Matched<'a> {
    fn new(column: &'a Column, names: &[String]) -> Result<Self, Error> {
        let wanted = if names.is_empty() { "numbers" } else { "categories" };
        let name = &column.name;
        ensure!(
            column.names().is_none() == names.is_empty(),
            Options,
            "column {name:?} must hold {wanted}"
        );
        let known: HashMap<_, _> = names.iter().zip((0u32..).map(f64::from)).collect();
        let code = |name| known.get(name).copied().unwrap_or(f64::NAN);
        Ok(Self { column, codes: column.names().unwrap_or_default().iter().map(code).collect() })
    }

    fn get(&self, row: usize) -> f64 {
        let x = self.column.get(row);
        if self.codes.is_empty() || x.is_nan() { x } else { self.codes[x as usize] }
    }
}

/// The column for each feature that a split uses.
fn features_for<'a>(model: &Model, data: &'a Dataset) -> Result<Vec<Option<Matched<'a>>>, Error> {
    let by_name: HashMap<_, _> =
        data.features().iter().map(|column| (&column.name, column)).collect();
    let matched = |at: usize| {
        let feature = &model.features[at];
        let column = if model.positional {
            data.features().get(at)
        } else {
            by_name.get(&feature.name).copied()
        };
        Matched::new(column.ok_or_else(|| lacks(&feature.name))?, &feature.categories)
    };
    let used = model.used_features().into_iter().enumerate();
    used.map(|(at, is_used)| is_used.then(|| matched(at)).transpose()).collect()
}

/// The column for each target. One target is matched to one column whatever their names.
fn targets_for<'a>(model: &Model, data: &'a Dataset) -> Result<Vec<Matched<'a>>, Error> {
    let is_single = model.targets.len() == 1 && data.targets().len() == 1;
    let matched = model.targets.iter().map(|target| {
        let column = data.targets().iter().find(|column| is_single || column.name == target.name);
        Matched::new(column.ok_or_else(|| lacks(&target.name))?, &target.classes)
    });
    matched.collect()
}

fn lacks(name: &str) -> Error {
    error!(Options, "there is no column {name:?}")
}
