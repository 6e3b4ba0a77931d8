//! The features as small whole numbers, laid out for each way in which they are read.
//!
//! Bin 0 of every feature holds its missing values.

mod categories;
mod numbers;

use rayon::prelude::*;

use super::lanes::LANES;
use crate::Values;
use crate::problem::Problem;
pub(super) use numbers::Threshold;

/// Most bins for the values of a numeric feature. With the missing values' bin they fill a byte.
pub(super) const MAX_BINS: usize = 255;
/// By default the features of a wide table share this many bins, though each keeps at least
/// [`FEWEST_BINS`], and one for every [`ROWS_FOR_A_BIN`] rows.
const SHARED_BINS: usize = 1 << 14;
const FEWEST_BINS: usize = 32;
const ROWS_FOR_A_BIN: usize = 64;

/// Every row's bin in every feature.
pub(super) struct Bins {
    pub(super) rows: usize,
    /// Feature by feature, for dividing rows by a split.
    pub(super) features: Vec<Binned>,
    /// Row by row, for histograms. A feature that cannot split is in none of them.
    pub(super) blocks: Vec<Block>,
}

/// One feature.
pub(super) struct Binned {
    pub(super) column: Column,
    pub(super) meaning: Meaning,
    /// Whether every split is a cut in the order of the bins, as it is for two categories.
    pub(super) is_ordered: bool,
}

/// Each row's bin.
pub(super) enum Column {
    Bytes(Vec<u8>),
    /// For more categories than a byte can number.
    Words(Vec<u16>),
}

/// What a feature's bins stand for.
pub(super) enum Meaning {
    /// Bin `b + 1` holds the numbers up to threshold `b`. The last threshold is infinite.
    Numbers(Vec<Threshold>),
    /// Bin `b + 1` holds the category whose code is at `b`. Any other counts as missing.
    Categories(Vec<u32>),
}

/// Features whose histograms are built in one pass over the rows.
pub(super) struct Block {
    /// At most [`LANES`] features of bytes, or one of words.
    pub(super) features: Vec<usize>,
    /// Each row's bins, by lane; empty for a feature of words.
    pub(super) rows: Vec<[u8; LANES]>,
    /// The most bins of any of the features.
    pub(super) bins: usize,
}

impl Binned {
    /// The number of bins, with that of the missing values.
    pub(super) fn bins(&self) -> usize {
        1 + match &self.meaning {
            Meaning::Numbers(thresholds) => thresholds.len(),
            Meaning::Categories(codes) => codes.len(),
        }
    }
}

impl Bins {
    /// Only rows that have weight decide where the bins lie.
    pub(super) fn new(problem: &Problem) -> Self {
        let max_bins = problem.options.boosting.max_bins.unwrap_or_else(|| usual_bins(problem));
        let sample = numbers::sample(problem);
        let bin = |column: &crate::Column| match &column.values {
            Values::Numbers(values) | Values::Dates(values) | Values::Times(values) => {
                numbers::bin(values, problem, &sample, max_bins)
            }
            Values::Categories { codes, names } => categories::bin(codes, names.len(), problem),
        };
        Self::of(problem.data.features().par_iter().map(bin).collect(), problem.data.n_rows())
    }

    pub(super) fn of(features: Vec<Binned>, rows: usize) -> Self {
        let can_split = |&at: &usize| {
            let has_missing =
                || matches!(&features[at].column, Column::Bytes(bins) if bins.contains(&0));
            features[at].bins() > 2 || features[at].bins() == 2 && has_missing()
        };
        let (mut bytes, words): (Vec<_>, Vec<_>) = (0..features.len())
            .filter(can_split)
            .partition(|&at| matches!(features[at].column, Column::Bytes(_)));
        // A block costs as much as its feature with the most bins, so like goes with like.
        bytes.sort_by_key(|&at| std::cmp::Reverse(features[at].bins()));

        let blocks = bytes.par_chunks(LANES).chain(words.par_chunks(1));
        let blocks = blocks.map(|members| Block::new(members, &features, rows)).collect();
        Self { rows, features, blocks }
    }
}

/// A node clears, subtracts and scans every bin, however few its rows. On a short, wide table that
/// is most of the work, and finer thresholds gain little.
fn usual_bins(problem: &Problem) -> usize {
    if problem.options.is_plain() {
        return MAX_BINS;
    }
    let numeric = problem.data.features().iter().filter(|column| column.names().is_none()).count();
    let share = SHARED_BINS / numeric.max(1);
    share.max(problem.n_rows() / ROWS_FOR_A_BIN).clamp(FEWEST_BINS, MAX_BINS)
}

impl Block {
    fn new(members: &[usize], features: &[Binned], n_rows: usize) -> Self {
        const ROWS_IN_CACHE: usize = 1024;
        let columns = members.iter().filter_map(|&at| match &features[at].column {
            Column::Bytes(bytes) => Some(bytes),
            Column::Words(_) => None,
        });
        let columns = Vec::from_iter(columns);
        let mut rows = vec![[0; LANES]; if columns.is_empty() { 0 } else { n_rows }];
        rows.par_chunks_mut(ROWS_IN_CACHE).enumerate().for_each(|(chunk, rows)| {
            for (lane, column) in (0..LANES).zip(&columns) {
                let bins = &column[chunk * ROWS_IN_CACHE..];
                rows.iter_mut().zip(bins).for_each(|(row, &bin)| row[lane] = bin);
            }
        });
        Self { features: members.to_vec(), rows, bins: features[members[0]].bins() }
    }
}
