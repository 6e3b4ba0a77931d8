//! A model's scores on a table whose targets are known.

use rayon::prelude::*;
use treeforge_model::Evaluator;
use treeforge_table::{Findings, RowReader, Rows};

use crate::Error;
use crate::metrics::Metrics;
use crate::support::predict::{ROWS_AT_ONCE, for_each_prediction};

/// Scores rows that were read for the evaluator's model, with their targets.
///
/// # Panics
/// If they were read for another model, or without targets.
pub fn score(evaluator: &Evaluator, rows: &Rows) -> Metrics {
    let model = evaluator.model();
    let mut metrics = Metrics::of_model(model);
    let score_batch = |(batch, inputs): (usize, &[f64])| {
        let mut metrics = metrics.clone();
        for_each_prediction(evaluator, inputs, |at, outputs, classes| {
            let row = batch * ROWS_AT_ONCE + at;
            metrics.add(outputs, classes, rows.target(row), rows.weight(row));
        });
        metrics
    };
    let batches = rows.inputs.par_chunks(ROWS_AT_ONCE * model.features.len());
    let batches: Vec<_> = batches.enumerate().map(score_batch).collect();
    batches.into_iter().for_each(|batch| metrics.merge(&batch));
    metrics
}

/// Scores a whole table as it is read, and holds nothing of it but a classifier's probabilities.
///
/// # Errors
/// If a cell does not fit its feature or target.
///
/// # Panics
/// As [`score`] does.
pub fn score_table(evaluator: &Evaluator, reader: RowReader) -> Result<(Metrics, Findings), Error> {
    let mut metrics = Metrics::of_model(evaluator.model());
    let add = |more: Metrics| {
        metrics.merge(&more);
        Ok::<_, Error>(())
    };
    let findings = reader.for_each(|rows| score(evaluator, &rows), add)?;
    Ok((metrics, findings))
}
