//! The candidates that are [boosted for their size](crate::boost::small).
//!
//! Where bytes are scarce, every split must count: steps are whole, and trees are revised. Where rows
//! are scarce, short steps on samples do better. So recipes are tried from the first kind towards
//! the second, for as long as that helps. The folds advance together, and stop when they overfit.

use rayon::prelude::*;

use super::Budget;
use super::candidate::{Candidate, best, loss};
use crate::boost::small::{FullBins, Palette, Recipe, Run};
use crate::metrics::Metrics;
use crate::problem::{Fold, Problem};
use crate::{Criterion, Error, Fitted};

/// Their leaves and penalty follow from the budget and the data.
pub(super) const RECIPES: [Recipe; 4] = [
    Recipe { learning_rate: 0.7, subsample: 1.0, features: 0.7, revisions: 6, ..USUAL },
    Recipe { learning_rate: 0.4, subsample: 0.8, features: 0.5, revisions: 3, ..USUAL },
    Recipe { learning_rate: 0.15, features: 0.4, ..USUAL },
    USUAL,
];
const USUAL: Recipe = Recipe {
    learning_rate: 0.05,
    max_leaves: FEWEST_LEAVES,
    l2: 1.0,
    subsample: 0.7,
    features: 0.3,
    revisions: 0,
};
/// A tree may have this many leaves or, with many bytes and rows, the root of those over this.
const FEWEST_LEAVES: usize = 8;
/// A regression's leaves are penalised as if each had this share of all the rows more, at zero.
const PENALTY_SHARE: f64 = 0.002;
/// The first palette has at most one test for this many bytes, and `2^MOST_TEST_BITS` in all.
const BYTES_FOR_A_TEST: usize = 8;
const MOST_TEST_BITS: u32 = 8;
/// The folds are scored at this many bits, and then each time that they have grown by a factor.
const FIRST_BITS: f64 = 256.0;
const GROWTH: f64 = 1.5;
/// A run ends after this many scores in a row that are no better.
const PATIENCE: usize = 2;
/// Revisions of the final model go through at most this many rows, summed over the trees.
const MOST_REVISED_ROWS: usize = 120_000_000;

/// How far a run was taken.
pub(super) struct Stage {
    recipe: Recipe,
    test_bits: u32,
    /// `None` if it fills the budget.
    bits: Option<f64>,
    revisions: usize,
    /// For each fold, the loss that is compared with that of other kinds of model, and the metrics.
    pub(super) folds: Vec<(f64, Metrics)>,
}

pub(super) struct Search<'a> {
    pub(super) problem: &'a Problem<'a>,
    pub(super) budget: Budget<'a>,
    /// Those of the final fit.
    pub(super) final_rows: usize,
}

impl Search<'_> {
    /// The candidates' losses are smoother than counts of wrong rows, so they choose better among
    /// themselves. The second result is why a model had no size, if one had none.
    pub(super) fn run(
        &self,
        folds: &[Fold],
        advance: impl Fn(),
    ) -> Result<(Vec<Candidate<Stage>>, Option<Error>), Error> {
        let full = FullBins::new(self.problem)?;
        let palettes_for = |test_bits| {
            let palette = |fold: &Fold| Palette::new(&full, &fold.training, test_bits);
            folds.par_iter().map(palette).collect::<Result<Vec<_>, _>>()
        };
        let (mut candidates, mut refusal) = (Vec::new(), None);
        // Says whether the best so far is one of the new candidates.
        let mut attempt = |palettes: &[Palette], recipe| {
            let (known, runs) =
                (candidates.len(), palettes.iter().map(|palette| Run::new(palette, recipe, 1)));
            let mut runs = runs.collect::<Result<Vec<_>, _>>()?;
            if let Err(error) = self.follow(&mut runs, folds, recipe, &mut candidates) {
                self.problem.options.cancel.check()?;
                refusal = Some(error);
            }
            let least = |own| best(own, None).map_or(f64::INFINITY, |best| best.loss(None));
            Ok::<_, Error>(least(&candidates[known..]) < least(&candidates[..known]))
        };

        // Smooth targets want many thresholds, and others the bits that fewer would save.
        let usual =
            (self.budget.max_bytes / BYTES_FOR_A_TEST).max(1).ilog2().clamp(3, MOST_TEST_BITS);
        let unrevised = Recipe { revisions: 0, ..self.adapted(RECIPES[0]) };
        let mut palettes = palettes_for(usual)?;
        attempt(&palettes, unrevised)?;
        for other in [usual + 1, usual - 1] {
            let others = palettes_for(other)?;
            if attempt(&others, unrevised)? {
                palettes = others;
                break;
            }
        }
        let mut helps = true;
        for (at, recipe) in RECIPES.into_iter().enumerate() {
            helps = helps && (attempt(&palettes, self.adapted(recipe))? || at == 0);
            advance();
        }
        Ok((candidates, refusal))
    }

    fn adapted(&self, recipe: Recipe) -> Recipe {
        let is_squared = self.problem.criterion == Criterion::SquaredError;
        let l2 = if is_squared { PENALTY_SHARE * self.problem.n_rows() as f64 } else { 0.0 };
        let max_leaves = self.budget.max_bytes.min(4 * self.final_rows).isqrt() / FEWEST_LEAVES;
        Recipe { max_leaves: max_leaves.max(recipe.max_leaves), l2: l2.max(recipe.l2), ..recipe }
    }

    /// Takes a run on each fold as far as helps, and adds a candidate for each stage.
    fn follow(
        &self,
        runs: &mut [Run],
        folds: &[Fold],
        recipe: Recipe,
        candidates: &mut Vec<Candidate<Stage>>,
    ) -> Result<(), Error> {
        let (max_bytes, first) = (self.budget.max_bytes, candidates.len());
        // Says how many stages ago the best was.
        let mut score = |runs: &[Run], bytes, bits, revisions| {
            let scores = runs.par_iter().zip(folds).map(|(run, fold)| self.score(run, fold));
            let (losses, folds) = scores.unzip();
            candidates.push(Candidate {
                plan: Stage { recipe, test_bits: runs[0].test_bits(), bits, revisions, folds },
                bytes,
                losses,
            });
            let own = &candidates[first..];
            let best = best(own, None).map_or(0.0, |best| best.loss(None));
            own.iter().rev().take_while(|candidate| candidate.loss(None) > best).count()
        };

        let mut bits = FIRST_BITS;
        // Stages end well short of the budget, since the bits of a run are only an estimate.
        while bits * GROWTH < 8.0 * max_bytes as f64 {
            runs.par_iter_mut().try_for_each(|run| run.extend(bits))?;
            let (bytes, reached) = (self.size(&mut runs[0])?, runs[0].bits());
            if bytes > max_bytes {
                break;
            } else if score(runs, bytes, Some(reached), 0) >= PATIENCE || reached < bits {
                return Ok(());
            }
            bits = reached * GROWTH;
        }

        let mut bits = self.fill(runs)?;
        let mut setbacks = score(runs, max_bytes, None, 0);
        let affordable = MOST_REVISED_ROWS / (self.final_rows * runs[0].trees().max(1));
        for done in 1..=recipe.revisions.min(affordable.max(1)) {
            if setbacks >= PATIENCE {
                break;
            }
            bits = self.revise(runs, bits)?;
            setbacks = score(runs, max_bytes, None, done);
        }
        Ok(())
    }

    /// A fold's smooth loss, which for classes is the Brier score; then its usual loss and metrics.
    fn score(&self, run: &Run, fold: &Fold) -> (f64, (f64, Metrics)) {
        let (problem, targets) = (self.problem, self.problem.data.model_targets());
        let (classifies, mut brier, mut usual) = (problem.data.is_classification(), 0.0, 0.0);
        let (own, metrics) = run.score(&fold.held_out, |row, outputs| {
            usual += loss(problem, &targets, row, outputs);
            if classifies {
                let right: f64 =
                    problem.data.own_scores(row).map(|at| 1.0 - 2.0 * outputs[at]).sum();
                brier += problem.weight(row) * (right + outputs.iter().map(|p| p * p).sum::<f64>());
            }
        });
        (if classifies { brier } else { own }, (usual, metrics))
    }

    fn size(&self, run: &mut Run) -> Result<usize, Error> {
        self.budget.size_of(&run.draft(false)?.into_fitted(self.problem.options)?.model)
    }

    /// The bits at which a run that is near the budget would meet it.
    fn capacity(&self, run: &mut Run) -> Result<f64, Error> {
        Ok(run.bits() * self.budget.max_bytes as f64 / self.size(run)?.max(1) as f64)
    }

    /// Extends the runs to about the budget, and returns the bits that it holds.
    fn fill(&self, runs: &mut [Run]) -> Result<f64, Error> {
        // The first guess is low, since the palette and the tables of trees take their share.
        let mut bits = 6.0 * self.budget.max_bytes as f64;
        for _ in 0..2 {
            runs.par_iter_mut().try_for_each(|run| run.extend(bits))?;
            bits = self.capacity(&mut runs[0])?;
        }
        runs.par_iter_mut().try_for_each(|run| run.extend(bits).map(|()| run.trim(bits)))?;
        Ok(bits)
    }

    fn revise(&self, runs: &mut [Run], bits: f64) -> Result<f64, Error> {
        runs.par_iter_mut().try_for_each(|run| run.revise(bits))?;
        self.capacity(&mut runs[0])
    }

    /// The model of a stage on all the rows, unless none fits. A stage that is short of the budget
    /// takes `growth` times its bits.
    pub(super) fn fit(&self, stage: &Stage, growth: f64) -> Result<Option<Fitted>, Error> {
        let (problem, max_bytes) = (self.problem, self.budget.max_bytes);
        let full = FullBins::new(problem)?;
        let palette = Palette::new(&full, &problem.rows(), stage.test_bits)?;
        let mut runs = [Run::new(&palette, stage.recipe, rayon::current_num_threads())?];
        match stage.bits {
            Some(bits) => runs[0].extend((bits * growth).min(8.0 * max_bytes as f64))?,
            None => {
                let mut bits = self.fill(&mut runs)?;
                for _ in 0..stage.revisions {
                    bits = self.revise(&mut runs, bits)?;
                }
                runs[0].extend(bits)?;
            }
        }
        let [run] = &mut runs;
        loop {
            let bytes = self.size(run)?;
            if bytes <= max_bytes {
                let mut draft = run.draft(true)?;
                draft.parts.training.parameters.insert("max_bytes".to_owned(), max_bytes.into());
                return draft.finish(problem, problem.options).map(Some);
            } else if run.trees() == 0 {
                return Ok(None);
            }
            run.trim(run.bits() * max_bytes as f64 / bytes as f64);
        }
    }
}
