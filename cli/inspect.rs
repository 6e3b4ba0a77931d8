//! `treeforge inspect`: what a model takes, what it predicts, and how large it is.

use anyhow::Result;
use serde_json::{Map, Value, json};
use treeforge_model::{Json, Model, Target};
use treeforge_views::Description;

use crate::input::ModelArg;
use crate::output::Output;
use crate::prose;

/// Describe a model: its size, targets, features and their importances
#[derive(clap::Args)]
#[command(after_help = "Example:\n  treeforge inspect model.json --json")]
pub(crate) struct Args {
    #[command(flatten)]
    model: ModelArg,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let model = args.model.load()?;
    if args.json {
        return Output::STDOUT.write_json(&as_json(&model));
    }
    Output::STDOUT.write(|out| Ok(write!(out, "{}", Description::new(&model))?))
}

fn as_json(model: &Model) -> Value {
    let names = || model.features.iter().map(|feature| feature.name.clone());
    json!({
        "kind": prose::kind(model),
        "task": if model.is_classifier() { "classification" } else { "regression" },
        "trees": model.trees.len(),
        "nodes": model.n_nodes(),
        "leaves": prose::leaves(model),
        "depth": prose::depth(model),
        "features": Vec::from_iter(names()),
        "importances": Map::from_iter(names().zip(model.importances().into_iter().map(Value::from))),
        "inputs": Value::from_iter(model.features.iter().map(as_in_file)),
        "targets": Value::from_iter(model.targets.iter().map(as_in_file)),
        "positional": model.positional,
        "missing_marks": model.missing_marks,
        "precision": model.input_precision.to_string(),
        "link": as_in_file(model.link),
        "thresholds": Map::from_iter((0..model.targets.len()).filter_map(|at| threshold(model, at))),
        "source": model.training.source,
        "parameters": as_in_file(Json::object(model.training.parameters.clone())),
    })
}

/// A target's name, and the class that it predicts from some probability up.
fn threshold(model: &Model, target: usize) -> Option<(String, Value)> {
    let (class, least) = model.threshold(target)?;
    let Target { name, classes, .. } = &model.targets[target];
    Some((name.clone(), json!({"class": classes[class], "probability": least})))
}

/// A part of a model as its file holds it.
fn as_in_file(part: impl Into<Json>) -> Value {
    part.into().to_string().parse().expect("a model writes valid JSON")
}
