//! One tree: plain, pruned on a validation set, or sized by cross-validation.

pub mod prune;
mod select;

use treeforge_model::{Model, ModelParts, Node, TreeBuilder};

use crate::Error;
use crate::cart::shrink::Smoothing;
use crate::cart::{Grower, Sample, pruned_as_asked};
use crate::draft::{Draft, Grown};
use crate::problem::Problem;
use crate::support::progress::{Callback, Progress};
use select::CrossValidation;

pub(crate) fn fit(problem: &Problem, callback: Callback) -> Result<Draft, Error> {
    let grower = Grower::new(problem)?;
    if !problem.options.pruning_rule().cross_validates() {
        return plain(&grower, callback);
    }
    let folds = problem.usable_folds();
    if folds.indices.is_empty() {
        let mut draft = plain(&grower, callback)?;
        let note = "the tree is not pruned, because there are too few rows or groups for two folds";
        draft.report.notes.push(note.to_owned());
        return Ok(draft);
    }
    let validation = CrossValidation::run(&grower, &folds, callback)?;
    let choice = validation.choice();
    let (grown, base_scores) = validation.tree(choice)?;
    let mut draft = draft(&grower, grown)?;
    draft.parts.base_scores = base_scores;
    let Draft { parts: ModelParts { training, .. }, report, .. } = &mut draft;
    training.pruning_curve = validation.curve();
    if !problem.chooses_by_score() {
        training.score_curve = validation.score_curve(choice)?;
    }
    training.parameters.insert("chosen_alpha".to_owned(), choice.alpha.into());
    training.parameters.insert("chosen_shrinkage".to_owned(), choice.shrinkage.parent.into());
    training.parameters.insert("chosen_leaf_shrinkage".to_owned(), choice.shrinkage.child.into());
    report.grown_leaves = validation.grown_leaves();
    (report.shrinkage, report.leaf_shrinkage) = (choice.shrinkage.parent, choice.shrinkage.child);
    let estimate = validation.estimate(folds.method())?;
    training.held_out_errors = estimate.metrics.predictions.errors_in(problem);
    report.estimate = Some(estimate);
    Ok(draft)
}

/// One tree whose size needs no folds.
fn plain(grower: &Grower, callback: Callback) -> Result<Draft, Error> {
    let problem = grower.problem;
    let sample = Sample::new(problem, problem.rows(), 0, true);
    let progress = Progress::new(sample.rows.len(), callback);
    let mut grown = grower.grow(sample, &progress)?;
    let grown_leaves = grown.tree.n_leaves();
    let shrinkage = problem.options.shrinkage.unwrap_or(0.0);
    grown.tree =
        Smoothing::fixed(shrinkage).apply(problem, pruned_as_asked(problem.options, grown.tree))?;
    let (mut estimate, mut errors) = (None, Vec::new());
    if let Some(validation) = &problem.options.validation {
        let features = problem.features.clone();
        let mut parts = ModelParts::new(features, problem.data.model_targets(), vec![grown.tree]);
        parts.input_precision = grower.index.precision;
        let model = Model::new(parts)?;
        let model = problem.options.threshold.into_iter().try_fold(model, Model::with_threshold)?;
        grown.tree = prune::by_validation(&model, validation, problem.criterion)?;
        if let Some(both) = prune::estimate(&model, validation, problem.criterion)? {
            (estimate, errors) = (Some(both.0), both.1);
        }
    }
    let mut draft = draft(grower, grown)?;
    draft.report.grown_leaves = grown_leaves;
    draft.report.shrinkage = shrinkage;
    draft.report.estimate = estimate;
    draft.parts.training.held_out_errors = errors;
    Ok(draft)
}

/// The draft of one tree, whose nodes count all their rows, though copies were grown on as one.
pub(crate) fn draft(grower: &Grower, mut grown: Grown) -> Result<Draft, Error> {
    let (problem, tree) = (grower.problem, &grown.tree);
    if !problem.copies.are_none() {
        let mut counts = vec![0; tree.nodes().len()];
        grower.router().walk(
            tree,
            &mut problem.with_copies(0..problem.data.n_rows()),
            |node, _, rows| {
                counts[node] = rows.len() as u64;
                true
            },
        );
        let mut counted = TreeBuilder::new(tree.scores());
        for (at, (node, rows)) in tree.nodes().iter().zip(counts).enumerate() {
            counted.push_entries(Node { rows, ..node.clone() }, tree.entries(at));
        }
        grown.tree = counted.finish()?;
    }
    Ok(Draft::new(problem, vec![grown]))
}
