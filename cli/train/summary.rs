//! What `train` says when it is done.

use treeforge_model::{Kind, Model};
use treeforge_trainer::Report;
use treeforge_trainer::baseline::Baseline;
use treeforge_trainer::metrics::TargetMetrics;
use treeforge_trainer::table::Loaded;

use crate::inspect::target_phrase;
use crate::output::Output;
use crate::prose::{self, count, percent, rounded};
use crate::terminal;

const MOST_NAMES: usize = 24;
const MOST_TOP_FEATURES: usize = 5;

pub(super) struct Summary<'a> {
    pub(super) loaded: &'a Loaded,
    pub(super) model: &'a Model,
    pub(super) report: &'a Report,
    /// One for each target, or none.
    pub(super) baselines: &'a [Baseline],
}

fn line(label: &str, text: impl std::fmt::Display) {
    terminal::say(format_args!("{label:<13}{text}"));
}

impl Summary<'_> {
    pub(super) fn print(&self, output: &Output) {
        self.print_columns();
        self.print_size();
        let linear_wins = self.print_scores();
        self.print_top_features();
        line("wrote", output.name());
        let has_budget = self.model.training.parameters.contains_key("max_bytes");
        if self.report.learning_rate.is_none() && !has_budget {
            line("next", "--boost fits a larger model that is usually more accurate");
        }
        let notes = self.loaded.notes.iter().chain(&self.report.notes);
        notes.chain(&linear_wins).for_each(terminal::note);
    }

    fn print_columns(&self) {
        let rows = count(self.loaded.dataset.n_rows());
        match self.loaded.rows_without_target {
            0 => line("rows", rows),
            more => {
                line("rows", format_args!("{rows}, and {} with no target left out", count(more)))
            }
        }
        self.model.targets.iter().for_each(|target| line("target", target_phrase(target)));
        for (label, kind) in [("numeric", Kind::Numeric), ("categorical", Kind::Categorical)] {
            let features = self.model.features.iter().filter(|feature| feature.kind == kind);
            let mut names = features.map(|feature| match feature.categories.len() {
                0 => feature.name.clone(),
                categories => format!("{} ({})", feature.name, count(categories)),
            });
            let shown = Vec::from_iter(names.by_ref().take(MOST_NAMES)).join(", ");
            match names.count() {
                0 if shown.is_empty() => {}
                0 => line(label, shown),
                more => line(label, format_args!("{shown} and {} more", count(more))),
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
        if let Some(rate) = self.report.learning_rate {
            size += &format!("; boosted at a learning rate of {rate}");
        }
        line("model", size);
    }

    /// Returns a note for each target that a linear model predicts better.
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
            let Some(baseline) = self.baselines.get(at) else { continue };
            line("baselines", format_args!("{prefix}{}", baseline_phrase(scores, level, baseline)));
            if let (TargetMetrics::Regression(tree), Some(linear)) = (scores, baseline.linear)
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
