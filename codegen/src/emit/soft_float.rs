//! A model's floating-point sums, bit for bit, in integer instructions.
//!
//! Rounding decides between classes that tie, so nothing coarser always gives the model's class.
//! A valid model's sums are finite and never negative zero, which leaves few cases.

use treeforge_model::Precision;

use crate::ir::{Block, Expr, Helper, Program, Statement};
use crate::types::Type;

/// Below a significand's last bit come a guard bit, a round bit, and one that is set if any lower is.
const EXTRA_BITS: usize = 3;

/// A floating-point format whose numbers are held as unsigned integers.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct SoftFloat(pub(super) Precision);

/// A magnitude in two variables. A subnormal number has the exponent of the least normal one, 0.
struct Parts {
    exponent: Expr,
    significand: Expr,
}

impl SoftFloat {
    pub(super) fn ty(self) -> Type {
        Type::unsigned(Type::from(self.0).bits())
    }

    fn fraction_bits(self) -> usize {
        let digits =
            if self.0 == Precision::F32 { f32::MANTISSA_DIGITS } else { f64::MANTISSA_DIGITS };
        digits as usize - 1
    }

    fn sign(self) -> Expr {
        Expr::literal(self.ty(), 1 << (self.ty().bits() - 1))
    }

    fn magnitude(self, bits: &Expr) -> Expr {
        bits & Expr::literal(self.ty(), self.ty().ones() >> 1)
    }

    /// The significand of a power of two, times `factor`.
    fn leading_bit(self, factor: u64) -> Expr {
        Expr::literal(self.ty(), factor << (self.fraction_bits() + EXTRA_BITS))
    }

    fn unpack(self, block: &mut Block, bits: &Expr) -> Parts {
        let magnitude = block.bind("magnitude", self.magnitude(bits));
        let exponent =
            block.variable("exponent", (&magnitude >> self.fraction_bits()).cast(Type::U16));
        block.set(&exponent, &exponent - exponent.ne(0).cast(Type::U16));
        // Taking out all of the exponent field but 1 leaves the leading bit of a normal number.
        let significand = magnitude - (exponent.cast(self.ty()) << self.fraction_bits());
        Parts { significand: block.variable("significand", significand << EXTRA_BITS), exponent }
    }

    /// Rounds to the nearest, and ties to even. The leading bit carries into the exponent.
    fn pack(self, block: &mut Block, signed_like: &Expr, parts: &Parts) -> Expr {
        let Parts { exponent, significand } = parts;
        // The three extra bits are a half at 4. Adding 3 carries from 5 up, and adding the last
        // kept bit too makes exactly 4 carry only when that bit is odd.
        let rounded = (significand + 3 + ((significand >> EXTRA_BITS) & 1)) >> EXTRA_BITS;
        let rounded = block.bind("rounded", rounded);
        let magnitude = (exponent.cast(self.ty()) << self.fraction_bits()) + &rounded;
        rounded.ne(0).select((signed_like & self.sign()) | magnitude, 0)
    }

    /// Whether a significand lacks its leading bit, and the exponent can still fall.
    fn is_short(self, parts: &Parts) -> Expr {
        parts.significand.lt(self.leading_bit(1)).and(parts.exponent.ne(0))
    }

    pub(super) fn add(self, program: &mut Program) -> Helper<2> {
        let doc = "The bits of the sum of the floats that have these bits.";
        program.routine(
            "add_floats",
            doc,
            [("a", self.ty()), ("b", self.ty())],
            |_, block, [a, b]| {
                let big =
                    block.bind("big", self.magnitude(&a).gt(self.magnitude(&b)).select(&a, &b));
                let small = block.bind("small", (&a ^ &b) ^ &big);
                let (sum, term) = (self.unpack(block, &big), self.unpack(block, &small));
                let is_finer = term.exponent.lt(&sum.exponent).and(term.significand.gt(1));
                block.repeat_while(is_finer, |block| halve(block, &term));

                let (total, part) = (&sum.significand, &term.significand);
                block.set(total, (&a ^ &b).lt(self.sign()).select(total + part, total - part));
                block.when(total.ge(self.leading_bit(2)), |block| halve(block, &sum));
                block.repeat_while(self.is_short(&sum), |block| double(block, &sum));
                self.pack(block, &big, &sum)
            },
        )
    }

    /// Long division, since a core without a divider would link a large routine for it.
    pub(super) fn divide(self, program: &mut Program, bits: Expr, divisor: usize) -> Expr {
        let doc = "The bits of the float that has these bits, divided by the number of rounds.";
        let divisor = self.0.round(divisor as f64) as u64;
        let divisor = Expr::literal(Type::narrowest(2 * divisor), divisor);
        let helper = program.routine("average", doc, [("sum", self.ty())], |_, block, [sum]| {
            block.when(sum.eq(0), |block| block.push(Statement::Return(sum.clone())));
            let parts = self.unpack(block, &sum);
            let (digits, remainder) =
                (&parts.significand, block.variable("remainder", Expr::literal(divisor.ty, 0)));
            let subtract = |block: &mut Block| {
                block.when(remainder.ge(&divisor), |block| {
                    block.set(&remainder, &remainder - &divisor);
                    block.add_to(digits, 1);
                });
            };
            // The dividend leaves at the top as the quotient enters at the bottom.
            block.each("bit", self.ty().bits(), |block, _| {
                block.set(&remainder, &remainder * 2 + digits.ge(self.sign()).cast(divisor.ty));
                block.set(digits, digits << 1);
                subtract(block);
            });
            block.repeat_while(self.is_short(&parts), |block| {
                double(block, &parts);
                block.set(&remainder, &remainder * 2);
                subtract(block);
            });
            block.set(digits, digits | remainder.ne(0).cast(self.ty()));
            self.pack(block, &sum, &parts)
        });
        helper.call([bits])
    }

    /// An integer that sorts as the float with these bits does.
    pub(super) fn sort_key(self, bits: &Expr) -> Expr {
        bits.lt(self.sign())
            .select(bits | self.sign(), bits ^ Expr::literal(self.ty(), self.ty().ones()))
    }

    /// [`SoftFloat::sort_key`] of a known number.
    pub(super) fn sort_key_of(self, x: f64) -> Expr {
        let (bits, ones) = (Type::from(self.0).encode(x), self.ty().ones());
        Expr::literal(self.ty(), bits ^ if x.is_sign_negative() { ones } else { ones / 2 + 1 })
    }
}

/// The bit that falls off stays in the lowest place, so that rounding knows of it.
fn halve(block: &mut Block, Parts { exponent, significand }: &Parts) {
    block.set(significand, (significand >> 1) | (significand & 1));
    block.add_to(exponent, 1);
}

fn double(block: &mut Block, Parts { exponent, significand }: &Parts) {
    block.set(significand, significand << 1);
    block.set(exponent, exponent - 1);
}
