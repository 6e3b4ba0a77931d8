//! Thresholds, precision, missing values, categories, weights and constraints.

use fastrand::Rng;
use treeforge_model::Test;
use treeforge_trainer::{
    ClassWeight, Column, Criterion, Dataset, MaxFeatures, Monotonic, Precision, Trainer,
};

use super::{assert_near, exact, rounds};
use crate::support::{classified, column, fit, noisy, on_threads, table};

#[test]
fn thresholds_lie_midway_between_neighbouring_values() {
    let x = Vec::from_iter((0..600).map(|at| f64::from(at * at)));
    let model = fit(&exact().max_bins(15), &table(&x, &x));
    let splits = model.trees.iter().flat_map(|tree| tree.nodes()).flat_map(|node| &node.split);
    let mut thresholds = std::collections::BTreeSet::new();
    for split in splits {
        let Test::AtMost(threshold) = split.test else { panic!("{split:?}") };
        let above = x.partition_point(|&x| x <= threshold);
        assert_eq!(threshold, x[above - 1].midpoint(x[above]));
        thresholds.insert(above);
    }
    assert_eq!(Vec::from_iter(thresholds), Vec::from_iter((1..15).map(|bin| 40 * bin)));
}

/// An equal share would put the furthest 32 rows in one bin.
#[test]
fn a_long_tail_has_smaller_bins() {
    let rows_at_the_furthest_value = |sign: f64, value: fn(f64) -> f64| {
        let x = Vec::from_iter((1..=1536).map(|at| sign * value(f64::from(at))));
        let model = fit(&exact().max_bins(48).max_leaf_nodes(48), &table(&x, &x));
        x.iter().filter(|&&other| model.predict(&[other]) == model.predict(&x[..1])).count()
    };
    for sign in [1.0, -1.0] {
        assert_eq!(rows_at_the_furthest_value(sign, |at| 1.0 / at), 4);
        assert_eq!(rows_at_the_furthest_value(sign, |at| at), 32);
    }
}

#[test]
fn a_short_wide_table_has_fewer_bins() {
    let x = Vec::from_iter((0..96).map(f64::from));
    let constant = |at: usize| Column::numbers(format!("c{at}"), &[0.0; 96]);
    let data = |width: usize| {
        let features = [Column::numbers("x", &x)].into_iter().chain((1..width).map(constant));
        Dataset::new(features.collect(), vec![Column::numbers("y", &x)]).unwrap()
    };
    let trainer = Trainer::new().boost(true).trees(4).folds(2).max_features(MaxFeatures::All);
    let trees = |trainer: &Trainer, width| fit(trainer, &data(width)).trees.clone();
    for (width, bins, other) in [(64, 255, 90), (400, 40, 255), (600, 32, 27)] {
        let usual = trees(&trainer, width);
        assert_eq!(usual, trees(&trainer.clone().max_bins(bins), width), "{width}");
        assert_ne!(usual, trees(&trainer.clone().max_bins(other), width), "{width}");
    }
    assert_eq!(trees(&exact(), 600), trees(&exact().max_bins(255), 600));
}

#[test]
fn extreme_and_adjacent_inputs_are_told_apart() {
    for (x, precision) in [
        ([16_777_216.0, 16_777_217.0], Precision::F64),
        ([1.0, 1f64.next_up()], Precision::F64),
        ([f64::MAX.next_down(), f64::MAX], Precision::F64),
        ([1e-9, 2e-9], Precision::F32),
        ([f64::NEG_INFINITY, f64::INFINITY], Precision::F32),
        ([0.0, f64::NAN], Precision::F32),
    ] {
        let model = fit(&exact(), &table(&x, &[3.0, 4.0]));
        assert_eq!(model.input_precision, precision, "{x:?}");
        assert_eq!(x.map(|x| model.predict(&[x])[0]), [3.0, 4.0], "{x:?}");
    }
    let rounded = exact().precision(Precision::F32);
    assert_eq!(fit(&rounded, &table(&[16_777_216.0, 16_777_217.0], &[3.0, 4.0])).n_nodes(), 1);
}

#[test]
fn neighbours_that_share_an_f32_by_chance_do_not_force_f64() {
    let x = Vec::from_iter((0..100).map(|at| f64::from(at / 2) + 1.0 + 1e-12 * f64::from(at % 2)));
    let model = fit(&exact().max_bins(20), &table(&x, &x));
    assert_eq!((model.input_precision, model.trees[0].n_leaves()), (Precision::F32, 20));
}

#[test]
fn missing_values_go_where_they_fit() {
    let x = [1.0, 2.0, 3.0, 4.0, f64::NAN, f64::NAN];
    for y in [
        [0.0, 0.0, 8.0, 8.0, 0.0, 0.0],
        [0.0, 0.0, 8.0, 8.0, 8.0, 8.0],
        [0.0, 0.0, 0.0, 0.0, 8.0, 8.0],
    ] {
        let model = fit(&exact().max_leaf_nodes(2), &table(&x, &y));
        x.iter().zip(y).for_each(|(&x, y)| assert_near(model.predict(&[x])[0], y, 1e-5));
        assert_near(model.predict(&[f64::NEG_INFINITY])[0], 0.0, 1e-5);
    }
    let model = fit(&exact().max_leaf_nodes(2), &table(&x[..3], &[0.0, 0.0, 8.0]));
    assert_near(model.predict(&[f64::NAN])[0], 0.0, 1e-5);
}

#[test]
fn one_set_parts_any_number_of_categories() {
    for levels in [2, 7, 200, 3000] {
        let mut rng = Rng::with_seed(0);
        let effects =
            Vec::from_iter((0..levels).map(|at| f64::from(at == 0 || at > 1 && rng.bool())));
        let codes = Vec::from_iter((0..4 * levels).map(|row| row % levels));
        let y = column("y", codes.len(), |row| effects[codes[row]]);
        let data = Dataset::new(vec![Column::labels("c", &codes)], vec![y]).unwrap();
        let model = fit(&exact().max_leaf_nodes(2), &data);
        for (code, &effect) in effects.iter().enumerate() {
            assert_near(model.predict(&[code as f64])[0], effect, 1e-5);
        }
    }
}

#[test]
fn many_meaningless_categories_do_not_crowd_out_a_weak_signal() {
    let mut rng = Rng::with_seed(1);
    let x = column("x", 3000, |row| (row % 2) as f64);
    let codes = Column::labels("c", &Vec::from_iter((0..3000).map(|_| rng.u16(..300))));
    let y = column("y", 3000, |row| 0.07 * x.get(row) + rng.f64());
    let model = fit(&exact().max_leaf_nodes(2), &Dataset::new(vec![x, codes], vec![y]).unwrap());
    assert_eq!(model.used_features(), [true, false]);
}

#[test]
fn a_model_routes_rows_as_training_did() {
    let mut rng = Rng::with_seed(5);
    let mut features = noisy(900, 5).features().to_vec();
    for (name, levels) in [("pair", 2), ("some", 40), ("many", 290)] {
        let code = |row: u32| {
            if rng.u8(..20) == 0 { u32::MAX } else { (row % levels).min(rng.u32(..9 * levels)) }
        };
        let names = (0..levels).map(|code| code.to_string()).collect();
        features.push(Column::categories(name, (0..900).map(code).collect(), names));
    }
    let y =
        column("y", 900, |row| features.iter().map(|x| (x.get(row).max(-1.0) * 1.7).sin()).sum());
    let data = Dataset::new(features, vec![y]).unwrap();
    let model = fit(&rounds(6).learning_rate(0.7).subsample(0.8).max_features(2), &data);
    assert!(model.used_features().iter().all(|&is_used| is_used));
    for tree in &model.trees {
        let mut rows = vec![0; tree.nodes().len()];
        (0..900)
            .flat_map(|row| Vec::from_iter(model.path(tree, &data.row(row))))
            .for_each(|at| rows[at] += 1);
        assert_eq!(rows, Vec::from_iter(tree.nodes().iter().map(|node| node.rows)));
    }
}

#[test]
fn a_row_without_weight_takes_no_part_and_weights_have_no_unit() {
    let data = noisy(80, 6);
    let weights = |unit: f64| (0..80).map(|row| unit * f64::from(row % 3)).collect();
    let weighted = |unit| data.clone().with_weights(weights(unit)).unwrap();
    let kept = weighted(1.0).select(&Vec::from_iter((0..80).filter(|row| row % 3 > 0))).unwrap();
    let expected = fit(&rounds(3).max_leaf_nodes(4), &kept);
    for unit in [1.0, 1e-30, 1e30] {
        let model = fit(&rounds(3).max_leaf_nodes(4), &weighted(unit));
        for row in (0..80).map(|row| data.row(row)) {
            assert_near(model.predict(&row)[0], expected.predict(&row)[0], 1e-4);
        }
    }
}

#[test]
fn balanced_classes_start_from_even_odds() {
    let y = Column::labels("y", &Vec::from_iter((0..40).map(|row| row < 4)));
    let data = Dataset::new(vec![column("x", 40, |_| 1.0)], vec![y]).unwrap();
    assert_near(fit(&rounds(2), &data).predict(&[1.0])[1], 0.1, 1e-5);
    assert_near(
        fit(&rounds(2).class_weight(ClassWeight::Balanced), &data).predict(&[1.0])[1],
        0.5,
        1e-5,
    );
}

#[test]
fn monotonic_constraints_hold_under_every_loss() {
    let numbers = noisy(150, 7);
    let trainer = rounds(4).learning_rate(0.6).max_leaf_nodes(10).max_bins(24);
    for (trainer, data) in [
        (trainer.clone(), &numbers),
        (trainer.clone().criterion(Criterion::Poisson), &numbers),
        (trainer.clone().quantiles([0.2, 0.8]), &numbers),
        (trainer.clone(), &classified(&numbers, 2)),
    ] {
        let holds = |trainer| {
            let model = fit(&trainer, data);
            let is_monotonic = |row: usize, feature: usize, sign: f64| {
                let mut x = data.row(row);
                let along = (0..=30).map(|step| {
                    x[feature] = f64::from(step) / 30.0;
                    sign * model.predict(&x).pop().unwrap()
                });
                along.is_sorted()
            };
            assert!(model.used_features()[0]);
            (0..40).all(|row| is_monotonic(row, 0, 1.0) && is_monotonic(row, 1, -1.0))
        };
        assert!(!holds(trainer.clone()));
        assert!(holds(
            trainer.monotonic("a", Monotonic::Increasing).monotonic("gaps", Monotonic::Decreasing)
        ));
    }
}

#[test]
fn the_bytes_are_the_same_at_any_thread_count() {
    let tall = noisy(9000, 8).with_weights((0..9000).map(|row| 0.1 + f64::from(row % 7)).collect());
    let (tall, small, mut rng) = (tall.unwrap(), noisy(90, 8), Rng::with_seed(8));
    let columns = (0..140).map(|at| column(&format!("x{at}"), 90, |_| rng.u8(..9).into()));
    let wide = Dataset::new(columns.collect(), small.targets().to_vec()).unwrap();
    for (trainer, data) in [
        (rounds(4).max_leaf_nodes(12).max_bins(30).subsample(0.9).min_samples_leaf(5), &tall),
        (rounds(3).max_leaf_nodes(9).max_bins(30).quantiles([0.3]), &tall),
        (rounds(3).max_depth(3).max_features(0.5), &wide),
        (super::chosen().trees(4), &classified(&small, 4)),
    ] {
        let [one, three] =
            [1, 3].map(|threads| on_threads(threads, || fit(&trainer, data).to_json()));
        assert!(one == three, "{trainer:?}");
    }
}
