//! The one-hot, ordinal and target encoders. To them a gap is one more category, which they may not
//! have seen.

use super::block::{Block, Container, Dtype};
use super::context::{Context, dtype, values};
use crate::document::{Value as Document, each, numbers};
use crate::import::fold::{Column, Step, Value, apply};
use crate::prose::excerpt;
use crate::{Error, Json, ensure};

/// From this release on, `handle_unknown="warn"` takes unknown categories for infrequent ones.
const WARN_IS_INFREQUENT: [u32; 2] = [1, 8];

/// One input of an encoder.
struct Encoded<'d, 'a> {
    column: Column,
    state: &'d Document<'a>,
    categories: Vec<Value>,
}

/// Reads each column's categories, and tells the raw columns of them.
fn inputs<'d, 'a>(
    context: &mut Context,
    step: &'d Document<'a>,
    block: Block,
) -> Result<Vec<Encoded<'d, 'a>>, Error> {
    let states = numbers::sized(
        "columns",
        Vec::from_iter(step.read("columns", Document::list)?),
        block.width(),
    )?;
    let columns = block.stored_as(Container::Array).into_columns().zip(states);
    each("column", columns, |(column, state)| {
        let categories = state.read("categories", values)?;
        context.budget.spend(categories.len().saturating_mul(column.steps.len()))?;
        let source = &mut context.inputs.sources[column.source];
        source.declare(&column, &categories);
        let first = state.read("categories", Document::json)?.items().first().cloned();
        source.holds_truths |= matches!(first, Some(Json::Bool(_)));
        // A data frame between two steps turns None into NaN, so a gap of either kind that has
        // come past an imputer of NaN was None.
        let is_imputed = matches!(apply(&column.steps, Value::NAN), Value::Text(_));
        if is_imputed && categories.iter().any(Value::is_gap) {
            source.declare(&column, &[Value::Null]);
            context.notes.push(format!(
                "the gaps in {} were None, which its imputer passes by; so a missing value is a \
                 category of its own here too, and is not imputed",
                excerpt(&source.name)
            ));
        }
        let column = match categories.contains(&Value::NAN) {
            true => column.then(Step::Replace(Value::Null, Value::NAN)),
            false => column,
        };
        Ok(Encoded { column, state, categories })
    })
}

impl Encoded<'_, '_> {
    /// Each category's position once the infrequent ones have been put together, last.
    fn groups(&self) -> Result<Vec<usize>, Error> {
        let count = self.categories.len();
        let mut groups: Vec<usize> = self.state.read_or_default("groups", Document::numbers)?;
        let fits = groups.len() <= count && groups.iter().all(|group| *group < count);
        ensure!(fits, Model, "groups does not fit the {count} categories");
        groups.extend(groups.len()..count);
        Ok(groups)
    }

    fn look_up(&self, numbers: impl IntoIterator<Item = f64>, default: f64) -> Column {
        let entries = self.categories.iter().cloned().zip(numbers.into_iter().map(Value::from));
        self.column.clone().then(Step::look_up(entries, default.into()))
    }
}

/// For each group of values, a column that is 1 for those.
pub(super) fn one_hot_columns(
    column: &Column,
    groups: impl IntoIterator<Item = Vec<Value>>,
    container: Container,
) -> impl Iterator<Item = Column> {
    groups.into_iter().map(move |group| {
        let ones = group.into_iter().map(|value| (value, Value::ONE));
        column.clone().then(Step::look_up(ones, zero(container)))
    })
}

fn zero(container: Container) -> Value {
    if container == Container::Sparse { Value::Absent } else { Value::ZERO }
}

pub(super) fn one_hot(
    context: &mut Context,
    step: &Document<'_>,
    block: Block,
) -> Result<Block, Error> {
    let container =
        if step.read("sparse", Document::number)? { Container::Sparse } else { Container::Array };
    let unknown_is_infrequent = match step.read("handle_unknown", Document::text)? {
        "infrequent_if_exist" => true,
        "warn" => context.release >= WARN_IS_INFREQUENT,
        _ => false,
    };
    let mut all = Vec::new();
    for input in inputs(context, step, block)? {
        let groups = input.groups()?;
        let mut members = vec![Vec::new(); groups.iter().max().map_or(0, |last| last + 1)];
        input
            .categories
            .iter()
            .zip(&groups)
            .for_each(|(value, &at)| members[at].push(value.clone()));

        let takes_unknown = unknown_is_infrequent && input.state.get("groups").is_some();
        let rest = members.pop_if(|_| takes_unknown).map(|_| {
            let frequent = members.iter().flatten().map(|value| (value.clone(), zero(container)));
            input.column.clone().then(Step::look_up(frequent, Value::ONE))
        });
        let dropped: Option<usize> = input.state.read_optional("dropped", Document::number)?;
        let columns = one_hot_columns(&input.column, members, container).chain(rest).enumerate();
        all.extend(columns.filter(|(at, _)| Some(*at) != dropped).map(|(_, column)| column));
    }
    Ok(Block::new(all, step.read("dtype", dtype)?, container))
}

pub(super) fn ordinal(
    context: &mut Context,
    step: &Document<'_>,
    block: Block,
) -> Result<Block, Error> {
    let dtype = step.read("dtype", dtype)?;
    let unknown = step.read_optional("unknown_value", Document::number)?.unwrap_or(f64::NAN);
    let missing: f64 = step.read("encoded_missing_value", Document::number)?;
    let encode = |input: Encoded<'_, '_>| {
        let gap: Option<usize> = input.state.read_optional("missing_index", Document::number)?;
        let groups = input.groups()?.into_iter().enumerate();
        let codes = groups.map(|(at, group)| if Some(at) == gap { missing } else { group as f64 });
        Ok(input.look_up(codes, unknown).rounded(dtype.precision()))
    };
    Ok(Block::new(each("column", inputs(context, step, block)?, encode)?, dtype, Container::Array))
}

/// With several classes, each input gives a column for each.
pub(super) fn target(
    context: &mut Context,
    step: &Document<'_>,
    block: Block,
) -> Result<Block, Error> {
    let means: Vec<f64> = step.read("target_mean", Document::numbers)?;
    let mut all = Vec::new();
    for input in inputs(context, step, block)? {
        let count = input.categories.len();
        ensure!(count > 0, Model, "a column has no categories");
        let encodings: Vec<f64> =
            input.state.column("encodings", count.saturating_mul(means.len()))?;
        context.budget.spend(input.column.steps.len() * means.len())?;
        let columns = encodings.chunks(count).zip(&means);
        all.extend(columns.map(|(numbers, &mean)| input.look_up(numbers.iter().copied(), mean)));
    }
    Ok(Block::new(all, Dtype::F64, Container::Array))
}
