//! The weights of one tree's rows.

use crate::cart::score::{Weights, scale_for, whole};

/// Positive weights, scaled to whole numbers so that their sums are exact.
#[derive(Debug)]
pub(crate) struct ScaledWeights {
    /// By row of the data set.
    weights: Option<Vec<f64>>,
    /// The true weight of a scaled weight of 1.
    pub(super) unit: f64,
    /// The sum of the scaled weights.
    pub(super) total: f64,
}

impl ScaledWeights {
    pub(super) fn new(rows: &[u32], mut weights: Option<Vec<f64>>) -> Self {
        let (mut unit, mut total) = (1.0, rows.len() as f64);
        if let Some(weights) = &mut weights {
            let sum = |weights: &[f64]| rows.iter().map(|&row| weights[row as usize]).sum::<f64>();
            total = sum(weights);
            let scale = scale_for(total);
            let is_whole = |&row: &u32| whole(weights[row as usize]) == weights[row as usize];
            if scale < 1.0 || !rows.iter().all(is_whole) {
                weights.iter_mut().for_each(|weight| *weight = whole(*weight * scale).max(1.0));
                (unit, total) = (scale.recip(), sum(weights));
            }
        }
        Self { weights, unit, total }
    }

    pub(super) fn weights(&self) -> Weights<'_> {
        self.weights.as_deref()
    }
}
