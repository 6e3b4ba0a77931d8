//! The numbers that shape each tree.

use treeforge_model::Json;

/// One way to boost. Hessians are in rows of mean weight, for which squared error has 1.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Settings {
    pub(super) learning_rate: f64,
    pub(super) max_leaves: usize,
    /// Trees start small, and gain this many leaves each time that the learning rates add up to 1.
    /// Main effects are then learned first, and interactions only from what they leave.
    pub(super) growth: Option<f64>,
    pub(super) max_depth: usize,
    pub(super) min_rows_to_split: usize,
    pub(super) min_rows: usize,
    pub(super) min_hessian: f64,
    pub(super) l2: f64,
    pub(super) features_per_split: usize,
    pub(super) subsample: f64,
    /// At each node, a feature is cut at about this many evenly spaced bins, from a random start.
    pub(super) thresholds: Option<usize>,
    /// Whether the classes of a target share each tree, instead of having one each.
    pub(super) shares_trees: bool,
    /// In rows of the tree's mean hessian.
    pub(super) min_category_rows: f64,
    pub(super) category_smoothing: f64,
}

impl Settings {
    /// The settings for one round, counting from 0.
    pub(super) fn in_round(self, round: usize) -> Self {
        const FIRST_LEAVES: usize = 3;
        let grown = |growth| FIRST_LEAVES + (growth * self.learning_rate * round as f64) as usize;
        Self { max_leaves: self.max_leaves.min(self.growth.map_or(usize::MAX, grown)), ..self }
    }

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
            ("leaf_growth", self.growth.into()),
            ("shared_trees", self.shares_trees.then_some(true).into()),
        ];
        let set = chosen.into_iter().filter(|(_, value)| *value != Json::Null);
        set.map(|(name, value)| (format!("chosen_{name}"), value))
    }
}
