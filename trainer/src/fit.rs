//! From options and data to a model and a report on it.

use std::fmt;

use treeforge_model::{Combine, Feature, Model, ModelParts, Precision, Training, Tree};

use crate::grow::Grown;
use crate::metrics::Metrics;
use crate::plan::Plan;
use crate::progress::{Callback, Progress};
use crate::record::{SOURCE, digest};
use crate::select::CrossValidation;
use crate::{Dataset, Error, Folding, Pruning, Trainer, forest, prune, shrink};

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
pub struct Report {
    /// The leaves of all the trees before pruning.
    pub grown_leaves: usize,
    /// The strength of hierarchical shrinkage, in rows; 0 for none.
    pub shrinkage: f64,
    /// How the model should do on new rows, if any rows were held out.
    pub estimate: Option<Estimate>,
    /// Things that the user should be told, each a sentence.
    pub notes: Vec<String>,
}

/// Scores on rows that took no part in fitting the trees that predicted them.
#[derive(Debug, Clone)]
pub struct Estimate {
    /// How the rows were held out.
    pub method: Method,
    /// The scores.
    pub metrics: Metrics,
}

/// How rows were held out for an [`Estimate`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Method {
    /// Each fold is scored at the size and shrinkage that the other folds choose.
    CrossValidation {
        /// The number of folds.
        folds: usize,
        /// How the rows were dealt.
        folding: Folding,
    },
    /// Each row is predicted by the trees that did not draw it.
    OutOfBag,
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::CrossValidation { folds, folding } => {
                write!(f, "{folds}-fold {folding} cross-validation")
            }
            Self::OutOfBag => f.write_str("out-of-bag"),
        }
    }
}

/// Finished trees, before they become a model.
#[derive(Debug, Default)]
pub(crate) struct Harvest {
    pub(crate) trees: Vec<Grown>,
    pub(crate) report: Report,
    pub(crate) training: Training,
}

impl Trainer {
    /// Fits a tree or a forest.
    ///
    /// # Errors
    /// If an option is out of range, or does not suit the data.
    pub fn fit(&self, data: &Dataset) -> Result<Fitted, Error> {
        self.fit_with_progress(data, &|_, _| {})
    }

    /// Like [`Trainer::fit`], calling `progress(done, total)` from any thread as work finishes.
    ///
    /// # Errors
    /// As for [`Trainer::fit`].
    pub fn fit_with_progress(
        &self,
        data: &Dataset,
        progress: &(dyn Fn(usize, usize) + Sync),
    ) -> Result<Fitted, Error> {
        let plan = Plan::new(self, data)?;
        let harvest = if self.is_forest() {
            forest::grow(&plan, progress)?
        } else if self.pruning_rule().cross_validates() {
            cross_validated_tree(&plan, progress)?
        } else {
            plain_tree(&plan, progress)?
        };
        self.make_model(data, plan.features, harvest)
    }

    pub(crate) fn make_model(
        &self,
        data: &Dataset,
        features: Vec<Feature>,
        harvest: Harvest,
    ) -> Result<Fitted, Error> {
        let Harvest { mut trees, mut report, mut training } = harvest;
        training.source = SOURCE.to_owned();
        training.parameters.extend(self.parameters(data));
        training.data_digest = self.is_forest().then(|| digest(data));

        let mut parts =
            ModelParts { training, ..ModelParts::new(features, data.model_targets(), Vec::new()) };
        parts.combine = if self.is_forest() { Combine::Mean } else { Combine::Sum };
        if let Some(precision) = self.precision {
            parts.input_precision = precision;
        } else if let Some(feature) = trees.iter_mut().filter_map(Grown::narrow_feature).min() {
            parts.input_precision = Precision::F64;
            let name = &data.features()[feature].name;
            report.notes.push(format!("the model takes f64 inputs, because a split on {name:?} parts values that are equal as f32"));
        }
        parts.trees = trees.into_iter().map(|grown| grown.tree).collect();
        Ok(Fitted { model: Model::new(parts)?, report })
    }
}

/// One tree whose size needs no folds.
fn plain_tree(plan: &Plan, callback: Callback) -> Result<Harvest, Error> {
    let seedling = plan.seedling(0..plan.data.n_rows(), 0, true);
    let progress = Progress::new(seedling.rows.len(), callback);
    let mut grown = plan.grower.grow(seedling, &progress)?;
    let shrinkage = plan.options.shrinkage.unwrap_or(0.0);
    let report = Report { grown_leaves: grown.tree.n_leaves(), shrinkage, ..Report::default() };
    grown.tree = finish(plan, grown.tree)?;
    if let Some(validation) = &plan.options.validation {
        let features = plan.features.clone();
        let mut parts = ModelParts::new(features, plan.data.model_targets(), vec![grown.tree]);
        parts.input_precision = plan.grower.index.precision;
        let criterion = plan.grower.rules.criterion;
        grown.tree = prune::by_validation(&Model::new(parts)?, validation, criterion)?;
    }
    Ok(Harvest { trees: vec![grown], report, ..Harvest::default() })
}

/// Applies the penalty and shrinkage that the options fix.
pub(crate) fn finish(plan: &Plan, mut tree: Tree) -> Result<Tree, Error> {
    if let Pruning::Alpha(alpha) = plan.options.pruning_rule() {
        tree = prune::Penalties::of(&tree).prune(&tree, alpha);
    }
    shrink::shrunk(tree, plan.options.shrinkage.unwrap_or(0.0))
}

fn cross_validated_tree(plan: &Plan, callback: Callback) -> Result<Harvest, Error> {
    let folds = plan.options.folds_of(plan.data);
    let Some(trial) = CrossValidation::run(plan, &folds, callback)? else {
        let mut harvest = plain_tree(plan, callback)?;
        let note = "the tree is not pruned, because there are too few rows or groups for two folds";
        harvest.report.notes.push(note.to_owned());
        return Ok(harvest);
    };
    let (choice, estimate) = (trial.choice(), trial.estimate());
    let grown_leaves = trial.grown_leaves();
    let mut training = Training { pruning_curve: trial.curve(), ..Training::default() };
    training.parameters.insert("chosen_alpha".to_owned(), choice.alpha.into());
    training.parameters.insert("chosen_shrinkage".to_owned(), choice.shrinkage.into());
    let report = Report {
        grown_leaves,
        shrinkage: choice.shrinkage,
        estimate: Some(estimate),
        notes: Vec::new(),
    };
    Ok(Harvest { trees: vec![trial.tree(choice)?], report, training })
}
