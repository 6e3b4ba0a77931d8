//! Leaves that are whole numbers: by nature, or by `leaf_bits`.

use treeforge_codegen::{Language, Layout, generate_c};
use treeforge_model::{Model, ModelParts, Precision, Target};

use super::{features, stump};
use crate::support::generated::{Case, assert_agree_with_interpreter, run};

/// A stump on a feature of its own for each pair of terms.
fn sum_of(terms: &[[f64; 2]], precision: Precision) -> Model {
    let trees = terms
        .iter()
        .enumerate()
        .map(|(at, [left, right])| stump(at % 6, 0.5, [&[*left], &[*right]]));
    let parts = ModelParts::new(features(6), vec![Target::regression("y")], trees.collect());
    Model::new(ModelParts { score_precision: precision, ..parts }).unwrap()
}

fn every_row() -> Vec<Vec<f64>> {
    (0..64).map(|row| (0..6).map(|at| f64::from(row >> at & 1)).collect()).collect()
}

#[test]
fn sums_become_floats_of_either_sign_or_zero() {
    let few = [[0.0, 0.125], [0.0, -0.125], [0.0, 1024.0], [0.0, -3000.5]];
    // So many trees of different steps that each has a head.
    let many = Vec::from_iter(
        (0..120).map(|at| [-3.0, f64::from(at % 5)].map(|x| x * f64::from(1 << (at % 9)))),
    );
    let models = [Precision::F32, Precision::F64]
        .map(|precision| [sum_of(&few, precision), sum_of(&many, precision)]);
    let rows = every_row();
    let cases = models.as_flattened().iter().flat_map(|model| {
        ["output=f64", "output=f32"]
            .map(|output| Case::new("whole", model, Layout::Compact, &rows).with(output))
    });
    let cases = Vec::from_iter(cases);
    for case in &cases {
        let code = generate_c(case.model, &case.options, "m", None).unwrap();
        assert!(code.source.contains("sum_as_f") && code.error_bound == 0.0);
        assert_eq!(code.source.contains("leaf_shift"), case.model.trees.len() > few.len());
    }
    assert_agree_with_interpreter(&cases);
}

#[test]
fn leaf_bits_round_the_leaves_within_the_stated_bound() {
    let (model, rows) =
        (sum_of(&[[-0.9, 2.6], [0.3, 0.1], [0.2, -0.8]], Precision::F64), every_row());
    let cases = [Case::new("rounded", &model, Layout::Compact, &rows).with("leaf_bits=3")];
    // Eight multiples of a half span the first tree.
    let by_hand = sum_of(&[[-1.0, 2.5], [0.5, 0.0], [0.0, -1.0]], Precision::F64);
    for (answer, row) in run(&cases, Language::C)[0].iter().zip(&rows) {
        assert_eq!(answer.outputs, by_hand.predict(row));
    }
    let code = generate_c(&model, &cases[0].options, "m", None).unwrap();
    assert!((code.error_bound - 0.5).abs() < 1e-9, "{}", code.error_bound);
    assert!(code.notes[0].starts_with("rounding the leaves moves a raw score by at most 0.5"));
    assert!(code.notes[1].contains("predictions moved by"), "{:?}", code.notes);
}
