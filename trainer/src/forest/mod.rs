//! Forests: trees on samples of the rows, averaged.

mod bagging;
mod merge;
mod pilot;
mod score;

use std::ops::Range;

use treeforge_model::{Combine, Json, ModelParts, Target, Tree};

use crate::cart::shrink::{Shrinkage, Smoothing, floors};
use crate::cart::{Grower, Rules, pruned_as_asked};
use crate::copies::Copies;
use crate::draft::{Draft, Grown};
use crate::problem::Problem;
use crate::record::digest;
use crate::support::progress::{Callback, Progress};
use crate::{Error, Estimate, Method, Splitting};
use bagging::RowSet;
pub use merge::merge;
use pilot::Pilot;

/// A shrunk node takes on at most this many classes from its ancestors.
const MOST_INHERITED: usize = 16;
/// With no more classes than this, a node stores them all in any case.
const FEW_CLASSES: usize = 4;
/// A fold's forest has a quarter of the trees, but this many if there are as many.
const FEWEST_FOLD_TREES: usize = 25;
/// The trees whose out-of-bag errors are recorded. Of a fold, it is the fewest that it has.
const FIRST_TREES: usize = 50;
/// The parameter that says what each tree adds to the base scores of a target, all told.
const FLOOR: &str = "chosen_floor";

/// A tree of the forest, or of a fold's.
struct Member {
    grown: Grown,
    /// The rows that it drew.
    seen: RowSet,
    /// Its leaves before pruning.
    leaves: usize,
}

pub(crate) fn fit(problem: &Problem, callback: Callback) -> Result<Draft, Error> {
    let (options, data, rows) = (problem.options, problem.data, problem.rows());
    let indices = options.tree_range.clone().unwrap_or(0..options.n_trees());
    // A row that was not drawn says nothing new if its group, or the future, was.
    let has_bags = bagging::bootstraps(options) && data.groups().is_none() && !options.time_ordered;
    let (folds, method) = if has_bags { (Vec::new(), Method::OutOfBag) } else { problem.folds() };
    let fold_trees = (indices.len() / 4).max(FEWEST_FOLD_TREES).min(indices.len());
    // Merged parts must equal one run, so the recorded errors are those of the first trees alone.
    // The part that starts the forest grows any of them that it lacks.
    let first_trees = match indices.start == 0 && !data.is_classification() {
        true => options.n_trees().min(if has_bags { FIRST_TREES } else { FEWEST_FOLD_TREES }),
        false => 0,
    };

    let rules = Rules::new(problem)?;
    let chooses = !problem.is_plain && (has_bags || !folds.is_empty());
    let pilot = chooses.then(|| Pilot::new(problem, &rules, (!has_bags).then_some(&folds)));
    let fold_rows: usize = folds.iter().map(|fold| fold.training.len()).sum();
    let own_trees = if has_bags { indices.len().max(first_trees) } else { indices.len() };
    let work = pilot.as_ref().map_or(0, Pilot::work)
        + own_trees * rows.len()
        + fold_trees.max(first_trees) * fold_rows;
    let progress = Progress::new(work, callback);
    let (rules, strength) = match pilot {
        Some(pilot) => pilot.choose(&progress)?,
        None => (rules, options.shrinkage.unwrap_or(0.0)),
    };
    let grower = Grower::with_rules(problem, rules);
    let smoothing = smoothing(&grower, &rows, strength)?;
    let finish = |tree: Tree| smoothing.apply(problem, pruned_as_asked(options, tree));

    // A plain forest draws copies one by one, and has seen a row if it drew any of them.
    let unmerged = (problem.is_plain && has_bags).then(|| Copies::find(data));
    let copies = unmerged.as_ref().unwrap_or(&problem.copies);
    let grow = |rows: &[u32], streams: Range<usize>| {
        bagging::grow(&grower, rows, streams, &progress, |grown, drawn| {
            let originals = drawn.iter().map(|&row| copies.original(row as usize));
            let (seen, leaves) = (RowSet::new(data.n_rows(), originals), grown.tree.n_leaves());
            Ok(Member { grown: Grown { tree: finish(grown.tree)?, ..grown }, seen, leaves })
        })
    };
    let base_scores = smoothing.base_scores(problem);
    // `for_errors` holds what the first trees alone predict.
    let (mut metrics, mut for_errors) = (problem.metrics(), problem.metrics());
    let mut grow_and_score = |rows: &[u32], count: usize, held_out: &[u32]| {
        let mut members = grow(rows, indices.start..indices.start + count.max(first_trees))?;
        let trees = Vec::from_iter(members.iter().map(|member| &member.grown.tree));
        let has_seen = |tree: usize, row| members[tree].seen.contains(copies.original(row));
        let scores = [(count, &mut metrics), (first_trees, &mut for_errors)];
        score::add(&grower, (&trees, &base_scores), held_out, has_seen, scores);
        members.truncate(count);
        Ok::<_, Error>(members)
    };
    let members = match has_bags {
        true => grow_and_score(&rows, indices.len(), &problem.with_copies(0..data.n_rows()))?,
        false => grow(&rows, indices.clone())?,
    };
    for fold in &folds {
        grow_and_score(&fold.training, fold_trees, &fold.held_out)?;
    }
    let grown_leaves = members.iter().map(|member| member.leaves).sum();
    let trees = members.into_iter().map(|member| member.grown).collect();

    let mut draft = draft(problem, trees);
    draft.parts.training.held_out_errors = for_errors.predictions.errors_in(problem);
    draft.report.grown_leaves = grown_leaves;
    draft.report.shrinkage = strength;
    draft.report.estimate = (metrics.rows() > 0).then_some(Estimate { method, metrics });
    if chooses {
        record_choice(&mut draft, &grower.rules);
    } else if draft.report.estimate.is_none() {
        draft.report.notes.push(
            "there is no score, because there are too few rows or groups to hold any out"
                .to_owned(),
        );
    }
    if smoothing.most_inherited.is_some() {
        draft.parts.training.parameters.insert(FLOOR.to_owned(), smoothing.floor.into());
        set_base_scores(&mut draft.parts, indices.len());
    }
    if indices.len() < options.n_trees() {
        draft.parts.training.tree_indices = indices.collect();
    }
    Ok(draft)
}

/// What is done to the values of every tree.
fn smoothing(grower: &Grower, rows: &[u32], strength: f64) -> Result<Smoothing, Error> {
    let problem = grower.problem;
    if problem.is_plain || problem.options.shrinkage.is_some() {
        return Ok(Smoothing::fixed(strength));
    }
    let most_dense = if strength > 0.0 { MOST_INHERITED } else { FEW_CLASSES };
    let is_sparse = problem.data.is_classification() && grower.scores > most_dense;
    let smoothing = Smoothing {
        shrinkage: Shrinkage::of_parent(strength),
        floor: Smoothing::usual_floor(problem),
        most_inherited: is_sparse.then_some(MOST_INHERITED),
    };
    if !is_sparse || strength == 0.0 {
        return Ok(smoothing);
    }
    // Every part of the forest needs the same floor, so it goes by the first tree alone.
    let measure = |grown: Grown, _: &[u32]| Ok(smoothing.making_up_for(problem, &grown.tree));
    Ok(bagging::grow(grower, rows, 0..1, &Progress::new(0, &|_, _| {}), measure)?[0])
}

fn record_choice(draft: &mut Draft, rules: &Rules) {
    let Rules {
        features_per_split: max_features,
        random_thresholds,
        min_split: min_samples_split,
        ..
    } = *rules;
    draft.report.splitting = Some(Splitting { max_features, random_thresholds, min_samples_split });
    let chosen = [
        ("chosen_max_features", max_features.into()),
        ("chosen_random_thresholds", random_thresholds.into()),
        ("chosen_min_samples_split", min_samples_split.into()),
        ("chosen_shrinkage", draft.report.shrinkage.into()),
    ];
    draft.parts.training.parameters.extend(chosen.map(|(name, value)| (name.to_owned(), value)));
}

/// Puts a recorded floor into the base scores, which are averaged along with the trees' values.
fn set_base_scores(parts: &mut ModelParts, trees: usize) {
    if let Some(floor) = parts.training.parameters.get(FLOOR).and_then(Json::as_f64) {
        let widths = parts.targets.iter().map(Target::n_scores);
        parts.base_scores = floors(widths, floor * trees as f64);
    }
}

/// The draft of a forest, with the digest by which its parts recognise each other.
pub(crate) fn draft(problem: &Problem, trees: Vec<Grown>) -> Draft {
    let mut draft = Draft::new(problem, trees);
    draft.parts.combine = Combine::Mean;
    draft.parts.training.data_digest = Some(digest(problem.data));
    draft
}
