//! Treeforge's own file format.

use fastrand::Rng;
use treeforge_model::text::Match;
use treeforge_model::{Model, Test, Tree};

use crate::random::{self, bits};
use crate::{assert_each_refused, assert_refused, edited, import};

pub(crate) const MODEL: &str = r#"{
  "format": "treeforge", "version": 1,
  "input_precision": "f32", "score_precision": "f64", "combine": "sum", "link": "identity",
  "base_scores": [0],
  "features": [
    {"name": "size", "kind": "numeric", "range": [1, "inf"]},
    {"name": "colour", "kind": "categorical", "categories": ["red", "green", "blue"]}
  ],
  "targets": [{"name": "price"}],
  "trees": [{
    "scores": [0, 1], "feature": [0, -1, 1, -1, -1], "threshold": [2.5, 0, 0, 0, 0],
    "missing_left": [1, 0, 0, 0, 0], "sets": [[2, [0, 2]]], "value": [5, 1, 7, 6, 8]
  }]
}"#;

/// Every float of the trees, since equality does not tell the zeros apart.
fn floats(model: &Model) -> Vec<u64> {
    let of_node = |tree: &Tree, at: usize| {
        let node = &tree.nodes()[at];
        let threshold = node.split.as_ref().and_then(|split| match split.test {
            Test::AtMost(threshold) | Test::AtMostNonzero(threshold) => Some(threshold),
            Test::OneOf(_) => None,
        });
        bits(&[tree.value(at), vec![node.weight], threshold.into_iter().collect()].concat())
    };
    let of_tree = |tree| (0..Tree::nodes(tree).len()).flat_map(move |at| of_node(tree, at));
    model.trees.iter().flat_map(of_tree).collect()
}

#[test]
fn random_models_round_trip_bit_for_bit() {
    let rng = &mut Rng::with_seed(4);
    for _ in 0..400 {
        let model = random::model(rng);
        let json = model.to_json();
        serde_json::from_str::<serde_json::Value>(&json).expect("strict JSON");
        let reread = Model::from_bytes(json.as_bytes()).unwrap();
        assert!(reread == model && floats(&reread) == floats(&model), "{json}");
        assert_eq!(reread.to_json(), json);
    }
}

#[test]
fn a_very_deep_tree_round_trips() {
    let model = random::chain(50_000, 2);
    assert!(Model::from_bytes(model.to_json().as_bytes()).unwrap() == model);
}

#[test]
fn a_file_written_by_hand_predicts_as_documented() {
    let model = import(MODEL, &[]).model;
    let rows = [[2.5, 0.0], [f64::NAN, 1.0], [3.0, 2.9], [3.0, 1.0], [3.0, 3.0], [3.0, -0.5]];
    assert_eq!(rows.map(|row| model.predict(&row)[0]), [1.0, 1.0, 6.0, 8.0, 8.0, 8.0]);
    for (threshold, x, value) in [("\"inf\"", f64::INFINITY, 1.0), ("\"-inf\"", -3e38, 6.0)] {
        assert_eq!(import(MODEL, &[("2.5", threshold)]).model.predict(&[x, 0.0]), [value]);
    }
}

#[test]
fn a_forest_averages_probabilities_and_does_not_vote() {
    let leaf = |b: f64| {
        let arrays = r#""scores": [0, 2], "feature": [-1], "threshold": [0], "missing_left": [0]"#;
        format!(r#"{{{arrays}, "value": [{}, {b}]}}"#, 1.0 - b)
    };
    let head = &MODEL[..MODEL.find("\"trees\"").unwrap()];
    let text = format!(r#"{head}"trees": [{}]}}"#, [0.6, 0.6, 0.0].map(leaf).join(","));
    let edits =
        [("sum", "mean"), ("[0]", "[0, 0]"), ("\"price\"", r#""y", "classes": ["A", "B"]"#)];
    let model = import(&text, &edits).model;
    assert!((model.predict(&[0.0, 0.0])[1] - 0.4).abs() < 1e-15);
    assert_eq!(model.predict_classes(&[0.0, 0.0]), [0]);
}

#[test]
fn version_1_keeps_its_marks_for_a_missing_value_and_its_bits() {
    let training = r#""training": {"parameters": {"na": ["-999", "none"], "seed": 0}}, "targets""#;
    let model = Model::from_bytes(edited(MODEL, &[("\"targets\"", training)]).as_bytes()).unwrap();
    assert_eq!(model.missing_marks, ["-999", "none"]);
    assert_eq!(Vec::from_iter(model.training.parameters.keys()), ["seed"]);
    assert_eq!(model.vocabulary(1).find("none"), Match::Missing);
    // As a number, a mark was never missing in version 1.
    assert_eq!(model.features[0].input(-999.0, model.input_precision), -999.0);
    assert_eq!(Model::from_bytes(model.to_json().as_bytes()), Ok(model));
}

#[test]
fn a_newer_version_says_so_whatever_else_has_changed() {
    let newer =
        edited(MODEL, &[("\"version\": 1", "\"oblique\": [], \"version\": 3"), ("sum", "vote")]);
    assert_refused(newer, "version 3, which is newer than this Treeforge reads (2); upgrade");
}

#[test]
fn malformed_json_names_the_place() {
    assert_each_refused(
        MODEL,
        &[
            ("\"version\": 1,", "\"version\": 1", "line 3, column 3: expected `,` or `}`"),
            ("\"link\":", "\"link\"", "expected `:`"),
            ("\"link\"", "link", "expected a string"),
            ("\"identity\"", "", "expected a value"),
            ("\"red\"", r#""r\ed""#, "line 7, column 68: expected a string with valid escapes"),
            ("}]\n}", "}]\n}}", "expected the end of the file"),
            ("}]\n}", "}]", "line 13, column 5: the file is cut short"),
            ("[0],", &"[".repeat(100_000), "at most 64 levels of nesting"),
            ("5, 1, 7", "5, 1 7", "tree 0: value: entry 2 is not well separated"),
            ("6, 8]", "6, 8,]", "tree 0: value: entry 5 is not well separated"),
            ("5, 1, 7", "5, 1, 7é", "tree 0: value: entry 2: \"7é\" is not a number"),
            ("5, 1, 7", "5, -, 7", "tree 0: value: entry 1: \"-\" is not a number"),
        ],
    );
    assert_refused(b"{\"format\": \"\xe9\"}", "invalid utf-8 sequence of 1 bytes from index 12");
}

#[test]
fn malformed_fields_name_the_place() {
    assert_each_refused(
        MODEL,
        &[
            ("\"treeforge\"", "\"other\"", "the format is \"other\""),
            ("\"version\": 1", "\"version\": 0", "no format version 0"),
            ("\"link\"", "\"lnik\"", "unknown field \"lnik\""),
            ("\"link\"", "\"combine\"", "combine is repeated"),
            ("\"combine\": \"sum\",", "", "combine is missing"),
            ("\"sum\"", "\"vote\"", "combine: \"vote\" is not one of sum, mean, mean_in_link"),
            ("\"sum\"", r#""\u001b[2J""#, r#"combine: "\u{1b}[2J" is not"#),
            ("\"categories\"", "\"levels\"", "feature 1: unknown field \"levels\""),
            ("\"sets\"", "\"set\"", "tree 0: unknown field \"set\""),
            ("[0, 1]", "[1, 1]", "tree 0: scores 1..1 is empty"),
            ("[0, 1]", "[0, 4000000000]", "out of range"),
            ("[0, 1]", "[0, 9]", "tree 0: value_count is missing"),
            ("[2.5, 0,", "[2.5,", "tree 0: threshold has 4 entries, but needs 5"),
            ("6, 8]", "6]", "tree 0: value has 4 entries, but needs 5"),
            ("[1, 0, 0", "[1, 2, 0", "tree 0: missing_left: entry 1: \"2\" is not 0 or 1"),
            ("[0, -1, 1", "[0, -2, 1", "tree 0: node 1: the feature -2 is neither"),
            ("[0, -1, 1", "[0, -1, 1.5", "tree 0: feature: entry 2: \"1.5\" is not a whole number"),
            ("[0, -1, 1", "[0, 0, 1", "tree 0: node 1 is a split that lacks a child"),
            ("[0, -1, 1", "[-1, -1, 1", "tree 0: node 1 follows the tree's last leaf"),
            ("[[2,", "[[3,", "tree 0: node 3: sets and zero_is_missing must list distinct splits"),
            ("[[2,", "[[2, 2,", "tree 0: sets: entry 0: expected a node and a list of codes"),
        ],
    );
}
