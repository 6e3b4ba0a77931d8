//! The commands, run as a user runs them.

mod boost;
mod dates;
mod files;
mod forests;
mod help;
mod intervals;
mod keep;
mod predict;
mod prune;
mod reports;
mod tables;
mod threshold;
mod train;

use std::fs;

use serde_json::Value;
use treeforge_model::Model;

use crate::support::{Run, Scratch, repository};

/// Its full tree is exact, and its pruning path has the penalties 0, 0.5 and 25.
const STEPS: &str = "x,y\n1,0\n2,2\n3,10\n4,12\n";

/// A folder that holds `steps.csv`, `penguins.csv`, and the first rows of `houses.csv`.
fn folder() -> Scratch {
    let read = |path| fs::read_to_string(repository(path)).unwrap();
    let scratch = Scratch::new();
    scratch.write("steps.csv", STEPS);
    scratch.write("penguins.csv", read("data/penguins.csv"));
    scratch.write(
        "houses.csv",
        String::from_iter(read("data/houses.csv").split_inclusive('\n').take(201)),
    );
    scratch
}

/// A [`folder`] in which `model.json` is the unpruned tree of `table`, whose target is `y`.
fn fitted(table: &str) -> Scratch {
    let scratch = folder();
    scratch.write("table.csv", table);
    train(&scratch, "table.csv --target y --prune none");
    scratch
}

/// Trains `model.json`.
#[track_caller]
fn train(scratch: &Scratch, arguments: &str) -> Model {
    scratch.treeforge(&format!("train {arguments} -o model.json")).succeeds();
    Model::load(scratch.path("model.json")).unwrap()
}

#[track_caller]
fn json(scratch: &Scratch, arguments: &str) -> Value {
    serde_json::from_str(&scratch.treeforge(arguments).succeeds().stdout).unwrap()
}

#[track_caller]
fn assert_mentions(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}

/// Checks that a command fails with this status and message, and prints no result.
#[track_caller]
fn assert_fails(scratch: &Scratch, arguments: &str, status: i32, parts: &[&str]) {
    let printed = scratch.treeforge(arguments).exits_with(status);
    assert_mentions(&printed.stderr, parts);
    assert_eq!(printed.stdout, "");
}
