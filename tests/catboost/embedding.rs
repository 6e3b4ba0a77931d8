//! Text goes into the macro, and into generated Rust and C, as it does into CatBoost.

use std::fs;

use fastrand::Rng;
use treeforge_codegen::Language;
use treeforge_model::text::category_hash;
use treeforge_model::{Feature, Model, ModelParts, Naming, Node, Target, TreeBuilder};

use super::cases::{Case, fixture};
use crate::embedding::project::Project;
use crate::support::generated::compiler;
use crate::support::{Run, Scratch};

const RUST_MAIN: &str = r#"
#[treeforge_macros::model("model.cbm")]
fn predict(size: f32, word: &str, age: f32, side: &str, digit: i64, town: &str, truth: bool) -> f64;
#[treeforge_macros::model("model.cbm")]
mod model {}
#[treeforge_macros::model("hashed.json")]
mod hashed {}
#[treeforge_macros::model("numbers.json")]
fn by_number(number: i64) -> f64;

const _: () = assert!(hashed::Whole::from_name("-1234567").is_some());

fn main() {
    assert_eq!([-1234567, 0, i64::MIN, 5].map(by_number), [1.0, 1.0, 1.0, 0.0]);
    for row in std::fs::read_to_string("rows").unwrap().lines() {
        let [size, word, age, side, _, digit, town, truth] = Vec::from_iter(row.split('\t'))[..] else {
            panic!("{row}")
        };
        let (size, age) = (size.parse::<f64>().unwrap() as f32, age.parse::<f64>().unwrap() as f32);
        let by_name = model::Features {
            size: Some(size),
            word: model::Word::from_name(word),
            age: Some(age),
            side: model::Side::from_name(side),
            idle: None,
            digit: model::Digit::from_name(digit),
            town: model::Town::from_name(town),
            truth: model::Truth::from_name(truth),
        };
        if let (Ok(digit), "True" | "False") = (digit.parse(), truth) {
            assert_eq!(predict(size, word, age, side, digit, town, truth == "True"), by_name.predict());
        }
        println!("{}", by_name.predict());
    }
    for text in std::fs::read_to_string("texts").unwrap().lines() {
        let code = |feature| hashed::category_code(feature, text);
        println!("{:?}", [0, 1].map(|feature| if code(feature).is_nan() { -1 } else { code(feature) as i32 }));
    }
}"#;

const C_MAIN: &str = r#"
#include <stdio.h>
#include <string.h>
#include "hashed.h"

int main(void) {
    char text[1024];
    FILE *texts = fopen("texts", "rb");
    while (fgets(text, sizeof text, texts)) {
        text[strlen(text) - 1] = 0;
        int whole = hashed_category_code(0, text), partial = hashed_category_code(1, text);
        printf("[%d, %d]\n", whole < 0 ? -1 : whole, partial < 0 ? -1 : partial);
    }
    return 0;
}
"#;

/// Texts of every length, a model that has their hashes in a whole list and in a partial one, and
/// the codes that it gives to them and to other spellings.
fn hashed() -> (String, Model, String) {
    let rng = &mut Rng::with_seed(3);
    let mut texts =
        Vec::from_iter((0..200).map(|length| (0..length).map(|_| rng.alphabetic()).collect()));
    texts.extend(["NA", "Zürich", "Bern ", "LYON", "-1234567"].map(String::from));
    let mut hashes = Vec::from_iter(texts.iter().map(|text| category_hash(text)));
    hashes.sort_unstable();
    let features =
        [("whole", Naming::Known), ("partial", Naming::Partial)].map(|(name, naming)| {
            let named = Feature::categorical(name, ["Bern", "Lyon"].map(String::from).into());
            Feature { hashes: Some(hashes.clone()), naming, ..named }
        });
    let mut tree = TreeBuilder::new(0..1);
    tree.push(Node::leaf(), &[0.0]);
    let parts = ModelParts::new(
        features.into(),
        vec![Target::regression("y")],
        vec![tree.finish().unwrap()],
    );
    let model = Model::new(parts).unwrap();

    texts.extend(["Bern", "Lyon", "lyon", "null"].map(String::from));
    texts.extend(
        texts.clone().iter().flat_map(|text| [format!(" {text}\u{a0}"), text.to_lowercase()]),
    );
    let vocabularies = [0, 1].map(|feature| model.vocabulary(feature));
    let codes = texts.iter().map(|text| {
        format!(
            "{:?}\n",
            vocabularies.each_ref().map(|all| all.find(text).code().map_or(-1, i64::from))
        )
    });
    (texts.join("\n") + "\n", model, codes.collect())
}

/// A model that gives 1 for three numbers, which it knows by hash.
fn numbers() -> String {
    let mut hashes = [-1_234_567, 0, i64::MIN].map(|number| category_hash(&number.to_string()));
    hashes.sort_unstable();
    format!(
        r#"{{"format": "treeforge", "version": 2, "input_precision": "f32", "score_precision": "f64",
        "combine": "sum", "link": "identity", "base_scores": [0], "targets": [{{"name": "y"}}],
        "features": [{{"name": "number", "kind": "categorical", "hashes": {hashes:?}}}],
        "trees": [{{"scores": [0, 1], "feature": [0, -1, -1], "threshold": [0, 0, 0],
        "missing_left": [0, 0, 0], "sets": [[0, [0, 1, 2]]], "value": [0, 1, 0]}}]}}"#
    )
}

#[test]
fn rust_takes_text_and_needs_a_feature_for_cbm() {
    let (case, (texts, model, codes)) = (Case::load(&fixture("combinations.cbm")), hashed());
    let project = |features| {
        let manifest = format!(
            "[package]\nname = 'catboost'\nedition = '2024'\n[workspace]\n[dependencies]\n\
             treeforge-macros = {{ path = \"../../macros\", features = [{features}] }}\n"
        );
        let project = Project::with_manifest("catboost", &manifest);
        fs::copy(&case.path, project.path("model.cbm")).unwrap();
        project.write("hashed.json", &model.to_json());
        project.write("numbers.json", &numbers());
        project.write("texts", &texts);
        project
            .write("rows", &String::from_iter(case.texts.iter().map(|row| row.join("\t") + "\n")));
        project.write("src/main.rs", RUST_MAIN);
        project
    };
    let refusal = project("").cargo("build").exits_with(101).stderr;
    assert!(refusal.contains(r#"needs the Cargo feature "cbm""#), "{refusal}");

    let printed = project("'cbm'").run();
    let predictions = printed.strip_suffix(&codes).expect("the codes of the vocabulary");
    assert_eq!(predictions.lines().count(), case.texts.len());
    for (row, value) in predictions.lines().enumerate() {
        case.check_raw(row, &[value.parse().unwrap()]);
    }
}

#[test]
fn c_takes_text() {
    let (scratch, (texts, model, codes)) = (Scratch::new(), hashed());
    scratch.write("hashed.json", model.to_json());
    scratch.write("texts", texts);
    scratch.write("main.c", C_MAIN);
    scratch.treeforge("compile hashed.json -o hashed.h --input i16").succeeds();
    compiler(&scratch, Language::C).args(["main.c", "-o", "main"]).succeeds();
    assert_eq!(scratch.command(scratch.path("main")).succeeds().stdout, codes);
}
