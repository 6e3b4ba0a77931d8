//! Each row's gradient and hessian, drawn, weighted and rounded to whole numbers.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16, i32x16, mask32x16, u32x16};
use rayon::prelude::*;

use super::lanes::{self, LANES, exp};
use super::objective::Loss;
use super::rows::RowSet;
use super::sums::{Sums, Units};
use super::threads::Threads;

/// Keeps a drawn row's hessian above zero, which marks the rows that were not drawn.
const LEAST_HESSIAN: f32 = 1e-12;

/// For each row, its greatest score for a target, and one over the total of `e^(score - greatest)`.
pub(super) type Normalisers = Vec<[[f32; LANES]; 2]>;

/// What one tree's gradients come from.
pub(super) struct Gradients<'a> {
    pub(super) loss: Loss,
    pub(super) scores: &'a [[f32; LANES]],
    pub(super) truth: &'a [[f32; LANES]],
    pub(super) weights: Option<&'a [[f32; LANES]]>,
    /// Empty unless the loss is softmax.
    pub(super) normalisers: &'a Normalisers,
    pub(super) rows: &'a RowSet,
    /// Each row's chance of being drawn, and the seed of the draws.
    pub(super) subsample: f64,
    pub(super) seed: u32,
}

/// The gradients of all the drawn rows.
pub(super) struct Totals {
    pub(super) units: Units,
    pub(super) sums: Sums,
    /// What a split would gain on average if the gradients were noise, in the units of the sums.
    pub(super) noise: f64,
}

impl Gradients<'_> {
    /// Stores each row's [`Sums`], which are zero unless the row is drawn.
    pub(super) fn fill(&self, gradients: &mut [[u64; LANES]], threads: Threads) -> Totals {
        // Floats are summed by runs of a fixed length, so that threads change no rounding.
        const RUN: usize = 128;
        let grain = threads.grain(gradients.len().div_ceil(RUN), 2 * LANES * gradients.len());
        let derive = |(run, words): (usize, &mut [_])| dispatch!(Level::new(), simd => self.derive(simd, run * RUN, words));
        let runs = gradients.par_chunks_mut(RUN).enumerate().with_min_len(grain);
        let totals: Vec<_> = runs.map(derive).collect();
        let total = |at: usize| totals.iter().map(|totals: &[f64; 2]| totals[at]).sum();
        let units = Units::for_totals(total(0), total(1));

        let round = |words: &mut [_]| dispatch!(Level::new(), simd => round(simd, words, units));
        let totals: Vec<_> = gradients.par_chunks_mut(RUN).with_min_len(grain).map(round).collect();
        let sums: Sums = totals.iter().map(|totals| totals.0).sum();
        let squares: f64 = totals.iter().map(|totals| totals.1).sum();
        Totals { units, sums, noise: squares / f64::from(sums.hessian().max(1)) }
    }

    /// Stores the bits of the unrounded derivatives, and returns the totals of their magnitudes.
    #[inline(always)]
    fn derive<S: Simd>(&self, simd: S, first: usize, run: &mut [[u64; LANES]]) -> [f64; 2] {
        let zero = f32x16::splat(simd, 0.0);
        let (mut gradients, mut hessians) = (zero, zero);
        let lanes = u32x16::from_fn(simd, |lane| lane as u32);
        let chance = (self.subsample * f64::from(u32::MAX)) as u32;
        for (at, words) in (first..).zip(run) {
            let (mut gradient, mut hessian) = self.derivatives(simd, at);
            hessian = hessian.max(LEAST_HESSIAN);
            if let Some(weights) = self.weights {
                let weight = f32x16::load_array_ref(simd, &weights[at]);
                (gradient, hessian) = (gradient * weight, hessian * weight);
            }
            let mut is_drawn = mask32x16::from_bitmask(simd, self.rows.bits[at].into());
            if self.subsample < 1.0 {
                is_drawn &= hash(lanes + (at * LANES) as u32, self.seed).simd_le(chance);
            }
            (gradient, hessian) = (is_drawn.select(gradient, zero), is_drawn.select(hessian, zero));
            (gradients, hessians) = (gradients + gradient.abs(), hessians + hessian);
            lanes::store((gradient.bitcast::<i32x16<S>>(), hessian.bitcast()), words);
        }
        [sum(gradients), sum(hessians)]
    }

    /// The first and second derivatives of the loss, for the rows of one vector.
    #[inline(always)]
    fn derivatives<S: Simd>(&self, simd: S, at: usize) -> (f32x16<S>, f32x16<S>) {
        let score = f32x16::load_array_ref(simd, &self.scores[at]);
        let truth = f32x16::load_array_ref(simd, &self.truth[at]);
        let (zero, one) = (f32x16::splat(simd, 0.0), f32x16::splat(simd, 1.0));
        match self.loss {
            Loss::Squared => (score - truth, one),
            // It has no curvature, so trees are fitted to its slope and the leaves are set anew.
            Loss::Pinball { level } => {
                let unless_above = score.simd_lt(truth).select(zero - level as f32, zero);
                (score.simd_gt(truth).select(one - level as f32, unless_above), one)
            }
            Loss::Poisson => {
                let rate = exp(score);
                (rate - truth, rate)
            }
            Loss::Logistic => {
                let probability = one / (exp(-score) + one);
                (probability - truth, probability * (one - probability))
            }
            Loss::Drawn => (score - truth, score * (one - score)),
            Loss::Softmax { class } => {
                let [greatest, factor] = &self.normalisers[at];
                let probability = exp(score - f32x16::load_array_ref(simd, greatest))
                    * f32x16::load_array_ref(simd, factor);
                let truth = truth.simd_eq(class as f32).select(one, zero);
                (probability - truth, probability * (one - probability))
            }
        }
    }
}

/// Turns stored derivatives into [`Sums`]. Returns their total, and that of the squared gradients.
#[inline(always)]
fn round<S: Simd>(simd: S, rows: &mut [[u64; LANES]], units: Units) -> (Sums, f64) {
    let zero = i32x16::splat(simd, 0);
    let (mut gradients, mut hessians, mut squares) = (zero, zero, f32x16::splat(simd, 0.0));
    for words in rows {
        let (gradient, hessian) = lanes::load(simd, words);
        let least = hessian.simd_gt(0).select(zero + 1, zero);
        let gradient = (gradient.bitcast::<f32x16<S>>() * units.gradient as f32).round_ties_even();
        let hessian = (hessian.bitcast::<f32x16<S>>() * units.hessian as f32).round_ties_even();
        squares += gradient * gradient;
        let (gradient, hessian) =
            (gradient.to_int::<i32x16<S>>(), hessian.to_int::<i32x16<S>>().max(least));
        (gradients, hessians) = (gradients + gradient, hessians + hessian);
        lanes::store_halves(hessian, gradient, words);
    }
    (Sums::new(gradients.reduce_sum(), hessians.reduce_sum()), sum(squares))
}

/// In the order of the lanes, whatever the processor.
#[inline(always)]
fn sum<S: Simd>(vector: f32x16<S>) -> f64 {
    vector.as_slice().iter().map(|&x| f64::from(x)).sum()
}

/// Random bits for each row.
#[inline(always)]
fn hash<S: Simd>(rows: u32x16<S>, seed: u32) -> u32x16<S> {
    let x = rows * 0x9e37_79b9 + seed;
    let x = (x ^ (x >> 16)) * 0x85eb_ca6b;
    (x ^ (x >> 13)) * 0xc2b2_ae35
}

/// Fills `normalisers` from the scores of each class of one target.
pub(super) fn normalise(
    classes: &[Vec<[f32; LANES]>],
    normalisers: &mut Normalisers,
    threads: Threads,
) {
    const VECTORS: usize = 64;
    normalisers.resize(classes[0].len(), Default::default());
    let work = normalisers.len() * LANES * classes.len();
    let grain = threads.grain(normalisers.len().div_ceil(VECTORS), work);
    let chunks = normalisers.par_chunks_mut(VECTORS).enumerate().with_min_len(grain);
    chunks.for_each(|(chunk, normalisers)| {
        dispatch!(Level::new(), simd => {
            for (at, normaliser) in (chunk * VECTORS..).zip(normalisers) {
                let mut greatest = f32x16::splat(simd, f32::MIN);
                for scores in classes {
                    greatest = greatest.max(f32x16::load_array_ref(simd, &scores[at]));
                }
                let mut total = f32x16::splat(simd, 0.0);
                for scores in classes {
                    total += exp(f32x16::load_array_ref(simd, &scores[at]) - greatest);
                }
                *normaliser = [greatest.to_array(), (f32x16::splat(simd, 1.0) / total).to_array()];
            }
        });
    });
}

/// Each row's probability of being in one of these classes of a target.
pub(super) fn probability_of(
    classes: &[&[[f32; LANES]]],
    normalisers: &Normalisers,
    threads: Threads,
) -> Vec<[f32; LANES]> {
    let grain = threads.grain(normalisers.len(), normalisers.len() * LANES * classes.len());
    let level = Level::new();
    let total = |(at, [greatest, factor]): (usize, &[[f32; LANES]; 2])| {
        dispatch!(level, simd => {
            let (greatest, mut total) = (f32x16::load_array_ref(simd, greatest), f32x16::splat(simd, 0.0));
            for scores in classes {
                total += exp(f32x16::load_array_ref(simd, &scores[at]) - greatest);
            }
            (total * f32x16::load_array_ref(simd, factor)).to_array()
        })
    };
    normalisers.par_iter().enumerate().with_min_len(grain).map(total).collect()
}
