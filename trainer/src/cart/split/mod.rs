//! Splitters: the search of one feature for the best division of one node.
//!
//! A candidate must beat the best so far, so of equal gains the first one found is kept.

mod categories;
mod grouper;
mod ordered;
mod random;
mod ranks;

use treeforge_model::{Side, Split};

use crate::Monotonic;
use crate::cart::index::Form;
use crate::cart::score::Scorer;
use crate::support::random::Random;
use crate::support::threshold;
use grouper::Grouper;
use ordered::SortedRows;

/// How a feature divides a node.
#[derive(Debug, Clone, Copy)]
enum Cut {
    /// Between two neighbouring values, or with the second NaN, between all and the missing.
    Between {
        values: [f64; 2],
        drawn: Option<f64>,
        missing: Side,
        /// How many rows go left from the start and from the end of the feature's sorted list.
        listed: Option<[usize; 2]>,
    },
    /// By the set of categories that the search left in its [`Scratch`].
    Set,
}

impl Cut {
    #[inline]
    fn between(values: [f64; 2], missing: Side, listed: Option<[usize; 2]>) -> Self {
        Self::Between { values, drawn: None, missing, listed }
    }
}

/// How good a division is.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Score {
    pub(crate) gain: f64,
    /// Under monotonic constraints, the value midway between the two sides' values.
    pub(crate) middle: f64,
}

/// The best division over the features searched so far.
#[derive(Debug)]
pub(crate) struct BestSplit {
    pub(crate) score: Score,
    feature: usize,
    cut: Option<Cut>,
    /// A bit for each of the first 64 features that is known to be constant in the node.
    pub(crate) constants: u64,
}

/// A division that has won.
#[derive(Debug)]
pub(crate) struct FoundSplit {
    pub(crate) split: Split,
    pub(crate) score: Score,
    /// Whether inputs must be `f64` to keep the two sides apart.
    pub(crate) needs_f64: bool,
    /// How many rows go left from the start and from the end of the feature's sorted list.
    pub(crate) listed: Option<[usize; 2]>,
}

impl BestSplit {
    /// No division yet. One must gain more than `floor`.
    #[inline]
    pub(crate) fn new(floor: f64, constants: u64) -> Self {
        Self { score: Score { gain: floor, middle: 0.0 }, feature: 0, cut: None, constants }
    }

    #[inline]
    pub(crate) fn exists(&self) -> bool {
        self.cut.is_some()
    }

    /// The division, given the scratch that it was searched with.
    #[inline]
    pub(crate) fn found<T>(&self, scratch: &Scratch<T>) -> Option<FoundSplit> {
        let (split, needs_f64, listed) = match self.cut? {
            Cut::Set => {
                (Split::one_of(self.feature, scratch.categories.set(), Side::Right), false, None)
            }
            Cut::Between { values: [low, high], drawn, missing, listed } => {
                let (threshold, needs_f64) = threshold::between(low, high, drawn);
                (Split::at_most(self.feature, threshold, missing), needs_f64, listed)
            }
        };
        Some(FoundSplit { split, score: self.score, needs_f64, listed })
    }
}

/// One node, and the rules that its split must obey.
#[derive(Debug)]
pub(crate) struct NodeSearch<'a, S> {
    /// Opened on `rows`.
    pub(crate) scorer: &'a S,
    pub(crate) ceiling: f64,
    pub(crate) rows: &'a [u32],
    pub(crate) forms: &'a [Form<'a>],
    /// The sorted lists, and where the node starts in them.
    pub(crate) lists: &'a [&'a mut [u32]],
    pub(crate) start: usize,
    pub(crate) min_leaf: usize,
    /// A further least number of rows on each side, for the numeric features that have many values.
    pub(crate) min_side: usize,
    /// Each feature's constraint; empty if there are none.
    pub(crate) monotonic: &'a [Option<Monotonic>],
    /// The least and greatest value that a split on a constrained feature may give.
    pub(crate) bounds: [f64; 2],
    /// Present if thresholds are drawn instead of searched.
    pub(crate) random: Option<Random>,
}

/// Buffers that are kept from one search to the next.
#[derive(Debug, Default)]
pub(crate) struct Scratch<T> {
    tally: T,
    blocks: Vec<ordered::BoundedRun<T>>,
    grouper: Grouper,
    categories: categories::SetScratch,
    values: Vec<f64>,
    positions: Vec<u32>,
}

/// The search of one feature.
struct FeatureSearch<'a, S> {
    search: &'a NodeSearch<'a, S>,
    feature: usize,
    direction: Option<Monotonic>,
    min_leaf: usize,
    /// The gain to beat, even before any of this feature's candidates has won.
    best: Score,
    is_constant: bool,
}

impl<S: Scorer> NodeSearch<'_, S> {
    /// Makes the feature's best division the node's best, if it gains more.
    #[inline(always)]
    pub(crate) fn try_feature(
        &self,
        feature: usize,
        best: &mut BestSplit,
        scratch: &mut Scratch<S::Tally>,
    ) {
        let bit = 1u64.unbounded_shl(feature as u32);
        if best.constants & bit != 0 {
            return;
        }
        let bar = Score { gain: best.score.gain, middle: 0.0 };
        let direction = self.monotonic.get(feature).copied().flatten();
        let is_fine = self.min_side > self.min_leaf && self.forms[feature].has_many_values();
        let min_leaf = if is_fine { self.min_side } else { self.min_leaf };
        let mut search = FeatureSearch {
            search: self,
            feature,
            direction,
            min_leaf,
            best: bar,
            is_constant: false,
        };
        let cut = match &self.forms[feature] {
            Form::Sorted { numbers, list, has_missing } => {
                let order = &self.lists[*list][self.start..][..self.rows.len()];
                search.ordered(
                    SortedRows { order, rows: self.rows, numbers },
                    *has_missing,
                    scratch,
                )
            }
            Form::Ranked { codes, levels } => search.ranked(codes, levels, scratch),
            Form::Categorical { codes, guarded } => search.categorical(codes, *guarded, scratch),
            Form::Unsorted(numbers) => search.random_threshold(*numbers, scratch),
        };
        if cut.is_some() {
            (best.score.gain, best.score.middle) = (search.best.gain, search.best.middle);
            (best.feature, best.cut) = (feature, cut);
        }
        best.constants |= if search.is_constant { bit } else { 0 };
    }

    /// With no missing value to learn from, one follows the greater number of rows.
    #[inline]
    fn larger_side(&self, left_rows: usize) -> Side {
        Side::left_if(2 * left_rows > self.rows.len())
    }
}

impl<S: Scorer> FeatureSearch<'_, S> {
    #[inline]
    fn leaves_enough_rows(&self, left_rows: usize) -> bool {
        left_rows >= self.min_leaf && self.search.rows.len() - left_rows >= self.min_leaf
    }

    /// Makes this division the best if it gains more and obeys the constraints.
    #[inline(always)]
    fn offer(&mut self, tally: &S::Tally, gain: f64) -> bool {
        let wins = gain > self.best.gain;
        if self.direction.is_some() && wins {
            let [left, right] = self.search.scorer.side_values(tally);
            if !self.allows(left, right) {
                return false;
            }
            self.best.middle = left.midpoint(right);
        }
        self.best.gain = if wins { gain } else { self.best.gain };
        wins
    }

    fn allows(&self, left: f64, right: f64) -> bool {
        let [low, high] = self.search.bounds;
        let is_in_order = if self.direction == Some(Monotonic::Increasing) {
            left <= right
        } else {
            left >= right
        };
        is_in_order && left.min(right) >= low && left.max(right) <= high
    }
}
