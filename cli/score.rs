//! A model's scores on rows whose targets are known.

use treeforge_model::{Evaluator, Model};
use treeforge_trainer::metrics::Metrics;
use treeforge_trainer::table::Rows;

/// Few enough that their scores stay small, even with thousands of classes.
const ROWS_AT_ONCE: usize = 1024;

/// Scores rows that were read with their targets.
pub(crate) fn score(model: &Model, evaluator: &Evaluator, rows: &Rows) -> Metrics {
    let mut metrics = Metrics::new(&model.targets);
    let (mut scores, mut classes, mut outputs) = (Vec::new(), Vec::new(), Vec::new());
    let batches = rows.inputs.chunks(ROWS_AT_ONCE * model.features.len());
    for (inputs, first) in batches.zip((0..).step_by(ROWS_AT_ONCE)) {
        scores.resize(inputs.len() / model.features.len() * model.n_scores(), 0.0);
        evaluator.raw_scores(inputs, &mut scores);
        for (raw, row) in scores.chunks_exact_mut(model.n_scores()).zip(first..) {
            classes.clear();
            classes.extend(model.classes_of(raw));
            outputs.clear();
            model.link_scores(raw, &mut outputs);
            metrics.add(&outputs, &classes, rows.target(row), rows.weight(row));
        }
    }
    metrics
}
