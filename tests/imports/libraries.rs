//! Imported models give their own library's answers.

use treeforge_codegen::{Language, Layout};
use treeforge_model::{Evaluator, Explainer, Model, Precision};

use super::answers::{Case, library_cases};
use crate::support::generated;

/// How far `exp` and `ln` may leave a linked output from the library's.
fn allowed_ulps(model: &Model) -> u64 {
    if model.has_exact_outputs() { 0 } else { 4 }
}

pub(super) fn check_interpreter(case: &Case) {
    let model = &case.model;
    let mut batch = vec![0.0; case.answers.len() * model.n_scores()];
    Evaluator::new(model).raw_scores(&case.rows(), &mut batch);
    for (answer, batch) in case.answers.iter().zip(batch.chunks(model.n_scores())) {
        let (mut raw, mut outputs) = (model.predict_raw(&answer.row), Vec::new());
        case.check_raw(answer, &raw);
        case.check_raw(answer, batch);
        case.check_classes(answer, &model.classes_of(&raw).collect::<Vec<_>>());
        model.link_scores(&mut raw, &mut outputs);
        case.check_outputs(answer, &outputs, allowed_ulps(model));
    }
}

#[test]
fn the_interpreter_gives_the_librarys_answers() {
    library_cases().iter().for_each(check_interpreter);
}

pub(super) fn check_generated(cases: &[Case], language: Language) {
    let rows = |case: &Case| case.answers.iter().map(|answer| answer.row.clone()).collect();
    let rows: Vec<Vec<_>> = cases.iter().map(rows).collect();
    let programs: Vec<_> = (cases.iter().zip(&rows))
        .map(|(case, rows)| {
            generated::Case::new(&case.path.to_string_lossy(), &case.model, Layout::Auto, rows)
        })
        .collect();
    for (case, found) in cases.iter().zip(generated::run(&programs, language)) {
        for (answer, found) in case.answers.iter().zip(found) {
            case.check_raw(answer, &found.raw);
            case.check_classes(answer, &found.classes);
            case.check_outputs(answer, &found.outputs, allowed_ulps(&case.model));
        }
    }
}

#[test]
fn generated_rust_gives_the_librarys_answers() {
    check_generated(&library_cases(), Language::Rust);
}

#[test]
fn generated_c_gives_the_librarys_answers() {
    check_generated(&library_cases(), Language::C);
}

#[test]
fn an_imported_model_survives_our_own_format() {
    for Case { path, model, .. } in library_cases() {
        let reread = Model::from_bytes(model.to_json().as_bytes()).unwrap();
        assert!(reread == model, "{}", path.display());
    }
}

#[test]
fn contributions_are_the_librarys() {
    let mut compared = 0;
    for case in library_cases() {
        let (model, explainer) = (&case.model, Explainer::new(&case.model));
        let tolerance = if model.score_precision == Precision::F32 { 1e-5 } else { 1e-12 };
        for answer in case.answers.iter().filter(|answer| !answer.contributions.is_empty()) {
            let mut ours = vec![0.0; model.n_scores() * model.features.len()];
            explainer.contributions(&answer.row, &mut ours);
            let each_score = ours.chunks(model.features.len()).zip(explainer.expected());
            let ours: Vec<_> =
                each_score.flat_map(|(parts, mean)| [parts, &[*mean]].concat()).collect();
            let theirs = &answer.contributions;
            let size: f64 = theirs.iter().map(|x| x.abs()).sum();
            let close = ours.len() == theirs.len()
                && ours.iter().zip(theirs).all(|(a, b)| (a - b).abs() <= tolerance * size);
            assert!(close, "{}: {ours:?}, not {theirs:?}", case.place(answer));
            compared += 1;
        }
    }
    assert!(compared > 0, "no library gave contributions");
}
