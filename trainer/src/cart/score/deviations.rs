//! One numeric target within one node: its mean, and each row's distance from that.

use super::{Weights, weight_of, whole};

/// A row's weight and amount. An `f64` is the amount of a row that weighs 1.
pub(crate) trait Share: Copy + Send + Sync {
    const IS_WEIGHTED: bool;
    fn new(weight: f64, amount: f64) -> Self;
    /// The weight and the amount.
    fn parts(self) -> [f64; 2];
}

impl Share for f64 {
    const IS_WEIGHTED: bool = false;

    #[inline]
    fn new(_: f64, amount: f64) -> Self {
        amount
    }

    #[inline]
    fn parts(self) -> [f64; 2] {
        [1.0, self]
    }
}

impl Share for [f64; 2] {
    const IS_WEIGHTED: bool = true;

    #[inline]
    fn new(weight: f64, amount: f64) -> Self {
        [weight, amount]
    }

    #[inline]
    fn parts(self) -> [f64; 2] {
        self
    }
}

/// Sums are taken from the first row's value, so that a large offset costs no precision.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Moments {
    origin: f64,
    sum: f64,
    spread: f64,
    pub(super) weight: f64,
}

impl Moments {
    /// Also sets `shares` to each row's weight, and its offset from the first row's value.
    #[inline(always)]
    pub(super) fn of<S: Share>(
        target: &[f64],
        weights: Weights,
        rows: &[u32],
        shares: &mut [S],
    ) -> Self {
        let origin = target[rows[0] as usize];
        let (mut sum, mut spread, mut total) = (0.0, 0.0, 0.0);
        for (share, &row) in shares.iter_mut().zip(rows) {
            let weight = if S::IS_WEIGHTED { weight_of(weights, row) } else { 1.0 };
            let offset = target[row as usize] - origin;
            *share = S::new(weight, offset);
            sum += weight * offset;
            total += weight;
            spread = if offset.abs() > spread { offset.abs() } else { spread };
        }
        Self { origin, sum, spread, weight: total }
    }

    #[inline]
    pub(super) fn mean(&self) -> f64 {
        self.origin + self.sum / self.weight
    }

    /// The weighted sum of the target.
    #[inline]
    pub(super) fn total(&self) -> f64 {
        self.origin * self.weight + self.sum
    }

    /// A bound on the sum of the unscaled deviations' magnitudes. It is zero for a constant.
    #[inline]
    pub(super) fn bound(&self) -> f64 {
        2.0 * self.weight * self.weight * self.spread
    }

    /// Turns the offsets into weighted deviations from the mean, times the node's weight and
    /// `scale`. They are whole numbers that sum to zero. Returns the variance in that unit.
    #[inline]
    pub(super) fn centre<S: Share>(&self, shares: &mut [S], scale: f64) -> f64 {
        let (mut squares, mut residue) = (0.0, 0.0);
        for share in &mut *shares {
            let [weight, offset] = share.parts();
            let deviation = (offset * self.weight - self.sum) * scale;
            let amount = weight * deviation;
            squares += amount * deviation;
            residue += whole(amount);
            *share = S::new(weight, whole(amount));
        }
        let [weight, amount] = shares[0].parts();
        shares[0] = S::new(weight, amount - residue);
        squares / self.weight
    }
}
