//! Following a transformer of any kind, and those that only route columns to others.

use super::block::{Block, Container, Dtype};
use super::context::Context;
use super::{encoders, imputers, scalers};
use crate::document::Value as Document;
use crate::import::fold::Step;
use crate::prose::excerpt;
use crate::{Error, ensure, error};

/// What the field `steps`, a list, makes of a block.
pub(super) fn in_turn(
    context: &mut Context,
    owner: &Document<'_>,
    block: Block,
) -> Result<Block, Error> {
    let steps = owner.read_or_default("steps", Document::list)?;
    steps.iter().try_fold(block, |block, step| transform(context, step, block))
}

fn transform(context: &mut Context, step: &Document<'_>, block: Block) -> Result<Block, Error> {
    let (name, kind) = (step.read("name", Document::text)?, step.read("kind", Document::text)?);
    let place = |e: Error| e.at(format_args!("step {} ({})", excerpt(name), excerpt(kind)));
    let block = apply(context, kind, step, block).map_err(place)?;
    context.spend(&block).map_err(place)?;
    let gives_frame = step.read_or_default("gives_frame", Document::number)?;
    Ok(if gives_frame { block.stored_as(Container::Frame) } else { block })
}

fn apply(
    context: &mut Context,
    kind: &str,
    step: &Document<'_>,
    block: Block,
) -> Result<Block, Error> {
    if let Some(fitted) = step.read_optional("n_features", Document::number::<usize>)? {
        let given = block.width();
        ensure!(given == fitted, Model, "it was fitted on {fitted} columns, but is given {given}");
    }
    match kind {
        "Pipeline" => in_turn(context, step, block),
        "ColumnTransformer" | "FeatureUnion" => side_by_side(context, step, &block),
        "FunctionTransformer" if step.read("validate", Document::number)? => Ok(block.into_array()),
        "passthrough" | "FunctionTransformer" => Ok(block),
        "selector" => {
            let keeps_types = step.read_or_default("gives_frame", Document::number)?;
            let block = if keeps_types { block } else { block.into_array() };
            block.select(&step.read_or_default("support", Document::numbers)?)
        }
        "SimpleImputer" => imputers::impute(context, step, block),
        "MissingIndicator" => imputers::indicate(step, block),
        "StandardScaler" => scalers::centre_and_scale(context, step, block, true),
        "RobustScaler" | "MaxAbsScaler" => scalers::centre_and_scale(context, step, block, false),
        "MinMaxScaler" => scalers::min_max(context, step, block),
        "Binarizer" => scalers::binarize(step, block),
        "KBinsDiscretizer" => scalers::bin(context, step, block),
        "OneHotEncoder" => encoders::one_hot(context, step, block),
        "OrdinalEncoder" => encoders::ordinal(context, step, block),
        "TargetEncoder" => encoders::target(context, step, block),
        _ => Err(error!(Unsupported, "it cannot be folded into the trees exactly")),
    }
}

fn side_by_side(context: &mut Context, step: &Document<'_>, block: &Block) -> Result<Block, Error> {
    let mut results = Vec::new();
    for branch in step.read_or_default("branches", Document::list)? {
        let selected = match branch.read_optional("selected", Document::numbers)? {
            Some(positions) => block.select(&positions)?,
            None => block.clone(),
        };
        context.spend(&selected)?;
        let result = transform(context, branch, selected)?;
        results.push(match branch.read_optional("weight", Document::number)? {
            Some(weight) => weighted(result, weight),
            None => result,
        });
    }
    let is_sparse = step.read_optional("sparse", Document::number)?;
    let keeps_types = step.read_or_default("gives_frame", Document::number)?
        && results.iter().all(|result| result.container == Container::Frame);
    let container = match is_sparse.unwrap_or_else(|| results.iter().any(Block::is_sparse)) {
        true => Container::Sparse,
        false if keeps_types => Container::Frame,
        false => Container::Array,
    };
    Ok(Block::stack(results, container))
}

/// The block times a plain Python number, which takes the type of floats and makes integers `f64`.
fn weighted(mut block: Block, weight: f64) -> Block {
    let wide = block.columns.iter_mut().filter(|(_, dtype)| *dtype != Dtype::F32);
    wide.for_each(|(_, dtype)| *dtype = Dtype::F64);
    block.map(|column, _, dtype| {
        let precision = dtype.precision();
        column.then(Step::Multiply(precision.round(weight))).rounded(precision)
    })
}
