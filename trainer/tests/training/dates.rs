//! Dates through every kind of model.

use treeforge_model::date::{self, DatePart};
use treeforge_model::{Derived, Kind, Test};
use treeforge_trainer::{
    Budget, Column, Dataset, Folds, Model, Monotonic, Precision, Trainer, baseline, merge, prune,
};

use crate::support::{column, fit, metrics, plain, score};

/// Monday 2021-01-04.
const START: f64 = 1_609_718_400.0;
const HOUR: f64 = 3600.0;

/// Every third hour of these weeks. The target adds 10 at weekends, and 5 from 15:00.
fn rentals(weeks: std::ops::Range<usize>) -> Dataset {
    let hours = Vec::from_iter((168 * weeks.start..168 * weeks.end).step_by(3));
    let seconds = Vec::from_iter(hours.iter().map(|&hour| START + HOUR * hour as f64));
    let y = column("y", hours.len(), |row| {
        10.0 * f64::from(hours[row] / 24 % 7 >= 5) + 5.0 * f64::from(hours[row] % 24 >= 15)
    });
    // Its name is one that a part would have.
    let other = column("hour of when", hours.len(), |row| (row % 5) as f64);
    Dataset::new(vec![other, Column::dates("when", &seconds)], vec![y]).unwrap()
}

fn parts(model: &Model) -> Vec<DatePart> {
    let of = |derived: &Derived| match derived {
        Derived::DateParts(date) => date.parts.clone(),
        _ => unreachable!("the trainer derives nothing else"),
    };
    model.derived.iter().flat_map(of).collect()
}

#[test]
fn every_kind_of_model_learns_the_week_and_takes_one_input() {
    let (data, later) = (rentals(0..8), rentals(60..62));
    let size = &|model: &Model| Ok(model.n_nodes() + model.features[1].range.map_or(99, |_| 0));
    let within = Trainer::new().fit_within(&data, Budget { max_bytes: 7, size }, &|_, _| {});
    let boost = Trainer::new().boost(true).trees(60).learning_rate(0.3);
    let models = [
        fit(&Trainer::new(), &data),
        fit(&Trainer::new().validation(rentals(8..10)), &data),
        fit(&Trainer::new().trees(10), &data),
        fit(&boost, &data),
        fit(&boost.clone().validation(rentals(8..10)), &data),
        within.unwrap().model,
    ];
    for (at, model) in models.iter().enumerate() {
        let kinds = Vec::from_iter(model.features.iter().map(|feature| feature.kind));
        assert_eq!(kinds, [Kind::Numeric, Kind::Date]);
        assert!(score(&metrics(model, &later)) > 0.95 && model.importances()[1] > 0.95, "{at}");
        assert!(!model.training.parameters.contains_key("precision"));
    }
    assert_eq!(parts(&models[0]), [DatePart::Weekday, DatePart::Hour]);
}

#[test]
fn parts_that_are_constant_or_repeat_the_position_are_not_offered() {
    let offered = |step: f64, rows: usize| {
        let seconds = Vec::from_iter((0..rows).map(|row| START + step * row as f64));
        let y = column("y", rows, |row| row as f64);
        let data = Dataset::new(vec![Column::dates("when", &seconds)], vec![y]).unwrap();
        plain().max_depth(1).fit(&data).unwrap().report.date_parts
    };
    let steps = [(0.0, 9), (HOUR, 9), (900.0, 9), (24.0 * HOUR, 20), (168.0 * HOUR, 60)];
    assert_eq!(steps.map(|(step, rows)| offered(step, rows)), [0, 1, 2, 1, 3]);
}

#[test]
fn a_threshold_lies_just_before_the_roundest_time_between_two_rows() {
    let boundary = |make: fn(&'static str, &[f64]) -> Column, seconds: [f64; 2]| {
        let y = Column::numbers("y", &[0, 1]);
        let data = Dataset::new(vec![make("when", &seconds)], vec![y]).unwrap();
        let model = fit(&plain().monotonic("when", Monotonic::Increasing), &data);
        let Test::AtMost(at) = model.splits().next().unwrap().test else { panic!() };
        assert!(model.derived.is_empty() && at.next_up().fract() == 0.0);
        date::text(model.features[0].kind, at.next_up()).unwrap()
    };
    assert_eq!(boundary(Column::dates, [START - 86_400.0, START]), "2021-01-04");
    assert_eq!(boundary(Column::dates, [START - 7.0, START + 50_000.0]), "2021-01-04");
    assert_eq!(boundary(Column::dates, [START + 1.0, START + 2.0]), "2021-01-04 00:00:02");
    assert_eq!(boundary(Column::times, [HOUR + 7.0, 2.0 * HOUR + 900.0]), "02:00");
}

#[test]
fn a_forest_merges_and_a_tree_prunes() {
    let (data, forest) = (rentals(0..6), plain().trees(4).max_depth(1).max_features(1_usize));
    let pieces = (0..4).map(|tree| fit(&forest.clone().tree_range(tree..tree + 1), &data));
    assert_eq!(merge(pieces.collect()).unwrap(), fit(&forest, &data));

    let tree = fit(&plain(), &data);
    assert_eq!(prune::reduced_error(&tree, &rentals(6..8)).unwrap().trees, tree.trees);
    assert_eq!(parts(&prune::at_alpha(&tree, 10.0).unwrap()), [DatePart::Weekday]);
}

#[test]
fn the_linear_baseline_has_the_parts_too() {
    let data = rentals(0..8);
    let scores = baseline::score(&data, &Folds::new(&data, 5, 0))[0];
    assert!(scores.linear.unwrap() < 0.3 * scores.constant, "{scores:?}");
}

#[test]
fn the_linear_baseline_follows_a_trend_past_the_last_week() {
    let with_trend = |data: Dataset| {
        let y = column("y", data.n_rows(), |row| (data.features()[1].get(row) - START) / HOUR);
        Dataset::new(data.features().to_vec(), vec![y]).unwrap()
    };
    let trainer = Trainer::new().max_depth(2).validation(with_trend(rentals(6..8)));
    let (data, size) = (with_trend(rentals(0..6)), &|model: &Model| Ok(model.n_nodes()));
    let within =
        Trainer::new().trees(1).fit_within(&data, Budget { max_bytes: 7, size }, &|_, _| {});
    for fitted in [trainer.fit(&data), within] {
        let baseline = fitted.unwrap().report.baselines[0];
        assert!(baseline.linear.unwrap() < 1e-6 * baseline.constant, "{baseline:?}");
    }
}

#[test]
fn a_note_says_when_the_folds_do_not_suit_the_order_in_time() {
    let data = rentals(0..4);
    let backwards = data.select(&Vec::from_iter((0..data.n_rows()).rev())).unwrap();
    let notes = |data, in_order| {
        Trainer::new().time_ordered(in_order).fit(data).unwrap().report.notes.concat()
    };
    assert!(notes(&data, false).contains("pass `time_ordered`"));
    assert!(notes(&backwards, true).contains("\"when\" does not ascend"));
    assert_eq!([notes(&data, true), notes(&backwards, false)], ["", ""]);
}

#[test]
fn what_cannot_be_a_date_is_refused() {
    let error = |x: Column, y: Column| Dataset::new(vec![x], vec![y]).unwrap_err().to_string();
    let [x, y] = ["x", "y"].map(|name| Column::numbers(name, &[1]));
    assert!(error(Column::dates("x", &[START * 1e3]), y.clone()).contains("row 1"));
    assert!(error(Column::times("x", &[-1.0]), y).contains("since midnight"));
    assert!(error(x, Column::dates("y", &[START])).contains("cannot be predicted"));
    let narrow = Trainer::new().precision(Precision::F32).fit(&rentals(0..1)).unwrap_err();
    assert!(narrow.to_string().contains("`ignore = when`"));
}
