//! The options that shape a tree, with their defaults filled in.

use crate::problem::Problem;
use crate::{Criterion, Error, MaxFeatures, Monotonic};

/// Under cross-validation, nodes with less than this share of the rows are not split by default.
/// That bounds the memory of trees that are about to be pruned.
const SMALLEST_SPLIT_SHARE: usize = 1 << 16;

/// The options that shape a tree, checked against the data.
#[derive(Debug, Clone)]
pub(crate) struct Rules {
    pub(crate) criterion: Criterion,
    pub(crate) max_depth: usize,
    pub(crate) max_leaves: Option<usize>,
    /// At least twice `min_leaf`.
    pub(crate) min_split: usize,
    pub(crate) min_leaf: usize,
    pub(crate) min_decrease: f64,
    pub(crate) features_per_split: usize,
    /// Whether features are searched in random order, which also settles ties at random.
    pub(crate) draws_features: bool,
    /// Whether features are searched in order of their gain at the root. Small nodes are full of
    /// ties, and the feature that is strongest overall is the likeliest to hold on new rows.
    pub(crate) ranks_features: bool,
    /// Whether a long run of lopsided splits forces even ones, which bounds the depth.
    pub(crate) rebalances: bool,
    pub(crate) random_thresholds: bool,
    /// Each feature's constraint; empty if there are none.
    pub(crate) monotonic: Vec<Option<Monotonic>>,
}

impl Rules {
    pub(crate) fn new(problem: &Problem) -> Result<Self, Error> {
        let Problem { options, data, criterion, .. } = *problem;
        let (rows, features) = (problem.n_rows(), data.features().len());
        let votes = options.is_forest() && data.is_classification();
        let usual_features = if votes { MaxFeatures::Sqrt } else { MaxFeatures::All };
        let features_per_split = options.max_features.unwrap_or(usual_features).of(features)?;
        let sizes_one_tree = options.pruning_rule().cross_validates() && !options.is_forest();
        let usual_split = if sizes_one_tree { rows / SMALLEST_SPLIT_SHARE } else { 2 };
        let min_split =
            options.min_samples_split.map_or(usual_split, |amount| amount.of_rows(rows));
        let min_leaf = options.min_samples_leaf.map_or(1, |amount| amount.of_rows(rows));
        Ok(Self {
            criterion,
            max_depth: options.max_depth.unwrap_or(usize::MAX),
            max_leaves: options.max_leaf_nodes,
            min_split: min_split.max(min_leaf.saturating_mul(2)),
            min_leaf,
            min_decrease: options.min_impurity_decrease.unwrap_or(0.0),
            features_per_split,
            draws_features: options.is_forest() || features_per_split < features,
            ranks_features: sizes_one_tree,
            rebalances: !problem.is_plain,
            random_thresholds: options.extra_trees,
            monotonic: problem.monotonic.clone(),
        })
    }
}
