//! Random models with decision thresholds, calibrations and the links that wrappers need.

use fastrand::Rng;
use treeforge_codegen::{Form, Layout};
use treeforge_model::{Curve, Link, Model, ModelParts, Precision, Threshold, Tree, TreeBuilder};

use super::differential::{Sample, assert_forms_are_used, samples};
use super::random::{Recipe, Task};
use crate::support::generated::{Case, assert_agree_with_interpreter};

/// As a server builds them, and as a microcontroller does.
fn check(samples: &[Sample]) {
    let settings =
        [(Layout::Auto, "self_test=true"), (Layout::Compact, "no_fpu=true self_test=true")];
    let cases = samples.iter().flat_map(|(label, model, rows)| {
        settings.map(|(layout, options)| Case::new(label, model, layout, rows).with(options))
    });
    assert_agree_with_interpreter(&Vec::from_iter(cases));
}

fn small(tasks: impl IntoIterator<Item = Task>) -> Vec<Sample> {
    samples(
        tasks.into_iter().flat_map(|task| {
            [1, 6].map(|trees| Recipe { trees, leaves: 6, task, ..Recipe::SMALL })
        }),
    )
}

#[test]
fn thresholds_and_further_links() {
    let mut samples = small([Task::Binary(2), Task::Shares(2), Task::Softmax(2)]);
    for (index, (_, model, _)) in samples.iter_mut().enumerate() {
        let mut parts = model.clone().with_threshold([0.3, 0.5][index % 2]).unwrap().into_parts();
        if let Some(Threshold { class, .. }) = &mut parts.targets[0].threshold {
            *class = index % 2;
        }
        *model = Model::new(parts).unwrap();
    }
    samples.extend(small([Link::ExpM1, Link::Exp2 { divisor: 0.125 }].map(Task::Value)));
    check(&samples);
}

#[test]
fn every_form_obeys_a_threshold() {
    let shapes = [(1, Task::Shares(2)), (5, Task::Shares(2)), (5, Task::Binary(1))];
    let recipes = shapes.map(|(trees, task)| Recipe {
        trees,
        leaves: 16,
        symmetric: true,
        task,
        ..Recipe::SMALL
    });
    let mut samples = samples(recipes);
    for (label, model, rows) in &mut samples {
        // Ranks are only for `f64`.
        let parts = ModelParts { input_precision: Precision::F64, ..model.clone().into_parts() };
        *model = Model::new(parts).unwrap();
        let moves = |other: &Model| {
            rows.iter().any(|row| other.predict_classes(row) != model.predict_classes(row))
        };
        let candidates = [0.3, 0.7, 0.45, 0.05].map(|p| model.clone().with_threshold(p).unwrap());
        *model = candidates.into_iter().find(moves).expect(label);
    }
    let forms: Vec<Form> = Form::NAMES.iter().map(|name| name.parse().unwrap()).collect();
    let mut cases = Vec::new();
    for (recipe, (label, model, rows)) in recipes.iter().zip(&samples) {
        let suitable = forms.iter().filter(|form| recipe.suits(**form));
        cases.extend(suitable.map(|form| Case::in_form(label, model, *form, rows)));
    }
    assert_forms_are_used(&cases, &forms);
    assert_agree_with_interpreter(&cases);
}

#[test]
fn every_kind_of_curve() {
    let tasks = [Task::Binary(2), Task::Softmax(3), Task::Values(2, Link::Identity)];
    let recipes = (0..4).flat_map(|_| tasks).map(|task| Recipe { trees: 3, task, ..Recipe::SMALL });
    let mut samples = samples(recipes);
    for (index, (_, model, _)) in samples.iter_mut().enumerate() {
        let rng = &mut Rng::with_seed(index as u64);
        *model = calibrated(model, 1 + index % 4, || curve(rng, index / tasks.len()));
    }
    check(&samples);
}

pub(super) fn curve(rng: &mut Rng, kind: usize) -> Curve {
    let (slope, intercept) = (0.5 + rng.f64(), rng.f64());
    match kind {
        0 => Curve::Line { slope, intercept },
        1 => Curve::Sigmoid { slope: -slope, intercept },
        2 => Curve::Power { offset: 1e-12, exponent: slope },
        _ => {
            let steps = 1..rng.u8(2..8);
            Curve::Points(steps.map(|k| [f64::from(k) / 4.0, 0.5 + rng.f64() / 4.0]).collect())
        }
    }
}

/// The model as this many members, each of which has other values.
pub(super) fn calibrated(model: &Model, members: usize, curve: impl FnMut() -> Curve) -> Model {
    let width = model.n_scores();
    let moved = |tree: &Tree, member: usize| {
        let (scores, by) = (tree.scores(), member * width);
        let mut builder = TreeBuilder::new(scores.start + by..scores.end + by);
        for (at, node) in tree.nodes().iter().enumerate() {
            let halved = tree.entries(at).map(|(k, value)| (k, value / f64::from(1 << member)));
            builder.push_entries(node.clone(), halved);
        }
        builder.finish().unwrap()
    };
    let trees = (0..members).flat_map(|k| model.trees.iter().map(move |tree| moved(tree, k)));
    let parts = ModelParts {
        trees: trees.collect(),
        base_scores: model.base_scores.repeat(members),
        calibration: std::iter::repeat_with(curve).take(members * width).collect(),
        ..model.clone().into_parts()
    };
    Model::new(parts).unwrap()
}
