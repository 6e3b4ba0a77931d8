//! The best tree or forest that fits in a number of bytes.
//!
//! For each number of trees, the trees are pruned together until they fit. That model and some
//! smaller ones are cross-validated, and trees are added for as long as that helps.

mod ensemble;
mod trial;

use treeforge_model::{Model, ensure, error};

use crate::cart::Grower;
use crate::dates::Expansion;
use crate::problem::Problem;
use crate::support::progress::{Callback, Progress};
use crate::{Amount, Dataset, Error, Estimate, Fitted, MaxFeatures, Pruning, Trainer, inputs};
use ensemble::Shape;
use trial::Trial;

/// The sizes of forest that are tried. Few are even, since votes would tie.
const FORESTS: [usize; 12] = [3, 4, 5, 7, 9, 13, 17, 25, 35, 49, 71, 101];
/// The search ends after this many sizes of forest in a row that are no better.
const PATIENCE: usize = 2;
/// The strengths of shrinkage that are tried for regression, in rows.
const STRENGTHS: [f64; 4] = [0.0, 4.0, 16.0, 64.0];
/// Each smaller candidate keeps this share of the splits: for one tree, and for a forest.
const SMALLER: [f64; 2] = [0.8, 0.5];

/// A limit on a model's size.
#[derive(Clone, Copy)]
pub struct Budget<'a> {
    /// The most that `size` may give.
    pub max_bytes: usize,
    /// A model's size in bytes, such as `treeforge_codegen::table_bytes` gives, or why it has none.
    pub size: &'a (dyn Fn(&Model) -> Result<usize, String> + Sync),
}

struct Candidate {
    trial: usize,
    shape: Shape,
    /// One for each fold.
    losses: Vec<f64>,
}

impl Candidate {
    /// The loss over all the folds but one, if any is named.
    fn loss(&self, without: Option<usize>) -> f64 {
        let folds = self.losses.iter().enumerate().filter(|(fold, _)| Some(*fold) != without);
        folds.map(|(_, loss)| loss).sum()
    }
}

/// Of equally good candidates, the one with the fewest splits.
fn best(candidates: &[Candidate], without: Option<usize>) -> Option<&Candidate> {
    candidates.iter().min_by(|a, b| {
        a.loss(without).total_cmp(&b.loss(without)).then(a.shape.splits.cmp(&b.shape.splits))
    })
}

impl Trainer {
    /// Fits the tree or forest with the least cross-validated loss among those within a budget,
    /// calling `progress(done, total)` as it goes. The trees of a forest of classifiers each cast
    /// one vote. Options that are set, such as the number of trees, are kept.
    ///
    /// # Errors
    /// As for [`Trainer::fit`], if a rule of pruning is set, or if nothing fits.
    pub fn fit_within(
        &self,
        data: &Dataset,
        budget: Budget,
        progress: &(dyn Fn(usize, usize) + Sync),
    ) -> Result<Fitted, Error> {
        self.check()?;
        ensure!(!self.boosting.is_on, Options, "`max_bytes` cannot be used with `boost`");
        let is_free =
            self.pruning.is_none() && self.validation.is_none() && self.tree_range.is_none();
        ensure!(
            is_free,
            Options,
            "`max_bytes` chooses the size itself, so it takes no `prune`, `validation` or `tree_range`"
        );

        let fit = |options: &Self, data: &_, progress: Callback| {
            options.fit_within(data, budget, progress)
        };
        if let Some(fitted) = inputs::fit_to_fewer(self, data, progress, &fit) {
            return fitted;
        }
        if let Some(dates) = Expansion::of(self, data)? {
            let size = &|model: &Model| {
                (budget.size)(&dates.restore(model.clone()).map_err(|error| error.to_string())?)
            };
            let budget = Budget { size, ..budget };
            return dates.finish(dates.options.fit_within(&dates.data, budget, progress)?);
        }
        let ways = self.ways_to_grow(data, budget);
        let problems = ways
            .iter()
            .map(|way| Problem::with(way, data, false))
            .collect::<Result<Vec<_>, _>>()?;
        let (folds, method) = problems[0].folds();
        ensure!(!folds.is_empty(), Data, "a budget needs enough rows or groups for two folds");
        let growers = problems.iter().map(Grower::new).collect::<Result<Vec<_>, _>>()?;
        let mut trials: Vec<_> =
            growers.iter().map(|grower| Trial::new(grower, budget, &folds)).collect();
        let progress = Progress::new(ways.iter().map(|way| self.sizes(way).len()).sum(), progress);
        let mut candidates = Vec::new();
        for (index, (trial, way)) in trials.iter_mut().zip(&ways).enumerate() {
            candidates.extend(self.search(index, trial, self.sizes(way), data, &progress)?);
        }

        let too_small = || error!(Options, "no model fits in {} bytes", budget.max_bytes);
        let chosen = best(&candidates, None).ok_or_else(too_small)?;
        // Shrinkage can change the size.
        let shape = trials[chosen.trial].largest_that_fits(chosen.shape)?.ok_or_else(too_small)?;
        let mut fitted = trials[chosen.trial].fit(shape)?;

        let mut metrics = problems[0].metrics();
        for fold in 0..chosen.losses.len() {
            let unbiased = best(&candidates, Some(fold)).unwrap_or(chosen);
            trials[unbiased.trial].score(fold, unbiased.shape, &mut metrics)?;
        }
        let mut parts = fitted.model.into_parts();
        parts.training.held_out_errors = metrics.predictions.errors_in(&problems[0]);
        fitted.report.estimate = (metrics.rows() > 0).then_some(Estimate { method, metrics });
        fitted.report.compare(&problems[0], &mut parts);
        fitted.model = Model::new(parts)?;
        Ok(fitted)
    }

    /// One tree, then forests. A few trees do better on all the rows than on samples, unless the
    /// rows are noisy, so both are tried.
    fn ways_to_grow(&self, data: &Dataset, budget: Budget) -> Vec<Self> {
        // A split of so few rows would not earn its bytes.
        let fewest = (data.n_rows() / budget.max_bytes.saturating_mul(8).max(1)).max(2);
        let min_samples_split = self.min_samples_split.or(Some(fewest.into()));
        let base = Self { min_samples_split, ..self.clone().pruning(Pruning::None) };
        let forest = |bootstrap, share| Self {
            bootstrap: Some(bootstrap),
            max_features: self.max_features.or(Some(MaxFeatures::Amount(Amount::Fraction(share)))),
            ..base.clone().trees(FORESTS[0])
        };
        let mut ways = if self.is_forest() { Vec::new() } else { vec![base.clone()] };
        if self.trees != Some(1) {
            let is_allowed =
                |way: &Self| self.bootstrap.is_none() || self.bootstrap == way.bootstrap;
            ways.extend([forest(false, 0.35), forest(true, 0.6)].into_iter().filter(is_allowed));
        }
        ways
    }

    /// The numbers of trees to try.
    fn sizes(&self, way: &Self) -> &[usize] {
        match &self.trees {
            Some(trees) => std::slice::from_ref(trees),
            None if way.is_forest() => &FORESTS,
            None => &[1],
        }
    }

    fn search(
        &self,
        index: usize,
        trial: &mut Trial,
        sizes: &[usize],
        data: &Dataset,
        progress: &Progress,
    ) -> Result<Vec<Candidate>, Error> {
        let usual = if data.is_classification() { &STRENGTHS[..1] } else { &STRENGTHS };
        let strengths = self.shrinkage.as_ref().map_or(usual, std::slice::from_ref);
        let (mut candidates, mut setbacks) = (Vec::new(), 0);
        for &trees in sizes {
            if setbacks < PATIENCE {
                trial.grow(trees)?;
                candidates.extend(descend(index, trial, trees, strengths)?);
                let is_better =
                    best(&candidates, None).is_some_and(|best| best.shape.trees == trees);
                setbacks = if is_better { 0 } else { setbacks + 1 };
            }
            progress.advance(1);
        }
        Ok(candidates)
    }
}

/// The largest model of this many trees that fits, and ever smaller ones. A forest is seldom too
/// large, so there the descent ends as soon as it does not help.
fn descend(
    index: usize,
    trial: &Trial,
    trees: usize,
    strengths: &[f64],
) -> Result<Vec<Candidate>, Error> {
    let whole = Shape { trees, splits: usize::MAX, shrinkage: strengths[strengths.len() - 1] };
    let mut next = trial.largest_that_fits(whole)?.map(|shape| shape.splits);
    let mut candidates = Vec::new();
    while let Some(splits) = next {
        for &shrinkage in strengths {
            let shape = Shape { trees, splits, shrinkage };
            candidates.push(Candidate { trial: index, shape, losses: trial.losses(shape)? });
        }
        let helped = best(&candidates, None).is_some_and(|best| best.shape.splits == splits);
        let smaller = (splits as f64 * SMALLER[usize::from(trees > 1)]) as usize;
        next = (splits > 0 && (trees == 1 || helped)).then_some(smaller);
    }
    Ok(candidates)
}
