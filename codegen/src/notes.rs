//! Telling users what their options cost in accuracy.

use std::borrow::Cow;

use treeforge_model::{Feature, Kind, Model, Precision};

use crate::lower::domain::Domain;
use crate::lower::probes::Probes;
use crate::lower::rewrite::Rewritten;
use crate::options::{Options, OutputType};
use crate::scales::{self, some_of};
use crate::types::Type;

/// The change in predictions is measured on this many rows, or as many as take this many steps.
const MAX_ROWS: usize = 2000;
const MAX_STEPS: usize = 400_000;

pub(crate) fn notes(
    model: &Model,
    options: &Options,
    domain: &Domain,
    rewritten: &Rewritten,
) -> Vec<String> {
    let mut notes = if domain.scales.is_empty() { Vec::new() } else { on_integers(model, domain) };
    let (scale, bound) = (rewritten.scale, rounded_up(rewritten.error_bound));
    match options.output {
        OutputType::I16 | OutputType::I32 => notes.push(format!(
            "a prediction divided by {scale:?} is within {bound} of the model's, for every input"
        )),
        _ if rewritten.error_bound > 0.0 => {
            let cause = if options.leaf_bits.is_some() { "rounding the leaves" } else { "f32" };
            notes.push(format!("{cause} moves a raw score by at most {bound}, for every input"))
        }
        _ => {}
    }
    let narrows = domain.inputs.ty == Type::F32 && model.input_precision == Precision::F64;
    let scales = domain.scales.iter().any(|scale| *scale != 1.0) || options.scale != <_>::default();
    if narrows || scales || matches!(rewritten.model, Cow::Owned(_)) {
        notes.push(measured_change(model, domain, rewritten));
    }
    notes
}

/// What to say of tables for `predict` that outgrow the budget to which their model was trained.
pub(crate) fn on_budget(model: &Model, table_bytes: usize) -> Option<String> {
    let max_bytes = model.training.parameters.get("max_bytes")?.as_f64()?;
    (table_bytes as f64 > max_bytes).then(|| {
        format!("the model was trained for {max_bytes} bytes of compact tables, but these options give {table_bytes}")
    })
}

fn on_integers(model: &Model, domain: &Domain) -> Vec<String> {
    let (used, thresholds) = (model.used_features(), scales::thresholds(model));
    let note = |applies: &dyn Fn(usize, &Feature) -> bool, text: &str| {
        let features = model.features.iter().enumerate();
        let features = features.filter(|(at, feature)| used[*at] && applies(*at, feature));
        let names: Vec<_> = features.map(|(_, feature)| &*feature.name).collect();
        (!names.is_empty()).then(|| text.replace("NAMES", &some_of(&names)))
    };
    let gaps = note(
        &|at, feature| feature.has_missing && !domain.can_be_missing[at],
        "NAMES may have been missing in training, but no integer input is; `missing` \
         sets the least one aside for that",
    );
    let overflows = note(
        &|at, feature| {
            scales::greatest_magnitude(feature, &thresholds[at]) * domain.scales[at]
                > domain.inputs.ty.range()[1]
        },
        "the input type cannot hold all the values that NAMES had in training; a smaller scale can",
    );
    let is_any_scaled = domain.scales.iter().any(|scale| *scale != 1.0);
    let unscaled = note(
        &|at, feature| is_any_scaled && feature.kind == Kind::Numeric && domain.scales[at] == 1.0,
        "the scale is 1 for NAMES",
    );
    let dates = note(
        &|_, feature| feature.kind == Kind::Date,
        "as i32 seconds, NAMES can hold no date after 2038-01-19",
    );
    [unscaled, gaps, overflows, dates].into_iter().flatten().collect()
}

/// Compares the model on real numbers with the generated code on the nearest inputs.
fn measured_change(model: &Model, domain: &Domain, rewritten: &Rewritten) -> String {
    let steps = model.trees.iter().map(|tree| tree.depth() + 1).sum::<usize>();
    let rows = (MAX_STEPS / (steps + model.features.len())).clamp(10, MAX_ROWS);
    let mut probes = Probes::new(model, domain);
    let (mut most, mut total, mut changed) = (0.0, 0.0, 0);
    for _ in 0..rows {
        let row = probes.typical();
        let nearest = |(at, x): (usize, &f64)| domain.value(at, domain.nearest(at, *x));
        let received: Vec<_> = row.iter().enumerate().map(nearest).collect();
        let pairs = model.predict(&row).into_iter().zip(rewritten.model.predict(&received));
        let change = pairs.map(|(a, b)| (a - b / rewritten.scale).abs()).fold(0.0, f64::max);
        (most, total) = (change.max(most), total + change);
        changed += usize::from(
            model.is_classifier()
                && model.predict_classes(&row) != rewritten.model.predict_classes(&received),
        );
    }
    let moved =
        format!("{} on average and {} at most", rounded_up(total / rows as f64), rounded_up(most));
    let start = format!("on {rows} rows drawn from the model's leaves");
    if model.is_classifier() {
        format!("{start}, {changed} changed class, and probabilities moved by {moved}")
    } else {
        format!("{start}, predictions moved by {moved}")
    }
}

/// Two digits that are not less than `x`.
fn rounded_up(x: f64) -> String {
    let two_digits = |x: f64| format!("{x:.1e}").parse::<f64>().unwrap_or(x);
    let mut candidates = (0..20).map(|step| two_digits(x * (1.0 + 0.005 * f64::from(step))));
    format!("{:?}", candidates.find(|shown| *shown >= x).unwrap_or(x))
}
