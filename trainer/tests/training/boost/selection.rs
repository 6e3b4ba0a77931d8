//! What held-out rows choose, and the score that is reported.

use std::sync::Mutex;

use fastrand::Rng;
use treeforge_trainer::metrics::TargetMetrics;
use treeforge_trainer::{Column, Dataset, Fitted, Folding, Method, Model, Pruning, Trainer};

use super::{assert_near, chosen};
use crate::support::{classified, column, fit, leaves, metrics, noisy, score, table};

fn reported(fitted: &Fitted) -> (Method, f64) {
    let estimate = fitted.report.estimate.as_ref().unwrap();
    (estimate.method, score(&estimate.metrics))
}

#[test]
fn the_reported_score_holds_on_new_rows() {
    let (data, new) = (noisy(400, 1), noisy(1000, 2));
    let fitted = chosen().fit(&data).unwrap();
    let (method, r_squared) = reported(&fitted);
    assert_eq!(method, Method::CrossValidation { folds: 3, folding: Folding::Random });
    assert_near(r_squared, score(&metrics(&fitted.model, &new)), 0.07);
    assert!(r_squared > 0.55, "{r_squared}");

    let curve = &fitted.model.training.learning_curve;
    assert!(
        curve.is_sorted_by(|a, b| a.rounds < b.rounds)
            && curve[0].error > 1.3 * curve[curve.len() - 1].error
    );
    let saved: Model = Model::from_bytes(fitted.model.to_json().as_bytes()).unwrap();
    assert_eq!(&saved.training.learning_curve, curve);
    assert!(leaves(&fit(&chosen().pruning(Pruning::CvOneSe), &data)) < leaves(&fitted.model));
}

#[test]
fn noise_gets_a_tiny_model_and_no_credit() {
    let mut rng = Rng::with_seed(30);
    let features = noisy(300, 3).features().to_vec();
    let data = Dataset::new(features, vec![column("y", 300, |_| rng.f64())]).unwrap();
    let twice = data.select(&Vec::from_iter((0..600).map(|row| row / 2))).unwrap();
    for data in [&data, &twice] {
        let fitted = chosen().fit(data).unwrap();
        let (trees, r_squared) = (fitted.model.trees.len(), reported(&fitted).1);
        assert!(trees <= 3 && r_squared < 0.02, "{trees} trees, R² {r_squared}");
    }
}

#[test]
fn groups_and_time_order_are_not_leaked_across() {
    let level = |row: usize| (row / 20 * 7 % 10) as f64;
    let data =
        Dataset::new(vec![column("x", 200, |row| row as f64)], vec![column("y", 200, level)])
            .unwrap();
    assert!(reported(&chosen().fit(&data).unwrap()).1 > 0.5);
    let grouped = data.clone().with_groups((0..200).map(|row| row / 20).collect()).unwrap();
    for (trainer, data, folding) in [
        (chosen(), &grouped, Folding::Grouped),
        (chosen().time_ordered(true), &data, Folding::TimeOrdered),
    ] {
        let (method, r_squared) = reported(&trainer.fit(data).unwrap());
        assert_eq!(method, Method::CrossValidation { folds: 3, folding });
        assert!(r_squared < 0.1, "{r_squared}");
    }
}

#[test]
fn a_validation_set_chooses_and_is_not_trained_on() {
    let (data, validation) = (noisy(200, 4), noisy(300, 5));
    // Its columns come in another order.
    let reversed = validation.features().iter().rev().cloned().collect();
    let trainer =
        chosen().validation(Dataset::new(reversed, validation.targets().to_vec()).unwrap());
    let fitted = trainer.fit(&data).unwrap();
    let (method, r_squared) = reported(&fitted);
    assert_eq!((method, fitted.model.trees[0].nodes()[0].rows), (Method::Validation, 200));
    assert_near(r_squared, score(&metrics(&fitted.model, &validation)), 0.06);

    let y =
        |data: &Dataset| Vec::from_iter((0..data.n_rows()).map(|row| data.targets()[0].get(row)));
    let mean = y(&data).iter().sum::<f64>() / 200.0;
    let squares: f64 = y(&validation).iter().map(|y| (y - mean).powi(2)).sum();
    assert_near(fitted.report.baselines[0].constant, (squares / 300.0).sqrt(), 1e-9);
}

#[test]
fn a_class_that_only_the_validation_set_has_is_noted() {
    let data = classified(&noisy(60, 6), 2);
    let labels = Vec::from_iter(
        (0..60).map(|row| if row < 2 { 9 } else { data.targets()[0].get(row) as u8 }),
    );
    let validation = Dataset::new(data.features().to_vec(), vec![Column::labels("y", &labels)]);
    let notes = chosen().trees(2).validation(validation.unwrap()).fit(&data).unwrap().report.notes;
    assert!(notes.iter().any(|note| note.contains("leaves out 2 validation rows")), "{notes:?}");
}

#[test]
fn a_large_table_holds_out_only_some_folds() {
    let x = Vec::from_iter((0..15_000).map(f64::from));
    let trainer =
        Trainer::new().boost(true).trees(1).max_leaf_nodes(2).max_bins(4).time_ordered(true);
    let estimate = trainer.fit(&table(&x, &x)).unwrap().report.estimate.unwrap();
    assert_eq!(
        estimate.method,
        Method::SomeFolds { folds: 2, of: 5, folding: Folding::TimeOrdered }
    );
    assert!(
        matches!(estimate.metrics.targets(), [TargetMetrics::Regression(s)] if s.coverage() == 0.0)
    );
}

#[test]
fn tiny_and_degenerate_tables_train() {
    let one = Trainer::new().boost(true).fit(&table(&[1.0], &[5.0])).unwrap();
    assert_eq!((one.model.predict(&[0.0]), one.report.notes.len()), (vec![5.0], 1));
    let constant = fit(&chosen(), &table(&[1.0, 2.0, 3.0, f64::NAN], &[7.0; 4]));
    assert_eq!((constant.predict(&[0.0]), constant.n_nodes()), (vec![7.0], 1));
    for labels in [["a", "a", "a"], ["a", "a", "b"], ["a", "b", "c"]] {
        let data =
            Dataset::new(vec![column("x", 3, |_| f64::NAN)], vec![Column::labels("y", &labels)]);
        let probabilities = fit(&chosen(), &data.unwrap()).predict(&[0.0]);
        assert_near(probabilities.iter().sum(), 1.0, 1e-6);
        assert!(probabilities.iter().all(|&probability| probability > 0.1));
    }
}

#[test]
fn progress_rises_to_its_total() {
    let calls = Mutex::new(Vec::new());
    let report = |done, total| calls.lock().unwrap().push((done, total));
    chosen().trees(5).fit_with_progress(&noisy(40, 7), &report).unwrap();
    let calls = calls.into_inner().unwrap();
    assert!(
        calls.len() > 5 && calls.is_sorted() && calls.last().is_some_and(|last| last.0 == last.1)
    );
}

#[test]
fn the_score_curve_is_the_reported_error_after_each_number_of_rounds() {
    let [data, validation] = [1, 2].map(|seed| classified(&noisy(300, seed), 2));
    let trainer = Trainer::new().boost(true).trees(1).learning_rate(1.0).threshold(0.4);
    let model = fit(&trainer.validation(validation.clone()), &data);
    let [step] = &model.training.score_curve[..] else { panic!("one round has one step") };
    let expected = 1.0 - score(&metrics(&model, &validation));
    assert!(step.size == 1 && (step.errors[0] - expected).abs() < 1e-5, "{step:?} {expected}");
}
