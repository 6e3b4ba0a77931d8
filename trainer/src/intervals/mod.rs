//! From predictions of held-out rows to the summary of errors that gives intervals.

mod factors;
mod spread;

use rayon::prelude::*;
use treeforge_model::HeldOutErrors;

use crate::problem::Problem;
use crate::support::random::Random;

/// About the most rows that are summarised. With these, coverage is known to within 0.2%.
const MOST_ROWS: usize = 30_000;
/// With many targets fewer rows are, so that the sample stays within this many numbers.
const MOST_VALUES: usize = 1 << 23;
/// An extreme value that this many rows share, and this share of all, is a limit of the target.
const ROWS_AT_A_LIMIT: usize = 5;
const SHARE_AT_A_LIMIT: f64 = 0.01;

/// A sample of held-out rows, and what was predicted for their numeric targets.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Predictions {
    rows: Vec<u32>,
    /// Row after row, one for each target.
    values: Vec<f64>,
}

/// What is known of the rows that were predicted.
pub(crate) struct Truth<'a> {
    /// Every row whose targets are known, in the sample or not.
    pub(crate) rows: &'a [u32],
    /// Takes a row and a target.
    pub(crate) value: &'a (dyn Fn(usize, usize) -> f64 + Sync),
    pub(crate) weight: &'a (dyn Fn(usize) -> f64 + Sync),
    /// Rows that share this are not independent: a group, or a row and its copies.
    pub(crate) unit: &'a (dyn Fn(usize) -> u32 + Sync),
}

/// One row's error on one target.
#[derive(Debug, Clone, Copy)]
struct Miss {
    predicted: f64,
    /// The truth, less the prediction.
    error: f64,
    weight: f64,
}

/// Whether a row is in the sample of `among` rows. A hash decides, as tables can be periodic.
#[inline]
fn is_sampled(row: u32, among: usize, targets: usize) -> bool {
    let most = MOST_ROWS.min(MOST_VALUES / targets);
    among <= most || Random::new(row.into()).below(among) < most
}

impl Predictions {
    /// Those of `rows` that [`Predictions::offer`] would keep.
    #[cfg(feature = "table")]
    pub(crate) fn sample_of(rows: &[u32], among: usize, targets: usize) -> Vec<u32> {
        rows.iter().copied().filter(|&row| is_sampled(row, among, targets)).collect()
    }

    /// Keeps these values for some of `rows`: fewer, the more rows they are `among`.
    #[inline]
    pub(crate) fn offer(&mut self, values: &[f64], rows: &[u32], among: usize) {
        for &row in rows.iter().filter(|&&row| is_sampled(row, among, values.len())) {
            self.rows.push(row);
            self.values.extend_from_slice(values);
        }
    }

    pub(crate) fn extend(&mut self, more: &Self) {
        self.rows.extend_from_slice(&more.rows);
        self.values.extend_from_slice(&more.values);
    }

    /// [`Predictions::errors`], for rows of the problem's own data.
    pub(crate) fn errors_in(&self, problem: &Problem) -> Vec<HeldOutErrors> {
        let data = problem.data;
        if self.rows.is_empty() {
            return Vec::new();
        }
        self.errors(&Truth {
            rows: &data.rows_with_weight(),
            value: &|row, target| data.targets()[target].get(row),
            weight: &|row| data.weight(row),
            unit: &|row| data.groups().map_or(problem.copies.original(row) as u32, |all| all[row]),
        })
    }

    /// Each target's summary, or none if no row in the sample has weight.
    pub(crate) fn errors(&self, truth: &Truth) -> Vec<HeldOutErrors> {
        // By row, so that the order in which they were predicted leaves no trace.
        let mut sample = Vec::from_iter(self.rows.iter().map(|&row| row as usize).zip(0_usize..));
        sample.retain(|&(row, _)| (truth.weight)(row) > 0.0);
        sample.par_sort_unstable();
        if sample.is_empty() {
            return Vec::new();
        }
        let heaviest = sample.iter().map(|&(row, _)| (truth.weight)(row)).fold(0.0, f64::max);
        let weight = |row| ((truth.weight)(row) / heaviest).max(f64::MIN_POSITIVE);
        let rows =
            independent_rows(sample.iter().map(|&(row, _)| ((truth.unit)(row), weight(row))));

        let targets = self.values.len() / self.rows.len();
        let summarise = |target| {
            let miss = |&(row, at): &(usize, usize)| {
                let predicted = self.values[at * targets + target];
                Miss {
                    predicted,
                    error: (truth.value)(row, target) - predicted,
                    weight: weight(row),
                }
            };
            let values = truth.rows.iter().map(|&row| (truth.value)(row as usize, target));
            let whole_numbers = values.clone().all(|value| value.fract() == 0.0);
            let (spreads, scores) = spread::fit(sample.iter().map(miss).collect(), whole_numbers);
            let factors = factors::by_level(scores, rows);
            HeldOutErrors { rows, spreads, factors, range: range(values), whole_numbers }
        };
        (0..targets).into_par_iter().map(summarise).collect()
    }
}

/// Kish's effective sample size, over the total weight of each unit.
fn independent_rows(rows: impl Iterator<Item = (u32, f64)>) -> usize {
    let mut rows = Vec::from_iter(rows);
    rows.sort_by_key(|&(unit, _)| unit);
    let units =
        rows.chunk_by(|a, b| a.0 == b.0).map(|own| own.iter().map(|row| row.1).sum::<f64>());
    let (total, squares) = (units.clone().sum::<f64>(), units.map(|x| x * x).sum::<f64>());
    (total * total / squares).round() as usize
}

/// What a target cannot pass: an extreme on which rows pile up, as on the ends of a scale, or else
/// zero if no value does.
fn range(values: impl ExactSizeIterator<Item = f64> + Clone) -> [f64; 2] {
    let many = ROWS_AT_A_LIMIT.max((SHARE_AT_A_LIMIT * values.len() as f64) as usize);
    let floor = |sign: f64| {
        let least = values.clone().map(|value| sign * value).fold(f64::INFINITY, f64::min);
        let is_limit = values.clone().filter(|value| sign * value == least).count() >= many;
        match least {
            _ if is_limit => sign * least + 0.0,
            0.0.. => 0.0,
            _ => sign * f64::NEG_INFINITY,
        }
    };
    [floor(1.0), floor(-1.0)]
}

/// The next number up that has four digits, which keeps the model file short.
fn shortened(x: f64) -> f64 {
    format!("{:.3e}", x * 1.000_6).parse().unwrap_or(x)
}
