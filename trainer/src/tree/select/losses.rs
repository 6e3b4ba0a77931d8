//! One fold's held-out loss at every candidate size and strength of shrinkage, in one walk.

use super::FoldTree;
use crate::cart::Grower;
use crate::cart::shrink::Shrinker;

/// Weighted sums of the rows' losses and of their squares.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Loss {
    pub(super) sum: f64,
    pub(super) squares: f64,
}

impl Loss {
    pub(super) fn add(&mut self, other: Self, sign: f64) {
        self.sum += sign * other.sum;
        self.squares += sign * other.squares;
    }
}

/// The loss at each of `alphas`, which ascend, and within that at each of `strengths`.
pub(super) fn of_fold<const N: usize>(
    grower: &Grower,
    fold: &FoldTree,
    alphas: &[f64],
    strengths: [f64; N],
) -> Vec<Loss> {
    // A node is a leaf over a run of alphas: its loss is added at the start, and taken off after.
    let mut changes = vec![[Loss::default(); N]; alphas.len() + 1];
    let (mut shrinker, mut ends) = (Shrinker::new(strengths), vec![alphas.len()]);
    grower.router().walk(&fold.tree, &mut fold.held_out.clone(), |node, depth, rows| {
        let value = shrinker.enter(&fold.tree, node, depth);
        let (penalty, end) = (fold.penalty(node), ends[depth]);
        let start = alphas[..end].partition_point(|&alpha| alpha < penalty);
        if start < end {
            for (at, loss) in of_rows(grower, value, rows).into_iter().enumerate() {
                changes[start][at].add(loss, 1.0);
                changes[end][at].add(loss, -1.0);
            }
        }
        ends.truncate(depth + 1);
        ends.push(start);
        start > 0
    });

    let mut losses = changes.into_flattened();
    for at in N..losses.len() {
        let before = losses[at - N];
        losses[at].add(before, 1.0);
    }
    losses.truncate(alphas.len() * N);
    losses
}

/// The loss of predicting `value` for these rows. For classes it is the Brier score, which unlike
/// the error rate also rewards good probabilities, and varies less from fold to fold.
#[inline]
fn of_rows<const N: usize>(grower: &Grower, value: &[[f64; N]], rows: &[u32]) -> [Loss; N] {
    let (criterion, targets) = (grower.problem.criterion, grower.problem.data.targets());
    let mut start = [0.0; N];
    if criterion.classifies() {
        value.iter().for_each(|share| (0..N).for_each(|at| start[at] += share[at] * share[at]));
    }
    let [mut sums, mut squares] = [[0.0; N]; 2];
    for &row in rows {
        let (mut losses, mut entries) = (start, value);
        for target in targets {
            let truth = target.get(row as usize);
            if let Some(classes) = target.names() {
                (0..N).for_each(|at| losses[at] += 1.0 - 2.0 * entries[truth as usize][at]);
                entries = &entries[classes.len()..];
            } else {
                (0..N).for_each(|at| losses[at] += criterion.loss(entries[0][at], truth));
                entries = &entries[1..];
            }
        }
        let weight = grower.problem.weight(row as usize) / grower.problem.total_weight;
        for at in 0..N {
            sums[at] += weight * losses[at];
            squares[at] += weight * losses[at] * losses[at];
        }
    }
    std::array::from_fn(|at| Loss { sum: sums[at], squares: squares[at] })
}
