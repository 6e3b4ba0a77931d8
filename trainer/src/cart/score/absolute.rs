//! Absolute error. A Fenwick tree over the targets' ranks gives a side's median in O(log n).

use super::{Gain, Scorer, Summary, Value, Weights, weight_of};

/// A weight, and a weighted sum of the target.
type Sums = [f64; 2];

fn plus(a: Sums, b: Sums) -> Sums {
    [a[0] + b[0], a[1] + b[1]]
}

fn minus(a: Sums, b: Sums) -> Sums {
    [a[0] - b[0], a[1] - b[1]]
}

#[derive(Debug, Clone)]
pub(crate) struct AbsoluteError<'a> {
    targets: &'a [&'a [f64]],
    row_weights: Weights<'a>,
    weights: Vec<f64>,
    ranked: Vec<RankedTarget>,
    order: Vec<(f64, u32)>,
    error: f64,
    largest_step: f64,
}

/// One target within one node.
#[derive(Debug, Clone, Default)]
struct RankedTarget {
    median: f64,
    /// The distinct values less the median, ascending.
    values: Vec<f64>,
    /// Each row's position in `values`.
    ranks: Vec<u32>,
    /// The sums over the rows below each rank, and at the end over all of them.
    below: Vec<Sums>,
}

/// One target's rows on the left.
#[derive(Debug, Clone, Default)]
pub(crate) struct LeftRows {
    fenwick: Vec<Sums>,
    total: Sums,
}

impl RankedTarget {
    /// Ranks `(value, position)` pairs that are in ascending order.
    fn fill(&mut self, order: &[(f64, u32)], weights: &[f64]) {
        self.median = median(order, weights);
        self.ranks.resize(order.len(), 0);
        self.values.clear();
        self.below.clear();
        let mut sums = [0.0; 2];
        for run in order.chunk_by(|a, b| a.0 == b.0) {
            let value = run[0].0 - self.median;
            self.below.push(sums);
            for &(_, at) in run {
                self.ranks[at as usize] = self.values.len() as u32;
                sums = plus(sums, [weights[at as usize], weights[at as usize] * value]);
            }
            self.values.push(value);
        }
        self.below.push(sums);
    }

    /// The median and error of the rows that sum to `total`.
    /// `span(start, end)` gives their sums over one Fenwick node's ranks.
    fn side(&self, total: Sums, span: impl Fn(usize, usize) -> Sums, upper: bool) -> (f64, f64) {
        let half = total[0] + if upper { 1.0 } else { 0.0 };
        let (mut rank, mut below) = (0, [0.0; 2]);
        for step in (0..=self.values.len().ilog2()).rev().map(|bit| 1 << bit) {
            if rank + step < self.values.len() {
                let more = plus(below, span(rank, rank + step));
                if 2.0 * more[0] < half {
                    (rank, below) = (rank + step, more);
                }
            }
        }
        let median = self.values[rank];
        (median, median * (2.0 * below[0] - total[0]) - (2.0 * below[1] - total[1]))
    }

    /// The lower or upper median of each side, with its error.
    fn sides(&self, left: &LeftRows, upper: bool) -> [(f64, f64); 2] {
        let right = minus(self.below[self.values.len()], left.total);
        let on_right =
            |start, end| minus(minus(self.below[end], self.below[start]), left.fenwick[end]);
        [
            self.side(left.total, |_, end| left.fenwick[end], upper),
            self.side(right, on_right, upper),
        ]
    }
}

/// The weighted median. Where the weight divides evenly, it lies midway between two values.
fn median(order: &[(f64, u32)], weights: &[f64]) -> f64 {
    let mut excess: f64 = weights.iter().sum();
    for pair in order.windows(2) {
        excess -= 2.0 * weights[pair[0].1 as usize];
        if excess <= 0.0 {
            return if excess == 0.0 { pair[0].0.midpoint(pair[1].0) } else { pair[0].0 };
        }
    }
    order[order.len() - 1].0
}

impl<'a> AbsoluteError<'a> {
    pub(crate) fn new(targets: &'a [&'a [f64]], row_weights: Weights<'a>) -> Self {
        let (weights, order) = Default::default();
        let ranked = vec![RankedTarget::default(); targets.len()];
        Self { targets, row_weights, weights, ranked, order, error: 0.0, largest_step: 0.0 }
    }
}

impl Scorer for AbsoluteError<'_> {
    type Tally = Vec<LeftRows>;
    type Entry = usize;
    const IS_ADDITIVE: bool = false;

    fn open(&mut self, rows: &[u32], value: &mut Value) -> Summary {
        self.weights.clear();
        self.weights.extend(rows.iter().map(|&row| weight_of(self.row_weights, row)));
        let (mut error, mut ranges) = (0.0, 0.0);
        for (target, ranked) in self.targets.iter().zip(&mut self.ranked) {
            self.order.clear();
            self.order.extend(rows.iter().map(|&row| target[row as usize]).zip(0..));
            self.order.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
            ranked.fill(&self.order, &self.weights);
            value.push((value.len(), ranked.median));
            for (&rank, weight) in ranked.ranks.iter().zip(&self.weights) {
                error += weight * ranked.values[rank as usize].abs();
            }
            ranges += ranked.values[ranked.values.len() - 1] - ranked.values[0];
        }
        self.error = error;
        self.largest_step = ranges * self.weights.iter().copied().fold(0.0, f64::max);
        let weight: f64 = self.weights.iter().sum();
        Summary { weight, impurity: error / weight / self.targets.len() as f64, ceiling: error }
    }

    fn entry(&self, at: usize) -> usize {
        at
    }

    fn n_lanes(&self) -> usize {
        1 + self.targets.len()
    }

    /// Categories are ordered by their mean rank, which outliers cannot sway.
    fn lanes(&self, at: usize, mut add: impl FnMut(usize, f64)) {
        add(0, self.weights[at]);
        for (lane, ranked) in (1..).zip(&self.ranked) {
            add(lane, self.weights[at] * ranked.below[ranked.ranks[at] as usize][0]);
        }
    }

    fn clear(&self, tally: &mut Vec<LeftRows>) {
        tally.resize_with(self.ranked.len(), LeftRows::default);
        for (left, ranked) in tally.iter_mut().zip(&self.ranked) {
            left.fenwick.clear();
            left.fenwick.resize(ranked.values.len(), [0.0; 2]);
            left.total = [0.0; 2];
        }
    }

    fn add(&self, tally: &mut Vec<LeftRows>, at: usize) {
        for (left, ranked) in tally.iter_mut().zip(&self.ranked) {
            let rank = ranked.ranks[at] as usize;
            let sums = [self.weights[at], self.weights[at] * ranked.values[rank]];
            left.total = plus(left.total, sums);
            let mut end = rank + 1;
            while let Some(node) = left.fenwick.get_mut(end) {
                *node = plus(*node, sums);
                end += end & end.wrapping_neg();
            }
        }
    }

    fn add_bin(&self, _: &mut Vec<LeftRows>, _: &[f64]) {
        unreachable!("medians are not additive");
    }

    fn largest_step(&self) -> Option<f64> {
        Some(self.largest_step)
    }

    fn gain(&self, tally: &Vec<LeftRows>) -> Gain {
        let sides = tally.iter().zip(&self.ranked).map(|(left, ranked)| ranked.sides(left, false));
        Gain::of(self.error - sides.map(|[left, right]| left.1 + right.1).sum::<f64>())
    }

    fn side_values(&self, tally: &Vec<LeftRows>) -> [f64; 2] {
        let ranked = &self.ranked[0];
        let [lower, upper] = [false, true].map(|upper| ranked.sides(&tally[0], upper));
        [0, 1].map(|side| ranked.median + lower[side].0.midpoint(upper[side].0))
    }
}
