//! A column as the trees read it, and the splits that must be rewritten for it.

use super::column::{self, around, ascending};
use super::{Column, Value};
use crate::{Derived, Error, Feature, Recode, Side, Split, Test, ZERO_BAND, error};

/// One of the last step's features.
pub(super) struct Tested<'a> {
    /// Every step up to the splits, the last step's own rounding and encoding included.
    pub(super) column: Column,
    pub(super) feature: &'a Feature,
    /// Its splits, each with its position among all the model's.
    pub(super) splits: Vec<(usize, &'a Split)>,
}

/// A split on a raw or derived column, and whether the original's children change places.
#[derive(Clone)]
pub(super) struct Rewritten {
    pub(super) split: Split,
    pub(super) swaps: bool,
}

/// What folding has made so far.
pub(super) struct Rewrites {
    pub(super) splits: Vec<Option<Rewritten>>,
    pub(super) derived: Vec<Derived>,
    /// The index of the first of those columns.
    first_derived: usize,
}

impl Rewrites {
    pub(super) fn new(splits: usize, first_derived: usize) -> Self {
        Self { splits: vec![None; splits], derived: Vec::new(), first_derived }
    }

    /// Replaces a split by `test`, which holds for the rows that took its side `holds`.
    pub(super) fn put(&mut self, at: usize, column: usize, test: Test, holds: Side, missing: Side) {
        let split = Split { feature: column, test, missing: Side::left_if(missing == holds) };
        self.splits[at] = Some(Rewritten { split, swaps: holds == Side::Right });
    }

    /// Keeps a split as it is, on the column's new index.
    pub(super) fn keep(&mut self, at: usize, column: usize, split: &Split) {
        self.put(at, column, split.test.clone(), Side::Left, split.missing);
    }

    /// Adds a derived column, and gives its index.
    pub(super) fn derive(&mut self, recode: Recode) -> usize {
        self.derived.push(Derived::Recode(recode));
        self.first_derived + self.derived.len() - 1
    }

    /// Derives the [`rank`] of a column's value, and makes its splits test that.
    pub(super) fn put_ranks(&mut self, tested: &Tested<'_>, thresholds: &[f64], ranks: Recode) {
        let column = self.derive(ranks);
        for &(at, split) in &tested.splits {
            let test = Test::AtMost(threshold_rank(thresholds, split).into());
            self.put(at, column, test, Side::Left, split.missing);
        }
    }
}

impl Tested<'_> {
    /// The number that the splits see for a raw value.
    pub(super) fn input(&self, raw: Value) -> Result<f64, Error> {
        match column::apply(&self.column.steps, raw) {
            Value::Number(x) => Ok(x),
            Value::Null | Value::Absent => Ok(f64::NAN),
            Value::Text(_) | Value::Hashed(_) | Value::Unseen => {
                Err(error!(Unsupported, "its text reaches the trees, which take numbers"))
            }
        }
    }

    /// The distinct thresholds, ascending, if there are several and every split has a plain one.
    pub(super) fn thresholds(&self) -> Option<Vec<f64>> {
        let threshold = |(_, split): &(usize, &Split)| match split.test {
            Test::AtMost(threshold) => Some(threshold),
            _ => None,
        };
        let all: Vec<_> = self.splits.iter().map(threshold).collect::<Option<_>>()?;
        Some(ascending(all)).filter(|thresholds| thresholds.len() > 1)
    }
}

/// How many of the thresholds lie below `x`. That says all that their splits can tell of it.
pub(super) fn rank(thresholds: &[f64], x: f64) -> Option<u32> {
    (!x.is_nan()).then(|| thresholds.partition_point(|threshold| *threshold < x) as u32)
}

/// The greatest [`rank`] that a split on one of these thresholds sends left.
pub(super) fn threshold_rank(thresholds: &[f64], split: &Split) -> u32 {
    let Test::AtMost(threshold) = split.test else { unreachable!("the split has a threshold") };
    rank(thresholds, threshold).unwrap_or(0)
}

/// Ascending numbers that cut a split's inputs into runs, each of which goes one way.
pub(super) fn cuts(split: &Split) -> Vec<f64> {
    match split.test {
        Test::AtMost(threshold) => vec![threshold],
        Test::AtMostNonzero(threshold) => {
            ascending([threshold, (-ZERO_BAND).next_down(), ZERO_BAND])
        }
        Test::OneOf(ref codes) => {
            let ends = codes.iter().flat_map(|&code| [f64::from(code), f64::from(code) + 1.0]);
            around(ends.chain([-1.0, 0.0]))
        }
    }
}
