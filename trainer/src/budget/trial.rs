//! Cross-validating the models that one way of growing trees gives.

use rayon::prelude::*;
use treeforge_model::{Model, error};

use super::Budget;
use super::grove::{Cut, Grove, likeliest};
use crate::fit::Harvest;
use crate::metrics::Metrics;
use crate::plan::Plan;
use crate::route::Router;
use crate::select::regression_loss;
use crate::{Error, Fitted, Folds};

/// The search for the most splits that fit may stop within this share of them.
const CLOSE_ENOUGH: usize = 500;

pub(super) struct Trial<'a> {
    plan: &'a Plan<'a>,
    budget: Budget<'a>,
    /// Grown on all the rows.
    full: Grove<'a>,
    /// Each grown without the rows beside it.
    folds: Vec<(Grove<'a>, Vec<u32>)>,
}

impl<'a> Trial<'a> {
    pub(super) fn new(plan: &'a Plan<'a>, budget: Budget<'a>, folds: &Folds) -> Self {
        let weighted = |row: &usize| plan.weight(*row) > 0.0;
        let usable =
            (0..folds.count()).filter(|fold| folds.training_rows(*fold).any(|row| weighted(&row)));
        let fold = |fold| {
            let held_out = folds.held_out_rows(fold).map(|row| row as u32).collect();
            (Grove::new(plan, folds.training_rows(fold)), held_out)
        };
        let full = Grove::new(plan, 0..plan.data.n_rows());
        Self { plan, budget, full, folds: usable.map(fold).collect() }
    }

    pub(super) fn grow(&mut self, trees: usize) -> Result<(), Error> {
        let mut groves: Vec<_> = self.folds.iter_mut().map(|(grove, _)| grove).collect();
        groves.push(&mut self.full);
        groves.into_par_iter().try_for_each(|grove| grove.grow(trees))
    }

    /// The model that a cut gives on all the rows.
    pub(super) fn fit(&self, cut: Cut) -> Result<Fitted, Error> {
        let mut harvest = Harvest { trees: self.full.cut(cut)?, ..Harvest::default() };
        harvest.report.grown_leaves = self.full.splits(cut.trees) + cut.trees;
        harvest.report.shrinkage = cut.shrinkage;
        harvest.training.parameters.insert("max_bytes".to_owned(), self.budget.max_bytes.into());
        self.full.options(cut).make_model(self.plan.data, self.plan.features.clone(), harvest)
    }

    fn size(&self, model: &Model) -> Result<usize, Error> {
        (self.budget.size)(model).map_err(|cause| error!(Options, "{cause}"))
    }

    /// The cut with as many of its splits as fit the budget, unless its trees alone do not.
    pub(super) fn largest_that_fits(&self, cut: Cut) -> Result<Option<Cut>, Error> {
        let size = |splits| self.size(&self.fit(Cut { splits, ..cut })?.model);
        let max_bytes = self.budget.max_bytes;
        // No split takes less than two bits.
        let most = cut.splits.min(self.full.splits(cut.trees)).min(max_bytes.saturating_mul(4));
        let (mut fits, mut overflows) = ((0, size(0)?), (most, size(most)?));
        if overflows.1 <= max_bytes {
            return Ok(Some(Cut { splits: most, ..cut }));
        } else if fits.1 > max_bytes {
            return Ok(None);
        }
        // Size is nearly proportional to splits. Keeping off the ends bounds the steps where not.
        while overflows.0 - fits.0 > 1.max(fits.0 / CLOSE_ENOUGH) {
            let share =
                ((max_bytes - fits.1) as f64 / (overflows.1 - fits.1) as f64).clamp(0.1, 0.9);
            let splits = fits.0 + 1.max((share * (overflows.0 - fits.0) as f64) as usize);
            let bytes = size(splits)?;
            *if bytes <= max_bytes { &mut fits } else { &mut overflows } = (splits, bytes);
        }
        Ok(Some(Cut { splits: fits.0, ..cut }))
    }

    /// Each fold's held-out loss: the weight of the rows in the wrong class, or the criterion's own.
    pub(super) fn losses(&self, cut: Cut) -> Result<Vec<f64>, Error> {
        let (data, targets) = (self.plan.data, self.plan.data.model_targets());
        let criterion = self.plan.grower.rules.criterion;
        let loss = |row: usize, outputs: &[f64]| -> f64 {
            if !data.is_classification() {
                let pairs = outputs.iter().zip(data.truth(row));
                return pairs.map(|(value, truth)| regression_loss(criterion, *value, truth)).sum();
            }
            let starts =
                targets.iter().scan(0, |end, t| Some(std::mem::replace(end, *end + t.n_scores())));
            let right = starts.zip(data.truth(row)).map(|(start, class)| start + class as usize);
            likeliest(outputs, &targets).zip(right).filter(|(a, b)| a != b).count() as f64
        };
        let of_fold = |fold| {
            let mut total = 0.0;
            self.predict(fold, cut, |row, outputs| {
                total += self.plan.weight(row) * loss(row, outputs)
            })?;
            Ok(total)
        };
        (0..self.folds.len()).into_par_iter().map(of_fold).collect()
    }

    /// Gives `receive` each row that a fold holds out, and its prediction.
    fn predict(
        &self,
        fold: usize,
        cut: Cut,
        mut receive: impl FnMut(usize, &[f64]),
    ) -> Result<(), Error> {
        let ((grove, held_out), grower) = (&self.folds[fold], &self.plan.grower);
        let mut router = Router::new(grower.index.columns, grower.index.precision);
        let mut positions = vec![0; self.plan.data.n_rows()];
        held_out
            .iter()
            .zip(0_u32..)
            .for_each(|(row, position)| positions[*row as usize] = position);

        let mut sums = vec![0.0; held_out.len() * grower.scores];
        for tree in grove.cut(cut)?.iter().map(|grown| &grown.tree) {
            router.walk(tree, &mut held_out.clone(), |node, _, rows| {
                for row in rows.iter().take_while(|_| tree.children(node).is_none()) {
                    let sums = &mut sums[positions[*row as usize] as usize * grower.scores..];
                    tree.entries(node).for_each(|(score, term)| sums[score] += term);
                }
                true
            });
        }
        sums.iter_mut().for_each(|sum| *sum /= cut.trees as f64);
        let rows = held_out.iter().zip(sums.chunks(grower.scores));
        rows.for_each(|(row, outputs)| receive(*row as usize, outputs));
        Ok(())
    }

    /// Adds a fold's held-out rows to `metrics`.
    pub(super) fn score(&self, fold: usize, cut: Cut, metrics: &mut Metrics) -> Result<(), Error> {
        self.predict(fold, cut, |row, outputs| {
            metrics.add_rows(outputs, self.plan.data, &[row as u32])
        })
    }
}
