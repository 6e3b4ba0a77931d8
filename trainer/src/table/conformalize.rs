//! Giving any numeric model its held-out errors, from a table whose targets are known.

use std::collections::HashMap;

use rayon::prelude::*;
use treeforge_model::{Evaluator, Model, ensure};
use treeforge_table::Rows;

use crate::intervals::{Predictions, Truth};
use crate::support::predict::ROWS_AT_ONCE;
use crate::{Error, MAX_ROWS, MAX_TARGET};

/// The model with its errors on these rows in place of any that it had, so that it gives
/// [intervals](Model::intervals). It must not have been trained on them.
///
/// Rows count by their weight. Those whose [kept](treeforge_table::RowReader::keep) cells are
/// equal form a group, which counts as one independent row.
///
/// # Errors
/// If the targets are not plain numbers, no row has weight, or a target or a prediction is beyond
/// [`MAX_TARGET`].
///
/// # Panics
/// If the rows were read for another model, or without targets.
pub fn conformalize(model: Model, rows: &Rows) -> Result<Model, Error> {
    model.check_takes_intervals()?;
    ensure!(rows.len() <= MAX_ROWS, Limit, "there are more than {MAX_ROWS} rows");
    let known =
        Vec::from_iter((0..rows.len() as u32).filter(|&row| rows.weight(row as usize) > 0.0));
    let sample = Predictions::sample_of(&known, known.len(), model.targets.len());
    ensure!(!sample.is_empty(), Data, "no row has both a target and some weight");

    let evaluator = Evaluator::new(&model);
    let predict = |batch: &[u32]| {
        let inputs = batch.iter().flat_map(|&row| rows.input(row as usize)).copied();
        evaluator.predict(&Vec::from_iter(inputs))
    };
    let values: Vec<f64> = sample.par_chunks(ROWS_AT_ONCE).flat_map_iter(predict).collect();
    let is_within = values.iter().chain(&rows.targets).all(|x| x.abs() <= MAX_TARGET);
    ensure!(is_within, Limit, "a target or a prediction is beyond ±{MAX_TARGET:e}");

    let (mut predictions, mut firsts, mut units) =
        (Predictions::default(), HashMap::new(), HashMap::new());
    for (&row, values) in sample.iter().zip(values.chunks(model.targets.len())) {
        predictions.offer(values, &[row], known.len());
        let group = rows.kept(row as usize);
        if !group.is_empty() {
            units.insert(row as usize, *firsts.entry(group).or_insert(row));
        }
    }
    let errors = predictions.errors(&Truth {
        rows: &known,
        value: &|row, target| rows.target(row)[target],
        weight: &|row| rows.weight(row),
        unit: &|row| units.get(&row).copied().unwrap_or(row as u32),
    });
    drop(evaluator);
    let mut parts = model.into_parts();
    parts.training.held_out_errors = errors;
    Model::new(parts)
}
