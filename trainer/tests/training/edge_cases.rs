//! Small inputs at the edges of floating point, missing values and ties.

use treeforge_model::Test;
use treeforge_trainer::{Column, Criterion, Dataset, Monotonic, Precision, Trainer, prune};

use crate::support::{classified, column, fit, leaves, noisy, on_threads, plain, table};

const NAN: f64 = f64::NAN;

#[test]
fn the_path_of_four_rows() {
    let model = fit(&plain(), &table(&[1.0, 2.0, 3.0, 4.0], &[0.0, 2.0, 10.0, 12.0]));
    let path = prune::path(&model).unwrap();
    let steps = Vec::from_iter(path.iter().map(|step| (step.alpha, step.leaves)));
    assert_eq!(steps, [(0.0, 4), (0.5, 2), (25.0, 1)]);
}

#[test]
fn missing_values_take_the_side_that_suits_them() {
    for target in [0.0, 10.0] {
        let data = table(&[1.0, 2.0, 3.0, 4.0, NAN, NAN], &[0.0, 0.0, 10.0, 10.0, target, target]);
        let model = fit(&plain(), &data);
        assert_eq!((model.predict(&[NAN]), leaves(&model)), (vec![target], 2));
    }
}

#[test]
fn a_split_can_part_the_missing_from_everything_else() {
    let model = fit(&plain(), &table(&[1.0, 2.0, NAN, NAN], &[0.0, 0.0, 5.0, 5.0]));
    assert_eq!(model.predict(&[NAN]), [5.0]);
    for x in [f64::MIN, 1.5, 3.0, f64::MAX] {
        assert_eq!(model.predict(&[x]), [0.0]);
    }
}

#[test]
fn unseen_categories_and_gaps_follow_the_larger_side() {
    let kind = Column::labels("kind", &["a", "a", "a", "b"]);
    let data = Dataset::new(vec![kind], vec![Column::numbers("y", &[1, 1, 1, 9])]).unwrap();
    let model = fit(&plain(), &data);
    assert_eq!([7.0, NAN, 1.0].map(|x| model.predict(&[x])[0]), [1.0, 1.0, 9.0]);
    assert_eq!(fit(&plain(), &table(&[1.0, 2.0, 3.0], &[1.0, 1.0, 9.0])).predict(&[NAN]), [1.0]);
}

#[test]
fn values_that_f32_would_merge_give_an_f64_model_and_a_note() {
    let data = table(&[16777216.0, 16777217.0], &[3.0, 4.0]);
    let fitted = plain().fit(&data).unwrap();
    assert_eq!(fitted.model.input_precision, Precision::F64);
    assert_eq!([0, 1].map(|row| fitted.model.predict(&data.row(row))[0]), [3.0, 4.0]);
    assert!(fitted.report.notes[0].contains("f64 inputs, because a split on \"x\""));

    assert_eq!(leaves(&fit(&plain().precision(Precision::F32), &data)), 1);
}

#[test]
fn a_split_that_is_pruned_away_does_not_force_f64() {
    let data = table(&[1.0, 16777216.0, 16777217.0], &[-100.0, 3.0, 4.0]);
    let model = fit(&Trainer::new().pruning("1".parse().unwrap()), &data);
    assert_eq!((leaves(&model), model.input_precision), (2, Precision::F32));
}

#[test]
fn there_is_no_absolute_tolerance() {
    for unit in [1e-9, 1e-100, 1e60] {
        let model =
            fit(&plain(), &table(&[1.0, 2.0, 3.0, 4.0].map(|x| x * unit), &[0.0, 0.0, unit, unit]));
        assert_eq!(leaves(&model), 2);
        assert_eq!([2.0, 3.0].map(|x| model.predict(&[x * unit])[0]), [0.0, unit]);
    }
    let model = fit(&plain(), &table(&[1.0, 2.0, 3.0, 4.0], &[1e15, 1e15, 1e15, 1e15 + 1.0]));
    assert_eq!((leaves(&model), model.predict(&[4.0])), (2, vec![1e15 + 1.0]));
}

#[test]
fn a_threshold_parts_any_two_neighbours() {
    let (infinity, wide) = (f64::INFINITY, f64::from(f32::MAX));
    let halfway = 1.0 + f64::from(f32::EPSILON) / 2.0;
    let values = [
        -infinity,
        f64::MIN,
        -wide,
        -5e-324,
        0.0,
        5e-324,
        0.1,
        1.0,
        1f64.next_up(),
        halfway,
        halfway.next_up(),
        1f32.next_up().into(),
        f32::MAX.next_down().into(),
        wide,
        1e300,
        f64::MAX.next_down(),
        f64::MAX,
        infinity,
    ];
    for (at, &low) in values.iter().enumerate() {
        for &high in &values[at + 1..] {
            for trainer in [plain(), plain().extra_trees(true)] {
                let model = fit(&trainer, &table(&[low, high], &[0.0, 1.0]));
                let test = &model.trees[0].nodes()[0].split.as_ref().unwrap().test;
                assert!(matches!(*test, Test::AtMost(t) if low <= t && t < high), "{low} {high}");
                assert_eq!([low, high].map(|x| model.predict(&[x])[0]), [0.0, 1.0], "{low} {high}");
                assert_eq!(model.input_precision == Precision::F64, low as f32 == high as f32);
            }
        }
    }
}

#[test]
fn the_two_zeros_are_one_value() {
    let x = Vec::from_iter((0..400).map(|row| [0.0, -0.0, f64::from(row)][row as usize % 3]));
    let y = Vec::from_iter(x.iter().map(|x| f64::from(x.is_sign_negative())));
    assert_eq!(leaves(&fit(&plain(), &table(&x, &y))), 2);
    assert_eq!(leaves(&fit(&plain(), &table(&x[..2], &y[..2]))), 1);
}

#[test]
fn a_constant_target_gives_one_leaf() {
    for trainer in [plain(), Trainer::new(), plain().criterion(Criterion::AbsoluteError)] {
        for (rows, constant) in [(1, 7.0), (2, 7.0), (30, 0.1)] {
            let x = Vec::from_iter((0..rows).map(f64::from));
            let model = fit(&trainer, &table(&x, &vec![constant; x.len()]));
            assert_eq!((leaves(&model), model.predict(&[1.0])), (1, vec![constant]));
        }
    }
}

#[test]
fn ties_go_to_the_first_feature_and_the_lowest_threshold() {
    let x = |name| column(name, 6000, |row| row as f64);
    let classes = Vec::from_iter((0..6000).map(|row| (2000..4000).contains(&row)));
    let data = Dataset::new(vec![x("a"), x("b")], vec![Column::labels("y", &classes)]).unwrap();
    for threads in [1, 2] {
        let model = on_threads(threads, || fit(&plain(), &data));
        let splits = model.trees[0].nodes().iter().filter_map(|node| node.split.clone());
        let tests = Vec::from_iter(splits.map(|split| (split.feature, split.test)));
        assert_eq!(tests, [(0, Test::AtMost(1999.5)), (0, Test::AtMost(3999.5))]);
    }
}

#[test]
fn the_model_is_the_same_at_any_number_of_threads() {
    let data = noisy(6000, 1);
    let classes = classified(&data, 4);
    for (trainer, data) in [
        (plain().min_samples_leaf(5), &data),
        (plain().max_depth(5).max_features(2).monotonic("a", Monotonic::Increasing), &data),
        (plain().max_leaf_nodes(12), &classes),
        (Trainer::new().folds(2).max_depth(5), &classes),
        (Trainer::new().trees(3).max_depth(4), &classes),
    ] {
        let [one, two, five] = [1, 2, 5].map(|threads| {
            let fitted = on_threads(threads, || trainer.fit(data).unwrap());
            (fitted.model.to_json(), fitted.report.estimate.map(|estimate| estimate.metrics))
        });
        assert!(one == two && one == five, "{trainer:?}");
    }
}

#[test]
fn a_chain_thousands_deep_is_grown_and_pruned() {
    let y = Vec::from_iter((0..2500).map(|row| f64::from(row % 2)));
    let model = fit(&plain(), &table(&Vec::from_iter((0..2500).map(f64::from)), &y));
    assert_eq!(model.trees[0].depth(), 2499);
    assert_eq!(leaves(&prune::at_alpha(&model, 1.0).unwrap()), 1);
}

#[test]
fn a_whole_weight_acts_as_that_many_rows() {
    let data = noisy(200, 2);
    let copies = Vec::from_iter((0..200).flat_map(|row| vec![row; row % 3]));
    let weighted = data.clone().with_weights((0..200).map(|row| f64::from(row % 3)).collect());
    let [a, b] =
        [weighted, data.select(&copies)].map(|data| fit(&plain().max_depth(3), &data.unwrap()));
    for &row in &copies {
        crate::support::assert_close(&a.predict(&data.row(row)), &b.predict(&data.row(row)), row);
    }
}

#[test]
fn features_record_what_training_saw() {
    let model = fit(&plain(), &table(&[3.0, NAN, -1.0], &[0.0, 1.0, 2.0]));
    let feature = &model.features[0];
    assert_eq!((feature.range, feature.has_missing), (Some([-1.0, 3.0]), true));
    assert_eq!(feature.whole_numbers, Some(true));
    assert_eq!(Column::numbers("x", &[1.0, 0.5]).to_feature().whole_numbers, Some(false));
}
