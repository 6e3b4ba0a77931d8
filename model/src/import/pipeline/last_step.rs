//! The estimators that hold the trees, each read by its own importer.

use super::block::{Block, Container, Dtype};
use super::context::Context;
use crate::document::Value as Document;
use crate::document::json::{self, Dialect};
use crate::import::declared::{Declared, set_missing_values};
use crate::import::fold::Unfolded;
use crate::import::reading::Reading;
use crate::import::{Importer, catboost, lightgbm, sklearn, xgboost};
use crate::{Error, Kind, Model, ModelParts, Precision, Target, Training, ensure, format};

/// The objects that are exported as the files that their libraries save.
pub(super) const BOOSTERS: [&str; 4] = ["XGBModel", "LGBMModel", "CatBoost", "Treeforge"];

/// The estimator on its own, as a model of the columns that it is given.
pub(super) fn read(
    document: &Document<'_>,
    file_size: usize,
    declared: &Declared,
) -> Result<Reading, Error> {
    let saved = || document.read("saved", Document::text);
    let Reading { model, notes } = match document.read("estimator", Document::text)? {
        "XGBModel" => {
            // The object predicts as far as its best iteration, so that needs no note.
            let options = Importer { all_trees: Some(false), declared: declared.clone() };
            xgboost::read(&json::parse_dialect(saved()?, Dialect::XgBoost)?, file_size, &options)?
        }
        "LGBMModel" => lightgbm::read(saved()?, declared)?,
        "CatBoost" => catboost::read_json(&json::parse(saved()?)?, file_size)?,
        "Treeforge" => own_model(saved()?)?,
        _ => return sklearn::read(document, file_size, declared),
    };
    let mut parts = model.into_parts();
    set_missing_values(&mut parts, &document.read_or_default("missing", Document::numbers)?);
    label_classes(document, &mut parts)?;
    Ok(Reading { model: Model::new(parts)?, notes })
}

/// The record of its training is dropped, as the steps around it may change its columns and scale.
fn own_model(saved: &str) -> Result<Reading, Error> {
    let mut parts = format::read(&json::parse(saved)?)?.into_parts();
    parts.training = Training { source: parts.training.source, ..Training::default() };
    Ok(Reading { model: Model::new(parts)?, notes: Vec::new() })
}

/// Gives the targets the classes that the object has, or none if it is a regressor.
pub(super) fn label_classes(document: &Document<'_>, parts: &mut ModelParts) -> Result<(), Error> {
    let lists = document.read_or_default("classes", Document::list)?;
    ensure!(
        lists.is_empty() || parts.targets.iter().all(|target| !target.classes.is_empty()),
        Unsupported,
        "a classifier with this objective gives no probabilities"
    );
    for (target, labels) in parts.targets.iter_mut().zip(lists) {
        let labels = labels.texts()?;
        ensure!(labels.len() == target.classes.len(), Model, "classes does not fit the trees");
        (target.classes, target.unlabelled) = (labels, false);
    }
    // A regressor with a classifier's objective gives the probability.
    for target in
        parts.targets.iter_mut().filter(|target| lists.is_empty() && !target.classes.is_empty())
    {
        ensure!(target.cutoff.is_some(), Unsupported, "a regressor cannot have several classes");
        *target = Target::regression(&target.name);
    }
    Ok(())
}

/// The estimator, as it takes this block.
pub(super) fn fed(
    context: &mut Context,
    document: &Document<'_>,
    block: Block,
) -> Result<Unfolded, Error> {
    let Reading { model, notes } = read(document, context.file_size, &Declared::default())?;
    let general = notes.into_iter().filter(|note| note.features.is_empty());
    context.notes.extend(general.map(|note| note.text));
    // Treeforge's own estimators may leave columns out.
    let used: Vec<usize> = document.read_or_default("columns", Document::numbers)?;
    let fitted = match used.is_empty() {
        true => model.features.len(),
        false => document.read("n_features", Document::number)?,
    };
    let given = block.width();
    ensure!(given == fitted, Model, "it was fitted on {fitted} columns, but is given {given}");
    let fits = used.len() == model.features.len() && used.iter().all(|&at| at < given);
    ensure!(used.is_empty() || fits, Model, "columns does not fit the model");

    let is_integer = matches!(block.dtype(), Dtype::Integer | Dtype::SmallInteger);
    let kind = document.read("estimator", Document::text)?;
    let block = match (kind, block.container) {
        // XGBoost takes what a sparse matrix leaves out for missing.
        ("XGBModel", _) => block,
        ("LGBMModel", Container::Array) if is_integer => {
            block.map(|column, _, _| column.rounded(Precision::F32))
        }
        _ => block.stored_as(Container::Array),
    };
    let mut columns = Vec::from_iter(block.into_columns());
    if !used.is_empty() {
        columns = used.iter().map(|&at| columns[at].clone()).collect();
    }
    if kind == "Treeforge" {
        // It reads text by rules of its own, which no step before it follows.
        let mut pairs = columns.iter().zip(&model.features);
        ensure!(
            pairs.all(|(column, feature)| feature.kind == Kind::Numeric || column.is_raw()),
            Unsupported,
            "its categories and dates cannot pass through a step first; give it those as they are"
        );
    }
    Ok(Unfolded { columns, parts: model.into_parts() })
}
