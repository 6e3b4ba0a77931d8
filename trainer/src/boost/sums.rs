//! A gradient and a hessian as whole numbers in one word, so that one addition sums both.
//!
//! ```text
//!  63            32 31             0
//! | gradient (i32) | hessian (u32)  |
//! ```
//!
//! Hessians are positive and total under 2^31, so the low half never carries into the high one.
//! Whole numbers sum exactly in any order, which is why threads cannot change a model.

use std::iter::Sum;
use std::ops::{Add, Sub};

/// The summed gradients and hessians of some rows, in the [`Units`] of the tree being grown.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Sums(pub(super) u64);

impl Sums {
    pub(super) fn new(gradient: i32, hessian: i32) -> Self {
        Self((gradient as u64) << 32 | hessian as u64)
    }

    pub(super) fn gradient(self) -> i32 {
        (self.0 >> 32) as i32
    }

    /// At least 1 for each row, so it is 0 only for no rows.
    pub(super) fn hessian(self) -> i32 {
        self.0 as i32
    }

    /// Twice the loss that a Newton step on these rows removes.
    pub(super) fn score(self, l2: f64) -> f64 {
        let gradient = f64::from(self.gradient());
        gradient * gradient / (f64::from(self.hessian()) + l2)
    }

    /// The Newton step.
    pub(super) fn step(self, l2: f64) -> f64 {
        -f64::from(self.gradient()) / (f64::from(self.hessian()) + l2)
    }
}

impl Add for Sums {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.wrapping_add(other.0))
    }
}

impl Sub for Sums {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0.wrapping_sub(other.0))
    }
}

impl Sum for Sums {
    fn sum<I: Iterator<Item = Self>>(sums: I) -> Self {
        sums.fold(Self::default(), Add::add)
    }
}

/// The powers of two by which a tree's gradients and hessians are multiplied before rounding.
#[derive(Debug, Clone, Copy)]
pub(super) struct Units {
    pub(super) gradient: f64,
    pub(super) hessian: f64,
}

impl Units {
    /// Units in which these total magnitudes come to at most 2^30. That leaves room for rounding.
    pub(super) fn for_totals(gradients: f64, hessians: f64) -> Self {
        let fit = |total: f64| power_of_two_below(f64::from(1 << 30) / total.max(1e-20));
        Self { gradient: fit(gradients), hessian: fit(hessians) }
    }

    /// A [`Sums::step`] as a change of score.
    pub(super) fn step(self, step: f64) -> f64 {
        step * self.hessian / self.gradient
    }

    /// A [`Sums::score`] as twice a change of loss.
    pub(super) fn gain(self, gain: f64) -> f64 {
        gain * self.hessian / (self.gradient * self.gradient)
    }
}

/// The greatest power of two that is at most `x`, which is positive and normal.
pub(super) fn power_of_two_below(x: f64) -> f64 {
    f64::from_bits(x.to_bits() & f64::INFINITY.to_bits())
}
