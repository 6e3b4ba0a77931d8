//! The best model that fits in a number of bytes.
//!
//! [Pruned](pruned) trees and forests and [boosted](boosted) trees are cross-validated on the same
//! folds, and the best of them is fitted to all the rows. A large table is searched through a sample.

mod boosted;
mod candidate;
mod ensemble;
mod pruned;
mod trial;

use treeforge_model::{Model, ensure, error};

use crate::cart::Grower;
use crate::dates::Expansion;
use crate::metrics::Metrics;
use crate::problem::Problem;
use crate::support::progress::{Callback, Progress};
use crate::support::random::Random;
use crate::{Criterion, Dataset, Error, Estimate, Fitted, Smaller, Trainer, inputs};
use boosted::Stage;
use candidate::{Candidate, best};
use ensemble::Shape;
use trial::Trial;

/// The search sees at most this many rows, or so many for each byte if that is more.
const SEARCHED_ROWS: usize = 50_000;
const SEARCHED_ROWS_FOR_A_BYTE: usize = 3;
/// With this many held-out rows, more folds would cost time and seldom change the choice.
const ENOUGH_HELD_OUT: usize = 4_000;
/// With more rows than this, forests lose to boosted trees, and are dear to try.
const MOST_ROWS_FOR_FORESTS: usize = 5_000;
/// A forest has to beat boosted trees clearly, since shares of votes are poor probabilities.
const FOREST_HANDICAP: f64 = 1.05;
/// Scores are also reported for the budget divided by these.
const SMALLER: [usize; 3] = [2, 4, 8];

/// A limit on a model's size.
#[derive(Clone, Copy)]
pub struct Budget<'a> {
    /// The most that `size` may give.
    pub max_bytes: usize,
    /// A model's size in bytes, such as `treeforge_codegen::table_bytes` gives, or why it has none.
    pub size: &'a (dyn Fn(&Model) -> Result<usize, String> + Sync),
}

#[derive(Clone, Copy)]
enum Plan<'a> {
    /// The position of a way to grow trees, its trial, and what is cut from them.
    Pruned(usize, &'a Trial<'a>, Shape),
    Boosted(&'a Stage),
}

impl Plan<'_> {
    /// Adds a fold's held-out rows to `metrics`.
    fn score(&self, fold: usize, metrics: &mut Metrics) -> Result<(), Error> {
        match self {
            Self::Pruned(_, trial, shape) => return trial.score(fold, *shape, metrics),
            Self::Boosted(stage) if metrics.rows() == 0 => metrics.clone_from(&stage.folds[fold].1),
            Self::Boosted(stage) => metrics.merge(&stage.folds[fold].1),
        }
        Ok(())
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
        let own = chosen(Some(fold).filter(|_| losses.len() > 1))?;
        Some(match own.plan {
            Plan::Boosted(stage) => stage.folds[fold].0,
            Plan::Pruned(.., Shape { trees: 1, .. }) => own.losses[fold],
            Plan::Pruned(..) => FOREST_HANDICAP * own.losses[fold],
        })
    };
    Some(Candidate { plan, bytes, losses: (0..losses.len()).map(unbiased).collect::<Option<_>>()? })
}

/// The kinds of model that the options allow.
struct Kinds {
    ways: Vec<Trainer>,
    boosting: Option<Trainer>,
}

impl Trainer {
    /// Fits the model with the least cross-validated loss among those within a budget, calling
    /// `progress(done, total)` as it goes. That is a tree, a forest whose classifiers each cast one
    /// vote, or boosted trees whose values are small integers times a power of two. Options that are
    /// set are kept: a number of trees asks for a tree or forest, unless it is for boosting.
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
        // On a thread of the pool, handing work to the others is cheap.
        rayon::scope(|_| self.search_and_fit(data, budget, progress))
    }

    fn kinds(&self, data: &Dataset) -> Kinds {
        if self.boosting.is_on {
            return Kinds { ways: Vec::new(), boosting: Some(self.clone()) };
        }
        // A boosted rate needs `exp`, whose code no budget counts.
        let may_boost = self.trees.is_none() && self.criterion != Some(Criterion::Poisson);
        let boosting = Some(self.clone().boost(true)).filter(|b| may_boost && b.check().is_ok());
        let wants_forests = boosting.is_none() || data.n_rows() <= MOST_ROWS_FOR_FORESTS;
        Kinds { ways: pruned::ways_to_grow(self, data, wants_forests), boosting }
    }

    fn search_and_fit(
        &self,
        data: &Dataset,
        budget: Budget,
        progress: Callback,
    ) -> Result<Fitted, Error> {
        let (Kinds { ways, boosting }, sample) = (self.kinds(data), self.sample(data, budget)?);
        let searched = sample.as_ref().unwrap_or(data);
        let sized = Vec::from_iter(
            ways.iter().map(|way| pruned::for_rows(way, searched.n_rows(), budget.max_bytes)),
        );
        let problems = sized.iter().chain(&boosting).map(|way| Problem::with(way, searched, false));
        let problems = problems.collect::<Result<Vec<_>, _>>()?;
        let last = &problems[problems.len() - 1];
        // Each fold is scored at what the others choose, so there are at least two.
        let (folds, method) = last.enough_folds(ENOUGH_HELD_OUT, 2);
        ensure!(!folds.is_empty(), Data, "a budget needs enough rows or groups for two folds");
        let recipes = boosting.as_ref().map_or(0, |_| boosted::RECIPES.len());
        let progress = Progress::new(ways.len() + recipes + 1, progress);

        let growers =
            problems[..ways.len()].iter().map(Grower::new).collect::<Result<Vec<_>, _>>()?;
        let mut trials = Vec::new();
        for grower in &growers {
            let mut trial = Trial::new(grower, budget, &folds);
            trials.push((pruned::search(self, &mut trial)?, trial));
            progress.advance(1);
        }
        let (mut stages, mut refusal) = (Vec::new(), None);
        if boosting.is_some() {
            let search = boosted::Search { problem: last, budget, final_rows: data.n_rows() };
            (stages, refusal) = search.run(&folds, || progress.advance(1))?;
        }

        let shapes = trials.iter().enumerate().flat_map(|(way, (own, trial))| {
            own.iter().map(move |own| own.with(Plan::Pruned(way, trial, own.plan)))
        });
        let kinds = [
            Vec::from_iter(shapes),
            Vec::from_iter(stages.iter().map(|own| own.with(Plan::Boosted(&own.plan)))),
        ];
        let finalists = |max_bytes, without| {
            Vec::from_iter(kinds.iter().filter_map(|own| finalist(own, max_bytes, without)))
        };
        let estimate = |max_bytes: usize| {
            let mut metrics = last.metrics();
            for fold in 0..folds.len() {
                let others = Some(fold).filter(|_| folds.len() > 1);
                if let Some(chosen) = best(&finalists(max_bytes, others), others) {
                    chosen.plan.score(fold, &mut metrics)?;
                }
            }
            Ok::<_, Error>(Some(metrics).filter(|metrics| metrics.rows() > 0))
        };

        // More rows bear a larger model.
        let growth = (data.n_rows() as f64 / searched.n_rows() as f64).sqrt();
        let fit = |plan: &Plan| match *plan {
            Plan::Pruned(_, trial, shape) if sample.is_none() => trial.fit_within(shape),
            Plan::Pruned(way, _, shape) => {
                let options = pruned::for_rows(&ways[way], data.n_rows(), budget.max_bytes);
                let problem = Problem::with(&options, data, false)?;
                let grower = Grower::new(&problem)?;
                let mut trial = Trial::new(&grower, budget, &[]);
                trial.grow(shape.trees)?;
                trial.fit_within(Shape { splits: (shape.splits as f64 * growth) as usize, ..shape })
            }
            Plan::Boosted(stage) => {
                let whole = sample
                    .as_ref()
                    .map(|_| Problem::with(last.options, data, false))
                    .transpose()?;
                let problem = whole.as_ref().unwrap_or(last);
                boosted::Search { problem, budget, final_rows: data.n_rows() }.fit(stage, growth)
            }
        };
        let mut ranked = finalists(budget.max_bytes, None);
        ranked.sort_by(|a, b| a.order(b, None));
        let mut fits = ranked.iter().map(|candidate| fit(&candidate.plan));
        let fitted = fits.find_map(|fitted| match fitted {
            // What has no size gives way to the next best.
            Err(error) if self.cancel.check().is_ok() => refusal.replace(error).and(None),
            fitted => fitted.transpose(),
        });
        let too_small = || error!(Options, "no model fits in {} bytes", budget.max_bytes);
        let Some(fitted) = fitted else { return Err(refusal.unwrap_or_else(too_small)) };
        let Fitted { model, mut report } = fitted?;

        let mut parts = model.into_parts();
        if let Some(metrics) = estimate(budget.max_bytes)? {
            parts.training.held_out_errors = metrics.predictions.errors_in(last);
            report.estimate = Some(Estimate { method, metrics });
        }
        report.compare(last, &mut parts);
        for max_bytes in SMALLER.map(|divisor| budget.max_bytes / divisor) {
            report
                .smaller
                .extend(estimate(max_bytes)?.map(|metrics| Smaller { max_bytes, metrics }));
        }
        let rows = searched.n_rows();
        report.notes.extend(
            sample
                .as_ref()
                .map(|_| format!("the search and its scores used a sample of {rows} rows")),
        );
        report
            .notes
            .extend(refusal.map(|cause| format!("some boosted models were passed over: {cause}")));
        progress.advance(1);
        Ok(Fitted { model: Model::new(parts)?, report })
    }

    /// The rows to search on, in their order, if the table has too many.
    fn sample(&self, data: &Dataset, budget: Budget) -> Result<Option<Dataset>, Error> {
        let most = SEARCHED_ROWS.max(budget.max_bytes.saturating_mul(SEARCHED_ROWS_FOR_A_BYTE));
        let mut rows = Vec::from_iter(data.rows_with_weight().into_iter().map(|row| row as usize));
        if rows.len() <= most {
            return Ok(None);
        }
        Random::new(self.seed).shuffle(&mut rows);
        rows[..most].sort_unstable();
        data.select(&rows[..most]).map(Some)
    }
}
