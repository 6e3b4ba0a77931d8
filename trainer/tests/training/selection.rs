//! Folds, and what cross-validation chooses and reports.

use std::collections::BTreeSet;
use std::sync::Mutex;

use fastrand::Rng;
use treeforge_model::Training;
use treeforge_trainer::metrics::Metrics;
use treeforge_trainer::{Column, Criterion, Dataset, Folds, Model, Pruning, Trainer, prune};

use crate::support::{assert_close, classified, column, fit, leaves, metrics, noisy, plain, score};

#[test]
fn the_default_tree_beats_the_unpruned_one_and_knows_its_score() {
    let (train, test) = (noisy(1500, 1), noisy(4000, 2));
    for (train, test) in [(classified(&train, 3), classified(&test, 3)), (train, test)] {
        let fitted = Trainer::new().folds(5).fit(&train).unwrap();
        let held_out = score(&metrics(&fitted.model, &test));
        assert!(held_out > score(&metrics(&fit(&plain(), &train), &test)) + 0.04);
        assert!((score(&fitted.report.estimate.unwrap().metrics) - held_out).abs() < 0.03);
        assert!(leaves(&fitted.model) * 2 < fitted.report.grown_leaves);
    }
}

#[test]
fn the_curve_is_the_error_of_each_folds_own_pruned_tree() {
    let (data, trainer) =
        (noisy(200, 3), Trainer::new().folds(4).max_depth(2).min_samples_leaf(1).shrinkage(5.0));
    // With one feature, no tie between features can go another way in a copy of the rows.
    let data = Dataset::new(data.features()[..1].to_vec(), data.targets().to_vec()).unwrap();
    let (folds, curve) =
        (trainer.folds_of(&data), fit(&trainer, &data).training.pruning_curve.clone());
    assert!(curve.len() > 2);
    for (step, next) in curve.iter().zip(&curve[1..]) {
        let mut squares = 0.0;
        for fold in 0..4 {
            let rows = data.select(&Vec::from_iter(folds.training_rows(fold))).unwrap();
            let model = fit(&trainer.clone().pruning(Pruning::None), &rows);
            let model = prune::at_alpha(&model, (step.alpha * next.alpha).sqrt()).unwrap();
            let error = |row| model.predict(&data.row(row))[0] - data.targets()[0].get(row);
            squares += folds.held_out_rows(fold).map(|row| error(row).powi(2)).sum::<f64>();
        }
        assert_close(&[step.error], &[squares / 200.0], step.leaves);
    }
}

#[test]
fn the_score_curve_is_the_reported_error_of_each_folds_own_pruned_tree() {
    let numbers = noisy(200, 3);
    let trainer = Trainer::new().folds(4).max_depth(3).shrinkage(5.0);
    let [two, three] = [2, 3].map(|classes| classified(&numbers, classes).targets().to_vec());
    let both = vec![
        numbers.targets()[0].clone(),
        Column { name: "z".into(), ..numbers.features()[2].clone() },
    ];
    for (targets, trainer) in [
        (both, trainer.clone()),
        (two, trainer.clone().threshold(0.3)),
        (three, trainer.criterion(Criterion::Gini)),
    ] {
        let data = Dataset::new(numbers.features()[..1].to_vec(), targets).unwrap();
        let data =
            data.with_weights((0..200).map(|row| f64::from(row).sqrt() + 1.0).collect()).unwrap();
        let (folds, model) = (trainer.folds_of(&data), fit(&trainer, &data));
        let Training { pruning_curve, score_curve, .. } = &model.training;
        assert!(score_curve.len() > 2 && score_curve.len() == pruning_curve.len());
        for (step, pair) in score_curve.iter().zip(pruning_curve.windows(2)) {
            let mut all = Metrics::new(&model.targets);
            for fold in 0..4 {
                let rows = data.select(&Vec::from_iter(folds.training_rows(fold))).unwrap();
                let own = fit(&trainer.clone().pruning(Pruning::None), &rows);
                let own = prune::at_alpha(&own, (pair[0].alpha * pair[1].alpha).sqrt()).unwrap();
                let held_out = data.select(&Vec::from_iter(folds.held_out_rows(fold))).unwrap();
                all.merge(&metrics(&own, &held_out));
            }
            assert_eq!(step.size, pair[0].leaves);
            for (at, error) in step.errors.iter().enumerate() {
                let expected = all.targets()[at].error(&model.targets[at]);
                assert!((error / expected - 1.0).abs() < 1e-5, "{step:?} is not {expected}");
            }
        }
        assert_eq!(Model::from_bytes(model.to_json().as_bytes()).unwrap(), model);
    }
}

#[test]
fn the_one_standard_error_rule_takes_the_smallest_tree_within_it() {
    let data = noisy(800, 4);
    let model = fit(&Trainer::new().folds(5).pruning(Pruning::CvOneSe), &data);
    let curve = &model.training.pruning_curve;
    let best = curve.iter().min_by(|a, b| a.error.total_cmp(&b.error)).unwrap();
    let within = curve.iter().filter(|step| step.error <= best.error + best.standard_error);
    assert_eq!(Some(leaves(&model)), within.map(|step| step.leaves).min());
    assert!(leaves(&model) < leaves(&fit(&Trainer::new().folds(5), &data)));
}

#[test]
fn the_estimate_on_pure_noise_is_no_better_than_chance() {
    let estimates = (0..12).map(|seed| {
        let mut rng = Rng::with_seed(seed);
        let [a, b, y] = ["a", "b", "y"].map(|name| column(name, 100, |_| rng.f64()));
        let fitted = Trainer::new().fit(&Dataset::new(vec![a, b], vec![y]).unwrap()).unwrap();
        score(&fitted.report.estimate.unwrap().metrics)
    });
    assert!(estimates.sum::<f64>() < 0.0);
}

#[test]
fn many_rare_categories_do_not_win_by_memorising() {
    let (data, mut rng) = (noisy(1200, 5), Rng::with_seed(5));
    for levels in [1200, 150] {
        let ids = Column::labels("id", &Vec::from_iter((0..1200).map(|_| rng.u32(..levels))));
        let features = [&[ids], data.features()].concat();
        let data = Dataset::new(features, data.targets().to_vec()).unwrap();
        assert!(fit(&plain(), &data).importances()[0] > 0.25);
        assert!(fit(&Trainer::new().folds(3), &data).importances()[0] < 0.02);
    }
}

#[test]
fn many_categories_that_matter_are_still_used() {
    let mut rng = Rng::with_seed(6);
    let shop = Column::labels("shop", &Vec::from_iter((0..1000).map(|row| row % 100)));
    let y = column("y", 1000, |row| shop.get(row) % 3.0 + rng.f64());
    let data = Dataset::new(vec![shop, column("noise", 1000, |_| rng.f64())], vec![y]).unwrap();
    let estimate = Trainer::new().folds(5).fit(&data).unwrap().report.estimate.unwrap();
    assert!(score(&estimate.metrics) > 0.85);
}

#[test]
fn stratified_folds_spread_each_class_evenly() {
    let data = classified(&noisy(200, 7), 4);
    let folds = Folds::new(&data, 5, 0);
    for class in 0..4 {
        let has_class = |&row: &usize| data.targets()[0].get(row) == f64::from(class);
        let counts =
            Vec::from_iter((0..5).map(|fold| folds.held_out_rows(fold).filter(has_class).count()));
        assert!(counts.iter().max().unwrap() - counts.iter().min().unwrap() <= 1);
    }
    let held_out = BTreeSet::from_iter((0..5).flat_map(|fold| folds.held_out_rows(fold)));
    assert_eq!(held_out.len(), 200);
}

#[test]
fn folds_by_group_or_time_do_not_leak() {
    // Each run of ten rows shares a random target, which its position gives away.
    let levels = Vec::from_iter((0..40).map(|run| Rng::with_seed(run).f64()));
    let (x, y) = (column("x", 400, |row| row as f64), column("y", 400, |row| levels[row / 10]));
    let data = Dataset::new(vec![x], vec![y]).unwrap();
    let grouped = data.clone().with_groups((0..400).map(|row| row / 10).collect()).unwrap();
    let estimate = |trainer: Trainer, data| trainer.fit(data).unwrap().report.estimate.unwrap();

    assert!(score(&estimate(Trainer::new(), &data).metrics) > 0.6);
    let by_group = estimate(Trainer::new(), &grouped);
    let by_time = estimate(Trainer::new().time_ordered(true).folds(4), &data);
    assert!(score(&by_group.metrics) < 0.1 && score(&by_time.metrics) < 0.1);
    assert_eq!(by_group.method.to_string(), "10-fold grouped cross-validation");

    let folds = Folds::time_ordered(&data, 4);
    assert!((0..4).all(|fold| folds.training_rows(fold).max() < folds.held_out_rows(fold).min()));
}

#[test]
fn a_single_group_gives_an_unpruned_tree_and_a_note() {
    let fitted = Trainer::new().fit(&noisy(20, 8).with_groups(vec![0; 20]).unwrap()).unwrap();
    assert_eq!(leaves(&fitted.model), 20);
    assert!(fitted.report.notes[0].contains("too few rows or groups"));
}

#[test]
fn progress_rises_to_its_total() {
    for trainer in
        [plain(), plain().max_leaf_nodes(4), Trainer::new().folds(3), Trainer::new().trees(3)]
    {
        let calls = Mutex::new(Vec::new());
        let record = |done, total| calls.lock().unwrap().push((done, total));
        trainer.max_depth(3).fit_with_progress(&noisy(2500, 9), &record).unwrap();
        let calls = calls.into_inner().unwrap();
        assert!(calls.is_sorted() && calls.len() > 1);
        assert_eq!(calls.last(), Some(&(calls[0].1, calls[0].1)));
    }
}

#[test]
fn a_tie_goes_to_the_feature_that_is_stronger_at_the_root() {
    // Both part the second half alike, but only `strong` says anything about the first.
    let weak =
        column("weak", 120, |row| f64::from(if row < 60 { row % 2 == 0 } else { row >= 90 }));
    let strong = column("strong", 120, |row| (row / 30) as f64);
    let y = column("y", 120, |row| [0.0, 0.0, 10.0, 11.0][row / 30]);
    let data = Dataset::new(vec![weak, strong], vec![y]).unwrap();
    assert_eq!(fit(&plain(), &data).used_features(), [true, true]);
    assert_eq!(fit(&Trainer::new(), &data).used_features(), [false, true]);
}
