//! Buckets: a table that takes a number most of the way to its rank in one look-up.
//!
//! A number's bucket is the top bits of `clamp(x, low, high) + offset`. Positive floats sort as
//! their bits do, so buckets ascend with `x`:
//!
//! ```text
//!  0 | exponent | fraction
//!  <---- bucket ------><-- shift -->
//! ```
//!
//! Each doubling of the sum has as many buckets as the fraction bits that are kept can count. So a
//! large offset, which keeps the sum within one doubling, spaces the buckets evenly. A small one
//! spreads it over many doublings and spaces them as logarithms, which suits a long tail:
//!
//! ```text
//!                 low                                          high
//! large offset     |     |     |     |     |     |     |     |     |
//! small offset     || | |  |  |     |     |           |           |
//! ```
//!
//! The table gives the number of cuts in earlier buckets, and a binary search of a fixed length
//! counts those in the bucket itself. It may run on into later buckets, whose cuts are all greater.
//! Without an FPU, `x` is a key and there is no offset, so the spacing is even.

use crate::types::Type;

/// A table has at most this many buckets for each cut, and this many in all.
const BUCKETS_PER_CUT: usize = 128;
const MAX_BUCKETS: usize = 1 << 13;
/// The offsets to try: how far above zero they put `low`, as a share of the range.
const KNEES: [f64; 3] = [1.0, 1.0 / 16.0, 1.0 / 1024.0];

#[derive(Clone, Copy)]
pub(crate) struct Spacing {
    pub(crate) low: f64,
    pub(crate) high: f64,
    pub(crate) offset: f64,
    pub(crate) shift: usize,
    /// A float, or the type of a key.
    pub(crate) ty: Type,
}

#[derive(Clone)]
pub(crate) struct Buckets {
    pub(crate) spacing: Spacing,
    /// For each bucket, the number of cuts in earlier ones.
    pub(crate) starts: Vec<usize>,
    /// The steps of binary search that finish the job.
    pub(crate) steps: usize,
}

impl Spacing {
    /// Counted from zero rather than from `low`.
    pub(crate) fn bucket(self, x: f64) -> u64 {
        self.ty.encode(x.clamp(self.low, self.high) + self.offset) >> self.shift
    }

    fn count(self) -> usize {
        (self.bucket(self.high) - self.bucket(self.low) + 1) as usize
    }

    fn steps(self, cuts: &[f64]) -> usize {
        let (mut fullest, mut run, mut last) = (1, 0, u64::MAX);
        for cut in cuts {
            let bucket = self.bucket(*cut);
            run = if bucket == last { run + 1 } else { 1 };
            (fullest, last) = (usize::max(fullest, run), bucket);
        }
        (fullest + 1).next_power_of_two().ilog2() as usize
    }

    /// With this shift, and one more bucket at the top, so that infinity has that to itself.
    fn shifted(self, shift: usize) -> Option<Self> {
        let shifted = Self { shift, ..self };
        // The middle of that bucket, `(last + 1.5) << shift`, is safe from rounding either way.
        let halves = u128::from(2 * shifted.bucket(self.high) + 3);
        let middle = u64::try_from((halves << shift) / 2).ok()?;
        let high = self.ty.round(self.ty.decode(middle) - self.offset);
        let is_sound = high >= self.high && self.ty.round(high + self.offset).is_finite();
        is_sound.then_some(Self { high, ..shifted })
    }
}

impl Buckets {
    /// The fewest buckets among those that leave the fewest steps. `cuts` ascend to the greatest
    /// number.
    pub(crate) fn new(cuts: &[f64], ty: Type) -> Self {
        let limit = (cuts.len() * BUCKETS_PER_CUT).min(MAX_BUCKETS);
        let one_bucket = Spacing { low: 1.0, high: 1.0, offset: 0.0, shift: 1, ty };
        let mut best = (one_bucket.steps(cuts), 1, one_bucket);
        for span in spans(cuts, ty) {
            let finest = (span.count() / limit + 1).next_power_of_two().ilog2() as usize;
            let finest = finest.max(ty.is_float().into());
            for spacing in (finest..ty.bits() - 1).map_while(|shift| span.shifted(shift)) {
                let (steps, count) = (spacing.steps(cuts), spacing.count());
                if steps > best.0 || count > 2 * limit {
                    break;
                } else if (steps, count) < (best.0, best.1) {
                    best = (steps, count, spacing);
                }
            }
        }

        let (steps, count, spacing) = best;
        let mut starts = vec![0; count + 1];
        let first = spacing.bucket(spacing.low);
        cuts.iter().for_each(|cut| starts[(spacing.bucket(*cut) - first) as usize + 1] += 1);
        starts.pop();
        (1..count).for_each(|bucket| starts[bucket] += starts[bucket - 1]);
        Self { spacing, starts, steps }
    }

    /// The greatest rank at which a search can end.
    pub(crate) fn furthest(&self) -> usize {
        self.starts[self.starts.len() - 1] + (1 << self.steps) - 1
    }
}

/// Unshifted spacings: over all the finite cuts, and without the outermost, which may be outliers.
fn spans(cuts: &[f64], ty: Type) -> impl Iterator<Item = Spacing> {
    let finite = &cuts[usize::from(cuts[0] == f64::NEG_INFINITY)..cuts.len() - 1];
    let trimmed = [0, 2].into_iter().filter(|outliers| 2 * outliers < finite.len());
    trimmed.flat_map(move |outliers| {
        let (low, high) = (finite[outliers], finite[finite.len() - 1 - outliers]);
        let range = if high > low { high - low } else { low.abs().max(1.0) };
        let offsets = KNEES.map(|knee| ty.round(range * knee - low));
        let offsets = offsets.into_iter().filter(move |_| ty.is_float());
        let spacings = [0.0].into_iter().chain(offsets).map(move |offset| Spacing {
            low,
            high,
            offset,
            shift: 0,
            ty,
        });
        spacings.filter(move |spacing| {
            let is_normal = low + spacing.offset >= f32::MIN_POSITIVE.into();
            !ty.is_float() || (is_normal && ty.round(high + spacing.offset).is_finite())
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn buckets(cuts: impl Iterator<Item = f64>, ty: Type) -> (Vec<f64>, Buckets) {
        let cuts: Vec<_> = cuts.map(|cut| ty.round(cut)).chain([ty.range()[1]]).collect();
        let buckets = Buckets::new(&cuts, ty);
        (cuts, buckets)
    }

    #[test]
    fn even_cuts_and_long_tails_leave_one_comparison() {
        let steps = || (0..100).map(f64::from);
        assert_eq!(buckets(steps().map(|k| k - 50.0), Type::F32).1.steps, 1);
        assert_eq!(buckets(steps().map(|k| 1.3_f64.powf(k)), Type::F64).1.steps, 1);
        assert_eq!(buckets(steps(), Type::U32).1.steps, 1);
    }

    #[test]
    fn a_search_from_a_cuts_bucket_can_reach_it() {
        for ty in [Type::F32, Type::F64, Type::U32] {
            let (cuts, buckets) = buckets((0..255).map(|k| f64::from(k).powi(4)), ty);
            let Buckets { spacing, starts, steps } = buckets;
            for (rank, cut) in cuts.iter().enumerate() {
                let start = starts[(spacing.bucket(*cut) - spacing.bucket(spacing.low)) as usize];
                assert!(start <= rank && rank + 1 < start + (1 << steps), "{ty:?}: {cut}");
            }
        }
    }
}
