//! A model that the search has cross-validated, and the choice among such.

use std::cmp::Ordering;

use treeforge_model::{Model, Target, error};

use super::Budget;
use crate::Error;
use crate::metrics::mistake_cost;
use crate::problem::Problem;

pub(super) struct Candidate<Plan> {
    /// How to fit it.
    pub(super) plan: Plan,
    /// About its size.
    pub(super) bytes: usize,
    /// One for each fold.
    pub(super) losses: Vec<f64>,
}

impl<Plan> Candidate<Plan> {
    /// The loss over all the folds but one, if one is named and there are others.
    pub(super) fn loss(&self, without: Option<usize>) -> f64 {
        let without = without.filter(|_| self.losses.len() > 1);
        let folds = self.losses.iter().enumerate().filter(|(fold, _)| Some(*fold) != without);
        folds.map(|(_, loss)| loss).sum()
    }

    /// The better comes first or, of equals, the smaller.
    pub(super) fn order(&self, other: &Self, without: Option<usize>) -> Ordering {
        self.loss(without).total_cmp(&other.loss(without)).then(self.bytes.cmp(&other.bytes))
    }

    pub(super) fn with<Other>(&self, plan: Other) -> Candidate<Other> {
        Candidate { plan, bytes: self.bytes, losses: self.losses.clone() }
    }
}

pub(super) fn best<'a, Plan>(
    candidates: impl IntoIterator<Item = &'a Candidate<Plan>>,
    without: Option<usize>,
) -> Option<&'a Candidate<Plan>> {
    candidates.into_iter().min_by(|a, b| a.order(b, without))
}

/// The weighted loss of a row's prediction: the cost of its wrong classes, or the criterion's own.
pub(super) fn loss(problem: &Problem, targets: &[Target], row: usize, outputs: &[f64]) -> f64 {
    let data = problem.data;
    let loss = match problem.options.threshold {
        _ if !data.is_classification() => outputs
            .iter()
            .zip(data.truth(row))
            .map(|(value, y)| problem.criterion.loss(*value, y))
            .sum(),
        Some(least) => {
            let cost = |(shares, truth): (&[f64], f64)| {
                let class = usize::from(shares[1] >= least);
                f64::from(class as f64 != truth) * mistake_cost(Some((1, least)), class)
            };
            outputs.chunks(2).zip(data.truth(row)).map(cost).sum()
        }
        None => Target::likeliest(targets, outputs)
            .zip(data.own_scores(row))
            .filter(|(a, b)| a != b)
            .count() as f64,
    };
    problem.weight(row) * loss
}

impl Budget<'_> {
    pub(super) fn size_of(&self, model: &Model) -> Result<usize, Error> {
        (self.size)(model).map_err(|cause| error!(Options, "{cause}"))
    }
}
