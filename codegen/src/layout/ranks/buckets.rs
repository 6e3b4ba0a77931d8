//! Buckets: a table that takes a number most of the way to its rank in one look-up.
//!
//! A number's bucket is the top bits of `clamp(x, low, high) + offset`. A large offset spaces the
//! buckets evenly, and a small one spaces them as logarithms, which suits a long tail.

use treeforge_model::Precision;

use crate::ir::Type;

/// A table has at most this many buckets for each cut, and this many in all.
const BUCKETS_PER_CUT: usize = 128;
const MAX_BUCKETS: usize = 1 << 13;
/// The offsets to try: how far above zero they put `low`, as a share of the range.
const KNEES: [f64; 3] = [1.0, 1.0 / 16.0, 1.0 / 1024.0];

#[derive(Clone, Copy)]
pub(super) struct Spacing {
    pub(super) low: f64,
    pub(super) high: f64,
    pub(super) offset: f64,
    pub(super) shift: usize,
    precision: Precision,
}

#[derive(Clone)]
pub(super) struct Buckets {
    pub(super) spacing: Spacing,
    /// For each bucket, the number of cuts in earlier ones.
    pub(super) starts: Vec<usize>,
    /// The steps of binary search that finish the job.
    pub(super) steps: usize,
}

impl Spacing {
    /// Counted from zero rather than from `low`.
    pub(super) fn bucket(self, x: f64) -> u64 {
        Type::from(self.precision).encode(x.clamp(self.low, self.high) + self.offset) >> self.shift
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
        let middle = (2 * shifted.bucket(self.high) + 3).checked_mul(1 << (shift - 1))?;
        let ty = Type::from(self.precision);
        let high = self.precision.round(ty.decode(middle) - self.offset);
        let is_sound = high >= self.high && self.precision.round(high + self.offset).is_finite();
        is_sound.then_some(Self { high, ..shifted })
    }
}

impl Buckets {
    /// The fewest buckets among those that leave the fewest steps. `cuts` ascend to infinity.
    pub(super) fn new(cuts: &[f64], precision: Precision) -> Self {
        let limit = (cuts.len() * BUCKETS_PER_CUT).min(MAX_BUCKETS);
        let one_bucket = Spacing { low: 1.0, high: 1.0, offset: 0.0, shift: 1, precision };
        let mut best = (one_bucket.steps(cuts), 1, one_bucket);
        for span in spans(cuts, precision) {
            let finest = (span.count() / limit + 1).next_power_of_two().ilog2().max(1) as usize;
            for spacing in
                (finest..Type::from(precision).bits() - 1).map_while(|shift| span.shifted(shift))
            {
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
    pub(super) fn furthest(&self) -> usize {
        self.starts[self.starts.len() - 1] + (1 << self.steps) - 1
    }
}

/// Unshifted spacings: over all the finite cuts, and without the outermost, which may be outliers.
fn spans(cuts: &[f64], precision: Precision) -> impl Iterator<Item = Spacing> {
    let finite = &cuts[usize::from(cuts[0] == f64::NEG_INFINITY)..cuts.len() - 1];
    let trimmed = [0, 2].into_iter().filter(|outliers| 2 * outliers < finite.len());
    trimmed.flat_map(move |outliers| {
        let (low, high) = (finite[outliers], finite[finite.len() - 1 - outliers]);
        let range = if high > low { high - low } else { low.abs().max(1.0) };
        let offsets = KNEES.map(|knee| precision.round(range * knee - low));
        let spacings = [0.0].into_iter().chain(offsets).map(move |offset| Spacing {
            low,
            high,
            offset,
            shift: 0,
            precision,
        });
        spacings.filter(move |spacing| {
            low + spacing.offset >= f32::MIN_POSITIVE.into()
                && precision.round(high + spacing.offset).is_finite()
        })
    })
}
