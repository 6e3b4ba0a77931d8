//! Generated code as a neighbour: its names, its typed interface and its compiler options.

use treeforge_codegen::{Language, Options, generate_c, generate_rust};
use treeforge_model::{Feature, Model, ModelParts, Side, Split, Target};

use super::cases::{at_most, of_one_number, stump, tree};
use crate::support::generated::compiler;
use crate::support::{Run, Scratch};

const NAMES: [&str; 16] = [
    "7",
    "type",
    "int",
    "a b",
    "a-b",
    "a_b",
    "größe",
    "a\"quote\n*/ and ??/ \\",
    "gen",
    "self",
    "Self",
    "option",
    "年齢",
    "",
    "\u{202e}reversed",
    "class",
];

/// Every feature, category and class has one of [`NAMES`].
fn awkwardly_named() -> Model {
    let names = NAMES.map(String::from).to_vec();
    let features = names.iter().map(|name| Feature::categorical(name, names.clone())).collect();
    let one_hot =
        |class| (0..NAMES.len()).map(|other| f64::from(other == class)).collect::<Vec<_>>();
    let nodes = (1..NAMES.len())
        .flat_map(|at| [Ok(Split::one_of(at, [at as u32], Side::Right)), Err(one_hot(at))]);
    let trees = vec![tree(nodes.chain([Err(one_hot(0))]), NAMES.len())];
    Model::new(ModelParts::new(features, vec![Target::classification("y", names)], trees)).unwrap()
}

fn run_rust(model: &Model, main: &str) -> String {
    let scratch = Scratch::new();
    scratch.write("model.rs", generate_rust(model, &Options::default()).unwrap().source);
    scratch.write("main.rs", format!("include!(\"model.rs\");\nfn main() {{\n{main}\n}}"));
    compiler(&scratch, Language::Rust).arg("main.rs").succeeds();
    scratch.command(scratch.path("main")).succeeds().stdout
}

fn write_c(scratch: &Scratch, name: &str, model: &Model, header: Option<&str>) {
    let generated = generate_c(model, &Options::default(), name, header).unwrap();
    scratch
        .write(&format!("{name}.{}", if header.is_some() { "c" } else { "h" }), generated.source);
    if let Some((name, text)) = header.zip(generated.header) {
        scratch.write(name, text);
    }
}

#[test]
fn names_survive_as_text() {
    let model = awkwardly_named();
    let expected: String = NAMES.iter().map(|name| format!("{name}|{name}|")).collect();
    let main = r#"for (at, name) in FEATURE_NAMES.iter().enumerate() {
        let mut row = [Input::NAN; N_FEATURES];
        row[at] = category_code(at, name);
        print!("{name}|{}|", predict(&row).name());
    }"#;
    assert_eq!(run_rust(&model, main), expected);

    let scratch = Scratch::new();
    write_c(&scratch, "m", &model, None);
    scratch.write(
        "main.c",
        r#"#include <stdio.h>
#include "m.h"
int main(void) {
    for (size_t at = 0; at < M_N_FEATURES; at++) {
        m_input row[M_N_FEATURES] = {0};
        row[at] = (m_input)at;
        printf("%s|%s|", m_feature_name(at), m_class_name((size_t)m_predict(row)));
    }
    return m_class_name(M_N_CLASSES) != NULL;
}
"#,
    );
    compiler(&scratch, Language::C).args(["main.c", "-o", "main"]).succeeds();
    assert_eq!(scratch.command(scratch.path("main")).succeeds().stdout, expected);
}

#[test]
fn typed_features_ranges_and_bounds_work_at_compile_time() {
    let size =
        Feature { range: Some([1.0, 9.0]), has_missing: true, ..Feature::numeric("Size (m)") };
    let soil = Feature::categorical("soil", vec!["sand".into(), "wet clay".into()]);
    let trees =
        vec![stump(at_most(2.5), 10.0, 20.0), stump(Split::one_of(1, [1], Side::Right), 1.0, 2.0)];
    let model = Model::new(ModelParts::new(vec![size, soil], vec![Target::regression("y")], trees))
        .unwrap();
    let main = r#"
        const SMALL: Features = Features { size_m: Some(2.0), soil: Soil::WetClay };
        const PREDICTED: Output = SMALL.predict();
        let unknown = Features { size_m: None, soil: Soil::from_name("sand").unwrap() };
        let huge = Features { size_m: Some(9.5), ..SMALL };
        print!("{PREDICTED} {} {OUTPUT_MIN} {OUTPUT_MAX} ", unknown.predict());
        print!("{} {} {} ", SMALL.in_training_range(), unknown.in_training_range(), huge.in_training_range());
        print!("{} {:?}", SMALL.soil.name(), Soil::from_name("san"));"#;
    assert_eq!(run_rust(&model, main), "11 22 11 22 true true false wet clay None");
}

#[test]
fn two_c_models_link_when_each_is_included_twice() {
    let scratch = Scratch::new();
    write_c(&scratch, "a", &of_one_number(vec![stump(at_most(0.5), 1.0, 2.0)]), Some("a.h"));
    write_c(&scratch, "b", &of_one_number(vec![stump(at_most(0.5), 10.0, 20.0)]), None);
    let includes = "#include \"a.h\"\n#include \"b.h\"\n#include \"a.h\"\n#include \"b.h\"\ndouble both(float x);\n";
    scratch.write(
        "other.c",
        format!("{includes}double both(float x) {{ return a_predict(&x) + b_predict(&x); }}\n"),
    );
    scratch.write("main.c", format!("{includes}int main(void) {{ float x = 0; return (int)(both(1) + a_predict(&x) + b_predict(&x)); }}\n"));
    compiler(&scratch, Language::C).args(["main.c", "other.c", "a.c", "-o", "main"]).succeeds();
    scratch.command(scratch.path("main")).exits_with(33);
}

#[test]
fn fast_math_is_refused() {
    let scratch = Scratch::new();
    write_c(&scratch, "m", &of_one_number(vec![stump(at_most(0.5), 1.0, 2.0)]), Some("m.h"));
    for option in ["-ffast-math", "-ffinite-math-only"] {
        let printed = compiler(&scratch, Language::C).args([option, "-c", "m.c"]).exits_with(1);
        assert!(
            printed.stderr.contains("fast math would change this model's answers"),
            "{}",
            printed.stderr
        );
    }
}
