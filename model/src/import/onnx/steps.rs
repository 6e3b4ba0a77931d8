//! The operators that change cells, as steps in onnxruntime's arithmetic.

use std::collections::HashSet;

use super::constant::{Constant, Element, INT64};
use super::operator::Operator;
use super::rows::Rows;
use crate::import::fold::{Column, Inputs, Step, Value, apply};
use crate::{Error, Precision, ensure, error};

const F32: Element = Element::Float(Precision::F32);

impl Rows {
    fn map(&self, element: Element, change: impl Fn(Column) -> Column) -> Self {
        let cells = self.cells.iter().cloned().map(change).collect();
        Self { element, shape: self.shape.clone(), cells }
    }

    /// Pairs each cell with its own of `operands`, or with the only one. An only cell is paired
    /// with each.
    fn zip<T>(
        &self,
        element: Element,
        operands: &[T],
        change: impl Fn(Column, &T) -> Column,
    ) -> Result<Self, Error> {
        let (mut shape, count) = (self.shape.clone(), operands.len());
        match shape.last_mut() {
            Some(last) if count > 1 && self.cells.len() == 1 => *last = count,
            last => ensure_fits(count == 1 || last.is_some_and(|last| *last == count))?,
        }
        let pairs = self.cells.iter().cycle().zip(operands.iter().cycle());
        let cells = pairs.take(shape.iter().product()).map(|(cell, by)| change(cell.clone(), by));
        Ok(Self { element, cells: cells.collect(), shape })
    }

    fn precision(&self) -> Result<Precision, Error> {
        match self.element {
            Element::Float(precision) => Ok(precision),
            _ => Err(error!(Unsupported, "it is supported only for floats")),
        }
    }
}

fn ensure_fits(fits: bool) -> Result<(), Error> {
    ensure!(fits, Unsupported, "it needs one constant, or one for each column");
    Ok(())
}

/// `Add`, `Sub`, `Mul`, `Div`, `Less`, `Greater` or `Equal`, with a constant that comes first or second.
pub(super) fn binary(
    kind: &str,
    rows: &Rows,
    constant: &Constant,
    is_constant_first: bool,
) -> Result<Rows, Error> {
    let is_row = constant.dims.iter().rev().skip(1).all(|dim| *dim == 1);
    ensure_fits(is_row && constant.dims.len() <= rows.shape.len() + 1)?;
    if kind == "Equal" {
        let equals = |value: &Value| Step::is_one_of((*value != Value::NAN).then(|| value.clone()));
        return rows.zip(Element::Truth, &constant.values, |cell, value| cell.then(equals(value)));
    }
    let numbers = constant.numbers()?;
    if let "Less" | "Greater" = kind {
        let is_less = (kind == "Less") != is_constant_first;
        ensure!(numbers.iter().all(|x| x.is_finite()), Unsupported, "its constant is not finite");
        return rows.zip(Element::Truth, &numbers, |cell, &x| {
            let (edge, bin) = if is_less { (x, Value::ZERO) } else { (x.next_up(), Value::ONE) };
            cell.then(Step::Bin([edge].into())).then(Step::is_one_of([bin]))
        });
    }
    let precision = rows.precision()?;
    ensure!(kind != "Div" || !is_constant_first, Unsupported, "it divides by a column");
    rows.zip(rows.element, &numbers, |cell, &x| {
        let cell = match kind {
            "Sub" if is_constant_first => cell.then(Step::Multiply(-1.0)).then(Step::Add(x)),
            "Sub" => cell.then(Step::Add(-x)),
            "Add" => cell.then(Step::Add(x)),
            "Mul" => cell.then(Step::Multiply(x)),
            _ => cell.then(Step::Divide(x)),
        };
        cell.rounded(precision)
    })
}

pub(super) fn scale(operator: &Operator, rows: &Rows) -> Result<Rows, Error> {
    let (offsets, scales) = (operator.numbers("offset")?, operator.numbers("scale")?);
    ensure!(offsets.len() == scales.len(), Model, "offset and scale differ in length");
    let precision = rows.precision().unwrap_or(Precision::F32);
    rows.zip(F32, &Vec::from_iter(offsets.into_iter().zip(scales)), |cell, &(offset, scale)| {
        let centred = cell.rounded(precision).then(Step::Add(-offset)).rounded(precision);
        centred.then(Step::Multiply(scale)).then(Step::Narrow)
    })
}

pub(super) fn impute(operator: &Operator, rows: &Rows) -> Result<Rows, Error> {
    let fills = operator.constant(&["imputed_value_floats", "imputed_value_int64s"])?;
    let fills = fills.ok_or_else(|| error!(Model, "it has no imputed values"))?;
    let replaced = match fills.element {
        Element::Integer => operator.integer("replaced_value_int64").map(|x| x as f64),
        _ => operator.float("replaced_value_float"),
    };
    rows.zip(rows.element, &fills.values, |cell, fill| {
        cell.then(Step::Replace(replaced.unwrap_or(0.0).into(), fill.clone()))
    })
}

pub(super) fn clip(rows: &Rows, low: Option<f64>, high: Option<f64>) -> Result<Rows, Error> {
    let greatest = rows.precision()?.greatest();
    let bounds = [low.unwrap_or(-greatest), high.unwrap_or(greatest)];
    Ok(rows.map(rows.element, |cell| cell.then(Step::Clamp(bounds))))
}

pub(super) fn binarize(operator: &Operator, rows: &Rows) -> Rows {
    let edge = operator.float("threshold").unwrap_or(0.0).next_up();
    rows.map(rows.element, |cell| cell.then(Step::Bin([edge].into())))
}

pub(super) fn is_nan(rows: &Rows) -> Rows {
    rows.map(Element::Truth, |cell| cell.then(Step::is_one_of([Value::NAN])))
}

pub(super) fn cast(operator: &Operator, rows: &Rows) -> Result<Rows, Error> {
    use Element::{Float, Integer, Text, Truth};
    let code = operator.integer("to").unwrap_or(0);
    let to = Element::numbered(code)?;
    let step = match (rows.element, to) {
        (Truth, Truth | Integer | Float(_)) | (Float(_) | Integer, Float(Precision::F64)) => None,
        // A number stands for its digits: see `keys`.
        (Text | Integer, Text) => None,
        (Integer, Integer) if code == INT64 => None,
        (Float(_), Integer) if code == INT64 => Some(Step::Truncate),
        (Float(_) | Integer, Float(_)) => Some(Step::Narrow),
        (Float(_) | Integer, Truth) => {
            Some(Step::look_up([(Value::ZERO, Value::ZERO)], Value::ONE))
        }
        (from, _) => {
            return Err(error!(
                Unsupported,
                "a cast from {from:?} to type {code} is not supported"
            ));
        }
    };
    Ok(rows.map(to, |cell| step.iter().cloned().fold(cell, Column::then)))
}

/// The keys as a cell holds them. Whole numbers that were cast to text still are numbers.
fn keys(inputs: &Inputs, cell: &Column, written: &[Value]) -> Vec<Value> {
    let gap = inputs.sources[cell.source].gap.clone();
    let holds_numbers = matches!(apply(&cell.steps, gap), Value::Number(_));
    let key = |value: &Value| match value {
        Value::Text(text) if holds_numbers => {
            let whole = text.parse::<i64>().ok().filter(|whole| whole.to_string() == **text);
            whole.map_or(Value::Absent, |whole| (whole as f64).into())
        }
        _ => value.clone(),
    };
    written.iter().map(key).collect()
}

fn check_keys(keys: &Constant) -> Result<(), Error> {
    let are_distinct = keys.values.iter().collect::<HashSet<_>>().len() == keys.values.len();
    ensure!(are_distinct, Unsupported, "it lists a key twice, or whole numbers beyond 2^53");
    Ok(())
}

pub(super) fn one_hot_keys(operator: &Operator) -> Result<Constant, Error> {
    let categories = operator.constant(&["cats_int64s", "cats_strings"])?;
    let categories = categories.ok_or_else(|| error!(Model, "it has no categories"))?;
    check_keys(&categories).map(|()| categories)
}

pub(super) fn one_hot(inputs: &mut Inputs, rows: &Rows, categories: &Constant) -> Rows {
    let mut cells = Vec::new();
    for cell in &rows.cells {
        let is_float = matches!(rows.element, Element::Float(_));
        let cell = if is_float { cell.clone().then(Step::Truncate) } else { cell.clone() };
        let keys = keys(inputs, &cell, &categories.values);
        inputs.sources[cell.source].declare(&cell, &keys);
        cells.extend(keys.into_iter().map(|key| cell.clone().then(Step::is_one_of([key]))));
    }
    Rows { element: F32, shape: [&rows.shape[..], &[categories.values.len()]].concat(), cells }
}

/// The table of a `LabelEncoder`.
pub(super) struct Labels {
    pub(super) keys: Vec<Value>,
    pub(super) values: Constant,
    default: Value,
}

impl Labels {
    pub(super) fn read(operator: &Operator) -> Result<Self, Error> {
        let keys =
            operator.constant(&["keys_strings", "keys_int64s", "keys_floats", "keys_tensor"])?;
        let values = operator.constant(&[
            "values_strings",
            "values_int64s",
            "values_floats",
            "values_tensor",
        ])?;
        let (Some(mut keys), Some(values)) = (keys, values) else {
            return Err(error!(Unsupported, "it needs keys and values, as from version 2"));
        };
        ensure!(
            keys.values.len() == values.values.len(),
            Model,
            "keys and values differ in length"
        );
        check_keys(&keys)?;
        // NaN equals no key before version 4.
        for key in keys.values.iter_mut().filter(|key| operator.version < 4 && **key == Value::NAN)
        {
            *key = Value::Absent;
        }
        let listed = operator.constant(&["default_tensor"])?.and_then(|mut one| one.values.pop());
        let default = listed.unwrap_or_else(|| match values.element {
            Element::Text => operator.text("default_string").unwrap_or("_Unused").into(),
            Element::Float(_) => operator.float("default_float").unwrap_or(-0.0).into(),
            _ => (operator.integer("default_int64").unwrap_or(-1) as f64).into(),
        });
        Ok(Self { keys: keys.values, values, default })
    }

    pub(super) fn step(&self, keys: Vec<Value>) -> Step {
        Step::look_up(
            keys.into_iter().zip(self.values.values.iter().cloned()),
            self.default.clone(),
        )
    }

    pub(super) fn encode(&self, inputs: &mut Inputs, rows: &Rows) -> Rows {
        let encode = |cell: &Column| {
            let keys = keys(inputs, cell, &self.keys);
            inputs.sources[cell.source].declare(cell, &keys);
            cell.clone().then(self.step(keys))
        };
        let cells = rows.cells.iter().map(encode).collect();
        Rows { element: self.values.element, shape: rows.shape.clone(), cells }
    }
}

/// `Where` as an imputer: a constant in place of those values of a column that a look-up picks.
pub(super) fn replace(condition: &Rows, fills: &Constant, rows: &Rows) -> Result<Rows, Error> {
    let other = || error!(Unsupported, "it is supported only to replace some values of a column");
    let count = rows.cells.len();
    ensure_fits(condition.shape == rows.shape && [1, count].contains(&fills.values.len()))?;
    let mut replaced = rows.clone();
    let fills = fills.values.iter().cycle();
    for ((cell, test), fill) in replaced.cells.iter_mut().zip(&condition.cells).zip(fills) {
        let own = test.steps.strip_prefix(&cell.steps[..]).filter(|_| test.source == cell.source);
        let Some(steps @ [Step::LookUp(table), ..]) = own else { return Err(other()) };
        let is_picked = |value: &Value| apply(steps, value.clone()) != Value::ZERO;
        let picked = Vec::from_iter(table.entries.keys().filter(|key| is_picked(key)));
        match picked[..] {
            [key] if !is_picked(&Value::Unseen) => {
                cell.steps.push(Step::Replace(key.clone(), fill.clone()))
            }
            _ => return Err(other()),
        }
    }
    Ok(replaced)
}

/// `ArgMax` as skl2onnx bins with it: over whether a column is below each edge, and then a 1.
pub(super) fn bin(operator: &Operator, rows: &Rows) -> Result<Rows, Error> {
    let other = || error!(Unsupported, "it is supported only as `KBinsDiscretizer` uses it");
    let takes_first = operator.integer("select_last_index").unwrap_or(0) == 0;
    let (last, tests) = rows.cells.split_last().ok_or_else(other)?;
    let (Some(first), true) = (tests.first(), takes_first && rows.shape.len() == 1) else {
        return Err(other());
    };
    rows.axis(operator.integer("axis").unwrap_or(0))?;
    let at = first.steps.iter().rposition(|step| matches!(step, Step::Bin(_))).ok_or_else(other)?;
    let edge = |test: &Column| match test.steps.strip_prefix(&first.steps[..at])? {
        [Step::Bin(edges), rest @ ..] if test.source == first.source && edges.len() == 1 => {
            let results = [Value::ZERO, Value::ONE, Value::NAN].map(|bin| apply(rest, bin));
            (results == [Value::ONE, Value::ZERO, Value::ZERO]).then_some(edges[0])
        }
        _ => None,
    };
    let edges: Vec<f64> = tests.iter().map(edge).collect::<Option<_>>().ok_or_else(other)?;

    // That 1 is some column times 0, plus 1. So it is NaN where that column is missing or infinite,
    // and `ArgMax` then gives the first bin for the last.
    let mut steps = last.steps.iter().rev().filter(|step| **step != Step::Narrow);
    let is_one =
        [steps.next(), steps.next()] == [Some(&Step::Add(1.0)), Some(&Step::Multiply(0.0))];
    if !is_one || !edges.is_sorted() {
        return Err(other());
    }
    let last_bin = edges.len() as f64;
    let column = Column { source: first.source, steps: first.steps[..at].to_vec() };
    let column =
        column.then(Step::Bin(edges.into())).then(Step::Replace(Value::NAN, last_bin.into()));
    let column = column.guarded(last, [last_bin, 0.0])?;
    let shape = vec![1; usize::from(operator.integer("keepdims") != Some(0))];
    Ok(Rows { element: Element::Integer, shape, cells: vec![column] })
}
