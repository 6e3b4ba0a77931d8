//! Real files, saved again or damaged.

use std::fs;

use fastrand::Rng;
use treeforge_model::{Evaluator, Explainer, Model};

use crate::support::repository;

const SAMPLES: [&str; 13] = [
    "fixtures/xgboost-names.json",
    "fixtures/xgboost-names.ubj",
    "fixtures/xgboost-vector-values.json",
    "fixtures/xgboost-3.2-early.json",
    "fixtures/lightgbm-ordered.txt",
    "fixtures/xgboost-3.2-towns.json",
    "fixtures/lightgbm-2.1.txt",
    "fixtures/sklearn-1.10-none.json",
    "fixtures/sklearn-1.10-forest.json",
    "fixtures/sklearn-tree-sparse.json",
    "fixtures/sklearn-tree-two-labels.json",
    "fixtures/sklearn-gb-classes.json",
    "fixtures/sklearn-hgb-codes.json",
];

fn sample(name: &str) -> Vec<u8> {
    fs::read(repository("tests/imports").join(name)).unwrap()
}

#[test]
fn a_byte_order_mark_windows_line_ends_and_indentation_change_nothing() {
    for name in SAMPLES.iter().filter(|name| !name.ends_with(".ubj")) {
        let text = String::from_utf8(sample(name)).unwrap();
        let spread =
            if name.ends_with(".json") { text.replace("],", "\n\t] ,\n ") } else { text.clone() };
        let windows = format!("\u{feff}\n{spread}\n").replace('\n', "\r\n");
        let [clean, resaved] =
            [text, windows].map(|text| Model::from_bytes(text.as_bytes()).unwrap());
        assert!(clean == resaved, "{name}");
    }
}

#[test]
fn a_file_cut_short_says_so_and_where() {
    for name in SAMPLES {
        let bytes = sample(name);
        for end in (20..bytes.len() - 20).step_by(61) {
            let Err(error) = Model::from_bytes(&bytes[..end]) else {
                // Other programs end a LightGBM model at these lines.
                let last = String::from_utf8_lossy(bytes[..end].trim_ascii_end());
                assert!(
                    last.ends_with("end of trees") || last.ends_with("end of parameters"),
                    "{name}, {end}"
                );
                continue;
            };
            let message = error.to_string();
            let has_place = ["line ", "byte "].iter().any(|place| message.contains(place));
            assert!(has_place && message.contains("cut short"), "{name}, {end}: {message}");
        }
    }
}

#[test]
fn an_old_lightgbm_file_is_whole_only_once_its_importances_are() {
    for name in ["fixtures/lightgbm-2.0.txt", "fixtures/lightgbm-2.1.txt"] {
        let text = String::from_utf8(sample(name)).unwrap();
        // The library's command line stops here, and Python adds the rest.
        let whole = text.find("\n\npandas_categorical").unwrap() + 1;
        for end in 5..text.trim_end().len() {
            let loads = Model::from_bytes(&text.as_bytes()[..end]).is_ok();
            assert_eq!(loads, end == whole || end == whole + 1, "{name}, {end}");
        }
    }
}

#[test]
fn a_backslash_before_u_in_an_xgboost_name_is_text() {
    let model = Model::from_bytes(&sample("fixtures/xgboost-2.1-sliced.json")).unwrap();
    assert_eq!([0, 1].map(|at| model.features[at].name.as_str()), [r"dom\user", r"dom\u1234"]);
}

#[test]
fn a_changed_number_gives_an_error_or_a_model_that_works() {
    const NUMBERS: [&str; 10] = [
        "0",
        "1",
        "-1",
        "2",
        "9",
        "4294967295",
        "18446744073709551615",
        "-9223372036854775808",
        "1e999",
        "NaN",
    ];
    let rng = &mut Rng::with_seed(5);
    let (mut refused, mut accepted) = (0, 0);
    for name in SAMPLES {
        let original = sample(name);
        let digits: Vec<_> =
            (0..original.len()).filter(|&at| original[at].is_ascii_digit()).collect();
        let starts: Vec<_> = digits.chunk_by(|a, b| a + 1 == *b).collect();
        for _ in 0..300 {
            let mut bytes = original.clone();
            if name.ends_with(".ubj") {
                bytes[rng.usize(..original.len())] = [0, 1, 0x7f, 0xff][rng.usize(..4)];
            } else {
                let run = starts[rng.usize(..starts.len())];
                bytes.splice(
                    run[0]..run[0] + run.len(),
                    NUMBERS[rng.usize(..NUMBERS.len())].bytes(),
                );
            }
            let Ok(model) = Model::from_bytes(&bytes) else {
                refused += 1;
                continue;
            };
            let row = vec![1.0; model.features.len()];
            let mut raw = vec![0.0; model.n_scores()];
            Evaluator::new(&model).raw_scores(&row, &mut raw);
            assert_eq!(raw, model.predict_raw(&row));
            Explainer::new(&model).contributions(&row, &mut vec![0.0; row.len() * raw.len()]);
            assert!(Model::from_bytes(model.to_json().as_bytes()).unwrap() == model);
            accepted += 1;
        }
    }
    assert!(refused > 300 && accepted > 300, "{refused} refused, {accepted} accepted");
}
