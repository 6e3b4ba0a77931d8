//! The usual reasons why another tool's predictions differ, each as a trial that undoes it.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use treeforge_model::prose::{counted, excerpt, listed, rounded};
use treeforge_model::text::{Vocabulary, trim};
use treeforge_model::{Combine, Kind, Model, Precision};

use super::cells::{self, option_text};
use super::quantity::{self, Quantity};
use super::trial::{Prediction, Trial};

/// A trial in which some rows differ.
pub(super) struct Case<'c, 's> {
    pub(super) trial: &'c Trial<'s>,
    pub(super) rows: &'c [usize],
    pub(super) differing: &'c [usize],
    pub(super) all_trees: Option<&'c Model>,
}

pub(super) struct Cause<'s> {
    pub(super) trial: Trial<'s>,
    /// `None` for a change of the trial's codings, which are told once they are all settled.
    pub(super) sentence: Option<String>,
}

type Suspects = for<'s> fn(&Case<'_, 's>) -> Vec<Cause<'s>>;

/// Of two that help as much, the earlier is taken.
pub(super) const SUSPECTS: [Suspects; 10] = [
    rounding,
    other_scores,
    other_order,
    other_labels,
    trees_left_out,
    missing_values,
    other_codes,
    fewer_rounds,
    scaled_inputs,
    other_threshold,
];

fn cause(trial: Trial<'_>, sentence: impl Into<String>) -> Cause<'_> {
    Cause { trial, sentence: Some(sentence.into()) }
}

fn rounding<'s>(case: &Case<'_, 's>) -> Vec<Cause<'s>> {
    let mut trial = case.trial.clone();
    trial.slack = if trial.model().score_precision == Precision::F32 { 1e-5 } else { 1e-12 };
    let sentence = "the numbers differ only in their last digits, as when threads add the trees in \
                    another order; predict with n_jobs=1, or write fewer digits";
    Vec::from_iter((trial.run(case.differing).cells == 0).then(|| cause(trial, sentence)))
}

fn other_scores<'s>(&Case { trial, .. }: &Case<'_, 's>) -> Vec<Cause<'s>> {
    let is_raw = trial.meaning().iter().any(|quantity| matches!(quantity, Quantity::Raw(_)));
    let sentence = match is_raw {
        true => "the numbers have been through the link function; leave out `raw`",
        false => "the numbers are raw scores, from before the link function; verify with `raw`",
    };
    let meanings = quantity::meanings(trial.model(), trial.sample, !is_raw).unwrap_or_default();
    meanings.iter().map(|meaning| cause(trial.with_meaning(meaning), sentence)).collect()
}

/// Gives each column of values or probabilities the output that it is nearest to.
fn other_order<'s>(&Case { trial, differing, .. }: &Case<'_, 's>) -> Vec<Cause<'s>> {
    let (model, mut meaning) = (trial.model(), trial.meaning());
    let columns =
        Vec::from_iter((0..meaning.len()).filter(|&c| matches!(meaning[c], Quantity::Output(_))));
    if columns.len() * model.n_outputs() > 1 << 20 {
        return Vec::new();
    }
    let mut distances = vec![vec![0.0; model.n_outputs()]; columns.len()];
    trial.predict(&differing[..differing.len().min(100)], |row, prediction| {
        for (&column, distances) in columns.iter().zip(&mut distances) {
            let expected = trial.sample.cell(row, column).1;
            distances
                .iter_mut()
                .zip(&prediction.outputs)
                .for_each(|(d, x)| *d += (expected - x).abs());
        }
    });
    let names = Vec::from_iter(model.targets.iter().flat_map(|target| match &target.classes[..] {
        [] => std::slice::from_ref(&target.name),
        classes => classes,
    }));
    let mut found = Vec::new();
    for (&column, distances) in columns.iter().zip(&distances) {
        let free = (0..names.len()).filter(|output| !found.contains(output));
        let nearest = free.min_by(|&a, &b| distances[a].total_cmp(&distances[b])).unwrap_or(0);
        meaning[column] = Quantity::Output(nearest);
        found.push(nearest);
    }
    let found = listed(found.iter().map(|&output| excerpt(names[output])), 12);
    let sentence = format!(
        "the numbers are those of {found}, in that order; give `expected` the model's order: {}{}",
        listed(names.iter().map(|name| excerpt(name)), 12),
        if columns.len() < names.len() { ", or only the second" } else { "" }
    );
    Vec::from_iter(
        (meaning != trial.meaning()).then(|| cause(trial.with_meaning(&meaning), sentence)),
    )
}

/// Gives each class the label that its rows most often have.
fn other_labels<'s>(&Case { trial, rows, .. }: &Case<'_, 's>) -> Vec<Cause<'s>> {
    let (old, meaning) = (&trial.model().targets[0].classes, trial.meaning());
    if !meaning.contains(&Quantity::Class(0)) {
        return Vec::new();
    }
    let mut counts = BTreeMap::new();
    trial.predict(rows, |row, prediction| {
        for (column, quantity) in meaning.iter().enumerate() {
            if let Quantity::Class(target) = *quantity {
                let pair = (prediction.classes[target], trim(trial.sample.cell(row, column).0));
                *counts.entry(pair).or_insert(0_usize) += 1;
            }
        }
    });
    let mut pairs = Vec::from_iter(counts);
    pairs.sort_by_key(|(_, count)| Reverse(*count));
    let mut labels: Vec<Option<String>> = vec![None; old.len()];
    for ((class, label), _) in pairs {
        let is_free = !label.is_empty() && !labels.iter().flatten().any(|taken| taken == label);
        if is_free && labels.get(class) == Some(&None) {
            labels[class] = Some(label.to_owned());
        }
    }

    // The table cannot name a class that no row gets.
    let unseen = labels.iter().filter(|label| label.is_none()).count();
    let label = |(class, label): (usize, Option<String>)| label.unwrap_or(format!("class_{class}"));
    let labels = Vec::from_iter(labels.into_iter().enumerate().map(label));
    let mut sentence = format!(
        "the classes have other labels; import the model with `classes = {}`",
        option_text("", &labels)
    );
    if unseen > 0 {
        sentence +=
            &format!(", but name the {} that no row gets", counted(unseen, "class", "classes"));
    }
    Vec::from_iter(
        trial.with_options(trial.options.clone().classes(labels)).map(|t| cause(t, sentence)),
    )
}

/// Looks for a probability that divides the table's two classes exactly.
fn other_threshold<'s>(&Case { trial, rows, .. }: &Case<'_, 's>) -> Vec<Cause<'s>> {
    let model = trial.model();
    if model.n_outputs() != 2 || trial.meaning()[0] != Quantity::Class(0) {
        return Vec::new();
    }
    let classes = Vocabulary::new(&model.targets[0].classes);
    let (mut below, mut above) = (f64::NAN, f64::NAN);
    trial.predict(rows, |row, prediction| match classes.find(trial.sample.cell(row, 0).0).code() {
        Some(0) => below = below.max(prediction.outputs[1]),
        _ => above = above.min(prediction.outputs[1]),
    });
    let mut shortest = (1..10).map(|places| 10_f64.powi(places)).map(|n| (above * n).floor() / n);
    let suspect = |p: f64| {
        let sentence = format!(
            "the second class starts at another probability, from {} to {}; import the model \
             with `threshold = {p}`, or with the one that you chose",
            rounded(below),
            rounded(above)
        );
        Some(cause(trial.with_options(trial.options.clone().threshold(p))?, sentence))
    };
    Vec::from_iter(shortest.find(|&p| p > below).and_then(suspect))
}

fn trees_left_out<'s>(case: &Case<'_, 's>) -> Vec<Cause<'s>> {
    let sentence = "the trees after the best iteration were used too, as Booster.predict does; \
                    import the model with `all_trees`";
    let whole = case.all_trees.filter(|_| case.trial.model().trees_left_out() > 0);
    Vec::from_iter(
        whole.and_then(|model| case.trial.with_base(model.clone())).map(|t| cause(t, sentence)),
    )
}

/// Tries zero, and the numbers that most of the differing rows hold.
fn missing_values<'s>(&Case { trial, differing, .. }: &Case<'_, 's>) -> Vec<Cause<'s>> {
    const TRIED: usize = 6;
    let features = &trial.model().features;
    let mut counts = BTreeMap::new();
    for &row in differing {
        let numbers = trial.sample.inputs(row).iter().zip(features);
        let numbers = numbers.filter(|(x, f)| !f.takes_text() && !x.is_nan() && **x != 0.0);
        let mut numbers = Vec::from_iter(numbers.map(|(x, _)| x.to_bits()));
        numbers.sort_unstable();
        numbers.dedup();
        numbers.into_iter().for_each(|bits| *counts.entry(bits).or_insert(0_usize) += 1);
    }
    let mut common = Vec::from_iter(counts.into_iter().map(|(bits, n)| (f64::from_bits(bits), n)));
    // Among numbers that are as common, a mark is the one far from the rest.
    common.sort_by(|a, b| b.1.cmp(&a.1).then(b.0.abs().total_cmp(&a.0.abs())));
    let has_saved = features.iter().any(|feature| !feature.missing_values.is_empty());
    let values = has_saved.then_some(f64::NAN).into_iter().chain([0.0]);
    let values = values.chain(common.into_iter().take(TRIED).map(|(x, _)| x));
    let suspect = |x: f64| {
        let what = match x {
            0.0 => "zeros were missing values, as they are in a sparse matrix".to_owned(),
            _ if x.is_nan() => "no number stood for a missing value".to_owned(),
            _ => format!("{x} stood for a missing value"),
        };
        let trial = trial.with_options(trial.options.clone().missing_value(x))?;
        Some(cause(trial, format!("{what}; import the model with `missing_value = {x}`")))
    };
    values.filter_map(suspect).collect()
}

fn other_codes<'s>(case: &Case<'_, 's>) -> Vec<Cause<'s>> {
    let trial = cells::best_codings(case.trial, case.rows);
    Vec::from_iter((trial.codings != case.trial.codings).then_some(Cause { trial, sentence: None }))
}

/// Adds the trees one by one for a few rows, until they all agree.
fn fewer_rounds<'s>(&Case { trial, differing, .. }: &Case<'_, 's>) -> Vec<Cause<'s>> {
    let model = trial.model();
    if model.combine != Combine::Sum {
        return Vec::new();
    }
    let start = |&row: &usize| {
        let mut inputs = Vec::new();
        trial.push_inputs(row, &mut inputs);
        (row, inputs, model.base_scores.clone())
    };
    let (mut rows, mut prediction) =
        (Vec::from_iter(differing.iter().take(32).map(start)), Prediction::default());
    let last = model.trees.windows(2).position(|trees| {
        let tree = &trees[0];
        for (_, inputs, scores) in &mut rows {
            for (position, entry) in tree.entries(model.leaf(tree, inputs)) {
                let score = &mut scores[tree.scores().start + position];
                *score = model.score_precision.round(*score + entry);
            }
        }
        let ends_round = tree.scores().end == model.n_scores() && trees[1].scores().start == 0;
        ends_round
            && rows.iter().all(|(row, _, scores)| {
                prediction.set(model, scores);
                trial.mismatches(*row, &prediction).next().is_none()
            })
    });
    let shorter = |count: usize| {
        let mut parts = model.clone().into_parts();
        parts.trees.truncate(count);
        let sentence = format!(
            "only the first {count} of the {} trees were used, as after early stopping; leave out \
             `all_trees`, or save the model cut at that iteration",
            model.trees.len()
        );
        Some(cause(trial.with_base(Model::new(parts).ok()?)?, sentence))
    };
    Vec::from_iter(last.and_then(|last| shorter(last + 1)))
}

/// Fits each of the usual scalers to the table's own columns.
fn scaled_inputs<'s>(&Case { trial, .. }: &Case<'_, 's>) -> Vec<Cause<'s>> {
    let (sample, features) = (trial.sample, &trial.model().features);
    let mut trials = [(); 3].map(|()| trial.clone());
    for (at, feature) in features.iter().enumerate() {
        let column = (0..sample.len()).map(|row| sample.inputs(row)[at]);
        let mut column =
            Vec::from_iter(column.filter(|x| x.is_finite() && feature.kind == Kind::Numeric));
        column.sort_unstable_by(f64::total_cmp);
        for (trial, [centre, spread]) in trials.iter_mut().zip(scalers(&column)) {
            trial.scaling.push([centre, if spread > 0.0 { spread } else { 1.0 }]);
        }
    }
    // On a few rows one scaler passes for another, so none is named.
    let sentence = "the inputs were scaled before they reached the trees, as in a pipeline; \
                    pass the whole pipeline to treeforge.export";
    trials.into_iter().map(|trial| cause(trial, sentence)).collect()
}

/// The centre and the spread of some sorted numbers: standard, least to greatest, and robust.
fn scalers(sorted: &[f64]) -> [[f64; 2]; 3] {
    let Some(last) = sorted.len().checked_sub(1) else { return [[0.0, 1.0]; 3] };
    let mean = sorted.iter().sum::<f64>() / sorted.len() as f64;
    let variance = sorted.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / sorted.len() as f64;
    let quartile = |k: usize| {
        let (low, high) = (sorted[last * k / 4], sorted[(last * k).div_ceil(4)]);
        low + (high - low) * (last * k % 4) as f64 / 4.0
    };
    [
        [mean, variance.sqrt()],
        [sorted[0], sorted[last] - sorted[0]],
        [quartile(2), quartile(3) - quartile(1)],
    ]
}
