//! Files in our own format that every later release must open, and predict from as before.
//! Add to `released/` when the format gains a version. Never change what is there.
//! Those whose source is `treeforge` were fitted to `data/penguins.csv`, or to the table of the same
//! name, whose last column is what the release predicted. The rest are imports.

use std::fs;

use treeforge_model::Model;

use super::answers::cases_in;
use super::libraries::check_interpreter;
use crate::support::{Run, Scratch, repository};

#[test]
fn released_files_give_their_recorded_answers() {
    cases_in(&repository("tests/imports/released")).iter().for_each(check_interpreter);
}

/// 0.1.0 left the table's dates out, though they are ambiguous and one is no date at all.
#[test]
fn a_model_that_left_a_date_out_predicts_from_its_table_as_it_did() {
    let scratch = Scratch::new();
    for name in ["v1-date-left-out.json", "v1-date-left-out.csv"] {
        fs::copy(repository("tests/imports/released").join(name), scratch.path(name)).unwrap();
    }
    let command = "predict v1-date-left-out.json v1-date-left-out.csv";
    let printed = scratch.treeforge(command).succeeds();
    let table = scratch.read("v1-date-left-out.csv");
    let recorded = table.lines().skip(1).map(|line| line.rsplit(',').next().unwrap());
    assert!(printed.stdout.lines().skip(1).eq(recorded) && printed.stderr.is_empty());
}

#[test]
fn the_manuals_example_predicts_as_it_says() {
    let page = fs::read_to_string(repository("docs/model-format.md")).unwrap();
    let example = page.split("```").nth(1).unwrap().strip_prefix("json").unwrap();
    let model = Model::from_bytes(example.as_bytes()).unwrap();
    let rows = [[2.5, 1.0], [f64::NAN, 1.0], [3.0, 0.0], [3.0, 2.0], [3.0, 1.0], [3.0, 9.0]];
    assert_eq!(rows.map(|row| model.predict(&row)[0]), [1.0, 1.0, 6.0, 6.0, 8.0, 8.0]);
}
