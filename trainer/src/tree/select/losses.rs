//! One fold's held-out loss at every candidate size and shrinkage, in one walk.

use super::FoldTree;
use crate::Criterion;
use crate::cart::Grower;
use crate::cart::shrink::{HeldOutPath, Output, Shrinkage, Smoothing, floors};
use crate::problem::Problem;

/// Weighted sums of the rows' losses and of their squares, under each of `N` shrinkages.
pub(super) type Losses<const N: usize> = [[f64; N]; 2];

/// For each of `alphas`, which ascend: the sum of the losses under each shrinkage, and then that of
/// their squares. The weights of all the problem's rows add up to 1.
pub(super) fn of_fold<const N: usize>(
    grower: &Grower,
    fold: &FoldTree,
    alphas: &[f64],
    shrinkages: [Shrinkage; N],
) -> Vec<f64> {
    let problem = grower.problem;
    let floor = Smoothing::usual_floor(problem);
    let floors = floors(problem.data.widths(), floor);
    let factors = |parent, child| std::array::from_fn(|at| shrinkages[at].factor(parent, child));
    let mut rows = fold.held_out.clone();
    rows.retain(|&row| problem.weight(row as usize) > 0.0);

    // A node is a leaf over a run of alphas: its loss is added at the start, and taken off after.
    let mut changes: Vec<Losses<N>> = vec![[[0.0; N]; 2]; alphas.len() + 1];
    let (mut path, mut ends) = (HeldOutPath::new(problem), vec![alphas.len()]);
    grower.router().walk(&fold.tree, &mut rows, |node, depth, rows| {
        let outputs = path.enter(&fold.tree, (node, depth), rows, factors);
        let (penalty, end) = (fold.penalties.of_node(node), ends[depth]);
        let start = alphas[..end].partition_point(|&alpha| alpha < penalty);
        if start < end {
            let mut losses = [[0.0; N]; 2];
            for output in outputs {
                match problem.criterion {
                    Criterion::SquaredError => {
                        add_squared_errors(problem, output, rows, &mut losses)
                    }
                    Criterion::AbsoluteError | Criterion::Poisson => {
                        add_each_row(problem, output, rows, &mut losses)
                    }
                    Criterion::Gini | Criterion::Entropy => {
                        let share =
                            |at: usize| output.shrunk[at] * (1.0 - floor) + floors[output.position];
                        add(&mut losses, output.weight / problem.total_weight, |at| {
                            -share(at).ln()
                        });
                    }
                }
            }
            for (size, sign) in [(start, 1.0), (end, -1.0)] {
                let sums = changes[size].as_flattened_mut().iter_mut();
                sums.zip(losses.as_flattened()).for_each(|(sum, loss)| *sum += sign * loss);
            }
        }
        ends.truncate(depth + 1);
        ends.push(start);
        start > 0
    });

    let mut losses = changes.into_flattened().into_flattened();
    (2 * N..losses.len()).for_each(|at| losses[at] += losses[at - 2 * N]);
    losses.truncate(alphas.len() * 2 * N);
    losses
}

#[inline(always)]
fn add<const N: usize>([sums, squares]: &mut Losses<N>, weight: f64, loss: impl Fn(usize) -> f64) {
    for at in 0..N {
        let loss = loss(at);
        sums[at] += weight * loss;
        squares[at] += weight * loss * loss;
    }
}

/// Each row's share of the weight, and its target for this output.
#[inline]
fn truths(problem: &Problem, position: usize, rows: &[u32]) -> impl Iterator<Item = (f64, f64)> {
    let (target, scale) = (&problem.data.targets()[position], problem.total_weight.recip());
    rows.iter().map(move |&row| (problem.weight(row as usize) * scale, target.get(row as usize)))
}

#[inline]
fn add_each_row<const N: usize>(
    problem: &Problem,
    output: &Output<N>,
    rows: &[u32],
    losses: &mut Losses<N>,
) {
    if problem.criterion == Criterion::AbsoluteError {
        for (weight, truth) in truths(problem, output.position, rows) {
            add(losses, weight, |at| Criterion::AbsoluteError.loss(output.shrunk[at], truth));
        }
        return;
    }
    // The Poisson deviance is a term of the truth's own, and one that is linear in the truth.
    let logs = output.shrunk.map(|mean| mean.max(f64::MIN_POSITIVE).ln());
    for (weight, truth) in truths(problem, output.position, rows) {
        let own = Criterion::Poisson.loss(1.0, truth) - 1.0;
        add(losses, weight, |at| own + output.shrunk[at] - truth * logs[at]);
    }
}

/// With `r` for a row's distance from the plain value and `d` for a shrunk value's, the sums of
/// `(r - d)^2` and `(r - d)^4` expand into the moments of `r`. So the rows are visited only once.
#[inline]
fn add_squared_errors<const N: usize>(
    problem: &Problem,
    output: &Output<N>,
    rows: &[u32],
    [sums, squares]: &mut Losses<N>,
) {
    let mut moments = [0.0; 5];
    for (weight, truth) in truths(problem, output.position, rows) {
        moments.iter_mut().fold(weight, |term, moment| {
            *moment += term;
            term * (truth - output.plain)
        });
    }
    let [m0, m1, m2, m3, m4] = moments;
    for at in 0..N {
        let d = output.shrunk[at] - output.plain;
        sums[at] += m2 + d * (d * m0 - 2.0 * m1);
        squares[at] += m4 + d * (d * (6.0 * m2 + d * (d * m0 - 4.0 * m1)) - 4.0 * m3);
    }
}
