//! The steps that keep the order of numbers, each in the arithmetic of its `transform`.

use super::block::{Block, Container, Dtype};
use super::context::{Context, dtype};
use super::encoders::one_hot_columns;
use crate::document::{Value as Document, each, numbers};
use crate::import::fold::{Step, Value};
use crate::{Error, Precision, ensure};

/// From this release on, `StandardScaler` rounds its numbers to the type of the columns.
const ROUNDS_ITS_NUMBERS: [u32; 2] = [1, 8];

/// `StandardScaler`, `RobustScaler` and `MaxAbsScaler`: a subtraction, and then a division.
pub(super) fn centre_and_scale(
    context: &mut Context,
    step: &Document<'_>,
    block: Block,
    is_standard: bool,
) -> Result<Block, Error> {
    let mut block = context.floats(step, block)?;
    let (width, is_sparse) = (block.width(), block.is_sparse());
    let rounds = is_standard && context.release >= ROUNDS_ITS_NUMBERS;
    let precision = if rounds { block.dtype().precision() } else { Precision::F64 };
    if step.get("centre").is_some() && !is_sparse {
        block = block.compute(|x| Step::Add(-precision.round(x)), &step.column("centre", width)?);
    }
    if step.get("scale").is_some() {
        let scales = step.column("scale", width)?;
        let fitted =
            step.read_optional("fitted_dtype", dtype)?.map_or(Precision::F64, Dtype::precision);
        block = match is_sparse {
            true => block.compute(|x| Step::Multiply(fitted.round(1.0 / x)), &scales),
            false => block.compute(|x| Step::Divide(precision.round(x)), &scales),
        };
    }
    clip(step, block)
}

pub(super) fn min_max(
    context: &mut Context,
    step: &Document<'_>,
    block: Block,
) -> Result<Block, Error> {
    let block = context.floats(step, block)?;
    let (scales, least) =
        (step.column("scale", block.width())?, step.column("min", block.width())?);
    clip(step, block.compute(Step::Multiply, &scales).compute(Step::Add, &least))
}

fn clip(step: &Document<'_>, block: Block) -> Result<Block, Error> {
    if step.get("clip").is_none() {
        return Ok(block);
    }
    let bounds: Vec<f64> = step.column("clip", 2)?;
    let clamp =
        |dtype: Dtype| Step::Clamp([bounds[0], bounds[1]].map(|x| dtype.precision().round(x)));
    Ok(block.map(|column, _, dtype| column.then(clamp(dtype))))
}

pub(super) fn binarize(step: &Document<'_>, block: Block) -> Result<Block, Error> {
    let block = block.into_array();
    let edge = comparand(step, block.dtype().precision())?.next_up();
    let drops_zeros = block.is_sparse().then_some(Step::Replace(Value::ZERO, Value::Absent));
    let steps = Vec::from_iter([Step::Bin([edge].into())].into_iter().chain(drops_zeros));
    Ok(block
        .map(|column, _, _| steps.iter().cloned().fold(column, |column, step| column.then(step))))
}

/// The field `threshold`, as NumPy compares an array of this precision with it: a plain Python
/// number is first rounded to the array's type.
pub(super) fn comparand(step: &Document<'_>, precision: Precision) -> Result<f64, Error> {
    let threshold: f64 = step.read("threshold", Document::number)?;
    ensure!(threshold.is_finite(), Unsupported, "its threshold is {threshold}");
    let is_plain = step.read("threshold_is_plain", Document::number)?;
    Ok(if is_plain { precision.round(threshold) } else { threshold })
}

/// `KBinsDiscretizer`.
pub(super) fn bin(
    context: &mut Context,
    step: &Document<'_>,
    block: Block,
) -> Result<Block, Error> {
    let inner = |edges: &Document<'_>| {
        let edges: Vec<f64> = edges.numbers()?;
        let inner = edges.get(1..edges.len().saturating_sub(1)).filter(|inner| inner.is_sorted());
        ensure!(
            inner.is_some_and(|inner| !inner.iter().any(|x| x.is_nan())),
            Model,
            "its edges must ascend"
        );
        Ok(inner.unwrap_or_default().to_vec())
    };
    let edges = step.read("edges", |all| each("column", all.list()?, inner))?;
    let edges = numbers::sized("edges", edges, block.width())?;
    let own = if block.dtype() == Dtype::F32 { Dtype::F32 } else { Dtype::F64 };
    let dtype = step.read_optional("dtype", dtype)?.unwrap_or(own);
    let columns = block.into_columns().zip(&edges);
    let bins = columns
        .map(|(column, edges)| column.rounded(dtype.precision()).then(Step::Bin(edges[..].into())));
    let container = match step.read("encode", Document::text)? {
        "ordinal" => return Ok(Block::new(bins, dtype, Container::Array)),
        "onehot" => Container::Sparse,
        _ => Container::Array,
    };
    let mut all = Vec::new();
    for (column, edges) in bins.zip(&edges) {
        context.budget.spend(column.steps.len() * edges.len())?;
        let groups = (0..=edges.len()).map(|bin| vec![Value::from(bin as f64)]);
        all.extend(one_hot_columns(&column, groups, container));
    }
    Ok(Block::new(all, dtype, container))
}
