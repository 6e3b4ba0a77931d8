//! The numbers that shape each tree.

use treeforge_model::Json;

/// One way to boost. Hessians are in rows of mean weight, for which squared error has 1.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Settings {
    pub(super) learning_rate: f64,
    pub(super) max_leaves: usize,
    pub(super) max_depth: usize,
    pub(super) min_rows_to_split: usize,
    pub(super) min_rows: usize,
    pub(super) min_hessian: f64,
    pub(super) l2: f64,
    pub(super) features_per_split: usize,
    pub(super) subsample: f64,
    /// At each node, a feature is cut at about this many evenly spaced bins, from a random start.
    pub(super) thresholds: Option<usize>,
    /// The least gain of a split, as a multiple of what a split at random would gain.
    pub(super) min_gain: f64,
    /// In rows of the tree's mean hessian.
    pub(super) min_category_rows: f64,
    pub(super) category_smoothing: f64,
    /// As a multiple of what a split at random would gain.
    pub(super) category_penalty: f64,
}

impl Settings {
    /// What held-out rows chose, as a model records it.
    pub(super) fn as_chosen(&self, rounds: usize) -> impl Iterator<Item = (String, Json)> {
        let chosen: [(_, Json); _] = [
            ("rounds", rounds.into()),
            ("learning_rate", self.learning_rate.into()),
            ("max_leaf_nodes", self.max_leaves.into()),
            ("max_features", self.features_per_split.into()),
            ("subsample", self.subsample.into()),
            ("l2", self.l2.into()),
            ("thresholds", self.thresholds.into()),
        ];
        let set = chosen.into_iter().filter(|(_, value)| *value != Json::Null);
        set.map(|(name, value)| (format!("chosen_{name}"), value))
    }
}
