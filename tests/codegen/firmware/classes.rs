//! An ensemble's class, with no floating point.

use fastrand::Rng;
use treeforge_codegen::{Language, Layout, generate_c};
use treeforge_model::{Combine, Model, ModelParts, Precision, Target};

use super::{features, stump};
use crate::support::generated::{Case, assert_agree_with_interpreter, run};

const TREES: usize = 9;

/// Stumps on a feature each, whose leaves give the same terms to the classes in different orders.
fn forest(terms: &[f64], precision: Precision, combine: Combine, cutoff: Option<f64>) -> Model {
    let rng = &mut Rng::with_seed(3);
    let mut leaf = || {
        let mut leaf: Vec<_> = terms.iter().map(|term| precision.round(*term)).collect();
        rng.shuffle(&mut leaf);
        leaf.truncate(if cutoff.is_some() { 1 } else { terms.len() });
        leaf
    };
    let trees = (0..TREES).map(|at| stump(at, 0.5, [&leaf(), &leaf()])).collect();
    let classes = (0..if cutoff.is_some() { 2 } else { terms.len() }).map(|k| format!("c{k}"));
    let target = Target { cutoff, ..Target::classification("y", classes.collect()) };
    let parts = ModelParts::new(features(TREES), vec![target], trees);
    Model::new(ModelParts { score_precision: precision, combine, ..parts }).unwrap()
}

fn every_row() -> Vec<Vec<f64>> {
    (0..1 << TREES).map(|row| (0..TREES).map(|at| f64::from(row >> at & 1)).collect()).collect()
}

fn class_source(case: &Case) -> String {
    let mut options = case.options.clone();
    options.set("only", "predict").unwrap();
    generate_c(case.model, &options, "m", None).unwrap().source
}

#[test]
fn rounding_breaks_ties_as_it_does_in_the_interpreter() {
    let mut models = Vec::new();
    for (precision, tiny) in [(Precision::F32, 1e-45), (Precision::F64, 5e-324)] {
        models.extend([
            forest(&[0.1, 0.2, 0.3, 0.4], precision, Combine::Mean, None),
            forest(&[-0.7, 1.0 / 3.0, 0.7, -1e-9], precision, Combine::Sum, None),
            forest(&[tiny, -2.0 * tiny, 4.0 * tiny], precision, Combine::Mean, None),
            forest(&[0.1, -0.3, 0.2], precision, Combine::Mean, Some(0.0)),
        ]);
    }
    let rows = every_row();
    for model in &models {
        let is_close = |row: &&Vec<f64>| {
            let mut scores = model.predict_raw(row);
            scores.extend(model.targets[0].cutoff);
            scores.sort_by(|a, b| b.total_cmp(a));
            scores[0] - scores[1] < 1e-6
        };
        assert!(rows.iter().filter(is_close).count() > 10, "the rows should tie often");
    }
    let cases = models
        .iter()
        .map(|model| Case::new("ties", model, Layout::Compact, &rows).with("input=i16"));
    let cases: Vec<_> = cases.collect();
    assert!(cases.iter().all(|case| class_source(case).contains("add_floats")));
    assert_agree_with_interpreter(&cases);
}

#[test]
fn sums_that_never_round_are_counted() {
    let models = [
        forest(&[1.0, 0.0, 0.0], Precision::F64, Combine::Mean, None),
        forest(&[0.75, 0.25, -100.0], Precision::F32, Combine::Mean, None),
        forest(&[0.0, 1.0], Precision::F64, Combine::Mean, Some(4.0 / 9.0)),
        forest(&[0.0, 1.0], Precision::F64, Combine::Sum, Some(-3.0)),
        forest(&[0.0, 1.0], Precision::F64, Combine::Sum, Some(300.0)),
    ];
    let rows = every_row();
    let cases = models
        .iter()
        .zip([Layout::Compact, Layout::IfElse, Layout::Branchless].into_iter().cycle());
    let cases: Vec<_> = cases
        .map(|(model, layout)| Case::new("counts", model, layout, &rows).with("input=i16"))
        .collect();
    assert!(cases.iter().all(|case| !class_source(case).contains("float")));
    assert_agree_with_interpreter(&cases);
}

#[test]
fn votes_are_lossy_and_say_so() {
    let leaves = [[0.4, 0.6], [0.4, 0.6], [1.0, 0.0]];
    let trees = leaves.iter().map(|leaf| stump(0, 0.5, [leaf, &[1.0, 0.0]])).collect();
    let target = Target::classification("y", vec!["A".into(), "B".into()]);
    let mut parts = ModelParts::new(features(1), vec![target], trees);
    (parts.combine, parts.features[0].range) = (Combine::Mean, Some([0.0, 1.0]));
    let (model, rows) = (Model::new(parts).unwrap(), [vec![0.0]]);
    let cases = ["vote=false", "vote=true"]
        .map(|vote| Case::new("votes", &model, Layout::Compact, &rows).with(vote));
    let answers = run(&cases, Language::C);
    assert_eq!([&answers[0][0].classes[..], &answers[1][0].classes], [[0], [1]]);
    assert_eq!(answers[1][0].outputs, [1.0 / 3.0, 2.0 / 3.0]);

    let notes = cases.map(|case| generate_c(&model, &case.options, "m", None).unwrap().notes);
    assert!(notes[0].is_empty());
    let changed: usize =
        notes[1][0].split(", ").nth(1).unwrap().split(' ').next().unwrap().parse().unwrap();
    assert!((900..1100).contains(&changed), "half of the rows go left: {:?}", notes[1]);
}
