//! A limit on the number of inputs, for every kind of model: the columns are chosen first, and the
//! model is fitted to those alone.

mod choose;
mod held_out;

use treeforge_model::prose::counted;
use treeforge_model::{Evaluator, Model};

use crate::metrics::Metrics;
use crate::problem::Problem;
use crate::support::progress::Callback;
use crate::{Amount, Dataset, Error, Estimate, Fitted, MaxFeatures, Trainer};
use held_out::HeldOut;

/// Each fold that is scored costs a whole fit, so only as many are as hold out this many rows.
const ENOUGH_ROWS: usize = 2_000;
/// The progress of one fit.
const STEPS: usize = 1_000;

/// A way to fit a model.
pub(crate) type Fit<'a> = &'a dyn Fn(&Trainer, &Dataset, Callback) -> Result<Fitted, Error>;

/// Calls `fit` on the most useful columns, or on all if the options allow that many.
pub(crate) fn fit(
    options: &Trainer,
    data: &Dataset,
    progress: Callback,
    fit: Fit,
) -> Result<Fitted, Error> {
    match options.max_inputs.filter(|&most| most < data.features().len()) {
        Some(most) => choose_fit_and_score(options, data, most, progress, fit),
        None => fit(options, data, progress),
    }
}

/// The fit's own score would flatter columns that were chosen on the rows that it holds out. So
/// each fold chooses its own columns, and fits its own model.
fn choose_fit_and_score(
    options: &Trainer,
    data: &Dataset,
    most: usize,
    progress: Callback,
    fit: Fit,
) -> Result<Fitted, Error> {
    let problem = Problem::new(options, data)?;
    let holds_rows_out =
        !options.is_plain() && options.validation.is_none() && options.tree_range.is_none();
    let (folds, method) = problem.enough_folds(ENOUGH_ROWS, 1);
    let folds = if holds_rows_out { folds } else { Vec::new() };

    let total = STEPS * (1 + folds.len());
    let choose_and_fit = |stage: usize, rows: &Dataset| {
        let kept = choose::columns(options, rows, most)?;
        let report = |done, all: usize| progress(STEPS * stage + STEPS * done / all.max(1), total);
        let fitted = fit(&narrowed(&problem, &kept), &with_columns(rows, &kept), &report)?;
        Ok::<_, Error>((fitted, kept))
    };
    let (Fitted { model, mut report }, kept) = choose_and_fit(0, data)?;
    let all = counted(data.features().len(), "column", "columns");
    report.notes.push(format!("`max_inputs` kept the most useful {most} of the {all}"));
    if folds.is_empty() {
        return Ok(Fitted { model, report });
    }

    let mut metrics = Metrics::new(&model.targets);
    let takes_intervals = model.check_takes_intervals().is_ok();
    for (stage, fold) in (1..).zip(&folds) {
        let (own, kept) = choose_and_fit(stage, &with_rows(data, &fold.training)?)?;
        let held_out = HeldOut::new(data, &fold.held_out, &kept);
        metrics.merge(&held_out.score(&Evaluator::new(&own.model), takes_intervals));
    }
    let mut parts = model.into_parts();
    parts.training.held_out_errors = metrics.predictions.errors_in(&problem);
    report.estimate = Some(Estimate { method, metrics });
    // The baselines get no more columns than the model has.
    let (options, data) = (narrowed(&problem, &kept), with_columns(data, &kept));
    report.compare(&options, &data, &mut parts);
    Ok(Fitted { model: Model::new(parts)?, report })
}

/// The options, for a data set with only these columns.
fn narrowed(problem: &Problem, kept: &[usize]) -> Trainer {
    let constraint = |&at: &usize| {
        Some((problem.features[at].name.clone(), problem.monotonic.get(at).copied()??))
    };
    let max_features = match problem.options.max_features {
        Some(MaxFeatures::Amount(Amount::Count(count))) => Some(count.min(kept.len()).into()),
        other => other,
    };
    let monotonic = kept.iter().filter_map(constraint).collect();
    Trainer { monotonic, max_features, ..problem.options.clone() }
}

fn with_columns(data: &Dataset, kept: &[usize]) -> Dataset {
    data.with_features(kept.iter().map(|&at| data.features()[at].clone()).collect())
}

fn with_rows(data: &Dataset, rows: &[u32]) -> Result<Dataset, Error> {
    data.select(&Vec::from_iter(rows.iter().map(|&row| row as usize)))
}
