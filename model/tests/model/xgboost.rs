//! XGBoost's rules, on small files written out here.

use treeforge_model::{Importer, Model, Naming};

use crate::{assert_each_refused, assert_refused, edited, import};

const TREE: &str = r#"{"tree_param": {"num_nodes": "3", "size_leaf_vector": "1"},
  "left_children": [1, -1, -1], "right_children": [2, -1, -1], "split_indices": [0, 0, 0],
  "split_conditions": [0.3, 1, 2], "default_left": [1, 0, 0],
  "sum_hessian": [4, 3, 1], "loss_changes": [6, 0, 0]}"#;

/// A model of copies of [`TREE`], which add to these outputs.
pub(crate) fn file(outputs: &[usize]) -> String {
    let trees = vec![TREE; outputs.len()].join(",");
    format!(
        r#"{{"version": [3, 2, 0], "learner": {{"attributes": {{}},
        "objective": {{"name": "reg:squarederror"}},
        "learner_model_param": {{"base_score": "0", "num_class": "0", "num_feature": "1"}},
        "gradient_booster": {{"name": "gbtree", "model": {{"gbtree_model_param": {{}},
        "tree_info": {outputs:?}, "trees": [{trees}]}}}}}}}}"#
    )
}

fn stump(edits: &[(&str, &str)]) -> Model {
    import(&file(&[0]), edits).model
}

pub(crate) const SET: (&str, &str) = (
    "\"default_left\"",
    r#""split_type": [1, 0, 0], "categories_nodes": [0], "categories_segments": [0],
    "categories_sizes": [2], "categories": [0, 70], "default_left""#,
);

#[test]
fn a_split_is_strict_and_rounds_its_input_to_f32() {
    let model = stump(&[]);
    let below = f64::from(0.3_f32.next_down());
    assert_eq!([0.3, below, f64::NAN].map(|x| model.predict(&[x])[0]), [2.0, 1.0, 1.0]);
    for (bound, expected) in [("-Infinity", [2.0, 2.0, 1.0]), ("Infinity", [1.0, 2.0, 1.0])] {
        let model = stump(&[("0.3", bound)]);
        assert_eq!(
            [f64::NEG_INFINITY, f64::INFINITY, f64::NAN].map(|x| model.predict(&[x])[0]),
            expected
        );
    }
}

#[test]
fn decimals_are_rounded_once() {
    assert_ne!(7.038531e-26_f64 as f32, 7.038531e-26_f32);
    let model = stump(&[("0.3, 1,", "0.3, 7.038531e-26,")]);
    assert_eq!(model.predict(&[0.0]), [f64::from(7.038531e-26_f32)]);
}

#[test]
fn members_of_a_set_go_right() {
    let model = stump(&[SET, ("0.3", "NaN")]);
    let inputs = [0.0, 0.9, 70.0, 1.0, -0.5, 1e9, f64::NAN];
    assert_eq!(inputs.map(|x| model.predict(&[x])[0]), [2.0, 2.0, 2.0, 1.0, 1.0, 1.0, 1.0]);
}

#[test]
fn a_logistic_base_score_is_a_probability() {
    let logistic = ("reg:squarederror", "binary:logistic");
    let model = stump(&[logistic, ("\"0\"", "\"2E-1\""), ("0.3, 1,", "0.3, 0,")]);
    assert!((model.predict(&[0.0])[1] - 0.2).abs() < 3e-8);

    // XGBClassifier needs an f32 probability above one half.
    let model = stump(&[logistic, ("\"0\"", "\"5E-1\""), ("1, 2]", "8e-8, 1e-7]")]);
    assert_eq!([0.0, 1.0].map(|x| model.predict_classes(&[x])[0]), [0, 1]);
}

#[test]
fn every_spelling_of_the_base_score_loads() {
    let classes =
        [("reg:squarederror", "multi:softprob"), ("num_class\": \"0", "num_class\": \"2")];
    let text = edited(&file(&[0, 1]), &classes);
    for spelling in ["\"5E-1\"", "\"[5E-1]\"", "0.5", "[0.5]"] {
        assert_eq!(import(&text, &[("\"0\"", spelling)]).model.base_scores, [0.5, 0.5]);
    }
    assert_eq!(import(&text, &[("\"0\"", "\"[5E-1,-2E0]\"")]).model.base_scores, [0.5, -2.0]);
    assert_each_refused(&text, &[("\"0\"", "\"[1,2,3]\"", "base_score: the list has 3 entries")]);
}

#[test]
fn early_stopping_keeps_the_best_iteration_and_says_so() {
    let text = edited(&file(&[0, 0, 0]), &[("{}", r#"{"best_iteration": "1"}"#)]);
    let best = import(&text, &[]);
    assert_eq!(best.model.predict(&[0.0]), [2.0]);
    assert!(best.notes[0].contains("the first 2 of 3 trees"), "{:?}", best.notes);

    let all = Importer::new().all_trees(true).read(text.as_bytes()).unwrap();
    assert_eq!((all.model.predict(&[0.0]), all.notes), (vec![3.0], vec![]));
    let chosen = Importer::new().all_trees(false).read(text.as_bytes()).unwrap();
    assert_eq!((&chosen.model, chosen.notes), (&best.model, vec![]));
    let too_late = Importer::new().all_trees(true).read(best.model.to_json().as_bytes());
    assert!(too_late.unwrap_err().to_string().contains("needs XGBoost's own file"));
    assert!(import(&text, &[("\"1\"", "\"2\"")]).notes.is_empty());
}

#[test]
fn gains_and_covers_become_node_statistics() {
    let model = stump(&[]);
    let root = &model.trees[0].nodes()[0];
    assert_eq!((root.weight, root.impurity, model.trees[0].value(0)), (4.0, 1.5, vec![1.25]));
}

#[test]
fn an_old_classifiers_labels_are_restored() {
    let wrapper = r#"{"scikit_learn": "{\"missing\": NaN, \"classes_\": [\"no\", \"yes\"]}"}"#;
    let model = stump(&[("{}", wrapper), ("reg:squarederror", "binary:hinge")]);
    assert_eq!(model.targets[0].classes, ["no", "yes"]);
}

#[test]
fn an_old_wrappers_missing_value_is_kept() {
    let model = stump(&[("{}", r#"{"scikit_learn": "{\"missing\": 7}"}"#)]);
    assert_eq!([7.0, 8.0].map(|x| model.predict(&[x])[0]), [1.0, 2.0]);
}

#[test]
fn vector_leaves_must_all_be_in_the_file() {
    let text = edited(
        &file(&[0]),
        &[
            ("num_class\": \"0", "num_target\": \"2"),
            ("vector\": \"1\"}", "vector\": \"2\"}, \"leaf_weights\": [1, 2, 3, 4]"),
            ("[2, -1, -1]", "[2, 1, 0]"),
        ],
    );
    assert_eq!(import(&text, &[]).model.predict(&[0.0]), [3.0, 4.0]);
    assert_each_refused(
        &text,
        &[
            ("[2, 1, 0]", "[2, 2, 0]", "tree 0: node 1: leaf_weights has no leaf 2"),
            ("[1, -1, -1]", "[1, 1, 1]", "tree 0: 0 leaves are too few for 3 nodes"),
        ],
    );
}

#[test]
fn category_names_that_xgboost_damaged_are_not_used() {
    let cats =
        r#""cats": {"enc": [{"offsets": [0, 2, 3], "values": [-61, -74, 120]}]}, "tree_info""#;
    let damaged = import(&file(&[0]), &[SET, ("\"tree_info\"", cats)]);
    assert!(damaged.model.features[0].categories.is_empty());
    assert_eq!(damaged.model.features[0].naming, Naming::Unknown);
    assert!(damaged.notes[0].contains(r#"left "öx", "?" for"#), "{:?}", damaged.notes);
    let whole = stump(&[SET, ("\"tree_info\"", cats), ("3, 2, 0", "3, 4, 1")]);
    assert_eq!(whole.features[0].categories, ["ö", "x"]);
}

#[test]
fn unsigned_categories_are_not_taken_for_negative_ones() {
    for (kind, name) in [(11, "-5536"), (12, "60000"), (14, "4294961760")] {
        let cats =
            format!(r#""cats": {{"enc": [{{"type": {kind}, "values": [-5536]}}]}}, "tree_info""#);
        assert_eq!(stump(&[SET, ("\"tree_info\"", &cats)]).features[0].categories, [name]);
    }
}

#[test]
fn what_is_not_supported_is_refused_by_name() {
    assert_each_refused(
        &file(&[0]),
        &[
            ("\"gbtree\"", "\"gblinear\"", "the XGBoost booster \"gblinear\" is not supported"),
            ("squarederror", "expectileerror", "objective \"reg:expectileerror\" is not supported"),
        ],
    );
}

#[test]
fn damaged_trees_name_the_place() {
    assert_each_refused(
        &file(&[0]),
        &[
            ("[1, -1, -1]", "[0, -1, -1]", "tree 0: node 0: its child 0 is reached twice"),
            ("[1, -1, -1]", "[2, -1, -1]", "tree 0: node 0: its child 2 is reached twice"),
            ("[1, -1, -1]", "[3, -1, -1]", "tree 0: node 0: its child 3 is not among the 3 nodes"),
            ("[1, -1, -1]", "[1, -1, 1]", "tree 0: node 2: its child -1 is not among"),
            ("[0, 0, 0]", "[1, 0, 0]", "tree 0: node 0: tests feature 1, but the model has 1"),
            ("[0.3, 1, 2]", "[0.3, 1]", "tree 0: split_conditions has 2 entries, but needs 3"),
            ("[0.3, 1, 2]", "[0.3, 1, NaN]", "tree 0: node 2: its value is not finite"),
            ("0.3", "NaN", "tree 0: node 0: the threshold is NaN"),
            ("\"3\"", "\"9999999999\"", "tree 0: left_children has 3 entries"),
            (
                "vector\": \"1",
                "vector\": \"9999999999",
                "tree 0: its leaves hold 9999999999 values",
            ),
            ("[0], \"trees", "[1], \"trees", "tree 0: tree_info gives it output 1"),
            ("feature\": \"1", "feature\": \"1000000", "claims 1000000 unnamed features"),
            ("class\": \"0", "class\": \"9999999999", "more than 65536 classes"),
        ],
    );
    assert_each_refused(
        &edited(&file(&[0]), &[SET]),
        &[
            (
                "sizes\": [2]",
                "sizes\": [3]",
                "tree 0: node 0: its categories overlap another's or are out",
            ),
            ("nodes\": [0]", "nodes\": [1]", "tree 0: node 0: has no categories"),
            ("nodes\": [0]", "nodes\": [3]", "categories_nodes lists node 3"),
            ("70]", "16777216]", "category code 16777216"),
        ],
    );
}

#[test]
fn ubjson_lengths_reserve_nothing() {
    assert_refused(
        b"{i\x01a[$d#L\x7f\xff\xff\xff\xff\xff\xff\xff",
        "byte 17: the file is cut short",
    );
    assert_refused(
        b"{i\x01a[#L\x7f\xff\xff\xff\xff\xff\xff\xffZ",
        "byte 16: the file is cut short",
    );
    assert_refused(b"{i\x01a[$Z#l\x7f\xff\xff\xff}", "byte 7: unexpected type marker 0x5a");
    assert_refused(b"{i\xffa", "byte 3: length: expected a whole number from 0 up");
    assert_refused([&b"{i\x01a"[..], &[b'['; 100_000]].concat(), "levels of nesting");
}
