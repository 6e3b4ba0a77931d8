//! What follows from the raw scores of some rows.

use crate::Model;

/// The result of [`Evaluator::evaluate`](crate::Evaluator::evaluate). Each method gives its
/// numbers row after row.
#[derive(Debug, Clone)]
pub struct Predictions<'m> {
    model: &'m Model,
    raw: Vec<f64>,
}

impl<'m> Predictions<'m> {
    pub(super) fn new(model: &'m Model, raw: Vec<f64>) -> Self {
        Self { model, raw }
    }

    /// The scores before the link: [`Model::n_scores`] for each row.
    pub fn raw(&self) -> &[f64] {
        &self.raw
    }

    /// The values or, for a classifier, the probabilities: [`Model::n_outputs`] for each row.
    pub fn outputs(&self) -> Vec<f64> {
        let mut scores = vec![0.0; self.model.n_scores()];
        let mut outputs =
            Vec::with_capacity(self.raw.len() / scores.len() * self.model.n_outputs());
        for raw in self.raw.chunks_exact(scores.len()) {
            scores.copy_from_slice(raw);
            self.model.link_scores(&mut scores, &mut outputs);
        }
        outputs
    }

    /// The index of the class: one for each target of each row, and zero for a numeric target.
    pub fn classes(&self) -> Vec<usize> {
        let rows = self.raw.chunks_exact(self.model.n_scores());
        rows.flat_map(|raw| self.model.classes_of(raw)).collect()
    }
}
