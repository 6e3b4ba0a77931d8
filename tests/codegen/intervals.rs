//! Generated intervals have the bits of `Interval::around`.

use fastrand::Rng;
use treeforge_codegen::{Layout, Options, generate_c, generate_rust};
use treeforge_model::{HeldOutErrors, Link, Model, Spread};

use super::differential::samples;
use super::random::{Recipe, Task};
use crate::support::generated::{Case, assert_agree_with_interpreter};

/// The model with made-up errors. `kind` decides their rounding, range and number of spreads.
fn with_errors(model: &Model, kind: usize) -> Model {
    let (mut rng, mut parts) = (Rng::with_seed(kind as u64), model.clone().into_parts());
    let errors = (kind..kind + parts.targets.len()).map(|kind| {
        let spread = |k: usize| Spread {
            prediction: k as f64 * 0.7 - 1.5,
            below: 0.1 + rng.f64() * 3.0,
            above: 0.1 + rng.f64() * 3.0,
        };
        HeldOutErrors {
            rows: 100,
            spreads: (0..[6, 1, 2, 5][kind % 4]).map(spread).collect(),
            factors: vec![[0.5, 0.6], [0.9, 1.1]],
            range: [[f64::NEG_INFINITY, f64::INFINITY], [0.0, f64::INFINITY], [-1.0, 1.0]]
                [kind % 3],
            whole_numbers: kind % 2 == 1,
        }
    });
    parts.training.held_out_errors = errors.collect();
    Model::new(parts).unwrap()
}

#[test]
fn every_rounding_and_range() {
    let tasks = [Link::Identity, Link::Exp].map(Task::Value).into_iter();
    let tasks = tasks.chain([Task::Values(3, Link::Identity)]);
    let recipes =
        tasks.flat_map(|task| [1, 5, 5].map(|trees| Recipe { trees, task, ..Recipe::SMALL }));
    let mut samples = samples(recipes);
    samples.iter_mut().enumerate().for_each(|(at, (_, model, _))| *model = with_errors(model, at));
    let options = ["interval=0.9", "interval=0.4 runtime_avx2=true", "interval=0.8 no_fpu=true"];
    let cases =
        samples.iter().zip(options.iter().cycle()).map(|((label, model, rows), options)| {
            Case::new(label, model, Layout::Auto, rows).with(options)
        });
    assert_agree_with_interpreter(&Vec::from_iter(cases));
}

#[test]
fn a_narrow_double_is_not_blamed_on_an_output_that_is_narrow_already() {
    let mut options = Options::default();
    options.set("interval", "0.9").and(options.set("output", "f32")).unwrap();
    let model = with_errors(&Recipe::SMALL.model(0), 0);
    let source = generate_c(&model, &options, "m", None).unwrap().source;
    assert!(source.contains("needs a 64-bit double, as intervals,"));
    // An AVR's compiler would warn of this limit, even if only `predict` is called.
    assert!(!source.contains("e308"));
}

#[test]
fn an_interval_that_cannot_be_given_is_refused() {
    let plain = Recipe::SMALL.model(0);
    for (model, more, message) in [
        (&plain, ("layout", "auto"), "`interval` needs the model's errors on held-out rows"),
        (&with_errors(&plain, 0), ("interval", "0.95"), "`interval` can be at most 0.9"),
        (&with_errors(&plain, 0), ("output", "i32"), "`interval` conflicts with `output = i32`"),
        (&with_errors(&plain, 0), ("only", "predict_raw"), "`interval` needs `predict`"),
    ] {
        let mut options = Options::default();
        options.set("interval", "0.9").and(options.set(more.0, more.1)).unwrap();
        let error = generate_rust(model, &options).unwrap_err().to_string();
        assert!(error.starts_with(message), "{error}");
    }
}
