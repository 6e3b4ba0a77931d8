//! The importer's options and notes, in the macro and in `Build`.

use std::fmt::Write;

use super::answers::Case;
use crate::embedding::project::Project;
use crate::support::{Run, repository};

/// The call that gives `Build` one of a case's options.
fn method((name, text): &(String, String)) -> String {
    let list = |text: &str| format!("{:?}", Vec::from_iter(text.split(',')));
    match (name.as_str(), text.split_once('=')) {
        ("categories", Some((column, names))) => {
            format!(".categories({column:?}, {})", list(names))
        }
        ("classes", _) => format!(".classes({})", list(text)),
        ("missing_value", _) => format!(".missing_value({text}.0)"),
        _ => format!(".{name}({text})"),
    }
}

/// The argument that gives the macro that option.
fn argument((name, text): &(String, String)) -> String {
    match name.as_str() {
        "categories" | "classes" => format!(", {name} = {text:?}"),
        _ => format!(", {name} = {text}"),
    }
}

/// An expression for a row, in which each category is given as text.
fn row(case: &Case, cells: &[String], module: &str) -> String {
    let input = |(at, cell): (usize, &String)| match case.model.features[at].categories.is_empty() {
        true => format!("{cell:?}.parse().unwrap_or(f64::NAN)"),
        false => format!("{module}::category_code({at}, {cell:?})"),
    };
    Vec::from_iter(cells.iter().enumerate().map(input)).join(", ")
}

#[test]
fn the_options_give_the_librarys_answers_from_text_without_a_warning() -> std::fmt::Result {
    let (mut script, mut items, mut main, mut expected) =
        <(String, String, String, String)>::default();
    for (k, name) in [
        "xgboost-3.2-towns.json",
        "xgboost-2.1-sliced.json",
        "xgboost-missing-999.json",
        "xgboost-missing-zero-names.json",
        "xgboost-all-trees.json",
        "xgboost-regressor-logistic.json",
        "lightgbm-labels-words.txt",
        "lightgbm-left-out-numbers.txt",
        "sklearn-hgb-truths.json",
        "sklearn-hgb-polars-null.json",
        "sklearn-1.10-none.json",
    ]
    .into_iter()
    .enumerate()
    {
        let case = Case::fixture(name);
        let (path, options) = (&case.path, case.options.iter());
        let (methods, arguments): (String, String) =
            options.map(|o| (method(o), argument(o))).unzip();
        let build = format!("Build::new({path:?}){methods}.name(\"built{k}\")");
        writeln!(script, "{build}.input(InputType::F64).compile().unwrap();")?;
        writeln!(
            items,
            "mod built{k} {{ include!(concat!(env!(\"OUT_DIR\"), \"/built{k}.rs\")); }}"
        )?;
        writeln!(items, "#[model({path:?}, input = \"f64\"{arguments})] mod expanded{k} {{}}")?;
        for module in [format!("built{k}"), format!("expanded{k}")] {
            for answer in case.tabular().step_by(3) {
                let row = row(&case, &answer.cells, &module);
                writeln!(main, "println!(\"{name} {{:?}}\", {module}::predict_raw(&[{row}]));")?;
                writeln!(expected, "{name} {:?}", answer.raw)?;
            }
            if case.model.is_classifier() {
                writeln!(
                    main,
                    "println!(\"{{:?}}\", {module}::Class::ALL.map(|class| class.name()));"
                )?;
                writeln!(expected, "[\"No\", \"Yes\"]")?;
            }
        }
    }
    let project = Project::new("import-options");
    project.write("build.rs", &format!("use treeforge_codegen::*;\nfn main() {{\n{script}}}"));
    project.write(
        "src/main.rs",
        &format!("use treeforge_macros::model;\n{items}fn main() {{\n{main}}}"),
    );
    let printed = project.cargo("run").succeeds();
    printed
        .stdout
        .lines()
        .zip(expected.lines())
        .for_each(|(ours, theirs)| assert_eq!(ours, theirs));
    assert_eq!((printed.stdout.len(), printed.stderr.as_str()), (expected.len(), ""));
    Ok(())
}

#[test]
fn notes_are_warnings_until_an_option_answers_them() {
    let [early, unnamed, unlabelled] =
        ["xgboost-all-trees.json", "xgboost-2.1-sliced.json", "lightgbm-binary.txt"]
            .map(|name| Case::fixture(name).path);
    let project = Project::new("import-notes");
    let build = |methods: [&str; 3], arguments: [&str; 3]| {
        let ([a, b, c], [x, y, z]) = (methods, arguments);
        let script = format!(
            "use treeforge_codegen::Build;
            fn main() {{
                for build in [Build::new({early:?}){a}, Build::new({unnamed:?}){b}, Build::new({unlabelled:?}){c}] {{
                    build.compile().unwrap();
                }}
            }}"
        );
        let program = format!(
            "use treeforge_macros::model;
            #[model({early:?}{x})] pub fn early(x: &[f32; 5]) -> f64;
            #[model({unnamed:?}{y})] pub mod unnamed {{}}
            #[model({unlabelled:?}{z})] pub fn label(x: &[f64; 5]) -> u8;
            #[model({unlabelled:?})] pub fn probability(x: &[f64; 5]) -> f64;"
        );
        project.write("build.rs", &script);
        project.write("src/lib.rs", &program);
        // A quiet Cargo hides a build script's warnings.
        project.verbose_cargo("check").succeeds().stderr
    };

    let warnings = build([""; 3], [""; 3]);
    for note in ["first 2 of 4 trees", "does not name the categories of", "no class labels"] {
        let from =
            |source| warnings.lines().filter(|l| l.starts_with(source) && l.contains(note)).count();
        assert_eq!([from("warning: import-notes"), from("warning: use of")], [1, 1], "{warnings}");
    }
    let silence = build(
        [".all_trees(false)", ".codes(\"few\")", ".classes([\"0\", \"1\"])"],
        [", all_trees = false", ", codes = \"FEW\"", ", classes = \"0,1\""],
    );
    assert!(
        !silence.contains("warning: import-notes") && !silence.contains("deprecated"),
        "{silence}"
    );
}

#[test]
fn a_binary_file_without_its_cargo_feature_is_told_which_to_turn_on() {
    let files = [
        ("onnx", "tests/imports/folded/onnx-usual.onnx"),
        ("cbm", "tests/catboost/fixtures/array.cbm"),
    ];
    let item = |(feature, file): (&str, &str)| {
        let path = repository(file);
        format!("#[treeforge_macros::model({path:?})] mod {feature} {{}}\n")
    };
    let project = Project::new("import-features");
    project.write("src/main.rs", &(files.map(item).concat() + "fn main() {}"));
    let output = project.cargo("check").output().unwrap();
    let messages = String::from_utf8_lossy(&output.stderr);
    for (feature, file) in files {
        let advice = format!("needs the Cargo feature \"{feature}\"");
        let says = |line: &str| line.contains(file) && line.contains(&advice);
        assert!(!output.status.success() && messages.lines().any(says), "{messages}");
    }
}
