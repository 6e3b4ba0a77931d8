//! Cross-validating the models that one way of growing trees gives.

use rayon::prelude::*;

use super::Budget;
use super::candidate::loss;
use super::ensemble::{Ensemble, Shape};
use crate::cart::Grower;
use crate::metrics::Metrics;
use crate::problem::{Fold, Problem};
use crate::{Error, Fitted, forest, tree};

/// The search for the most splits that fit may stop within this share of them.
const CLOSE_ENOUGH: usize = 500;

pub(super) struct Trial<'a> {
    grower: &'a Grower<'a>,
    budget: Budget<'a>,
    /// Grown on all the rows.
    full: Ensemble<'a>,
    /// Each grown without the rows beside it.
    folds: Vec<(Ensemble<'a>, Vec<u32>)>,
}

impl<'a> Trial<'a> {
    pub(super) fn new(grower: &'a Grower<'a>, budget: Budget<'a>, folds: &[Fold]) -> Self {
        let fold =
            |fold: &Fold| (Ensemble::new(grower, fold.training.clone()), fold.held_out.clone());
        let full = Ensemble::new(grower, grower.problem.rows());
        Self { grower, budget, full, folds: folds.iter().map(fold).collect() }
    }

    pub(super) fn problem(&self) -> &'a Problem<'a> {
        self.grower.problem
    }

    pub(super) fn grow(&mut self, trees: usize) -> Result<(), Error> {
        let mut ensembles: Vec<_> = self.folds.iter_mut().map(|(ensemble, _)| ensemble).collect();
        ensembles.push(&mut self.full);
        ensembles.into_par_iter().try_for_each(|ensemble| ensemble.grow(trees))
    }

    /// The model that a shape gives on all the rows.
    fn fit(&self, shape: Shape) -> Result<Fitted, Error> {
        let (problem, trees) = (self.grower.problem, self.full.cut(shape)?);
        let mut draft = match <[_; 1]>::try_from(trees) {
            Ok([grown]) => tree::draft(self.grower, grown)?,
            Err(trees) => forest::draft(problem, trees),
        };
        draft.report.grown_leaves = self.full.splits(shape.trees) + shape.trees;
        draft.report.shrinkage = shape.shrinkage;
        draft
            .parts
            .training
            .parameters
            .insert("max_bytes".to_owned(), self.budget.max_bytes.into());
        draft.finish(problem, &self.full.options(shape))
    }

    /// The model of a shape, with fewer splits if it has to. Shrinkage can change the size.
    pub(super) fn fit_within(&self, shape: Shape) -> Result<Option<Fitted>, Error> {
        self.largest_that_fits(shape)?.map(|(shape, _)| self.fit(shape)).transpose()
    }

    /// The shape with as many of its splits as fit, and its bytes, unless its trees alone do not fit.
    pub(super) fn largest_that_fits(&self, shape: Shape) -> Result<Option<(Shape, usize)>, Error> {
        let size = |splits| self.budget.size_of(&self.fit(Shape { splits, ..shape })?.model);
        let max_bytes = self.budget.max_bytes;
        // No split takes less than two bits.
        let most = shape.splits.min(self.full.splits(shape.trees)).min(max_bytes.saturating_mul(4));
        let (mut fits, mut overflows) = ((0, size(0)?), (most, size(most)?));
        if overflows.1 <= max_bytes {
            return Ok(Some((Shape { splits: most, ..shape }, overflows.1)));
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
        Ok(Some((Shape { splits: fits.0, ..shape }, fits.1)))
    }

    /// Each fold's held-out [`loss`].
    pub(super) fn losses(&self, shape: Shape) -> Result<Vec<f64>, Error> {
        let (problem, targets) = (self.problem(), self.problem().data.model_targets());
        let of_fold = |fold| {
            let mut total = 0.0;
            self.predict(fold, shape, |row, outputs| {
                total += loss(problem, &targets, row, outputs)
            })?;
            Ok(total)
        };
        (0..self.folds.len()).into_par_iter().map(of_fold).collect()
    }

    /// Gives `receive` each row that a fold holds out, and its prediction.
    fn predict(
        &self,
        fold: usize,
        shape: Shape,
        mut receive: impl FnMut(usize, &[f64]),
    ) -> Result<(), Error> {
        let ((ensemble, held_out), grower) = (&self.folds[fold], self.grower);
        let mut router = grower.router();
        let mut positions = vec![0; self.grower.problem.data.n_rows()];
        held_out
            .iter()
            .zip(0_u32..)
            .for_each(|(row, position)| positions[*row as usize] = position);

        let mut sums = vec![0.0; held_out.len() * grower.scores];
        for tree in ensemble.cut(shape)?.iter().map(|grown| &grown.tree) {
            router.leaves(tree, &mut held_out.clone(), |leaf, rows| {
                for row in rows {
                    let sums = &mut sums[positions[*row as usize] as usize * grower.scores..];
                    tree.entries(leaf).for_each(|(score, term)| sums[score] += term);
                }
            });
        }
        sums.iter_mut().for_each(|sum| *sum /= shape.trees as f64);
        let rows = held_out.iter().zip(sums.chunks(grower.scores));
        rows.for_each(|(row, outputs)| receive(*row as usize, outputs));
        Ok(())
    }

    /// The scores on the rows that a fold holds out.
    pub(super) fn score(&self, fold: usize, shape: Shape) -> Result<Metrics, Error> {
        let (data, mut metrics) = (self.problem().data, self.problem().metrics());
        self.predict(fold, shape, |row, outputs| metrics.add_rows(outputs, data, &[row as u32]))?;
        Ok(metrics)
    }
}
