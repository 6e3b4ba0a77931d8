//! Exponentials and logarithms, which neither `core` nor freestanding C has.

use std::f64::consts::{LN_2, LOG2_E};

use crate::ir::{Block, Expr, Program, Shape};
use crate::types::Type;

/// What `ln 2` is above its nearest `f64`.
const LN_2_REST: f64 = 2.319_046_813_846_299_6e-17;

/// The facts of the type that is computed in.
struct FloatFormat {
    fraction_bits: usize,
    exponent_bias: f64,
    /// Beyond this, `exp` is infinite or zero.
    exp_limit: f64,
    /// The first of two parts of `ln 2`. It has so few bits that its multiples are exact.
    ln_2_high: f64,
    /// The number of terms after which the series for `ln` stops mattering.
    ln_terms: u32,
}

impl FloatFormat {
    fn of(ty: Type) -> Self {
        let ln_2_to = |bits: u32| f64::from_bits(LN_2.to_bits() & u64::MAX << (53 - bits));
        match ty {
            Type::F32 => Self {
                fraction_bits: 23,
                exponent_bias: 127.0,
                exp_limit: 105.0,
                ln_2_high: ln_2_to(16),
                ln_terms: 8,
            },
            _ => Self {
                fraction_bits: 52,
                exponent_bias: 1023.0,
                exp_limit: 750.0,
                ln_2_high: ln_2_to(21),
                ln_terms: 17,
            },
        }
    }
}

/// `exp(x)`, within an ulp of the type of `x`. It is computed in `wide`.
pub(super) fn exp(program: &mut Program, x: Expr, wide: Type) -> Expr {
    let ty = x.ty;
    let (name, doc) =
        (format!("exp{}", ty.bits()), "`e` to the power `x`: `2^k * exp(r)` for a small `r`.");
    let helper = program.helper(&name, doc, [("x", wide)], |_, block, [x]| {
        let [rounded, r] = reduce(block, x);
        let near_one = exp_of_small(block, &r, ty);
        times_power_of_two(block, near_one, &rounded)
    });
    helper.call([x]).cast(ty)
}

/// Sets each of `count` places to [`exp`] of its `argument`. One loop would wait on its long chain
/// of operations, where three short ones keep the processor busy.
pub(super) fn exp_each(
    block: &mut Block,
    count: usize,
    place: impl Fn(&Expr) -> Expr,
    argument: impl Fn(&Expr) -> Expr,
    wide: Type,
) {
    let [powers, rests] =
        ["powers", "rests"].map(|name| block.buffer(name, Shape::array(wide, &[count])));
    block.each("k", count, |block, k| {
        let x = block.bind("power", argument(k).cast(wide));
        let [rounded, r] = reduce(block, x);
        block.set(&powers.at(k), rounded);
        block.set(&rests.at(k), r);
    });
    block.each("k", count, |block, k| {
        let r = block.bind("r", rests.at(k));
        let near_one = exp_of_small(block, &r, place(k).ty);
        block.set(&rests.at(k), near_one);
    });
    block.each("k", count, |block, k| {
        let scaled = times_power_of_two(block, rests.at(k), &powers.at(k));
        block.set(&place(k), scaled.cast(place(k).ty));
    });
}

/// Splits `x` into `k * ln(2) + r`, and gives a float that holds `k` in its low bits, and `r`.
fn reduce(block: &mut Block, x: Expr) -> [Expr; 2] {
    let FloatFormat { fraction_bits, exponent_bias, exp_limit, ln_2_high, .. } =
        FloatFormat::of(x.ty);
    let x = clamp_magnitude(block, x, exp_limit);
    // Adding this rounds to a whole number, and leaves that in the low bits. Unlike a
    // conversion to an integer, it vectorises everywhere. Near 1.5 * 2^fraction_bits floats
    // are 1 apart, so the low bits are `k + 2 * bias`: two exponent fields that add up to `k`.
    let rounder = (3_u64 << (fraction_bits - 1)) as f64 + 2.0 * exponent_bias;
    let rounded = block.bind("rounded", &x * LOG2_E + rounder);
    let k = block.bind("k", &rounded - rounder);
    [rounded, block.bind("r", &x - &k * ln_2_high - &k * (LN_2 - ln_2_high + LN_2_REST))]
}

/// By as much of the series as a result of type `ty` needs.
fn exp_of_small(block: &mut Block, r: &Expr, ty: Type) -> Expr {
    let degree = if ty == Type::F32 { 9 } else { 13 };
    let square = block.bind("square", r * r);
    let [even, odd] = [2, 3].map(|first| {
        let terms: Vec<_> = (first..=degree).step_by(2).map(inverse_factorial).collect();
        polynomial(block, &square, &terms)
    });
    block.bind("near_one", r + square * (even + r * odd) + 1.0)
}

/// `x * 2^k`, for the `k` of [`reduce`]. That power may be out of range, so it comes in two halves.
fn times_power_of_two(block: &mut Block, x: Expr, rounded: &Expr) -> Expr {
    let fraction_bits = FloatFormat::of(x.ty).fraction_bits;
    let exponents = block.bind("exponents", rounded.reinterpret() & 0xfff);
    let half = block.bind("half", &exponents / 2);
    let two_to = |exponent: Expr| (exponent << fraction_bits).reinterpret();
    x * two_to(half.clone()) * two_to(exponents - half)
}

/// `exp(x) - 1`.
pub(super) fn exp_m1(program: &mut Program, x: Expr) -> Expr {
    let doc = "`exp(x) - 1`: by its series near zero, where the difference would lose digits.";
    let helper = program.helper("exp_m1", doc, [("x", x.ty)], |program, block, [x]| {
        let terms: Vec<_> =
            (2..=FloatFormat::of(x.ty).ln_terms + 2).map(inverse_factorial).collect();
        let near = &x + polynomial(block, &x, &terms) * &x * &x;
        (&x * &x).lt(1.0).select(near, exp(program, x.clone(), x.ty) - 1.0)
    });
    helper.call([x])
}

/// `2^x`, which is `exp(x ln 2)`. That product is taken in two parts, since `exp` magnifies its
/// rounding error.
pub(super) fn exp2(program: &mut Program, x: Expr) -> Expr {
    let FloatFormat { fraction_bits, exp_limit, ln_2_high, .. } = FloatFormat::of(x.ty);
    let helper =
        program.helper("exp2", "2 to the power `x`.", [("x", x.ty)], |program, block, [x]| {
            let x = clamp_magnitude(block, x, 2.0 * exp_limit);
            let rounder = (3_u64 << (fraction_bits - 1)) as f64;
            let whole = block.bind("whole", &x + rounder - rounder);
            let rest = (&x - &whole) * LN_2 + &whole * (LN_2 - ln_2_high + LN_2_REST);
            exp(program, &whole * ln_2_high, x.ty) * exp(program, rest, x.ty)
        });
    helper.call([x])
}

/// `ln(x)` for a positive normal `x`, to within a few ulps of 1 or of the result.
pub(super) fn ln(program: &mut Program, x: Expr) -> Expr {
    let (ty, FloatFormat { fraction_bits, exponent_bias, .. }) = (x.ty, FloatFormat::of(x.ty));
    let doc = "`ln(x)`, from the exponent and the fraction of `x`.";
    let helper = program.helper("ln", doc, [("x", ty)], |program, block, [x]| {
        let bits = block.bind("bits", x.reinterpret());
        let literal = |value| Expr::literal(bits.ty, value);
        let fraction = &bits & literal((1 << fraction_bits) - 1) | literal(ty.encode(1.0));
        let exponent = (&bits >> fraction_bits).cast(ty) - exponent_bias;
        exponent * LN_2 + ln_1p(program, fraction.reinterpret() - 1.0)
    });
    helper.call([x])
}

/// The nearest number to `x` from `low` to `high`.
pub(super) fn clamp(block: &mut Block, x: Expr, [low, high]: [f64; 2]) -> Expr {
    let x = block.bind("x", x);
    let capped = block.bind("capped", x.lt(high).select(&x, high));
    block.bind("clamped", capped.lt(low).select(Expr::float(x.ty, low), &capped))
}

/// [`clamp`] from `-limit` to `limit`, with no constant to choose. gcc would branch on one, and then
/// could not vectorise what follows.
fn clamp_magnitude(block: &mut Block, x: Expr, limit: f64) -> Expr {
    let bits = block.bind("bits", x.reinterpret());
    let [sign, limit_bits] =
        [-0.0, limit].map(|number| Expr::literal(bits.ty, x.ty.encode(number)));
    let magnitude = (&bits & Expr::literal(bits.ty, bits.ty.ones() >> 1)).reinterpret();
    let nearest = block.bind("nearest", ((bits & sign) | limit_bits).reinterpret());
    block.bind("clamped", magnitude.gt(limit).select(nearest, x))
}

fn inverse_factorial(n: u32) -> f64 {
    1.0 / (1..=n).map(f64::from).product::<f64>()
}

/// `ln(1 + x)` for `x` from 0 to 1.
pub(super) fn ln_1p(program: &mut Program, x: Expr) -> Expr {
    let doc = "`ln(1 + x)` for `x` from 0 to 1: twice the series of `atanh(x / (2 + x))`.";
    let helper = program.helper("ln_1p", doc, [("x", x.ty)], |_, block, [x]| {
        let s = block.bind("s", &x / (&x + 2.0));
        let square = block.bind("square", &s * &s);
        let terms: Vec<_> =
            (1..=FloatFormat::of(x.ty).ln_terms).map(|n| 2.0 / f64::from(2 * n + 1)).collect();
        let rest = polynomial(block, &square, &terms) * square;
        // 2s equals x - sx, and in that form the largest term is exact.
        &x - s * (&x - rest)
    });
    helper.call([x])
}

/// By Horner's rule. The first coefficient is the constant.
fn polynomial(block: &mut Block, x: &Expr, coefficients: &[f64]) -> Expr {
    let mut coefficients = coefficients.iter().rev();
    let sum =
        block.variable("sum", Expr::float(x.ty, *coefficients.next().expect("a coefficient")));
    coefficients.for_each(|coefficient| block.set(&sum, &sum * x + *coefficient));
    sum
}
