//! The rows that judge a run of boosting, and their scores.

use treeforge_model::Model;

use super::booster::Prepared;
use super::lanes::LANES;
use super::objective::Loss;
use super::rows::RowSet;
use crate::Method;
use crate::metrics::Metrics;
use crate::problem::Problem;

/// With this many held-out rows, more folds would cost time and seldom change the choice.
const ENOUGH_ROWS: usize = 4_000;
/// A part keeps this many times fewer predictions for intervals than a whole table would.
const SAMPLE_THINNING: usize = 6;

/// The ways in which rows are held out, each of which takes a run of its own.
pub(super) struct HeldOut {
    pub(super) folds: Vec<Fold>,
    pub(super) method: Method,
    /// The rows of the final fit.
    pub(super) final_rows: usize,
}

pub(super) struct Fold {
    pub(super) training: RowSet,
    /// The held-out rows. Each part is reported at the choice that all the other parts make.
    pub(super) parts: Vec<Vec<u32>>,
}

impl HeldOut {
    /// `None` if the rows or groups are too few.
    pub(super) fn from_folds(problem: &Problem) -> Option<Self> {
        let (folds, method) = problem.enough_folds(ENOUGH_ROWS, 1);
        let has_folds = !folds.is_empty();
        let (rows, is_alone) = (problem.data.n_rows(), folds.len() == 1);
        let folds =
            folds.into_iter().map(|fold| Fold::new(&fold.training, fold.held_out, rows, is_alone));
        has_folds.then(|| Self { folds: folds.collect(), method, final_rows: problem.rows().len() })
    }
}

impl Fold {
    /// A fold that `is_alone` has two parts, so that each can choose for the other.
    pub(super) fn new(
        training: &[u32],
        mut held_out: Vec<u32>,
        rows: usize,
        is_alone: bool,
    ) -> Self {
        let half = (is_alone && held_out.len() > 1).then(|| held_out.split_off(held_out.len() / 2));
        Self {
            training: RowSet::new(training, rows),
            parts: [held_out].into_iter().chain(half).collect(),
        }
    }
}

/// Weighted sums of rows' losses.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Losses {
    sum: f64,
    squares: f64,
    weight: f64,
    squared_weights: f64,
}

impl Losses {
    pub(super) fn plus(self, other: Self) -> Self {
        Self {
            sum: self.sum + other.sum,
            squares: self.squares + other.squares,
            weight: self.weight + other.weight,
            squared_weights: self.squared_weights + other.squared_weights,
        }
    }

    pub(super) fn mean(self) -> f64 {
        if self.weight > 0.0 { self.sum / self.weight } else { 0.0 }
    }

    pub(super) fn standard_error(self) -> f64 {
        let variance = self.squares / self.weight - self.mean() * self.mean();
        // `max` drops the NaN of no weight.
        (variance * self.squared_weights / (self.weight * self.weight)).max(0.0).sqrt()
    }
}

/// How well a run predicts some held-out rows.
pub(super) struct Score {
    /// By the loss and weights that boosting lowers.
    pub(super) losses: Losses,
    pub(super) metrics: Metrics,
}

impl Score {
    /// `outline` turns the run's `scores` into predictions.
    pub(super) fn new(
        prepared: &Prepared,
        outline: &Model,
        scores: &[Vec<[f32; LANES]>],
        rows: &[u32],
    ) -> Self {
        Self::observing(prepared, outline, scores, rows, |_, _| {})
    }

    /// As [`Score::new`], and `observe` is given each row and its prediction.
    pub(super) fn observing(
        prepared: &Prepared,
        outline: &Model,
        scores: &[Vec<[f32; LANES]>],
        rows: &[u32],
        mut observe: impl FnMut(usize, &[f64]),
    ) -> Self {
        let Prepared { problem, objective, .. } = prepared;
        let (mut losses, mut metrics) = (Losses::default(), Metrics::new(&outline.targets));
        let (mut raw, mut classes, mut outputs) = (vec![], vec![], vec![]);
        // Every checkpoint keeps a sample, so each is a small one.
        let among = rows.len() * SAMPLE_THINNING;
        let takes_intervals = outline.check_takes_intervals().is_ok();
        for row in rows.iter().map(|&row| row as usize) {
            raw.clear();
            let own = objective.outputs.iter().zip(scores);
            raw.extend(own.map(|(output, scores)| output.raw(scores.as_flattened()[row])));
            classes.clear();
            classes.extend(outline.classes_of(&raw));
            outputs.clear();
            outline.link_scores(&mut raw, &mut outputs);
            observe(row, &outputs);
            metrics.add_row(&outputs, &classes, problem.data, row);
            if takes_intervals {
                metrics.predictions.offer(&outputs, &[row as u32], among);
            }

            let loss = loss(prepared, &outputs, row);
            let weight = problem.weight(row) / objective.mean_weight;
            let (sum, squared_weights) = (weight * loss, weight * weight);
            losses = losses.plus(Losses { sum, squares: sum * loss, weight, squared_weights });
        }
        Self { losses, metrics }
    }
}

/// One row's mean loss over the model's targets. Several columns are each put on their own scale.
fn loss(prepared: &Prepared, mut predicted: &[f64], row: usize) -> f64 {
    let Prepared { problem, objective, .. } = prepared;
    let mut sum = 0.0;
    // Quantiles share one truth.
    let truths = problem.data.truth(row).cycle();
    for (at, (target, truth)) in objective.targets.iter().zip(truths).enumerate() {
        let own = predicted.split_off(..target.n_outputs()).unwrap_or_default();
        let output = &objective.outputs[at];
        let scale = if objective.truths.len() > 1 { output.scale } else { 1.0 };
        sum += match (output.loss, &target.quantile) {
            (Loss::Logistic | Loss::Softmax { .. }, _) => {
                -own[truth as usize].max(f64::EPSILON).ln()
            }
            (_, Some(quantile)) => quantile.loss(own[0], truth),
            _ => problem.criterion.loss(own[0] / scale, truth / scale),
        };
    }
    sum / objective.targets.len() as f64
}
