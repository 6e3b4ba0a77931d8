//! The batch evaluator against the interpreter.

use fastrand::Rng;
use treeforge_model::{Evaluator, Inputs, Model};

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
fn any_layout_and_precision_gives_the_interpreters_outputs_and_classes() {
    let rng = &mut Rng::with_seed(2);
    for case in 0..150 {
        let model = random::model(rng);
        let (count, width) = ([0, 1, 3, 40, 530][case % 5], model.features.len());
        let narrow = Vec::from_iter(random::rows(rng, &model, count).iter().map(|&x| x as f32));
        let wide = Vec::from_iter(narrow.iter().map(|&x| f64::from(x)));
        let outputs = Vec::from_iter(wide.chunks(width).flat_map(|row| model.predict(row)));
        let classes = Vec::from_iter(wide.chunks(width).flat_map(|row| model.predict_classes(row)));

        let columns =
            Vec::from_iter((0..wide.len()).map(|at| wide[at % count * width + at / count]));
        let spaced = Vec::from_iter(narrow.iter().flat_map(|&x| [x, 7.0]));
        let evaluator = Evaluator::new(&model);
        for inputs in [
            Inputs::by_rows(&narrow, width),
            Inputs::by_columns(&columns, width),
            Inputs::strided(&spaced, [count, width], [2 * width, 2]),
        ] {
            let mut found = (vec![f64::NAN; outputs.len()], vec![usize::MAX; classes.len()]);
            evaluator.predict_into(inputs, &mut found.0);
            evaluator.predict_classes_into(inputs, &mut found.1);
            assert!(bits(&found.0) == bits(&outputs) && found.1 == classes, "{}", model.to_json());
        }
        let predictions = evaluator.evaluate(&wide);
        assert!(bits(&predictions.outputs()) == bits(&outputs) && predictions.classes() == classes);
    }
}

#[test]
#[should_panic = "reach past the last number"]
fn strides_that_leave_the_numbers_are_refused() {
    Inputs::strided(&[0.0; 6], [2, 3], [4, 1]);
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
