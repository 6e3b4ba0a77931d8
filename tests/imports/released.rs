//! Files in our own format that every later release must open, and predict from as before.
//! Add to `released/` when the format gains a version. Never change what is there.
//! Those whose source is `treeforge` were fitted to `data/penguins.csv`; the rest are imports.

use std::fs;

use treeforge_model::Model;

use super::answers::cases_in;
use super::libraries::check_interpreter;
use crate::support::repository;

#[test]
fn released_files_give_their_recorded_answers() {
    cases_in(&repository("tests/imports/released")).iter().for_each(check_interpreter);
}

#[test]
fn the_manuals_example_predicts_as_it_says() {
    let page = fs::read_to_string(repository("docs/model-format.md")).unwrap();
    let example = page.split("```").nth(1).unwrap().strip_prefix("json").unwrap();
    let model = Model::from_bytes(example.as_bytes()).unwrap();
    let rows = [[2.5, 1.0], [f64::NAN, 1.0], [3.0, 0.0], [3.0, 2.0], [3.0, 1.0], [3.0, 9.0]];
    assert_eq!(rows.map(|row| model.predict(&row)[0]), [1.0, 1.0, 6.0, 6.0, 8.0, 8.0]);
}
