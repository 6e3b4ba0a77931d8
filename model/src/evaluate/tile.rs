//! The rows that go through the trees together, with their derived columns.

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};

use super::buffer::Buffer;
use super::inputs::Inputs;
use crate::{Cross, Derived, Factor, Model, Precision, Side};

/// A cross may have a place for every combination if that makes this many for each key, and a few.
const PLACES_PER_KEY: u64 = 16;
const FEW_PLACES: u64 = 256;

pub(super) struct Tile<'a> {
    pub(super) model: &'a Model,
    pub(super) inputs: Inputs<'a>,
    /// One derived column after another.
    derived: &'a [f64],
}

/// What fills each of a model's derived columns.
#[derive(Debug)]
pub(super) struct Derivations(Vec<Derivation>);

#[derive(Debug)]
enum Derivation {
    /// The position of each combination's entry in a cross, or [`u32::MAX`].
    DirectCross(Vec<u32>),
    HashedCross(HashMap<u64, u32, BuildHasherDefault<KeyHasher>>),
    /// The interpreter's own computation, from these features.
    Interpreted(Vec<usize>),
}

#[derive(Debug, Default)]
pub(super) struct Scratch {
    derived: Buffer<f64>,
    keys: Buffer<u64>,
    sources: Buffer<f64>,
    row: Buffer<f64>,
}

impl Tile<'_> {
    #[inline]
    pub(super) fn n_rows(&self) -> usize {
        self.inputs.n_rows()
    }

    /// Calls `visit` with each row's position, and its number in this column as splits see it.
    #[inline(always)]
    pub(super) fn for_each(&self, column: usize, mut visit: impl FnMut(usize, f64)) {
        if let Some(derived) = column.checked_sub(self.inputs.n_features()) {
            let numbers = &self.derived[derived * self.n_rows()..][..self.n_rows()];
            return numbers.iter().enumerate().for_each(|(row, &x)| visit(row, x));
        }
        let (feature, precision) = (&self.model.features[column], self.model.input_precision);
        match feature.missing_values.is_empty() {
            true => self.inputs.for_each(column, |row, x| visit(row, precision.round(x))),
            false => self.inputs.for_each(column, |row, x| visit(row, feature.input(x, precision))),
        }
    }

    /// The same numbers for several columns, each at the start of its own array.
    #[inline(never)]
    pub(super) fn read<const N: usize, const LEN: usize>(
        &self,
        columns: [usize; N],
        out: &mut [[f64; LEN]],
    ) {
        let (out, features) = (&mut out[..N], &self.model.features);
        assert!(self.n_rows() <= LEN);
        let is_plain =
            |&at: &usize| features.get(at).is_some_and(|own| own.missing_values.is_empty());
        if !columns.iter().all(is_plain) {
            let columns = columns.into_iter().zip(out);
            return columns.for_each(|(column, out)| self.for_each(column, |row, x| out[row] = x));
        }
        let mut put = |row: usize, at: usize, x| out[at][row] = x;
        match self.model.input_precision {
            Precision::F32 => {
                self.inputs.for_each_of(columns, |row, at, x| put(row, at, Precision::F32.round(x)))
            }
            Precision::F64 => self.inputs.for_each_of(columns, put),
        }
    }

    /// Each row's key in a cross, or [`u64::MAX`], which is no key, if a category is missing.
    fn spell_keys(&self, cross: &Cross, keys: &mut [u64]) {
        keys.fill(0);
        for factor in &cross.factors {
            let (column, radix) = (factor.feature(), factor.radix(&self.model.features));
            let feature = &self.model.features[column];
            let append =
                |key: &mut u64, digit| *key = key.saturating_mul(radix).saturating_add(digit);
            match factor {
                Factor::Category(_) => self.for_each(column, |row, x| {
                    append(&mut keys[row], feature.code(x).map_or(u64::MAX, u64::from));
                }),
                Factor::Side(split) => self.for_each(column, |row, x| {
                    append(&mut keys[row], (split.side(feature, x) == Side::Right).into());
                }),
            }
        }
    }
}

impl Derivations {
    pub(super) fn new(model: &Model) -> Self {
        let derivation = |derived: &Derived| {
            let Derived::Cross(cross) = derived else {
                return Derivation::Interpreted(derived.sources());
            };
            let entries = cross.keys.iter().copied().zip(0..);
            let most_places = FEW_PLACES + PLACES_PER_KEY * cross.keys.len() as u64;
            let Some(count) = cross.n_combinations(&model.features).filter(|n| *n <= most_places)
            else {
                return Derivation::HashedCross(entries.collect());
            };
            let mut places = vec![u32::MAX; count as usize];
            entries.for_each(|(key, entry)| places[key as usize] = entry);
            Derivation::DirectCross(places)
        };
        Self(model.derived.iter().map(derivation).collect())
    }

    #[inline]
    pub(super) fn tile<'a>(
        &self,
        model: &'a Model,
        inputs: Inputs<'a>,
        scratch: &'a mut Scratch,
    ) -> Tile<'a> {
        let tile = Tile { model, inputs, derived: &[] };
        if self.0.is_empty() { tile } else { Tile { derived: self.derive(&tile, scratch), ..tile } }
    }

    fn derive<'a>(&self, tile: &Tile, scratch: &'a mut Scratch) -> &'a [f64] {
        let (model, rows) = (tile.model, tile.n_rows());
        let all = scratch.derived.take(rows * (model.n_columns() - model.features.len()));
        let mut rest = &mut all[..];
        for (derived, derivation) in model.derived.iter().zip(&self.0) {
            let columns;
            (columns, rest) = rest.split_at_mut(rows * derived.width());
            let keys = scratch.keys.take(rows);
            match (derived, derivation) {
                (Derived::Cross(cross), Derivation::DirectCross(places)) => {
                    let entry = |key| places.get(usize::try_from(key).ok()?);
                    look_up(tile, cross, keys, columns, entry);
                }
                (Derived::Cross(cross), Derivation::HashedCross(entries)) => {
                    look_up(tile, cross, keys, columns, |key| entries.get(&key));
                }
                (_, Derivation::Interpreted(sources)) => {
                    let inputs = scratch.sources.take(rows * sources.len());
                    for (&feature, inputs) in sources.iter().zip(inputs.chunks_exact_mut(rows)) {
                        tile.inputs.for_each(feature, |row, x| inputs[row] = x);
                    }
                    let features = scratch.row.take(model.features.len());
                    for row in 0..rows {
                        for (at, &feature) in sources.iter().enumerate() {
                            features[feature] = inputs[at * rows + row];
                        }
                        let mut at = row;
                        derived.compute(model, features, |x| {
                            columns[at] = x;
                            at += rows;
                        });
                    }
                }
                _ => unreachable!("only a cross has a table"),
            }
        }
        all
    }
}

#[inline(always)]
fn look_up<'t>(
    tile: &Tile,
    cross: &Cross,
    keys: &mut [u64],
    columns: &mut [f64],
    entry: impl Fn(u64) -> Option<&'t u32>,
) {
    tile.spell_keys(cross, keys);
    let (rows, width) = (keys.len(), cross.unlisted.len());
    for (row, &key) in keys.iter().enumerate() {
        let values = match entry(key) {
            Some(&entry) if entry != u32::MAX => &cross.values[entry as usize * width..][..width],
            _ => &cross.unlisted,
        };
        for (column, &value) in values.iter().enumerate() {
            columns[column * rows + row] = value.into();
        }
    }
}

/// One multiplication. The standard hasher would take longer than all the rest of a look-up.
#[derive(Default)]
struct KeyHasher(u64);

impl Hasher for KeyHasher {
    fn write(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.write_u64(byte.into()));
    }

    #[inline]
    fn write_u64(&mut self, key: u64) {
        let product = u128::from(self.0 ^ key) * 0x9e37_79b9_7f4a_7c15;
        self.0 = (product >> 64) as u64 ^ product as u64;
    }

    #[inline]
    fn finish(&self) -> u64 {
        self.0
    }
}
