//! `exp` and `ln(1 + x)`, which neither `core` nor freestanding C has.

use std::f64::consts::{LN_2, LOG2_E};

use crate::ir::{Block, Expr, Program, Type};

/// `ln 2` in two parts. The first has so few bits that its multiples are exact.
const LN_2_HIGH: f64 = f64::from_bits(LN_2.to_bits() & !0xffff_ffff);
const LN_2_LOW: f64 = (LN_2 - LN_2_HIGH) + 2.319_046_813_846_299_6e-17;
/// Beyond this, `exp` is infinite or zero.
const EXP_LIMIT: f64 = 750.0;
/// Adding this rounds to a whole number, and leaves that in the low bits. Unlike a conversion to
/// an integer, it vectorises everywhere.
const ROUNDER: f64 = (3u64 << (FRACTION_BITS - 1)) as f64;
const EXPONENT_BIAS: usize = 1023;
const FRACTION_BITS: usize = 52;

/// `exp(x)`, within an ulp of the type of `x`.
pub(super) fn exp(program: &mut Program, x: Expr) -> Expr {
    let ty = x.ty;
    let degree = if ty == Type::F32 { 9 } else { 13 };
    let (name, doc) =
        (format!("exp{}", ty.bits()), "`e` to the power `x`: `2^k * exp(r)` for a small `r`.");
    let helper = program.helper(&name, doc, [("x", Type::F64)], |_, block, [x]| {
        let limit = |x: f64| Expr::float(Type::F64, x);
        let capped = block.bind("capped", x.lt(EXP_LIMIT).select(&x, EXP_LIMIT));
        let x = block.bind("clamped", capped.lt(-EXP_LIMIT).select(limit(-EXP_LIMIT), &capped));
        let rounded = block.bind("rounded", &x * LOG2_E + (ROUNDER + 2.0 * EXPONENT_BIAS as f64));
        let k = block.bind("k", &rounded - (ROUNDER + 2.0 * EXPONENT_BIAS as f64));
        let r = block.bind("r", &x - &k * LN_2_HIGH - &k * LN_2_LOW);

        let inverse_factorial = |n: u32| 1.0 / (1..=n).map(f64::from).product::<f64>();
        let square = block.bind("square", &r * &r);
        let [even, odd] = [2, 3].map(|first| {
            let terms: Vec<_> = (first..=degree).step_by(2).map(inverse_factorial).collect();
            polynomial(block, &square, &terms)
        });
        let near_one = block.bind("near_one", &r + square * (even + &r * odd) + 1.0);

        // 2^k may be out of range, so it is applied in two halves.
        let exponents = block.bind("exponents", rounded.reinterpret() & 0xfff);
        let half = block.bind("half", &exponents / 2);
        let two_to = |exponent: Expr| (exponent << FRACTION_BITS).reinterpret();
        near_one * two_to(half.clone()) * two_to(exponents - half)
    });
    helper.call([x]).cast(ty)
}

/// `ln(1 + x)` for `x` from 0 to 1.
pub(super) fn ln_1p(program: &mut Program, x: Expr) -> Expr {
    let doc = "`ln(1 + x)` for `x` from 0 to 1: twice the series of `atanh(x / (2 + x))`.";
    let helper = program.helper("ln_1p", doc, [("x", Type::F64)], |_, block, [x]| {
        let s = block.bind("s", &x / (&x + 2.0));
        let square = block.bind("square", &s * &s);
        let terms: Vec<_> = (1..=17).map(|n| 2.0 / f64::from(2 * n + 1)).collect();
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
