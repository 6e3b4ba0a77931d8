//! A scorer for each criterion: what a node predicts, and how much a division of its rows gains.
//!
//! Weights, and the amounts that are summed over a side, are whole numbers whose total is below
//! 2^53. So every sum is exact, and one division scores the same through whichever feature.

mod absolute;
mod classes;
mod deviations;
mod means;
mod squared;

pub(crate) use absolute::AbsoluteError;
pub(crate) use classes::{Classes, Entropy, Gini};
pub(crate) use means::Means;
pub(crate) use squared::SquaredError;

/// A node's value, as ascending `(position, entry)` pairs.
pub(crate) type Value = Vec<(usize, f64)>;

/// Two sums of a histogram, which one instruction updates.
pub(crate) type Cell = [f64; 2];

#[inline(always)]
pub(crate) fn add_to(cell: &mut Cell, amounts: Cell) {
    *cell = [cell[0] + amounts[0], cell[1] + amounts[1]];
}

/// What a scorer finds in a node.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Summary {
    pub(crate) weight: f64,
    pub(crate) impurity: f64,
    /// The gain of a split whose sides are both pure. It is zero if the node is pure already.
    pub(crate) ceiling: f64,
}

/// A gain as a fraction, so that most candidates are rejected without a division.
/// Its unit differs from node to node: see [`Summary::ceiling`].
#[derive(Debug, Clone, Copy)]
pub(crate) struct Gain {
    numerator: f64,
    denominator: f64,
}

impl Gain {
    fn of(gain: f64) -> Self {
        Self { numerator: gain, denominator: 1.0 }
    }

    /// True whenever [`Gain::value`] is above `floor`, and seldom otherwise.
    #[inline]
    pub(crate) fn may_exceed(self, floor: f64) -> bool {
        self.numerator >= floor * self.denominator
    }

    #[inline]
    pub(crate) fn value(self) -> f64 {
        self.numerator / self.denominator
    }
}

/// Scores the divisions of one node at a time. A row is named by its position `at` in the node.
pub(crate) trait Scorer: Clone + Send + Sync {
    /// The rows moved to the left side so far.
    type Tally: Clone + Default + Send;

    /// What [`Scorer::lanes`] needs to know of a row.
    type Entry: Copy;

    /// Whether a set of rows is described by the sums of their [lanes](Scorer::lanes).
    const IS_ADDITIVE: bool = true;
    /// Whether a tally fits in registers, and [`Scorer::add_block`] gives a useful bound.
    const IS_CHEAP: bool = false;

    /// Takes up the node that holds `rows`, and appends its value to `value`.
    fn open(&mut self, rows: &[u32], value: &mut Value) -> Summary;

    /// The number of lanes in this node.
    fn n_lanes(&self) -> usize;

    /// Looks a row up.
    fn entry(&self, at: usize) -> Self::Entry;

    /// Gives each `(lane, amount)` of a row. Lane 0 is its weight.
    fn lanes(&self, entry: Self::Entry, add: impl FnMut(usize, f64));

    /// Adds a row to one code's cells of a histogram. There is a cell for each lane, which by
    /// default holds its sum and a count of rows.
    #[inline(always)]
    fn deposit(&self, entry: Self::Entry, cells: &mut [Cell]) {
        self.lanes(entry, |lane, amount| add_to(&mut cells[lane], [amount, 1.0]));
    }

    /// Empties the cells into `bin`, as the sum of each lane. Returns the number of rows.
    #[inline(always)]
    fn withdraw(&self, cells: &mut [Cell], bin: &mut [f64]) -> f64 {
        let rows = cells[0][1];
        bin.iter_mut().zip(cells).for_each(|(sum, cell)| *sum = std::mem::take(cell)[0]);
        rows
    }

    /// The lanes by whose means categories are worth ordering.
    /// For an additive scorer with only one, that order holds the best split.
    fn axes(&self, axes: &mut Vec<usize>) {
        axes.extend(1..self.n_lanes());
    }

    /// Moves every row to the right side.
    fn clear(&self, tally: &mut Self::Tally);

    /// Moves a row to the left side.
    fn add(&self, tally: &mut Self::Tally, at: usize);

    /// Moves the rows whose lanes sum to `bin`. Only for an additive scorer.
    fn add_bin(&self, tally: &mut Self::Tally, bin: &[f64]);

    /// Moves these rows, and returns a bound on the gain at any point on the way.
    fn add_block(&self, tally: &mut Self::Tally, block: &[u32]) -> f64 {
        block.iter().for_each(|&at| self.add(tally, at as usize));
        f64::INFINITY
    }

    /// The most that moving one row can add to the gain, if gains are costly enough to skip.
    fn largest_step(&self) -> Option<f64> {
        None
    }

    /// The gain of the division. Neither side may be empty.
    fn gain(&self, tally: &Self::Tally) -> Gain;

    /// What each side would predict: the one target's value, or the second class's probability.
    fn side_values(&self, tally: &Self::Tally) -> [f64; 2];
}

/// Each row's weight as a whole number, or `None` if all weigh 1.
pub(crate) type Weights<'a> = Option<&'a [f64]>;

#[inline]
fn weight_of(weights: Weights, row: u32) -> f64 {
    weights.map_or(1.0, |weights| weights[row as usize])
}

/// The greatest power of two that keeps `total` at most 2^51.
#[inline]
pub(crate) fn scale_for(total: f64) -> f64 {
    const EXPONENT: u64 = 0x7ff << 52;
    f64::from_bits(((1u64 << 51) as f64 / total).min(f64::MAX).to_bits() & EXPONENT)
}

/// The nearest whole number, for `|x| <= 2^51`. `f64::round` is a library call on baseline x86.
#[inline]
pub(crate) fn whole(x: f64) -> f64 {
    const SHIFT: f64 = (3u64 << 51) as f64;
    (x + SHIFT) - SHIFT
}
