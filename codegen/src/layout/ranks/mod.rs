//! Ranks: a column's inputs, numbered so that inputs of one rank take the same side of every split.

mod buckets;
mod search;

use super::Inputs;
use crate::forest::{Column, Forest, Split, Test};
use buckets::Buckets;
pub(super) use search::Search;

/// A number's rank is the count of cuts below it, and NaN is above them all. A category's rank is
/// its index.
#[derive(Clone)]
pub(super) struct Ranks {
    pub(super) inputs: Inputs,
    pub(super) column: Column,
    /// The thresholds in order, then infinity, which gives missing values a rank of their own.
    cuts: Vec<f64>,
    buckets: Buckets,
}

/// The position of a split's column among the forest's.
pub(super) fn column_of(forest: &Forest, split: &Split) -> usize {
    forest.columns.partition_point(|column| *column < split.column)
}

impl Ranks {
    /// For each of a forest's columns.
    pub(super) fn of(forest: &Forest, inputs: Inputs) -> Vec<Self> {
        let mut thresholds = vec![vec![f64::INFINITY]; forest.columns.len()];
        for split in forest.splits() {
            if let Test::AtMost { threshold, .. } = split.test {
                thresholds[column_of(forest, split)].push(threshold);
            }
        }
        let ranks = |(&column, mut cuts): (&Column, Vec<f64>)| {
            cuts.sort_unstable_by(f64::total_cmp);
            cuts.dedup();
            let buckets = Buckets::new(&cuts, inputs.comparison);
            // A search for NaN goes as far as its steps allow, and must end just past the last cut.
            cuts.resize(buckets.furthest(), f64::INFINITY);
            Self { inputs, column, cuts, buckets }
        };
        forest.columns.iter().zip(thresholds).map(ranks).collect()
    }

    pub(super) fn count(&self) -> usize {
        self.column.categories().map_or(self.cuts.len() + 1, |categories| categories.n_indexes())
    }

    /// The rank of a missing number.
    pub(super) fn missing(&self) -> usize {
        self.cuts.len()
    }

    /// The greatest rank that is at most a threshold.
    pub(super) fn last_at_most(&self, threshold: f64) -> usize {
        self.cuts.partition_point(|cut| *cut < threshold)
    }

    /// The comparisons that finding a number's rank takes.
    pub(super) fn search_steps(&self) -> usize {
        self.buckets.steps
    }

    /// Whether the search compares keys rather than floats. A program that is linked with fast
    /// math treats subnormals as zero, and XGBoost's `x < 0` has one as its threshold.
    pub(super) fn compares_keys(&self) -> bool {
        self.cuts.iter().any(|cut| *cut != 0.0 && cut.abs() < f32::MIN_POSITIVE.into())
    }
}
