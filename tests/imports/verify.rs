//! `treeforge verify`, on the libraries' own answers.

use std::fs;

use treeforge_model::Model;

use super::answers::{Answer, Case};
use crate::support::{Run, Scratch, repository};

struct Check {
    case: Case,
    scratch: Scratch,
    columns: String,
}

impl Check {
    /// A fixture, with these predictions beside its rows.
    fn new(name: &str, predictions: impl Fn(&Case, &Answer) -> Vec<String>) -> Self {
        let (case, scratch) = (Case::fixture(name), Scratch::new());
        fs::copy(&case.path, scratch.path("library")).unwrap();
        let (table, columns) = case.table(|answer| predictions(&case, answer));
        scratch.write("rows.csv", table);
        Self { case, scratch, columns }
    }

    #[track_caller]
    fn verify(&self, flags: &str, code: i32) -> String {
        let command = format!("verify library rows.csv --expected {} {flags}", self.columns);
        self.scratch.treeforge(&command).exits_with(code).stdout
    }

    /// Checks that the first run fails for just these causes, and that their flags mend it.
    #[track_caller]
    fn is_mended_by(&self, flags: &[&str]) {
        let (report, name) = (self.verify("", 1), self.case.path.display());
        assert_eq!(report.matches("likely cause").count(), flags.len(), "{name}: {report}");
        assert!(flags.iter().all(|flag| report.contains(flag)), "{name}: {report}");
        assert!(report.ends_with("tried: every row then agrees\n"), "{name}: {report}");
        self.verify(&flags.join(" "), 0);
    }
}

fn outputs(case: &Case, answer: &Answer) -> Vec<String> {
    [answer.classes.clone(), case.written(&answer.linked)].concat()
}

#[test]
fn what_a_file_cannot_tell_is_found() {
    for name in [
        "xgboost-sparse.json",
        "xgboost-missing-zero.json",
        "xgboost-missing-999.json",
        "xgboost-missing-zero-names.json",
        "xgboost-all-trees.json",
        "xgboost-2.1-sliced.json",
        "xgboost-3.2-towns.json",
        "lightgbm-labels-words.txt",
        "lightgbm-labels-numbers.txt",
    ] {
        let check = Check::new(name, outputs);
        check.is_mended_by(&[&check.case.flags()]);
    }
}

#[test]
fn swapped_labels_and_raw_scores_are_found_together() {
    let swapped = |case: &Case, answer: &Answer| {
        let label = if answer.classes[0] == "0" { "1" } else { "0" };
        [vec![label.to_owned()], case.written(&answer.raw)].concat()
    };
    Check::new("xgboost-binary-logistic.json", swapped).is_mended_by(&["--classes 1,0", "--raw"]);
    let report = Check::new("xgboost-count-poisson.json", outputs).verify("--raw", 1);
    assert!(report.contains("leave out --raw"), "{report}");
}

#[test]
fn probabilities_in_another_order_are_found() {
    let first = |_: &Case, answer: &Answer| vec![format!("{:.6}", 1.0 - answer.linked[0])];
    let report = Check::new("xgboost-binary-logistic.json", first).verify("", 1);
    assert!(report.contains(r#"those of "0", in that order"#), "{report}");
    let turned = |case: &Case, answer: &Answer| case.written(&[2, 0, 1].map(|k| answer.linked[k]));
    let report = Check::new("lightgbm-multiclass.txt", turned).verify("", 1);
    assert!(report.contains(r#"those of "2", "0", "1", in that order"#), "{report}");
}

#[test]
fn another_threshold_is_found() {
    let cautious = |_: &Case, answer: &Answer| vec![u8::from(answer.linked[0] > 0.3).to_string()];
    let report = Check::new("xgboost-binary-logistic.json", cautious).verify("", 1);
    assert!(report.contains("starts at another probability"), "{report}");
}

#[test]
fn surplus_trees_are_found() {
    let check = Check::new("xgboost-3.2-early.json", outputs);
    let report = check.verify("--all-trees", 1);
    assert!(report.contains("only the first 12 of the 24 trees"), "{report}");

    let check = Check::new("xgboost-all-trees.json", outputs);
    check.scratch.treeforge("import library -o best.json").succeeds();
    let printed = check.scratch.treeforge("verify best.json rows.csv --expected y0").exits_with(1);
    assert!(printed.stderr.contains("left out 2 trees"), "{}", printed.stderr);
}

#[test]
fn codes_must_be_declared_even_if_they_agree() {
    let check = Check::new("xgboost-2.1-sliced.json", outputs);
    let row = |answer: &Answer| {
        let cells = Vec::from_iter(answer.row.iter().chain(&answer.linked).map(f64::to_string));
        cells.join(",") + "\n"
    };
    let header = check.scratch.read("rows.csv").lines().next().unwrap().to_owned();
    check
        .scratch
        .write("rows.csv", header + "\n" + &String::from_iter(check.case.answers.iter().map(row)));
    check.is_mended_by(&["--codes few"]);
}

/// The last step of a pipeline, whose scaler saw more rows than the table holds.
#[test]
fn scaled_inputs_are_found() {
    let model = Model::load(repository("tests/imports/fixtures/sklearn-forest.json")).unwrap();
    let mut parts = model.into_parts();
    // Only the first two features are standard normal, as a scaler leaves them.
    let is_other =
        |node: &treeforge_model::Node| node.split.as_ref().is_some_and(|s| s.feature > 1);
    parts.trees = parts.trees.iter().map(|t| t.pruned(|at| is_other(&t.nodes()[at]))).collect();
    let (model, scratch) = (Model::new(parts).unwrap(), Scratch::new());
    model.save(scratch.path("model.json")).unwrap();

    let mut rng = fastrand::Rng::with_seed(1);
    let mut table = "a,b,c,d,e,expected\n".to_owned();
    for _ in 0..300 {
        let [a, b] = [(); 2].map(|()| (0..12).map(|_| rng.f64()).sum::<f64>() - 6.0);
        let y = model.predict(&[a, b, 0.0, 0.0, 0.0])[0];
        table += &format!("{},{},0,0,0,{y}\n", 170.0 + 10.0 * a, 5000.0 + 900.0 * b);
    }
    scratch.write("rows.csv", table);
    let report = scratch.treeforge("verify model.json rows.csv").exits_with(1).stdout;
    assert!(report.contains("likely cause: the inputs were scaled"), "{report}");
}

#[test]
fn numbers_are_held_to_the_precision_that_they_were_written_in() {
    for (digits, shift, code) in [(3, 0.0, 0), (3, 0.001, 1), (9, 0.0, 0), (9, 1e-8, 1)] {
        let rounded = |_: &Case, a: &Answer| vec![format!("{:.digits$}", a.linked[0] + shift)];
        let report = Check::new("lightgbm-regression.txt", rounded).verify("", code);
        assert_eq!(report.contains("values to 3 decimals"), digits == 3, "{report}");
    }
    let narrow = |_: &Case, answer: &Answer| vec![(answer.linked[0] as f32).to_string()];
    Check::new("lightgbm-regression.txt", narrow).verify("", 0);

    let next = |_: &Case, answer: &Answer| vec![answer.linked[0].next_up().to_string()];
    let report = Check::new("lightgbm-regression.txt", next).verify("", 1);
    assert!(report.contains("only in their last digits"), "{report}");

    let check = Check::new("xgboost-reg-gamma.json", |_, a| vec![format!("{:.4}", a.linked[0])]);
    let european = check.scratch.read("rows.csv").replace(',', ";").replace('.', ",");
    check.scratch.write("rows.csv", european);
    assert!(check.verify("", 0).contains("values to 4 decimals"));
}

#[test]
fn one_wrong_or_missing_prediction_fails_and_no_cause_is_made_up() {
    for cell in ["123.5", ""] {
        let check = Check::new("xgboost-reg-squarederror.json", outputs);
        let mut lines = Vec::from_iter(check.scratch.read("rows.csv").lines().map(str::to_owned));
        lines[6] = format!("{},{cell}", lines[6].rsplit_once(',').unwrap().0);
        check.scratch.write("rows.csv", lines.join("\n"));
        let report = check.verify("", 1);
        assert!(report.starts_with("1 of ") && report.contains("  line 7: y0 is "), "{report}");
        assert!(report.contains("no usual cause fits"), "{report}");
    }
    let other = Model::load(repository("tests/imports/fixtures/xgboost-lossguide.json")).unwrap();
    let check =
        Check::new("xgboost-reg-squarederror.json", |c, a| c.written(&other.predict(&a.row)));
    assert!(check.verify("", 1).contains("no usual cause fits"));
}

#[test]
fn a_table_that_proves_nothing_is_refused() {
    let check = Check::new("xgboost-multi-softprob.json", outputs);
    let table = check.scratch.read("rows.csv");
    check.scratch.write("header.csv", table.lines().next().unwrap());
    check.scratch.write("empty.csv", "");
    for (arguments, message) in [
        ("header.csv --expected y0", "no rows"),
        ("empty.csv --expected y0", "empty"),
        ("rows.csv", "no column is named expected"),
        ("rows.csv --expected f3", "one of the model's inputs"),
        ("rows.csv --expected y1,y2", "gives 1 class, 3 probabilities, or both"),
        ("rows.csv --expected y1", "is not a class"),
    ] {
        let error = check.scratch.treeforge(&format!("verify library {arguments}")).exits_with(1);
        assert!(error.stderr.contains(message), "{arguments}: {}", error.stderr);
    }
}
