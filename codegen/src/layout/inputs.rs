//! Reading a row's inputs as the splits need them.

use treeforge_model::{Precision, Side, ZERO_BAND};

use crate::forest::{Categories, Column, View};
use crate::ir::{Array, Dim, Expr, Helper, Program, Shape, Type};

/// How a row arrives, and how its numbers are compared.
#[derive(Clone, Copy)]
pub(crate) struct Inputs {
    pub(crate) ty: Type,
    pub(crate) features: usize,
    pub(crate) comparison: Precision,
}

impl Inputs {
    pub(crate) fn shape(self) -> Shape {
        let dims = vec![Dim::Named("N_FEATURES", self.features)];
        Shape { ty: self.ty, alias: Some("Input"), dims }
    }

    fn float(self) -> Type {
        self.comparison.into()
    }

    /// A feature, rounded for comparison.
    pub(crate) fn number(self, x: &Array, feature: Expr) -> Expr {
        x.at(feature).cast(self.float())
    }

    /// A column's number, with NaN for missing, or its category index.
    pub(crate) fn read(self, program: &mut Program, x: &Array, column: Column) -> Expr {
        let number = self.number(x, Expr::feature(column.feature));
        match column.view {
            View::Number => number,
            View::Nonzero => self.nonzero(program).call([number]),
            View::Category(categories) => {
                let codes = Expr::literal(Type::U32, categories.codes.into());
                self.category_index(program, categories).call([number, codes])
            }
        }
    }

    fn nonzero(self, program: &mut Program) -> Helper<1> {
        let doc = "Turns zero, and anything very near it, into a missing value.";
        program.helper("nonzero", doc, [("x", self.float())], |_, _, [x]| {
            let nan = Expr::literal(self.key_type(), self.key_type().ones() >> 1).reinterpret();
            x.ge(-ZERO_BAND).and(x.le(ZERO_BAND)).select(nan, &x)
        })
    }

    fn category_index(self, program: &mut Program, categories: Categories) -> Helper<2> {
        let (name, doc) = match categories {
            Categories { others_are_missing: true, .. } => {
                ("category", "The category code, or `codes` if it is missing or unseen.")
            }
            Categories { negative_fractions_are_zero: true, .. } => {
                ("truncated_code", "The code; `codes` if it is missing; one more if it is unknown.")
            }
            _ => ("code", "The code; `codes` if it is missing; one more if negative or unknown."),
        };
        program.helper(
            name,
            doc,
            [("x", self.float()), ("codes", Type::U32)],
            |_, _, [x, codes]| {
                let low =
                    if categories.negative_fractions_are_zero { x.gt(-1.0) } else { x.ge(0.0) };
                let otherwise = match categories.others_are_missing {
                    true => codes.clone(),
                    false => &codes + (!x.is_nan()).cast(Type::U32),
                };
                low.and(x.lt(codes.cast(x.ty))).select(x.cast(Type::I32).cast(Type::U32), otherwise)
            },
        )
    }

    /// The type of a key: an unsigned integer that sorts as its number does.
    ///
    /// Integers compare in fewer cycles than floats. Keys also need no test for missing values:
    /// the NaNs are the greatest keys, or after [`Inputs::missing_left_shift`] the least.
    pub(crate) fn key_type(self) -> Type {
        Type::unsigned(self.float().bits())
    }

    /// The key of a number, with missing values sorted to the given side.
    pub(crate) fn key_of(self, x: f64, missing: Side) -> u64 {
        let (ty, bits) = (self.key_type(), self.float().encode(x));
        let sign = 1 << (ty.bits() - 1);
        let sorted = if bits & sign == 0 { bits | sign } else { !bits };
        let shift = if missing == Side::Left { self.missing_left_shift() } else { 0 };
        sorted.wrapping_sub(self.nans_of_a_sign()).wrapping_add(shift) & ty.ones()
    }

    /// What is added to a key to wrap the NaNs around from the top to the bottom.
    pub(crate) fn missing_left_shift(self) -> u64 {
        2 * self.nans_of_a_sign()
    }

    fn nans_of_a_sign(self) -> u64 {
        match self.comparison {
            Precision::F32 => (1 << (f32::MANTISSA_DIGITS - 1)) - 1,
            Precision::F64 => (1 << (f64::MANTISSA_DIGITS - 1)) - 1,
        }
    }

    /// [`Inputs::key_of`] in code, with missing values to the right.
    pub(crate) fn key(self, program: &mut Program) -> Helper<1> {
        let doc = "An integer that sorts as `x` does, with every NaN above infinity.";
        program.helper("sort_key", doc, [("x", self.float())], |_, block, [x]| {
            let ty = self.key_type();
            let bits = block.bind("bits", x.reinterpret());
            let signed = bits.cast(if ty == Type::U32 { Type::I32 } else { Type::I64 });
            let flip = block.bind("flip", (signed >> (ty.bits() - 1)).cast(ty) >> 1);
            (bits ^ flip).wrapping_add(Expr::literal(ty, self.key_of(0.0, Side::Right)))
        })
    }
}
