//! Ranks: a column's inputs, numbered so that inputs of one rank take the same side of every split.

mod buckets;

use std::rc::Rc;

use treeforge_model::Side;

use crate::lower::forest::{Column, Forest, Test};
use crate::lower::inputs::Inputs;
use crate::target::Target;
use crate::types::Type;
use buckets::Buckets;

/// A number's rank is the count of cuts below it, and NaN is above them all. A category's rank is
/// its index.
#[derive(Clone)]
pub(crate) struct Ranks {
    pub(crate) column: Column,
    /// The thresholds in order, then infinity, which gives missing values a rank of their own.
    pub(crate) cuts: Vec<f64>,
    pub(crate) buckets: Buckets,
}

impl Ranks {
    /// For each of a forest's columns.
    pub(super) fn of(forest: &Forest, inputs: Inputs, target: Target) -> Option<Rc<[Self]>> {
        let mut thresholds = vec![vec![f64::INFINITY]; forest.columns.len()];
        for split in forest.splits() {
            if let Test::AtMost { threshold, .. } = split.test {
                thresholds[forest.column_of(split)].push(threshold);
            }
        }
        let columns = forest.columns.iter().zip(thresholds);
        columns.map(|(column, cuts)| Self::new(*column, cuts, inputs, target)).collect()
    }

    /// `cuts` include infinity. Without an FPU the buckets divide keys, so there are no ranks if
    /// those have 64 bits.
    pub(super) fn new(
        column: Column,
        mut cuts: Vec<f64>,
        inputs: Inputs,
        target: Target,
    ) -> Option<Self> {
        let ty = if target.has_fpu { inputs.number_type() } else { inputs.key_type() };
        if ty == Type::U64 {
            return None;
        }
        cuts.sort_unstable_by(f64::total_cmp);
        cuts.dedup();
        let key = |cut: &f64| inputs.key_of(*cut, Side::Right) as f64;
        let buckets = match ty.is_float() {
            true => Buckets::new(&cuts, ty),
            false => Buckets::new(&cuts.iter().map(key).collect::<Vec<_>>(), ty),
        };
        // A search for NaN goes as far as its steps allow, and must end just past the last cut.
        cuts.resize(buckets.furthest(), f64::INFINITY);
        Some(Self { column, cuts, buckets })
    }

    pub(crate) fn count(&self) -> usize {
        self.column.categories().map_or(self.cuts.len() + 1, |categories| categories.n_indexes())
    }

    /// The rank of a missing number.
    pub(crate) fn missing(&self) -> usize {
        self.cuts.len()
    }

    /// The greatest rank that is at most a threshold.
    pub(crate) fn last_at_most(&self, threshold: f64) -> usize {
        self.cuts.partition_point(|cut| *cut < threshold)
    }

    /// The comparisons that finding a number's rank takes.
    pub(crate) fn search_steps(&self) -> usize {
        self.buckets.steps
    }

    /// Whether the search must compare keys even with an FPU. A program that is linked with fast
    /// math treats subnormals as zero, and XGBoost's `x < 0` has one as its threshold.
    pub(crate) fn has_subnormal_cut(&self) -> bool {
        self.cuts.iter().any(|cut| *cut != 0.0 && cut.abs() < f32::MIN_POSITIVE.into())
    }
}
