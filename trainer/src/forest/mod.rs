//! Forests: trees on samples of the rows, averaged.

mod merge;
mod out_of_bag;

use rayon::prelude::*;
use treeforge_model::Combine;

use crate::cart::{Grower, Sample, prune_and_shrink};
use crate::draft::{Draft, Grown};
use crate::problem::Problem;
use crate::record::digest;
use crate::support::progress::{Callback, Progress};
use crate::{Error, Report};
pub use merge::merge;

/// A tree, and one bit for each row that says whether it was left out of the tree's sample.
struct Member {
    grown: Grown,
    grown_leaves: usize,
    left_out: Vec<u64>,
}

pub(crate) fn fit(problem: &Problem, callback: Callback) -> Result<Draft, Error> {
    let (options, grower) = (problem.options, &Grower::new(problem)?);
    let indices = options.tree_range.clone().unwrap_or(0..options.n_trees());
    let bootstraps = options.bootstrap.unwrap_or(!options.extra_trees);
    let in_turn = grower.grows_in_turn(indices.len());
    let rows = problem.rows();
    let progress = Progress::new(rows.len() * indices.len(), callback);

    let grow_member = |index| {
        let mut sample = Sample::new(problem, rows.clone(), index, in_turn);
        let left_out = if bootstraps { sample.bootstrap(problem) } else { Vec::new() };
        progress.advance(rows.len() - sample.rows.len());
        let mut grown = grower.grow(sample, &progress)?;
        let grown_leaves = grown.tree.n_leaves();
        grown.tree = prune_and_shrink(options, grown.tree)?;
        Ok(Member { grown, grown_leaves, left_out })
    };
    let members: Result<Vec<Member>, Error> = match in_turn {
        true => indices.clone().map(grow_member).collect(),
        false => indices.clone().into_par_iter().with_max_len(1).map(grow_member).collect(),
    };
    let members = members?;

    let mut report = Report {
        grown_leaves: members.iter().map(|member| member.grown_leaves).sum(),
        shrinkage: options.shrinkage.unwrap_or(0.0),
        ..Report::default()
    };
    if problem.data.groups().is_some() || options.time_ordered {
        let note = "there is no out-of-bag score, because it would leak across groups or time";
        report.notes.push(note.to_owned());
    } else if bootstraps {
        report.estimate = out_of_bag::estimate(grower, &members);
    }
    let is_part = indices.len() < options.n_trees();
    let tree_indices = if is_part { indices.collect() } else { Vec::new() };
    let trees = members.into_iter().map(|member| member.grown).collect();
    let mut draft = Draft { report, ..draft(problem, trees) };
    draft.parts.training.tree_indices = tree_indices;
    Ok(draft)
}

/// The draft of a forest, with the digest by which its parts recognise each other.
pub(crate) fn draft(problem: &Problem, trees: Vec<Grown>) -> Draft {
    let mut draft = Draft::new(problem, trees);
    draft.parts.combine = Combine::Mean;
    draft.parts.training.data_digest = Some(digest(problem.data));
    draft
}
