//! A tree's values as a few bits each.
//!
//! Compact code stores a leaf as the number of steps above its tree's least value, and each tree has
//! its own step and width. Both are chosen for the least sum of squared errors and the price of bits.

use crate::boost::sums::power_of_two_below;

/// With no finer step, the sums of a model's values stay exact in `f32`.
const LEAST_STEP: f64 = 1.0 / 1024.0;
const MOST_BITS: u32 = 7;

/// The multiples of `step` from `least` up, as many as `bits` can number.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Grid {
    step: f64,
    least: f64,
    pub(super) bits: u32,
}

impl Grid {
    pub(super) const ZERO: Self = Self { step: 1.0, least: 0.0, bits: 0 };

    /// The best for these values and their weights, where a bit of each costs `price`.
    pub(super) fn new(leaves: &[(f64, f64)], price: f64) -> Self {
        let ends =
            |[low, high]: [f64; 2], &(value, _): &(f64, f64)| [low.min(value), high.max(value)];
        let [low, high] = leaves.iter().fold([f64::INFINITY, f64::NEG_INFINITY], ends);
        let cost = |grid: &Self| {
            let errors = leaves
                .iter()
                .map(|&(v, weight)| weight * (v - grid.round(v)) * (v - grid.round(v)));
            errors.sum::<f64>() + price * f64::from(grid.bits) * leaves.len() as f64
        };
        let mut best = (f64::INFINITY, Self::ZERO);
        let mut step = power_of_two_below((high - low).max(LEAST_STEP));
        for _ in 0..MOST_BITS {
            let (first, last) = ((low / step).round(), (high / step).round());
            let all_bits = u64::BITS - ((last - first) as u64).leading_zeros();
            // A narrower grid cuts off the outliers, which are often the lightest leaves.
            for bits in all_bits.saturating_sub(2).max(1)..=all_bits.clamp(1, MOST_BITS) {
                let at = |start: f64| Self { step, least: start * step, bits };
                // The cost is convex in the start.
                let (mut start, mut end) = (first, first.max(last + 1.0 - f64::from(1 << bits)));
                while start < end {
                    let middle = ((start + end) / 2.0).floor();
                    if cost(&at(middle)) <= cost(&at(middle + 1.0)) {
                        end = middle
                    } else {
                        start = middle + 1.0
                    }
                }
                let own = cost(&at(start));
                best = if own < best.0 { (own, at(start)) } else { best };
            }
            step /= 2.0;
            if step < LEAST_STEP {
                break;
            }
        }
        best.1
    }

    /// The nearest value on the grid.
    pub(super) fn round(&self, value: f64) -> f64 {
        let steps = ((value - self.least) / self.step + 0.5) as u32;
        self.least + f64::from(steps.min((1 << self.bits) - 1)) * self.step
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rounded(leaves: &[(f64, f64)], price: f64) -> (Vec<f64>, u32) {
        let grid = Grid::new(leaves, price);
        (leaves.iter().map(|leaf| grid.round(leaf.0)).collect(), grid.bits)
    }

    #[test]
    fn dearer_bits_give_a_coarser_grid() {
        let leaves = [-0.5, -0.125, 0.125, 0.375].map(|value| (value, 1.0));
        assert_eq!(rounded(&leaves, 1e-9), (vec![-0.5, -0.125, 0.125, 0.375], 3));
        assert_eq!(rounded(&leaves, 1.0).1, 1);
    }

    #[test]
    fn a_light_outlier_is_cut_off() {
        let leaves = [(0.0, 1e3), (0.25, 1e3), (0.5, 1e3), (0.75, 1e3), (2.0, 0.1)];
        assert_eq!(rounded(&leaves, 1.0), (vec![0.0, 0.25, 0.5, 0.75, 0.75], 2));
    }
}
