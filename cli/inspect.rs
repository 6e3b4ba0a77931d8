//! `treeforge inspect`: what a model takes, what it predicts, and how large it is.

use std::io::Write;

use anyhow::Result;
use serde_json::{Map, Value, json};
use treeforge_model::{Combine, Feature, Json, Kind, Model, Target};

use crate::input::ModelArg;
use crate::output::Output;
use crate::prose::{self, counted, row};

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
    Output::STDOUT.write(|out| describe(&model, out))
}

fn as_json(model: &Model) -> Value {
    let names = || model.features.iter().map(|feature| feature.name.clone());
    json!({
        "kind": kind(model),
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
        "precision": model.input_precision.to_string(),
        "link": as_in_file(model.link),
        "source": model.training.source,
        "parameters": as_in_file(Json::object(model.training.parameters.clone())),
    })
}

fn kind(model: &Model) -> &'static str {
    match model.combine {
        Combine::Mean | Combine::MeanInLink => "forest",
        Combine::Sum if model.trees.len() == 1 => "tree",
        Combine::Sum => "boosted ensemble",
    }
}

fn describe(model: &Model, out: &mut dyn Write) -> Result<()> {
    let nodes = counted(model.n_nodes(), "node", "nodes");
    let mut facts =
        vec![row!["kind", kind(model)], row!["size", format!("{}, {nodes}", prose::size(model))]];
    facts.extend(model.targets.iter().map(|target| row!["target", target_phrase(target)]));
    facts.push(row!["inputs", model.input_precision]);
    facts.push(row!["link", Json::from(model.link).plain()]);
    if let Some(curve) = model.calibration.first() {
        let members = counted(model.n_members(), "member", "members");
        facts.push(row!["calibration", format!("{}, {members}", curve.kind())]);
    }
    for (at, target) in model.targets.iter().enumerate() {
        if let Some((class, least)) = model.threshold(at) {
            let (class, least) = (&target.classes[class], treeforge_model::prose::rounded(least));
            facts.push(row![
                "threshold",
                format!("{} = {class} from a probability of {least}", target.name)
            ]);
        }
    }
    if !model.training.source.is_empty() {
        facts.push(row!["source", model.training.source]);
    }
    let parameters = model.training.parameters.iter();
    facts.extend(parameters.map(|(name, value)| row![format!("  {name}"), value.plain()]));
    prose::write_table(out, &facts, 2)?;

    let mut features = vec![row!["feature", "holds", "importance"]];
    for (feature, share) in model.features.iter().zip(model.importances()) {
        features.push(row![feature.name, feature_phrase(feature), prose::percent(share)]);
    }
    writeln!(out)?;
    Ok(prose::write_table(out, &features, 2)?)
}

/// A part of a model as its file holds it.
fn as_in_file(part: impl Into<Json>) -> Value {
    part.into().to_string().parse().expect("a model writes valid JSON")
}

/// `price (numbers)` or `species (3 classes: Adelie, Chinstrap, Gentoo)`.
pub(crate) fn target_phrase(target: &Target) -> String {
    const SHOWN: usize = 8;
    let (name, classes) = (&target.name, &target.classes);
    if let Some(quantile) = &target.quantile {
        return format!("{name} (the {} quantile of {})", quantile.level, quantile.column);
    }
    if classes.is_empty() {
        return format!("{name} (numbers)");
    }
    let shown = classes[..classes.len().min(SHOWN)].join(", ");
    let more = if classes.len() > SHOWN { ", ..." } else { "" };
    format!("{name} ({}: {shown}{more})", counted(classes.len(), "class", "classes"))
}

fn feature_phrase(feature: &Feature) -> String {
    let values = match (feature.kind, feature.n_categories(), feature.range) {
        (_, 0, _) if feature.takes_text() => return "categories".to_owned(),
        (_, count, _) if !feature.unnamed().is_empty() => {
            return counted(count, "category", "categories") + ", known by hash";
        }
        (Kind::Categorical, 0, _) => "category codes".to_owned(),
        (_, 0, Some([low, high])) => {
            let [low, high] = [low, high].map(|x| format!("{x:?}"));
            format!("numbers, {} to {}", low.trim_end_matches(".0"), high.trim_end_matches(".0"))
        }
        (_, 0, None) => return "numbers".to_owned(),
        (_, categories, _) => counted(categories, "category", "categories"),
    };
    if feature.has_missing { values + ", with gaps" } else { values }
}
