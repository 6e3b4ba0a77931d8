//! Forests: each tree's sample, and the out-of-bag score.

use std::ops::Range;

use rayon::prelude::*;
use treeforge_model::Training;

use crate::buffer::staged;
use crate::fit::{Harvest, finish};
use crate::grow::{Grown, Seedling};
use crate::metrics::Metrics;
use crate::plan::Plan;
use crate::progress::{Callback, Progress};
use crate::route::Router;
use crate::{Error, Estimate, Method, Report};

/// Out-of-bag predictions are summed for about this many rows and scores at a time.
const SUMS_AT_ONCE: usize = 1 << 22;

/// A tree, and one bit for each row that says whether it was left out of the tree's sample.
struct Member {
    grown: Grown,
    grown_leaves: usize,
    left_out: Vec<u64>,
}

pub(crate) fn grow(plan: &Plan, callback: Callback) -> Result<Harvest, Error> {
    let options = plan.options;
    let indices = options.tree_range.clone().unwrap_or(0..options.n_trees());
    let bootstraps = options.bootstrap.unwrap_or(!options.extra_trees);
    let in_turn = plan.grows_in_turn(indices.len());
    let rows = plan.seedling(0..plan.data.n_rows(), 0, in_turn).rows.len();
    let progress = Progress::new(rows * indices.len(), callback);

    let grow_member = |index| {
        let mut seedling = plan.seedling(0..plan.data.n_rows(), index, in_turn);
        let left_out = if bootstraps { bootstrap(plan, &mut seedling) } else { Vec::new() };
        progress.advance(rows - seedling.rows.len());
        let mut grown = plan.grower.grow(seedling, &progress)?;
        let grown_leaves = grown.tree.n_leaves();
        grown.tree = finish(plan, grown.tree)?;
        Ok(Member { grown, grown_leaves, left_out })
    };
    let members: Result<Vec<Member>, Error> = match in_turn {
        true => indices.clone().map(grow_member).collect(),
        false => indices.clone().into_par_iter().with_max_len(1).map(grow_member).collect(),
    };
    let members = members?;

    let mut report = Report {
        grown_leaves: members.iter().map(|member| member.grown_leaves).sum(),
        shrinkage: options.shrinkage.unwrap_or(0.0),
        ..Report::default()
    };
    if plan.data.groups().is_some() || options.time_ordered {
        let note = "there is no out-of-bag score, because it would leak across groups or time";
        report.notes.push(note.to_owned());
    } else if bootstraps {
        report.estimate = out_of_bag(plan, &members);
    }
    let is_part = indices.len() < options.n_trees();
    let tree_indices = if is_part { indices.collect() } else { Vec::new() };
    let trees = members.into_iter().map(|member| member.grown).collect();
    Ok(Harvest { trees, report, training: Training { tree_indices, ..Training::default() } })
}

/// Draws the seedling's rows with replacement, as weights. Returns the bits of those left out.
pub(crate) fn bootstrap(plan: &Plan, seedling: &mut Seedling) -> Vec<u64> {
    let (rows, mut random) = (&mut seedling.rows, seedling.random.branch(u64::MAX / 2));
    let mut weights = vec![0.0; plan.data.n_rows()];
    let draws: Vec<u32> = (0..rows.len()).map(|_| rows[random.below(rows.len())]).collect();
    staged(draws.len(), |at| draws[at], |row| weights[row as usize] += 1.0);
    let (mut left_out, mut kept) = (vec![0; weights.len().div_ceil(64)], 0);
    for at in 0..rows.len() {
        let row = rows[at] as usize;
        let is_drawn = weights[row] > 0.0;
        weights[row] *= plan.weight(row);
        left_out[row / 64] |= u64::from(!is_drawn) << (row % 64);
        rows[kept] = row as u32;
        kept += usize::from(is_drawn);
    }
    rows.truncate(kept);
    seedling.weights = Some(weights);
    left_out
}

/// Scores each row by the trees that left it out. `None` if no tree left any out.
fn out_of_bag(plan: &Plan, members: &[Member]) -> Option<Estimate> {
    let (data, width) = (plan.data, plan.grower.scores);
    let words = data.n_rows().div_ceil(64);
    let block = (SUMS_AT_ONCE / 64 / width).clamp(1, words.div_ceil(rayon::current_num_threads()));
    let blocks: Vec<_> =
        (0..words).step_by(block).map(|start| start..words.min(start + block)).collect();

    // Rows are added in order, so that the score is the same at any number of threads.
    let mut metrics = Metrics::new(&data.model_targets());
    for wave in blocks.chunks(rayon::current_num_threads()) {
        let sums: Vec<_> =
            wave.par_iter().map(|words| sum_block(plan, members, words.clone())).collect();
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
fn sum_block(plan: &Plan, members: &[Member], words: Range<usize>) -> Vec<f64> {
    let (index, stride) = (&plan.grower.index, plan.grower.scores + 1);
    let mut router = Router::new(index.columns, index.precision);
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
