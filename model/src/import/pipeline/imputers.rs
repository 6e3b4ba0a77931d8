//! `SimpleImputer` and `MissingIndicator`.

use super::block::{Block, Container, Dtype};
use super::context::{Context, dtype, values};
use crate::document::{Value as Document, numbers};
use crate::import::fold::{Step, Value};
use crate::{Error, Precision};

pub(super) fn impute(
    context: &mut Context,
    step: &Document<'_>,
    block: Block,
) -> Result<Block, Error> {
    let block = match step.read("strategy", Document::text)? {
        "most_frequent" | "constant" => context.array(step, block)?,
        _ => context.floats(step, block)?,
    };
    let block = mark_gaps(step, block)?;
    let indicators = step.read_optional("indicator", |indicator| indicators(indicator, &block))?;

    let fills = numbers::sized("statistics", step.read("statistics", values)?, block.width())?;
    let own = step.read_optional("fill_dtype", dtype)?.map_or(Precision::F64, Dtype::precision);
    let filled = block.map(|column, at, dtype| {
        let rounded = fills[at].number().map(|x| dtype.precision().round(own.round(x)).into());
        column.then(Step::Replace(Value::NAN, rounded.unwrap_or_else(|| fills[at].clone())))
    });
    // A column that was empty in training has nothing to be filled with.
    let keeps_empty = step.read("keep_empty_features", Document::number)?;
    let kept = (0..fills.len()).filter(|&at| keeps_empty || fills[at] != Value::NAN);
    let filled = filled.select(&Vec::from_iter(kept))?;
    let container = filled.container;
    Ok(Block::stack([filled].into_iter().chain(indicators).collect(), container))
}

pub(super) fn indicate(step: &Document<'_>, block: Block) -> Result<Block, Error> {
    indicators(step, &mark_gaps(step, block.into_array())?)
}

/// Turns what the step takes for missing into NaN. A step that takes another mark raises an error
/// for NaN itself, so nothing is lost.
fn mark_gaps(step: &Document<'_>, mut block: Block) -> Result<Block, Error> {
    for mark in step.read("missing_values", values)?.into_iter().filter(|mark| *mark != Value::NAN)
    {
        block = block.map(|column, _, dtype| {
            let rounded = mark.number().map(|x| dtype.precision().round(x).into());
            column.then(Step::Replace(rounded.unwrap_or_else(|| mark.clone()), Value::NAN))
        });
    }
    Ok(block)
}

fn indicators(indicator: &Document<'_>, block: &Block) -> Result<Block, Error> {
    let watched = block.select(&indicator.read_or_default("features", Document::numbers)?)?;
    let columns = watched.into_columns().map(|column| column.then(Step::is_one_of([Value::NAN])));
    let is_sparse =
        indicator.read_optional("sparse", Document::number)?.unwrap_or(block.is_sparse());
    let container = if is_sparse { Container::Sparse } else { Container::Array };
    Ok(Block::new(columns, Dtype::SmallInteger, Container::Array).stored_as(container))
}
