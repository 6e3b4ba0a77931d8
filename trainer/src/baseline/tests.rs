use fastrand::Rng;

use super::*;
use crate::Column;

fn noise(rng: &mut Rng, rows: usize) -> Vec<f64> {
    (0..rows).map(|_| rng.f64() - 0.5).collect()
}

fn regression(features: Vec<Column>, y: &[f64]) -> Dataset {
    Dataset::new(features, vec![Column::numbers("y", y)]).unwrap()
}

fn ten_fold(data: &Dataset) -> Baseline {
    score(data, &Folds::new(data, 10, 1))[0]
}

/// Cross-validates a predictor that is given the training rows and one held-out row.
fn rmse(data: &Dataset, folds: &Folds, predict: impl Fn(&[usize], usize) -> f64) -> f64 {
    let (mut loss, mut weight) = (0.0, 0.0);
    for fold in 0..folds.count() {
        let training: Vec<usize> = folds.training_rows(fold).collect();
        for row in folds.held_out_rows(fold) {
            loss +=
                data.weight(row) * (predict(&training, row) - data.targets()[0].get(row)).powi(2);
            weight += data.weight(row);
        }
    }
    (loss / weight).sqrt()
}

#[track_caller]
fn assert_close(actual: f64, expected: f64) {
    assert!((actual / expected - 1.0).abs() < 1e-9, "{actual} is not {expected}");
}

#[test]
fn agrees_with_the_textbook_line_on_weighted_and_ordered_folds() {
    let mut rng = Rng::with_seed(1);
    let x = noise(&mut rng, 200);
    let y: Vec<f64> = x.iter().map(|x| 5.0 + 2.0 * x + rng.f64()).collect();
    let weights = (0..200).map(|_| f64::from(rng.u8(0..4))).collect();
    let copy = Column::numbers("copy", &x);
    let data = regression(vec![Column::numbers("x", &x), copy], &y).with_weights(weights).unwrap();
    let mean = |rows: &[usize], of: &dyn Fn(usize) -> f64| {
        let sum =
            |of: &dyn Fn(usize) -> f64| rows.iter().map(|&r| data.weight(r) * of(r)).sum::<f64>();
        sum(of) / sum(&|_| 1.0)
    };
    let line = |rows: &[usize], row: usize| {
        let (mean_x, mean_y) = (mean(rows, &|r| x[r]), mean(rows, &|r| y[r]));
        let slope =
            mean(rows, &|r| (x[r] - mean_x) * y[r]) / mean(rows, &|r| (x[r] - mean_x).powi(2));
        mean_y + slope * (x[row] - mean_x)
    };
    for folds in [Folds::new(&data, 7, 3), Folds::time_ordered(&data, 4)] {
        let baseline = score(&data, &folds)[0];
        assert_close(baseline.constant, rmse(&data, &folds, |rows, _| mean(rows, &|r| y[r])));
        assert_close(baseline.linear.unwrap(), rmse(&data, &folds, line));
    }
}

#[test]
fn recovers_numbers_categories_and_gaps_at_any_scale() {
    let mut rng = Rng::with_seed(2);
    let codes: Vec<u32> = (0..300).map(|_| rng.u32(0..4)).collect();
    let (a, b) = (noise(&mut rng, 300), noise(&mut rng, 300));
    let is_gap = |row: usize| row.is_multiple_of(7);
    let truth = |r: usize| a[r] + if is_gap(r) { 9.0 } else { b[r] } + f64::from(codes[r].pow(2));
    for scale in [1e-200_f64, 1.0, 1e300] {
        let far: Vec<f64> = a.iter().map(|a| (1e6 + a) * scale).collect();
        let gaps: Vec<f64> = (0..300).map(|r| if is_gap(r) { f64::NAN } else { b[r] }).collect();
        let features = vec![
            Column::numbers("far", &far),
            Column::numbers("gaps", &gaps),
            Column::numbers("constant", &[7.0; 300]),
            Column::labels("kind", &codes),
        ];
        let y: Vec<f64> =
            (0..300).map(|row| truth(row) * scale.min(crate::MAX_TARGET / 100.0)).collect();
        let baseline = ten_fold(&regression(features, &y));
        assert!(baseline.linear.unwrap() < 1e-8 * baseline.constant, "{scale}: {baseline:?}");
    }
}

#[test]
fn a_wide_table_finds_its_signal_and_is_not_flattered_by_noise() {
    let mut rng = Rng::with_seed(3);
    let columns: Vec<Vec<f64>> = (0..1000).map(|_| noise(&mut rng, 80)).collect();
    let features = || (0..1000).map(|at| Column::numbers(format!("x{at}"), &columns[at])).collect();

    let signal = ten_fold(&regression(features(), &columns[900]));
    assert!(signal.linear.unwrap() < 1e-9, "{signal:?}");
    // Choosing the columns on all the rows would make the noise look predictable.
    let unrelated = ten_fold(&regression(features(), &noise(&mut rng, 80)));
    assert!(unrelated.linear.unwrap() > unrelated.constant, "{unrelated:?}");
}

#[test]
fn a_small_table_has_few_indicators() {
    for (rows, indicators) in [(200, 64), (1000, 125)] {
        let pairs = Vec::from_iter((0..rows).map(|row| row / 2));
        let data = regression(vec![Column::labels("pair", &pairs)], &vec![0.0; rows]);
        assert_eq!(Terms::new(&data).len(), 1 + indicators);
    }
}

#[test]
fn a_huge_category_keeps_its_common_levels() {
    let ids: Vec<usize> = (0..6000).map(|row| if row % 3 == 0 { 9999 } else { row / 3 }).collect();
    let y: Vec<f64> = ids.iter().map(|&id| f64::from(id == 9999)).collect();
    let data = regression(vec![Column::labels("id", &ids)], &y);
    assert!(Terms::new(&data).len() <= 256);
    assert!(ten_fold(&data).linear.unwrap() < 1e-9);
}

#[test]
fn classes_are_scored_by_the_share_of_wrong_rows() {
    let x: Vec<f64> = (0..100).map(|row| f64::from(row % 4 == 0)).collect();
    let few: Vec<bool> = x.iter().map(|&x| x > 0.0).collect();
    let many: Vec<usize> = (0..100).collect();
    let targets = vec![Column::labels("few", &few), Column::labels("many", &many)];
    let data = Dataset::new(vec![Column::numbers("x", &x)], targets).unwrap();
    let expected =
        [Baseline { constant: 0.25, linear: Some(0.0) }, Baseline { constant: 1.0, linear: None }];
    assert_eq!(score(&data, &Folds::new(&data, 5, 0)), expected);
}

#[test]
fn one_row_has_no_baseline() {
    let data = regression(vec![Column::numbers("x", &[1.0])], &[2.0]);
    assert_eq!(score(&data, &Folds::new(&data, 10, 0)), []);
}
