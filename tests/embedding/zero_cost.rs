//! The macro costs nothing: its machine code is that of the same ifs, written by hand.

use std::fs;

use treeforge_model::{Feature, Model, ModelParts, Node, Side, Split, Target, TreeBuilder};

use super::project::Project;
use crate::support::Run;

const BY_HAND: &str = "{
    if WIDTH <= 2.5 {
        if HEIGHT <= 7.25 { 1.5 } else { 2.75 }
    } else if HEIGHT <= 0.5 {
        if WIDTH <= 9.0 { -3.0 } else { 4.125 }
    } else {
        5.5
    }
}";

fn model() -> Model {
    let mut tree = TreeBuilder::new(0..1);
    let split = |feature, at| (Node::split(Split::at_most(feature, at, Side::Right)), 0.0);
    let leaf = |value| (Node::leaf(), value);
    let left = [split(1, 7.25), leaf(1.5), leaf(2.75)];
    let right = [split(1, 0.5), split(0, 9.0), leaf(-3.0), leaf(4.125), leaf(5.5)];
    for (node, value) in [split(0, 2.5)].into_iter().chain(left).chain(right) {
        tree.push(node, &[value]);
    }
    let features = vec![Feature::numeric("width"), Feature::numeric("height")];
    let targets = vec![Target::regression("price")];
    Model::new(ModelParts::new(features, targets, vec![tree.finish().unwrap()])).unwrap()
}

/// The whole crate's assembly, apart from the line that names its file.
fn assembly(project: &Project, source: &str) -> String {
    project.write("src/lib.rs", source);
    let file = project.path("lib.s");
    let flags = ["-Copt-level=3", "-Cdebug-assertions=off", "-Coverflow-checks=off"];
    let mut cargo = project.cargo("rustc");
    cargo.env("CARGO_INCREMENTAL", "0").args(["--lib", "--", "-Ccodegen-units=1"]).args(flags);
    cargo.arg(format!("--emit=asm={}", file.display())).succeeds();
    let text = fs::read_to_string(file).unwrap();
    text.lines().filter(|line| !line.contains(".file")).collect::<Vec<_>>().join("\n")
}

#[test]
fn the_machine_code_is_that_of_hand_written_ifs() {
    let project = Project::new("zero-cost");
    project.write("model.json", &model().to_json());
    for (parameters, width, height) in
        [("x: &[f32; 2]", "x[0]", "x[1]"), ("height: f32, width: f32", "width", "height")]
    {
        let head = format!("#[unsafe(no_mangle)] pub fn price({parameters}) -> f64");
        let body = BY_HAND.replace("WIDTH", width).replace("HEIGHT", height);
        let by_hand = assembly(&project, &format!("{head} {body}"));
        let by_macro = format!("#[treeforge_macros::model(\"model.json\")] {head};");
        assert!(by_hand.contains("price:"), "{by_hand}");
        assert_eq!(assembly(&project, &by_macro), by_hand);
    }
}
