//! Intervals, judged by how many new rows they cover.

use fastrand::Rng;
use treeforge_trainer::{Budget, Column, Dataset, Model, Trainer, merge, prune};

use crate::support::*;

/// Rows of one feature from 0 to 1, and a target that is drawn for it.
fn drawn(rows: usize, seed: u64, target: impl Fn(f64, &mut Rng) -> f64) -> Dataset {
    let mut rng = Rng::with_seed(seed);
    let x = Vec::from_iter((0..rows).map(|_| rng.f64()));
    table(&x, &Vec::from_iter(x.iter().map(|&x| target(x, &mut rng))))
}

fn normal(rng: &mut Rng) -> f64 {
    (0..12).map(|_| rng.f64()).sum::<f64>() - 6.0
}

fn ends(model: &Model, level: f64, target: usize, row: &[f64]) -> [f64; 2] {
    model.intervals(level).unwrap()[target].around(model.predict(row)[target])
}

/// The share of the rows that `counts` selects whose target is inside its interval.
fn coverage(
    model: &Model,
    level: f64,
    data: &Dataset,
    counts: impl Fn(&[f64]) -> bool,
) -> Vec<f64> {
    let rows = Vec::from_iter((0..data.n_rows()).filter(|&row| counts(&data.row(row))));
    let intervals = model.intervals(level).unwrap();
    let of_target = |(at, target): (usize, &Column)| {
        let is_inside = |&&row: &&usize| {
            let [lower, upper] = intervals[at].around(model.predict(&data.row(row))[at]);
            (lower..=upper).contains(&target.get(row))
        };
        rows.iter().filter(is_inside).count() as f64 / rows.len() as f64
    };
    data.targets().iter().enumerate().map(of_target).collect()
}

#[track_caller]
fn assert_near(coverage: &[f64], level: f64, slack: f64) {
    assert!(coverage.iter().all(|share| (share - level).abs() < slack), "{coverage:?} at {level}");
}

#[test]
fn every_kind_of_model_covers_each_target_at_each_level() {
    let with_two = |data: Dataset| {
        let first = data.targets()[0].clone();
        let second = column("z", data.n_rows(), |row| -100.0 * first.get(row).powi(2));
        Dataset::new(data.features().to_vec(), vec![first, second]).unwrap()
    };
    let [data, validation, new] = [1, 2, 3].map(|seed| with_two(noisy(1500, seed)));
    let boosted = Trainer::new().boost(true).trees(30).learning_rate(0.3);
    for trainer in [
        Trainer::new(),
        Trainer::new().time_ordered(true),
        Trainer::new().validation(validation.clone()),
        plain().trees(40).max_depth(6),
        plain().trees(8).max_depth(6).time_ordered(true),
        boosted.clone(),
        boosted.validation(validation),
    ] {
        let model = fit(&trainer, &data);
        for (level, slack) in [(0.5, 0.07), (0.9, 0.045), (0.99, 0.015)] {
            assert_near(&coverage(&model, level, &new, |_| true), level, slack);
        }
    }
}

#[test]
fn a_model_within_a_budget_covers_new_rows() {
    let budget = Budget { max_bytes: 15, size: &|model| Ok(model.n_nodes()) };
    let fitted = Trainer::new().trees(1).fit_within(&noisy(1500, 1), budget, &|_, _| {});
    assert_near(&coverage(&fitted.unwrap().model, 0.9, &noisy(1500, 2), |_| true), 0.9, 0.045);
}

#[test]
fn small_tables_are_covered_on_average() {
    let new = drawn(300, 0, |x, rng| x + normal(rng));
    let covered = |seed| {
        let model = fit(&Trainer::new(), &drawn(20, seed, |x, rng| x + normal(rng)));
        coverage(&model, 0.9, &new, |_| true)[0]
    };
    assert_near(&[(1..=100).map(covered).sum::<f64>() / 100.0], 0.91, 0.03);
}

#[test]
fn a_skewed_target_is_covered_at_both_ends_of_its_range() {
    let skewed = |x: f64, rng: &mut Rng| (5.0 * x + 0.7 * normal(rng)).exp();
    let (model, new) = (fit(&Trainer::new(), &drawn(4000, 1, skewed)), drawn(6000, 2, skewed));
    assert_near(&coverage(&model, 0.9, &new, |row| row[0] < 0.3), 0.9, 0.05);
    assert_near(&coverage(&model, 0.9, &new, |row| row[0] > 0.8), 0.9, 0.05);
    let ([lower, upper], value) = (ends(&model, 0.9, 0, &[0.5]), model.predict(&[0.5])[0]);
    assert!(upper - value > 1.3 * (value - lower), "{lower} {value} {upper}");
    assert_eq!(ends(&model, 0.999, 0, &[0.0])[0], 0.0);
}

#[test]
fn counts_get_whole_ends_within_their_scale() {
    let successes = |x: f64, rng: &mut Rng| (0..20).filter(|_| rng.f64() < x).count() as f64;
    let model = fit(&Trainer::new(), &drawn(3000, 1, successes));
    assert_near(&coverage(&model, 0.9, &drawn(3000, 2, successes), |_| true), 0.91, 0.03);
    let all = Vec::from_iter((0..=50).flat_map(|x| ends(&model, 0.99, 0, &[f64::from(x) / 50.0])));
    assert!(all.iter().all(|end| end.fract() == 0.0 && (0.0..=20.0).contains(end)), "{all:?}");
    assert_eq!((all[0], all[all.len() - 1]), (0.0, 20.0));
}

#[test]
fn heavy_rows_set_the_width() {
    // Odd rows have ten times the noise, which no feature shows.
    let mut rng = Rng::with_seed(1);
    let y = Vec::from_iter((0..2000).map(|row| normal(&mut rng) * [1.0, 10.0][row % 2]));
    let data = table(&Vec::from_iter((0..2000).map(|_| rng.f64())), &y);
    for (weights, width) in [([1.0, 1e-6], 3.3), ([0.0, 7.0], 33.0)] {
        let model = fit(&Trainer::new(), &data.clone().with_weights(weights.repeat(1000)).unwrap());
        let [lower, upper] = ends(&model, 0.9, 0, &[0.5]);
        assert_near(&[(upper - lower) / width], 1.0, 0.15);
        assert_eq!(model.training.held_out_errors[0].rows, 1000);
    }
}

#[test]
fn a_group_or_a_row_with_its_copies_counts_once() {
    let data = noisy(400, 1);
    let grouped = data.clone().with_groups((0..400).map(|row| row % 8).collect()).unwrap();
    let model = fit(&Trainer::new(), &grouped);
    assert!(model.intervals(0.8).is_ok());
    assert!(model.intervals(0.9).unwrap_err().to_string().contains("8 independent rows"));

    let thrice = data.select(&Vec::from_iter((0..1200).map(|row| row % 400))).unwrap();
    assert_eq!(fit(&Trainer::new(), &thrice).training.held_out_errors[0].rows, 400);
}

#[test]
fn in_time_order_a_trend_widens_the_upper_side() {
    let mut rng = Rng::with_seed(1);
    let time = Vec::from_iter((0..600).map(f64::from));
    let data = table(&time, &Vec::from_iter(time.iter().map(|t| t + rng.f64())));
    let upper = |trainer| ends(&fit(&trainer, &data), 0.9, 0, &[640.0])[1];
    assert!(upper(Trainer::new()) < 610.0 && upper(Trainer::new().time_ordered(true)) > 640.0);
}

#[test]
fn merged_parts_have_the_errors_of_one_run() {
    let data = noisy(200, 1);
    for whole in [Trainer::new().trees(60), Trainer::new().trees(30).time_ordered(true)] {
        let trees = fit(&whole, &data).trees.len();
        let parts = [7..trees, 0..7].map(|range| fit(&whole.clone().tree_range(range), &data));
        let merged = merge(parts.into()).unwrap();
        assert!(merged.intervals(0.9).is_ok() && merged == fit(&whole, &data));
    }
}

#[test]
fn exact_and_extreme_targets_still_get_intervals() {
    let constant = fit(&Trainer::new(), &drawn(300, 1, |_, _| 2.5));
    assert_eq!(ends(&constant, 0.9, 0, &[0.5]), [2.5, 2.5]);
    let outlier = |_, rng: &mut Rng| if rng.u16(..300) == 0 { 1e69 } else { 1e-300 * rng.f64() };
    for data in [drawn(900, 1, outlier), drawn(900, 1, |x, rng| 1e-320 * (x + rng.f64()))] {
        assert!(ends(&fit(&Trainer::new(), &data), 0.99, 0, &[0.5]).iter().all(|x| x.is_finite()));
    }
}

#[test]
fn a_tree_that_is_pruned_again_loses_its_errors() {
    let model = fit(&Trainer::new(), &noisy(300, 1));
    assert!(prune::at_alpha(&model, 1e3).unwrap().intervals(0.9).is_err());
}
