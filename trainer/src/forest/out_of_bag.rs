//! Scoring each row by the trees that did not draw it.

use std::ops::Range;

use rayon::prelude::*;

use super::Member;
use crate::cart::Grower;
use crate::metrics::Metrics;
use crate::{Estimate, Method};

/// Out-of-bag predictions are summed for about this many rows and scores at a time.
const SUMS_AT_ONCE: usize = 1 << 22;

/// Scores each row by the trees that left it out. `None` if no tree left any out.
pub(super) fn estimate(grower: &Grower, members: &[Member]) -> Option<Estimate> {
    let (data, width) = (grower.problem.data, grower.scores);
    let words = data.n_rows().div_ceil(64);
    let block = (SUMS_AT_ONCE / 64 / width).clamp(1, words.div_ceil(rayon::current_num_threads()));
    let blocks: Vec<_> =
        (0..words).step_by(block).map(|start| start..words.min(start + block)).collect();

    // Rows are added in order, so that the score is the same at any number of threads.
    let mut metrics = Metrics::new(&data.model_targets());
    for wave in blocks.chunks(rayon::current_num_threads()) {
        let sums: Vec<_> =
            wave.par_iter().map(|words| sum_block(grower, members, words.clone())).collect();
        for (words, mut sums) in wave.iter().zip(sums) {
            for (row, sums) in (words.start as u32 * 64..).zip(sums.chunks_mut(width + 1)) {
                let (sums, &mut [trees]) = sums.split_at_mut(width) else { continue };
                if trees > 0.0 {
                    sums.iter_mut().for_each(|sum| *sum /= trees);
                    metrics.add_rows(sums, data, &[row]);
                }
            }
        }
    }
    (metrics.rows() > 0).then_some(Estimate { method: Method::OutOfBag, metrics })
}

/// For each row of a block: the summed values of the trees that left it out, then their number.
fn sum_block(grower: &Grower, members: &[Member], words: Range<usize>) -> Vec<f64> {
    let (mut router, stride) = (grower.router(), grower.scores + 1);
    let (mut sums, mut rows) = (vec![0.0; words.len() * 64 * stride], Vec::new());
    for member in members {
        rows.clear();
        for word in words.clone() {
            let mut bits = member.left_out[word];
            while bits != 0 {
                rows.push(word as u32 * 64 + bits.trailing_zeros());
                bits &= bits - 1;
            }
        }
        let tree = &member.grown.tree;
        router.walk(tree, &mut rows, |node, _, rows| {
            if tree.children(node).is_none() {
                for &row in rows {
                    let sums = &mut sums[(row as usize - words.start * 64) * stride..][..stride];
                    tree.entries(node).for_each(|(position, entry)| sums[position] += entry);
                    sums[stride - 1] += 1.0;
                }
            }
            true
        });
    }
    sums
}
