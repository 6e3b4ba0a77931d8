//! How a split's test is stored: a column, perhaps a route for missing values, and a cut.
//!
//! ```text
//! low bit   | column | missing goes left | field |      cut = base + (field << shift)
//! ```
//!
//! The cuts of one model tend to share their high bits, which the base takes out, and to end in
//! zeros, which the shift does. ORing all the `cut - base` together shows both: its trailing zeros
//! are the shift, and the rest is as wide as a field. With the cuts 0x8140, 0x8180 and 0x8200:
//!
//! ```text
//! base 0x8140     0x00 | 0x40 | 0xc0 = 0b1100_0000     shift 6, fields of 2 bits: 0, 1, 3
//! ```
//!
//! Columns may each have a base and a width of their own, and tests that repeat may be stored once,
//! in a pool. Each of those costs a table or code, so every combination is sized.

use std::collections::BTreeMap;

use treeforge_model::Side;

use super::bits::{BitWriter, MAX_READ_WIDTH, Numbers, Pool};
use crate::lower::forest::{Column, View};
use crate::types::width_of;

/// A test in numbers. The cut is a threshold's key, or stands for a set.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct PackedTest {
    pub(crate) column: Column,
    /// Whether missing values go left. A set says so itself.
    pub(crate) missing_left: Option<bool>,
    pub(crate) cut: u64,
}

/// One way to store tests. A cut is `bases[column] + (field << shift)`.
pub(crate) struct TestFormat {
    /// Those that are read alike are together. Unused ones are kept if that saves a table.
    pub(crate) columns: Vec<Column>,
    numbers: BTreeMap<Column, usize>,
    /// The route of every test, if they agree.
    pub(crate) route: Option<Side>,
    pub(crate) bases: Vec<u64>,
    pub(crate) widths: Vec<u64>,
    pub(crate) shift: usize,
    pub(crate) greatest_cut: u64,
    pub(crate) pool: Option<Pool<PackedTest>>,
}

/// What the columns each have of their own.
#[derive(Clone, Copy, PartialEq)]
enum PerColumn {
    Nothing,
    Base,
    BaseAndWidth,
}

impl TestFormat {
    /// The smallest format for these tests, of which there is at least one.
    pub(crate) fn smallest(tests: &[PackedTest], used: &[Column], has_one_width: bool) -> Self {
        let mut grouped = used.to_vec();
        grouped.sort_by_key(|column| column.view.kind());
        let features = 0..=used[used.len() - 1].feature;
        let every = used.iter().all(|column| column.view == View::Number).then(|| {
            features.map(|feature| Column { feature, view: View::Number }).collect::<Vec<_>>()
        });

        let distinct = Pool::new(tests).records;
        let mut formats = Vec::new();
        for columns in every.iter().chain([&grouped]) {
            for own in [PerColumn::Nothing, PerColumn::Base] {
                let mut pooled = Self::new(&distinct, columns, own);
                pooled.pool = Some(Pool::new(&distinct));
                formats.extend([Self::new(&distinct, columns, own), pooled]);
            }
            let varied = Self::new(&distinct, columns, PerColumn::BaseAndWidth);
            formats
                .extend((!has_one_width && varied.widest_cut() < MAX_READ_WIDTH).then_some(varied));
        }
        formats.into_iter().min_by_key(|format| format.bits(tests)).expect("there are formats")
    }

    fn new(tests: &[PackedTest], columns: &[Column], own: PerColumn) -> Self {
        let numbers: BTreeMap<_, _> = columns.iter().copied().zip(0..).collect();
        let cuts = || tests.iter().map(|test| (numbers[&test.column], test.cut));
        let least = cuts().map(|(_, cut)| cut).min().unwrap_or(0);
        // A base costs an addition in the code, so it is used only if it frees a bit.
        let any = cuts().fold(0, |any, (_, cut)| any | cut);
        let saves = width_of(cuts().fold(0, |any, (_, cut)| any | (cut - least))) < width_of(any);
        let mut bases = vec![if saves { least } else { 0 }; columns.len()];
        if own != PerColumn::Nothing {
            let mut leasts = vec![None; columns.len()];
            cuts().for_each(|(at, cut)| leasts[at] = Some(cut.min(leasts[at].unwrap_or(cut))));
            bases = leasts.into_iter().map(|own| own.unwrap_or(least)).collect();
        }

        let mut fields = vec![0; columns.len()];
        cuts().for_each(|(at, cut)| fields[at] |= cut - bases[at]);
        let any = fields.iter().fold(0, |any, field| any | field);
        let shift = if any == 0 { 0 } else { any.trailing_zeros() as usize };
        let width =
            |field| width_of(if own == PerColumn::BaseAndWidth { field } else { any } >> shift);
        let widths = fields.into_iter().map(|field| width(field) as u64).collect();

        let goes = |left| tests.iter().any(|test| test.missing_left == Some(left));
        let route = (!goes(true) || !goes(false)).then(|| Side::left_if(goes(true)));
        let greatest_cut = cuts().map(|(_, cut)| cut).max().unwrap_or(0);
        Self {
            columns: columns.to_vec(),
            numbers,
            route,
            bases,
            widths,
            shift,
            greatest_cut,
            pool: None,
        }
    }

    /// The size of everything that depends on the format.
    fn bits(&self, tests: &[PackedTest]) -> usize {
        let [heads, fields] = self.pool_tables();
        let tables = [&self.features(), &self.bases, &self.widths, &heads, &fields];
        let tables = tables.map(|numbers| Numbers::bits(numbers));
        let nodes: usize = tests.iter().map(|test| self.width(test)).sum();
        nodes + tables.iter().sum::<usize>()
    }

    pub(crate) fn features(&self) -> Vec<u64> {
        self.columns.iter().map(|column| column.feature as u64).collect()
    }

    pub(crate) fn column_width(&self) -> usize {
        width_of(self.columns.len() as u64 - 1)
    }

    pub(crate) fn route_width(&self) -> usize {
        usize::from(self.route.is_none())
    }

    fn widest_cut(&self) -> usize {
        self.widths.iter().copied().max().unwrap_or(0) as usize
    }

    fn widest_record(&self) -> usize {
        self.column_width() + self.route_width() + self.widest_cut()
    }

    /// The bits that a test takes in its tree.
    pub(crate) fn width(&self, test: &PackedTest) -> usize {
        match &self.pool {
            Some(pool) => pool.number_width(),
            None => {
                let cut = self.widths[self.numbers[&test.column]] as usize;
                self.column_width() + self.route_width() + cut
            }
        }
    }

    /// The bits that one read has to give, to take a test from its tree.
    pub(crate) fn widest_in_tree(&self) -> usize {
        self.pool.as_ref().map_or(self.widest_record(), Pool::number_width)
    }

    /// A test's column with its route, and its field.
    fn record(&self, test: &PackedTest) -> [u64; 2] {
        let column = self.numbers[&test.column];
        let route = self.route.is_none() && test.missing_left == Some(true);
        let head = column as u64 | u64::from(route) << self.column_width();
        [head, (test.cut - self.bases[column]) >> self.shift]
    }

    /// Each part of the pool's records has a table.
    pub(crate) fn pool_tables(&self) -> [Vec<u64>; 2] {
        let tests = || self.pool.iter().flat_map(|pool| &pool.records);
        [0, 1].map(|part| tests().map(|test| self.record(test)[part]).collect())
    }

    pub(crate) fn put(&self, stream: &mut BitWriter, test: &PackedTest) {
        if let Some(pool) = &self.pool {
            return pool.put_number(stream, test);
        }
        let [head, field] = self.record(test);
        stream.put(head, self.column_width() + self.route_width());
        stream.put(field, self.widths[self.numbers[&test.column]] as usize);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const COLUMN: Column = Column { feature: 0, view: View::Number };

    fn smallest(cuts: &[u64]) -> TestFormat {
        let test = |&cut| PackedTest { column: COLUMN, missing_left: Some(false), cut };
        TestFormat::smallest(&cuts.iter().map(test).collect::<Vec<_>>(), &[COLUMN], false)
    }

    #[test]
    fn shared_bits_are_not_stored() {
        let format = smallest(&[0x8140, 0x8180, 0x8200]);
        assert_eq!((format.bases[0], format.shift, format.widest_record()), (0x8140, 6, 2));
        assert!(format.pool.is_none());
    }

    #[test]
    fn wide_tests_that_repeat_are_pooled() {
        let pool = smallest(&[1, 0x4000_0000].repeat(20)).pool.unwrap();
        assert_eq!((pool.records.len(), pool.number_width()), (2, 1));
    }
}
