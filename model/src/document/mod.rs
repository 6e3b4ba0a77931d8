//! JSON and UBJSON documents whose lists of numbers stay unread until they are asked for.
//!
//! `serde_json` cannot serve here: XGBoost writes bare `NaN` and `Infinity` and needs decimals
//! read straight to `f32`, and unoptimised it is several times too slow for a macro.

pub(crate) mod json;
pub(crate) mod numbers;
pub(crate) mod ubjson;

use std::borrow::Cow;
use std::str::FromStr;

use crate::{Error, Json, ensure, error};
use numbers::{Element, Separator};

/// No model file nests nearly this deep. The limit bounds the parsers' recursion.
const MAX_NESTING: usize = 64;

#[derive(Debug)]
pub(crate) enum Value<'a> {
    /// A number, `true`, `false` or `null`, as JSON spells it.
    Word(&'a str),
    Integer(i64),
    Float(f64),
    Text(Cow<'a, str>),
    /// What stands between the brackets of a JSON list of words.
    Words(&'a str),
    /// A UBJSON list of one numeric type.
    Packed(ubjson::Numeric, &'a [u8]),
    List(Vec<Value<'a>>),
    Object(Vec<(Cow<'a, str>, Value<'a>)>),
}

impl<'a> Value<'a> {
    /// The fields of an object; none for any other value.
    pub(crate) fn fields(&self) -> &[(Cow<'a, str>, Self)] {
        if let Self::Object(fields) = self { fields } else { &[] }
    }

    /// The field `key`, unless it is absent or null.
    pub(crate) fn get(&self, key: &str) -> Option<&Self> {
        let (_, value) = self.fields().iter().find(|(name, _)| name == key)?;
        (!matches!(value, Self::Word("null"))).then_some(value)
    }

    pub(crate) fn field(&self, key: &str) -> Result<&Self, Error> {
        self.get(key).ok_or_else(|| error!(Model, "{key} is missing"))
    }

    /// Reads the field `key`, and names it in any error.
    pub(crate) fn read<'s, T>(
        &'s self,
        key: &str,
        read: impl FnOnce(&'s Self) -> Result<T, Error>,
    ) -> Result<T, Error> {
        read(self.field(key)?).map_err(|e| e.at(key))
    }

    /// Like [`Value::read`], with the default for an absent field.
    pub(crate) fn read_or_default<'s, T: Default>(
        &'s self,
        key: &str,
        read: impl FnOnce(&'s Self) -> Result<T, Error>,
    ) -> Result<T, Error> {
        Ok(self.read_optional(key, read)?.unwrap_or_default())
    }

    /// Like [`Value::read`], for a field that may be absent.
    pub(crate) fn read_optional<'s, T>(
        &'s self,
        key: &str,
        read: impl FnOnce(&'s Self) -> Result<T, Error>,
    ) -> Result<Option<T>, Error> {
        self.get(key).map(|_| self.read(key, read)).transpose()
    }

    /// The list `key`, which must have this length. An empty one may be absent.
    pub(crate) fn column<T: Element>(&self, key: &str, length: usize) -> Result<Vec<T>, Error> {
        if length == 0 && self.get(key).is_none() {
            return Ok(Vec::new());
        }
        numbers::sized(key, self.read(key, Self::numbers)?, length)
    }

    /// Like [`Value::column`], with zeros for an absent list.
    pub(crate) fn column_or_zeros<T: Element + Default + Clone>(
        &self,
        key: &str,
        length: usize,
    ) -> Result<Vec<T>, Error> {
        match self.get(key) {
            Some(_) => self.column(key, length),
            None => Ok(vec![T::default(); length]),
        }
    }

    /// Checks that this is an object whose fields are among `known`, with none repeated.
    pub(crate) fn check_keys(&self, known: &[&str]) -> Result<(), Error> {
        ensure!(matches!(self, Self::Object(_)), Model, "expected an object");
        let fields = self.fields();
        for (at, (key, _)) in fields.iter().enumerate() {
            ensure!(known.contains(&key.as_ref()), Model, "unknown field {key:?}");
            ensure!(
                fields[..at].iter().all(|(earlier, _)| earlier != key),
                Model,
                "{key} is repeated"
            );
        }
        Ok(())
    }

    pub(crate) fn text(&self) -> Result<&str, Error> {
        if let Self::Text(text) = self { Ok(text) } else { Err(error!(Model, "expected a string")) }
    }

    pub(crate) fn texts(&self) -> Result<Vec<String>, Error> {
        self.list()?.iter().map(|item| Ok(item.text()?.to_owned())).collect()
    }

    /// A list of strings, lists or objects.
    pub(crate) fn list(&self) -> Result<&[Self], Error> {
        match self {
            Self::List(items) => Ok(items),
            _ => Err(error!(Model, "expected a list of strings, lists or objects")),
        }
    }

    /// A number, which may be spelled in a string.
    pub(crate) fn number<T: Element>(&self) -> Result<T, Error> {
        let number = match self {
            Self::Word(word) => return numbers::parse_one(word),
            Self::Text(text) => return numbers::parse_one(text),
            Self::Integer(integer) => T::from_integer(*integer),
            Self::Float(float) => T::from_float(*float),
            _ => None,
        };
        number.ok_or_else(|| error!(Model, "expected {}", T::EXPECTED))
    }

    pub(crate) fn numbers<T: Element>(&self) -> Result<Vec<T>, Error> {
        match self {
            Self::Words(words) => numbers::parse_list(words, Separator::Comma),
            Self::Packed(numeric, bytes) => {
                each("entry", bytes.chunks_exact(numeric.size()), |x| numeric.decode(x).number())
            }
            Self::List(items) => each("entry", items, Self::number),
            _ => Err(error!(Model, "expected a list of numbers")),
        }
    }

    /// An owned copy of a small part of a document.
    pub(crate) fn json(&self) -> Result<Json, Error> {
        match self {
            Self::Word(word) => json_word(word),
            Self::Integer(integer) => Ok(Json::Integer((*integer).into())),
            Self::Float(float) => Ok((*float).into()),
            Self::Text(text) => Ok(text.as_ref().into()),
            Self::Words(words) => {
                words.split(',').map(|word| json_word(word.trim_ascii())).collect()
            }
            Self::Packed(..) => Ok(self.numbers::<f64>()?.into_iter().collect()),
            Self::List(items) => items.iter().map(Self::json).collect(),
            Self::Object(_) => self.json_fields().map(Json::Object),
        }
    }

    /// An owned copy of an object's fields.
    pub(crate) fn json_fields<T: FromIterator<(String, Json)>>(&self) -> Result<T, Error> {
        ensure!(matches!(self, Self::Object(_)), Model, "expected an object");
        self.fields().iter().map(|(key, value)| Ok((key.to_string(), value.json()?))).collect()
    }
}

fn json_word(word: &str) -> Result<Json, Error> {
    let float = || word.parse().ok().filter(|x: &f64| x.is_finite()).map(Json::Float);
    match word {
        "null" => Ok(Json::Null),
        "true" | "false" => Ok(Json::Bool(word == "true")),
        _ => word
            .parse()
            .ok()
            .map(Json::Integer)
            .or_else(float)
            .ok_or_else(|| error!(Model, "expected a finite number")),
    }
}

impl FromStr for Json {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        json::parse(text)?.json()
    }
}

/// Reads every item, and names the one that fails as `what` and its index.
pub(crate) fn each<I, T>(
    what: &str,
    items: impl IntoIterator<Item = I>,
    mut read: impl FnMut(I) -> Result<T, Error>,
) -> Result<Vec<T>, Error> {
    let mut all = Vec::new();
    for item in items {
        match read(item) {
            Ok(one) => all.push(one),
            Err(error) => return Err(error.at(format_args!("{what} {}", all.len()))),
        }
    }
    Ok(all)
}
