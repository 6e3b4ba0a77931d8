//! Copied rows count once, and natural repeats count in full.

use fastrand::Rng;
use treeforge_trainer::{Column, Dataset, Folds, Trainer, baseline};

use crate::support::{classified, column, fit, leaves, metrics, noisy, plain, score};

/// Each row `times` times, at a table's length from its last copy.
fn copied(data: &Dataset, times: usize) -> Dataset {
    let rows = data.n_rows();
    data.select(&Vec::from_iter((0..times * rows).map(|row| row % rows))).unwrap()
}

/// Features that each take one of `levels` values, and two classes that owe nothing to them.
fn noise(rows: usize, features: usize, levels: u32) -> Dataset {
    let mut rng = Rng::with_seed(1);
    let mut draw = |at| column(&format!("x{at}"), rows, |_| rng.u32(..levels).into());
    let features = (0..features).map(&mut draw).collect();
    let classes = Vec::from_iter((0..rows).map(|_| rng.bool()));
    Dataset::new(features, vec![Column::labels("y", &classes)]).unwrap()
}

fn estimate(trainer: &Trainer, data: &Dataset) -> f64 {
    score(&trainer.fit(data).unwrap().report.estimate.unwrap().metrics)
}

#[test]
fn a_copied_table_has_the_size_and_score_of_the_original() {
    let data = noisy(400, 1);
    for data in [classified(&data, 2), data] {
        for trainer in [Trainer::new(), Trainer::new().trees(10)] {
            let once = trainer.fit(&data).unwrap();
            for times in [2, 3] {
                let again = trainer.fit(&copied(&data, times)).unwrap();
                assert_eq!(leaves(&again.model), leaves(&once.model));
                let [a, b] =
                    [&again, &once].map(|fit| &fit.report.estimate.as_ref().unwrap().metrics);
                assert!((score(a) - score(b)).abs() < 1e-9);
            }
        }
    }
}

#[test]
fn copied_noise_scores_no_better_than_chance() {
    for (features, levels) in [(1, 1 << 30), (5, 1 << 30), (20, 2), (9, 2), (3, 10)] {
        let data = copied(&noise(500, features, levels), 2);
        for trainer in [Trainer::new(), Trainer::new().trees(15)] {
            let accuracy = estimate(&trainer, &data);
            assert!(accuracy < 0.57, "{features} x {levels}: {accuracy}");
        }
    }
}

#[test]
fn an_oversampled_class_is_not_memorised() {
    let data = noise(400, 4, 1 << 30);
    let (common, rare): (Vec<_>, Vec<_>) =
        (0..400).partition(|&row| data.targets()[0].get(row) == 0.0);
    let data = data.select(&[common, rare[..40].repeat(5)].concat()).unwrap();
    assert!(estimate(&Trainer::new(), &data) < 0.6);
}

#[test]
fn a_look_up_table_is_learned_in_full() {
    for (rows_per_cell, has_redundant_columns) in [(50, false), (50, true), (4, false)] {
        let rows = 16 * rows_per_cell;
        let [a, b] = [("a", 1), ("b", 4)]
            .map(|(name, step)| column(name, rows, |row| (row / step % 4) as f64));
        let mut features = vec![a, b];
        if has_redundant_columns {
            features.extend(
                (0..6).map(|at| column(&format!("c{at}"), rows, |row| ((row + at) % 4) as f64)),
            );
        }
        let y = column("y", rows, |row| Rng::with_seed(row as u64 % 16).f64());
        let data = Dataset::new(features, vec![y]).unwrap();
        for trainer in [Trainer::new(), Trainer::new().trees(10)] {
            let least = if rows_per_cell == 50 { 0.999 } else { 0.8 };
            assert!(score(&metrics(&fit(&trainer, &data), &data)) > least);
            assert!(estimate(&trainer, &data) > least - 0.1);
        }
    }
}

#[test]
fn folds_and_baselines_keep_copies_together() {
    let (once, twice) = (noisy(60, 2), copied(&noisy(60, 2), 2));
    for folds in [Folds::new(&twice, 5, 0), Folds::time_ordered(&twice, 3)] {
        for fold in 0..folds.count() {
            let held_out = Vec::from_iter(folds.held_out_rows(fold));
            assert!(held_out.iter().all(|row| held_out.contains(&((row + 60) % 120))));
        }
    }
    let [a, b] = [&once, &twice].map(|data| baseline::score(data, &Folds::new(data, 5, 0))[0]);
    assert!((a.linear.unwrap() / b.linear.unwrap() - 1.0).abs() < 0.02);
}

#[test]
fn plain_cart_counts_every_row() {
    let model = fit(&plain().min_samples_leaf(2), &copied(&noisy(30, 3), 2));
    assert_eq!((model.trees[0].nodes()[0].rows, leaves(&model)), (60, 30));
}
