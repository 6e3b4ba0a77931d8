//! scikit-learn pipelines and wrappers, from the state that `treeforge.export` copies.
//!
//! Each step is followed as its `transform` would run, but on descriptions of the columns in place
//! of their numbers. The last step's trees are then [folded](super::fold).

mod block;
mod calibration;
mod context;
mod encoders;
mod imputers;
mod last_step;
mod scalers;
mod transform;
mod wrappers;

use super::declared::Declared;
use super::fold::{Budget, Column, Inputs};
use super::reading::{Note, Reading};
use super::{signature, sklearn};
use crate::document::{Value as Document, each, numbers};
use crate::{Error, Model, ModelParts};
use block::{Block, Container, Dtype};
use context::Context;

/// Reads any export. An estimator that holds its trees itself has nothing to fold.
pub(super) fn read(
    document: &Document<'_>,
    file_size: usize,
    declared: &Declared,
) -> Result<Reading, Error> {
    let kind = document.read("estimator", Document::text)?;
    let is_wrapper = wrappers::WRAPPERS.contains(&kind);
    if !is_wrapper && !last_step::BOOSTERS.contains(&kind) {
        return sklearn::read(document, file_size, declared);
    }
    let (library, release) = sklearn::check_versions(document)?;
    // To XGBoost, a sparse matrix is itself a step: it makes zeros missing.
    let takes_sparse =
        kind == "XGBModel" && document.read_or_default("container", Document::text)? == "sparse";
    let exported = document.read_or_default("declared", sklearn::read_declared)?;
    let names = document.read_or_default("feature_names", Document::texts)?;
    let (mut parts, notes) = if is_wrapper || takes_sparse {
        let (mut parts, notes) = fold(document, names, release, file_size)?;
        parts
            .training
            .parameters
            .insert("wrapper".to_owned(), format!("{kind}, scikit-learn {library}").into());
        (parts, notes)
    } else {
        booster(document, names, &exported, file_size)?
    };
    sklearn::name_targets(document, &mut parts.targets)?;
    Ok(Reading { model: exported.apply(Model::new(parts)?)?, notes })
}

/// A booster's object on its own, with the names that the export gives its columns.
fn booster(
    document: &Document<'_>,
    names: Vec<String>,
    exported: &Declared,
    file_size: usize,
) -> Result<(ModelParts, Vec<Note>), Error> {
    let mut reading = last_step::read(document, file_size, &Declared::default())?;
    let keeps_names =
        names.iter().zip(&reading.model.features).all(|(name, own)| *name == own.name);
    if keeps_names && !exported.categories.is_empty() {
        // The library's importer checks these against what its file has kept.
        reading = last_step::read(document, file_size, exported)?;
    }
    let mut parts = reading.model.into_parts();
    if !names.is_empty() {
        let names = numbers::sized("feature_names", names, parts.features.len())?;
        parts.features.iter_mut().zip(names).for_each(|(feature, name)| feature.name = name);
        parts.positional = false;
    }
    let named = exported.cells(&parts.features)?;
    let is_open = |note: &Note| {
        note.features.is_empty() || note.features.iter().any(|&at| named[at].is_none())
    };
    reading.notes.retain(is_open);
    Ok((parts, reading.notes))
}

fn fold(
    document: &Document<'_>,
    names: Vec<String>,
    release: [u32; 2],
    file_size: usize,
) -> Result<(ModelParts, Vec<Note>), Error> {
    let (positional, count) = (names.is_empty(), document.read("n_features", Document::number)?);
    let mut context = Context {
        inputs: Inputs::new(signature::features(names, count, file_size)?, positional),
        release,
        file_size,
        budget: Budget::for_file(file_size),
        notes: Vec::new(),
        has_assumed_f64: false,
    };
    let unfolded = wrappers::follow(&mut context, document, raw_block(document, count)?)?;
    if context.has_assumed_f64 {
        context.notes.push(
            "the export does not say whether the pipeline's columns are float32, so its scalers \
             compute in float64; to settle that, pass some rows to treeforge.export as its sample"
                .to_owned(),
        );
    }
    context.notes.sort();
    context.notes.dedup();
    Ok((unfolded.fold(context.inputs)?, context.notes.into_iter().map(Note::general).collect()))
}

/// The raw columns, as the sample held them.
fn raw_block(document: &Document<'_>, count: usize) -> Result<Block, Error> {
    let dtypes =
        document.read_optional("dtypes", |all| each("column", all.list()?, context::dtype))?;
    let dtypes =
        numbers::sized("dtypes", dtypes.unwrap_or_else(|| vec![Dtype::Unknown; count]), count)?;
    let block = Block {
        columns: (0..count).map(Column::raw).zip(dtypes).collect(),
        container: Container::Frame,
    };
    Ok(block.stored_as(match document.read_or_default("container", Document::text)? {
        "sparse" => Container::Sparse,
        "array" => Container::Array,
        _ => Container::Frame,
    }))
}
