//! Gradient boosting on histograms.
//!
//! | To | See |
//! |---|---|
//! | Turn features into bins, and targets into losses | `bins`, `objective` |
//! | Add a round of trees | `booster`, which calls `gradients`, `grow` and `leaves` |
//! | Grow one tree | `grow` and `expand`, over `partition`, `histogram` and `split` |
//! | Choose the settings and rounds | `defaults`, then `select`, over `held_out` |
//! | Make the model | `export` |
//! | Fit a budget of bytes | `small` |

mod baselines;
mod bins;
mod booster;
mod defaults;
mod expand;
mod export;
mod gradients;
mod grow;
mod held_out;
mod histogram;
mod lanes;
mod leaves;
mod objective;
mod options;
mod partition;
mod prefetch;
mod rows;
mod select;
mod settings;
pub(crate) mod small;
mod spares;
mod split;
mod sums;
#[cfg(test)]
mod tests;
mod threads;
mod validation;

use treeforge_model::ensure;

use crate::draft::Draft;
use crate::problem::Problem;
use crate::support::progress::{Callback, Progress};
use crate::{Error, Report};
use booster::{Booster, Prepared};
use held_out::HeldOut;
pub(crate) use options::Options;
use rows::RowSet;
use select::Selection;
use settings::Settings;
use threads::Threads;

/// Most rows to boost on. With more, too few bits of each gradient would be left.
const MAX_ROWS: usize = 1 << 27;
/// Progress is counted in this many steps, since the number of rounds is not known at first.
const STEPS: usize = 1000;

pub(crate) fn fit(problem: &Problem, callback: Callback) -> Result<Draft, Error> {
    let rows = problem.data.n_rows();
    ensure!(rows <= MAX_ROWS, Limit, "`boost` takes at most {MAX_ROWS} rows, not {rows}");
    let (options, progress) = (problem.options, &Progress::new(STEPS, callback));
    let held_out = match &options.validation {
        _ if options.is_plain() => None,
        Some(validation) => {
            let joined = validation::Joined::new(problem, validation)?;
            let (both, held_out) = joined.problem(problem)?;
            let candidates = defaults::candidates(problem)?;
            let selection = select::run(&Prepared::new(&both)?, &held_out, &candidates, progress)?;
            let mut draft = fit_selected(&Prepared::new(problem)?, selection, progress)?;
            draft.report.notes.extend(joined.note());
            return Ok(draft);
        }
        None => HeldOut::from_folds(problem),
    };
    let prepared = Prepared::new(problem)?;
    if let Some(held_out) = held_out {
        let selection =
            select::run(&prepared, &held_out, &defaults::candidates(problem)?, progress)?;
        return fit_selected(&prepared, selection, progress);
    }
    let rounds = options.trees.unwrap_or(defaults::PLAIN_ROUNDS);
    let mut draft = fit_rounds(&prepared, defaults::plain(problem)?, rounds, progress, STEPS)?;
    if !options.is_plain() {
        let note =
            "the rounds were not chosen, because there are too few rows or groups for two folds";
        draft.report.notes.push(note.to_owned());
    }
    Ok(draft)
}

fn fit_selected(
    prepared: &Prepared,
    selection: Selection,
    progress: &Progress,
) -> Result<Draft, Error> {
    let Selection { settings, rounds, estimate, errors, curve, score_curve, notes, steps_taken } =
        selection;
    let mut draft = fit_rounds(prepared, settings, rounds, progress, STEPS - steps_taken)?;
    draft.parts.training.learning_curve = curve;
    draft.parts.training.score_curve = score_curve;
    draft.parts.training.held_out_errors = errors;
    draft.parts.training.parameters.extend(settings.as_chosen(rounds));
    draft.report = Report { estimate: Some(estimate), notes, ..draft.report };
    Ok(draft)
}

/// Boosts on all the rows, in `steps` of progress.
fn fit_rounds(
    prepared: &Prepared,
    settings: Settings,
    rounds: usize,
    progress: &Progress,
    steps: usize,
) -> Result<Draft, Error> {
    let rows = RowSet::new(&prepared.problem.rows(), prepared.bins.rows);
    let mut booster = Booster::new(prepared, settings, &rows, 0);
    let (threads, mut trees) = (Threads(rayon::current_num_threads()), Vec::new());
    for round in 0..rounds {
        prepared.problem.options.cancel.check()?;
        for tree in booster.round(threads, |new| export::tree(prepared, new)) {
            trees.push(tree?);
        }
        progress.advance(steps * (round + 1) / rounds - steps * round / rounds);
    }
    let mut draft = export::draft(prepared, &booster.base_scores, trees);
    draft.report.grown_leaves = draft.trees.iter().map(|grown| grown.tree.n_leaves()).sum();
    draft.report.learning_rate = Some(settings.learning_rate);
    Ok(draft)
}
