//! How the size of large errors, on each side, changes with the prediction.
//!
//! Rows are cut into bands by their prediction. Each band gives a point, and straight lines join
//! the points. A row's *score* is its error divided by the spread on that side.

use rayon::prelude::*;
use treeforge_model::{HeldOutErrors, Spread};

use super::{Miss, shortened};

/// Fewer rows show no shape, and get one spread for every prediction and both sides.
const FEWEST_ROWS: usize = 100;
/// A band has about this many times the square root of all the rows.
const BAND_ROWS: usize = 6;
const MOST_BANDS: usize = 16;
/// A side's spread is the mean error between these shares of the weight, counted from that side.
/// That is near the end of a 90% interval, and leaves outliers out.
const TAIL: [f64; 2] = [0.01, 0.13];
/// No side's spread is less than this share of the other's, or of the median error.
const LEAST_SHARE: f64 = 0.02;
/// The rows are dealt into this many parts, and each is scored by the spreads of the others.
const PARTS: usize = 5;

/// Rows of like predictions, each with its part, by ascending error.
struct Band {
    prediction: f64,
    rows: Vec<(Miss, usize)>,
}

/// The spreads, and each row's score and weight.
pub(super) fn fit(misses: Vec<Miss>, whole_numbers: bool) -> (Vec<Spread>, Vec<[f64; 2]>) {
    let least = least_spread(&misses);
    let mut rows = Vec::from_iter(misses.into_iter().zip((0..PARTS).cycle()));
    rows.par_sort_by(|a, b| a.0.predicted.total_cmp(&b.0.predicted));
    let bands = bands(&rows, least);
    let ends = [rows[0].0.predicted, rows[rows.len() - 1].0.predicted];
    let without = |part| {
        if rows.len() < FEWEST_ROWS {
            let size = shortened(least / LEAST_SHARE);
            return vec![Spread { prediction: bands[0].prediction, below: size, above: size }];
        }
        let points = bands.iter().map(|band| band.spread(part, least));
        extended(points.collect(), ends, least)
    };

    let others = Vec::from_iter((0..PARTS).map(|part| without(Some(part))));
    let reach = if whole_numbers { HeldOutErrors::ROUNDING_REACH } else { 0.0 };
    let score = |&(Miss { predicted, error, weight }, part): &(Miss, usize)| {
        let spread = spread_at(&others[part], predicted, error);
        [if error.abs() <= reach { 0.0 } else { error.abs() / spread }, weight]
    };
    (without(None), rows.par_iter().map(score).collect())
}

/// Keeps every score finite, even where a band has no error at all.
fn least_spread(misses: &[Miss]) -> f64 {
    let mut sizes = Vec::from_iter(misses.iter().map(|miss| miss.error.abs()).filter(|&x| x > 0.0));
    if sizes.is_empty() {
        return 1.0;
    }
    let (greatest, middle) = (sizes.iter().copied().fold(0.0, f64::max), sizes.len() / 2);
    let median = *sizes.select_nth_unstable_by(middle, f64::total_cmp).1;
    (LEAST_SHARE * median).max(1e-12 * greatest).max(f64::MIN_POSITIVE)
}

/// Whether two predictions are far enough apart for a line between them to have a finite slope.
fn are_apart(low: f64, high: f64, least: f64) -> bool {
    high - low > 1e-6 * least
}

/// `rows` ascend by prediction. Equal predictions stay in one band.
fn bands(mut rows: &[(Miss, usize)], least: f64) -> Vec<Band> {
    let size = rows.len() / (rows.len().isqrt() / BAND_ROWS).clamp(1, MOST_BANDS);
    let mut bands = Vec::new();
    while !rows.is_empty() {
        let is_cut = |&at: &usize| are_apart(rows[at - 1].0.predicted, rows[at].0.predicted, least);
        let end = (size..rows.len().saturating_sub(size / 2)).find(is_cut).unwrap_or(rows.len());
        let own = rows.split_off(..end).unwrap_or_default().to_vec();
        let prediction = own[own.len() / 2].0.predicted;
        bands.push(Band { prediction, rows: own });
    }
    bands.par_iter_mut().for_each(|band| band.rows.sort_by(|a, b| a.0.error.total_cmp(&b.0.error)));
    bands
}

impl Band {
    fn spread(&self, without: Option<usize>, least: f64) -> Spread {
        let rows =
            self.rows.iter().filter(|(_, part)| Some(*part) != without).map(|(miss, _)| miss);
        let total = rows.clone().map(|miss| miss.weight).sum();
        let (below, above) = (-tail_mean(rows.clone(), total), tail_mean(rows.rev(), total));
        // `max` drops the NaN of no rows.
        let least = least.max(LEAST_SHARE * below.max(above));
        let [below, above] = [below, above].map(|side| shortened(side.max(least)));
        Spread { prediction: self.prediction, below, above }
    }
}

fn tail_mean<'a>(rows: impl Iterator<Item = &'a Miss>, total: f64) -> f64 {
    let [start, end] = TAIL;
    let (mut passed, mut sum) = (0.0, 0.0);
    for miss in rows {
        let next = passed + miss.weight / total;
        sum += miss.error * (next.clamp(start, end) - f64::clamp(passed, start, end));
        passed = next;
        if passed >= end {
            break;
        }
    }
    sum / (end - start)
}

/// With a point at each extreme prediction towards which the spread grows. The top band of a
/// skewed target is long, and its middle would give the largest predictions too little room.
fn extended(mut points: Vec<Spread>, [lowest, highest]: [f64; 2], least: f64) -> Vec<Spread> {
    let (first, last) = (points[0], points[points.len() - 1]);
    if points.len() == 1 {
        return points;
    }
    let beyond = |from: Spread, to: Spread, prediction: f64| {
        let further = (prediction - to.prediction) / (to.prediction - from.prediction);
        let side =
            |from: f64, to: f64| if to > from { shortened(to + (to - from) * further) } else { to };
        Spread { prediction, below: side(from.below, to.below), above: side(from.above, to.above) }
    };
    if are_apart(lowest, first.prediction, least) {
        points.insert(0, beyond(last, first, lowest));
    }
    if are_apart(last.prediction, highest, least) {
        points.push(beyond(first, last, highest));
    }
    points
}

/// The spread on the side of `error`.
fn spread_at(points: &[Spread], predicted: f64, error: f64) -> f64 {
    let side = |point: &Spread| if error < 0.0 { point.below } else { point.above };
    let next = points.partition_point(|point| point.prediction <= predicted);
    let (low, high) = (&points[next.saturating_sub(1)], &points[next.min(points.len() - 1)]);
    if low.prediction == high.prediction {
        return side(low);
    }
    let share = (predicted - low.prediction) / (high.prediction - low.prediction);
    side(low) * (1.0 - share) + side(high) * share
}
