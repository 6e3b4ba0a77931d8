//! What `train` says when it is done.

use treeforge_model::prose::{counted, listed};
use treeforge_model::{Derived, Kind, Model};
use treeforge_trainer::baseline::Baseline;
use treeforge_trainer::metrics::TargetMetrics;
use treeforge_trainer::table::Loaded;
use treeforge_trainer::{Column, Report};

use crate::output::Output;
use crate::prose::{self, count, percent, rounded, target_phrase};
use crate::terminal;

const MOST_NAMES: usize = 24;
/// A target with no more whole numbers than this may be a code for classes.
const MOST_CODES: usize = 5;
const MOST_TOP_FEATURES: usize = 5;

pub(super) struct Summary<'a> {
    pub(super) loaded: &'a Loaded,
    pub(super) model: &'a Model,
    pub(super) report: &'a Report,
}

fn line(label: &str, text: impl std::fmt::Display) {
    terminal::say(format_args!("{label:<13}{text}"));
}

impl Summary<'_> {
    pub(super) fn print(&self, output: &Output) {
        self.print_columns();
        self.print_size();
        prose::thresholds(self.model).for_each(|rule| line("threshold", rule));
        let score_notes = self.print_scores();
        prose::interval_levels(self.model).into_iter().for_each(|levels| line("intervals", levels));
        self.print_top_features();
        line("wrote", output.name());
        let has_budget = self.model.training.parameters.contains_key("max_bytes");
        if self.report.learning_rate.is_none() && !has_budget {
            line("next", "--boost fits a larger model that is usually more accurate");
        }
        let notes = self.loaded.notes.iter().chain(&self.report.notes);
        notes.chain(&score_notes).for_each(terminal::note);
    }

    fn print_columns(&self) {
        let mut rows = count(self.loaded.dataset.n_rows());
        if self.report.copies > 0 {
            rows +=
                &format!(", with {} of other rows", counted(self.report.copies, "copy", "copies"));
        }
        if self.loaded.rows_without_target > 0 {
            rows += &format!(
                ", and {} with no target left out",
                count(self.loaded.rows_without_target)
            );
        }
        line("rows", rows);
        self.model.targets.iter().for_each(|target| line("target", target_phrase(target)));
        for (label, kind) in [
            ("numeric", Kind::Numeric),
            ("categorical", Kind::Categorical),
            ("dates", Kind::Date),
            ("times", Kind::Time),
        ] {
            let features = self.model.features.iter().enumerate();
            let features = features.filter(|(_, feature)| feature.kind == kind);
            let names = features.map(|(at, feature)| match feature.categories.len() {
                0 => feature.name.clone() + &date_parts(self.model, at),
                categories => format!("{} ({})", feature.name, count(categories)),
            });
            let names = listed(names, MOST_NAMES);
            if !names.is_empty() {
                line(label, names);
            }
        }
        for column in &self.loaded.left_out {
            line("left out", format_args!("{}: {}", column.name, column.reason));
        }
    }

    fn print_size(&self) {
        let mut size = prose::size(self.model);
        if self.report.grown_leaves > prose::leaves(self.model) {
            size += &format!("; pruned from {} leaves", count(self.report.grown_leaves));
        }
        if self.report.shrinkage > 0.0 {
            size += &format!("; shrinkage {}", self.report.shrinkage);
        }
        if self.report.leaf_shrinkage > 0.0 {
            size += &format!("; leaf shrinkage {}", self.report.leaf_shrinkage);
        }
        if let Some(rate) = self.report.learning_rate {
            size += &format!("; boosted at a learning rate of {rate}");
        }
        line("model", size);
        if let Some(splitting) = self.report.splitting {
            let (drawn, all) =
                (splitting.max_features, self.model.features.len() + self.report.date_parts);
            let how = if splitting.random_thresholds { ", at random thresholds" } else { "" };
            let (all, rows) = (counted(all, "feature", "features"), splitting.min_samples_split);
            line(
                "splits",
                format_args!("try {} of {all}{how}, in nodes of {rows} rows or more", count(drawn)),
            );
        }
    }

    /// Returns a note for each target that a linear model predicts better, or exactly, and for a
    /// threshold that may be meant for the other class.
    fn print_scores(&self) -> Vec<String> {
        let Some(estimate) = &self.report.estimate else { return Vec::new() };
        let mut notes = Vec::new();
        for (at, scores) in estimate.metrics.targets().iter().enumerate() {
            let name = &self.model.targets[at].name;
            let prefix =
                if self.model.targets.len() > 1 { format!("{name}: ") } else { String::new() };
            let level = self.model.targets[at].quantile.as_ref().map(|quantile| quantile.level);
            let score = score_phrase(scores, level);
            line("score", format_args!("{prefix}{score} ({})", estimate.method));
            if let (TargetMetrics::Classification(scores), Some((class, _))) =
                (scores, self.model.threshold(at))
            {
                let classes = &self.model.targets[at].classes;
                let [precision, recall] =
                    [scores.precision(class), scores.recall(class)].map(percent);
                let name = &classes[class];
                line("", format_args!("{prefix}precision {precision}, recall {recall} for {name}"));
                if scores.support(class) > 2.0 * scores.support(1 - class) {
                    notes.push(format!(
                        "the threshold is for {name}, the commoner class; to set it for the rarer, \
                         pass `positive = {}`",
                        classes[1 - class]
                    ));
                }
            }
            for smaller in &self.report.smaller {
                let score = score_phrase(&smaller.metrics.targets()[at], level);
                line("smaller", format_args!("{prefix}{score} in {} bytes", smaller.max_bytes));
            }
            let Some(baseline) = self.report.baselines.get(at) else { continue };
            line("baselines", format_args!("{prefix}{}", baseline_phrase(scores, level, baseline)));
            let columns = baseline.given_away_by(&self.loaded.dataset, at);
            if !columns.is_empty() {
                notes.push(format!(
                    "a linear formula in {} gives {name} exactly; unless that is all known when you \
                     predict, it gives the target away, so leave it out with `ignore`",
                    listed(columns, MOST_NAMES),
                ));
            } else if let (TargetMetrics::Regression(tree), Some(linear)) =
                (scores, baseline.linear)
                && linear < tree.rmse()
            {
                let (linear, tree) = (rounded(linear), rounded(tree.rmse()));
                notes.push(format!(
                    "a linear model beats this model on {name}, with RMSE {linear} against {tree}; \
                     a tree follows a smooth trend only in steps"
                ));
            }
        }
        notes
    }

    fn print_top_features(&self) {
        let shares = self.model.features.iter().zip(self.model.importances());
        let mut shares = Vec::from_iter(shares.filter(|(_, share)| *share > 0.0));
        shares.sort_by(|a, b| b.1.total_cmp(&a.1));
        shares.truncate(MOST_TOP_FEATURES);
        let top =
            shares.iter().map(|(feature, share)| format!("{} {}", feature.name, percent(*share)));
        if !shares.is_empty() {
            line("top features", Vec::from_iter(top).join(", "));
        }
    }
}

/// The parts that a model uses of a feature, in brackets, if it is a date that has any.
fn date_parts(model: &Model, feature: usize) -> String {
    let own = model.derived.iter().find_map(|derived| match derived {
        Derived::DateParts(date) if date.feature == feature => Some(&date.parts),
        _ => None,
    });
    let names = own.map(|parts| Vec::from_iter(parts.iter().map(|part| part.name())));
    names.map(|names| format!(" ({})", names.join(", "))).unwrap_or_default()
}

/// `level` is that of a quantile.
fn score_phrase(scores: &TargetMetrics, level: Option<f64>) -> String {
    match scores {
        TargetMetrics::Regression(scores) if let Some(level) = level => {
            let (loss, coverage) =
                (rounded(scores.pinball_loss(level)), percent(scores.coverage()));
            format!("pinball loss {loss}, coverage {coverage}")
        }
        TargetMetrics::Regression(scores) => {
            format!("RMSE {}, R² {:.3}", rounded(scores.rmse()), scores.r_squared())
        }
        TargetMetrics::Classification(scores) => {
            format!(
                "accuracy {}, log loss {}",
                percent(scores.accuracy()),
                rounded(scores.log_loss())
            )
        }
    }
}

fn baseline_phrase(scores: &TargetMetrics, level: Option<f64>, baseline: &Baseline) -> String {
    let (measure, constant, show): (_, _, fn(f64) -> String) = match scores {
        _ if level.is_some() => ("pinball loss", "a constant", rounded),
        TargetMetrics::Regression(_) => ("RMSE", "the mean", rounded),
        TargetMetrics::Classification(_) => {
            ("accuracy", "the commonest class", |error| percent(1.0 - error))
        }
    };
    let linear = baseline.linear.map(|error| format!("{} for a linear model, ", show(error)));
    format!("{measure} {}{} for {constant}", linear.unwrap_or_default(), show(baseline.constant))
}

/// A note for a target that was regressed, though its few values look like codes for classes.
pub(super) fn task_hint(target: &Column) -> Option<String> {
    let mut values = Vec::new();
    for value in (0..target.n_rows()).map(|row| target.get(row)) {
        if !values.contains(&value) {
            values.push(value);
            if values.len() > MOST_CODES || value.fract() != 0.0 {
                return None;
            }
        }
    }
    values.sort_by(f64::total_cmp);
    let are_codes = target.names().is_none() && (2..=target.n_rows() / 2).contains(&values.len());
    are_codes.then(|| {
        format!(
            "{} holds only {}, and was regressed; if those are classes, use `task = classification`",
            target.name,
            listed(values, MOST_CODES),
        )
    })
}
