//! Bins of about equal numbers of rows, but for long tails, with a threshold between each bin's
//! values and the next's.

use treeforge_model::Precision;

use super::{Binned, Column, MAX_BINS, Meaning};
use crate::problem::Problem;
use crate::support::random::Random;
use crate::support::threshold::between;

/// The edges of the bins come from at most this many rows.
const MOST_SAMPLED_ROWS: usize = 1 << 17;
/// A tail is long if one bin's share of the rows spans this share of the range between the tails.
const LONG_TAIL: f64 = 1.0 / 16.0;
/// A tail takes at most one in this many of the bins, and each has at least these rows.
const BINS_FOR_A_TAIL_BIN: usize = 16;
const FEWEST_TAIL_ROWS: usize = 4;

/// Where one bin ends and the next begins.
#[derive(Debug, Clone, Copy)]
pub(in crate::boost) struct Threshold {
    pub(in crate::boost) value: f64,
    /// Whether the values on its two sides are equal as `f32`.
    pub(in crate::boost) needs_f64: bool,
}

/// The rows that have weight or, of many, one from each of equal runs.
pub(super) fn sample(problem: &Problem) -> Vec<u32> {
    Random::new(0).spread_sample(&problem.rows(), MOST_SAMPLED_ROWS)
}

pub(super) fn bin(values: &[f64], problem: &Problem, sample: &[u32], max_bins: usize) -> Binned {
    let precision = problem.options.precision.unwrap_or(Precision::F64);
    let sampled = sample.iter().map(|&row| precision.round(values[row as usize]));
    let mut sorted = Vec::from_iter(sampled.filter(|x| !x.is_nan()).map(key));
    sorted.sort_unstable();
    let mut keys = tail_tops(&sorted, max_bins);
    keys.extend(tops(&sorted, max_bins - keys.len()));
    keys.sort_unstable();
    keys.dedup();
    let mut tops = Vec::from_iter(keys.into_iter().map(number));

    // Where f32 tells the bins apart, rounding first keeps equal f32s in one bin. Otherwise some
    // edge of a large table would part two of them by chance, and the model would take f64.
    let fits_f32 = tops.is_sorted_by(|&a, &b| (a as f32) < b as f32);
    let rounding = if fits_f32 { Precision::F32 } else { Precision::F64 };
    tops.pop();
    let mut edges = [f64::INFINITY; MAX_BINS + 1];
    edges.iter_mut().zip(&tops).for_each(|(edge, &top)| *edge = rounding.round(top));
    let bins = search(values, &edges, rounding);

    let mut ranges = [[f64::INFINITY, f64::NEG_INFINITY]; MAX_BINS + 1];
    for (row, (&x, &bin)) in values.iter().zip(&bins).enumerate() {
        let [low, high] = &mut ranges[usize::from(bin)];
        // After the first few rows of a bin this seldom holds, so the branch is predicted.
        if ((x < *low) | (x > *high)) && problem.weight(row) > 0.0 {
            (*low, *high) = (low.min(x), high.max(x));
        }
    }
    let threshold = |bin: usize| {
        let above = if bin <= tops.len() { ranges[bin + 1][0] } else { f64::NAN };
        let [below, above] = [ranges[bin][1], above].map(|x| precision.round(x));
        let (value, needs_f64) = between(below, above, None);
        Threshold { value, needs_f64 }
    };
    let thresholds = (1..=tops.len() + 1).map(threshold).collect();
    Binned { column: Column::Bytes(bins), meaning: Meaning::Numbers(thresholds), is_ordered: true }
}

/// An integer that orders as `x` does, and sorts faster.
fn key(x: f64) -> i64 {
    flip_negative((x + 0.0).to_bits() as i64)
}

fn number(key: i64) -> f64 {
    f64::from_bits(flip_negative(key) as u64)
}

fn flip_negative(bits: i64) -> i64 {
    bits ^ (bits >> 63 & i64::MAX)
}

/// Cuts that halve each long tail again and again. In one bin, the longest trips or largest orders
/// would all get one prediction, and their errors can outweigh all the others.
fn tail_tops(sorted: &[i64], max_bins: usize) -> Vec<i64> {
    if sorted.chunk_by(|a, b| a == b).nth(max_bins).is_none() {
        return Vec::new();
    }
    let (share, last) = (sorted.len() / max_bins, sorted.len() - 1);
    let span = |from: usize, to: usize| number(sorted[to]) - number(sorted[from]);
    let is_long = |from, to| span(from, to) > LONG_TAIL * span(share, last - share);
    let halves = (1..=max_bins / BINS_FOR_A_TAIL_BIN).map(|times| share >> times);
    let halves = halves.take_while(|&rows| rows >= FEWEST_TAIL_ROWS);
    let low = halves.clone().filter(|_| is_long(0, share)).map(|rows| sorted[rows - 1]);
    let high = halves.filter(|_| is_long(last - share, last)).map(|rows| sorted[last - rows]);
    low.chain(high).collect()
}

/// The greatest value of each bin. A value with a bin's share of the rows has a bin to itself,
/// and the other values share the other bins evenly.
fn tops(sorted: &[i64], max_bins: usize) -> Vec<i64> {
    let runs = Vec::from_iter(sorted.chunk_by(|a, b| a == b).map(|run| (run[0], run.len())));
    let is_common = |rows: usize| rows * max_bins >= sorted.len();
    let common = runs.iter().map(|run| run.1).filter(|&rows| is_common(rows));
    let (mut common_left, mut rows_left) =
        common.fold((0, sorted.len()), |(count, rest), rows| (count + 1, rest - rows));

    let (mut tops, mut rows_in_bin) = (Vec::new(), 0);
    for (at, &(value, rows)) in runs.iter().enumerate() {
        let bins_left = max_bins - tops.len();
        let is_full = if is_common(rows) {
            common_left -= 1;
            true
        } else {
            rows_in_bin += rows;
            rows_in_bin * bins_left.saturating_sub(common_left) >= rows_left
                || runs.get(at + 1).is_some_and(|next| is_common(next.1))
        };
        let values_left = runs.len() - at;
        if values_left <= bins_left || is_full && bins_left > 1 {
            tops.push(value);
            rows_left -= std::mem::take(&mut rows_in_bin);
        }
    }
    tops
}

/// Each value's bin: one more than the number of edges below it, or 0 for NaN.
fn search(values: &[f64], edges: &[f64; MAX_BINS + 1], rounding: Precision) -> Vec<u8> {
    // Several searches go in step, so that each one's waits are hidden by the others.
    fn together<const N: usize>(values: [f64; N], edges: &[f64; MAX_BINS + 1]) -> [u8; N] {
        let mut below = [0u8; N];
        for step in [128, 64, 32, 16, 8, 4, 2, 1] {
            for (below, x) in below.iter_mut().zip(values) {
                let is_above = edges[usize::from(*below | (step - 1))] < x;
                *below = std::hint::select_unpredictable(is_above, *below | step, *below);
            }
        }
        std::array::from_fn(|at| below[at] + u8::from(!values[at].is_nan()))
    }
    let mut bins = Vec::with_capacity(values.len());
    let (eights, rest) = values.as_chunks::<8>();
    for eight in eights {
        bins.extend_from_slice(&together(eight.map(|x| rounding.round(x)), edges));
    }
    bins.extend(rest.iter().flat_map(|&x| together([rounding.round(x)], edges)));
    bins
}
