//! Whether trees suit the data: the model beside a linear model and a constant.
//!
//! Where training recorded this comparison, the report repeats it. A test file is usually small,
//! and simpler models that were refitted to it could tell another story.

use maud::{Markup, html};
use treeforge_model::prose::{count, rounded};
use treeforge_model::{HeldOutScores, Kind, Model};
use treeforge_trainer::baseline;
use treeforge_trainer::metrics::Metrics;
use treeforge_trainer::table::Rows;
use treeforge_trainer::{Column, Dataset, Trainer};

use super::metric::Metric;
use super::pieces::{self, Bar};
use super::sample::spread;
use crate::colour::{BLUE, GREY};
use crate::words::Room;
use crate::words::numbers::with_commas;

/// On fewer rows, a linear model is too weak to stand beside a model that had all of its own.
const FEWEST_FITTED_ROWS: usize = 1000;
/// A table with more cells than this is sampled, so that a report stays quick.
const MOST_CELLS: usize = 2_000_000;

pub(super) struct Comparison<'m> {
    model: &'m Model,
    /// For each target.
    scores: Vec<HeldOutScores>,
    source: Source,
}

/// The rows that the scores come from.
#[derive(Clone, Copy, PartialEq)]
enum Source {
    /// Those that training held out.
    Training,
    /// The same for the simpler models, but the report's for the model, which has no record of its own.
    Both,
    /// The report's, with this many for the simpler models.
    Report(usize),
}

impl<'m> Comparison<'m> {
    /// `fit` holds the model's scores on the rows. `None` if there is nothing to compare with.
    pub(super) fn new(model: &'m Model, rows: &Rows, fit: &Metrics) -> Option<Self> {
        let (mut scores, source) = match &model.training.held_out_scores[..] {
            [] => refitted(model, rows)?,
            all @ [first, ..] => {
                (all.to_vec(), if first.model.is_some() { Source::Training } else { Source::Both })
            }
        };
        for ((scores, metrics), target) in scores.iter_mut().zip(fit.targets()).zip(&model.targets)
        {
            scores.model.get_or_insert_with(|| metrics.error(target));
        }
        Some(Self { model, scores, source })
    }

    /// A sentence for each numeric target that a linear model predicts better, on the same rows.
    pub(super) fn warnings(&self) -> impl Iterator<Item = String> {
        let applies = self.source != Source::Both && !self.model.is_classifier();
        self.model.targets.iter().zip(&self.scores).filter_map(move |(target, scores)| {
            let (linear, own) =
                scores.linear.zip(scores.model).filter(|(a, b)| applies && a < b)?;
            Some(format!(
                "A linear model beats this model on {}, with RMSE {} against {}. A tree follows a \
                 smooth trend only in steps.",
                Room::LINE.name(&target.name),
                with_commas(&rounded(linear)),
                with_commas(&rounded(own)),
            ))
        })
    }

    /// Bars for this many of the targets.
    pub(super) fn section(&self, targets: usize) -> Markup {
        let metric = Metric::of(self.model);
        let (better, constant) = match metric {
            Metric::Accuracy => ("More", "Commonest class"),
            Metric::PinballLoss => ("Less", "Constant"),
            Metric::Rmse => ("Less", "Mean"),
        };
        let rows = match self.source {
            Source::Training => "on the rows that training held out".to_owned(),
            Source::Both => "of this model on this data, and of the others on the rows that \
                training held out"
                .to_owned(),
            Source::Report(rows) => {
                format!(
                    "on this data. The others are cross-validated on {} of its rows",
                    count(rows)
                )
            }
        };
        let body = html! {
            @for (target, &scores) in self.model.targets.iter().zip(&self.scores).take(targets) {
                @if targets > 1 { h3 { (Room::LINE.name(&target.name)) } }
                (self.bars(scores, constant))
            }
        };
        let mut lead = format!("{} {rows}. {better} is better.", metric.name());
        if self.model.threshold(0).is_some() {
            lead += " A threshold trades accuracy for recall or precision.";
        }
        pieces::section("Against simpler models", &lead, body)
    }

    fn bars(&self, scores: HeldOutScores, constant: &str) -> Markup {
        let HeldOutScores { model, linear, constant: flat } = scores;
        let errors = [
            ("This model", model, BLUE),
            ("Linear model", linear, GREY),
            (constant, Some(flat), GREY),
        ];
        let metric = Metric::of(self.model);
        let bars = errors.into_iter().filter_map(|(name, error, colour)| {
            let length = metric.score(error?);
            Some(Bar { name: name.to_owned(), length, caption: metric.caption(length), colour })
        });
        pieces::bars(&Vec::from_iter(bars), f64::from(self.model.is_classifier()))
    }
}

/// The simpler models, cross-validated on the report's own rows.
fn refitted(model: &Model, rows: &Rows) -> Option<(Vec<HeldOutScores>, Source)> {
    // They predict means, which say nothing of a quantile.
    let data = dataset(model, rows).filter(|_| model.targets[0].quantile.is_none())?;
    let baselines = baseline::score(&data, &Trainer::new().folds_of(&data));
    let scores = baselines.iter().map(|baseline| HeldOutScores {
        model: None,
        linear: baseline.linear.filter(|_| data.n_rows() >= FEWEST_FITTED_ROWS),
        constant: baseline.constant,
    });
    (!baselines.is_empty()).then(|| (scores.collect(), Source::Report(data.n_rows())))
}

fn dataset(model: &Model, rows: &Rows) -> Option<Dataset> {
    let data = Dataset::try_from(rows.to_columns(model)).ok()?;
    let most = (MOST_CELLS / model.features.len()).max(FEWEST_FITTED_ROWS);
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
    let coded = Dataset::new(features.collect(), data.targets().to_vec()).ok()?;
    data.weights().into_iter().try_fold(coded, |coded, all| coded.with_weights(all.to_vec())).ok()
}
