//! From a library's file and a table of text to that library's answers, by the commands.

use std::fs;

use super::answers::{Answer, Case, library_cases};
use crate::support::{Run, Scratch};

/// A folder with the case's file as `library`, and its rows and raw scores in `rows.csv`.
fn folder(case: &Case) -> (Scratch, String) {
    let scratch = Scratch::new();
    fs::copy(&case.path, scratch.path("library")).unwrap();
    let (table, columns) = case.table(|answer| case.written(&answer.raw));
    scratch.write("rows.csv", table);
    (scratch, columns)
}

#[track_caller]
fn check_predictions(case: &Case, scratch: &Scratch, model: &str) {
    let printed = scratch.treeforge(&format!("predict {model} rows.csv --raw")).succeeds().stdout;
    let lines = Vec::from_iter(printed.lines().skip(1));
    assert_eq!(lines.len(), case.tabular().count());
    for (line, answer) in lines.into_iter().zip(case.tabular()) {
        let cells = Vec::from_iter(line.split(','));
        assert_eq!(cells[..answer.classes.len()], answer.classes, "{}", case.place(answer));
        let raw = cells[cells.len() - answer.raw.len()..].iter();
        let raw = raw.map(|cell| case.model.score_precision.round(cell.parse().unwrap()));
        case.check_raw(answer, &Vec::from_iter(raw));
    }
}

#[test]
fn every_case_is_predicted_from_text_and_verified() {
    library_cases().iter().for_each(check_commands);
}

pub(super) fn check_commands(case: &Case) {
    let (scratch, columns) = folder(case);
    scratch.treeforge(&format!("import library {} -o model.json", case.flags())).succeeds();
    check_predictions(case, &scratch, "model.json");
    let verify = |flags: &str| scratch.treeforge(&format!("verify model.json {flags}")).succeeds();
    verify(&format!("rows.csv --raw --expected {columns}"));

    let outputs = |answer: &Answer| [answer.classes.clone(), case.written(&answer.linked)].concat();
    let (table, columns) = case.table(outputs);
    scratch.write("outputs.csv", table);
    verify(&format!("outputs.csv --expected {columns}"));

    // The oracle has the exporter write these for its large cases.
    if fs::copy(case.path.with_extension("sample.csv"), scratch.path("sample.csv")).is_ok() {
        verify("sample.csv");
    }
}

#[test]
fn a_table_is_not_read_until_its_categories_are_named() {
    for name in [
        "xgboost-2.1-sliced.json",
        "xgboost-3.0-sliced.json",
        "xgboost-3.2-sliced.json",
        "xgboost-3.2-towns.json",
        "xgboost-3.3-towns.json",
        "lightgbm-ordered-words.txt",
        "lightgbm-ordered-numbers.txt",
        "lightgbm-left-out-words.txt",
        "lightgbm-left-out-numbers.txt",
    ] {
        let case = Case::fixture(name);
        let (scratch, _) = folder(&case);
        scratch.treeforge("import library -o open.json").succeeds();
        for model in ["library", "open.json"] {
            let printed = scratch.treeforge(&format!("predict {model} rows.csv")).exits_with(1);
            let error = printed.stderr.lines().last().unwrap();
            assert!(error.contains("--categories") && error.contains("--codes"), "{name}: {error}");
            assert_eq!(printed.stdout, "", "{name}");
        }
        if name.starts_with("xgboost") {
            scratch.treeforge(&format!("import open.json {} -o m.json", case.flags())).succeeds();
            check_predictions(&case, &scratch, "m.json");
        }
    }
}

#[test]
fn damaged_names_still_show_a_wrong_list() {
    let (scratch, _) = folder(&Case::fixture("xgboost-3.2-towns.json"));
    let mut import =
        scratch.treeforge("import library --categories few=Genève,Bern,Zug,Zürich -o m");
    let error = import.exits_with(1).stderr;
    assert!(error.contains(r#""Bern", "Genève", "Zug", "Züri??""#), "{error}");
}

#[test]
fn a_class_index_cannot_pass_for_a_label() {
    for name in ["lightgbm-labels-words.txt", "lightgbm-labels-numbers.txt"] {
        let case = Case::fixture(name);
        let (scratch, _) = folder(&case);
        scratch.write("labels.csv", case.table(|answer| answer.classes.clone()).0);
        let printed = scratch.treeforge("predict library labels.csv --ignore y0").succeeds();
        assert!(
            printed.stdout.starts_with("class_index\n") && printed.stderr.contains("--classes")
        );
        let error = scratch.treeforge("eval library labels.csv --target y0").exits_with(1).stderr;
        assert!(error.lines().last().unwrap().contains("--classes"), "{error}");

        scratch.treeforge(&format!("import library {} -o model.json", case.flags())).succeeds();
        let printed = scratch.treeforge("eval model.json labels.csv --target y0").succeeds();
        assert!(printed.stdout.contains("100.0%") && !printed.stderr.contains("--classes"));
    }
}
