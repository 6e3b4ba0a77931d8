//! Each example builds, and prints the interpreter's answers.

use std::fs;

use treeforge_codegen::Language;
use treeforge_model::Model;

use super::project::Project;
use crate::support::{Run, Scratch, generated, repository};

/// The rows that the examples on houses predict for.
const HOUSES: [[f64; 6]; 2] =
    [[80.0, 3.0, 10.0, 2.0, 0.0, 0.0], [150.0, 5.0, f64::NAN, 12.0, 1.0, 1.0]];

fn prices(model: &Model) -> [String; 2] {
    HOUSES.map(|row| format!("{:.0}", model.predict(&row)[0]))
}

fn scratch_with(files: &[&str]) -> Scratch {
    let scratch = Scratch::new();
    for file in files {
        scratch.write(file, fs::read(repository(file)).unwrap());
    }
    scratch
}

#[test]
fn the_macro() {
    let printed = Project::example("macro").run();
    assert!(
        printed.starts_with("short bill: Adelie\nlong flippers: Gentoo\nlong bill: Chinstrap ("),
        "{printed}"
    );
}

#[test]
fn a_pipeline() {
    let printed = Project::example("pipeline").run();
    assert!(printed.ends_with("all 30 rows give the pipeline's own bits\n"), "{printed}");
}

#[test]
fn a_build_script() {
    let project = Project::example("build-script");
    let printed = project.run();
    let costs: Vec<_> = printed.lines().filter_map(|line| line.split(" costs ").nth(1)).collect();
    assert_eq!(costs, prices(&Model::load(project.path("models/houses.json")).unwrap()));
}

#[test]
fn a_build_script_that_trains() {
    let scratch = scratch_with(&["data/houses.csv"]);
    scratch.treeforge("train data/houses.csv --target price -o houses.json").succeeds();
    let [price, _] = prices(&Model::load(scratch.path("houses.json")).unwrap());

    // Optimising the trainer would take longer than it saves on these few rows.
    let mut cargo = Project::example("train-in-build").cargo("run");
    cargo.arg("--config=profile.dev.package.treeforge-trainer.opt-level=0");
    assert_eq!(cargo.succeeds().stdout, format!("this flat costs {price}\n"));
}

#[test]
fn a_standalone_rust_file() {
    let scratch = scratch_with(&["data/penguins.csv", "examples/standalone/main.rs"]);
    let features = "--features bill_length_mm,bill_depth_mm,flipper_length_mm";
    let train = format!("train data/penguins.csv --target species {features} -o penguins.json");
    scratch.treeforge(&train).succeeds();
    scratch.treeforge("compile penguins.json -o examples/standalone/penguins.rs").succeeds();
    generated::compiler(&scratch, Language::Rust).arg("examples/standalone/main.rs").succeeds();
    let printed = scratch.command(scratch.path("main")).succeeds().stdout;
    assert_eq!(printed, "[38.0, 18.5, 185.0] is Adelie\n[47.5, 14.5, 220.0] is Gentoo\n");
}

/// The Makefile's steps, since `make` may be absent. .ci/checks/examples runs the Makefile itself.
#[test]
fn c() {
    let scratch = scratch_with(&["data/houses.csv", "examples/c/main.c"]);
    scratch.treeforge("train data/houses.csv --target price -o houses.json").succeeds();
    scratch.treeforge("compile houses.json --name houses -o examples/c/houses.c").succeeds();
    let mut compiler = generated::compiler(&scratch, Language::C);
    compiler.args(["examples/c/main.c", "examples/c/houses.c", "-o", "price"]).succeeds();

    let [first, second] = prices(&Model::load(scratch.path("houses.json")).unwrap());
    let printed = scratch.command(scratch.path("price")).succeeds().stdout;
    assert_eq!(printed, format!("one: {first}\nbatch: {first} {second}\n"));
}
