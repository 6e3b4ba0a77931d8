//! Splitters: the search of one feature for the best division of one node.
//!
//! A candidate must beat the best so far, so of equal gains the first one found is kept.

mod categories;
mod groups;
mod ordered;
mod random;
mod threshold;

use treeforge_model::{Side, Split};

use crate::Monotonic;
use crate::criterion::Criterion;
use crate::index::Form;
use crate::random::Random;
use groups::Grouper;

/// How a feature divides a node.
#[derive(Debug, Clone, PartialEq)]
enum Cut {
    /// Between two neighbouring values. With `high` NaN, between all values and the missing.
    Between { low: f64, high: f64, drawn: Option<f64>, missing: Side },
    /// These categories go left. All others go right, with the missing.
    Set(Vec<u32>),
}

/// The best division found.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Found {
    pub(crate) feature: usize,
    pub(crate) score: Score,
    cut: Cut,
}

/// How good a division is.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Score {
    pub(crate) gain: f64,
    /// Under monotonic constraints, the value midway between the two sides' values.
    pub(crate) middle: f64,
}

impl Found {
    /// The split, and whether inputs must be `f64` to keep its two sides apart.
    pub(crate) fn into_split(self) -> (Split, bool) {
        match self.cut {
            Cut::Set(codes) => (Split::one_of(self.feature, codes, Side::Right), false),
            Cut::Between { low, high, drawn, missing } => {
                let (threshold, needs_f64) = threshold::between(low, high, drawn);
                (Split::at_most(self.feature, threshold, missing), needs_f64)
            }
        }
    }
}

/// One node, and the rules that its split must obey.
#[derive(Debug)]
pub(crate) struct Search<'a, C> {
    /// Opened on `rows`.
    pub(crate) criterion: &'a C,
    pub(crate) ceiling: f64,
    pub(crate) rows: &'a [u32],
    pub(crate) min_leaf: usize,
    /// Each feature's constraint; empty if there are none.
    pub(crate) monotonic: &'a [Option<Monotonic>],
    /// Under constraints, the least and greatest value allowed.
    pub(crate) bounds: [f64; 2],
    /// Present if thresholds are drawn instead of searched.
    pub(crate) random: Option<Random>,
}

/// Buffers that are kept from one search to the next.
#[derive(Debug, Default)]
pub(crate) struct Scratch<T> {
    tally: T,
    blocks: Vec<ordered::Block<T>>,
    grouper: Grouper,
    categories: categories::Scratch,
    values: Vec<f64>,
    positions: Vec<u32>,
}

/// The search of one feature.
struct Contest<'a, C> {
    search: &'a Search<'a, C>,
    feature: usize,
    /// The gain to beat is the best's, even before any candidate has won.
    best: Score,
}

impl<C: Criterion> Search<'_, C> {
    /// The feature's best division, if that gains more than `floor`.
    /// `list` gives the node's part of a sorted list.
    #[inline]
    pub(crate) fn feature<'l>(
        &self,
        (feature, form): (usize, &Form),
        list: impl FnOnce(usize) -> &'l [u32],
        floor: f64,
        scratch: &mut Scratch<C::Tally>,
    ) -> Option<Found> {
        let mut contest =
            Contest { search: self, feature, best: Score { gain: floor, middle: 0.0 } };
        let cut = match *form {
            Form::Sorted { numbers, list: index, has_missing } => {
                let value = |at: u32| numbers.get(self.rows[at as usize] as usize);
                contest.ordered(
                    list(index),
                    has_missing,
                    value,
                    &mut scratch.tally,
                    &mut scratch.blocks,
                )
            }
            Form::Ranked { ref codes, ref levels } => contest.ranked(codes, levels, scratch),
            Form::Categorical { ref codes, guarded } => {
                contest.categorical(codes, guarded, scratch)
            }
            Form::Unsorted(numbers) => contest.random_threshold(numbers, scratch),
        }?;
        Some(Found { feature, score: contest.best, cut })
    }

    #[inline]
    fn leaves_enough_rows(&self, left_rows: usize) -> bool {
        left_rows >= self.min_leaf && self.rows.len() - left_rows >= self.min_leaf
    }

    /// With no missing value to learn from, one follows the greater number of rows.
    fn larger_side(&self, left_rows: usize) -> Side {
        Side::left_if(2 * left_rows > self.rows.len())
    }
}

impl<C: Criterion> Contest<'_, C> {
    /// Makes this division the best if it gains more and obeys the constraints.
    #[inline]
    fn offer(&mut self, tally: &C::Tally) -> bool {
        let gain = self.search.criterion.gain(tally);
        gain.may_exceed(self.best.gain) && self.offer_gain(tally, gain.value())
    }

    #[inline]
    fn offer_gain(&mut self, tally: &C::Tally, gain: f64) -> bool {
        let mut wins = gain > self.best.gain;
        if wins && !self.search.monotonic.is_empty() {
            let [left, right] = self.search.criterion.side_values(tally);
            let [low, high] = self.search.bounds;
            wins = left.min(right) >= low && left.max(right) <= high;
            wins &= match self.search.monotonic[self.feature] {
                Some(Monotonic::Increasing) => left <= right,
                Some(Monotonic::Decreasing) => left >= right,
                None => true,
            };
            if wins {
                self.best.middle = left.midpoint(right);
            }
        }
        if wins {
            self.best.gain = gain;
        }
        wins
    }
}
