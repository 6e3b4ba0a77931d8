//! How a model was made. Nothing here affects a prediction.

use std::collections::BTreeMap;

use crate::{HeldOutErrors, Json};

/// A record of how a model was made.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Training {
    /// The library that fitted the model, such as `treeforge` or `xgboost 3.2.0`.
    pub source: String,
    /// The options that shaped it.
    pub parameters: BTreeMap<String, Json>,
    /// A digest of the training data, by which parts of one forest recognise each other.
    pub data_digest: Option<String>,
    /// For a part of a forest: each tree's index in the whole.
    pub tree_indices: Vec<usize>,
    /// Held-out error against tree size, from which the size was chosen.
    pub pruning_curve: Vec<PruningStep>,
    /// Held-out error against rounds of boosting, from which their number was chosen.
    pub learning_curve: Vec<LearningStep>,
    /// Held-out scores against leaves or rounds, in the measure of [`HeldOutScores`]. There are none
    /// where the curves above hold one target's mean squared error, whose root that measure is.
    pub score_curve: Vec<ScoreStep>,
    /// None, or each target's errors on held-out rows, which give [intervals](crate::Model::intervals).
    pub held_out_errors: Vec<HeldOutErrors>,
    /// None, or each target's score on held-out rows, beside those of simpler models.
    pub held_out_scores: Vec<HeldOutScores>,
}

/// One target's error on the same held-out rows under three models: the RMSE of a number, the
/// pinball loss of a quantile, or the share of wrong classes. Every number is finite.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct HeldOutScores {
    /// That of this model. A forest records none, since its merged parts could not know it, and a
    /// new threshold removes it.
    pub model: Option<f64>,
    /// That of a linear model, if one was fitted.
    pub linear: Option<f64>,
    /// That of the best constant.
    pub constant: f64,
}

/// One candidate size of a pruned tree. Every number is finite.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct PruningStep {
    /// The cost-complexity penalty that gives this size.
    pub alpha: f64,
    /// The number of leaves.
    pub leaves: usize,
    /// The mean held-out loss.
    pub error: f64,
    /// The standard error of that mean.
    pub standard_error: f64,
}

/// One candidate length of a boosted model. Every number is finite.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct LearningStep {
    /// The number of rounds.
    pub rounds: usize,
    /// The mean held-out loss.
    pub error: f64,
    /// The standard error of that mean.
    pub standard_error: f64,
}

/// One candidate size of a tree or a boosted model. Every number is finite.
#[derive(Debug, Clone, PartialEq)]
pub struct ScoreStep {
    /// The number of leaves, or of rounds.
    pub size: usize,
    /// Each target's held-out error, in the measure of [`HeldOutScores`].
    pub errors: Vec<f64>,
}
