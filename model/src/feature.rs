//! A model's inputs.

use serde::{Deserialize, Serialize};

use crate::Precision;
use crate::format::number;
use crate::limits::MAX_CATEGORIES;

/// One input column.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Feature {
    /// The column's name, unique within the model.
    pub name: String,
    /// Whether it holds numbers or categories.
    pub kind: Kind,
    /// Category names; a name's position is its code. Empty when only the codes are known.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub categories: Vec<String>,
    /// How an input becomes a category code.
    #[serde(default, skip_serializing_if = "Codes::is_listed")]
    pub codes: Codes,
    /// The least and greatest training value, where known.
    #[serde(default, with = "number::range", skip_serializing_if = "Option::is_none")]
    pub range: Option<[f64; 2]>,
    /// Whether training saw a missing value, or may have.
    #[serde(default)]
    pub has_missing: bool,
    /// Whether every training value was a whole number, where known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub whole_numbers: Option<bool>,
}

/// What a [`Feature`] holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// Numbers.
    Numeric,
    /// Category codes.
    Categorical,
}

/// Which inputs count as category codes. Fractions are truncated, and NaN is always missing.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Codes {
    /// From zero up to the number of named categories. Any other input is missing.
    #[default]
    Listed,
    /// From zero up, as in XGBoost. A negative input is in no set.
    NonNegative,
    /// Above -1, as in LightGBM, so -0.5 is code 0. A lower input is in no set.
    AboveMinusOne,
}

impl Codes {
    fn is_listed(&self) -> bool {
        *self == Self::Listed
    }
}

impl Feature {
    /// A numeric feature of which nothing else is known.
    pub fn numeric(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            kind: Kind::Numeric,
            categories: Vec::new(),
            codes: Codes::Listed,
            range: None,
            has_missing: false,
            whole_numbers: None,
        }
    }

    /// A categorical feature whose unseen categories follow the missing route.
    pub fn categorical(name: impl Into<String>, categories: Vec<String>) -> Self {
        Self { kind: Kind::Categorical, categories, ..Self::numeric(name) }
    }

    /// Whether `x` lies outside the training range, where a tree's prediction stays flat. Both
    /// are rounded to the model's input `precision`. A missing value is never outside, and nothing
    /// is when the range is not known.
    pub fn is_outside_range(&self, x: f64, precision: Precision) -> bool {
        let x = precision.round(x);
        self.range.is_some_and(|[low, high]| x < precision.round(low) || x > precision.round(high))
    }

    /// The category code of an input, or `None` when it counts as missing.
    /// An input that is present but can be in no set has the code `u32::MAX`.
    pub fn code(&self, x: f64) -> Option<u32> {
        let is_code = match self.codes {
            Codes::Listed => {
                return (0.0..self.categories.len() as f64).contains(&x).then_some(x as u32);
            }
            _ if x.is_nan() => return None,
            Codes::NonNegative => x >= 0.0,
            Codes::AboveMinusOne => x > -1.0,
        };
        Some(if is_code && x < MAX_CATEGORIES as f64 { x as u32 } else { u32::MAX })
    }
}
