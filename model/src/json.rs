//! A small JSON value, for the parts of a model that have no fixed shape.

use std::fmt;

/// A JSON value. It displays as compact JSON, and parses from JSON text.
#[derive(Debug, Clone, Default, PartialEq)]
pub enum Json {
    /// `null`.
    #[default]
    Null,
    /// `true` or `false`.
    Bool(bool),
    /// A number without a fraction or an exponent.
    Integer(i128),
    /// Any other number. It is finite.
    Float(f64),
    /// A string.
    Text(String),
    /// An array.
    List(Vec<Json>),
    /// An object, with its fields in order.
    Object(Vec<(String, Json)>),
}

impl Json {
    /// An object of those fields that are not null.
    pub fn object(fields: impl IntoIterator<Item = (impl Into<String>, Self)>) -> Self {
        let set = fields.into_iter().filter(|(_, value)| *value != Self::Null);
        Self::Object(set.map(|(key, value)| (key.into(), value)).collect())
    }

    /// The text of a string.
    pub fn as_str(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    /// The value of a number.
    pub fn as_f64(&self) -> Option<f64> {
        match *self {
            Self::Integer(integer) => Some(integer as f64),
            Self::Float(float) => Some(float),
            _ => None,
        }
    }

    /// The items of an array; none for any other value.
    pub fn items(&self) -> &[Self] {
        if let Self::List(items) = self { items } else { &[] }
    }

    /// The fields of an object; none for any other value.
    pub fn fields(&self) -> &[(String, Self)] {
        if let Self::Object(fields) = self { fields } else { &[] }
    }

    /// A string's text without quotes, or any other value as JSON.
    pub fn plain(&self) -> String {
        self.as_str().map_or_else(|| self.to_string(), str::to_owned)
    }
}

impl fmt::Display for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let comma = |at| if at == 0 { "" } else { "," };
        match self {
            Self::Null => f.write_str("null"),
            Self::Bool(truth) => write!(f, "{truth}"),
            Self::Integer(integer) => write!(f, "{integer}"),
            Self::Float(float) => f.write_str(zmij::Buffer::new().format(*float)),
            Self::Text(text) => write_string(f, text),
            Self::List(items) => {
                f.write_str("[")?;
                for (at, item) in items.iter().enumerate() {
                    write!(f, "{}{item}", comma(at))?;
                }
                f.write_str("]")
            }
            Self::Object(fields) => {
                f.write_str("{")?;
                for (at, (key, value)) in fields.iter().enumerate() {
                    f.write_str(comma(at))?;
                    write_string(f, key)?;
                    write!(f, ":{value}")?;
                }
                f.write_str("}")
            }
        }
    }
}

fn write_string(f: &mut fmt::Formatter<'_>, text: &str) -> fmt::Result {
    f.write_str("\"")?;
    for c in text.chars() {
        match c {
            '"' | '\\' | '\n' | '\r' | '\t' => write!(f, "{}", c.escape_default())?,
            ..' ' => write!(f, "\\u{:04x}", u32::from(c))?,
            _ => fmt::Write::write_char(f, c)?,
        }
    }
    f.write_str("\"")
}

macro_rules! json_from {
    ($($source:ty => $make:expr),* $(,)?) => {$(
        impl From<$source> for Json {
            fn from(value: $source) -> Self {
                $make(value)
            }
        }
    )*};
}

json_from! {
    bool => Json::Bool,
    u32 => |n: u32| Json::Integer(n.into()),
    u64 => |n: u64| Json::Integer(n.into()),
    usize => |n: usize| Json::Integer(n as i128),
    f64 => |x: f64| if x.is_finite() { Json::Float(x) } else { Json::Null },
    String => Json::Text,
    &str => |text: &str| Json::Text(text.to_owned()),
    &String => |text: &String| Json::Text(text.clone()),
}

impl<T: Into<Self>> From<Option<T>> for Json {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

impl<T: Into<Self>> FromIterator<T> for Json {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self::List(items.into_iter().map(Into::into).collect())
    }
}
