//! scikit-learn's rules, on small exports written out here.

use crate::{assert_each_refused, edited, import};

const BOOSTED: &str = r#"{"format": "treeforge-scikit-learn", "version": 1,
  "library_version": "1.9.1", "estimator": "GradientBoostingClassifier",
  "n_features": 2, "n_outputs": 1, "classes": [["no", "yes"]],
  "loss": "log_loss", "learning_rate": 0.5, "baseline": [1],
  "init": "DummyClassifier", "init_strategy": "prior",
  "trees": [{"children_left": [1, -1, -1], "children_right": [2, -1, -1], "feature": [1, -2, -2],
    "threshold": ["inf", -2, -2], "missing_go_to_left": [0, 0, 0], "value": [0, -2, -4],
    "n_node_samples": [3, 2, 1], "weighted_n_node_samples": [3, 2, 1], "impurity": [1, 0, 0]}]}"#;

const BINNED: &str = r#"{"format": "treeforge-scikit-learn", "version": 1,
  "library_version": "1.9.1", "estimator": "HistGradientBoostingClassifier",
  "n_features": 2, "n_outputs": 1, "classes": [["no", "yes"]], "loss": "log_loss", "baseline": [1],
  "is_categorical": [false, true], "categories": [["1", "3"]],
  "trees": [{"is_leaf": [0, 1, 1], "left": [1, 0, 0], "right": [2, 0, 0], "feature_idx": [0, 0, 0],
    "num_threshold": [0, 0, 0], "missing_go_to_left": [1, 0, 0], "is_categorical": [1, 0, 0],
    "bitset_idx": [0, 0, 0], "value": [0, -1, 1], "count": [3, 2, 1], "gain": [1, 0, 0],
    "raw_left_cat_bitsets": [2, 0, 0, 0, 0, 0, 0, 0]}]}"#;

#[test]
fn a_raw_score_of_zero_is_the_second_class_only_in_plain_boosting() {
    for (file, class) in [(BOOSTED, 1), (BINNED, 0)] {
        let model = import(file, &[]).model;
        assert_eq!(model.predict_raw(&[0.0, 3.0]), [0.0]);
        assert_eq!(model.predict_classes(&[0.0, 3.0]), [class]);
    }
}

#[test]
fn a_threshold_of_nan_sends_every_number_right() {
    let edits = [("\"inf\"", "\"nan\""), ("_left\": [0,", "_left\": [1,")];
    let model = import(&edited(BOOSTED, &edits), &[]).model;
    let scores = [-3e38, 3e38, f64::NAN].map(|x| model.predict_raw(&[0.0, x])[0]);
    assert_eq!(scores, [-1.0, -1.0, 0.0]);
}

#[test]
fn small_whole_categories_stay_their_own_codes() {
    let model = import(BINNED, &[]).model;
    let inputs = [1.0, 3.0, 0.0, 2.0, 4.0, f64::NAN];
    assert_eq!(inputs.map(|x| model.predict_raw(&[0.0, x])[0]), [2.0, 0.0, 0.0, 0.0, 0.0, 0.0]);

    let large = import(BINNED, &[("\"3\"", "\"3000\"")]);
    assert_eq!([0.0, 1.0].map(|x| large.model.predict_raw(&[0.0, x])[0]), [2.0, 0.0]);
    assert!(large.notes[0].contains("give each as its position"));
}

#[test]
fn exports_that_lack_what_their_estimator_knew_are_not_trusted() {
    let forest = [("GradientBoosting", "RandomForest"), ("[0, -2, -4]", "[1, 0, 1, 0, 0, 1]")];
    let categorical = [("\"inf\"", "\"-inf\"", "node 0: this is a categorical split")];
    assert_each_refused(&edited(BOOSTED, &forest), &categorical);
    assert!(import(BINNED, &[("\"3\"", "\"None\"")]).notes[0].contains("was a gap"));
}

#[test]
fn nonzero_values_must_fit_their_nodes() {
    let nonzero = r#"[1, 1, 1], "value_counts": [1, 1, 1], "value_positions": [0, 1, 0]"#;
    let forest = edited(BOOSTED, &[("GradientBoosting", "RandomForest"), ("[0, -2, -4]", nonzero)]);
    assert_eq!(import(&forest, &[]).model.predict(&[0.0, 0.0]), [0.0, 1.0]);
    assert_each_refused(
        &forest,
        &[
            ("[0, 1, 0]", "[0, 2, 0]", "value_positions must lie below 2"),
            ("counts\": [1,", "counts\": [18446744073709551615,", "value has 3 entries"),
        ],
    );
}

#[test]
fn names_are_kept() {
    let names = r#""feature_names": ["a", "b"], "target_names": ["y"], "loss""#;
    let model = import(BOOSTED, &[("\"loss\"", names)]).model;
    assert_eq!((&*model.features[1].name, &*model.targets[0].name), ("b", "y"));
    assert!(!model.positional && import(BOOSTED, &[]).model.positional);
}

#[test]
fn what_is_not_supported_is_refused_by_name() {
    assert_each_refused(
        BOOSTED,
        &[
            (
                "GradientBoosting",
                "AdaBoost",
                "the estimator \"AdaBoostClassifier\" is not supported",
            ),
            ("log_loss", "FocalLoss", "the loss \"FocalLoss\" is not supported"),
            (
                "DummyClassifier",
                "LogisticRegression",
                "init estimator \"LogisticRegression\" is not",
            ),
            ("prior", "stratified", "its score varies by row"),
            ("1.9.1", "1.3.2", "scikit-learn \"1.3.2\" is not supported, only 1.4 and later"),
            ("\"version\": 1", "\"version\": 3", "version 3, but this Treeforge reads up to 2"),
        ],
    );
}

#[test]
fn damaged_trees_name_the_place() {
    assert_each_refused(
        BOOSTED,
        &[
            ("[2, -1, -1]", "[0, -1, -1]", "tree 0: node 0: its child 0 is reached twice"),
            ("[1, -2, -2]", "[2, -2, -2]", "tree 0: node 0: tests feature 2, but the model has 2"),
            ("[0, -2, -4]", "[0, -2]", "tree 0: value has 2 entries, but needs 3"),
        ],
    );
    assert_each_refused(
        BINNED,
        &[
            ("\"bitset_idx\": [0", "\"bitset_idx\": [1", "tree 0: node 0: there is no set 1"),
            ("[false, true]", "[true, true]", "categories has 1 entries, but needs 2"),
        ],
    );
    let forest = edited(BOOSTED, &[("GradientBoosting", "RandomForest")]);
    assert_each_refused(
        &forest,
        &[("[0, -2, -4]", "[1]", "tree 0: value has 1 entries, but needs 6")],
    );
}
