//! Generated code as a neighbour: its names, its typed interface and its compiler options.

use treeforge_codegen::{
    Build, ErrorKind, Form, Language, Layout, Options, generate_c, generate_rust,
};
use treeforge_model::{Feature, Model, ModelParts, Precision, Side, Split, Target};

use super::cases::{at_most, of_one_number, stump, tree};
use super::random::{Recipe, Task};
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
fn a_source_refuses_a_header_that_was_not_generated_with_it() {
    let scratch = Scratch::new();
    let model = |threshold| of_one_number(vec![stump(at_most(threshold), 1.0, 2.0)]);
    // The two differ in nothing that a header shows.
    write_c(&scratch, "m", &model(0.7), Some("m.h"));
    let other_header = scratch.read("m.h");
    write_c(&scratch, "m", &model(0.5), Some("m.h"));
    compiler(&scratch, Language::C).args(["-c", "m.c"]).succeeds();
    for header in [other_header.as_str(), "/* By hand. */"] {
        scratch.write("m.h", header);
        let printed = compiler(&scratch, Language::C).args(["-c", "m.c"]).exits_with(1);
        assert!(printed.stderr.contains("m.h was not generated together"), "{}", printed.stderr);
    }
}

#[test]
fn a_batch_runs_on_a_small_stack_without_optimisation() {
    let (scratch, mut modules, mut calls) = (Scratch::new(), String::new(), String::new());
    // With 40 classes a tile takes nearly all that it may.
    for (classes, form, runtime_avx512) in [
        (26, None, false),
        (26, Some(Form::Slices), true),
        (40, Some(Form::Walk), true),
        (40, Some(Form::Slices), false),
        (36, Some(Form::Sweep), true),
    ] {
        let recipe = Recipe { trees: 20, leaves: 60, task: Task::Shares(classes), ..Recipe::SMALL };
        let parts = ModelParts { score_precision: Precision::F64, ..recipe.model(1).into_parts() };
        let mut options = Options::default();
        (options.form, options.runtime_avx512) = (form, runtime_avx512);
        let name = format!("m{}", modules.lines().count());
        let generated = generate_rust(&Model::new(parts).unwrap(), &options).unwrap();
        scratch.write(&format!("{name}.rs"), generated.source);
        modules += &format!("mod {name};\n");
        calls += &format!(
            "{{ use {name}::*;
                let rows = vec![[0.5; N_FEATURES]; 600];
                let (mut classes, mut shares) = (vec![Class::C0; 600], vec![[0.0; N_CLASSES]; 600]);
                predict_batch(&rows, &mut classes);
                predict_proba_batch(&rows, &mut shares);
                assert_eq!((classes[0], shares[0]), (predict(&rows[0]), predict_proba(&rows[0])));
            }}"
        );
    }
    let thread = "std::thread::Builder::new().stack_size(128 << 10)";
    let main = format!(
        "{modules}fn main() {{ {thread}.spawn(|| {{ {calls} }}).unwrap().join().unwrap(); }}"
    );
    scratch.write("main.rs", main);
    compiler(&scratch, Language::Rust).arg("main.rs").succeeds();
    scratch.command(scratch.path("main")).succeeds();
}

#[test]
fn a_build_script_hears_that_compact_code_has_no_avx2_copy() {
    let (scratch, model) = (Scratch::new(), of_one_number(vec![stump(at_most(0.5), 1.0, 2.0)]));
    let build = Build::new(model).out_dir(scratch.path("")).layout(Layout::Compact);
    let error = build.runtime_avx2(true).compile().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Options);
    assert!(error.to_string().starts_with("`layout = compact` conflicts with `runtime_avx2`"));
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
