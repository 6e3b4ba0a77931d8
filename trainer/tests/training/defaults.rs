//! The default tree and forest, on the kinds of table where fixed settings fail.

use fastrand::Rng;
use treeforge_trainer::metrics::{Metrics, TargetMetrics};
use treeforge_trainer::{
    Column, Criterion, Dataset, Folds, Method, Model, Trainer, baseline, merge,
};

use crate::support::{classified, column, fit, leaves, metrics, noisy, on_threads, plain, score};

fn log_loss(metrics: &Metrics) -> f64 {
    let TargetMetrics::Classification(scores) = &metrics.targets()[0] else { panic!("no classes") };
    scores.log_loss()
}

/// Three even features, and the class out of `classes` that `draw` gives for the first.
fn with_classes(
    rows: usize,
    seed: u64,
    classes: u32,
    draw: impl Fn(f64, &mut Rng) -> u32,
) -> Dataset {
    let mut rng = Rng::with_seed(seed);
    let features = Vec::from(["a", "b", "c"].map(|name| column(name, rows, |_| rng.f64())));
    let codes = (0..rows).map(|row| draw(features[0].get(row), &mut rng)).collect();
    let names = (0..classes).map(|class| class.to_string()).collect();
    Dataset::new(features, vec![Column::categories("y", codes, names)]).unwrap()
}

#[track_caller]
fn assert_probabilities(model: &Model, data: &Dataset) {
    for row in 0..data.n_rows().min(200) {
        let shares = model.predict(&data.row(row));
        assert!(shares.iter().all(|&share| share > 0.0 && share < 1.0), "{shares:?}");
        assert!((shares.iter().sum::<f64>() - data.targets().len() as f64).abs() < 1e-9);
    }
}

#[test]
fn cross_validation_finds_how_small_a_leaf_may_be() {
    let measured = |seed, wild_share: f64| {
        let mut rng = Rng::with_seed(seed);
        let [a, b, c] = ["a", "b", "c"].map(|name| column(name, 300, |_| rng.f64()));
        let y = column("y", 300, |row| {
            let noise = if rng.f64() < wild_share { 20.0 * (rng.f64() - 0.5) } else { 0.0 };
            (3.0 * a.get(row) * b.get(row)).exp() + noise
        });
        Dataset::new(vec![a, b, c], vec![y]).unwrap()
    };
    let held_out = |trainer: Trainer, wild_share| {
        let of =
            |seed| score(&metrics(&fit(&trainer, &measured(seed, wild_share)), &measured(99, 0.0)));
        (0..6).map(of).sum::<f64>() / 6.0
    };
    let [clean, wild] = [0.0, 0.05].map(|share| held_out(Trainer::new(), share));
    assert!(clean > held_out(Trainer::new().min_samples_leaf(4), 0.0) + 0.01);
    assert!(clean > held_out(plain(), 0.0) - 0.005);
    assert!(wild > held_out(plain(), 0.05) + 0.1);
}

#[test]
fn a_forests_probabilities_are_no_worse_than_one_trees() {
    for rate in [0.01, 0.6] {
        let draw = |a: f64, rng: &mut Rng| u32::from(rng.f64() < rate * a * a * 1.5);
        let [train, test] =
            [(2000, 1), (6000, 2)].map(|(rows, seed)| with_classes(rows, seed, 2, draw));
        let forest = fit(&Trainer::new().trees(30), &train);
        assert_probabilities(&forest, &test);
        let [tree, unsmoothed, forest] =
            [fit(&Trainer::new(), &train), fit(&plain().trees(30), &train), forest]
                .map(|model| metrics(&model, &test));
        assert!(
            log_loss(&forest) < 1.03 * log_loss(&tree),
            "{} {}",
            log_loss(&forest),
            log_loss(&tree)
        );
        assert!(log_loss(&forest) < 0.8 * log_loss(&unsmoothed));
        assert!(score(&forest) >= score(&unsmoothed));
    }
}

#[test]
fn there_is_no_cliff_in_the_number_of_classes() {
    let draw = |a: f64, rng: &mut Rng| match rng.f64() < 0.3 {
        true => rng.u32(..64),
        false => (a * 64.0) as u32,
    };
    let loss = |trainer: &Trainer, classes| {
        let train = with_classes(1000, 1, classes, draw);
        let fitted = trainer.fit(&train).unwrap();
        assert_probabilities(&fitted.model, &train);
        let loss = log_loss(&metrics(&fitted.model, &with_classes(1000, 2, classes, draw)));
        assert!(log_loss(&fitted.report.estimate.unwrap().metrics) < 1.25 * loss);
        loss
    };
    for trainer in [Trainer::new().folds(3), Trainer::new().trees(12)] {
        let [usual, one_more] = [64, 65].map(|classes| loss(&trainer, classes));
        assert!(
            usual < 0.75 * 64_f64.ln() && (one_more / usual - 1.0).abs() < 0.02,
            "{usual} {one_more}"
        );
    }
}

#[test]
fn hundreds_of_classes_keep_leaves_small_and_beat_a_constant() {
    let draw = |a: f64, rng: &mut Rng| ((a * 400.0) as u32 + rng.u32(..100)) % 400;
    let [train, test] = [1, 2].map(|seed| with_classes(1500, seed, 400, draw));
    let model = fit(&Trainer::new().folds(3), &train);
    assert_probabilities(&model, &test);
    assert!(log_loss(&metrics(&model, &test)) < 400_f64.ln());
    let tree = &model.trees[0];
    for (at, node) in tree.nodes().iter().enumerate() {
        assert!(tree.entries(at).count() <= 64 + node.rows as usize);
    }
}

#[test]
fn clean_classes_never_get_a_probability_of_zero() {
    // One row in fifty lies across the border, so that some folds' trees are sure and wrong.
    let data = with_classes(300, 3, 3, |a, rng| (3.0 * (a + 0.03 * rng.f64()) / 1.03) as u32);
    let losses = (0..8).map(|seed| {
        let fitted = Trainer::new().seed(seed).fit(&data).unwrap();
        assert_probabilities(&fitted.model, &data);
        log_loss(&fitted.report.estimate.unwrap().metrics)
    });
    let losses = Vec::from_iter(losses);
    assert!(losses.iter().all(|&loss| loss < 0.2), "{losses:?}");
}

#[test]
fn several_targets_of_many_classes_each_get_probabilities() {
    let data = with_classes(300, 4, 70, |a, rng| (a * 60.0) as u32 + rng.u32(..10));
    let other = Column::labels("z", &Vec::from_iter((0..300).map(|row| row % 3)));
    let data =
        Dataset::new(data.features().to_vec(), vec![data.targets()[0].clone(), other]).unwrap();
    for trainer in [Trainer::new().folds(3), Trainer::new().trees(4)] {
        assert_probabilities(&fit(&trainer, &data), &data);
    }
}

#[test]
fn labels_that_cycle_in_time_are_not_peeled_off_one_by_one() {
    let time = column("time", 3000, |row| row as f64);
    let cycling = |run: usize, period: usize| {
        Column::labels("y", &Vec::from_iter((0..3000).map(|row| row / run % period)))
    };
    let mut rng = Rng::with_seed(5);
    let ratings = column("y", 3000, |_| rng.u8(1..=5).into());
    let medians = Trainer::new().criterion(Criterion::AbsoluteError);
    for (trainer, target) in
        [(Trainer::new(), cycling(1, 2)), (Trainer::new(), cycling(1, 7)), (medians, ratings)]
    {
        let data = Dataset::new(vec![time.clone()], vec![target]).unwrap();
        // Such a forest keeps its trees as they were grown.
        let forest = fit(
            &trainer.trees(2).bootstrap(false).max_features(1).min_samples_split(2).folds(2),
            &data,
        );
        assert!(forest.trees[0].depth() < 60, "{}", forest.trees[0].depth());
    }
    let shifts = Dataset::new(vec![time], vec![cycling(30, 2)]).unwrap();
    let model = fit(&Trainer::new(), &shifts);
    assert!(model.trees[0].depth() < 40 && score(&metrics(&model, &shifts)) == 1.0);
    assert_eq!(fit(&plain(), &shifts).trees[0].depth(), 99, "plain CART is left as it is");
}

#[test]
fn every_forest_has_a_held_out_score() {
    // Each run of ten rows shares a random target, which its position gives away.
    let runs = column("y", 400, |row| Rng::with_seed(row as u64 / 10).f64());
    let data = Dataset::new(vec![column("x", 400, |row| row as f64)], vec![runs]).unwrap();
    let grouped = data.clone().with_groups((0..400).map(|row| row / 10).collect()).unwrap();
    for forest in [Trainer::new().trees(8).folds(4), plain().trees(8).folds(4)] {
        for (trainer, data, method, is_learned) in [
            (forest.clone(), &data, "out-of-bag", true),
            (forest.clone().extra_trees(true), &data, "4-fold random cross-validation", true),
            (forest.clone(), &grouped, "4-fold grouped cross-validation", false),
            (forest.time_ordered(true), &data, "4-fold time-ordered cross-validation", false),
        ] {
            let estimate = trainer.fit(data).unwrap().report.estimate.unwrap();
            assert_eq!(estimate.method.to_string(), method);
            let r_squared = score(&estimate.metrics);
            assert!(
                if is_learned { r_squared > 0.6 } else { r_squared < 0.1 },
                "{method}: {r_squared}"
            );
        }
    }
}

#[test]
fn a_plain_forests_out_of_bag_score_is_not_fooled_by_copies() {
    let data = with_classes(400, 6, 2, |_, rng| rng.u32(..2));
    let twice = data.select(&Vec::from_iter((0..800).map(|row| row / 2))).unwrap();
    let estimate = plain().trees(30).fit(&twice).unwrap().report.estimate.unwrap();
    assert!(estimate.method == Method::OutOfBag && score(&estimate.metrics) < 0.57);
}

#[test]
fn a_forest_on_noisy_rows_is_smaller_and_better_than_the_plain_one() {
    let (train, test) = (noisy(1000, 7), noisy(2000, 8));
    let [chosen, full] = [Trainer::new(), plain()].map(|trainer| fit(&trainer.trees(30), &train));
    assert!(2 * leaves(&chosen) < leaves(&full));
    assert!(score(&metrics(&chosen, &test)) > score(&metrics(&full, &test)) + 0.02);
}

#[test]
fn a_forests_choices_hold_across_parts_threads_and_folds() {
    let data = classified(&noisy(200, 9), 30);
    let grouped = data.clone().with_groups((0..200).map(|row| row / 4).collect()).unwrap();
    let trainer = Trainer::new().trees(5).folds(2);
    for data in [data, grouped] {
        let parts = [3..5, 0..3].map(|range| fit(&trainer.clone().tree_range(range), &data));
        assert_probabilities(&parts[0], &data);
        let whole = on_threads(3, || fit(&trainer, &data));
        assert!(whole.base_scores[0] > 0.0);
        assert_eq!(merge(parts.into()).unwrap().to_json(), whole.to_json());
    }
}

#[test]
fn options_that_are_set_are_not_chosen() {
    let trainer = Trainer::new().trees(4).max_features(2).min_samples_split(3).shrinkage(1.5);
    let report = trainer.fit(&noisy(200, 10)).unwrap().report;
    let splitting = report.splitting.unwrap();
    assert_eq!(
        (splitting.max_features, splitting.min_samples_split, report.shrinkage),
        (2, 3, 1.5)
    );
    assert!(!splitting.random_thresholds);
}

#[test]
fn the_columns_that_give_a_target_away_are_named() {
    let mut rng = Rng::with_seed(11);
    let [net, noise, tax] =
        ["net", "noise", "tax"].map(|name| column(name, 200, |_| 100.0 * rng.f64()));
    let total = |row| net.get(row) + tax.get(row);
    let estimate = column("estimate", 200, |row| total(row) + 30.0 * rng.f64());
    let features = vec![estimate, net.clone(), noise, tax.clone()];
    for (rounding, expected) in [(0.01, &["net", "tax"][..]), (5.0, &[])] {
        let target = column("total", 200, |row| (total(row) / rounding).round() * rounding);
        let data = Dataset::new(features.clone(), vec![target]).unwrap();
        assert_eq!(
            baseline::score(&data, &Folds::new(&data, 5, 0))[0].given_away_by(&data, 0),
            expected
        );
    }
}

#[test]
fn a_wild_target_is_named_with_its_row() {
    let notes = |wild: &[usize]| {
        let mut rng = Rng::with_seed(12);
        let price = column("price", 200, |row| {
            if wild.contains(&row) { 999_999_999.0 } else { 1e5 / rng.f64().sqrt() }
        });
        let data = Dataset::new(vec![column("area", 200, |row| row as f64)], vec![price]).unwrap();
        Trainer::new().fit(&data).unwrap().report.notes.concat()
    };
    assert_eq!(notes(&[]), "", "a long tail is no mistake");
    assert!(notes(&[16]).starts_with("\"price\" is 999999999 in training row 17, so far"));
    assert!(notes(&[0, 150]).contains("row 1, 999999999 in training row 151, so far"));
}

#[test]
fn a_tree_pruned_on_a_validation_set_has_an_unflattered_score() {
    let (train, validation) = (noisy(1000, 13), noisy(600, 14));
    let trainer = Trainer::new().validation(validation.clone());
    let fitted = trainer.fit(&train).unwrap();
    let estimate = fitted.report.estimate.unwrap();
    assert_eq!((estimate.method, estimate.metrics.rows()), (Method::Validation, 600));
    let [own, fresh] =
        [validation, noisy(3000, 15)].map(|data| score(&metrics(&fitted.model, &data)));
    assert!(score(&estimate.metrics) < own && (score(&estimate.metrics) - fresh).abs() < 0.06);
    assert_eq!(fitted.report.baselines.len(), 1);
}
