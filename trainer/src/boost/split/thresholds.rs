//! The best cut in the order of the bins, for all the features of a block at once.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16, i32x16};
use treeforge_model::Side;

use super::{Cuts, Search, Split, Test};
use crate::Monotonic;
use crate::boost::bins::Block;
use crate::boost::histogram::{Cells, Histogram};
use crate::boost::lanes::{LANES, load_halves};
use crate::boost::sums::Sums;

/// What differs between the features of a block.
struct Lanes {
    masks: [i32; LANES],
    phases: [i32; LANES],
    /// 1 where values must rise with the bins, -1 where they must fall, and else 0.
    directions: [f32; LANES],
    /// The most bins of any feature that may be cut.
    bins: usize,
}

/// The best cut of a scan.
#[derive(Clone, Copy)]
struct Cut {
    /// It ranks the cuts of one node.
    score: f32,
    lane: usize,
    bin: usize,
    missing: Side,
}

pub(super) fn best(search: &Search, block: &Block, histogram: &Histogram) -> Option<Split> {
    let mut lanes =
        Lanes { masks: [0; LANES], phases: [1; LANES], directions: [0.0; LANES], bins: 0 };
    let mut has_missing = false;
    for (lane, &feature) in block.features.iter().enumerate() {
        let (binned, cuts) = (&search.bins.features[feature], search.cuts[feature]);
        if binned.is_ordered {
            (lanes.masks[lane], lanes.phases[lane]) = (cuts.mask, cuts.phase);
            let is_drawn = cuts != Cuts::NONE;
            lanes.bins = lanes.bins.max(usize::from(is_drawn) * binned.bins());
            has_missing |= is_drawn & (histogram.sums.lines()[0].0[lane] != 0);
            lanes.directions[lane] = match search.rules.monotonic.get(feature) {
                Some(Some(Monotonic::Increasing)) => 1.0,
                Some(Some(Monotonic::Decreasing)) => -1.0,
                _ => 0.0,
            };
        }
    }
    if lanes.bins == 0 {
        return None;
    }
    let is_plain = histogram.counts.is_none()
        && search.rules.monotonic.is_empty()
        && lanes.masks == [0; LANES];
    let scan = |missing| {
        dispatch!(Level::new(), simd => match is_plain {
            true => scan::<_, true>(simd, search, block, histogram, &lanes, missing),
            false => scan::<_, false>(simd, search, block, histogram, &lanes, missing),
        })
    };
    let mut cut = scan(Side::Left);
    if has_missing {
        let other = scan(Side::Right);
        cut = if other.score > cut.score { other } else { cut };
    }
    (cut.score > 0.0)
        .then(|| split_at(search, block, &histogram.sums, cut))
        .filter(|s| s.gain > 0.0)
}

/// Moves the bins to the left child one by one, with the missing values on one side throughout.
/// A `PLAIN` scan has no counts, no monotonic constraints and no bins to skip.
///
/// With the children's gradients `gl` and `gr`, and their hessians `hl` and `hr` after the penalty,
///
/// ```text
/// gl² / hl + gr² / hr = (hl + hr) (mean² + (gl - mean hl)² / (hl hr)),   mean = (gl + gr) / (hl + hr)
/// ```
///
/// and only the last term differs between cuts.
#[inline(always)]
fn scan<S: Simd, const PLAIN: bool>(
    simd: S,
    search: &Search,
    block: &Block,
    histogram: &Histogram,
    lanes: &Lanes,
    missing: Side,
) -> Cut {
    let (rules, zero) = (search.rules, i32x16::splat(simd, 0));
    let (masks, phases) =
        (i32x16::load_array(simd, lanes.masks), i32x16::load_array(simd, lanes.phases));
    let directions = f32x16::load_array(simd, lanes.directions);
    let (all_hessian, l2) = (zero + search.sums.hessian(), f32x16::splat(simd, rules.l2 as f32));
    let mean = f32x16::splat(simd, -search.sums.step(2.0 * rules.l2) as f32);
    // A feature that may not be cut needs more than any node has.
    let min_hessian = phases.simd_gt(masks).select(zero + i32::MAX, zero + rules.min_hessian);

    let first = usize::from(missing == Side::Right);
    let (mut gradient, mut hessian, mut rows, mut bins) = (zero, zero, zero, zero + first as i32);
    let (mut best_scores, mut best_bins) = (f32x16::splat(simd, 0.0), zero);
    for (bin, line) in histogram.sums.lines()[..lanes.bins].iter().enumerate().skip(first) {
        let (more_hessian, more_gradient) = load_halves(simd, &line.0);
        (gradient, hessian) = (gradient + more_gradient, hessian + more_hessian);
        let right_hessian = all_hessian - hessian;
        let mut is_allowed = hessian.min(right_hessian).simd_ge(min_hessian);

        let (hl, hr) =
            (hessian.to_float::<f32x16<S>>() + l2, right_hessian.to_float::<f32x16<S>>() + l2);
        let excess = gradient.to_float::<f32x16<S>>() - mean * hl;
        let scores = excess * excess / (hl * hr);
        if !PLAIN {
            // Values move against gradients, so an excess on the left makes them rise.
            is_allowed &= (excess * directions).simd_ge(0.0) & (bins & masks).simd_eq(phases);
            if let Some(counts) = &histogram.counts {
                rows += load_halves(simd, &counts.lines()[bin].0).0;
                is_allowed &=
                    rows.min(zero + search.rows as i32 - rows).simd_ge(rules.min_rows.unwrap_or(0));
            }
        }
        let scores = is_allowed.select(scores, f32x16::splat(simd, 0.0));
        best_bins = scores.simd_gt(best_scores).select(bins, best_bins);
        best_scores = best_scores.max(scores);
        bins += 1;
    }

    let score = best_scores.reduce_max();
    let winners = best_scores.simd_eq(score).to_bitmask();
    let lane = match winners.is_power_of_two() {
        true => winners.trailing_zeros() as usize,
        false => (0..block.features.len())
            .filter(|lane| winners >> lane & 1 == 1)
            .min_by_key(|&lane| block.features[lane])
            .unwrap_or(0),
    };
    Cut { score, lane, bin: best_bins.as_slice()[lane] as usize, missing }
}

fn split_at(search: &Search, block: &Block, cells: &Cells, cut: Cut) -> Split {
    let Cut { lane, mut bin, mut missing, .. } = cut;
    let feature = block.features[lane];
    let lines = &cells.lines()[..search.bins.features[feature].bins()];
    // The scan runs on to the last bin of the block's longest feature.
    bin = bin.min(lines.len() - 1);
    let sums = |bin: usize| Sums(lines[bin].0[lane]);
    let mut left: Sums = (usize::from(missing == Side::Right)..=bin).map(sums).sum();
    if missing == Side::Left && left == sums(0) {
        // The missing values stand alone. A model can say that only with them on the right.
        (left, bin, missing) = (search.sums - left, lines.len() - 1, Side::Right);
    } else if search.cuts[feature] == Cuts::ALL {
        // Any cut in a gap between the node's values would do, and the middle is the safest.
        bin += (bin + 1..lines.len()).take_while(|&bin| sums(bin).hessian() == 0).count() / 2;
    }
    if sums(0).hessian() == 0 {
        missing = Side::left_if(left.hessian() > (search.sums - left).hessian());
    }
    Split { feature, test: Test::AtMost { bin: bin as u8, missing }, left, gain: search.gain(left) }
}
