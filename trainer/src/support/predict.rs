//! Going through a model's predictions for many rows.

use treeforge_model::Evaluator;

/// Few enough that their scores stay small, even with thousands of classes.
pub(crate) const ROWS_AT_ONCE: usize = 1024;

/// Calls `visit` with each row's position, outputs and classes.
pub(crate) fn for_each_prediction(
    evaluator: &Evaluator,
    inputs: &[f64],
    mut visit: impl FnMut(usize, &[f64], &[usize]),
) {
    let model = evaluator.model();
    let batches = inputs.chunks(ROWS_AT_ONCE * model.features.len());
    for (inputs, first) in batches.zip((0..).step_by(ROWS_AT_ONCE)) {
        let predictions = evaluator.evaluate(inputs);
        let (outputs, classes) = (predictions.outputs(), predictions.classes());
        let predicted = outputs.chunks(model.n_outputs()).zip(classes.chunks(model.targets.len()));
        for ((outputs, classes), row) in predicted.zip(first..) {
            visit(row, outputs, classes);
        }
    }
}
