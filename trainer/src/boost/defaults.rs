//! The settings that are tried, with whatever the options fix.

use super::settings::Settings;
use crate::problem::Problem;
use crate::{Error, MaxFeatures};

pub(super) const PLAIN_ROUNDS: usize = 100;
/// The most rounds that held-out rows may choose, unless the options say.
pub(super) const MOST_ROUNDS: usize = 3000;

/// Textbook boosting, on every row and feature.
pub(super) fn plain(problem: &Problem) -> Result<Settings, Error> {
    let max_leaves = if problem.options.max_depth.is_some() { usize::MAX } else { 31 };
    with_options(Settings { max_leaves, ..textbook(problem) }, problem)
}

fn textbook(problem: &Problem) -> Settings {
    Settings {
        learning_rate: 0.1,
        max_leaves: 31,
        max_depth: usize::MAX,
        min_rows_to_split: 2,
        min_rows: 1,
        min_hessian: 1e-3,
        l2: 1.0,
        features_per_split: problem.features.len(),
        subsample: 1.0,
        thresholds: None,
        min_gain: 0.0,
        min_category_rows: 3.0,
        category_smoothing: 10.0,
        category_penalty: 0.5,
    }
}

/// The settings among which held-out rows choose.
pub(super) fn candidates(problem: &Problem) -> Result<Vec<Settings>, Error> {
    let usual = Settings {
        learning_rate: 0.04,
        max_leaves: 40,
        l2: 3.0,
        subsample: 0.75,
        features_per_split: problem.features.len().div_ceil(2),
        ..textbook(problem)
    };
    let all = [
        usual,
        Settings { max_leaves: 6, ..usual },
        Settings { max_leaves: 63, thresholds: Some(4), ..usual },
    ];
    let mut candidates = Vec::new();
    for settings in all {
        let settings = with_options(settings, problem)?;
        if !candidates.contains(&settings) {
            candidates.push(settings);
        }
    }
    Ok(candidates)
}

fn with_options(usual: Settings, problem: &Problem) -> Result<Settings, Error> {
    let (options, rows) = (problem.options, problem.data.n_rows());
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
