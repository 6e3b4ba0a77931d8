//! Inputs as integers that a node can test without a branch.
//!
//! A *slot* is one way in which splits read one column, and a row has a *key* for each. Missing
//! values are the least key or the greatest, so the route for them takes no test.
//!
//! A tile's keys lie in *sheets*, each with the same number for every row. Two sheets mirror the
//! inputs themselves, so one vector loop fills both. Other slots are filled one by one.
//!
//! ```text
//! inputs     missing goes left   missing goes right   the rest
//! 5 ? 2      5 min 2             5 max 2              0 category ...
//! 1 4 ?      1  4 min            1  4 max             0 category ...
//! ```

use std::hint::select_unpredictable;

use super::buffer::Buffer;
use super::inputs::{Float, Numbers};
use super::sets::Sets;
use super::tile::Tile;
use super::vectors::Vectors;
use crate::{Model, Precision, Side, Split, Test, ZERO_BAND};

/// A slot that is filled on its own takes as long as mirroring this many inputs.
const MIRRORED_PER_SLOT: usize = 6;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Reading {
    /// Always zero, which exceeds nothing. Leaves read it.
    Zero,
    /// The input's [`Key`].
    Number { missing: Side, zero_is_missing: bool },
    /// The category's key among the [`Sets`].
    Category,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Slot {
    pub(super) column: usize,
    pub(super) reading: Reading,
    /// Where the first row's key is.
    pub(super) offset: usize,
}

/// The slots met so far, numbered in that order. The first is [`Reading::Zero`].
pub(super) struct Numbering {
    slots: Vec<Slot>,
    /// For each column and reading, the number of its slot, or zero.
    numbers: Vec<[u32; 5]>,
}

#[derive(Debug)]
pub(super) struct Keys {
    pub(super) slots: Vec<Slot>,
    /// The slots that no mirror holds.
    pub(super) rest: Vec<Slot>,
    pub(super) are_mirrored: bool,
    /// The keys of one row in one sheet.
    pub(super) stride: usize,
    pub(super) tile_rows: usize,
    /// The keys of a tile.
    pub(super) len: usize,
    /// Where each row's keys start.
    pub(super) starts: Vec<u32>,
    pub(super) precision: Precision,
}

/// An integer as wide as the model's inputs, which compares as they do but that -0 is below +0. No
/// number has the least or the greatest one.
pub(super) trait Key: Copy + Default + Ord + From<u32> + Into<u64> {
    const MAX: Self;

    /// The key of `x`, once that is rounded to this width.
    fn of(x: f64) -> Self;
    /// The low bits of a [bound].
    fn truncate(bound: u64) -> Self;
}

impl Key for u32 {
    const MAX: Self = Self::MAX;

    #[inline(always)]
    fn of(x: f64) -> Self {
        let bits = (x as f32).to_bits();
        bits ^ ((bits.cast_signed() >> 31).cast_unsigned() | 1 << 31)
    }

    #[inline(always)]
    fn truncate(bound: u64) -> Self {
        bound as Self
    }
}

impl Key for u64 {
    const MAX: Self = Self::MAX;

    #[inline(always)]
    fn of(x: f64) -> Self {
        let bits = x.to_bits();
        bits ^ ((bits.cast_signed() >> 63).cast_unsigned() | 1 << 63)
    }

    #[inline(always)]
    fn truncate(bound: u64) -> Self {
        bound
    }
}

#[derive(Debug, Default)]
pub(super) struct Scratch<K> {
    keys: Buffer<K>,
    rows: Buffer<f64>,
}

impl Numbering {
    pub(super) fn new(n_columns: usize) -> Self {
        let zero = Slot { column: 0, reading: Reading::Zero, offset: 0 };
        Self { slots: vec![zero], numbers: vec![[0; 5]; n_columns] }
    }

    #[inline]
    pub(super) fn number(&mut self, split: &Split) -> u32 {
        let (missing, column) = (split.missing, split.feature);
        let number = |zero_is_missing| Reading::Number { missing, zero_is_missing };
        let (reading, position) = match split.test {
            Test::AtMost(_) => (number(false), missing as usize),
            Test::AtMostNonzero(_) => (number(true), 2 + missing as usize),
            Test::OneOf(_) => (Reading::Category, 4),
        };
        let number = &mut self.numbers[column][position];
        if *number == 0 {
            *number = self.slots.len() as u32;
            self.slots.push(Slot { column, reading, offset: 0 });
        }
        *number
    }

    /// Places the slots. `tile_rows` is given the number of keys in a row.
    pub(super) fn finish(self, model: &Model, tile_rows: impl Fn(usize) -> usize) -> Keys {
        let (mut slots, features) = (self.slots, model.features.len());
        let mirror_of = |slot: &Slot| match (slot.reading, model.features.get(slot.column)) {
            (Reading::Number { missing, zero_is_missing: false }, Some(feature)) => {
                feature.missing_values.is_empty().then_some(missing as usize)
            }
            _ => None,
        };
        let mirrored = slots.iter().filter_map(mirror_of).count();
        let are_mirrored = mirrored * MIRRORED_PER_SLOT >= features;
        let (stride, mut next, width) = match are_mirrored {
            true => (features, 2 * features, 2 * features + slots.len() - mirrored),
            false => (slots.len(), 0, slots.len()),
        };
        let (tile_rows, mut rest) = (tile_rows(width), Vec::new());
        let sheet = tile_rows * stride;
        for slot in &mut slots {
            if let Some(mirror) = mirror_of(slot).filter(|_| are_mirrored) {
                slot.offset = mirror * sheet + slot.column;
            } else {
                slot.offset = next / stride * sheet + next % stride;
                next += 1;
                rest.push(*slot);
            }
        }
        let starts = (0..tile_rows).map(|row| (row * stride) as u32).collect();
        let (len, precision) = (width.div_ceil(stride) * sheet, model.input_precision);
        Keys { slots, rest, are_mirrored, stride, tile_rows, len, starts, precision }
    }
}

impl Keys {
    /// The key of a row and a slot is then at `row * stride + offset`.
    #[inline]
    pub(super) fn fill<'s, K: Key>(
        &self,
        tile: &Tile,
        sets: &Sets,
        vectors: Vectors,
        scratch: &'s mut Scratch<K>,
    ) -> &'s [K] {
        let (keys, stride) = (scratch.keys.take(self.len), self.stride);
        if self.are_mirrored {
            let numbers = tile.inputs.packed_rows().unwrap_or_else(|| {
                let rows = scratch.rows.take(tile.n_rows() * stride);
                for feature in 0..stride {
                    tile.inputs.for_each(feature, |row, x| rows[row * stride + feature] = x);
                }
                Numbers::F64(rows)
            });
            let (left, right) = keys.split_at_mut(self.tile_rows * stride);
            vectors.run(
                #[inline(always)]
                || match numbers {
                    Numbers::F32(inputs) => mirror(inputs, left, right),
                    Numbers::F64(inputs) => mirror(inputs, left, right),
                },
            );
        }
        for &Slot { column, reading, offset } in &self.rest {
            let mut put = |row: usize, key| keys[row * stride + offset] = key;
            match reading {
                Reading::Zero => (0..tile.n_rows()).for_each(|row| put(row, K::default())),
                Reading::Number { missing, zero_is_missing } => tile.for_each(column, |row, x| {
                    put(row, key(x, is_missing(x, zero_is_missing), missing));
                }),
                Reading::Category => {
                    let key = sets.keying(column, tile.model.column(column));
                    tile.for_each(column, |row, x| put(row, key(x).into()));
                }
            }
        }
        keys
    }
}

#[inline(always)]
fn mirror<K: Key>(inputs: &[impl Float], left: &mut [K], right: &mut [K]) {
    for ((&x, left), right) in inputs.iter().zip(left).zip(right) {
        let x: f64 = x.into();
        (*left, *right) = (key(x, x.is_nan(), Side::Left), key(x, x.is_nan(), Side::Right));
    }
}

#[inline(always)]
pub(super) fn is_missing(x: f64, zero_is_missing: bool) -> bool {
    x.is_nan() | (zero_is_missing & (x.abs() <= ZERO_BAND))
}

#[inline(always)]
fn key<K: Key>(x: f64, is_missing: bool, missing: Side) -> K {
    let extreme = if missing == Side::Left { K::default() } else { K::MAX };
    select_unpredictable(is_missing, extreme, K::of(x))
}

/// The greatest key of an input that is at most `cut`.
#[inline]
pub(super) fn bound(cut: f64, precision: Precision) -> u64 {
    // Adding zero makes -0 into +0, which neither zero exceeds.
    let cut = precision.round_down(cut) + 0.0;
    match precision {
        Precision::F32 => u32::of(cut).into(),
        Precision::F64 => u64::of(cut),
    }
}

/// The number whose key is this [bound].
pub(super) fn cut(bound: u64, precision: Precision) -> f64 {
    let bits = |sign: u64| if bound & sign == 0 { !bound } else { bound ^ sign };
    match precision {
        Precision::F32 => f32::from_bits(bits(1 << 31) as u32).into(),
        Precision::F64 => f64::from_bits(bits(1 << 63)),
    }
}
