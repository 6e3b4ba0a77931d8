//! A model's scores on rows whose targets are known.

use treeforge_model::{Evaluator, Model};
use treeforge_trainer::metrics::Metrics;
use treeforge_trainer::table::Rows;

/// Scores rows that were read with their targets.
pub(crate) fn score(model: &Model, evaluator: &Evaluator, rows: &Rows) -> Metrics {
    let mut scores = vec![0.0; rows.len() * model.n_scores()];
    evaluator.raw_scores(&rows.inputs, &mut scores);
    let mut metrics = Metrics::new(&model.targets);
    let (mut classes, mut outputs) = (Vec::new(), Vec::new());
    for (row, raw) in scores.chunks_exact_mut(model.n_scores()).enumerate() {
        classes.clear();
        classes.extend(model.classes_of(raw));
        outputs.clear();
        model.link_scores(raw, &mut outputs);
        metrics.add(&outputs, &classes, rows.target(row), rows.weight(row));
    }
    metrics
}
