//! The baselines, on the very rows that boosting held out.

use std::ops::Range;

use treeforge_model::Quantile;

use super::leaves::quantile;
use super::objective::centre_and_spread;
use super::validation::Joined;
use crate::baseline::{self, Baseline};
use crate::problem::Problem;
use crate::{Dataset, Folds, Method, Trainer};

impl Trainer {
    /// The baselines for each of the model's targets, on the rows that `method` held out when
    /// these options were fitted to `data`. There are none if the options do not suit the data.
    ///
    /// For a quantile, the constant is that quantile of the training rows, and its error is the
    /// pinball loss.
    pub(crate) fn baselines(&self, data: &Dataset, method: Method) -> Vec<Baseline> {
        let score = |data: &Dataset, folds: &Folds, last: usize| {
            let used = folds.count().saturating_sub(last)..folds.count();
            let Some(levels) = &self.boosting.quantiles else {
                return baseline::score_some(data, folds, used);
            };
            let constant = |&level: &f64| constant_quantile(data, folds, used.clone(), level);
            levels
                .iter()
                .map(|level| Baseline { constant: constant(level), linear: None })
                .collect()
        };
        match (method, &self.validation) {
            (Method::Validation, Some(validation)) => Problem::new(self, data)
                .and_then(|problem| Joined::new(&problem, validation))
                .map(|both| score(&both.data, &Folds::after(&both.data, data.n_rows()), 1))
                .unwrap_or_default(),
            (Method::SomeFolds { folds, .. }, _) => score(data, &self.folds_of(data), folds),
            _ => score(data, &self.folds_of(data), usize::MAX),
        }
    }
}

/// The held-out pinball loss of each fold's own quantile.
fn constant_quantile(data: &Dataset, folds: &Folds, used: Range<usize>, level: f64) -> f64 {
    let (column, target) = (&data.targets()[0], Quantile { column: String::new(), level });
    let (centre, spread) = centre_and_spread(column, &data.rows_with_weight());
    let mean_weight = data.weights().map_or(1.0, |all| all.iter().sum::<f64>() / all.len() as f64);
    let scaled = |row| {
        (((column.get(row) - centre) / spread) as f32, (data.weight(row) / mean_weight) as f32)
    };
    let (mut loss, mut weight) = (0.0, 0.0);
    for fold in used {
        let mut training = Vec::from_iter(folds.training_rows(fold).map(scaled));
        let guess = centre + spread * quantile(&mut training, level, data.weights().is_some());
        for row in folds.held_out_rows(fold) {
            loss += data.weight(row) * target.loss(guess, column.get(row));
            weight += data.weight(row);
        }
    }
    loss / weight
}
