//! The search for causes: try each, keep the one that helps most, and go on from there.

use treeforge_model::Model;

use super::cause::{self, Case, Cause};
use super::cells;
use super::trial::{Outcome, Trial};

/// Causes are tried on at most this many rows that differ, and as many that do not.
const TRIED_ROWS: usize = 1000;
const MOST_CAUSES: usize = 4;
/// The most of the difference that one cause may leave, and that all of them together may. A wrong
/// cause often helps a little by chance.
const LEFT_BY_ONE: f64 = 0.6;
const LEFT_BY_ALL: f64 = 0.3;

pub(super) struct Diagnosis {
    pub(super) causes: Vec<String>,
    pub(super) unexplained_rows: usize,
}

pub(super) fn causes(
    mut trial: Trial<'_>,
    whole: &Outcome,
    all_trees: Option<&Model>,
) -> Diagnosis {
    let all = Vec::from_iter(0..trial.sample.len());
    let mut rows = Vec::from_iter(spread(&whole.rows).chain(spread(&all)));
    rows.sort_unstable();
    rows.dedup();

    let (first, mut causes) = (trial.run(&rows), Vec::new());
    let mut outcome = trial.run(&rows);
    while outcome.cells > 0 && causes.len() < MOST_CAUSES {
        let case = Case { trial: &trial, rows: &rows, differing: &outcome.rows, all_trees };
        let mut best: Option<(f64, Cause, Outcome)> = None;
        for cause in cause::SUSPECTS.into_iter().flat_map(|suspects| suspects(&case)) {
            let tried = cause.trial.run(&rows);
            let left = share_left(&outcome, &tried);
            if left < best.as_ref().map_or(LEFT_BY_ONE, |(least, ..)| *least) {
                best = Some((left, cause, tried));
            }
            if left == 0.0 {
                break;
            }
        }
        let Some((_, cause, tried)) = best else { break };
        causes.extend(cause.sentence);
        (trial, outcome) = (cause.trial, tried);
        // A scaler fitted on other rows is only ever approached, so what it leaves has no cause.
        if !trial.scaling.is_empty() {
            break;
        }
    }
    if first.cells > 0 && share_left(&first, &outcome) > LEFT_BY_ALL {
        return Diagnosis { causes: Vec::new(), unexplained_rows: whole.rows.len() };
    }
    causes.splice(0..0, cells::sentences(&trial));
    Diagnosis { causes, unexplained_rows: trial.run(&all).rows.len() }
}

/// At most [`TRIED_ROWS`] of the rows, from all over.
fn spread(rows: &[usize]) -> impl Iterator<Item = usize> {
    rows.iter().copied().step_by(rows.len().div_ceil(TRIED_ROWS).max(1))
}

/// How much of a difference is left, by the number of cells or by its size.
fn share_left(before: &Outcome, after: &Outcome) -> f64 {
    (after.cells as f64 / before.cells as f64).min(after.distance / before.distance)
}
