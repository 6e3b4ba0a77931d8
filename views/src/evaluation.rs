//! A model's scores on a table, as `eval` prints them and the report draws them.

use std::fmt::{self, Write};

use rayon::prelude::*;
use treeforge_model::prose::{count, counted, percent, rounded};
use treeforge_model::{Model, Target};
use treeforge_trainer::metrics::{
    CalibrationBin, Classification, INTERVAL_LEVEL, Metrics, Ranking, Rates, TargetMetrics,
};

use crate::plain::{row, safe, threshold, write_table};
use crate::words::numbers::{number, total, whole_percent};

/// A confusion matrix of more classes fits no terminal.
const MOST_SHOWN_CLASSES: usize = 30;
/// The steps from 0% to 100% in a plot of characters.
const PLOT_STEPS: usize = 25;

/// A model's scores on some rows, to be [displayed](fmt::Display).
pub struct Evaluation<'a> {
    rows: usize,
    targets: Vec<TargetScores<'a>>,
}

/// The scores of one target.
#[non_exhaustive]
pub struct TargetScores<'a> {
    /// The target.
    pub target: &'a Target,
    /// What was summed over the rows.
    pub metrics: &'a TargetMetrics,
    /// What follows from its probabilities, if the metrics kept them.
    pub probabilities: Option<ProbabilityScores>,
    /// Its decision threshold, in words.
    pub(crate) threshold: Option<String>,
}

/// How good a target's probabilities are.
#[non_exhaustive]
pub struct ProbabilityScores {
    /// Of two classes, the one that a threshold favours, or else the second. With more there is
    /// none, and `calibration` is of each row's likeliest class.
    pub class: Option<usize>,
    /// That class's ROC AUC, or the mean of those that are defined.
    pub roc_auc: f64,
    /// With more than two classes, each one's ROC AUC against the rest.
    pub class_roc_aucs: Vec<f64>,
    /// How often each probability came true.
    pub calibration: Vec<CalibrationBin>,
    /// For two classes, the rates at each tenth, and at the model's own threshold.
    pub thresholds: Vec<(f64, Rates)>,
    /// The model's own threshold, if it has one.
    pub own_threshold: Option<f64>,
    pub(crate) ranking: Ranking,
}

impl<'a> Evaluation<'a> {
    /// `metrics` are the model's, as [`score`](treeforge_trainer::table::score) gives them.
    pub fn new(model: &'a Model, metrics: &'a Metrics) -> Self {
        let scores = |(at, (target, metrics)): (usize, (_, &'a TargetMetrics))| {
            let probabilities = match metrics {
                TargetMetrics::Classification(sums) => ProbabilityScores::new(model, at, sums),
                TargetMetrics::Regression(_) => None,
            };
            TargetScores { target, metrics, probabilities, threshold: threshold(model, at) }
        };
        let targets = model.targets.iter().zip(metrics.targets()).enumerate().map(scores);
        Self { rows: metrics.rows(), targets: targets.collect() }
    }

    /// The scores of each of the model's targets.
    pub fn targets(&self) -> &[TargetScores<'a>] {
        &self.targets
    }
}

impl ProbabilityScores {
    fn new(model: &Model, target: usize, sums: &Classification) -> Option<Self> {
        let own = model.threshold(target);
        let class = (sums.n_classes() == 2).then(|| own.map_or(1, |(class, _)| class));
        let ranking = class.map_or_else(|| sums.ranking_of_likeliest(), |at| sums.ranking(at))?;
        let (mut class_roc_aucs, mut thresholds) = (Vec::new(), Vec::new());
        let own_threshold = own.map(|(_, least)| least);
        let roc_auc = if class.is_some() {
            let tenths = (1..10).map(|tenth| f64::from(tenth) / 10.0);
            let others = tenths.filter(|&tenth| own_threshold.map(number) != Some(number(tenth)));
            let rates = |least| (least, ranking.at(model.score_precision.round(least)));
            thresholds.extend(others.chain(own_threshold).map(rates));
            thresholds.sort_by(|a, b| a.0.total_cmp(&b.0));
            ranking.roc_auc()
        } else {
            let of_class = |class| Some(sums.ranking(class)?.roc_auc());
            class_roc_aucs = (0..sums.n_classes()).into_par_iter().filter_map(of_class).collect();
            let defined = class_roc_aucs.iter().filter(|area| !area.is_nan());
            defined.clone().sum::<f64>() / defined.count() as f64
        };
        let calibration = ranking.calibration();
        Some(Self {
            class,
            roc_auc,
            class_roc_aucs,
            calibration,
            thresholds,
            own_threshold,
            ranking,
        })
    }

    /// The model's own threshold, and the rates at it.
    pub(crate) fn own_rates(&self) -> Option<(f64, Rates)> {
        self.thresholds.iter().copied().find(|&(least, _)| Some(least) == self.own_threshold)
    }
}

impl TargetScores<'_> {
    /// The scores that sum the target up, each with its name. The first is the main one.
    pub(crate) fn figures(&self) -> Vec<(String, String)> {
        let named = |name: &str, figure: String| (name.to_owned(), figure);
        match self.metrics {
            TargetMetrics::Regression(scores) if let Some(quantile) = &self.target.quantile => {
                vec![
                    named("pinball loss", rounded(scores.pinball_loss(quantile.level))),
                    named("coverage", percent(scores.coverage())),
                ]
            }
            TargetMetrics::Regression(scores) => {
                let mut figures = vec![
                    named("RMSE", rounded(scores.rmse())),
                    named("MAE", rounded(scores.mae())),
                    named("R²", four_places(scores.r_squared())),
                ];
                if let Some([inside, width]) = scores.interval() {
                    let level = whole_percent(INTERVAL_LEVEL);
                    figures.push((format!("inside the {level} interval"), percent(inside)));
                    figures.push(named("mean interval width", rounded(width)));
                }
                figures
            }
            TargetMetrics::Classification(scores) => {
                let mut figures = vec![
                    named("accuracy", percent(scores.accuracy())),
                    named("log loss", rounded(scores.log_loss())),
                ];
                let area = self.probabilities.as_ref().map(|scores| four_places(scores.roc_auc));
                figures.extend(area.map(|area| named("ROC AUC", area)));
                if let Some((_, rates)) =
                    self.probabilities.as_ref().and_then(|all| all.own_rates())
                {
                    figures.push(named("precision", percent(rates.precision)));
                    figures.push(named("recall", percent(rates.recall)));
                }
                figures
            }
        }
    }

    /// The class whose probabilities are judged.
    pub(crate) fn judged_class(&self) -> &str {
        let class = self.probabilities.as_ref().and_then(|scores| scores.class);
        class.map_or("the likeliest class", |class| &self.target.classes[class])
    }

    fn write_classes(&self, out: &mut dyn Write, scores: &Classification) -> fmt::Result {
        let names = &self.target.classes;
        let areas = self.probabilities.as_ref().map_or(&[][..], |scores| &scores.class_roc_aucs);
        let mut classes = vec![row!["class", "precision", "recall", "rows"]];
        classes[0].extend(areas.first().map(|_| "ROC AUC".to_owned()));
        for (class, name) in names.iter().enumerate() {
            let [precision, recall] = [scores.precision(class), scores.recall(class)].map(percent);
            let mut line = row![name, precision, recall, total(scores.support(class))];
            line.extend(areas.get(class).copied().map(four_places));
            classes.push(line);
        }
        write_below(out, &classes)?;

        if names.len() <= MOST_SHOWN_CLASSES {
            let mut matrix = vec![[row!["actual \\ predicted"], names.clone()].concat()];
            for (actual, name) in names.iter().enumerate() {
                let cells = (0..names.len()).map(|class| total(scores.confusion(actual, class)));
                matrix.push(std::iter::once(name.clone()).chain(cells).collect());
            }
            write_below(out, &matrix)?;
        }
        Ok(())
    }

    fn write_probabilities(&self, out: &mut dyn Write, scores: &ProbabilityScores) -> fmt::Result {
        let class = self.judged_class();
        if !scores.thresholds.is_empty() {
            let mut lines = vec![row![format!("threshold for {class}"), "precision", "recall"]];
            for &(least, Rates { precision, recall, .. }) in &scores.thresholds {
                let mark = if scores.own_threshold == Some(least) { " (this model)" } else { "" };
                lines.push(row![number(least) + mark, percent(precision), percent(recall)]);
            }
            write_below(out, &lines)?;
        }
        let key = format!("{:1$}", "| predicted, ● actual", PLOT_STEPS + 1);
        let mut lines =
            vec![row![format!("probability of {class}"), "rows", "predicted", "actual", key]];
        for &CalibrationBin { range: [low, high], rows, predicted, actual, .. } in
            &scores.calibration
        {
            let mut plot = ['·'; PLOT_STEPS + 1];
            for (share, mark) in [(predicted, '|'), (actual, '●')] {
                plot[((share * PLOT_STEPS as f64).round() as usize).min(PLOT_STEPS)] = mark;
            }
            let (range, plot) = (format!("{low:.1} to {high:.1}"), String::from_iter(plot));
            lines.push(row![range, count(rows), percent(predicted), percent(actual), plot]);
        }
        write_below(out, &lines)
    }
}

impl fmt::Display for Evaluation<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (at, scores) in self.targets.iter().enumerate() {
            let (gap, rows) = (if at > 0 { "\n" } else { "" }, counted(self.rows, "row", "rows"));
            writeln!(out, "{gap}{}, on {rows}\n", safe(&scores.target.name))?;
            let figures = scores.figures().into_iter().map(|(name, figure)| vec![name, figure]);
            let threshold = scores.threshold.iter().map(|rule| row!["threshold", rule]);
            write_table(out, &Vec::from_iter(figures.chain(threshold)), 2)?;
            if let TargetMetrics::Classification(sums) = scores.metrics {
                scores.write_classes(out, sums)?;
            }
            if let Some(probabilities) = &scores.probabilities {
                scores.write_probabilities(out, probabilities)?;
            }
        }
        Ok(())
    }
}

fn write_below(out: &mut dyn Write, rows: &[Vec<String>]) -> fmt::Result {
    writeln!(out)?;
    write_table(out, rows, 1)
}

fn four_places(x: f64) -> String {
    if x.is_nan() { "-".to_owned() } else { format!("{x:.4}") }
}
