//! What a tree has to beat: a constant, and a plain linear model, scored on the tree's folds.
//!
//! The linear model is ordinary least squares, with an indicator for each category and for each
//! column's missing values, and a date's parts as columns of their own. To classify, it fits one
//! indicator for each class, and the greatest wins.
//!
//! Its cost stays a small part of a tree's, because it uses:
//!
//! - at most 256 terms, and fewer on a small table, so that only the commonest categories get an indicator;
//! - of more than 128 numeric columns, the 64 that best follow the target in each fold;
//! - an even sample of about 100,000 rows to fit, though every held-out row is scored.
//!
//! ```
//! use treeforge_trainer::{Column, Dataset, Folds, baseline};
//!
//! let x: Vec<f64> = (0..50).map(f64::from).collect();
//! let y: Vec<f64> = x.iter().map(|x| 3.0 * x + 1.0).collect();
//! let data = Dataset::new(vec![Column::numbers("x", &x)], vec![Column::numbers("y", &y)])?;
//!
//! let scores = baseline::score(&data, &Folds::new(&data, 5, 0));
//! assert!(scores[0].linear.unwrap() < 1e-9 && scores[0].constant > 40.0);
//! # Ok::<(), treeforge_trainer::Error>(())
//! ```

mod give_away;
mod least_squares;
mod response;
mod scaled;
mod terms;
#[cfg(test)]
mod tests;

use std::ops::Range;

use rayon::prelude::*;

use crate::{Dataset, Folding, Folds, dates};
use least_squares::{Coefficients, NormalEquations};
use response::Response;
use terms::{Row, Terms};

const MOST_FITTED_ROWS: usize = 100_000;

/// The held-out error of the baselines for one target: the root mean squared error of a number,
/// or the share of rows that get the wrong class. Rows count by their weight.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Baseline {
    /// The error of always predicting the mean, or the commonest class.
    pub constant: f64,
    /// The error of the linear model; `None` with more than 32 classes.
    pub linear: Option<f64>,
}

impl Baseline {
    /// The features that give this target of `data` away, since it is a weighted sum of them.
    /// There are none unless the linear model is all but exact.
    pub fn given_away_by<'a>(&self, data: &'a Dataset, target: usize) -> Vec<&'a str> {
        let is_exact = self.linear.is_some_and(|linear| linear < give_away::EXACT * self.constant);
        let columns = if is_exact { give_away::columns(data, target) } else { Vec::new() };
        columns.into_iter().map(|at| data.features()[at].name.as_str()).collect()
    }
}

/// Cross-validates the baselines, giving one result for each target, or none without folds.
/// The result is the same at any thread count.
pub fn score(data: &Dataset, folds: &Folds) -> Vec<Baseline> {
    score_some(data, folds, 0..folds.count())
}

/// As [`score`], on the folds that are `used`.
pub(crate) fn score_some(data: &Dataset, folds: &Folds, used: Range<usize>) -> Vec<Baseline> {
    if used.is_empty() {
        return Vec::new();
    }
    let data = &*dates::with_parts(data);
    let response = Response::new(data);
    let parts = Partition::new(folds);
    let terms = Terms::new(data);
    let sum = |terms: &Terms, rows: &[usize]| sum_rows(data, terms, &response, rows);
    // Unless each fold chooses its own columns, a part is summed once for all the folds.
    let part_sums: Option<Vec<NormalEquations>> =
        terms.all_fit().then(|| parts.samples.par_iter().map(|rows| sum(&terms, rows)).collect());

    let errors: Vec<Errors> = used
        .into_par_iter()
        .map(|fold| {
            let (terms, sums) = if let Some(part_sums) = &part_sums {
                let mut sums = sum(&terms, &[]);
                parts.training(fold).for_each(|part| sums.add(&part_sums[part]));
                (terms.clone(), sums)
            } else {
                let rows = parts.training_sample(fold);
                let terms = terms.screened(&response, &rows);
                let sums = sum(&terms, &rows);
                (terms, sums)
            };
            let constants = response.constants(parts.training(fold).map(|at| &parts.rows[at]));
            Errors::new(data, &terms, &response, &sums.solve(), &constants, parts.held_out(fold))
        })
        .collect();

    let weight: f64 = errors.iter().map(|fold| fold.weight).sum();
    let result = |target: usize| {
        let error = |which: usize| {
            let loss: f64 = errors.iter().map(|fold| fold.losses[target][which]).sum();
            response.error(target, loss / weight)
        };
        let linear = Some(error(1)).filter(|error| response.is_fitted(target) && error.is_finite());
        Baseline { constant: error(0), linear }
    };
    (0..data.targets().len()).map(result).collect()
}

/// The runs of rows that folds are made of.
struct Partition {
    rows: Vec<Vec<usize>>,
    /// The rows of each part that the linear model is fitted to.
    samples: Vec<Vec<usize>>,
    /// Whether there is a first part, which no fold holds out.
    in_time_order: bool,
}

impl Partition {
    fn new(folds: &Folds) -> Self {
        let in_time_order = folds.folding() == Folding::TimeOrdered;
        let mut rows: Vec<Vec<usize>> = (0..folds.count())
            .into_par_iter()
            .map(|at| folds.held_out_rows(at).collect())
            .collect();
        if in_time_order {
            rows.insert(0, folds.training_rows(0).collect());
        }
        let step = rows.iter().map(Vec::len).sum::<usize>().div_ceil(MOST_FITTED_ROWS);
        let samples = rows.iter().map(|rows| rows.iter().copied().step_by(step).collect());
        Self { samples: samples.collect(), rows, in_time_order }
    }

    fn training(&self, fold: usize) -> impl Iterator<Item = usize> {
        let parts = 0..self.rows.len();
        parts.filter(move |&part| if self.in_time_order { part <= fold } else { part != fold })
    }

    /// A smaller sample of a fold's training rows, for work that each fold does afresh.
    fn training_sample(&self, fold: usize) -> Vec<usize> {
        let rows = self.training(fold).flat_map(|part| &self.samples[part]).copied();
        let mut rows: Vec<usize> = rows.collect();
        rows.sort_unstable();
        let step = rows.len().div_ceil(MOST_FITTED_ROWS / 10).max(1);
        rows.into_iter().step_by(step).collect()
    }

    fn held_out(&self, fold: usize) -> &[usize] {
        &self.rows[fold + usize::from(self.in_time_order)]
    }
}

fn sum_rows(data: &Dataset, terms: &Terms, response: &Response, rows: &[usize]) -> NormalEquations {
    let mut sums = NormalEquations::new(terms.len(), response.width());
    let mut x = Row::default();
    for &row in rows {
        terms.read(row, &mut x);
        sums.add_row(&x, response.entries(row), data.weight(row));
    }
    sums
}

/// One fold's held-out weight and, for each target, the constant's and the linear model's loss.
struct Errors {
    weight: f64,
    losses: Vec<[f64; 2]>,
}

impl Errors {
    fn new(
        data: &Dataset,
        terms: &Terms,
        response: &Response,
        fit: &Coefficients,
        constants: &[f64],
        rows: &[usize],
    ) -> Self {
        let mut errors = Self { weight: 0.0, losses: vec![[0.0; 2]; constants.len()] };
        let (mut x, mut outputs) = (Row::default(), vec![0.0; response.width()]);
        for &row in rows {
            let weight = data.weight(row);
            terms.read(row, &mut x);
            fit.predict(&x, &mut outputs);
            errors.weight += weight;
            for (target, losses) in errors.losses.iter_mut().enumerate() {
                let guesses = [constants[target], response.guess(target, &outputs)];
                for (loss, guess) in losses.iter_mut().zip(guesses) {
                    *loss += weight * response.loss(target, row, guess);
                }
            }
        }
        errors
    }
}
