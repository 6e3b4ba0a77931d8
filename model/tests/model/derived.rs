//! Derived columns and hashed categories, on a model that is small enough to follow by eye.

use treeforge_model::Model;
use treeforge_model::text::{Match, category_hash};

use crate::{assert_each_refused, edited};

/// The third colour is known only by the hash of `a`.
const MODEL: &str = r#"{
  "format": "treeforge", "version": 2, "input_precision": "f32", "score_precision": "f64",
  "combine": "sum", "link": "identity", "base_scores": [0],
  "features": [
    {"name": "size", "kind": "numeric"},
    {"name": "colour", "kind": "categorical", "categories": ["red", "green"], "hashes": [3489901818]},
    {"name": "idle", "kind": "numeric"}
  ],
  "derived": [
    {"kind": "cross", "factors": [{"feature": 2, "threshold": 0, "missing_left": 0}], "unlisted": [0]},
    {"kind": "cross", "factors": [{"feature": 1}, {"feature": 0, "threshold": 2.5, "missing_left": true}],
     "unlisted": [9, 3], "keys": [0, 5], "values": [9, 7, 9, 1]}
  ],
  "targets": [{"name": "price"}],
  "trees": [{"scores": [0, 1], "feature": [5, -1, 5, -1, -1], "threshold": [1, 0, 3, 0, 0],
    "missing_left": [0, 0, 0, 0, 0], "value": [0, 1, 0, 3, 7], "weight": [3, 1, 2, 1, 1],
    "impurity": [1, 0, 0, 0, 0]}]
}"#;

#[test]
fn a_cross_gives_its_entry_or_the_unlisted_value() {
    let model = Model::from_bytes(MODEL.as_bytes()).unwrap();
    let nan = f64::NAN;
    let cases = [
        (2.5, 0.0, 7.0),
        (nan, 0.0, 7.0),
        (2.6, 0.0, 3.0),
        (2.6, 2.0, 1.0),
        (2.6, 3.0, 3.0),
        (0.0, nan, 3.0),
    ];
    for (size, colour, price) in cases {
        assert_eq!(model.predict(&[size, colour, 0.0]), [price], "{size}, {colour}");
    }
    assert_eq!(model.used_features(), [true, true, false]);
    assert_eq!(model.importances(), [0.0, 1.0, 0.0]);
}

#[test]
fn a_hash_matches_the_text_as_it_is_or_trimmed() {
    let find =
        |model: &str, text| Model::from_bytes(model.as_bytes()).unwrap().vocabulary(1).find(text);
    let found = ["a", " a\t", "A", "RED", ""].map(|text| find(MODEL, text));
    let expected =
        [Match::Exact(2), Match::Exact(2), Match::Unseen, Match::Respelled(0), Match::Missing];
    assert_eq!(found, expected);
    for text in ["NA", "", "RED", " red"] {
        let model = edited(MODEL, &[("3489901818", &category_hash(text).to_string())]);
        assert_eq!(find(&model, text), Match::Exact(2), "{text:?}");
    }
}

#[test]
fn parts_that_do_not_fit_are_refused() {
    assert_each_refused(
        MODEL,
        &[
            (r#""cross""#, r#""square""#, "derived 0: there is no kind"),
            (r#"{"feature": 1}"#, r#"{"feature": 3}"#, "derived 1: reads feature 3"),
            (r#"{"feature": 1}"#, r#"{"feature": 0}"#, "does not list categories"),
            (r#""threshold": 2.5"#, r#""set": [1]"#, "numeric feature"),
            ("[0, 5]", "[0, 6]", "below the number of combinations"),
            ("[0, 5]", "[5, 0]", "keys must ascend"),
            ("[9, 7, 9, 1]", "[9, 7, 9]", "needs 2 values for each key"),
            ("[9, 7, 9, 1]", "[9, 7, 9, 256]", "from 0 to 255"),
            (r#""unlisted": [0]"#, r#""unlisted": []"#, "needs a factor and a column"),
            ("[5, -1,", "[6, -1,", "tests feature 6"),
            ("[3489901818]", "[2, 1]", "hashes must ascend"),
            (r#""green""#, r#""a""#, "both by name and by hash"),
            (r#"{"feature": 1},"#, &r#"{"feature": 1},"#.repeat(40), "2^64 combinations"),
        ],
    );
}
