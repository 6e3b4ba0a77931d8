//! Universal Binary JSON, which XGBoost saves by default.

use std::borrow::Cow;

use super::{MAX_NESTING, Value};
use crate::{Error, ensure, error};

/// A big-endian number type.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Numeric {
    Signed(u8),
    Byte,
    F32,
    F64,
}

impl Numeric {
    fn of(marker: u8) -> Result<Self, Error> {
        Ok(match marker {
            b'i' => Self::Signed(1),
            b'I' => Self::Signed(2),
            b'l' => Self::Signed(4),
            b'L' => Self::Signed(8),
            b'U' => Self::Byte,
            b'd' => Self::F32,
            b'D' => Self::F64,
            _ => return Err(error!(Model, "unexpected type marker {marker:#04x}")),
        })
    }

    pub(super) fn size(self) -> usize {
        match self {
            Self::Signed(size) => size as usize,
            Self::Byte => 1,
            Self::F32 => 4,
            Self::F64 => 8,
        }
    }

    /// The number in `bytes`, which are [`Numeric::size`] long.
    pub(super) fn decode(self, mut bytes: &[u8]) -> Value<'static> {
        let mut bits = 0;
        while let [byte, rest @ ..] = bytes {
            bits = bits << 8 | *byte as u64;
            bytes = rest;
        }
        match self {
            Self::Signed(size) => {
                let unused = 64 - 8 * size;
                Value::Integer((bits << unused) as i64 >> unused)
            }
            Self::Byte => Value::Integer(bits as i64),
            Self::F32 => Value::Float(f32::from_bits(bits as u32) as f64),
            Self::F64 => Value::Float(f64::from_bits(bits)),
        }
    }
}

pub(crate) fn parse(bytes: &[u8]) -> Result<Value<'_>, Error> {
    let mut parser = Parser { rest: bytes };
    let value = parser.value(0).and_then(|value| {
        ensure!(parser.rest.trim_ascii().is_empty(), Model, "expected the end of the file");
        Ok(value)
    });
    value.map_err(|e| e.at(format_args!("byte {}", bytes.len() - parser.rest.len())))
}

struct Parser<'a> {
    rest: &'a [u8],
}

impl<'a> Parser<'a> {
    fn value(&mut self, nesting: usize) -> Result<Value<'a>, Error> {
        ensure!(nesting <= MAX_NESTING, Limit, "expected at most {MAX_NESTING} levels of nesting");
        match self.marker()? {
            b'Z' => Ok(Value::Word("null")),
            b'T' => Ok(Value::Word("true")),
            b'F' => Ok(Value::Word("false")),
            b'S' => self.string().map(Value::Text),
            b'[' => self.list(nesting + 1),
            b'{' => {
                let mut fields = Vec::new();
                while !self.take(b'}') {
                    fields.push((self.string()?, self.value(nesting + 1)?));
                }
                Ok(Value::Object(fields))
            }
            marker => self.number(marker),
        }
    }

    fn list(&mut self, nesting: usize) -> Result<Value<'a>, Error> {
        if self.take(b'$') {
            let numeric = Numeric::of(self.marker()?)?;
            ensure!(self.marker()? == b'#', Model, "a typed list lacks its length");
            let size = self.length()?.saturating_mul(numeric.size());
            return Ok(Value::Packed(numeric, self.bytes(size)?));
        }
        // A stated length reserves nothing, since the file may not hold that many items.
        let length = if self.take(b'#') { Some(self.length()?) } else { None };
        let mut items = Vec::new();
        while length.map_or_else(|| !self.take(b']'), |length| items.len() < length) {
            items.push(self.value(nesting)?);
        }
        Ok(Value::List(items))
    }

    fn string(&mut self) -> Result<Cow<'a, str>, Error> {
        let length = self.length()?;
        str::from_utf8(self.bytes(length)?)
            .map(Cow::Borrowed)
            .map_err(|e| Error::caused_by(crate::ErrorKind::Model, e))
    }

    fn length(&mut self) -> Result<usize, Error> {
        let marker = self.marker()?;
        self.number(marker)?.number().map_err(|e| e.at("length"))
    }

    fn number(&mut self, marker: u8) -> Result<Value<'a>, Error> {
        let numeric = Numeric::of(marker)?;
        Ok(numeric.decode(self.bytes(numeric.size())?))
    }

    fn marker(&mut self) -> Result<u8, Error> {
        Ok(self.bytes(1)?[0])
    }

    fn take(&mut self, marker: u8) -> bool {
        self.rest.strip_prefix(&[marker]).map(|rest| self.rest = rest).is_some()
    }

    fn bytes(&mut self, count: usize) -> Result<&'a [u8], Error> {
        self.rest.split_off(..count).ok_or_else(|| error!(Model, "the file is cut short"))
    }
}
