//! CatBoost's `.cbm` and JSON models.
//!
//! Either file is first read as it is [`Saved`]. Its numbered splits then become tests of the raw
//! columns or, for a table that cannot be folded into sets, of derived ones.

#[cfg(feature = "cbm")]
mod cbm;
mod combinations;
mod ctr;
mod features;
#[cfg(feature = "cbm")]
mod flatbuffer;
mod json;
mod objective;
mod questions;
mod saved;
mod tree;

use super::hashed;
use super::reading::Reading;
use crate::document::{Value, each, numbers};
use crate::{Error, Model, ModelParts, ensure};
use features::Features;
use saved::{Allowance, Ctr, Saved, Statistic};

/// The first bytes of a `.cbm` file.
pub(super) const CBM_START: &[u8] = b"CBM1";

#[cfg(feature = "cbm")]
pub(super) fn read_cbm(file: &[u8]) -> Result<Reading, Error> {
    let allowance = Allowance::for_file(file.len());
    let (saved, info) = cbm::read(file, &allowance)?;
    convert(&saved, &info, file.len(), &allowance)
}

#[cfg(not(feature = "cbm"))]
pub(super) fn read_cbm(_: &[u8]) -> Result<Reading, Error> {
    Err(crate::error!(
        Unsupported,
        "reading a .cbm file needs the Cargo feature \"cbm\" of the Treeforge crate that you \
         depend on; or save the model with format=\"json\", or convert it with treeforge import"
    ))
}

pub(super) fn read_json(document: &Value<'_>, file_size: usize) -> Result<Reading, Error> {
    let (allowance, no_info) = (Allowance::for_file(file_size), Value::Object(Vec::new()));
    let info = document.get("model_info").unwrap_or(&no_info);
    let saved = json::read(document, &allowance)?;
    let counts_classes =
        |ctr: &Ctr| !matches!(ctr.table.statistic, Statistic::Counter | Statistic::Frequency);
    ensure!(
        !saved.ctrs.iter().any(counts_classes) || !objective::divides_target_twice(info)?,
        Unsupported,
        "this model has CTRs for several targets or divisions of one, and CatBoost's JSON keeps the \
         tables of only one; save it as .cbm"
    );
    convert(&saved, info, file_size, &allowance)
}

fn convert(
    saved: &Saved,
    info: &Value<'_>,
    file_size: usize,
    allowance: &Allowance,
) -> Result<Reading, Error> {
    let &Saved { dimension, scale, .. } = saved;
    ensure!(dimension > 0, Model, "the model has no scores");
    let objective = objective::read(info, dimension)?;
    check_scale(scale)?;
    let mut features = Features::new(saved, file_size)?;
    let (questions, derived) = questions::questions(saved, &mut features, allowance)?;

    let mut trees =
        each("tree", &saved.trees, |saved| tree::read(saved, &questions, dimension, scale))?;
    // CatBoost adds its bias last, which rounds otherwise than starting from it.
    let bias = match saved.bias[..] {
        [] => vec![0.0; dimension],
        [bias] => vec![bias; dimension],
        _ => numbers::sized("the bias", saved.bias.clone(), dimension)?,
    };
    if trees.is_empty() || bias.iter().any(|bias| *bias != 0.0) {
        trees.push(tree::constant(&bias)?);
    }

    let mut parts = ModelParts {
        derived,
        positional: features.positional,
        link: objective.link,
        ..ModelParts::new(features.list, objective.targets, trees)
    };
    let names = features::category_names(&parts.features, &saved.category_names, allowance)?;
    hashed::name(&mut parts, names)?;
    parts.training.source = release(info).map_or("catboost".into(), |it| format!("catboost {it}"));
    if !objective.name.is_empty() {
        parts.training.parameters.insert("objective".to_owned(), objective.name.into());
    }
    Ok(Reading { model: Model::new(parts)?, notes: Vec::new() })
}

/// CatBoost scales the sum. Scaling each leaf gives the same bits only for a power of two.
fn check_scale(scale: f64) -> Result<(), Error> {
    let has_one_bit = scale.to_bits() << 12 == 0 && (1e-30..1e30).contains(&scale.abs());
    ensure!(
        has_one_bit,
        Unsupported,
        "the sum of the trees is scaled by {scale}, which cannot be reproduced exactly; \
         catboost.sum_models([model]) gives a model with that scale in its leaves"
    );
    Ok(())
}

/// The release that trained the model, where its build names the tag.
fn release<'v>(info: &'v Value<'_>) -> Option<&'v str> {
    let (_, tag) = info.get("catboost_version_info")?.text().ok()?.split_once("tags/v")?;
    tag.split_whitespace().next()
}
