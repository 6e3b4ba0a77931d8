//! Tensors that the file spells out.

use super::proto;
use crate::import::fold::Value;
use crate::{Error, Precision, ensure, error};

/// The type of a tensor's elements.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Element {
    Float(Precision),
    Integer,
    Truth,
    Text,
}

// ONNX's numbers for its types.
const FLOAT: i64 = 1;
const UINT8: i64 = 2;
const INT32: i64 = 6;
pub(super) const INT64: i64 = 7;
const STRING: i64 = 8;
const BOOL: i64 = 9;
const DOUBLE: i64 = 11;

impl Element {
    pub(super) fn numbered(code: i64) -> Result<Self, Error> {
        Ok(match code {
            FLOAT => Self::Float(Precision::F32),
            DOUBLE => Self::Float(Precision::F64),
            UINT8 | INT32 | INT64 => Self::Integer,
            BOOL => Self::Truth,
            STRING => Self::Text,
            _ => return Err(error!(Unsupported, "ONNX's element type {code} is not supported")),
        })
    }
}

#[derive(Debug, Clone)]
pub(super) struct Constant {
    pub(super) element: Element,
    pub(super) dims: Vec<i64>,
    pub(super) values: Vec<Value>,
}

impl Constant {
    pub(super) fn list(element: Element, values: Vec<Value>) -> Self {
        Self { element, dims: vec![values.len() as i64], values }
    }

    pub(super) fn read(tensor: &proto::Tensor) -> Result<Self, Error> {
        let is_inside = tensor.data_location == 0;
        ensure!(is_inside, Unsupported, "its data is in another file; save the model as one file");
        let raw = &tensor.raw_data[..];
        let values: Vec<Value> = match tensor.data_type {
            STRING => tensor.string_data.iter().map(|text| text.as_str().into()).collect(),
            FLOAT => stored(&tensor.float_data, raw, f32::from_le_bytes).map(number).collect(),
            DOUBLE => stored(&tensor.double_data, raw, f64::from_le_bytes).map(number).collect(),
            INT64 => stored(&tensor.int64_data, raw, i64::from_le_bytes).map(integer).collect(),
            INT32 => stored(&tensor.int32_data, raw, i32::from_le_bytes).map(number).collect(),
            _ => stored(&tensor.int32_data, raw, |[byte]| byte.into()).map(number).collect(),
        };
        let element = Element::numbered(tensor.data_type)?;
        let size = tensor.dims.iter().try_fold(1_i64, |size, &dim| size.checked_mul(dim));
        let count = values.len();
        ensure!(size == Some(count as i64), Model, "its shape does not fit its {count} values");
        Ok(Self { element, dims: tensor.dims.clone(), values })
    }

    pub(super) fn numbers(&self) -> Result<Vec<f64>, Error> {
        let number = |value: &Value| match value {
            Value::Number(x) => Ok(*x),
            _ => Err(error!(Model, "expected numbers, not text")),
        };
        self.values.iter().map(number).collect()
    }

    pub(super) fn integers(&self) -> Result<Vec<i64>, Error> {
        ensure!(self.element == Element::Integer, Model, "expected whole numbers");
        Ok(self.numbers()?.into_iter().map(|x| x as i64).collect())
    }

    pub(super) fn scalar(&self) -> Result<f64, Error> {
        match self.numbers()?[..] {
            [x] => Ok(x),
            _ => Err(error!(Unsupported, "only one number is supported here")),
        }
    }
}

/// A tensor keeps its numbers either in a list of their type or as little-endian bytes.
fn stored<'a, T: Copy, const N: usize>(
    listed: &'a [T],
    raw: &'a [u8],
    decode: impl Fn([u8; N]) -> T + 'a,
) -> impl Iterator<Item = T> + 'a {
    listed.iter().copied().chain(raw.as_chunks().0.iter().copied().map(decode))
}

pub(super) fn number(x: impl Into<f64>) -> Value {
    Value::Number(x.into())
}

pub(super) fn integer(x: i64) -> Value {
    Value::Number(x as f64)
}
