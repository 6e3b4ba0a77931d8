//! Inputs as integers that a split can test without a branch.

use std::hint::select_unpredictable;

use crate::{Model, Side, Split, Test, Tree, ZERO_BAND};

/// One way in which splits read a feature.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Reading {
    /// As its [`ordered`] value, or as the least or greatest key when missing.
    Number { missing: Side, zero_is_missing: bool },
    /// As its position in a set's [`Keys::members`].
    Category,
}

/// The keys of a row: one for each way in which some split reads some feature.
#[derive(Debug)]
pub(super) struct Keys {
    slots: Vec<(usize, Reading)>,
    slots_of_feature: Vec<Vec<u32>>,
    /// For each feature, the least code above those in all of its sets.
    code_ends: Vec<u32>,
}

impl Keys {
    pub(super) fn new(model: &Model) -> Self {
        let mut code_ends = vec![0; model.n_columns()];
        for node in model.trees.iter().flat_map(Tree::nodes) {
            if let Some(Split { feature, test: Test::OneOf(codes), .. }) = &node.split {
                let end = codes.last().map_or(0, |last| last + 1);
                code_ends[*feature] = end.max(code_ends[*feature]);
            }
        }
        Self { slots: Vec::new(), slots_of_feature: vec![Vec::new(); code_ends.len()], code_ends }
    }

    /// The number of keys in a row. Leaves read the first, so there is always one.
    pub(super) fn width(&self) -> usize {
        self.slots.len().max(1)
    }

    /// Where in a row the key for this split is.
    pub(super) fn slot(&mut self, split: &Split) -> u32 {
        let number = |zero_is_missing| Reading::Number { missing: split.missing, zero_is_missing };
        let reading = match split.test {
            Test::AtMost(_) => number(false),
            Test::AtMostNonzero(_) => number(true),
            Test::OneOf(_) => Reading::Category,
        };
        let known = &mut self.slots_of_feature[split.feature];
        let found = known.iter().copied().find(|&slot| self.slots[slot as usize].1 == reading);
        found.unwrap_or_else(|| {
            known.push(self.slots.len() as u32);
            self.slots.push((split.feature, reading));
            self.slots.len() as u32 - 1
        })
    }

    /// How many different keys a category of this feature can have: one for each code up to the
    /// last in any set, one for all the other codes, and one for missing.
    pub(super) fn n_category_keys(&self, feature: usize) -> usize {
        self.code_ends[feature] as usize + 2
    }

    /// The keys that a split on these codes sends left.
    pub(super) fn members(&self, split: &Split, codes: &[u32]) -> impl Iterator<Item = u32> {
        let missing = (split.missing == Side::Left).then_some(self.code_ends[split.feature] + 1);
        codes.iter().copied().chain(missing)
    }

    pub(super) fn encode(&self, model: &Model, rows: &[f64], keys: &mut [u64]) {
        for (row, keys) in
            rows.chunks_exact(model.n_columns()).zip(keys.chunks_exact_mut(self.width()))
        {
            for (key, &(feature, reading)) in keys.iter_mut().zip(&self.slots) {
                let x = model.column(feature).input(row[feature], model.input_precision);
                *key = match reading {
                    Reading::Number { missing, zero_is_missing } => {
                        let is_missing = x.is_nan() | (zero_is_missing & (x.abs() <= ZERO_BAND));
                        let extreme = if missing == Side::Left { 0 } else { u64::MAX };
                        select_unpredictable(is_missing, extreme, ordered(x))
                    }
                    Reading::Category => {
                        let end = self.code_ends[feature];
                        model.column(feature).code(x).map_or(end + 1, |code| code.min(end)).into()
                    }
                };
            }
        }
    }
}

/// An integer that compares as `x` does. No number has the least or the greatest one.
pub(super) fn ordered(x: f64) -> u64 {
    // Adding zero makes -0 into +0.
    let bits = (x + 0.0).to_bits();
    bits ^ ((bits.cast_signed() >> 63).cast_unsigned() | 1 << 63)
}
