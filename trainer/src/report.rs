//! What training learned, beside the model.

use std::fmt;

use treeforge_model::Model;

use crate::Folding;
use crate::baseline::Baseline;
use crate::metrics::Metrics;

/// A model, and what training learned about it.
#[derive(Debug, Clone)]
pub struct Fitted {
    /// The tree or forest.
    pub model: Model,
    /// What the model itself does not record.
    pub report: Report,
}

/// What training learned about a model.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Report {
    /// The rows that were copies of others, and so added weight but no evidence.
    pub copies: usize,
    /// The parts of dates that splits could choose from, besides the features.
    pub date_parts: usize,
    /// The leaves of all the trees before pruning.
    pub grown_leaves: usize,
    /// How a forest's nodes were split, if held-out rows had a say in that.
    pub splitting: Option<Splitting>,
    /// The strength of the shrinkage of small children, in rows; 0 for none.
    pub leaf_shrinkage: f64,
    /// The strength of hierarchical shrinkage, in rows; 0 for none.
    pub shrinkage: f64,
    /// The factor on each tree's values, if they were boosted.
    pub learning_rate: Option<f64>,
    /// How the model should do on new rows, if any rows were held out.
    pub estimate: Option<Estimate>,
    /// How simpler models do on the rows of the estimate: none, or one for each target.
    pub baselines: Vec<Baseline>,
    /// Within a budget: the same for the best models that the search met at smaller sizes.
    pub smaller: Vec<Smaller>,
    /// Things that the user should be told, each a sentence.
    pub notes: Vec<String>,
}

/// How the nodes of a forest are split.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Splitting {
    /// The number of features that are drawn for each split.
    pub max_features: usize,
    /// Whether each is tried at one random threshold, instead of all.
    pub random_thresholds: bool,
    /// The fewest rows in a node that is split.
    pub min_samples_split: usize,
}

/// Scores on rows that took no part in fitting the trees that predicted them.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Estimate {
    /// How the rows were held out.
    pub method: Method,
    /// The scores.
    pub metrics: Metrics,
}

/// What a smaller budget would give, at least.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Smaller {
    /// That budget.
    pub max_bytes: usize,
    /// The scores, on the rows of the [`Estimate`].
    pub metrics: Metrics,
}

/// How rows were held out for an [`Estimate`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Method {
    /// Each fold is scored at the size and shrinkage that the other folds choose.
    CrossValidation {
        /// The number of folds.
        folds: usize,
        /// How the rows were dealt.
        folding: Folding,
    },
    /// As cross-validation, on only as many of the folds as a large table needs.
    SomeFolds {
        /// The number of folds that were used.
        folds: usize,
        /// The number of folds in all.
        of: usize,
        /// How the rows were dealt.
        folding: Folding,
    },
    /// Each half of the validation set is scored at what the other half chooses.
    Validation,
    /// Each row is predicted by the trees that did not draw it.
    OutOfBag,
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::CrossValidation { folds, folding } => {
                write!(f, "{folds}-fold {folding} cross-validation")
            }
            Self::SomeFolds { folds, of, folding } => write!(f, "{folds} of {of} {folding} folds"),
            Self::Validation => f.write_str("validation set"),
            Self::OutOfBag => f.write_str("out-of-bag"),
        }
    }
}
