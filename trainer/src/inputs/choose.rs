//! Choosing columns by backward elimination.
//!
//! A quick boosted model, the *probe*, is fitted to the columns that are left, and those that
//! held-out rows miss least are dropped. Gains on the training rows would favour columns of many
//! values, and one ranking for all would keep columns that only repeat each other.

use rayon::prelude::*;
use treeforge_model::Evaluator;

use super::held_out::HeldOut;
use super::{with_columns, with_rows};
use crate::metrics::{Metrics, TargetMetrics};
use crate::problem::{Fold, Problem};
use crate::support::random::Random;
use crate::{Criterion, Dataset, Error, Pruning, Trainer};

/// The probe sees about this many rows, or fewer if it needs a tree for each of many classes.
const MOST_ROWS: usize = 16_000;
const MOST_ROWS_TIMES_SCORES: usize = 130_000;
/// More folds are used until they hold out this many rows.
const ENOUGH_ROWS: usize = 2_000;
/// Each step drops one in this many of the columns that must still go.
const STEP_SHARE: usize = 3;
/// The last few columns to go are judged by fitting again without them, if no more than this many
/// are left. Only that shows whether the others can stand in.
const MOST_REFITS: usize = 16;

/// The positions of the `wanted` most useful features, ascending.
pub(super) fn columns(
    options: &Trainer,
    data: &Dataset,
    wanted: usize,
) -> Result<Vec<usize>, Error> {
    let probe = Probe::new(options, data)?;
    let mut kept = Vec::from_iter(0..data.features().len());
    while kept.len() > wanted {
        let count = (kept.len() - wanted).div_ceil(STEP_SHARE);
        let losses = match count == 1 && kept.len() <= MOST_REFITS {
            true => probe.losses_without_each(&kept)?,
            false => probe.losses_with_each_shuffled(&kept)?,
        };
        let mut ranked = Vec::from_iter(losses.into_iter().zip(kept));
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        kept = ranked[..ranked.len() - count].iter().map(|&(_, at)| at).collect();
        kept.sort_unstable();
    }
    Ok(kept)
}

struct Probe {
    trainer: Trainer,
    /// Its weights include those of the classes.
    sample: Dataset,
    /// Each fold's training rows, and the rows of the sample that it holds out.
    folds: Vec<(Dataset, Vec<u32>)>,
}

impl Probe {
    fn new(options: &Trainer, data: &Dataset) -> Result<Self, Error> {
        let plain = Trainer {
            criterion: options.criterion.filter(|criterion| !criterion.classifies()),
            time_ordered: options.time_ordered,
            seed: options.seed,
            cancel: options.cancel.clone(),
            ..Trainer::new().boost(true).pruning(Pruning::None)
        };
        let trainer = plain.trees(30).learning_rate(0.25).max_bins(64);
        let trainer = trainer.max_leaf_nodes(16).min_samples_split(10);

        let weighted = Trainer { class_weight: options.class_weight.clone(), ..trainer.clone() };
        let whole = Problem::new(&weighted, data)?;
        let most = MOST_ROWS.min(MOST_ROWS_TIMES_SCORES / data.n_scores()).max(ENOUGH_ROWS);
        let rows = Random::new(options.seed).spread_sample(&whole.rows(), most);
        let mut sample = with_rows(data, &rows)?;
        if let Some(weights) = &whole.weights {
            sample =
                sample.with_weights(rows.iter().map(|&row| weights[row as usize]).collect())?;
        }

        let (folds, _) = Problem::new(&trainer, &sample)?.enough_folds(ENOUGH_ROWS, 1);
        let fold = |fold: Fold| Ok((with_rows(&sample, &fold.training)?, fold.held_out));
        let mut folds = folds.into_iter().map(fold).collect::<Result<Vec<_>, Error>>()?;
        if folds.is_empty() {
            // With one row or one group, there is nothing to hold out.
            folds.push((sample.clone(), sample.rows_with_weight()));
        }
        Ok(Self { trainer, sample, folds })
    }

    /// For each fold, a model of these columns, and its held-out rows.
    fn fit(&self, columns: &[usize]) -> Result<Vec<(Evaluator, HeldOut<'_>)>, Error> {
        let folds = self.folds.par_iter().map(|(training, held_out)| {
            let model = self.trainer.fit(&with_columns(training, columns))?.model;
            Ok((Evaluator::new(&model), HeldOut::new(&self.sample, held_out, columns)))
        });
        folds.collect()
    }

    fn losses_without_each(&self, columns: &[usize]) -> Result<Vec<f64>, Error> {
        let without = |at: usize| {
            let folds = self.fit(&[&columns[..at], &columns[at + 1..]].concat())?;
            Ok(self.loss(folds.iter().map(|(evaluator, rows)| rows.score(evaluator, false))))
        };
        (0..columns.len()).into_par_iter().map(without).collect()
    }

    fn losses_with_each_shuffled(&self, columns: &[usize]) -> Result<Vec<f64>, Error> {
        let scores = |(evaluator, mut rows): (Evaluator, HeldOut)| {
            let (intact, used) = (rows.score(&evaluator, false), evaluator.model().used_features());
            let score = |(at, is_used)| match is_used {
                true => rows.score_shuffled(&evaluator, at),
                false => intact.clone(),
            };
            Vec::from_iter(used.into_iter().enumerate().map(score))
        };
        let folds: Vec<_> = self.fit(columns)?.into_par_iter().map(scores).collect();
        Ok((0..columns.len())
            .map(|at| self.loss(folds.iter().map(|all| all[at].clone())))
            .collect())
    }

    /// A sum of logarithms, so that targets count alike whatever their units.
    fn loss(&self, folds: impl Iterator<Item = Metrics>) -> f64 {
        let mut all = Metrics::new(&self.sample.model_targets());
        folds.for_each(|fold| all.merge(&fold));
        let error = |target: &TargetMetrics| match target {
            TargetMetrics::Classification(scores) => scores.log_loss(),
            TargetMetrics::Regression(scores) => match self.trainer.criterion {
                Some(Criterion::AbsoluteError) => scores.mae(),
                _ => scores.rmse(),
            },
        };
        all.targets().iter().map(|target| error(target).max(f64::MIN_POSITIVE).ln()).sum()
    }
}
