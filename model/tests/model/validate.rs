//! The checks on what a well-formed model says.

use treeforge_model::limits::{MAX_DEPTH, MAX_FEATURES, MAX_SCORES};
use treeforge_model::{Feature, Model, ModelParts, Node, PruningStep, Side, Split, TreeBuilder};

use crate::format::MODEL;
use crate::{assert_each_refused, edited, import};

#[test]
fn faulty_features_are_refused() {
    assert_each_refused(
        MODEL,
        &[
            ("\"colour\"", "\"size\"", "the feature name \"size\" is used twice"),
            ("\"green\"", "\"red\"", "feature \"colour\": the category name \"red\" is used twice"),
            ("\"categorical\"", "\"numeric\"", "feature \"colour\": is numeric but has categories"),
            ("[1, \"inf\"]", "[1, 0]", "feature \"size\": its range, 1 to 0, is empty"),
        ],
    );
}

#[test]
fn faulty_outputs_are_refused() {
    assert_each_refused(
        MODEL,
        &[
            (r#"{"name": "price"}"#, "", "the model has no targets"),
            (r#""price"}"#, r#""a"}, {"name": "a"}"#, "the target name \"a\" is used twice"),
            (r#""price"}"#, r#""a"}, {"name": "b"}"#, "need 2 base scores, but there are 1"),
            (r#""price"}"#, r#""a"}, {"name": "b", "classes": ["x"]}"#, "every target has classes"),
            (r#""price""#, r#""a", "classes": ["x", "x"]"#, "the class name \"x\" is used twice"),
            (
                r#""price""#,
                r#""a", "cutoff": 0"#,
                "target \"a\": a cutoff needs exactly two classes",
            ),
            ("[0],", "[\"inf\"],", "base score: inf is not finite"),
            ("\"identity\"", r#"{"sigmoid": {"scale": 0}}"#, "scale must be positive"),
        ],
    );
    let two_targets =
        edited(MODEL, &[("[0],", "[0, 0],"), (r#""price"}"#, r#""a"}, {"name": "b"}"#)]);
    assert_each_refused(
        &two_targets,
        &[("identity", "softmax", "softmax needs exactly one target")],
    );
    let classifier = edited(MODEL, &[("\"price\"", r#""a", "classes": ["x"]"#)]);
    assert_each_refused(&classifier, &[("identity", "sorted", "scores cannot be sorted")]);
    assert_each_refused(
        &edited(MODEL, &[("f64", "f32")]),
        &[
            ("[5, 1,", "[5, 0.1,", "tree 0: node 1: value: 0.1 is not an f32"),
            (
                "\"identity\"",
                r#"{"sigmoid": {"scale": 0.1}}"#,
                "the sigmoid's scale: 0.1 is not an f32",
            ),
        ],
    );
}

#[test]
fn faulty_trees_are_refused() {
    assert_each_refused(
        MODEL,
        &[
            ("[0, 1]", "[1, 2]", "tree 0: adds to scores 1..2, but the model has 1"),
            ("[0, -1, 1", "[2, -1, 1", "tree 0: node 0: tests feature 2, but the model has 2"),
            ("[0, -1, 1", "[0, -1, 0", "node 2: tests the numeric feature \"size\" against a set"),
            ("2.5", "NaN", "tree 0: node 0: the threshold is NaN"),
            ("[0, 2]]", "[2, 0]]", "node 2: category codes must ascend"),
            ("[0, 2]]", "[0, 3]]", "node 2: category code 3 of \"colour\" is not below 3"),
            ("6, 8]", "6, 1e999]", "node 4: value: inf is not finite"),
            ("6, 8]", "6, 8], \"weight\": [1, 1, -1, 1, 1]", "node 2: the weight -1 is negative"),
            ("6, 8]", "6, 8], \"impurity\": [1, 1, 1, NaN, 1]", "node 3: the impurity is NaN"),
        ],
    );
    assert_each_refused(
        &edited(MODEL, &[("[0],", "[1e308],")]),
        &[("6, 8]", "6, 1e308]", "overflow")],
    );
    let sparse = edited(
        MODEL,
        &[
            ("[0],", "[0, 0, 0, 0, 0],"),
            ("\"price\"", r#""y", "classes": ["a", "b", "c", "d", "e"]"#),
            (
                "[0, 1]",
                r#"[0, 5], "value_count": [0, 2, 0, 1, 2], "value_position": [0, 4, 3, 1, 2]"#,
            ),
        ],
    );
    assert_eq!(import(&sparse, &[]).model.predict(&[0.0, 0.0]), [5.0, 0.0, 0.0, 0.0, 1.0]);
    assert_each_refused(
        &sparse,
        &[
            ("[0, 4, 3", "[0, 5, 3", "node 1: value positions must ascend below 5"),
            ("3, 1, 2]", "3, 2, 2]", "node 4: value positions must ascend"),
            ("[0, 2, 0, 1", "[4294967295, 2, 0, 1", "value_position has 5 entries, but needs"),
        ],
    );
}

#[test]
fn faulty_parts_are_refused() {
    let refusal = |change: &dyn Fn(&mut ModelParts)| {
        let mut parts = import(MODEL, &[]).model.into_parts();
        change(&mut parts);
        Model::new(parts).unwrap_err().to_string()
    };
    let names = |count: usize| (0..count).map(|k| k.to_string()).collect();
    let step = PruningStep { alpha: 0.0, leaves: 1, error: f64::NAN, standard_error: 0.0 };
    assert_eq!(refusal(&|parts| parts.features.clear()), "the model has no features");
    assert_eq!(refusal(&|parts| parts.trees.clear()), "the model has no trees");
    assert!(refusal(&|parts| parts.training.pruning_curve.push(step)).contains("pruning curve"));
    let wide = refusal(&|parts| parts.features.resize(MAX_FEATURES + 1, Feature::numeric("")));
    assert_eq!(wide, "the model has more than 1048576 features");
    let many = refusal(&|parts| parts.targets[0].classes = names(MAX_SCORES + 1));
    assert_eq!(many, "the model has more than 65536 classes or targets");
    let cutoff = refusal(&|parts| {
        (parts.targets[0].classes, parts.targets[0].cutoff) = (names(2), Some(f64::NAN));
    });
    assert_eq!(cutoff, "target \"price\": the cutoff NaN is not finite");
}

#[test]
fn a_tree_that_is_empty_or_too_deep_is_refused() {
    assert_eq!(TreeBuilder::new(0..1).finish().unwrap_err().to_string(), "has no nodes");
    let mut builder = TreeBuilder::new(0..1);
    for _ in 0..=MAX_DEPTH {
        builder.push(Node::split(Split::at_most(0, 0.0, Side::Left)), &[0.0]);
        builder.push(Node::leaf(), &[0.0]);
    }
    builder.push(Node::leaf(), &[0.0]);
    assert_eq!(builder.finish().unwrap_err().to_string(), "is more than 1048576 splits deep");
}
