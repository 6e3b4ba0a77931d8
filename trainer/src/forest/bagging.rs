//! Growing many trees, each on its own sample of some rows.

use std::ops::Range;

use rayon::prelude::*;

use crate::cart::{Grower, Sample};
use crate::draft::Grown;
use crate::support::progress::Progress;
use crate::{Error, Trainer};

/// One bit for each row of the data set.
#[derive(Debug, Clone)]
pub(super) struct RowSet(Vec<u64>);

impl RowSet {
    pub(super) fn new(n_rows: usize, rows: impl Iterator<Item = usize>) -> Self {
        let mut words = vec![0; n_rows.div_ceil(64)];
        rows.for_each(|row| words[row / 64] |= 1 << (row % 64));
        Self(words)
    }

    #[inline]
    pub(super) fn contains(&self, row: usize) -> bool {
        self.0[row / 64] >> (row % 64) & 1 == 1
    }
}

pub(super) fn bootstraps(options: &Trainer) -> bool {
    options.bootstrap.unwrap_or(!options.extra_trees)
}

/// Grows a tree from `rows` for each of `streams`, which pick their randomness, and gives it to
/// `finish` with the rows that it drew. Each tree advances the progress by the number of `rows`.
pub(super) fn grow<T: Send>(
    grower: &Grower,
    rows: &[u32],
    streams: Range<usize>,
    progress: &Progress,
    finish: impl Fn(Grown, &[u32]) -> Result<T, Error> + Sync,
) -> Result<Vec<T>, Error> {
    let (problem, in_turn) = (grower.problem, grower.grows_in_turn(streams.len()));
    let grow_one = |stream| {
        let mut sample = Sample::new(problem, rows.to_vec(), stream, in_turn);
        if bootstraps(problem.options) {
            sample.bootstrap(problem);
        }
        let drawn = sample.rows.clone();
        progress.advance(rows.len() - drawn.len());
        finish(grower.grow(sample, progress)?, &drawn)
    };
    match in_turn {
        true => streams.map(grow_one).collect(),
        false => streams.into_par_iter().with_max_len(1).map(grow_one).collect(),
    }
}
