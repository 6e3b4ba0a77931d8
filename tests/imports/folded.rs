//! Pipelines, wrappers and ONNX models give their sources' answers for raw rows.

use std::fs;
use std::path::PathBuf;

use treeforge_codegen::Language;
use treeforge_model::{Derived, ErrorKind, Explainer, Kind, Model, Precision};

use super::answers::{Case, cases_in};
use super::libraries::{check_generated, check_interpreter};
use super::tables::check_commands;
use crate::support::{Run, Scratch, repository};

/// The recorded cases, or what `folding/` wrote to the folder that `TREEFORGE_FOLDED_CASES` names.
fn cases() -> Vec<Case> {
    let folder = std::env::var_os("TREEFORGE_FOLDED_CASES");
    cases_in(&folder.map_or_else(|| recorded(""), PathBuf::from))
}

fn recorded(name: &str) -> PathBuf {
    repository("tests/imports/folded").join(name)
}

#[test]
fn every_case_is_interpreted_and_saved() {
    for case in cases() {
        check_interpreter(&case);
        let reread = Model::from_bytes(case.model.to_json().as_bytes()).unwrap();
        assert!(reread == case.model, "{}", case.path.display());
    }
}

#[test]
fn every_case_is_compiled_to_rust() {
    check_generated(&cases(), Language::Rust);
}

#[test]
fn every_case_is_compiled_to_c() {
    check_generated(&cases(), Language::C);
}

#[test]
fn every_case_is_predicted_from_text_and_verified() {
    cases().iter().for_each(check_commands);
}

#[test]
fn every_case_is_explained_by_its_raw_columns() {
    for Case { model, answers, path, .. } in cases() {
        let (explainer, width) = (Explainer::new(&model), model.features.len());
        for answer in answers.iter().take(20) {
            let mut parts = vec![0.0; model.n_scores() * width];
            explainer.contributions(&answer.row, &mut parts);
            for ((parts, start), raw) in
                parts.chunks(width).zip(explainer.expected()).zip(&answer.raw)
            {
                let total = start + parts.iter().sum::<f64>();
                assert!((total - raw).abs() < 1e-4 * raw.abs().max(1.0), "{}", path.display());
            }
        }
    }
}

#[test]
fn the_model_takes_the_raw_columns_that_the_pipeline_reads() {
    let model = Model::load(recorded("usual.json")).unwrap();
    let features = Vec::from_iter(model.features.iter().map(|f| (f.name.as_str(), f.kind)));
    let (number, category) = (Kind::Numeric, Kind::Categorical);
    let expected = [
        ("age", number),
        ("income", number),
        ("spent", number),
        ("grade", category),
        ("town", category),
    ];
    assert!(
        features.len() == 5 && expected.iter().all(|one| features.contains(one)),
        "{features:?}"
    );
    assert_eq!((model.input_precision, model.derived.len()), (Precision::F64, 0));

    assert_eq!(Model::load(recorded("float32.json")).unwrap().input_precision, Precision::F32);
    let marks = Model::load(recorded("marks.json")).unwrap();
    assert!(marks.features.iter().any(|feature| feature.missing_values == [-999.0]));
    let encoders = Model::load(recorded("encoders.json")).unwrap();
    assert!(encoders.features.iter().any(|feature| feature.unseen_code.is_some()));
    let has_edges =
        |derived: &Derived| matches!(derived, Derived::Recode(own) if !own.edges.is_empty());
    assert!(encoders.derived.iter().any(has_edges) && !encoders.derived.iter().all(has_edges));
}

/// One-hot bins of a scaled column, and a tree that asks for the middle one, from 10 up to 30.
const BINNED: &str = r#"{"format":"treeforge-scikit-learn","version":2,"library_version":"1.9.1",
  "estimator":"Pipeline","n_features":1,"feature_names":["age"],"dtypes":["float64"],
  "steps":[{"name":"scale","kind":"StandardScaler","centre":[20],"scale":[2]},
    {"name":"bin","kind":"KBinsDiscretizer","edges":[[-9,-5,5,9]],"encode":"onehot-dense"}],
  "inner":{"version":2,"library_version":"1.9.1","estimator":"DecisionTreeRegressor","n_features":3,
    "n_outputs":1,"trees":[{"children_left":[1,-1,-1],"children_right":[2,-1,-1],"feature":[1,-2,-2],
    "threshold":[0.5,-2,-2],"missing_go_to_left":[0,0,0],"value":[2,1,3],"n_node_samples":[2,1,1],
    "weighted_n_node_samples":[2,1,1],"impurity":[1,0,0]}]}}"#;

#[test]
fn show_and_explain_speak_in_the_raw_columns_units() {
    let scratch = Scratch::new();
    scratch.write("model.json", BINNED);
    scratch.write("rows.csv", "age\n25\n");
    let shown = scratch.treeforge("show model.json").succeeds().stdout;
    assert!(shown.contains("age is [10, 30)"), "{shown}");
    let explained = scratch.treeforge("explain model.json rows.csv --row 1").succeeds().stdout;
    assert!(explained.contains("age is [10, 30)") && explained.contains("age = 25"), "{explained}");
}

#[test]
fn a_scaled_threshold_is_written_short_unless_the_row_would_contradict_it() {
    // The tree parts the ages 21 and 22, each scaled and rounded to an `f32`.
    let threshold = f64::from(1.0_f32 / 3.0).midpoint((2.0_f32 / 3.0).into()) + 1e-8;
    let binner = BINNED.lines().nth(3).unwrap();
    let scaled = BINNED
        .replace(binner, "{\"name\":\"rest\",\"kind\":\"passthrough\"}],")
        .replace("\"scale\":[2]", "\"scale\":[3]")
        .replace("\"n_features\":3", "\"n_features\":1")
        .replace("\"feature\":[1,", "\"feature\":[0,")
        .replace("0.5,", &format!("{threshold},"));
    let scratch = Scratch::new();
    scratch.write("pipeline.json", scaled);
    scratch.treeforge("import pipeline.json -o model.json").succeeds();
    scratch.write("rows.csv", "age\n21.5\n21.50000001\n");
    let shown = scratch.treeforge("show model.json").succeeds().stdout;
    assert!(shown.contains("age ≤ 21.5 ") || shown.contains("age ≤ 21.5,"), "{shown}");
    assert!(!shown.contains("21.50"), "{shown}");
    let explained = |row| {
        scratch.treeforge(&format!("explain model.json rows.csv --row {row}")).succeeds().stdout
    };
    assert!(explained(1).contains("age ≤ 21.5 "), "{}", explained(1));
    assert!(explained(2).contains("age < 21.500000089"), "{}", explained(2));
}

#[test]
fn what_cannot_be_folded_is_refused_by_name() {
    let error = Model::from_bytes(BINNED.replace("StandardScaler", "PCA").as_bytes()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unsupported);
    assert!(error.to_string().contains(r#"step "scale" ("PCA")"#), "{error}");

    // Each pair has one length, so that the file stays sound.
    for (file, old, new, message) in [
        ("onnx-usual.onnx", "Imputer", "Sigmoid", "operator \"Sigmoid\": it cannot be folded"),
        ("onnx-xgboost-poisson.onnx", "Exp", "Cos", "operator \"Cos\""),
        ("onnx-xgboost-binary.onnx", "LOGISTIC", "LOGISTIK", "post_transform \"LOGISTIK\""),
        ("onnx-modes.onnx", "AVERAGE", "MAXIMUM", "aggregate_function \"MAXIMUM\""),
    ] {
        let mut bytes = fs::read(recorded(file)).unwrap();
        while let Some(at) = bytes.windows(old.len()).position(|own| own == old.as_bytes()) {
            bytes[at..][..new.len()].copy_from_slice(new.as_bytes());
        }
        let error = Model::from_bytes(&bytes).unwrap_err();
        assert!(
            error.kind() == ErrorKind::Unsupported && error.to_string().contains(message),
            "{error}"
        );
    }
}

#[test]
fn damaged_files_give_an_error_or_a_model() {
    let rng = &mut fastrand::Rng::with_seed(0);
    for name in [
        "onnx-usual.onnx",
        "onnx-bins.onnx",
        "onnx-modes.onnx",
        "onnx-ensemble-float32.onnx",
        "marks.json",
    ] {
        let whole = fs::read(recorded(name)).unwrap();
        for _ in 0..100 {
            assert!(
                Model::from_bytes(&whole[..rng.usize(..whole.len() * 9 / 10)]).is_err(),
                "{name}"
            );
            let mut changed = whole.clone();
            changed[rng.usize(..whole.len())] =
                rng.choice([0, 1, 2, b'0', b'9', 0x7f, 0xff]).unwrap();
            if let Ok(model) = Model::from_bytes(&changed) {
                model.predict(&vec![1.0; model.features.len()]);
            }
        }
    }
}

#[test]
fn a_graph_that_doubles_a_tensor_again_and_again_is_refused() {
    let field = |tag: u8, body: &[u8]| {
        let length = [body.len() as u8 | 0x80, (body.len() >> 7) as u8];
        [&[tag << 3 | 2], &length[..], body].concat()
    };
    let axis = field(5, &[&field(1, b"axis")[..], &[0x18, 1]].concat());
    let double =
        [field(1, b"x"), field(1, b"x"), field(2, b"x"), field(4, b"Concat"), axis].concat();
    let shape = field(2, &[field(1, &[]), field(1, &[0x08, 1])].concat());
    let input = [field(1, b"x"), field(2, &field(1, &[&[0x08, 11], &shape[..]].concat()))].concat();
    let graph = [field(1, &double).repeat(60), field(11, &input)].concat();
    let error = Model::from_bytes(&[&[0x08, 8], &field(7, &graph)[..]].concat()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Limit, "{error}");
}

#[test]
fn a_threshold_is_obeyed_by_the_commands() {
    let scratch = Scratch::new();
    fs::copy(recorded("onnx-xgboost-binary.onnx"), scratch.path("model.onnx")).unwrap();
    scratch.write("rows.csv", "a,b,c\n40,0,1\n");
    for (threshold, class) in [("0.01", "1"), ("0.99", "0")] {
        scratch
            .treeforge(&format!("import model.onnx --threshold {threshold} -o model.json"))
            .succeeds();
        let printed = scratch.treeforge("predict model.json rows.csv").succeeds().stdout;
        assert_eq!(printed.lines().nth(1), Some(class));
        let facts = scratch.treeforge("inspect model.json").succeeds().stdout;
        assert!(facts.contains(&format!("from a probability of {threshold}")), "{facts}");
    }
}
