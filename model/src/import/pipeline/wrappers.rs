//! Following an estimator of any kind, and those that only wrap others.

use super::block::{Block, Dtype};
use super::context::Context;
use super::{calibration, last_step, scalers, transform};
use crate::document::{Value as Document, each};
use crate::import::fold::Unfolded;
use crate::import::signature::target_names;
use crate::prose::excerpt;
use crate::{Curve, Error, Link, Model, ModelParts, Precision, ensure, error};

pub(super) const WRAPPERS: [&str; 7] = [
    "Pipeline",
    "FixedThresholdClassifier",
    "TunedThresholdClassifierCV",
    "CalibratedClassifierCV",
    "TransformedTargetRegressor",
    "MultiOutputRegressor",
    "MultiOutputClassifier",
];

/// The estimator, as it takes this block.
pub(super) fn follow(
    context: &mut Context,
    document: &Document<'_>,
    block: Block,
) -> Result<Unfolded, Error> {
    let kind = document.read("estimator", Document::text)?;
    context.spend(&block)?;
    if kind == "Pipeline" {
        // Whatever a caller passes for a column of `f32`, the steps compute with its `f32`.
        let block = block.map(|column, _, dtype| column.rounded(Dtype::precision(dtype)));
        let block = transform::in_turn(context, document, block)?;
        return follow(context, document.field("inner")?, block);
    }
    let place = |e: Error| e.at(excerpt(kind).trim_matches('"'));
    if !WRAPPERS.contains(&kind) {
        return last_step::fed(context, document, block).map_err(place);
    }
    unwrap(context, kind, document, &block).map_err(place)
}

fn unwrap(
    context: &mut Context,
    kind: &str,
    document: &Document<'_>,
    block: &Block,
) -> Result<Unfolded, Error> {
    let mut inner = |owner: &Document<'_>| follow(context, owner.field("inner")?, block.clone());
    let members = || document.read("members", Document::list);
    match kind {
        "CalibratedClassifierCV" => {
            let members = each("member", members()?, |state| Ok((inner(state)?, state)))?;
            let mut whole = calibration::calibrated(members)?;
            last_step::label_classes(document, &mut whole.parts).map(|()| whole)
        }
        "MultiOutputRegressor" | "MultiOutputClassifier" => {
            let mut whole = Unfolded::join(each("member", members()?, inner)?)?;
            let names = target_names(whole.parts.targets.len());
            whole.parts.targets.iter_mut().zip(names).for_each(|(target, name)| target.name = name);
            Ok(whole)
        }
        "TransformedTargetRegressor" => {
            let mut model = inner(document)?;
            invert(&mut model.parts, document).map(|()| model)
        }
        _ => {
            let Unfolded { columns, parts } = inner(document)?;
            Ok(Unfolded { columns, parts: decide(parts, document)? })
        }
    }
}

/// Undoes the function of the target that a regressor was fitted on.
fn invert(parts: &mut ModelParts, document: &Document<'_>) -> Result<(), Error> {
    let inverse = document.read("inverse", Document::text)?;
    let is_plain = parts.targets[0].classes.is_empty() && parts.calibration.is_empty();
    let has_no_link = is_plain && parts.link == Link::Identity;
    match inverse {
        "identity" => {}
        "exp" if has_no_link => parts.link = Link::Exp,
        "expm1" if has_no_link => parts.link = Link::ExpM1,
        "StandardScaler" if has_no_link && parts.score_precision == Precision::F64 => {
            let count = parts.base_scores.len();
            let scales: Vec<f64> = match document.get("scale") {
                Some(_) => document.column("scale", count)?,
                None => vec![1.0; count],
            };
            let lines = scales.into_iter().zip(document.column_or_zeros("centre", count)?);
            parts.calibration =
                lines.map(|(slope, intercept)| Curve::Line { slope, intercept }).collect();
        }
        _ => {
            return Err(error!(
                Unsupported,
                "{} cannot follow this regressor's own output",
                excerpt(inverse)
            ));
        }
    }
    Ok(())
}

/// Gives the positive class from a threshold on its probability, or on the raw score.
fn decide(mut parts: ModelParts, document: &Document<'_>) -> Result<ModelParts, Error> {
    let positive: usize = document.read("positive", Document::number)?;
    let is_binary = matches!(&parts.targets[..], [one] if one.classes.len() == 2);
    ensure!(is_binary && positive < 2, Unsupported, "it needs a classifier of two classes");
    let precision =
        if parts.calibration.is_empty() { parts.score_precision } else { Precision::F64 };
    let threshold = scalers::comparand(document, precision)?;
    if document.read("response", Document::text)? == "decision_function" {
        let has_score = parts.targets[0].cutoff.is_some() && parts.calibration.is_empty();
        ensure!(
            has_score,
            Unsupported,
            "a threshold on decision_function needs a binary objective"
        );
        // For the first class, the score's opposite is tested.
        parts.targets[0].cutoff =
            Some(if positive == 1 { threshold } else { (-threshold).next_up() });
        return Ok(parts);
    }
    // A model's features need distinct names, which those of joined members lack.
    parts.features.iter_mut().enumerate().for_each(|(at, feature)| feature.name = at.to_string());
    Ok(Model::new(parts)?.with_class_from(positive, threshold)?.into_parts())
}
