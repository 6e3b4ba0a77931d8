//! The macro and build.rs give the interpreter's bits, with many uses in one module.

use std::fmt::Write;

use treeforge_model::{Explainer, Importer, Link, Model};

use super::project::Project;
use crate::support::{Run, repository, rows};

const MODELS: [&str; 9] = [
    "examples/macro/models/penguins.json",
    "examples/build-script/models/houses.json",
    "macros/tests/models/late.json",
    "tests/imports/fixtures/sklearn-forest-two-labels.json",
    "tests/imports/fixtures/sklearn-tree-two-values.json",
    "tests/imports/fixtures/lightgbm-names.txt",
    "tests/imports/fixtures/lightgbm-zero-missing.txt",
    "tests/imports/fixtures/xgboost-names.ubj",
    "tests/imports/fixtures/xgboost-multi-softprob.json",
];

const PRELUDE: &str = r#"use treeforge_macros::model;

fn print<const N: usize, T: std::fmt::Debug>(bits: &[[u64; N]], f: impl Fn(&[f64; N]) -> T) {
    bits.iter().for_each(|row| println!("{:?}", f(&row.map(f64::from_bits))));
}
"#;

/// A program, and what it has to print. `{:?}` prints different floats differently.
#[derive(Default)]
struct Program {
    items: String,
    main: String,
    build_script: String,
    expected: String,
}

impl Program {
    fn add(&mut self, name: &str, file: &str) -> std::fmt::Result {
        let (path, model) = (repository(file), Model::load(repository(file)).unwrap());
        let rows = rows::probing(&model, 100);
        let bits: Vec<Vec<_>> =
            rows.iter().map(|row| row.iter().map(|x| x.to_bits()).collect()).collect();
        writeln!(self.main, "let rows = &{bits:?};")?;

        let build = format!("Build::new({path:?}).name({name:?}).input(InputType::F64)");
        writeln!(self.build_script, "{build}.contributions(true).compile().unwrap();")?;
        let include = format!("include!(concat!(env!(\"OUT_DIR\"), \"/{name}.rs\"));");
        writeln!(self.items, "mod {name}_script {{ {include} }}")?;
        writeln!(
            self.items,
            "#[model({path:?}, input = \"f64\", contributions)] mod {name}_module {{}}"
        )?;

        let (features, scores) = (model.features.len(), model.n_scores());
        let mut declare = |suffix: &str, options: &str, result: String| {
            let function = format!("{name}_{suffix}");
            let signature = format!("fn {function}(x: &[f64; {features}]) -> {result}");
            writeln!(self.items, "#[model({path:?}, {options})] {signature};").map(|()| function)
        };
        let raw: Vec<_> = rows.iter().map(|row| format!("{:?}", model.predict_raw(row))).collect();
        let mut checks = vec![
            (format!("{name}_script::predict_raw"), raw.clone()),
            (format!("{name}_module::predict_raw"), raw.clone()),
            (declare("raw", "raw, layout = \"if-else\"", format!("[f64; {scores}]"))?, raw),
        ];
        let explainer = Explainer::new(&model);
        let explain = |row: &Vec<f64>| {
            let mut all = vec![0.0; scores * features];
            explainer.contributions(row, &mut all);
            format!("{:?}", Vec::from_iter(all.chunks(features)))
        };
        let function = declare("why", "contributions", format!("[[f64; {features}]; {scores}]"))?;
        let modules = ["script", "module"].map(|way| format!("{name}_{way}::contributions"));
        for function in modules.into_iter().chain([function]) {
            checks.push((function, rows.iter().map(explain).collect()));
        }
        if model.link == Link::Identity {
            let function = declare("outputs", "", format!("[f64; {}]", model.n_outputs()))?;
            let outputs = rows.iter().map(|row| format!("{:?}", model.predict(row)));
            checks.push((function, outputs.collect()));
        }
        if model.is_classifier() {
            let function = declare("classes", "", format!("[usize; {}]", model.targets.len()))?;
            let classes = rows.iter().map(|row| format!("{:?}", model.predict_classes(row)));
            checks.push((function, classes.collect()));
        }
        for (function, lines) in checks {
            writeln!(self.main, "println!(\"{function}\"); print(rows, {function});")?;
            writeln!(self.expected, "{function}\n{}", lines.join("\n"))?;
        }
        Ok(())
    }
}

#[test]
fn the_macro_and_the_build_script_give_the_interpreters_bits() {
    let mut program = Program::default();
    for (index, file) in MODELS.iter().enumerate() {
        program.add(&format!("model_{index}"), file).unwrap();
    }
    let Program { items, main, build_script, expected } = program;
    let project = Project::new("agreement");
    let imports = "use treeforge_codegen::{Build, InputType};";
    project.write("build.rs", &format!("{imports} fn main() {{ {build_script} }}"));
    project.write("src/main.rs", &format!("{PRELUDE}{items}fn main() {{ {main} }}"));

    let printed = project.run();
    let mut function = "";
    for (found, expected) in printed.lines().zip(expected.lines()) {
        function = if expected.starts_with("model") { expected } else { function };
        assert_eq!(found, expected, "{function}");
    }
    assert_eq!(printed.len(), expected.len());
}

#[test]
fn a_model_that_cannot_be_read_is_named_in_the_build_error() {
    let project = Project::new("unreadable");
    project.write("cut.json", r#"{"format": "treeforge", "vers"#);
    project.write(
        "src/lib.rs",
        r#"#[treeforge_macros::model("absent.json")] pub fn absent(x: f32) -> f64;
        #[treeforge_macros::model("cut.json")] pub mod cut {}
        pub fn caller() -> f64 { absent(1.0) + cut::predict(&[1.0]) }"#,
    );
    let errors = project.cargo("build").exits_with(101).stderr;
    for file in ["absent.json", "cut.json"] {
        assert!(errors.contains(&format!("error: {}: ", project.path(file).display())), "{errors}");
    }
    assert!(errors.contains("due to 2 previous errors"), "{errors}");
}

#[test]
fn all_trees_keeps_those_after_the_best_iteration() {
    let path = repository("tests/imports/fixtures/xgboost-3.2-early.json");
    let [best, all] = [false, true].map(|all_trees| {
        let model = Importer::new().all_trees(all_trees).load(&path).unwrap().model;
        format!("{:?}\n", model.predict_raw(&vec![0.0; model.features.len()]))
    });
    assert_ne!(best, all);

    let project = Project::new("all-trees");
    let build = format!("treeforge_codegen::Build::new({path:?}).name(\"m\").all_trees(true)");
    project.write("build.rs", &format!("fn main() {{ {build}.compile().unwrap(); }}"));
    let main = format!(
        r#"#[treeforge_macros::model({path:?})] mod best {{}}
        #[treeforge_macros::model({path:?}, all_trees)] mod all {{}}
        include!(concat!(env!("OUT_DIR"), "/m.rs"));
        fn main() {{
            for raw in [best::predict_raw, all::predict_raw, predict_raw] {{
                println!("{{:?}}", raw(&[0.0; N_FEATURES]));
            }}
        }}"#
    );
    project.write("src/main.rs", &main);
    assert_eq!(project.run(), format!("{best}{all}{all}"));
}
