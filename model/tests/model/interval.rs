//! The rule from a level and a prediction to an interval.

use treeforge_model::{Importer, Model};

use crate::{assert_each_refused, edited};

const MODEL: &str = r#"{
  "format": "treeforge", "version": 2, "input_precision": "f32", "score_precision": "f64",
  "combine": "sum", "link": "identity", "base_scores": [0],
  "features": [{"name": "x", "kind": "numeric"}],
  "targets": [{"name": "y"}],
  "training": {"held_out_errors": [{
    "rows": 19, "predictions": [2, 10], "below": [1, 2], "above": [2, 6],
    "levels": [0.5, 0.9, 0.95], "factors": [0.25, 1.5, 4], "range": [0, "inf"]}]},
  "trees": [{"scores": [0, 1], "feature": [-1], "threshold": [0], "missing_left": [0], "value": [5]}]
}"#;

fn model(edits: &[(&str, &str)]) -> Model {
    Importer::new().read(edited(MODEL, edits).as_bytes()).unwrap().model
}

#[test]
fn ends_follow_the_spread_and_keep_to_the_range() {
    let model = model(&[]);
    let around = |level, prediction| model.intervals(level).unwrap()[0].around(prediction);
    assert_eq!(around(0.9, 6.0), [3.75, 12.0]);
    assert_eq!(around(0.9, 100.0), [97.0, 109.0]);
    assert_eq!(around(0.9, 1.0), [0.0, 4.0]);
    assert_eq!(around(0.9, -1.0), [-1.0, 2.0]);
    // A level that is not listed takes the next that is.
    assert_eq!(around(0.51, 6.0), around(0.9, 6.0));
    assert_eq!(around(0.1, 6.0), [5.625, 7.0]);
    assert_eq!(Model::from_bytes(model.to_json().as_bytes()).unwrap(), model);
}

#[test]
fn whole_numbers_get_whole_ends() {
    let model = model(&[(r#"[0, "inf"]"#, r#"["-inf", 12], "whole_numbers": true"#)]);
    let around = |level, prediction| model.intervals(level).unwrap()[0].around(prediction);
    // Before rounding these are 5.16 and 11.88.
    assert_eq!(around(0.9, 6.5), [5.0, 12.0]);
    assert_eq!(around(0.9, 10.5), [8.0, 12.0]);
    assert_eq!(around(0.5, 1.5), [1.0, 2.0]);
    assert_eq!(around(0.5, -0.5).map(f64::to_bits), [-1.0, 0.0].map(f64::to_bits));
}

#[test]
fn a_level_that_cannot_be_given_is_refused() {
    let refusal = |model: Model, level| model.intervals(level).unwrap_err().to_string();
    let too_high = refusal(model(&[]), 0.96);
    assert!(too_high.contains("at most 0.95") && too_high.contains("19 independent rows"));
    for level in [0.0, 1.0, 90.0, f64::NAN] {
        assert!(refusal(model(&[]), level).contains("between 0 and 1"));
    }
    let part = model(&[(r#""training": {"#, r#""training": {"tree_indices": [0],"#)]);
    assert!(refusal(part, 0.9).contains("merge it"));
    let mut parts = model(&[]).into_parts();
    parts.training.held_out_errors.clear();
    assert!(refusal(Model::new(parts).unwrap(), 0.9).contains("treeforge conformalize"));
}

#[test]
fn damaged_errors_are_refused() {
    assert_each_refused(
        MODEL,
        &[
            ("[2, 10]", "[10, 2]", "must ascend"),
            ("[1, 2]", "[1]", "below"),
            ("[2, 6]", "[2, -6]", "must be positive"),
            ("[2, 6]", "[2, 1e308]", "spreads"),
            ("0.95]", "1]", "must ascend"),
            ("1.5, 4]", "1.5, 1]", "must ascend"),
            (r#"[0, "inf"]"#, "[1, 0]", "is empty"),
            (r#""y"}"#, r#""y", "classes": ["a"]}"#, "a numeric target each"),
        ],
    );
}
