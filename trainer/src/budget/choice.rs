//! The choice between the kinds of model, and a score for it that is not flattered by choosing.

use super::boosted::Stage;
use super::candidate::{Candidate, best};
use super::ensemble::Shape;
use super::trial::Trial;
use crate::Error;
use crate::metrics::Metrics;

/// A forest has to beat boosted trees clearly, since shares of votes are poor probabilities.
const FOREST_HANDICAP: f64 = 1.05;

/// One way to grow trees, and what may be cut from them.
pub(super) type Cuts<'a> = (Trial<'a>, Vec<Candidate<Shape>>);

#[derive(Clone, Copy)]
pub(super) enum Plan<'a> {
    /// The position of a way to grow trees, its trial, and what is cut from them.
    Pruned(usize, &'a Trial<'a>, Shape),
    Boosted(&'a Stage),
}

/// All that the search has cross-validated.
pub(super) struct Choice<'a> {
    /// The pruned candidates, and the boosted ones.
    kinds: [Vec<Candidate<Plan<'a>>>; 2],
    folds: usize,
}

impl<'a> Choice<'a> {
    pub(super) fn new(
        pruned: &'a [Cuts<'a>],
        boosted: &'a [Candidate<Stage>],
        folds: usize,
    ) -> Self {
        let pruned = pruned.iter().enumerate().flat_map(|(way, (trial, shapes))| {
            shapes.iter().map(move |own| own.with(Plan::Pruned(way, trial, own.plan)))
        });
        let boosted = boosted.iter().map(|own| own.with(Plan::Boosted(&own.plan)));
        Self { kinds: [pruned.collect(), boosted.collect()], folds }
    }

    /// The best of each kind within a size, the better first, as all folds but `without` see it.
    pub(super) fn ranked(&self, max_bytes: usize, without: Option<usize>) -> Vec<Plan<'a>> {
        let finalists = self.kinds.iter().filter_map(|kind| finalist(kind, max_bytes, without));
        let mut finalists = Vec::from_iter(finalists);
        finalists.sort_by(|a, b| a.order(b, without));
        finalists.into_iter().map(|candidate| candidate.plan).collect()
    }

    /// Scores each fold at what the other folds choose. `None` if nothing is small enough.
    pub(super) fn estimate(&self, max_bytes: usize) -> Result<Option<Metrics>, Error> {
        let mut all: Option<Metrics> = None;
        for fold in 0..self.folds {
            let own = match self.ranked(max_bytes, Some(fold)).first() {
                Some(Plan::Pruned(_, trial, shape)) => trial.score(fold, *shape)?,
                Some(Plan::Boosted(stage)) => stage.folds[fold].1.clone(),
                None => continue,
            };
            match &mut all {
                Some(all) => all.merge(&own),
                None => all = Some(own),
            }
        }
        Ok(all)
    }
}

/// The best of one kind of model within some size. The best of many looks better than it is, so its
/// loss on each fold is that of what the other folds choose.
fn finalist<'a>(
    kind: &[Candidate<Plan<'a>>],
    max_bytes: usize,
    without: Option<usize>,
) -> Option<Candidate<Plan<'a>>> {
    let chosen = |without| best(kind.iter().filter(|own| own.bytes <= max_bytes), without);
    let &Candidate { plan, bytes, ref losses } = chosen(without)?;
    let unbiased = |fold| {
        let own = chosen(Some(fold))?;
        Some(match own.plan {
            Plan::Boosted(stage) => stage.folds[fold].0,
            Plan::Pruned(.., Shape { trees: 1, .. }) => own.losses[fold],
            Plan::Pruned(..) => FOREST_HANDICAP * own.losses[fold],
        })
    };
    Some(Candidate { plan, bytes, losses: (0..losses.len()).map(unbiased).collect::<Option<_>>()? })
}
