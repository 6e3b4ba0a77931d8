//! A model's scores on a table whose targets are known.

use treeforge_model::Evaluator;
use treeforge_table::{Findings, RowReader, Rows};

use crate::Error;
use crate::metrics::Metrics;

/// Few enough that their scores stay small, even with thousands of classes.
pub(super) const ROWS_AT_ONCE: usize = 1024;

/// Scores rows that were read for the evaluator's model, with their targets.
///
/// # Panics
/// If they were read for another model, or without targets.
pub fn score(evaluator: &Evaluator, rows: &Rows) -> Metrics {
    let model = evaluator.model();
    let mut metrics = Metrics::new(&model.targets);
    let batches = rows.inputs.chunks(ROWS_AT_ONCE * model.features.len());
    for (inputs, first) in batches.zip((0..).step_by(ROWS_AT_ONCE)) {
        let predictions = evaluator.evaluate(inputs);
        let (outputs, classes) = (predictions.outputs(), predictions.classes());
        let predicted = outputs.chunks(model.n_outputs()).zip(classes.chunks(model.targets.len()));
        for ((outputs, classes), row) in predicted.zip(first..) {
            metrics.add(outputs, classes, rows.target(row), rows.weight(row));
        }
    }
    metrics
}

/// Scores a whole table as it is read, so that it need not fit in memory.
///
/// # Errors
/// If a cell does not fit its feature or target.
///
/// # Panics
/// As [`score`] does.
pub fn score_table(evaluator: &Evaluator, reader: RowReader) -> Result<(Metrics, Findings), Error> {
    let mut metrics = Metrics::new(&evaluator.model().targets);
    let add = |more: Metrics| {
        metrics.merge(&more);
        Ok::<_, Error>(())
    };
    let findings = reader.for_each(|rows| score(evaluator, &rows), add)?;
    Ok((metrics, findings))
}
