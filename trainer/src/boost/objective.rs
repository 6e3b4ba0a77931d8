//! What boosting lowers: a loss for each raw score, and the targets on the scale that it works in.
//!
//! Scores are `f32`, so a numeric target is first centred and scaled to about 1.

use rayon::prelude::*;
use treeforge_model::{Link, Precision, Quantile, Target, ensure};

use super::lanes::{LANES, padded};
use super::leaves::quantile;
use super::sums::power_of_two_below;
use crate::problem::Problem;
use crate::{Column, Criterion, Error};

/// The loss of one raw score `s`, for a truth `y`. Its derivatives are in `gradients`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Loss {
    /// `(s - y)² / 2`.
    Squared,
    /// `level * (y - s)` below the truth, and `(1 - level) * (s - y)` above it.
    Pinball { level: f64 },
    /// `e^s - y s`.
    Poisson,
    /// The log loss of two classes, where `s` is the log-odds of the second.
    Logistic,
    /// The log loss of a target that has a score for each class.
    Softmax { class: usize },
    /// The log loss of being in one of some drawn classes, where `s` is already the probability.
    /// It shapes a shared tree, and is no output's loss.
    Drawn,
}

/// One raw score of the model.
#[derive(Debug, Clone, Copy)]
pub(super) struct Output {
    /// The position of its target in the data.
    pub(super) target: usize,
    pub(super) loss: Loss,
    /// The model's raw score is `offset + scale * s`.
    pub(super) offset: f64,
    pub(super) scale: f64,
}

impl Output {
    /// The model's raw score.
    pub(super) fn raw(&self, score: f32) -> f64 {
        self.offset + self.scale * f64::from(score)
    }
}

pub(super) struct Objective {
    pub(super) outputs: Vec<Output>,
    /// For each target of the data, each row's scaled value or the index of its class.
    pub(super) truths: Vec<Vec<[f32; LANES]>>,
    /// Scaled to a mean of 1, so that no setting depends on their unit.
    pub(super) weights: Option<Vec<[f32; LANES]>>,
    pub(super) mean_weight: f64,
    /// The model's targets, link and precision of scores.
    pub(super) targets: Vec<Target>,
    pub(super) link: Link,
    pub(super) precision: Precision,
}

impl Objective {
    pub(super) fn new(problem: &Problem) -> Result<Self, Error> {
        let (data, rows) = (problem.data, problem.rows());
        let levels = problem.options.boosting.quantiles.as_deref().unwrap_or_default();
        let mut targets = data.model_targets();
        let link = match problem.criterion {
            _ if levels.len() > 1 => Link::Sorted,
            Criterion::Poisson => Link::Exp,
            _ if !data.is_classification() => Link::Identity,
            _ if targets.iter().all(|t| t.classes.len() == 2) => Link::Sigmoid { scale: 1.0 },
            _ => Link::Softmax,
        };
        if !levels.is_empty() {
            let is_one_number = targets.len() == 1 && !data.is_classification();
            ensure!(is_one_number, Options, "`quantiles` need one target, which holds numbers");
            targets = levels.iter().map(|&level| quantile_of(&targets[0].name, level)).collect();
        }

        let (mut outputs, mut truths) = (Vec::new(), Vec::new());
        for (target, column) in data.targets().iter().enumerate() {
            let (mut centre, mut spread) = (0.0, 1.0);
            let output = |loss| Output { target, loss, offset: 0.0, scale: 1.0 };
            match link {
                Link::Sigmoid { .. } => {
                    targets[target].cutoff = Some(0.0);
                    outputs.push(output(Loss::Logistic));
                }
                Link::Softmax => {
                    let classes = 0..targets[target].classes.len();
                    outputs.extend(classes.map(|class| output(Loss::Softmax { class })));
                }
                Link::Exp => {
                    spread = mean_count(column, &rows)?;
                    outputs.push(Output { offset: spread.ln(), ..output(Loss::Poisson) });
                }
                _ => {
                    (centre, spread) = centre_and_spread(column, &rows);
                    let losses = match problem.criterion {
                        _ if !levels.is_empty() => {
                            levels.iter().map(|&level| Loss::Pinball { level }).collect()
                        }
                        Criterion::AbsoluteError => vec![Loss::Pinball { level: 0.5 }],
                        _ => vec![Loss::Squared],
                    };
                    let scaled = |loss| Output { offset: centre, scale: spread, ..output(loss) };
                    outputs.extend(losses.into_iter().map(scaled));
                }
            }
            // Only a row without weight can be so far out, and zero times it must stay zero.
            let scaled = |row| ((column.get(row) - centre) / spread).clamp(-1e18, 1e18) as f32;
            truths.push(padded(data.n_rows(), scaled));
        }

        let mean_weight = problem.total_weight / rows.len() as f64;
        let weights = problem.weights.as_ref().map(|weights| {
            padded(weights.len(), |row| (weights[row] / mean_weight).max(1e-12) as f32)
        });
        // Sums in f32 err by a few millionths of their size, which must be little beside the spread.
        let fits_f32 = |output: &Output| {
            output.offset.abs() <= 100.0 * output.scale
                && (1e-20..1e20).contains(&output.scale)
                && (link != Link::Exp || output.offset.abs() < 40.0)
        };
        let precision = if outputs.iter().all(fits_f32) { Precision::F32 } else { Precision::F64 };
        Ok(Self { outputs, truths, weights, mean_weight, targets, link, precision })
    }

    pub(super) fn weight(&self, row: usize) -> f32 {
        self.weights.as_ref().map_or(1.0, |weights| weights.as_flattened()[row])
    }

    /// Whether every row has the same hessian, so that hessians count rows.
    pub(super) fn has_equal_hessians(&self) -> bool {
        self.weights.is_none() && matches!(self.link, Link::Identity | Link::Sorted)
    }

    /// For each output, the constant score with the least loss on these rows.
    pub(super) fn base_scores(&self, rows: impl Iterator<Item = usize> + Clone + Sync) -> Vec<f32> {
        let base_score = |output: &Output| {
            let truth = self.truths[output.target].as_flattened();
            let rows = rows.clone().map(|row| (truth[row], self.weight(row)));
            let mean = |of: &dyn Fn(f32) -> f32| {
                let (sum, total) = rows.clone().fold((0.0, 0.0), |(sum, total), (y, weight)| {
                    (sum + f64::from(of(y)) * f64::from(weight), total + f64::from(weight))
                });
                sum / total
            };
            // A class that these rows lack still gets a chance, of half a row.
            let least = || 0.5 / (rows.clone().count() + 1) as f64;
            let score = match output.loss {
                Loss::Squared | Loss::Drawn => mean(&|y| y),
                Loss::Pinball { level } => {
                    quantile(&mut Vec::from_iter(rows.clone()), level, self.weights.is_some())
                }
                Loss::Poisson => Some(mean(&|y| y)).filter(|&m| m > 0.0).unwrap_or_else(least).ln(),
                Loss::Logistic => {
                    let [first, second] = [mean(&|y| 1.0 - y), mean(&|y| y)]
                        .map(|share| if share > 0.0 { share } else { least() });
                    (second / first).ln()
                }
                Loss::Softmax { class } => {
                    let share = mean(&|y| f32::from(y == class as f32));
                    if share > 0.0 { share } else { least() }.ln()
                }
            };
            score as f32
        };
        self.outputs.par_iter().map(base_score).collect()
    }
}

fn quantile_of(column: &str, level: f64) -> Target {
    let quantile = Some(Quantile { column: column.to_owned(), level });
    Target { quantile, ..Target::regression(format!("{column}_q{level}")) }
}

fn mean_count(column: &Column, rows: &[u32]) -> Result<f64, Error> {
    let mean = rows.iter().map(|&row| column.get(row as usize)).sum::<f64>() / rows.len() as f64;
    let name = &column.name;
    ensure!(mean > 0.0, Data, "target {name:?}: the poisson criterion needs some value above 0");
    Ok(mean)
}

/// A value near the median, which an outlier cannot drag off, and a power of two near the mean
/// distance from it, by which scaling is exact.
pub(super) fn centre_and_spread(column: &Column, rows: &[u32]) -> (f64, f64) {
    let value = |&row: &u32| column.get(row as usize);
    let mut sample = Vec::from_iter(rows.iter().step_by(rows.len().div_ceil(1000)).map(value));
    sample.sort_by(f64::total_cmp);
    let centre = sample[sample.len() / 2];
    let distance = rows.iter().map(|row| (value(row) - centre).abs()).sum::<f64>();
    let spread = distance / rows.len() as f64;
    // A constant target gets a tiny spread, and with it f64 scores, which hold it exactly.
    (centre, power_of_two_below(spread.max(1e-300)))
}
