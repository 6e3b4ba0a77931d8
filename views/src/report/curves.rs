//! The held-out error from which training chose a model's size.

use std::convert::identity;

use maud::{Markup, html};
use treeforge_model::Model;
use treeforge_model::prose::counted;

use super::axis::Axis;
use super::chart::{Chart, Layer};
use super::pieces;
use crate::colour::{BLUE, VERMILION};

/// A size, its mean held-out loss, and the standard error of that.
type Step = (usize, f64, f64);

pub(super) fn pruning(model: &Model) -> Markup {
    let curve = model.training.pruning_curve.iter();
    let steps = curve.map(|step| (step.leaves, step.error, step.standard_error)).collect();
    let leaves = model.trees[0].n_leaves();
    // A tree from before leaf shrinkage was sized by the Brier score.
    let has_log_loss = model.training.parameters.contains_key("chosen_leaf_shrinkage");
    let loss = if has_log_loss { "log loss" } else { "Brier score" };
    let Some(chart) = chart(model, steps, ("leaves", leaves), loss) else {
        return html! {};
    };
    let lead = format!(
        "Held-out error during training, at each size and within one standard error. The mark is this \
         tree, with {}.",
        counted(leaves, "leaf", "leaves"),
    );
    pieces::section("Pruning curve", &lead, pieces::figure(&chart))
}

pub(super) fn learning(model: &Model) -> Markup {
    let curve = model.training.learning_curve.iter();
    let steps = curve.map(|step| (step.rounds, step.error, step.standard_error)).collect();
    let Some(chart) = chart(model, steps, ("rounds", model.n_rounds()), "log loss") else {
        return html! {};
    };
    let lead = format!(
        "Held-out error during training, after each number of rounds and within one standard error. \
         The mark is this model, with {}.",
        counted(model.n_rounds(), "round", "rounds"),
    );
    pieces::section("Learning curve", &lead, pieces::figure(&chart))
}

/// The curve, with a mark at the model's own `size`. `None` if there are no steps.
fn chart(
    model: &Model,
    mut steps: Vec<Step>,
    (unit, size): (&str, usize),
    class_loss: &'static str,
) -> Option<Chart> {
    steps.sort_by_key(|step| step.0);
    let chosen = steps.iter().min_by_key(|step| step.0.abs_diff(size))?;
    let (measure, from_loss) = loss_measure(model, class_loss);
    let point = |&(size, error, standard_error): &Step, errors: f64| {
        (size as f64, from_loss((error + errors * standard_error).max(0.0)))
    };
    let upper = steps.iter().map(|step| point(step, 1.0));
    let band: Vec<_> = upper.chain(steps.iter().rev().map(|step| point(step, -1.0))).collect();

    let x = Axis::counts(unit, steps[steps.len() - 1].0.max(size) as f64);
    let y = Axis::over(measure, band.iter().map(|&(_, error)| error));
    let layers = vec![
        Layer::Area(band, BLUE),
        Layer::Guide((size as f64, y.low), (size as f64, y.high)),
        Layer::Line(steps.iter().map(|step| point(step, 0.0)).collect(), BLUE),
        Layer::Marks(vec![(size as f64, from_loss(chosen.1))], VERMILION),
    ];
    Some(Chart { x, y, layers })
}

/// What a curve is plotted as, and how a recorded loss becomes that.
fn loss_measure(model: &Model, class_loss: &'static str) -> (&'static str, fn(f64) -> f64) {
    let criterion = model.training.parameters.get("criterion");
    if model.is_classifier() {
        (class_loss, identity)
    } else if model.targets[0].quantile.is_some() {
        ("pinball loss", identity)
    } else if model.targets.len() == 1
        && criterion.is_some_and(|name| name.plain() == "squared_error")
    {
        ("RMSE", f64::sqrt)
    } else {
        ("loss", identity)
    }
}
