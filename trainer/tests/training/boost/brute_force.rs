//! Every split and leaf of several rounds, against derivatives taken numerically from the losses
//! and a search of every threshold.

use treeforge_model::Tree;
use treeforge_trainer::{Criterion, Dataset, Model, Trainer};

use super::{assert_near, rounds};
use crate::support::{classified, column, fit, noisy};

const L2: f64 = 0.7;
const RATE: f64 = 0.5;
const MIN_ROWS: usize = 4;

type Loss = fn(&[f64], f64) -> f64;

/// Each row's weighted gradient and hessian in one score.
fn derivatives(data: &Dataset, scores: &[Vec<f64>], at: usize, loss: Loss) -> Vec<[f64; 2]> {
    const STEP: f64 = 1e-3;
    let mean_weight =
        (0..data.n_rows()).map(|row| data.weight(row)).sum::<f64>() / data.n_rows() as f64;
    let of_row = |(row, scores): (usize, &Vec<f64>)| {
        let [below, here, above] = [-STEP, 0.0, STEP].map(|step| {
            let mut moved = scores.clone();
            moved[at] += step;
            loss(&moved, data.targets()[0].get(row)) * data.weight(row) / mean_weight
        });
        [(above - below) / (2.0 * STEP), (above - 2.0 * here + below) / (STEP * STEP)]
    };
    scores.iter().enumerate().map(of_row).collect()
}

fn sums(derivatives: &[[f64; 2]], rows: &[usize]) -> [f64; 2] {
    [0, 1].map(|which| rows.iter().map(|&row| derivatives[row][which]).sum())
}

fn gain(derivatives: &[[f64; 2]], left: &[usize], right: &[usize], l2: f64) -> f64 {
    let score = |rows: &[usize]| {
        let [gradient, hessian] = sums(derivatives, rows);
        gradient * gradient / (hessian + l2)
    };
    score(left) + score(right) - score(&[left, right].concat())
}

fn best_gain(data: &Dataset, derivatives: &[[f64; 2]], rows: &[usize], l2: f64) -> f64 {
    let mut best: f64 = 0.0;
    for (column, &pivot) in data.features().iter().flat_map(|c| rows.iter().map(move |r| (c, r))) {
        for missing_left in [false, true] {
            let goes_left = |&row: &usize| match column.get(row) {
                x if x.is_nan() => missing_left,
                x => x <= column.get(pivot),
            };
            let (left, right): (Vec<_>, Vec<_>) = rows.iter().copied().partition(goes_left);
            if left.len().min(right.len()) >= MIN_ROWS {
                best = best.max(gain(derivatives, &left, &right, l2));
            }
        }
    }
    best
}

fn check_tree(
    model: &Model,
    tree: &Tree,
    data: &Dataset,
    derivatives: &[[f64; 2]],
    l2: f64,
    max_leaves: usize,
) {
    let mut rows = vec![Vec::new(); tree.nodes().len()];
    for row in 0..data.n_rows() {
        model.path(tree, &data.row(row)).for_each(|node| rows[node].push(row));
    }
    let best = Vec::from_iter(rows.iter().map(|rows| best_gain(data, derivatives, rows, l2)));
    for (at, node) in tree.nodes().iter().enumerate() {
        assert_eq!(node.rows as usize, rows[at].len());
        assert!(rows[at].len() >= MIN_ROWS);
        if let Some([left, right]) = tree.children(at) {
            assert_near(
                gain(derivatives, &rows[left], &rows[right], l2),
                best[at],
                1e-4 * best[at],
            );
        } else {
            let [gradient, hessian] = sums(derivatives, &rows[at]);
            assert_near(tree.value(at)[0], -RATE * gradient / (hessian + l2), 1e-4);
        }
    }
    // Leaves are split best first, until there are enough or none gains.
    let mut leaves = vec![0];
    for _ in 1..max_leaves {
        leaves.sort_by(|&a, &b| best[a].total_cmp(&best[b]));
        if let Some(next) = leaves.pop_if(|at| best[*at] > 0.0) {
            leaves.extend(tree.children(next).expect("the best leaf is split"));
        }
    }
    assert_eq!(tree.n_leaves(), leaves.len());
}

/// `l2` is the penalty on the scale of `loss`.
fn check(trainer: Trainer, data: &Dataset, loss: Loss, l2: impl Fn(&Dataset) -> f64) {
    let numeric = Dataset::new(data.features()[..3].to_vec(), data.targets().to_vec()).unwrap();
    let weights = (0..data.n_rows()).map(|row| 1.0 + (row % 4) as f64).collect();
    let weighted = numeric.clone().with_weights(weights).unwrap();
    for (data, leaves) in [(&numeric, 5), (&weighted, 3)] {
        let trainer = trainer.clone().learning_rate(RATE).l2(L2).min_samples_leaf(MIN_ROWS);
        let model = fit(&trainer.max_leaf_nodes(leaves), data);
        let mut scores = vec![model.base_scores.clone(); data.n_rows()];
        for at in 0..model.n_scores() {
            let all = Vec::from_iter(0..data.n_rows());
            assert_near(sums(&derivatives(data, &scores, at, loss), &all)[0], 0.0, 1e-3);
        }
        for round in model.trees.chunks(model.n_scores()) {
            let before = scores.clone();
            for (at, tree) in round.iter().enumerate() {
                check_tree(
                    &model,
                    tree,
                    data,
                    &derivatives(data, &before, at, loss),
                    l2(data),
                    leaves,
                );
                for (row, scores) in scores.iter_mut().enumerate() {
                    scores[at] += tree.value(model.leaf(tree, &data.row(row)))[0];
                }
            }
        }
    }
}

#[test]
fn squared_error() {
    check(rounds(3), &noisy(60, 1), |s, y| (s[0] - y).powi(2) / 2.0, |_| L2);
}

#[test]
fn poisson() {
    let data = noisy(60, 2);
    let counts = column("y", 60, |row| (data.targets()[0].get(row) - 4.0).max(0.0).floor());
    let data = Dataset::new(data.features().to_vec(), vec![counts]).unwrap();
    // The penalty is in rows of the mean count.
    let l2 =
        |data: &Dataset| L2 * (0..60).map(|row| data.targets()[0].get(row)).sum::<f64>() / 60.0;
    check(rounds(3).criterion(Criterion::Poisson), &data, |s, y| s[0].exp() - y * s[0], l2);
}

#[test]
fn two_classes() {
    check(rounds(3), &classified(&noisy(60, 3), 2), |s, y| s[0].exp().ln_1p() - y * s[0], |_| L2);
}

#[test]
fn three_classes() {
    let loss: Loss = |s, y| s.iter().map(|s| s.exp()).sum::<f64>().ln() - s[y as usize];
    check(rounds(2), &classified(&noisy(60, 4), 3), loss, |_| L2);
}
