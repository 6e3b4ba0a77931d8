//! The builder that holds every option.

use std::collections::BTreeMap;
use std::ops::Range;

use treeforge_model::{Precision, Threshold, ensure};

use crate::{
    Amount, Cancel, ClassWeight, Criterion, Dataset, Error, MaxFeatures, Monotonic, Pruning, boost,
};

/// Most trees in a forest.
pub const MAX_TREES: usize = 1 << 20;

/// Options for fitting a tree, a forest or boosted trees. Setters cannot fail;
/// [`Trainer::fit`] checks them all.
///
/// Options that scikit-learn also has carry its names and meanings. Work runs on the current
/// rayon thread pool, and the model is the same at any number of threads.
#[derive(Debug, Clone, Default, PartialEq)]
#[must_use]
pub struct Trainer {
    pub(crate) criterion: Option<Criterion>,
    pub(crate) max_depth: Option<usize>,
    pub(crate) min_samples_split: Option<Amount>,
    pub(crate) min_samples_leaf: Option<Amount>,
    pub(crate) max_features: Option<MaxFeatures>,
    pub(crate) max_inputs: Option<usize>,
    pub(crate) max_leaf_nodes: Option<usize>,
    pub(crate) min_impurity_decrease: Option<f64>,
    pub(crate) class_weight: Option<ClassWeight>,
    pub(crate) monotonic: BTreeMap<String, Monotonic>,
    pub(crate) pruning: Option<Pruning>,
    pub(crate) validation: Option<Dataset>,
    pub(crate) folds: Option<usize>,
    pub(crate) time_ordered: bool,
    pub(crate) shrinkage: Option<f64>,
    pub(crate) trees: Option<usize>,
    pub(crate) tree_range: Option<Range<usize>>,
    pub(crate) extra_trees: bool,
    pub(crate) bootstrap: Option<bool>,
    pub(crate) boosting: boost::Options,
    pub(crate) precision: Option<Precision>,
    pub(crate) threshold: Option<f64>,
    pub(crate) seed: u64,
    pub(crate) cancel: Cancel,
}

impl Trainer {
    /// One tree, whose size and shrinkage are chosen by cross-validation.
    pub fn new() -> Self {
        Self::default()
    }

    /// What splits lower. By default, squared error for numbers and Gini impurity for classes,
    /// but entropy for more than two classes unless [`Pruning`] asks for plain CART.
    pub fn criterion(self, criterion: Criterion) -> Self {
        Self { criterion: Some(criterion), ..self }
    }

    /// The most splits between the root and a leaf.
    pub fn max_depth(self, depth: usize) -> Self {
        Self { max_depth: Some(depth), ..self }
    }

    /// The fewest rows in a node that is split. By default 2, but in a cross-validated tree one in
    /// 65,536 of the rows if that is more, and in a forest what held-out rows choose.
    pub fn min_samples_split(self, rows: impl Into<Amount>) -> Self {
        Self { min_samples_split: Some(rows.into()), ..self }
    }

    /// The fewest rows in a leaf. By default 1.
    pub fn min_samples_leaf(self, rows: impl Into<Amount>) -> Self {
        Self { min_samples_leaf: Some(rows.into()), ..self }
    }

    /// How many features are drawn for each split; more are drawn if none of them can split.
    /// By default all for one tree. In a forest held-out rows choose, and in a plain one it is all,
    /// or the square root for classes.
    pub fn max_features(self, features: impl Into<MaxFeatures>) -> Self {
        Self { max_features: Some(features.into()), ..self }
    }

    /// The most columns that the model takes. Held-out rows choose the most useful, and the others
    /// are not among its features.
    pub fn max_inputs(self, columns: usize) -> Self {
        Self { max_inputs: Some(columns), ..self }
    }

    /// Grows best split first, up to this many leaves.
    pub fn max_leaf_nodes(self, leaves: usize) -> Self {
        Self { max_leaf_nodes: Some(leaves), ..self }
    }

    /// The least by which a split must lower the tree's weighted mean impurity.
    pub fn min_impurity_decrease(self, decrease: f64) -> Self {
        Self { min_impurity_decrease: Some(decrease), ..self }
    }

    /// Multiplies each row's weight by a factor for its class.
    pub fn class_weight(self, weight: ClassWeight) -> Self {
        Self { class_weight: Some(weight), ..self }
    }

    /// Makes the value, or the second of two classes' probability, monotonic in a numeric feature.
    /// The feature is given by its name, as [`Names`](treeforge_model::text::Names) matches it, or
    /// by its position among the features, from 1.
    pub fn monotonic(mut self, feature: impl Into<String>, direction: Monotonic) -> Self {
        self.monotonic.insert(feature.into(), direction);
        self
    }

    /// How the size is chosen. By default, on held-out rows, or by reduced error if there is a
    /// validation set.
    pub fn pruning(self, pruning: Pruning) -> Self {
        Self { pruning: Some(pruning), ..self }
    }

    /// The rows for reduced-error pruning. Columns, categories and classes are matched by name.
    pub fn validation(self, data: Dataset) -> Self {
        Self { validation: Some(data), ..self }
    }

    /// The number of folds. By default 10, or 5 from 2,000 rows up and in boosting.
    pub fn folds(self, folds: usize) -> Self {
        Self { folds: Some(folds), ..self }
    }

    /// Whether the rows are in time order, so that a fold may train only on earlier rows.
    pub fn time_ordered(self, time_ordered: bool) -> Self {
        Self { time_ordered, ..self }
    }

    /// Fixes the strength of hierarchical shrinkage, in rows. Values are then smoothed in no other
    /// way. By default held-out rows choose it, and in plain CART it is 0.
    pub fn shrinkage(self, rows: f64) -> Self {
        Self { shrinkage: Some(rows), ..self }
    }

    /// The number of trees. More than one make a forest. In boosting it is the rounds: the most
    /// that held-out rows may choose, or with [`Pruning::None`] exactly this many.
    pub fn trees(self, trees: usize) -> Self {
        Self { trees: Some(trees), ..self }
    }

    /// Grows only these of the forest's trees, for [`merge`](crate::merge) to put together.
    pub fn tree_range(self, range: Range<usize>) -> Self {
        Self { tree_range: Some(range), ..self }
    }

    /// Whether each feature is tried at one random threshold, as in extremely randomised trees.
    pub fn extra_trees(self, extra_trees: bool) -> Self {
        Self { extra_trees, ..self }
    }

    /// Whether each tree of a forest draws its rows with replacement. By default it does, except
    /// for extremely randomised trees.
    pub fn bootstrap(self, bootstrap: bool) -> Self {
        Self { bootstrap: Some(bootstrap), ..self }
    }

    /// Fixes the model's input precision. By default it is `f32` unless a split needs `f64`.
    pub fn precision(self, precision: Precision) -> Self {
        Self { precision: Some(precision), ..self }
    }

    /// Predicts the second of two classes from this probability up, instead of the likelier one.
    /// The reported scores are those at the threshold, and reduced-error pruning goes by it too.
    pub fn threshold(self, probability: f64) -> Self {
        Self { threshold: Some(probability), ..self }
    }

    /// The seed of the folds, bootstrap samples and drawn features. By default 0.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Makes a fit end with an error soon after this signal: at its next split, or its next round
    /// of boosting.
    pub fn cancel_on(self, cancel: Cancel) -> Self {
        Self { cancel, ..self }
    }

    /// Checks the options as far as that can be done without the data.
    ///
    /// # Errors
    /// With the first rule that is broken, and the rejected value.
    pub fn check(&self) -> Result<(), Error> {
        self.check_ranges()?;
        self.check_boosting()?;
        let (pruning, trees) = (self.pruning_rule(), self.n_trees());
        if self.is_forest() {
            let suits = matches!(pruning, Pruning::Cv | Pruning::None | Pruning::Alpha(_));
            ensure!(
                suits,
                Options,
                "`prune = {pruning}` is for one tree; a forest takes cv, none or `ccp_alpha`"
            );
        } else {
            ensure!(
                self.bootstrap != Some(true),
                Options,
                "`bootstrap` is for a forest of 2 or more `trees`"
            );
        }
        if let Some(range) = &self.tree_range {
            ensure!(
                self.is_forest(),
                Options,
                "`tree_range` needs the whole forest's number of `trees`"
            );
            let is_within = !range.is_empty() && range.end <= trees;
            ensure!(
                is_within,
                Options,
                "`tree_range` must be a non-empty part of 0..{trees}, not {range:?}"
            );
        }
        let is_unused =
            self.validation.is_some() && pruning != Pruning::ReducedError && !self.boosting.is_on;
        ensure!(
            !is_unused,
            Options,
            "a `validation` set is for reduced-error pruning, not {pruning}"
        );
        Ok(())
    }

    fn check_ranges(&self) -> Result<(), Error> {
        let drawn = match self.max_features {
            Some(MaxFeatures::Amount(amount)) => Some(amount),
            _ => None,
        };
        for (name, amount) in [
            ("min_samples_split", self.min_samples_split),
            ("min_samples_leaf", self.min_samples_leaf),
            ("max_features", drawn),
        ] {
            amount.map(Amount::check).transpose().map_err(|e| e.at(format_args!("`{name}`")))?;
        }
        ensure!(
            self.min_samples_split != Some(Amount::Count(1)),
            Options,
            "`min_samples_split` must be at least 2, not 1"
        );
        for (name, count, least) in [
            ("max_depth", self.max_depth, 1),
            ("max_inputs", self.max_inputs, 1),
            ("max_leaf_nodes", self.max_leaf_nodes, 2),
            ("folds", self.folds, 2),
            ("trees", self.trees, 1),
        ] {
            let count = count.unwrap_or(least);
            ensure!(count >= least, Options, "`{name}` must be at least {least}, not {count}");
        }
        let trees = self.n_trees();
        ensure!(trees <= MAX_TREES, Limit, "`trees` must be at most {MAX_TREES}, not {trees}");

        if let Some(threshold) = self.threshold {
            Threshold::check_probability(threshold)?;
        }
        if let Some(Pruning::Alpha(alpha)) = self.pruning {
            check_not_negative("ccp_alpha", alpha)?;
        }
        if let Some(ClassWeight::Listed(weights)) = &self.class_weight {
            weights
                .iter()
                .try_for_each(|(_, weight)| check_not_negative("class_weight", *weight))?;
        }
        check_not_negative("min_impurity_decrease", self.min_impurity_decrease.unwrap_or(0.0))?;
        check_not_negative("shrinkage", self.shrinkage.unwrap_or(0.0))
    }

    pub(crate) fn n_trees(&self) -> usize {
        self.trees.unwrap_or(1)
    }

    pub(crate) fn is_forest(&self) -> bool {
        self.n_trees() > 1 && !self.boosting.is_on
    }

    /// Whether the options ask for the textbook method, with nothing chosen on held-out rows.
    pub(crate) fn is_plain(&self) -> bool {
        matches!(self.pruning, Some(Pruning::None | Pruning::Alpha(_)))
    }

    pub(crate) fn pruning_rule(&self) -> Pruning {
        self.pruning.unwrap_or(match self.validation {
            Some(_) => Pruning::ReducedError,
            None => Pruning::Cv,
        })
    }
}

pub(crate) fn check_not_negative(name: &str, value: f64) -> Result<(), Error> {
    ensure!(
        value >= 0.0 && value.is_finite(),
        Options,
        "`{name}` must be finite and not negative, not {value}"
    );
    Ok(())
}
