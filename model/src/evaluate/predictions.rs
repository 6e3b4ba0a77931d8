//! What follows from the raw scores of some rows.

use crate::{Link, Model};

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
        let mut outputs = vec![0.0; self.n_rows() * self.model.n_outputs()];
        write_outputs(self.model, &mut self.raw.clone(), &mut Vec::new(), &mut outputs);
        outputs
    }

    /// The index of the class: one for each target of each row, and zero for a numeric target.
    pub fn classes(&self) -> Vec<usize> {
        let mut classes = vec![0; self.n_rows() * self.model.targets.len()];
        write_classes(self.model, &mut self.raw.clone(), &mut Vec::new(), &mut classes);
        classes
    }

    fn n_rows(&self) -> usize {
        self.raw.len() / self.model.n_scores()
    }
}

/// Links some rows' raw scores, which it overwrites, as it does `spare`.
#[inline]
pub(super) fn write_outputs(model: &Model, raw: &mut [f64], spare: &mut Vec<f64>, out: &mut [f64]) {
    let links_each_score = model.calibration.is_empty()
        && !matches!(model.link, Link::Softmax | Link::Sorted | Link::MeanAndVariance);
    if links_each_score && out.len() == raw.len() {
        model.apply_link(raw);
        out.copy_from_slice(raw);
    } else if links_each_score && model.n_scores() == 1 {
        // Two classes share the score.
        model.apply_link(raw);
        for (pair, &second) in out.as_chunks_mut().0.iter_mut().zip(&*raw) {
            *pair = [model.score_precision.round(1.0 - second), second];
        }
    } else {
        spare.clear();
        raw.chunks_exact_mut(model.n_scores()).for_each(|raw| model.link_scores(raw, spare));
        out.copy_from_slice(spare);
    }
}

/// The same, for classes.
#[inline]
pub(super) fn write_classes(
    model: &Model,
    raw: &mut [f64],
    spare: &mut Vec<f64>,
    out: &mut [usize],
) {
    let rows = raw.chunks_exact_mut(model.n_scores());
    for (raw, out) in rows.zip(out.chunks_exact_mut(model.targets.len())) {
        if model.calibration.is_empty() {
            for ((target, scores), class) in model.target_scores().zip(out) {
                *class = target.class_of(&raw[scores]);
            }
            continue;
        }
        spare.clear();
        model.link_scores(raw, spare);
        let mut rest = &spare[..];
        for (target, class) in model.targets.iter().zip(out) {
            let probabilities;
            (probabilities, rest) = rest.split_at(target.n_outputs());
            *class = target.decide(probabilities);
        }
    }
}
