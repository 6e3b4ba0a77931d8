//! Scoring each row by the trees that did not see it.

use rayon::prelude::*;
use treeforge_model::Tree;

use crate::cart::Grower;
use crate::metrics::Metrics;

/// Predictions are summed for about this many rows and outputs at a time.
const SUMS_AT_ONCE: usize = 1 << 22;

/// Adds each of `rows`, which ascend, to each of `scores`: the metrics of so many of the first trees.
/// A row that they all saw is left out. `has_seen` takes the index of a tree and a row.
/// `base_scores` are those of one tree.
pub(super) fn add(
    grower: &Grower,
    (trees, base_scores): (&[&Tree], &[f64]),
    rows: &[u32],
    has_seen: impl Fn(usize, usize) -> bool + Sync,
    mut scores: [(usize, &mut Metrics); 2],
) {
    let (width, threads) = (grower.scores, rayon::current_num_threads());
    let span = (SUMS_AT_ONCE / width).clamp(1, grower.problem.data.n_rows().div_ceil(threads));
    let batches: Vec<_> = rows.chunk_by(|&a, &b| a as usize / span == b as usize / span).collect();

    let cancel = &grower.problem.options.cancel;

    let counts = [scores[0].0, scores[1].0];
    // For each row from the batch's first to its last: the summed values, then their number.
    let sum = |batch: &&[u32]| {
        let place = |row: u32| (row - batch[0]) as usize * (width + 1);
        let mut sums = vec![0.0; place(batch[batch.len() - 1]) + width + 1];
        let (mut router, mut unseen) = (grower.router(), vec![0; batch.len()]);
        let mut so_far = [Vec::new(), Vec::new()];
        for (index, tree) in trees.iter().enumerate().take_while(|_| cancel.check().is_ok()) {
            let mut count = 0;
            for &row in *batch {
                unseen[count] = row;
                count += usize::from(!has_seen(index, row as usize));
            }
            router.leaves(tree, &mut unseen[..count], |leaf, rows| {
                for &row in rows {
                    let sums = &mut sums[place(row)..][..=width];
                    tree.entries(leaf).for_each(|(position, entry)| sums[position] += entry);
                    sums[width] += 1.0;
                }
            });
            let due = so_far.iter_mut().zip(counts).filter(|(_, count)| *count == index + 1);
            due.for_each(|(copy, _)| copy.clone_from(&sums));
        }
        so_far
    };
    // Rows are added in order, so that the score is the same at any number of threads.
    for wave in batches.chunks(threads) {
        for (batch, both) in wave.iter().zip(wave.par_iter().map(sum).collect::<Vec<_>>()) {
            for (sums, (_, metrics)) in both.into_iter().zip(&mut scores) {
                add_means(grower, batch[0], sums, base_scores, metrics);
            }
        }
    }
}

/// `sums` are those of the rows from `first` on.
fn add_means(
    grower: &Grower,
    first: u32,
    mut sums: Vec<f64>,
    base_scores: &[f64],
    metrics: &mut Metrics,
) {
    for (row, sums) in (first..).zip(sums.chunks_mut(grower.scores + 1)) {
        if let (sums, &mut [votes]) = sums.split_at_mut(grower.scores)
            && votes > 0.0
        {
            sums.iter_mut().zip(base_scores).for_each(|(sum, base)| *sum = *sum / votes + base);
            metrics.add_rows(sums, grower.problem.data, &[row]);
        }
    }
}
