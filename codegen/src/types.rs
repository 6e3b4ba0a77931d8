//! The types of numbers in generated code.

use treeforge_model::Precision;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Type {
    Bool,
    U8,
    U16,
    U32,
    U64,
    I8,
    I16,
    I32,
    I64,
    /// `usize` or `size_t`.
    Index,
    F32,
    F64,
    /// The `Class` enum in Rust, and an `int` in C.
    Class,
    /// Two or more lanes of a type. See [`Type::times`].
    Vector(&'static Type, u8),
}

/// The number of bits that `x` needs.
pub(crate) fn width_of(x: u64) -> usize {
    (u64::BITS - x.leading_zeros()) as usize
}

impl Type {
    /// The narrowest unsigned type that holds `largest`.
    pub(crate) fn narrowest(largest: u64) -> Self {
        Self::unsigned(width_of(largest))
    }

    /// The narrowest unsigned type of at least this many bits.
    pub(crate) fn unsigned(bits: usize) -> Self {
        match bits {
            0..=8 => Self::U8,
            9..=16 => Self::U16,
            17..=32 => Self::U32,
            _ => Self::U64,
        }
    }

    pub(crate) fn bytes(self) -> usize {
        match self {
            Self::Bool | Self::U8 | Self::I8 => 1,
            Self::U16 | Self::I16 => 2,
            Self::U32 | Self::I32 | Self::F32 | Self::Class => 4,
            Self::U64 | Self::I64 | Self::F64 | Self::Index => 8,
            Self::Vector(lane, lanes) => lane.bytes() * usize::from(lanes),
        }
    }

    pub(crate) fn bits(self) -> usize {
        self.bytes() * 8
    }

    /// A vector of this many lanes, or for one lane, this type itself.
    pub(crate) fn times(self, lanes: usize) -> Self {
        use Type::{Bool, F32, F64, I8, I16, I32, I64, U8, U16, U32, U64};
        if lanes == 1 {
            return self;
        }
        let lane =
            [Bool, U8, U16, U32, U64, I8, I16, I32, I64, F32, F64].iter().find(|ty| **ty == self);
        Self::Vector(lane.expect("lanes are numbers"), lanes as u8)
    }

    pub(crate) fn lane(self) -> Self {
        if let Self::Vector(lane, _) = self { *lane } else { self }
    }

    pub(crate) fn lanes(self) -> usize {
        if let Self::Vector(_, lanes) = self { lanes.into() } else { 1 }
    }

    /// Every bit of a lane set.
    pub(crate) fn ones(self) -> u64 {
        u64::MAX >> (64 - self.lane().bits())
    }

    pub(crate) fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    pub(crate) fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    /// The least and the greatest number of this type.
    pub(crate) fn range(self) -> [f64; 2] {
        match self {
            Self::F32 | Self::F64 => [f64::NEG_INFINITY, f64::INFINITY],
            _ if self.is_signed() => [-1.0 - (self.ones() / 2) as f64, (self.ones() / 2) as f64],
            _ => [0.0, self.ones() as f64],
        }
    }

    /// The bits of a number of this type.
    pub(crate) fn encode(self, x: f64) -> u64 {
        match self {
            Self::F32 => (x as f32).to_bits().into(),
            Self::F64 => x.to_bits(),
            _ => x as i64 as u64 & self.ones(),
        }
    }

    /// The number of this floating-point or unsigned type that has these bits.
    pub(crate) fn decode(self, bits: u64) -> f64 {
        match self {
            Self::F32 => f32::from_bits(bits as u32).into(),
            Self::F64 => f64::from_bits(bits),
            _ => bits as f64,
        }
    }

    /// `x` as this floating-point or unsigned type holds it.
    pub(crate) fn round(self, x: f64) -> f64 {
        self.decode(self.encode(x))
    }
}

impl From<Precision> for Type {
    fn from(precision: Precision) -> Self {
        match precision {
            Precision::F32 => Self::F32,
            Precision::F64 => Self::F64,
        }
    }
}
