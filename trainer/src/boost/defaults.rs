//! The settings that are tried, with whatever the options fix.

use super::settings::Settings;
use crate::problem::Problem;
use crate::{Criterion, Error, MaxFeatures};

pub(super) const PLAIN_ROUNDS: usize = 100;
/// The most rounds that held-out rows may choose, unless the options say.
pub(super) const MOST_ROUNDS: usize = 3000;
/// The learning rates of a good model's rounds add up to about this.
pub(super) const TRAVEL: f64 = 10.0;
/// From here up, random thresholds have little noise to smooth away, and a run is dear.
const ROWS_FOR_ONE_CANDIDATE: usize = 1_000_000;
const LEAST_HESSIAN: f64 = 1e-3;

/// Textbook boosting, on every row and feature.
pub(super) fn plain(problem: &Problem) -> Result<Settings, Error> {
    let max_leaves = if problem.options.max_depth.is_some() { usize::MAX } else { 31 };
    with_options(Settings { max_leaves, ..textbook(problem) }, problem)
}

pub(super) fn textbook(problem: &Problem) -> Settings {
    Settings {
        learning_rate: 0.1,
        max_leaves: 31,
        max_depth: usize::MAX,
        min_rows_to_split: 2,
        min_rows: 1,
        min_hessian: LEAST_HESSIAN,
        l2: 1.0,
        features_per_split: problem.features.len(),
        subsample: 1.0,
        thresholds: None,
        shares_trees: false,
        growth: None,
        min_category_rows: 3.0,
        category_smoothing: 10.0,
    }
}

/// The settings among which held-out rows choose.
pub(super) fn candidates(problem: &Problem) -> Result<Vec<Settings>, Error> {
    let (rows, features) = (problem.n_rows(), problem.features.len());
    // More rows bear longer steps and larger trees, and cost more for each round.
    let size = (rows as f64 / 8000.0).sqrt().sqrt().clamp(0.75, 4.0);
    let rate = |usual: f64| {
        let to_arrive = problem.options.trees.map_or(0.0, |rounds| TRAVEL / rounds as f64);
        (1000.0 * (usual * size).max(to_arrive).min(0.3)).round() / 1000.0
    };
    let growth = |usual: f64| Some((usual * size * size).max(usual).round());
    let smooth = Settings {
        learning_rate: rate(0.04),
        max_leaves: (48.0 * size.max(1.0)) as usize,
        growth: growth(2.0),
        min_hessian: least_hessian(problem),
        features_per_split: features.div_ceil(2),
        subsample: 0.75,
        thresholds: Some(8),
        ..textbook(problem)
    };
    let sharp =
        Settings { thresholds: None, growth: growth(3.0), subsample: 0.9, l2: 0.3, ..smooth };
    let random = Settings { thresholds: Some(2), features_per_split: features, ..smooth };
    let shared = Settings {
        shares_trees: true,
        learning_rate: rate(0.08),
        growth: growth(4.0),
        l2: 0.3,
        ..smooth
    };

    let all = if rows >= ROWS_FOR_ONE_CANDIDATE {
        vec![sharp]
    } else if problem.data.targets().iter().any(|y| y.names().is_some_and(|names| names.len() > 2))
    {
        let shared_random = Settings { thresholds: Some(2), subsample: 1.0, ..shared };
        vec![shared, shared_random, Settings { learning_rate: rate(0.06), ..sharp }]
    } else {
        vec![smooth, sharp, random]
    };
    let mut candidates = Vec::new();
    for settings in all {
        let settings = with_options(settings, problem)?;
        if !candidates.contains(&settings) {
            candidates.push(settings);
        }
    }
    Ok(candidates)
}

/// A leaf's quantile means little unless a couple of its rows can lie beyond it.
pub(super) fn least_hessian(problem: &Problem) -> f64 {
    let options = problem.options;
    if problem.criterion != Criterion::AbsoluteError || options.min_samples_leaf.is_some() {
        return LEAST_HESSIAN;
    }
    let levels = options.boosting.quantiles.iter().flatten();
    let tail = levels.map(|level| level.min(1.0 - level)).fold(0.5, f64::min);
    (2.0 / tail).min(problem.n_rows() as f64 / 20.0)
}

pub(super) fn with_options(usual: Settings, problem: &Problem) -> Result<Settings, Error> {
    let (options, rows) = (problem.options, problem.n_rows());
    let features = |drawn: MaxFeatures| drawn.of(problem.features.len());
    let min_rows = options.min_samples_leaf.map_or(usual.min_rows, |least| least.of_rows(rows));
    let to_split = options.min_samples_split.map_or(2, |least| least.of_rows(rows));
    Ok(Settings {
        learning_rate: options.boosting.learning_rate.unwrap_or(usual.learning_rate),
        max_leaves: options.max_leaf_nodes.unwrap_or(usual.max_leaves),
        max_depth: options.max_depth.unwrap_or(usual.max_depth),
        min_rows_to_split: to_split.max(min_rows.saturating_mul(2)),
        min_rows,
        l2: options.boosting.l2.unwrap_or(usual.l2),
        features_per_split: options.max_features.map_or(Ok(usual.features_per_split), features)?,
        subsample: options.boosting.subsample.unwrap_or(usual.subsample),
        ..usual
    })
}
