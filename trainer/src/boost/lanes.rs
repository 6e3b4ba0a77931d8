//! What the vector code shares. It uses no fused or approximate instruction, so every processor
//! gives the same bits.

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i32x16, u64x8};

/// How many rows, or features, are worked on at once.
pub(super) const LANES: usize = 16;

/// The bits of two vectors, as they lie in `words`.
#[inline(always)]
pub(super) fn load<S: Simd>(simd: S, words: &[u64; LANES]) -> (i32x16<S>, i32x16<S>) {
    let (first, second) = words.split_at(LANES / 2);
    (u64x8::from_slice(simd, first).bitcast(), u64x8::from_slice(simd, second).bitcast())
}

#[inline(always)]
pub(super) fn store<S: Simd>((first, second): (i32x16<S>, i32x16<S>), words: &mut [u64; LANES]) {
    first.bitcast::<u64x8<S>>().store_slice(&mut words[..LANES / 2]);
    second.bitcast::<u64x8<S>>().store_slice(&mut words[LANES / 2..]);
}

/// The low halves and the high halves of the words.
#[inline(always)]
pub(super) fn load_halves<S: Simd>(simd: S, words: &[u64; LANES]) -> (i32x16<S>, i32x16<S>) {
    let (first, second) = load(simd, words);
    let (even, odd) = first.deinterleave(second);
    if cfg!(target_endian = "little") { (even, odd) } else { (odd, even) }
}

#[inline(always)]
pub(super) fn store_halves<S: Simd>(low: i32x16<S>, high: i32x16<S>, words: &mut [u64; LANES]) {
    let is_low_first = cfg!(target_endian = "little");
    store(if is_low_first { low.interleave(high) } else { high.interleave(low) }, words);
}

/// `e^x` to within 4 parts in a million, with `x` held to ±40 so that sums of it stay in range.
#[inline(always)]
pub(super) fn exp<S: Simd>(x: f32x16<S>) -> f32x16<S> {
    // Adding this leaves the nearest whole number in the low bits.
    const ROUNDER: f32 = (3 << 22) as f32;
    let x = x.max(-40.0).min(40.0);
    // e^x = 2^n e^r, where n is whole and |r| is at most ln(2) / 2.
    let rounded = x * std::f32::consts::LOG2_E + ROUNDER;
    let r = x - (rounded - ROUNDER) * std::f32::consts::LN_2;
    let tail = ((r * (1.0 / 720.0) + 1.0 / 120.0) * r + 1.0 / 24.0) * r + 1.0 / 6.0;
    let series = ((tail * r + 0.5) * r + 1.0) * r + 1.0;
    (series.bitcast::<i32x16<S>>() + (rounded.bitcast::<i32x16<S>>() << 23)).bitcast()
}

/// A value for each row, in whole vectors. Past the last row they are zero.
pub(super) fn padded(rows: usize, value: impl Fn(usize) -> f32) -> Vec<[f32; LANES]> {
    let mut vectors = vec![[0.0; LANES]; rows.div_ceil(LANES)];
    let values = vectors.as_flattened_mut()[..rows].iter_mut();
    values.enumerate().for_each(|(row, x)| *x = value(row));
    vectors
}
