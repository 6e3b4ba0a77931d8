//! What every step of one export shares.

use super::block::{Block, Dtype};
use crate::document::{Value as Document, each};
use crate::import::fold::{Budget, Column, Inputs, Step, Value};
use crate::{Error, Json, error};

pub(super) struct Context {
    pub(super) inputs: Inputs,
    /// The major and minor number of scikit-learn's release.
    pub(super) release: [u32; 2],
    pub(super) file_size: usize,
    pub(super) budget: Budget,
    pub(super) notes: Vec<String>,
    /// Whether a step has computed with raw columns whose type nothing told.
    pub(super) has_assumed_f64: bool,
}

impl Context {
    pub(super) fn spend(&mut self, block: &Block) -> Result<(), Error> {
        self.budget.spend_on(block.columns.iter().map(|(column, _)| column))
    }

    /// The block as one array. Raw columns of unknown type are taken to have the one that the step
    /// was fitted on, where it has kept that.
    pub(super) fn array(&mut self, step: &Document<'_>, block: Block) -> Result<Block, Error> {
        let array = block.into_array();
        match step.read_optional("fitted_dtype", dtype)? {
            Some(fitted) if array.dtype() == Dtype::Unknown => {
                let container = array.container;
                let narrow = |column: Column| column.rounded(fitted.precision());
                Ok(Block::new(array.into_columns().map(narrow), fitted, container))
            }
            _ => Ok(array),
        }
    }

    /// The block as the array of floats that a step computes in.
    pub(super) fn floats(&mut self, step: &Document<'_>, block: Block) -> Result<Block, Error> {
        let array = self.array(step, block)?;
        self.has_assumed_f64 |= array.dtype() == Dtype::Unknown;
        let dtype = if array.dtype() == Dtype::F32 { Dtype::F32 } else { Dtype::F64 };
        let container = array.container;
        Ok(Block::new(array.into_columns(), dtype, container))
    }
}

impl Block {
    /// Applies an operation with a number for each column, and rounds to the column's type.
    pub(super) fn compute(self, operation: impl Fn(f64) -> Step, operands: &[f64]) -> Self {
        self.map(|column, at, dtype| {
            column.then(operation(operands[at])).rounded(dtype.precision())
        })
    }
}

pub(super) fn dtype(name: &Document<'_>) -> Result<Dtype, Error> {
    Dtype::named(name.text()?)
}

/// Python values: text, numbers, truths and `None`, with `{"number": "nan"}` for what JSON lacks.
pub(super) fn values(list: &Document<'_>) -> Result<Vec<Value>, Error> {
    each("entry", list.json()?.items(), |item| match item {
        Json::Null => Ok(Value::Null),
        Json::Bool(truth) => Ok(f64::from(*truth).into()),
        Json::Text(text) => Ok(text.as_str().into()),
        Json::Object(fields) => match &fields[..] {
            [(key, Json::Text(text))] if key == "number" => text.parse::<f64>().ok(),
            _ => None,
        }
        .map(Value::from)
        .ok_or_else(|| error!(Model, "expected a number")),
        _ => item.as_f64().map(Value::from).ok_or_else(|| error!(Model, "expected a value")),
    })
}
