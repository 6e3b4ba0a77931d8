//! Held-out rows, laid out for a model that takes some of their columns.

use treeforge_model::Evaluator;

use crate::Dataset;
use crate::metrics::Metrics;
use crate::support::predict::for_each_prediction;
use crate::support::random::Random;

pub(super) struct HeldOut<'a> {
    data: &'a Dataset,
    rows: &'a [u32],
    /// Row after row.
    inputs: Vec<f64>,
}

impl<'a> HeldOut<'a> {
    pub(super) fn new(data: &'a Dataset, rows: &'a [u32], columns: &[usize]) -> Self {
        let row = |&row: &u32| columns.iter().map(move |&at| data.features()[at].get(row as usize));
        Self { data, rows, inputs: rows.iter().flat_map(row).collect() }
    }

    /// The score when one input tells nothing, because its values are dealt to other rows.
    pub(super) fn score_shuffled(&mut self, evaluator: &Evaluator, input: usize) -> Metrics {
        let width = evaluator.model().features.len();
        let mut column = Vec::from_iter(self.inputs[input..].iter().step_by(width).copied());
        Random::new(0).shuffle(&mut column);
        let mut exchange = |inputs: &mut [f64]| {
            let own = inputs[input..].iter_mut().step_by(width);
            own.zip(&mut column).for_each(|(own, other)| std::mem::swap(own, other));
        };
        exchange(&mut self.inputs);
        let metrics = self.score(evaluator, false);
        exchange(&mut self.inputs);
        metrics
    }

    pub(super) fn score(&self, evaluator: &Evaluator, keeps_predictions: bool) -> Metrics {
        let mut metrics = Metrics::new(&evaluator.model().targets);
        for_each_prediction(evaluator, &self.inputs, |at, outputs, classes| {
            let row = self.rows[at];
            metrics.add_row(outputs, classes, self.data, row as usize);
            if keeps_predictions {
                metrics.predictions.offer(outputs, &[row], self.data.n_rows());
            }
        });
        metrics
    }
}
