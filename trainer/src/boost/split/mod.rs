//! The best split of a node, from its histograms.

mod sets;
mod thresholds;

use treeforge_model::Side;

use super::bins::{Bins, Block};
use super::histogram::Histogram;
use super::sums::Sums;
use crate::Monotonic;

/// Which bins of a feature go left.
#[derive(Debug, Clone, PartialEq)]
pub(super) enum Test {
    /// The bins from 1 up to this one, and perhaps the missing values.
    AtMost { bin: u8, missing: Side },
    /// These, which never include the missing values' bin.
    OneOf(Vec<u16>),
}

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Split {
    pub(super) feature: usize,
    pub(super) test: Test,
    pub(super) left: Sums,
    /// The children's [scores](Sums::score) less the node's, and less any penalty.
    pub(super) gain: f64,
}

/// What a split must satisfy and how it is scored, in the units of one tree's sums.
#[derive(Debug, Clone, Copy)]
pub(super) struct Rules<'a> {
    pub(super) l2: f64,
    /// At least 1, so that no child is empty.
    pub(super) min_hessian: i32,
    /// Set if hessians cannot stand for rows. The histograms must then have counts.
    pub(super) min_rows: Option<i32>,
    /// Each feature's constraint; empty if there are none.
    pub(super) monotonic: &'a [Option<Monotonic>],
    /// The hessian that a category needs in a node to be placed apart from the missing values.
    pub(super) min_category_hessian: i32,
    /// Added to a category's hessian when the categories are put in order.
    pub(super) category_smoothing: f64,
    /// What a split at random would gain on average.
    pub(super) noise: f64,
}

/// The bins of one feature after which a node may cut: those with `bin & mask == phase`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Cuts {
    pub(super) mask: i32,
    pub(super) phase: i32,
}

impl Cuts {
    pub(super) const ALL: Self = Self { mask: 0, phase: 0 };
    pub(super) const NONE: Self = Self { mask: 0, phase: 1 };
}

/// The search for one node's split.
#[derive(Clone, Copy)]
pub(super) struct Search<'a> {
    pub(super) bins: &'a Bins,
    pub(super) rules: &'a Rules<'a>,
    pub(super) sums: Sums,
    pub(super) rows: usize,
    /// For each feature. One that was not drawn has none.
    pub(super) cuts: &'a [Cuts],
}

impl Search<'_> {
    /// The best split on any feature of a block, if one gains anything.
    pub(super) fn best_in(&self, block: &Block, histogram: &Histogram) -> Option<Split> {
        let mut best = thresholds::best(self, block, histogram);
        for (lane, &feature) in block.features.iter().enumerate() {
            if !self.bins.features[feature].is_ordered && self.cuts[feature] != Cuts::NONE {
                let least = best.as_ref().map_or(0.0, |split| split.gain);
                best = better(best, sets::best(self, block, lane, histogram, least));
            }
        }
        best
    }

    /// What a split with this left child gains. A gain within rounding error counts as none.
    fn gain(&self, left: Sums) -> f64 {
        let l2 = self.rules.l2;
        left.score(l2) + (self.sums - left).score(l2) - self.sums.score(l2) * (1.0 + 1e-12)
    }
}

/// The split with the greater gain or, of equals, the first feature.
pub(super) fn better(a: Option<Split>, b: Option<Split>) -> Option<Split> {
    match (a, b) {
        (Some(a), Some(b)) => Some(if (b.gain, a.feature) > (a.gain, b.feature) { b } else { a }),
        (a, b) => a.or(b),
    }
}
