//! How a row arrives, and the *keys* by which its numbers are compared as integers.
//!
//! A key is an unsigned integer that sorts as its number does. Integers compare in fewer cycles
//! than floats, and keys need no test for missing values. Flipping a positive float's sign bit,
//! and every bit of a negative one, sorts the floats but leaves NaNs at both ends. Subtracting the
//! number of NaNs of one sign, `n`, wraps the negative ones around to the top:
//!
//! ```text
//!                    0                                          MAX
//! flipped            | -NaN | -inf .. -0  +0 .. +inf        | +NaN |
//! - n: the key       | -inf .. -0  +0 .. +inf        | +NaN | -NaN |   missing goes right
//! + 2n               | +NaN | -NaN | -inf .. -0  +0 .. +inf        |   missing goes left
//! ```
//!
//! Among integer inputs the least plays the part of NaN. A key is then `x - least - 1`, and adding
//! 1 brings that one missing value back to the bottom.

use treeforge_model::{Precision, Side, UNSEEN};

use crate::types::Type;

#[derive(Clone, Copy)]
pub(crate) struct Inputs {
    pub(crate) ty: Type,
    pub(crate) features: usize,
    /// Whether `features` counts derived columns too, so that a row is a private copy.
    pub(crate) is_extended: bool,
    /// What floats are rounded to.
    pub(crate) comparison: Precision,
    pub(crate) missing_values: MissingValues,
}

/// Whether some inputs, such as -999, stand for a missing value.
#[derive(Clone, Copy)]
pub(crate) enum MissingValues {
    None,
    /// The same ones do in every feature.
    Shared,
    ByFeature,
}

impl Inputs {
    /// The type of an input once it is rounded for comparison.
    pub(crate) fn number_type(self) -> Type {
        if self.ty.is_float() { self.comparison.into() } else { self.ty }
    }

    /// The input that stands for a missing value.
    pub(crate) fn missing(self) -> f64 {
        if self.ty.is_float() { f64::NAN } else { self.ty.range()[0] }
    }

    /// The bits of [`Inputs::missing`].
    pub(crate) fn missing_bits(self) -> u64 {
        match self.ty {
            // The payload of a converted NaN is not promised.
            Type::F32 => f32::NAN.to_bits().into(),
            ty => ty.encode(self.missing()),
        }
    }

    /// The bits of the float that stands for an [unseen](UNSEEN) category.
    pub(crate) fn unseen_bits(self) -> u64 {
        if self.ty == Type::F32 { self.missing_bits() + 1 } else { UNSEEN.to_bits() }
    }

    /// The next number above one that has been rounded for comparison.
    pub(crate) fn next_up(self, x: f64) -> f64 {
        if self.ty.is_float() { self.comparison.next_up(x) } else { x + 1.0 }
    }

    pub(crate) fn key_type(self) -> Type {
        Type::unsigned(self.number_type().bits().max(32))
    }

    /// The key of a number, with missing values sorted to the given side.
    pub(crate) fn key_of(self, x: f64, missing: Side) -> u64 {
        let (ty, bits) = (self.key_type(), self.number_type().encode(x));
        let sign = 1 << (ty.bits() - 1);
        let [least, greatest] = self.ty.range();
        let sorted = match self.ty.is_float() {
            true if bits & sign == 0 => bits | sign,
            true => !bits,
            false => (x.min(greatest) - least) as u64,
        };
        let shift = if missing == Side::Left { self.missing_left_shift() } else { 0 };
        sorted.wrapping_sub(self.nans_of_a_sign()).wrapping_add(shift) & ty.ones()
    }

    /// What is added to a key to wrap the NaNs around from the top to the bottom.
    pub(crate) fn missing_left_shift(self) -> u64 {
        if self.ty.is_float() { 2 * self.nans_of_a_sign() } else { 1 }
    }

    pub(crate) fn nans_of_a_sign(self) -> u64 {
        match self.comparison {
            _ if !self.ty.is_float() => 1,
            Precision::F32 => (1 << (f32::MANTISSA_DIGITS - 1)) - 1,
            Precision::F64 => (1 << (f64::MANTISSA_DIGITS - 1)) - 1,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_sort_as_numbers_with_missing_values_on_their_side() {
        let floats = [f64::NEG_INFINITY, -1.5, -1e-45, -0.0, 0.0, 1e-45, 2.0, f64::INFINITY];
        let cases = [
            (Type::F32, Precision::F32, &floats[..]),
            (Type::F64, Precision::F64, &floats),
            (Type::I16, Precision::F64, &[-32767.0, -1.0, 0.0, 32767.0]),
        ];
        for (ty, comparison, numbers) in cases {
            let inputs = Inputs {
                ty,
                features: 1,
                is_extended: false,
                comparison,
                missing_values: MissingValues::None,
            };
            let ascend = |numbers: [&[f64]; 2], side| {
                let keys = numbers.concat().into_iter().map(|x| inputs.key_of(x, side));
                keys.is_sorted_by(|a, b| a < b)
            };
            assert!(ascend([numbers, &[inputs.missing()]], Side::Right), "{ty:?}");
            assert!(ascend([&[inputs.missing()], numbers], Side::Left), "{ty:?}");
        }
    }
}
