//! One small tree in each form, so that a change to generated code shows in review.
//!
//! `SNAPSHOTS=overwrite` rewrites the files.

use std::{env, fs};

use treeforge_codegen::{Entry, Form, Options, generate_c, generate_rust};
use treeforge_model::{Feature, Model, ModelParts, Precision, Side, Split, Target};

use super::cases::tree;
use crate::support::repository;

fn model(form: Form) -> Model {
    let age = Split::at_most(2, 10.0, Side::Left);
    let nodes = [
        Ok(Split::at_most(0, 2.5, Side::Right)),
        Ok(age.clone()),
        Err(vec![1.0]),
        Err(vec![2.0]),
        Ok(if form == Form::Symmetric { age } else { Split::at_most(0, 4.0, Side::Right) }),
        Err(vec![3.0]),
        Err(vec![4.0]),
    ];
    let features = ["size", "unused", "age"].map(Feature::numeric).to_vec();
    let mut parts = ModelParts::new(features, vec![Target::regression("y")], vec![tree(nodes, 1)]);
    if form == Form::WalkRanked {
        parts.input_precision = Precision::F64;
    }
    Model::new(parts).unwrap()
}

fn assert_matches(name: &str, source: &str) {
    let path = repository("tests/codegen/snapshots").join(name);
    if env::var("SNAPSHOTS").is_ok_and(|mode| mode == "overwrite") {
        fs::write(&path, source).unwrap();
    }
    let is_same = fs::read_to_string(&path).is_ok_and(|saved| saved.lines().eq(source.lines()));
    assert!(is_same, "{name} has changed; run with SNAPSHOTS=overwrite, and read the diff");
}

#[test]
fn each_form_in_rust() {
    for name in Form::NAMES {
        let mut options = Options::default();
        let form = name.parse().unwrap();
        options.form = Some(form);
        // Slices are for batches alone.
        options.only = (form != Form::Slices).then_some(Entry::Predict);
        assert_matches(
            &format!("{name}.rs.txt"),
            &generate_rust(&model(form), &options).unwrap().source,
        );
    }
}

#[test]
fn a_dispatched_walk_in_c() {
    let mut options = Options::default();
    (options.form, options.runtime_avx2) = (Some(Form::Walk), true);
    options.only = Some(Entry::Predict);
    assert_matches(
        "walk.h.txt",
        &generate_c(&model(Form::Walk), &options, "m", None).unwrap().source,
    );
}

#[test]
fn a_batch_in_c_clears_the_wide_registers_as_it_leaves() {
    let mut options = Options::default();
    (options.form, options.runtime_avx2) = (Some(Form::Walk), true);
    let source = generate_c(&model(Form::Walk), &options, "m", None).unwrap().source;
    assert!(source.contains("m_predict_batch_body(rows, n, out);\n    M_LEAVE_AVX2;\n}"));
}
