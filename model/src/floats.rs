//! Searching the floats for the place where an answer changes. Inverting a formula instead would
//! be off by an ulp.

use crate::Precision;

impl Precision {
    /// The greatest finite number of this precision.
    pub(crate) fn greatest(self) -> f64 {
        match self {
            Self::F32 => f32::MAX.into(),
            Self::F64 => f64::MAX,
        }
    }

    /// The greatest number from `low` to `high` for which `holds` is true. It must be true up to
    /// that number, `low` included, and false from there on, `high` included. A good `guess` saves
    /// most of the steps, and a bad one does no harm.
    pub(crate) fn last_where(
        self,
        [low, high]: [f64; 2],
        guess: f64,
        holds: impl Fn(f64) -> bool,
    ) -> f64 {
        let (mut low, mut high) = (self.rank(low), self.rank(high));
        let (mut next, mut stride) = (self.rank(guess), 1_u64);
        while low + 1 < high {
            if next <= low || next >= high {
                next = low.midpoint(high);
            }
            if holds(self.ranked(next)) {
                (low, next) = (next, next.saturating_add_unsigned(stride));
            } else {
                (high, next) = (next, next.saturating_sub_unsigned(stride));
            }
            stride = stride.saturating_mul(2);
        }
        self.ranked(low)
    }

    /// The least finite number from which `holds` is true, or the greatest if it never is.
    pub(crate) fn least_where(self, holds: impl Fn(f64) -> bool) -> f64 {
        self.next_up(self.last_where([f64::NEG_INFINITY, self.greatest()], 0.0, |x| !holds(x)))
    }

    /// How many numbers of this precision lie from zero to `x`, with its sign.
    fn rank(self, x: f64) -> i64 {
        let size = match self {
            Self::F32 => (x.abs() as f32).to_bits().into(),
            Self::F64 => x.abs().to_bits().cast_signed(),
        };
        if x < 0.0 { -size } else { size }
    }

    fn ranked(self, rank: i64) -> f64 {
        let size = match self {
            Self::F32 => f32::from_bits(rank.unsigned_abs() as u32).into(),
            Self::F64 => f64::from_bits(rank.unsigned_abs()),
        };
        if rank < 0 { -size } else { size }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_guess_finds_the_boundary() {
        let everything = [f64::NEG_INFINITY, f64::INFINITY];
        for precision in [Precision::F32, Precision::F64] {
            for boundary in [f64::NEG_INFINITY, -3.5, 0.0, 0.1, 1e300] {
                for guess in [f64::NAN, f64::NEG_INFINITY, -3.5, -0.0, 0.1, 7e22] {
                    let found = precision.last_where(everything, guess, |x| x <= boundary);
                    assert_eq!(found, precision.round_down(boundary));
                }
            }
        }
    }
}
