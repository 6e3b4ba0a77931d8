//! The same text gives the same prediction in `predict`, the macro, and generated Rust and C.

use fastrand::Rng;
use treeforge_codegen::Language;
use treeforge_model::text::{LONGEST_KEY, MISSING_MARKS, Match};
use treeforge_model::{Feature, Model, ModelParts, Node, Side, Split, Target, TreeBuilder};

use super::project::Project;
use crate::support::generated::compiler;
use crate::support::{Run, Scratch};

const NAMES: [&str; 24] = [
    "true",
    "false",
    "Paris",
    "paris",
    "Lyon",
    "a",
    "a ",
    "\tno",
    "no",
    "NA",
    "Nan",
    "New York",
    "Zürich",
    "Côte d’Ivoire",
    "Αθήνα",
    "AA",
    "x7Kq",
    "007",
    "0.5",
    "-2.5",
    "100000",
    "1.1",
    "1.10",
    "say \"hi\" */ ??/",
];

/// Ends each text in the file that the programs read.
const END: char = '\u{1e}';

const RUST_MAIN: &str = r#"
#[treeforge_macros::model("model.json")]
fn by_name(town: &str) -> f64;
#[treeforge_macros::model("model.json", input = "i16", layout = "compact")]
fn in_integers(town: &str) -> f64;
#[treeforge_macros::model("model.json", layout = "branchless", runtime_avx2)]
mod dispatched {}
include!(concat!(env!("OUT_DIR"), "/model.rs"));

const LYON: Option<dispatched::Town> = dispatched::Town::from_name(" LYON");

fn main() {
    assert_eq!(LYON, Some(dispatched::Town::Lyon));
    for text in std::fs::read_to_string("texts").unwrap().split_terminator('\u{1e}') {
        let x = [0.0, category_code(feature::TOWN, text)];
        let value = predict(&x);
        assert_eq!([by_name(text), in_integers(text)], [value; 2], "{text:?}");
        assert_eq!(Town::from_name(text).map_or(-1.0, |town| town.code().into()), value);
        println!("{value} {}", u8::from(in_training_range(&x)));
    }
}"#;

const C_MAIN: &str = r#"
#include <assert.h>
#include <stdio.h>
#include "wide.h"
#include "narrow.h"

int main(void) {
    char text[1024];
    size_t length = 0;
    FILE *texts = fopen("texts", "rb");
    assert(wide_category_code(WIDE_FEATURE_TOWN, NULL) != wide_category_code(2, "Lyon"));
    for (int c; (c = fgetc(texts)) != EOF;) {
        text[length++] = c == 0x1e ? 0 : (char)c;
        if (c == 0x1e) {
            wide_input x[2] = {0, wide_category_code(WIDE_FEATURE_TOWN, text)};
            narrow_input n[2] = {0, narrow_category_code(NARROW_FEATURE_TOWN, text)};
            assert(narrow_predict(n) == wide_predict(x));
            assert(narrow_in_training_range(n) == wide_in_training_range(x));
            printf("%g %d\n", wide_predict(x), wide_in_training_range(x));
            length = 0;
        }
    }
    return 0;
}
"#;

/// It predicts a town's code, or -1 if the town is missing.
fn code_revealing_model() -> Model {
    let mut tree = TreeBuilder::new(0..1);
    for code in 0..NAMES.len() as u32 {
        tree.push(Node::split(Split::one_of(1, [code], Side::Right)), &[0.0]);
        tree.push(Node::leaf(), &[code.into()]);
    }
    tree.push(Node::leaf(), &[-1.0]);
    let features =
        vec![Feature::numeric("n"), Feature::categorical("town", NAMES.map(String::from).into())];
    let parts =
        ModelParts::new(features, vec![Target::regression("code")], vec![tree.finish().unwrap()]);
    Model::new(ModelParts { missing_marks: vec!["unknown".to_owned()], ..parts }).unwrap()
}

/// The names and marks, and seeded slips of the hand on each.
fn texts() -> Vec<String> {
    const SLIPS: [&str; 14] = [
        " ", "  ", "\t", "\r\n", "\u{a0}", "\u{200b}", "\u{feff}", ".", "0", ".0", "-", "x", "é",
        "\u{c2}",
    ];
    let rng = &mut Rng::with_seed(5);
    let others = [
        "unknown",
        "Basel",
        "Ｌｙｏｎ",
        "Ｎｅｗ\u{3000}Ｙｏｒｋ",
        "７．０",
        "ｱ",
        "7",
        "1",
        "1e+05",
        "Zu\u{308}rich",
        "côte d'ivoire",
    ];
    let plain = NAMES.into_iter().chain(MISSING_MARKS).chain(others);
    let mut texts = Vec::from_iter(plain.map(String::from));
    for at in (0..texts.len()).cycle().take(40 * texts.len()) {
        let mut text = texts[at].clone();
        for _ in 0..rng.usize(1..4) {
            let slip = SLIPS[rng.usize(..SLIPS.len())];
            text = match rng.u8(..6) {
                0 => text.to_uppercase(),
                1 => text.to_lowercase(),
                2 => text.replace(' ', slip),
                3 => format!("{slip}{text}"),
                _ => text + slip,
            };
        }
        texts.push(text);
    }
    texts.extend([0, 1].map(|extra| format!("{:0>1$}", 7, LONGEST_KEY + extra)));
    texts
}

fn assert_lines(interface: &str, texts: &[String], printed: &str, expected: &[String]) {
    for ((found, expected), text) in printed.lines().zip(expected).zip(texts) {
        assert_eq!(found, expected, "{interface}, for {text:?}");
    }
    assert_eq!(printed.lines().count(), texts.len(), "{interface}");
}

#[test]
fn every_interface_gives_a_text_the_same_code() {
    let (model, texts) = (code_revealing_model(), texts());
    let vocabulary = model.vocabulary(1);
    let matches = Vec::from_iter(texts.iter().map(|text| vocabulary.find(text)));
    let respelled = matches.iter().filter(|found| matches!(found, Match::Respelled(_))).count();
    assert!(
        respelled > 200 && matches.contains(&Match::Missing) && matches.contains(&Match::Unseen)
    );
    let line = |&found: &Match| {
        let row = [0.0, model.features[1].input_for(found)];
        let is_in_range = model.outside_training_range(&row).next().is_none();
        assert_eq!(is_in_range, found != Match::Unseen);
        format!("{} {}", model.predict(&row)[0], u8::from(is_in_range))
    };
    let expected = Vec::from_iter(matches.iter().map(line));
    let file: String = texts.iter().map(|text| format!("{text}{END}")).collect();

    let project = Project::new("text");
    project.write("model.json", &model.to_json());
    project.write("texts", &file);
    project.write(
        "build.rs",
        r#"fn main() { treeforge_codegen::Build::new("model.json").compile().unwrap(); }"#,
    );
    project.write("src/main.rs", RUST_MAIN);
    assert_lines("Rust", &texts, &project.run(), &expected);

    let scratch = Scratch::new();
    scratch.write("model.json", model.to_json());
    scratch.write("texts", &file);
    scratch.write("main.c", C_MAIN);
    scratch.treeforge("compile model.json -o wide.c").succeeds();
    scratch.treeforge("compile model.json -o narrow.h --input i16 --layout compact").succeeds();
    compiler(&scratch, Language::C).args(["-O2", "main.c", "wide.c", "-o", "main"]).succeeds();
    assert_lines("C", &texts, &scratch.command(scratch.path("main")).succeeds().stdout, &expected);

    let cell = |text: &String| format!("0,\"{}\"\n", text.replace('"', "\"\""));
    scratch.write("rows.csv", format!("n,town\n{}", String::from_iter(texts.iter().map(cell))));
    let printed = scratch.treeforge("predict model.json rows.csv").succeeds().stdout;
    let values =
        Vec::from_iter(expected.iter().map(|line| format!("{}.0", &line[..line.len() - 2])));
    assert_lines("predict", &texts, printed.strip_prefix("code\n").unwrap(), &values);
}

#[test]
fn a_trained_model_takes_its_tables_own_text_in_the_macro() {
    let scratch = Scratch::new();
    let rows = "True,Paris,1,1\nFalse,Paris,1,2\nTrue,Lyon,1,3\nFalse,Lyon,1,4\nTrue,Lyon,-999,9\nTrue,Lyon,0,3\n";
    scratch.write("t.csv", format!("member,town,n,y\nTRUE,paris,1,1\n{rows}"));
    scratch.treeforge("train t.csv --target y --na=-999 --prune none -o m.json").succeeds();

    let project = Project::new("trained-text");
    project.write("m.json", &scratch.read("m.json"));
    project.write(
        "src/main.rs",
        r#"#[treeforge_macros::model("m.json")] fn text(member: &str, town: &str, n: f32) -> f64;
        #[treeforge_macros::model("m.json")] fn truth(member: bool, town: &str, n: i32) -> f64;
        fn main() {
            print!("{} {} ", text("True", "paris", 1.0), text("False", "Paris", 1.0));
            print!("{} {} {}", truth(true, "Lyon", 0), truth(false, "Lyon", 1), truth(true, "Lyon", -999));
        }"#,
    );
    assert_eq!(project.run(), "1 2 3 4 9");
}
