//! Whether a tree suits the data: a tree, a linear model and a constant on the same folds.
//!
//! The model itself cannot take part, as it may have been trained on any of the rows.

use maud::Markup;
use treeforge_model::prose::{counted, percent};
use treeforge_model::{Kind, Model};
use treeforge_trainer::baseline::{self, Baseline};
use treeforge_trainer::metrics::{Metrics, TargetMetrics};
use treeforge_trainer::table::Rows;
use treeforge_trainer::{Column, Dataset, Estimate, Pruning, Trainer};

use super::pieces::{self, Bar};
use super::sample::{Sample, spread};
use crate::colour::{BLUE, GREY};
use crate::words::Room;
use crate::words::numbers::number;

/// A table with more cells than this is sampled, so that a report stays quick.
const MOST_CELLS: usize = 2_000_000;
const FEWEST_SAMPLED_ROWS: usize = 200;

pub(super) struct Comparison<'m> {
    model: &'m Model,
    rows: usize,
    tree: Estimate,
    baselines: Vec<Baseline>,
}

impl<'m> Comparison<'m> {
    /// `None` if the rows are too few to cross-validate, or do not suit the model's options.
    pub(super) fn new(model: &'m Model, rows: &Rows) -> Option<Self> {
        // The simpler models predict means, which say nothing of a quantile.
        let data = dataset(model, rows).filter(|_| model.targets[0].quantile.is_none())?;
        let is_one_tree =
            model.trees.len() == 1 && !model.training.parameters.contains_key("boost");
        let trainer = match Trainer::recorded(&model.training).filter(|_| is_one_tree) {
            Some(trainer) if model.training.pruning_curve.is_empty() => {
                trainer.pruning(Pruning::Cv)
            }
            Some(trainer) => trainer,
            None => Trainer::new(),
        };
        let tree = trainer.fit(&data).ok()?.report.estimate?;
        let baselines = baseline::score(&data, &trainer.folds_of(&data));
        (!baselines.is_empty()).then_some(Self { model, rows: data.n_rows(), tree, baselines })
    }

    /// A sentence for each target that a linear model predicts better. An ensemble is judged by
    /// `fit`, its own scores on the rows, since it is expected to beat one tree.
    pub(super) fn warnings(&self, fit: &Metrics) -> Vec<String> {
        let (loser, scores) = match self.model.trees.len() {
            1 => ("a tree", &self.tree.metrics),
            _ => ("this model", fit),
        };
        let targets = self.model.targets.iter().zip(scores.targets()).zip(&self.baselines);
        let warnings = targets.filter_map(|((target, scores), baseline)| {
            let TargetMetrics::Regression(scores) = scores else { return None };
            let linear = baseline.linear.filter(|&linear| linear < scores.rmse())?;
            Some(format!(
                "A linear model beats {loser} on {}, with RMSE {} against {}. A tree follows a \
                 smooth trend only in steps.",
                Room::LINE.name(&target.name),
                number(linear),
                number(scores.rmse()),
            ))
        });
        warnings.collect()
    }

    pub(super) fn section(&self, sample: &Sample, target: usize) -> Markup {
        let (tree, measure, constant, caption): (_, _, _, fn(f64) -> String) =
            match &self.tree.metrics.targets()[target] {
                TargetMetrics::Regression(scores) => (scores.rmse(), "RMSE", "Mean", number),
                TargetMetrics::Classification(scores) => {
                    (1.0 - scores.accuracy(), "share of wrong answers", "Commonest class", percent)
                }
            };
        let baseline = self.baselines[target];
        let errors = [
            ("One pruned tree", Some(tree), BLUE),
            ("Linear model", baseline.linear, GREY),
            (constant, Some(baseline.constant), GREY),
        ];
        let bars = errors.into_iter().filter_map(|(name, error, colour)| {
            error.map(|length| Bar {
                name: name.to_owned(),
                length,
                caption: caption(length),
                colour,
            })
        });
        let lead = format!(
            "Held-out {measure}, so less is better. Each is fitted afresh to {} of this data, by {}.",
            counted(self.rows, "row", "rows"),
            self.tree.method,
        );
        pieces::section(
            &sample.heading("Against simpler models"),
            &lead,
            pieces::bars(&Vec::from_iter(bars), 0.0),
        )
    }
}

fn dataset(model: &Model, rows: &Rows) -> Option<Dataset> {
    let data = Dataset::try_from(rows.to_columns(model)).ok()?;
    let most = (MOST_CELLS / model.features.len()).max(FEWEST_SAMPLED_ROWS);
    let data = data.select(&spread(data.n_rows(), most).collect::<Vec<_>>()).ok()?;
    // Categories without names are read as numbers, but have no order for a line to follow.
    let features = model.features.iter().zip(data.features()).map(|(feature, column)| {
        if feature.kind != Kind::Categorical || column.names().is_some() {
            return column.clone();
        }
        let codes =
            (0..column.n_rows()).map(|row| feature.code(column.get(row)).map_or(-1, i64::from));
        Column::labels(&column.name, &codes.collect::<Vec<_>>())
    });
    Dataset::new(features.collect(), data.targets().to_vec()).ok()
}
