//! Scores that need every row's probabilities at once: ROC AUC, calibration, and thresholds.

use rayon::prelude::*;

/// Probabilities fall into this many bins of equal width.
const BINS: usize = 10;

/// Each row's probabilities, its actual class and its weight.
#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Probabilities {
    values: Vec<f64>,
    rows: Vec<(usize, f64)>,
}

/// How well probabilities tell the rows of which something is true, the *positives*, from the rest.
#[derive(Debug, Clone)]
pub struct Ranking {
    /// One for each distinct probability, from the greatest down.
    cuts: Vec<Cut>,
}

/// The rows that have at least some probability.
#[derive(Debug, Clone, Copy, Default)]
struct Cut {
    probability: f64,
    rows: usize,
    /// Weights.
    positives: f64,
    negatives: f64,
}

/// What follows from taking the rows from some probability up as positive.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Rates {
    /// The share of the taken rows that are positive.
    pub precision: f64,
    /// The share of the positive rows that are taken.
    pub recall: f64,
    /// The share of the other rows that are taken.
    pub false_positive_rate: f64,
}

/// The rows whose probability is in a range.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct CalibrationBin {
    /// The range, which holds its upper end. The first also holds 0.
    pub range: [f64; 2],
    /// How many rows there are, whatever they weigh.
    pub rows: usize,
    /// Their mean probability.
    pub predicted: f64,
    /// The share of them that are positive.
    pub actual: f64,
}

impl Probabilities {
    pub(super) fn add(&mut self, probabilities: &[f64], actual: usize, weight: f64) {
        if weight > 0.0 {
            self.values.extend_from_slice(probabilities);
            self.rows.push((actual, weight));
        }
    }

    pub(super) fn merge(&mut self, other: &Self) {
        self.values.extend_from_slice(&other.values);
        self.rows.extend_from_slice(&other.rows);
    }

    /// Ranks each row by its probability of the class that `class` picks from its probabilities.
    pub(super) fn ranking(&self, class: impl Fn(&[f64]) -> usize) -> Ranking {
        let width = self.values.len().checked_div(self.rows.len()).unwrap_or(1);
        // A weight's sign says whether the row is positive.
        let signed = |(probabilities, &(actual, weight)): (&[f64], &(usize, f64))| {
            let class = class(probabilities);
            (probabilities[class] + 0.0, if class == actual { weight } else { -weight })
        };
        let mut rows = Vec::from_iter(self.values.chunks(width).zip(&self.rows).map(signed));
        rows.par_sort_unstable_by(|a, b| b.0.total_cmp(&a.0));

        let mut cut = Cut::default();
        let cuts = rows.chunk_by(|a, b| a.0 == b.0).map(|tied| {
            (cut.probability, cut.rows) = (tied[0].0, cut.rows + tied.len());
            for (_, weight) in tied {
                cut.positives += weight.max(0.0);
                cut.negatives -= weight.min(0.0);
            }
            cut
        });
        Ranking { cuts: cuts.collect() }
    }
}

impl Ranking {
    /// Each cut, after the one before it.
    fn steps(&self) -> impl Iterator<Item = (Cut, Cut)> {
        let cuts = self.cuts.iter().copied();
        std::iter::once(Cut::default()).chain(cuts.clone()).zip(cuts)
    }

    fn all(&self) -> Cut {
        self.cuts.last().copied().unwrap_or_default()
    }

    /// The area under the ROC curve: the chance that a positive row has a greater probability
    /// than another row, with a tie counting half. NaN unless there are rows of both kinds.
    pub fn roc_auc(&self) -> f64 {
        let Cut { positives, negatives, .. } = self.all();
        let area = |(before, cut): (Cut, Cut)| {
            let height = before.positives.midpoint(cut.positives) / positives;
            height * ((cut.negatives - before.negatives) / negatives)
        };
        self.steps().map(area).reduce(|sum, more| sum + more).unwrap_or(f64::NAN)
    }

    /// The rates when rows are taken from this probability up.
    pub fn at(&self, threshold: f64) -> Rates {
        let taken = self.cuts.partition_point(|cut| cut.probability >= threshold);
        self.rates(self.cuts[..taken].last().copied().unwrap_or_default())
    }

    /// Each distinct probability, from the greatest down, with the rates at it.
    pub fn curve(&self) -> impl Iterator<Item = (f64, Rates)> {
        self.cuts.iter().map(|&cut| (cut.probability, self.rates(cut)))
    }

    fn rates(&self, Cut { positives, negatives, .. }: Cut) -> Rates {
        Rates {
            precision: positives / (positives + negatives),
            recall: positives / self.all().positives,
            false_positive_rate: negatives / self.all().negatives,
        }
    }

    /// Those tenths of the range from 0 to 1 that hold any row, ascending.
    pub fn calibration(&self) -> Vec<CalibrationBin> {
        let edge = |at: usize| at as f64 / BINS as f64;
        let (mut sums, mut bin) = ([(0, 0.0, 0.0, 0.0); BINS], BINS - 1);
        for (before, cut) in self.steps() {
            while bin > 0 && cut.probability <= edge(bin) {
                bin -= 1;
            }
            let positives = cut.positives - before.positives;
            let weight = positives + (cut.negatives - before.negatives);
            let sum = &mut sums[bin];
            sum.0 += cut.rows - before.rows;
            (sum.1, sum.2, sum.3) =
                (sum.1 + weight, sum.2 + weight * cut.probability, sum.3 + positives);
        }
        let filled = sums.into_iter().enumerate().filter(|(_, sum)| sum.1 > 0.0);
        let bin = |(at, (rows, weight, predicted, positives)): (usize, (usize, f64, f64, f64))| {
            let range = [edge(at), edge(at + 1)];
            CalibrationBin {
                range,
                rows,
                predicted: predicted / weight,
                actual: positives / weight,
            }
        };
        filled.map(bin).collect()
    }
}
