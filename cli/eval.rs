//! `treeforge eval`: how well a model predicts a table whose targets are known.

use anyhow::{Result, ensure};
use serde_json::{Map, Value, json};
use treeforge_model::{Evaluator, Model};
use treeforge_trainer::metrics::{CalibrationBin, INTERVAL_LEVEL, Rates, TargetMetrics};
use treeforge_trainer::table::{Findings, score_table};
use treeforge_views::{Evaluation, ProbabilityScores, TargetScores};

use crate::data::{DataArg, WeightArg};
use crate::input::{self, ModelArg};
use crate::output::Output;
use crate::terminal;

/// A matrix of more classes would take gigabytes as JSON.
const MOST_JSON_CLASSES: usize = 1000;

/// Score a model on a table that holds the target
///
/// Prints RMSE, MAE and R² for numbers, and how many rows the 90% interval holds. For classes,
/// prints accuracy, log loss, ROC AUC, each class's precision and recall, the confusion matrix and a
/// calibration plot; for two, also precision and recall against the threshold.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  treeforge eval model.json held-out.csv")]
pub(crate) struct Args {
    #[command(flatten)]
    model: ModelArg,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    weight: WeightArg,
    #[command(flatten)]
    data: DataArg,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let model = args.model.load()?;
    let reader = args.data.labelled_rows(&model, &args.weight)?;
    let (metrics, findings) = score_table(&Evaluator::new(&model), reader)?;
    ensure!(findings.rows > 0, "{}: no row has a target to score", input::name(&args.data.path));

    let evaluation = Evaluation::new(&model, &metrics);
    if args.json {
        Output::STDOUT.write_json(&as_json(&model, &evaluation, &findings))?;
    } else {
        Output::STDOUT.write(|out| Ok(write!(out, "{evaluation}")?))?;
    }
    findings.notes.iter().for_each(terminal::note);
    Ok(())
}

/// One target's scores stand at the top level, and those of several in `targets`.
fn as_json(model: &Model, evaluation: &Evaluation, findings: &Findings) -> Value {
    let by_feature = |counts: &[usize]| {
        let counts = model.features.iter().zip(counts).filter(|(_, count)| **count > 0);
        Map::from_iter(counts.map(|(feature, &count)| (feature.name.clone(), count.into())))
    };
    let mut targets = Vec::from_iter(evaluation.targets().iter().map(target_json));
    let mut report =
        if targets.len() == 1 { targets.remove(0) } else { json!({"targets": targets}) };
    report["rows"] = findings.rows.into();
    report["rows_without_target"] = findings.rows_without_target.into();
    report["rows_outside_training_range"] = findings.rows_outside.into();
    report["outside_training_range"] = by_feature(&findings.outside).into();
    report["unseen_categories"] = by_feature(&findings.unseen).into();
    report
}

fn target_json(TargetScores { target, metrics, probabilities, .. }: &TargetScores) -> Value {
    match metrics {
        TargetMetrics::Regression(scores) if let Some(quantile) = &target.quantile => json!({
            "target": target.name,
            "quantile": quantile.level,
            "pinball_loss": scores.pinball_loss(quantile.level),
            "coverage": scores.coverage(),
        }),
        TargetMetrics::Regression(scores) => json!({
            "target": target.name,
            "rmse": scores.rmse(),
            "mae": scores.mae(),
            "r2": scores.r_squared(),
            "interval": scores.interval().map(|[coverage, width]| {
                json!({"level": INTERVAL_LEVEL, "coverage": coverage, "mean_width": width})
            }),
        }),
        TargetMetrics::Classification(scores) => {
            let n = scores.n_classes();
            let class = |(class, name)| {
                json!({
                    "name": name,
                    "precision": scores.precision(class),
                    "recall": scores.recall(class),
                    "roc_auc": probabilities.as_ref().map(|all| all.class_roc_aucs.get(class).unwrap_or(&all.roc_auc)),
                    "rows": weight(scores.support(class)),
                })
            };
            let row =
                |actual| Value::from_iter((0..n).map(|k| weight(scores.confusion(actual, k))));
            let mut report = json!({
                "target": target.name,
                "accuracy": scores.accuracy(),
                "log_loss": scores.log_loss(),
                "classes": Value::from_iter(target.classes.iter().enumerate().map(class)),
                "confusion": (n <= MOST_JSON_CLASSES).then(|| Value::from_iter((0..n).map(row))),
            });
            probabilities
                .iter()
                .for_each(|all| add_probabilities(&mut report, all, &target.classes));
            report
        }
    }
}

fn add_probabilities(report: &mut Value, scores: &ProbabilityScores, classes: &[String]) {
    let bin = |CalibrationBin { range, rows, predicted, actual, .. }: &CalibrationBin| json!({"range": range, "rows": rows, "predicted": predicted, "actual": actual});
    let rates = |(least, Rates { precision, recall, .. }): &(f64, Rates)| json!({"threshold": least, "precision": precision, "recall": recall});
    report["roc_auc"] = scores.roc_auc.into();
    report["calibration"] = scores.calibration.iter().map(bin).collect();
    if let Some(class) = scores.class {
        report["positive_class"] = classes[class].as_str().into();
        report["threshold"] = scores.own_threshold.into();
        report["thresholds"] = scores.thresholds.iter().map(rates).collect();
    }
}

/// A total weight, as an integer when it is a count.
fn weight(total: f64) -> Value {
    if total as u64 as f64 == total { (total as u64).into() } else { total.into() }
}
