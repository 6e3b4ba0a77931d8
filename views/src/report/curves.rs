//! The held-out score of each size that training tried.

use maud::{Markup, html};
use treeforge_model::prose::counted;
use treeforge_model::{Model, Training};

use super::axis::Axis;
use super::chart::{Chart, Layer};
use super::metric::Metric;
use super::pieces;
use super::sample::Sample;
use crate::colour::{BLUE, VERMILION};

/// A size, its held-out score, and the scores one standard error to either side if they are known.
struct Step {
    size: usize,
    score: f64,
    band: Option<[f64; 2]>,
}

/// Empty unless training recorded a curve in the report's measure.
pub(super) fn section(model: &Model, sample: &Sample, target: usize) -> Markup {
    let (heading, [unit, units], size) = match model.training.learning_curve.is_empty() {
        true => ("Pruning curve", ["leaf", "leaves"], model.trees[0].n_leaves()),
        false => ("Learning curve", ["round", "rounds"], model.n_rounds()),
    };
    let (metric, mut steps) = (Metric::of(model), steps(model, target));
    steps.sort_by_key(|step| step.size);
    let Some(own) = steps.iter().min_by_key(|step| step.size.abs_diff(size)) else {
        return html! {};
    };
    let side = |at: usize| steps.iter().filter_map(move |s| Some((s.size as f64, s.band?[at])));
    let band = Vec::from_iter(side(1).chain(side(0).rev()));
    let line = Vec::from_iter(steps.iter().map(|step| (step.size as f64, step.score)));
    let x = Axis::counts(units, steps[steps.len() - 1].size.max(size) as f64);
    let scores = line.iter().chain(&band).map(|&(_, score)| score);
    let y = match metric {
        // A narrower axis would make a cliff of the few rows that a rare class has.
        Metric::Accuracy => Axis::over(metric.name(), scores.chain([0.9, 1.0])).in_percent(),
        _ => Axis::over(metric.name(), scores),
    };

    let lead = format!(
        "{} on the rows that training held out, by the number of {units}. The mark is this model, \
         with {}. {}",
        metric.name(),
        counted(size, unit, units),
        match metric {
            _ if !band.is_empty() => "The band is one standard error.",
            Metric::Accuracy => "That was chosen for the best probabilities.",
            _ => "That was chosen by the loss that the model was fitted to.",
        },
    );
    let mut layers = Vec::from_iter((!band.is_empty()).then_some(Layer::Area(band, BLUE)));
    layers.extend([
        Layer::Guide((size as f64, y.low), (size as f64, y.high)),
        Layer::Line(line, BLUE),
        Layer::Marks(vec![(size as f64, own.score)], VERMILION),
    ]);
    pieces::section(&sample.heading(heading), &lead, pieces::figure(&Chart { x, y, layers }))
}

fn steps(model: &Model, target: usize) -> Vec<Step> {
    let Training { parameters, pruning_curve, learning_curve, score_curve, .. } = &model.training;
    let is_squared =
        parameters.get("criterion").is_some_and(|name| name.plain() == "squared_error");
    let metric = Metric::of(model);
    if !(is_squared && metric == Metric::Rmse && model.targets.len() == 1) {
        let steps = score_curve.iter().map(|step| (step.size, metric.score(step.errors[target])));
        return steps.map(|(size, score)| Step { size, score, band: None }).collect();
    }
    let pruned = pruning_curve.iter().map(|step| (step.leaves, step.error, step.standard_error));
    let boosted = learning_curve.iter().map(|step| (step.rounds, step.error, step.standard_error));
    let root = |squared: f64| squared.max(0.0).sqrt();
    let step = |(size, error, reach): (usize, f64, f64)| Step {
        size,
        score: root(error),
        band: Some([error - reach, error + reach].map(root)),
    };
    pruned.chain(boosted).map(step).collect()
}
