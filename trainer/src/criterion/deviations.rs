//! One numeric target within one node: its mean, and each row's distance from that.

use super::{Weights, weight_of, whole};

/// Sums are taken from the first row's value, so that a large offset costs no precision.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Moments {
    origin: f64,
    sum: f64,
    spread: f64,
    pub(super) weight: f64,
}

impl Moments {
    #[inline]
    pub(super) fn of(target: &[f64], weights: Weights, rows: &[u32]) -> Self {
        let mut moments = Self { origin: target[rows[0] as usize], ..Self::default() };
        for &row in rows {
            let (offset, weight) = (target[row as usize] - moments.origin, weight_of(weights, row));
            moments.sum += weight * offset;
            moments.weight += weight;
            if offset.abs() > moments.spread {
                moments.spread = offset.abs();
            }
        }
        moments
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

    /// Sets `amounts` to each row's weighted deviation from the mean, times the node's weight and
    /// `scale`. They are whole numbers that sum to zero. Returns the variance in that unit.
    #[inline]
    pub(super) fn deviations(
        &self,
        (target, weights): (&[f64], Weights),
        rows: &[u32],
        scale: f64,
        amounts: &mut Vec<f64>,
    ) -> f64 {
        let (mut squares, mut residue) = (0.0, 0.0);
        amounts.clear();
        amounts.extend(rows.iter().map(|&row| {
            let deviation = ((target[row as usize] - self.origin) * self.weight - self.sum) * scale;
            let amount = weight_of(weights, row) * deviation;
            squares += amount * deviation;
            residue += whole(amount);
            whole(amount)
        }));
        amounts[0] -= residue;
        squares / self.weight
    }
}
