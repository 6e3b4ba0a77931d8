//! The ways to add up a model's terms.

use treeforge_model::Precision;

use crate::types::Type;

#[derive(Clone, Copy)]
pub(crate) enum Arithmetic {
    Floats(Precision),
    /// For a model whose terms are whole numbers, and whose sums fit this type.
    Integers(Type),
    /// Floats that are held as their bits, and added with integer instructions.
    SoftFloats(Precision),
}

impl Arithmetic {
    /// The type of a term and of a sum.
    pub(crate) fn ty(self) -> Type {
        match self {
            Self::Floats(precision) => precision.into(),
            Self::Integers(ty) => ty,
            Self::SoftFloats(precision) => Type::unsigned(Type::from(precision).bits()),
        }
    }

    /// The bits of a term.
    pub(crate) fn encode(self, term: f64) -> u64 {
        match self {
            Self::SoftFloats(precision) => Type::from(precision).encode(term),
            _ => self.ty().encode(term),
        }
    }
}
