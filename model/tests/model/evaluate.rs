//! The batch evaluator against the interpreter.

use fastrand::Rng;
use treeforge_model::{Evaluator, Model};

use crate::random::{self, bits};

fn assert_same_as_interpreter(model: &Model, rows: &[f64]) {
    let each_row = rows.chunks(model.features.len());
    let expected: Vec<_> = each_row.flat_map(|row| model.predict_raw(row)).collect();
    let mut scores = vec![f64::NAN; expected.len()];
    Evaluator::new(model).raw_scores(rows, &mut scores);
    assert!(bits(&scores) == bits(&expected), "{}", model.to_json());
}

#[test]
fn random_models_give_the_interpreters_bits() {
    let rng = &mut Rng::with_seed(1);
    for case in 0..300 {
        let model = random::model(rng);
        let count = if case % 50 == 0 { 2100 } else { case % 70 };
        assert_same_as_interpreter(&model, &random::rows(rng, &model, count));
    }
}

#[test]
fn rows_reach_every_depth_of_a_long_chain() {
    let rows: Vec<_> = (0..60).map(|k| f64::from(k * k * k) / 10.0).collect();
    assert_same_as_interpreter(&random::chain(20_000, 1), &rows);
}

#[test]
fn inputs_are_outside_the_training_range_only_after_rounding() {
    let mut parts = random::chain(3, 3).into_parts();
    parts.features[0].range = Some([0.1, 0.7]);
    parts.features[2].range = Some([-1.0, 1.0]);
    let model = Model::new(parts).unwrap();
    let outside = |row: [f64; 3]| model.outside_training_range(&row).collect::<Vec<_>>();
    assert_eq!(outside([0.1, 1e9, f64::NAN]), [0; 0]);
    assert_eq!(outside([0.7_f32.into(), 0.0, 1.0 + 1e-12]), [0; 0]);
    assert_eq!(outside([0.09, 0.0, f64::INFINITY]), [0, 2]);
}
