//! The two widths of floating-point number that models compute in.

/// A floating-point width.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Precision {
    /// 32 bits.
    F32,
    /// 64 bits.
    F64,
}

impl Precision {
    /// The nearest number of this precision.
    #[inline]
    pub fn round(self, x: f64) -> f64 {
        match self {
            Self::F32 => f64::from(x as f32),
            Self::F64 => x,
        }
    }

    /// The greatest number of this precision that is not above `threshold`. Inputs of this
    /// precision compare with it exactly as they do with `threshold`.
    #[inline]
    pub fn round_down(self, threshold: f64) -> f64 {
        let nearest = self.round(threshold);
        if nearest > threshold { self.next_down(nearest) } else { nearest }
    }

    /// The number of this precision just below `x`, which is of this precision too.
    pub fn next_down(self, x: f64) -> f64 {
        match self {
            Self::F32 => f64::from((x as f32).next_down()),
            Self::F64 => x.next_down(),
        }
    }

    /// The number of this precision just above `x`, which is of this precision too.
    pub fn next_up(self, x: f64) -> f64 {
        -self.next_down(-x)
    }
}
