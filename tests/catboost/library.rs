//! Imported models give CatBoost's answers.

use treeforge_codegen::{Language, Layout};
use treeforge_model::{Evaluator, Explainer, Model};

use super::cases::{self, Case};
use crate::support::generated;

pub(super) fn check_interpreter(case: &Case) {
    let (model, rows) = (&case.model, case.rows());
    let evaluator = Evaluator::new(model);
    let batch = evaluator.evaluate(&rows.concat());
    for (at, (row, in_batch)) in rows.iter().zip(batch.raw().chunks(model.n_scores())).enumerate() {
        case.check_raw(at, &model.predict_raw(row));
        case.check_raw(at, in_batch);
        case.check_outputs(at, &model.predict(row));
        case.check_classes(at, &model.predict_classes(row));
    }
}

#[test]
fn the_interpreter_gives_catboosts_answers() {
    cases::all().iter().for_each(check_interpreter);
}

fn check_generated(language: Language) {
    let mut cases = cases::all();
    // Both files of a model have been checked against its answers already.
    cases.dedup_by_key(|case| case.path.with_extension(""));
    let rows = Vec::from_iter(cases.iter().map(Case::rows));
    let programs = Vec::from_iter(cases.iter().zip(&rows).map(|(case, rows)| {
        generated::Case::new(&case.path.to_string_lossy(), &case.model, Layout::Auto, rows)
    }));
    for (case, answers) in cases.iter().zip(generated::run(&programs, language)) {
        for (row, answer) in answers.iter().enumerate() {
            case.check_raw(row, &answer.raw);
            case.check_outputs(row, &answer.outputs);
            case.check_classes(row, &answer.classes);
        }
    }
}

#[test]
fn generated_rust_gives_catboosts_answers() {
    check_generated(Language::Rust);
}

#[test]
fn generated_c_gives_catboosts_answers() {
    check_generated(Language::C);
}

#[test]
fn a_model_survives_our_own_format() {
    for Case { path, model, .. } in cases::all() {
        assert!(Model::from_bytes(model.to_json().as_bytes()).unwrap() == model, "{path:?}");
    }
}

#[test]
fn contributions_are_catboosts() {
    let cases = cases::all();
    assert!(cases.iter().any(|case| !case.contributions.is_empty()));
    for case in cases {
        let (explainer, width) = (Explainer::new(&case.model), case.model.features.len());
        for (at, (row, theirs)) in case.rows().iter().zip(&case.contributions).enumerate() {
            let mut parts = vec![0.0; case.model.n_scores() * width];
            explainer.contributions(row, &mut parts);
            let each_score = parts.chunks(width).zip(explainer.expected());
            let ours =
                Vec::from_iter(each_score.flat_map(|(parts, mean)| [parts, &[*mean]].concat()));
            let are_near = ours.len() == theirs.len()
                && ours.iter().zip(theirs).all(|(a, b)| (a - b).abs() < 1e-12);
            assert!(are_near, "{}: {ours:?}, not {theirs:?}", case.place(at));
        }
    }
}
