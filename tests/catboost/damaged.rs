//! Files that are damaged, or hold what cannot be reproduced.

use std::fs;

use fastrand::Rng;
use treeforge_model::{ErrorKind, Evaluator, Model};

use super::cases::fixture;

#[test]
fn a_file_cut_short_says_so() {
    for name in ["combinations.cbm", "depthwise.json"] {
        let bytes = fs::read(fixture(name)).unwrap();
        for end in (4..bytes.len() - 1).step_by(397) {
            let message = Model::from_bytes(&bytes[..end]).unwrap_err().to_string();
            assert!(message.contains("cut short"), "{name}, {end}: {message}");
        }
    }
}

#[test]
fn a_changed_byte_gives_an_error_or_a_model_that_works() {
    let rng = &mut Rng::with_seed(7);
    let (mut refused, mut accepted) = (0, 0);
    for (name, values) in [("depthwise.cbm", *b"\0\x01\x7f\xff"), ("depthwise.json", *b"019-")] {
        let original = fs::read(fixture(name)).unwrap();
        let is_text = name.ends_with("json");
        let places = Vec::from_iter(
            (4..original.len()).filter(|&at| !is_text || original[at].is_ascii_digit()),
        );
        for _ in 0..100 {
            let mut bytes = original.clone();
            for _ in 0..4 {
                bytes[places[rng.usize(..places.len())]] = values[rng.usize(..values.len())];
            }
            let Ok(model) = Model::from_bytes(&bytes) else {
                refused += 1;
                continue;
            };
            let row = vec![1.0; model.features.len()];
            assert_eq!(Evaluator::new(&model).evaluate(&row).raw(), model.predict_raw(&row));
            accepted += 1;
        }
    }
    assert!(refused > 20 && accepted > 20, "{refused} refused, {accepted} accepted");
}

#[test]
fn what_cannot_be_reproduced_is_refused_by_name() {
    let text = fs::read_to_string(fixture("combinations.json")).unwrap();
    let cases = [
        (r#""scale_and_bias":[1,"#, r#""scale_and_bias":[1.7,"#, "scaled by 1.7"),
        (r#""type":"RMSE""#, r#""type":"Novel""#, r#"the loss "Novel""#),
        (r#""type":"RMSE""#, r#""type":"MultiRMSE""#, "keeps the tables of only one"),
        (r#""ctr_type":"Borders""#, r#""ctr_type":"Novel""#, r#"the CTR type "Novel""#),
        (
            r#""features_info":{"#,
            r#""features_info":{"estimated_features":[{}],"#,
            "text and embedding",
        ),
    ];
    for (old, new, cause) in cases {
        let error = Model::from_bytes(text.replace(old, new).as_bytes()).unwrap_err();
        assert!(
            error.kind() == ErrorKind::Unsupported && error.to_string().contains(cause),
            "{error}"
        );
    }
}

#[test]
fn a_small_file_cannot_ask_for_much_memory() {
    let file = |features: &str, trees: &str| {
        let text = format!(r#"{{"features_info":{{{features}}},"oblivious_trees":[{trees}]}}"#);
        Model::from_bytes(text.as_bytes()).unwrap_err().to_string()
    };
    let float = |column| {
        format!(
            r#""float_features":[{{"feature_index":0,"flat_feature_index":{column},"borders":[0]}}]"#
        )
    };
    let leaf = r#"{"leaf_values":[1]}"#;
    assert!(file(&float(1_000_000), leaf).contains("too many for a file"));
    let splits = [r#"{"split_index":0}"#; 40].join(",");
    let deep = format!(r#"{leaf},{{"leaf_values":[1],"splits":[{splits}]}}"#);
    assert!(file(&float(0), &deep).contains("tree 1: has 1 values"));
}
