//! One tree: plain, pruned on a validation set, or sized by cross-validation.

pub mod prune;
mod select;

use treeforge_model::{Model, ModelParts};

use crate::Error;
use crate::cart::{Grower, Sample, prune_and_shrink};
use crate::draft::Draft;
use crate::problem::Problem;
use crate::support::progress::{Callback, Progress};
use select::CrossValidation;

pub(crate) fn fit(problem: &Problem, callback: Callback) -> Result<Draft, Error> {
    let grower = Grower::new(problem)?;
    if !problem.options.pruning_rule().cross_validates() {
        return plain(&grower, callback);
    }
    let (folds, method) = problem.folds();
    if folds.is_empty() {
        let mut draft = plain(&grower, callback)?;
        let note = "the tree is not pruned, because there are too few rows or groups for two folds";
        draft.report.notes.push(note.to_owned());
        return Ok(draft);
    }
    let validation = CrossValidation::run(&grower, folds, callback)?;
    let choice = validation.choice();
    let mut draft = Draft::new(problem, vec![validation.tree(choice)?]);
    let Draft { parts: ModelParts { training, .. }, report, .. } = &mut draft;
    training.pruning_curve = validation.curve();
    training.parameters.insert("chosen_alpha".to_owned(), choice.alpha.into());
    training.parameters.insert("chosen_shrinkage".to_owned(), choice.shrinkage.into());
    report.grown_leaves = validation.grown_leaves();
    report.shrinkage = choice.shrinkage;
    report.estimate = Some(validation.estimate(method));
    Ok(draft)
}

/// One tree whose size needs no folds.
fn plain(grower: &Grower, callback: Callback) -> Result<Draft, Error> {
    let problem = grower.problem;
    let sample = Sample::new(problem, problem.rows(), 0, true);
    let progress = Progress::new(sample.rows.len(), callback);
    let mut grown = grower.grow(sample, &progress)?;
    let grown_leaves = grown.tree.n_leaves();
    grown.tree = prune_and_shrink(problem.options, grown.tree)?;
    if let Some(validation) = &problem.options.validation {
        let features = problem.features.clone();
        let mut parts = ModelParts::new(features, problem.data.model_targets(), vec![grown.tree]);
        parts.input_precision = grower.index.precision;
        grown.tree = prune::by_validation(&Model::new(parts)?, validation, problem.criterion)?;
    }
    let mut draft = Draft::new(problem, vec![grown]);
    draft.report.grown_leaves = grown_leaves;
    draft.report.shrinkage = problem.options.shrinkage.unwrap_or(0.0);
    Ok(draft)
}
