//! The loss of one output, while all the others stand still.
//!
//! A class then has the logistic loss of its score less the log-sum-exp of the other classes, so
//! its gradients cost the same however many classes there are.

use crate::boost::gradients::{Gradients, Normalisers, normalise};
use crate::boost::lanes::LANES;
use crate::boost::objective::{Loss, Objective};
use crate::boost::rows::RowSet;
use crate::boost::threads::Threads;

type Lanes = Vec<[f32; LANES]>;

#[derive(Default)]
pub(super) struct OutputLoss {
    output: Option<(usize, Loss)>,
    truth: Lanes,
    /// What is taken from each score.
    rivals: Lanes,
    /// The scores that are on trial, less the rivals'.
    margins: Lanes,
    normalisers: Normalisers,
}

impl OutputLoss {
    /// Turns to an output. Until the next turn, only its scores may change.
    pub(super) fn on(
        &mut self,
        index: usize,
        objective: &Objective,
        scores: &mut [Lanes],
        threads: Threads,
    ) {
        if self.output.is_some_and(|(current, _)| current == index) {
            return;
        }
        let output = &objective.outputs[index];
        self.truth.clone_from(&objective.truths[output.target]);
        self.rivals.clear();
        self.rivals.resize(self.truth.len(), [0.0; LANES]);
        self.margins.resize(self.truth.len(), [0.0; LANES]);
        self.output = Some((index, output.loss));

        let Loss::Softmax { class } = output.loss else { return };
        let classes = &mut scores[index - class..][..objective.targets[output.target].n_scores()];
        if classes.len() == 1 {
            // The only class needs no trees.
            self.output = Some((index, Loss::Squared));
            return;
        }
        classes.swap(0, class);
        normalise(&classes[1..], &mut self.normalisers, threads);
        classes.swap(0, class);
        for (rivals, [greatest, factor]) in self.rivals.iter_mut().zip(&self.normalisers) {
            *rivals = std::array::from_fn(|lane| greatest[lane] - ln(factor[lane]));
        }
        self.truth.as_flattened_mut().iter_mut().for_each(|y| *y = f32::from(*y == class as f32));
        self.output = Some((index, Loss::Logistic));
    }

    /// For when other outputs have changed.
    pub(super) fn forget(&mut self) {
        self.output = None;
    }

    pub(super) fn loss(&self) -> Loss {
        self.output.map_or(Loss::Squared, |(_, loss)| loss)
    }

    /// Puts these scores on trial.
    pub(super) fn try_scores(&mut self, scores: &Lanes) {
        let rows = scores.as_flattened().iter().zip(self.rivals.as_flattened());
        let margins = self.margins.as_flattened_mut().iter_mut().zip(rows);
        margins.for_each(|(margin, (score, rivals))| *margin = score - rivals);
    }

    pub(super) fn margins(&mut self) -> &mut [f32] {
        self.margins.as_flattened_mut()
    }

    pub(super) fn residual(&self, row: usize) -> f32 {
        self.truth.as_flattened()[row] - self.margins.as_flattened()[row]
    }

    /// The gradients of the scores on trial.
    pub(super) fn gradients<'a>(
        &'a self,
        objective: &'a Objective,
        rows: &'a RowSet,
    ) -> Gradients<'a> {
        Gradients {
            loss: self.loss(),
            scores: &self.margins,
            truth: &self.truth,
            weights: objective.weights.as_deref(),
            normalisers: &self.normalisers,
            rows,
            subsample: 1.0,
            seed: 0,
        }
    }
}

/// The logarithm of a positive, normal number, to within 0.0002 and the same on every processor.
#[inline(always)]
fn ln(x: f32) -> f32 {
    let power = (x.to_bits() >> 23) as i32 - 127;
    let significand = f32::from_bits(x.to_bits() & 0x7f_ffff | 1_f32.to_bits());
    // ln(s) = 2 artanh((s - 1) / (s + 1))
    let z = (significand - 1.0) / (significand + 1.0);
    power as f32 * std::f32::consts::LN_2 + z * (2.0 + z * z * (2.0 / 3.0 + z * z * 0.4))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_logarithm_is_close() {
        for x in (1..5000).map(|k| 1.0 / k as f32) {
            assert!((super::ln(x) - x.ln()).abs() < 2e-4, "{x}");
        }
    }
}
