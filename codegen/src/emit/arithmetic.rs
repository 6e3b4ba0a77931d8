//! The ways to add up a model's terms.

use treeforge_model::Precision;

use super::Emulated;
use crate::ir::{Expr, Helper, Program, Type};

#[derive(Clone, Copy)]
pub(crate) enum Arithmetic {
    Floats(Precision),
    /// For a model whose terms are whole numbers, and whose sums fit this type.
    Integers(Type),
    Emulated(Emulated),
}

impl Arithmetic {
    /// The type of a term and of a sum.
    pub(crate) fn ty(self) -> Type {
        match self {
            Self::Floats(precision) => precision.into(),
            Self::Integers(ty) => ty,
            Self::Emulated(floats) => floats.ty(),
        }
    }

    /// The bits of a term.
    pub(crate) fn encode(self, term: f64) -> u64 {
        match self {
            Self::Emulated(Emulated(precision)) => Type::from(precision).encode(term),
            _ => self.ty().encode(term),
        }
    }

    /// The function that adds, where `+` does not.
    pub(super) fn adder(self, program: &mut Program) -> Option<Helper<2>> {
        match self {
            Self::Emulated(floats) => Some(floats.add(program)),
            _ => None,
        }
    }

    /// Whether a raw score reaches a cutoff. An emulated score has been [ranked](Emulated::rank).
    pub(super) fn is_at_least(self, score: &Expr, cutoff: f64) -> Expr {
        let least = |precision: Precision| -precision.round_down(-cutoff) + 0.0;
        match self {
            Self::Integers(_) => score.ge(cutoff),
            Self::Emulated(floats) => score.ge(floats.rank_of(least(floats.0))),
            Self::Floats(precision) => {
                let (least, below) = (least(precision), precision.next_down(least(precision)));
                // Strictly above zero is written as such, since some processors treat subnormals
                // as zero.
                if below == 0.0 || least.is_infinite() { score.gt(below) } else { score.ge(least) }
            }
        }
    }
}
