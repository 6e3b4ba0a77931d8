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
    let Some(chart) = chart(model, steps, ("leaves", leaves)) else {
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
    let Some(chart) = chart(model, steps, ("rounds", model.n_rounds())) else {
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
fn chart(model: &Model, mut steps: Vec<Step>, (unit, size): (&str, usize)) -> Option<Chart> {
    steps.sort_by_key(|step| step.0);
    let chosen = steps.iter().min_by_key(|step| step.0.abs_diff(size))?;
    let least = steps.iter().map(|step| step.1).fold(f64::INFINITY, f64::min);
    let (measure, from_loss) = loss_measure(model, least);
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

/// What a curve is plotted as, and how a recorded loss becomes that. A loss that is not the
/// report's main measure is shown against its least, so that there is no second scale to learn.
fn loss_measure(model: &Model, least: f64) -> (&'static str, Box<dyn Fn(f64) -> f64>) {
    let criterion = model.training.parameters.get("criterion");
    let is_squared = criterion.is_some_and(|name| name.plain() == "squared_error");
    match &model.targets[..] {
        [only] if only.quantile.is_some() => ("pinball loss", Box::new(identity)),
        [_] if is_squared => ("RMSE", Box::new(f64::sqrt)),
        _ if least > 0.0 => {
            ("% above the least loss", Box::new(move |loss| 100.0 * (loss / least - 1.0)))
        }
        _ => ("loss", Box::new(identity)),
    }
}
