//! `treeforge eval`: how well a model predicts a table whose targets are known.

use std::io::Write;

use anyhow::{Result, ensure};
use serde_json::{Map, Value, json};
use treeforge_model::{Evaluator, Model, Target};
use treeforge_trainer::metrics::{Classification, Metrics, TargetMetrics};
use treeforge_trainer::table::{Findings, score_table};

use crate::data::{DataArg, WeightArg};
use crate::input::{self, ModelArg};
use crate::output::Output;
use crate::prose::{self, counted, percent, rounded, row};
use crate::terminal;

/// A confusion matrix of more classes fits no terminal.
const MOST_SHOWN_CLASSES: usize = 30;
/// A matrix of more classes would take gigabytes as JSON.
const MOST_JSON_CLASSES: usize = 1000;

/// Score a model on a table that holds the target
///
/// Prints RMSE, MAE and R² for numbers. For classes, prints accuracy, log loss, each class's
/// precision and recall, and the confusion matrix.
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

    if args.json {
        Output::STDOUT.write_json(&as_json(&model, &metrics, &findings))?;
    } else {
        Output::STDOUT.write(|out| describe(&model, &metrics, out))?;
    }
    findings.notes.iter().for_each(terminal::note);
    Ok(())
}

/// One target's scores stand at the top level, and those of several in `targets`.
fn as_json(model: &Model, metrics: &Metrics, findings: &Findings) -> Value {
    let by_feature = |counts: &[usize]| {
        let counts = model.features.iter().zip(counts).filter(|(_, count)| **count > 0);
        Map::from_iter(counts.map(|(feature, &count)| (feature.name.clone(), count.into())))
    };
    let mut targets = Vec::from_iter(model.targets.iter().zip(metrics.targets()).map(target_json));
    let mut report =
        if targets.len() == 1 { targets.remove(0) } else { json!({"targets": targets}) };
    report["rows"] = findings.rows.into();
    report["rows_without_target"] = findings.rows_without_target.into();
    report["rows_outside_training_range"] = findings.rows_outside.into();
    report["outside_training_range"] = by_feature(&findings.outside).into();
    report["unseen_categories"] = by_feature(&findings.unseen).into();
    report
}

fn target_json((target, metrics): (&Target, &TargetMetrics)) -> Value {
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
        }),
        TargetMetrics::Classification(scores) => {
            let n = scores.n_classes();
            let class = |(class, name)| {
                json!({
                    "name": name,
                    "precision": scores.precision(class),
                    "recall": scores.recall(class),
                    "rows": weight(scores.support(class)),
                })
            };
            let row =
                |actual| Value::from_iter((0..n).map(|k| weight(scores.confusion(actual, k))));
            json!({
                "target": target.name,
                "accuracy": scores.accuracy(),
                "log_loss": scores.log_loss(),
                "classes": Value::from_iter(target.classes.iter().enumerate().map(class)),
                "confusion": (n <= MOST_JSON_CLASSES).then(|| Value::from_iter((0..n).map(row))),
            })
        }
    }
}

/// A total weight, as an integer when it is a count.
fn weight(total: f64) -> Value {
    if total as u64 as f64 == total { (total as u64).into() } else { total.into() }
}

fn describe(model: &Model, metrics: &Metrics, out: &mut dyn Write) -> Result<()> {
    for (at, (target, scores)) in model.targets.iter().zip(metrics.targets()).enumerate() {
        let (gap, rows) = (if at > 0 { "\n" } else { "" }, counted(metrics.rows(), "row", "rows"));
        writeln!(out, "{gap}{}, on {rows}\n", terminal::safe(&target.name))?;
        match scores {
            TargetMetrics::Regression(scores) if let Some(quantile) = &target.quantile => {
                let rows = [
                    row!["pinball loss", rounded(scores.pinball_loss(quantile.level))],
                    row!["coverage", percent(scores.coverage())],
                ];
                prose::write_table(out, &rows, 2)?;
            }
            TargetMetrics::Regression(scores) => {
                let rows = [
                    row!["RMSE", rounded(scores.rmse())],
                    row!["MAE", rounded(scores.mae())],
                    row!["R²", format!("{:.4}", scores.r_squared())],
                ];
                prose::write_table(out, &rows, 2)?;
            }
            TargetMetrics::Classification(scores) => describe_classes(target, scores, out)?,
        }
    }
    Ok(())
}

fn describe_classes(target: &Target, scores: &Classification, out: &mut dyn Write) -> Result<()> {
    let total = |total: f64| {
        if total.fract() == 0.0 { prose::count(total as usize) } else { rounded(total) }
    };
    let overall = [
        row!["accuracy", percent(scores.accuracy())],
        row!["log loss", rounded(scores.log_loss())],
    ];
    prose::write_table(out, &overall, 2)?;

    let mut classes = vec![row!["class", "precision", "recall", "rows"]];
    for (class, name) in target.classes.iter().enumerate() {
        let (precision, recall) = (percent(scores.precision(class)), percent(scores.recall(class)));
        classes.push(row![name, precision, recall, total(scores.support(class))]);
    }
    writeln!(out)?;
    prose::write_table(out, &classes, 1)?;

    if target.classes.len() <= MOST_SHOWN_CLASSES {
        let mut matrix = vec![[row!["actual \\ predicted"], target.classes.clone()].concat()];
        for (actual, name) in target.classes.iter().enumerate() {
            let cells = (0..target.classes.len()).map(|k| total(scores.confusion(actual, k)));
            matrix.push(std::iter::once(name.clone()).chain(cells).collect());
        }
        writeln!(out)?;
        prose::write_table(out, &matrix, 1)?;
    }
    Ok(())
}
