//! The best model that fits in a number of bytes.
//!
//! [Pruned](pruned) trees and forests and [boosted](boosted) trees are cross-validated on the same
//! folds, and the best of them is fitted to all the rows. A large table is searched through a sample.

mod boosted;
mod candidate;
mod choice;
mod ensemble;
mod pruned;
mod trial;

use treeforge_model::{Model, ensure, error};

use crate::cart::Grower;
use crate::dates::Expansion;
use crate::problem::Problem;
use crate::support::progress::{Callback, Progress};
use crate::support::random::Random;
use crate::{Criterion, Dataset, Error, Estimate, Fitted, Smaller, Trainer};
use choice::{Choice, Plan};
use ensemble::Shape;
use trial::Trial;

/// The search sees at most this many rows, or so many for each byte if that is more.
const SEARCHED_ROWS: usize = 50_000;
const SEARCHED_ROWS_FOR_A_BYTE: usize = 3;
/// With this many held-out rows, more folds would cost time and seldom change the choice.
const ENOUGH_HELD_OUT: usize = 4_000;
/// With more rows than this, forests lose to boosted trees, and are dear to try.
const MOST_ROWS_FOR_FORESTS: usize = 5_000;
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

/// Refuses the options that a budget leaves no room for.
pub(crate) fn check(options: &Trainer) -> Result<(), Error> {
    options.check()?;
    ensure!(
        options.pruning.is_none() && options.validation.is_none() && options.tree_range.is_none(),
        Options,
        "`max_bytes` chooses the size itself, so it takes no `prune`, `validation` or `tree_range`"
    );
    Ok(())
}

pub(crate) fn fit(
    options: &Trainer,
    data: &Dataset,
    dates: Option<&Expansion>,
    budget: Budget,
    progress: Callback,
) -> Result<Fitted, Error> {
    let (ways, boosting) = kinds(options, data);
    let sample = sample(options, data, budget)?;
    let searched = sample.as_ref().unwrap_or(data);
    let sized = ways.iter().map(|way| pruned::for_rows(way, searched.n_rows(), budget.max_bytes));
    let sized = Vec::from_iter(sized);
    let problems = sized.iter().chain(&boosting).map(|way| Problem::with(way, searched, false));
    let problems = problems.collect::<Result<Vec<_>, _>>()?;
    let last = &problems[problems.len() - 1];
    // Each fold is scored at what the others choose, so there are at least two.
    let (folds, method) = last.enough_folds(ENOUGH_HELD_OUT, 2);
    ensure!(!folds.is_empty(), Data, "a budget needs enough rows or groups for two folds");
    let recipes = boosting.as_ref().map_or(0, |_| boosted::RECIPES.len());
    let progress = Progress::new(ways.len() + recipes + 1, progress);

    let growers = problems[..ways.len()].iter().map(Grower::new).collect::<Result<Vec<_>, _>>()?;
    let mut cuts = Vec::new();
    for grower in &growers {
        let mut trial = Trial::new(grower, budget, &folds);
        let shapes = pruned::search(options, &mut trial)?;
        cuts.push((trial, shapes));
        progress.advance(1);
    }
    let (mut stages, mut refusal) = (Vec::new(), None);
    if boosting.is_some() {
        let search = boosted::Search { problem: last, budget, final_rows: data.n_rows() };
        (stages, refusal) = search.run(&folds, || progress.advance(1))?;
    }

    let choice = Choice::new(&cuts, &stages, folds.len());
    let final_fit = FinalFit { data, budget, ways: &ways, searched: last };
    let mut fits = choice.ranked(budget.max_bytes, None).into_iter().map(|plan| final_fit.of(plan));
    let fitted = fits.find_map(|fitted| match fitted {
        // What has no size gives way to the next best.
        Err(error) if options.cancel.check().is_ok() => refusal.replace(error).and(None),
        fitted => fitted.transpose(),
    });
    let too_small = || error!(Options, "no model fits in {} bytes", budget.max_bytes);
    let Some(fitted) = fitted else { return Err(refusal.unwrap_or_else(too_small)) };
    let Fitted { model, mut report } = fitted?;

    let mut parts = model.into_parts();
    if let Some(metrics) = choice.estimate(budget.max_bytes)? {
        parts.training.held_out_errors = metrics.predictions.errors_in(last);
        report.estimate = Some(Estimate { method, metrics });
    }
    let dated = dates.map(Expansion::for_baselines);
    let dated =
        dated.map(|all| Ok::<_, Error>(self::sample(options, &all, budget)?.unwrap_or(all)));
    report.compare(last.options, dated.transpose()?.as_ref().unwrap_or(searched), &mut parts);
    for max_bytes in SMALLER.map(|divisor| budget.max_bytes / divisor) {
        let metrics = choice.estimate(max_bytes)?;
        report.smaller.extend(metrics.map(|metrics| Smaller { max_bytes, metrics }));
    }
    if let Some(rows) = sample.as_ref().map(Dataset::n_rows) {
        report.notes.push(format!("the search and its scores used a sample of {rows} rows"));
    }
    if let Some(cause) = refusal {
        report.notes.push(format!("some boosted models were passed over: {cause}"));
    }
    progress.advance(1);
    Ok(Fitted { model: Model::new(parts)?, report })
}

/// The ways to grow trees that the options allow, and the options for boosting if they allow that.
fn kinds(options: &Trainer, data: &Dataset) -> (Vec<Trainer>, Option<Trainer>) {
    if options.boosting.is_on {
        return (Vec::new(), Some(options.clone()));
    }
    // A boosted rate needs `exp`, whose code no budget counts.
    let may_boost = options.trees.is_none() && options.criterion != Some(Criterion::Poisson);
    let boosting = Some(options.clone().boost(true)).filter(|own| may_boost && own.check().is_ok());
    let wants_forests = boosting.is_none() || data.n_rows() <= MOST_ROWS_FOR_FORESTS;
    (pruned::ways_to_grow(options, data, wants_forests), boosting)
}

/// The rows to search on, in their order, if the table has too many.
fn sample(options: &Trainer, data: &Dataset, budget: Budget) -> Result<Option<Dataset>, Error> {
    let most = SEARCHED_ROWS.max(budget.max_bytes.saturating_mul(SEARCHED_ROWS_FOR_A_BYTE));
    let mut rows = Vec::from_iter(data.rows_with_weight().into_iter().map(|row| row as usize));
    if rows.len() <= most {
        return Ok(None);
    }
    Random::new(options.seed).shuffle(&mut rows);
    rows[..most].sort_unstable();
    data.select(&rows[..most]).map(Some)
}

/// Fitting what the search chose to all the rows.
struct FinalFit<'a> {
    data: &'a Dataset,
    budget: Budget<'a>,
    ways: &'a [Trainer],
    /// On the rows that were searched, with the options for boosting if there are any.
    searched: &'a Problem<'a>,
}

impl FinalFit<'_> {
    /// `None` if no form of the plan fits.
    fn of(&self, plan: Plan) -> Result<Option<Fitted>, Error> {
        let Self { data, budget, ways, searched } = *self;
        let (final_rows, searched_rows) = (data.n_rows(), searched.data.n_rows());
        let is_sampled = searched_rows < final_rows;
        // More rows bear a larger model.
        let growth = (final_rows as f64 / searched_rows as f64).sqrt();
        match plan {
            Plan::Pruned(_, trial, shape) if !is_sampled => trial.fit_within(shape),
            Plan::Pruned(way, _, shape) => {
                let options = pruned::for_rows(&ways[way], final_rows, budget.max_bytes);
                let problem = Problem::with(&options, data, false)?;
                let grower = Grower::new(&problem)?;
                let mut trial = Trial::new(&grower, budget, &[]);
                trial.grow(shape.trees)?;
                trial.fit_within(Shape { splits: (shape.splits as f64 * growth) as usize, ..shape })
            }
            Plan::Boosted(stage) => {
                let whole = is_sampled.then(|| Problem::with(searched.options, data, false));
                let whole = whole.transpose()?;
                let problem = whole.as_ref().unwrap_or(searched);
                boosted::Search { problem, budget, final_rows }.fit(stage, growth)
            }
        }
    }
}
