//! What each loss fits, and the options and targets that are refused.

use treeforge_trainer::{Column, Criterion, Dataset, ErrorKind, Pruning, Trainer};

use super::{assert_near, chosen, exact, rounds};
use crate::support::{classified, column, fit, metrics, noisy, score, table};

#[test]
fn absolute_error_fits_weighted_medians() {
    let data = table(&[0., 0., 0., 1., 1., 1., 1.], &[1., 2., -1e9, 10., 20., 30., 1e9]);
    let trainer = exact().criterion(Criterion::AbsoluteError);
    let medians = |data: &Dataset| [0.0, 1.0].map(|x| fit(&trainer, data).predict(&[x])[0]);
    assert_eq!(medians(&data), [1.0, 25.0]);
    assert_eq!(medians(&data.with_weights(vec![1., 3., 1., 4., 1., 1., 1.]).unwrap()), [2.0, 10.0]);
}

#[test]
fn quantiles_cover_their_shares_and_never_cross() {
    let (data, test) = (noisy(600, 1), noisy(500, 2));
    let trainer = rounds(12).learning_rate(0.4).max_leaf_nodes(4).min_samples_leaf(40).max_bins(16);
    let model = fit(&trainer.quantiles([0.9, 0.1, 0.5, 0.51]), &data);
    let names = Vec::from_iter(model.targets.iter().map(|target| target.name.as_str()));
    assert_eq!(names, ["y_q0.1", "y_q0.5", "y_q0.51", "y_q0.9"]);
    let predictions = Vec::from_iter((0..500).map(|row| model.predict(&test.row(row))));
    assert!(predictions.iter().all(|outputs| outputs.is_sorted()));
    for (at, level) in [(0, 0.1), (1, 0.5), (3, 0.9)] {
        let covered = (0..500).filter(|&row| test.targets()[0].get(row) <= predictions[row][at]);
        assert_near(covered.count() as f64 / 500.0, level, 0.07);
    }
}

#[test]
fn targets_of_any_size_are_fitted() {
    for y in [[7.1, 7.1], [0.0, 1e-40], [-1e69, 1e69], [1.7e9, 1.7e9 + 1.0]] {
        let model = fit(&exact(), &table(&[1.0, 2.0], &y));
        assert_near(model.predict(&[1.0])[0], y[0], 1e-6 * (y[1] - y[0]));
        assert_near(model.predict(&[2.0])[0], y[1], 1e-6 * (y[1] - y[0]));
    }
}

#[test]
fn a_huge_count_does_not_overflow() {
    let x = Vec::from_iter((0..60).map(|row| f64::from(row == 0)));
    let y = Vec::from_iter(x.iter().map(|x| 1.0 + 1e6 * x));
    let model = fit(&exact().trees(30).criterion(Criterion::Poisson), &table(&x, &y));
    assert_near(model.predict(&[1.0])[0], 1e6, 1e3);
    assert_near(model.predict(&[0.0])[0], 1.0, 0.01);
}

#[test]
fn several_targets_are_each_fitted_as_if_alone() {
    let data = noisy(70, 3);
    let renamed = |column: &Column, name: &str| Column { name: name.to_owned(), ..column.clone() };
    let classes = |count, name| renamed(&classified(&data, count).targets()[0], name);
    let large = column("z", 70, |row| 1e4 * data.features()[0].get(row));
    let pairs = [
        [data.targets()[0].clone(), large],
        [classes(2, "y"), classes(2, "z")],
        [classes(3, "y"), classes(4, "z")],
    ];
    for targets in pairs {
        let [first, second, both] = [&targets[..1], &targets[1..], &targets].map(|targets| {
            let data = Dataset::new(data.features().to_vec(), targets.to_vec()).unwrap();
            fit(&rounds(2).max_leaf_nodes(3), &data)
        });
        for row in (0..70).map(|row| data.row(row)) {
            assert_eq!(both.predict(&row), [first.predict(&row), second.predict(&row)].concat());
        }
    }
}

#[test]
fn many_small_classes_share_their_trees() {
    let class = |row: usize| row % 8;
    let bit = |bit: usize| {
        column(&format!("bit{bit}"), 96, |row| (class(row) >> bit & 1) as f64 + row as f64 * 1e-3)
    };
    let y = Column::labels("y", &Vec::from_iter((0..96).map(class)));
    let data = Dataset::new((0..3).map(bit).collect(), vec![y]).unwrap();
    let model = fit(&chosen().folds(2).trees(12).max_leaf_nodes(8), &data);
    assert!(model.trees.iter().all(|tree| tree.scores() == (0..8)));
    assert_eq!(score(&metrics(&model, &data)), 1.0);
}

#[test]
fn bad_options_and_targets_are_refused() {
    let (numbers, boost) = (table(&[1.0, 2.0], &[0.0, 0.0]), || rounds(1));
    let classes = classified(&noisy(20, 0), 2);
    for (trainer, data, message) in [
        (Trainer::new().l2(1.0), &numbers, "`l2` needs `boost`"),
        (Trainer::new().quantiles([0.5]), &numbers, "`quantiles` needs `boost`"),
        (
            boost().learning_rate(0.0),
            &numbers,
            "`learning_rate` must be above 0 and at most 1, not 0",
        ),
        (boost().subsample(f64::NAN), &numbers, "`subsample` must be above 0"),
        (boost().l2(-1.0), &numbers, "`l2` must be finite and not negative"),
        (boost().max_bins(256), &numbers, "`max_bins` must be from 2 to 255"),
        (boost().quantiles([]), &numbers, "lists none"),
        (boost().quantiles([0.5, 1.0]), &numbers, "below 1, not 1"),
        (boost().quantiles([0.5, 0.5]), &numbers, "lists 0.5 twice"),
        (boost().quantiles([0.5]), &classes, "one target, which holds numbers"),
        (boost().quantiles([0.5]).criterion(Criterion::Poisson), &numbers, "`criterion = poisson`"),
        (boost().criterion(Criterion::Gini), &classes, "`criterion = gini` cannot be used"),
        (boost().criterion(Criterion::Poisson), &table(&[1.0], &[-1.0]), "needs 0 or more"),
        (boost().pruning(Pruning::Alpha(0.1)), &numbers, "`ccp_alpha` cannot be used"),
        (boost().extra_trees(true), &numbers, "`extra_trees` cannot be used"),
        (boost().validation(numbers.clone()), &numbers, "which `prune = none` fixes"),
    ] {
        let error = trainer.fit(data).unwrap_err();
        assert!(error.to_string().contains(message), "{error}");
    }
    let error = boost().criterion(Criterion::Poisson).fit(&numbers).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Data, "{error}");
}

#[test]
fn a_model_records_its_options() {
    let trainer =
        rounds(2).learning_rate(0.3).subsample(0.9).l2(2.0).max_bins(9).quantiles([0.2, 0.7]);
    let trainer = trainer.criterion(Criterion::AbsoluteError);
    assert_eq!(Trainer::recorded(&fit(&trainer, &noisy(30, 0)).training), Some(trainer));
}
