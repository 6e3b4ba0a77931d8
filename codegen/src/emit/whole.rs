//! From sums in [whole numbers](crate::lower::whole) to the model's own, with no floating point.

use crate::ir::{Array, Block, Expr, Helper, Program, Shape};
use crate::types::Type;

/// Each sum times `unit`, which is a power of two. The products are exact in `ty`.
pub(super) fn scaled(
    program: &mut Program,
    block: &mut Block,
    sums: &Array,
    unit: f64,
    ty: Type,
) -> Array {
    let scores = block.buffer("raw", Shape::array(ty, &[sums.length()]));
    block.each("k", sums.length(), |block, k| {
        let score = match ty.is_float() {
            true => to_float(program, unit, ty).call([sums.at(k)]),
            false if unit == 1.0 => sums.at(k).cast(ty),
            false => (sums.at(k).cast(Type::I32) * unit).cast(ty),
        };
        block.set(&scores.at(k), score);
    });
    scores
}

fn to_float(program: &mut Program, unit: f64, ty: Type) -> Helper<1> {
    let (name, doc) =
        (format!("sum_as_f{}", ty.bits()), "The float that a sum stands for, built from its bits.");
    program.routine(&name, doc, [("sum", Type::I32)], |_, block, [sum]| {
        let word = Type::unsigned(ty.bits());
        let fraction_bits =
            if ty == Type::F32 { f32::MANTISSA_DIGITS } else { f64::MANTISSA_DIGITS } as usize - 1;
        // The exponent field when the leading 1 is at bit 31, less the one that the 1 will add to it.
        let exponent = (ty.encode(unit) >> fraction_bits) + 30;
        let negative = exponent | 1 << (ty.bits() - 1 - fraction_bits);
        let head = sum.lt(0).select(Expr::literal(Type::U32, negative), exponent as usize);
        let head = block.variable("head", sum.eq(0).select(Expr::literal(Type::U32, 0), head));
        let magnitude = block.variable("magnitude", sum.lt(0).select(-&sum, &sum).cast(Type::U32));
        block.repeat_while(magnitude.cast(Type::I32).gt(0), |block| {
            block.set(&magnitude, &magnitude << 1);
            block.set(&head, &head - 1);
        });
        let significand = match ty {
            Type::F32 => magnitude >> (31 - fraction_bits),
            _ => magnitude.cast(word) << (fraction_bits - 31),
        };
        ((head.cast(word) << fraction_bits) + significand).reinterpret()
    })
}
