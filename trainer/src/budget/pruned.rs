//! The candidates that are one tree or a forest.
//!
//! For each number of trees, the trees are pruned together until they fit. That model and some
//! smaller ones are cross-validated, and trees are added for as long as that helps.

use super::candidate::{Candidate, best};
use super::ensemble::Shape;
use super::trial::Trial;
use crate::{Amount, Criterion, Dataset, Error, MaxFeatures, Pruning, Trainer};

/// The sizes of forest that are tried. Few are even, since votes would tie.
const FORESTS: [usize; 12] = [3, 4, 5, 7, 9, 13, 17, 25, 35, 49, 71, 101];
/// The search ends after this many sizes of forest in a row that are no better.
const PATIENCE: usize = 2;
/// The strengths of shrinkage that are tried for regression, in rows.
const STRENGTHS: [f64; 4] = [0.0, 4.0, 16.0, 64.0];
/// Each smaller candidate keeps this share of the splits: for one tree, and for a forest.
const SMALLER: [f64; 2] = [0.8, 0.5];

/// One tree by each criterion, then forests if they are `wanted` or the options ask for one. A few
/// trees do better on all the rows than on samples, unless the rows are noisy, so both are tried.
pub(super) fn ways_to_grow(options: &Trainer, data: &Dataset, wants_forests: bool) -> Vec<Trainer> {
    let base = options.clone().pruning(Pruning::None);
    let forest = |bootstrap, share| Trainer {
        bootstrap: Some(bootstrap),
        max_features: options.max_features.or(Some(MaxFeatures::Amount(Amount::Fraction(share)))),
        ..base.clone().trees(FORESTS[0])
    };
    let mut ways = Vec::new();
    if !options.is_forest() {
        ways.push(base.clone());
        let is_free = data.is_classification() && options.criterion.is_none();
        ways.extend(is_free.then(|| base.clone().criterion(Criterion::Entropy)));
    }
    if options.is_forest() || options.trees.is_none() && wants_forests {
        let is_allowed =
            |way: &Trainer| options.bootstrap.is_none() || options.bootstrap == way.bootstrap;
        ways.extend([forest(false, 0.35), forest(true, 0.6)].into_iter().filter(is_allowed));
    }
    ways
}

/// A way's options for this many rows. A split of very few would not earn its bytes.
pub(super) fn for_rows(way: &Trainer, rows: usize, max_bytes: usize) -> Trainer {
    let fewest = (rows / max_bytes.saturating_mul(8).max(1)).max(2);
    Trainer { min_samples_split: way.min_samples_split.or(Some(fewest.into())), ..way.clone() }
}

/// `options` are the user's, from which the trial's way came.
pub(super) fn search(options: &Trainer, trial: &mut Trial) -> Result<Vec<Candidate<Shape>>, Error> {
    let problem = trial.problem();
    let sizes: &[usize] = match &options.trees {
        Some(trees) => std::slice::from_ref(trees),
        None if problem.options.is_forest() => &FORESTS,
        None => &[1],
    };
    let usual = if problem.data.is_classification() { &STRENGTHS[..1] } else { &STRENGTHS };
    let strengths = options.shrinkage.as_ref().map_or(usual, std::slice::from_ref);
    let (mut candidates, mut setbacks) = (Vec::new(), 0);
    for &trees in sizes {
        trial.grow(trees)?;
        candidates.extend(descend(trial, trees, strengths)?);
        let is_better = best(&candidates, None).is_some_and(|best| best.plan.trees == trees);
        setbacks = if is_better { 0 } else { setbacks + 1 };
        if setbacks == PATIENCE {
            break;
        }
    }
    Ok(candidates)
}

/// The largest model of this many trees that fits, and ever smaller ones. A forest is seldom too
/// large, so there the descent ends as soon as it does not help.
fn descend(trial: &Trial, trees: usize, strengths: &[f64]) -> Result<Vec<Candidate<Shape>>, Error> {
    let whole = Shape { trees, splits: usize::MAX, shrinkage: strengths[strengths.len() - 1] };
    let Some((largest, most_bytes)) = trial.largest_that_fits(whole)? else {
        return Ok(Vec::new());
    };
    let (mut next, mut candidates) = (Some(largest.splits), Vec::new());
    while let Some(splits) = next {
        let bytes = (most_bytes * splits).div_ceil(largest.splits.max(1));
        for &shrinkage in strengths {
            let plan = Shape { trees, splits, shrinkage };
            candidates.push(Candidate { plan, bytes, losses: trial.losses(plan)? });
        }
        let helped = best(&candidates, None).is_some_and(|best| best.plan.splits == splits);
        let smaller = (splits as f64 * SMALLER[usize::from(trees > 1)]) as usize;
        next = (splits > 0 && (trees == 1 || helped)).then_some(smaller);
    }
    Ok(candidates)
}
