//! A model's inputs.

use crate::date::{self, Clock, DateOrder};
use crate::limits::MAX_CATEGORIES;
use crate::text::Match;
use crate::{Blur, Kind, Precision};

/// The input for a category that training never saw. It is a NaN, so every split takes it as
/// missing, but its own payload puts it outside the training range. As an `f32` it is `0x7fc00001`.
pub const UNSEEN: f64 = f64::from_bits(0x7ff8_0000_2000_0000);

/// One input column.
#[derive(Debug, Clone, PartialEq)]
pub struct Feature {
    /// The column's name, unique within the model.
    pub name: String,
    /// Whether it holds numbers, categories, dates or times.
    pub kind: Kind,
    /// Category names; a name's position is its code. Empty when only the codes are known.
    pub categories: Vec<String>,
    /// For a feature whose library knows a category by the [hash](crate::text::category_hash) of
    /// its text, as CatBoost does: the hashes of the categories that have no name, ascending.
    /// Their codes follow those of the names.
    pub hashes: Option<Vec<u32>>,
    /// How an input becomes a category code.
    pub codes: Codes,
    /// How far the category names can be trusted.
    pub naming: Naming,
    /// The code for a text that names no category, where the source library tells that from a
    /// missing value. Without one, such a text is missing.
    pub unseen_code: Option<u32>,
    /// Inputs that stand for a missing value, as NaN does, such as -999.
    pub missing_values: Vec<f64>,
    /// The least and greatest training value, where known.
    pub range: Option<[f64; 2]>,
    /// Whether training saw a missing value, or may have.
    pub has_missing: bool,
    /// Whether every training value was a whole number, where known.
    pub whole_numbers: Option<bool>,
    /// How the training table wrote a date such as `04/03/2021`, if it had any.
    pub date_order: Option<DateOrder>,
    /// The clock of a date or time, if the training table's offsets from UTC showed it.
    pub clock: Option<Clock>,
    /// The noise in its thresholds, if they were folded through a step such as a scaler.
    pub blur: Option<Blur>,
}

/// Which inputs count as category codes. Fractions are truncated, and NaN is always missing.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Codes {
    /// From zero up to the number of categories. Any other input is missing.
    #[default]
    Listed,
    /// From zero up, as in XGBoost. A negative input is in no set.
    NonNegative,
    /// Above -1, as in LightGBM, so -0.5 is code 0. A lower input is in no set.
    AboveMinusOne,
}

/// How far a feature's category names can be trusted. Some libraries' files leave them out.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Naming {
    /// The names are right or, if there are none, a table's cells hold the numbers or codes.
    #[default]
    Known,
    /// The importer worked out which names are this feature's, and a table's cells may disprove it.
    Guessed,
    /// The feature may have had names that the file does not hold, so a cell could be a name or a
    /// code. Codes can be predicted from, but a table cannot be read.
    Unknown,
    /// Training may have seen further categories, which the model takes as it does unseen ones.
    Partial,
}

impl Feature {
    /// A numeric feature of which nothing else is known.
    pub fn numeric(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            kind: Kind::Numeric,
            categories: Vec::new(),
            hashes: None,
            codes: Codes::Listed,
            naming: Naming::Known,
            unseen_code: None,
            missing_values: Vec::new(),
            range: None,
            has_missing: false,
            whole_numbers: None,
            date_order: None,
            clock: None,
            blur: None,
        }
    }

    /// A categorical feature whose unseen categories follow the missing route.
    pub fn categorical(name: impl Into<String>, categories: Vec<String>) -> Self {
        Self { kind: Kind::Categorical, categories, ..Self::numeric(name) }
    }

    /// A date of which nothing else is known.
    pub fn date(name: impl Into<String>) -> Self {
        Self { kind: Kind::Date, ..Self::numeric(name) }
    }

    /// The number of categories that are known, by name or by hash.
    #[inline]
    pub fn n_categories(&self) -> usize {
        self.categories.len() + self.unnamed().len()
    }

    /// The [hashes](Feature::hashes) of the categories that have no name.
    #[inline]
    pub fn unnamed(&self) -> &[u32] {
        self.hashes.as_deref().unwrap_or_default()
    }

    /// What to call a category: its name or, when it has none, `#` and its hash, or its code.
    pub fn label(&self, code: u32) -> String {
        let hash = || self.unnamed().get(code as usize - self.categories.len());
        let unnamed = || hash().map_or_else(|| code.to_string(), |hash| format!("#{hash:08x}"));
        self.categories.get(code as usize).cloned().unwrap_or_else(unnamed)
    }

    /// The [label](Feature::label) of each category that is known.
    pub fn labels(&self) -> Vec<String> {
        (0..self.n_categories() as u32).map(|code| self.label(code)).collect()
    }

    /// Whether its values are texts, to which a [vocabulary](crate::ModelParts::vocabulary) gives
    /// codes.
    pub fn takes_text(&self) -> bool {
        !self.categories.is_empty() || self.hashes.is_some()
    }

    /// An input as splits see it: rounded to the model's input `precision`, and NaN if it is then
    /// one of the [missing values](Feature::missing_values).
    #[inline]
    pub fn input(&self, x: f64, precision: Precision) -> f64 {
        let x = precision.round(x);
        let is_missing = self.missing_values.iter().any(|&missing| precision.round(missing) == x);
        if is_missing { f64::NAN } else { x }
    }

    /// The input for a text that its [vocabulary](crate::ModelParts::vocabulary) has looked up.
    pub fn input_for(&self, text: Match) -> f64 {
        let unseen = if self.naming == Naming::Partial { f64::NAN } else { UNSEEN };
        match text {
            Match::Exact(code) | Match::Respelled(code) => code.into(),
            Match::Missing => f64::NAN,
            Match::Unseen => self.unseen_code.map_or(unseen, f64::from),
        }
    }

    /// The least and greatest input that training can have seen: the recorded range, or else the
    /// codes of the categories. A date's runs on to the year 9999, since a model is made to be used
    /// after its training.
    pub fn training_range(&self) -> Option<[f64; 2]> {
        match self.range {
            Some([first, _]) if self.kind == Kind::Date => Some([first, date::RANGE[1]]),
            range => range.or_else(|| Some([0.0, self.n_categories().checked_sub(1)? as f64])),
        }
    }

    /// Whether `x` is [`UNSEEN`] or lies outside the training range, where a tree's prediction stays
    /// flat. Both are rounded to the model's input `precision`. A missing value is never outside.
    pub fn is_outside_range(&self, x: f64, precision: Precision) -> bool {
        let input = self.input(x, precision);
        let is_beyond =
            |[low, high]: [f64; 2]| input < precision.round(low) || input > precision.round(high);
        x.to_bits() == UNSEEN.to_bits() || self.training_range().is_some_and(is_beyond)
    }

    /// The category code of an input, or `None` when it counts as missing.
    /// An input that is present but can be in no set has the code `u32::MAX`.
    pub fn code(&self, x: f64) -> Option<u32> {
        let is_code = match self.codes {
            Codes::Listed => {
                return (0.0..self.n_categories() as f64).contains(&x).then_some(x as u32);
            }
            _ if x.is_nan() => return None,
            Codes::NonNegative => x >= 0.0,
            Codes::AboveMinusOne => x > -1.0,
        };
        Some(if is_code && x < MAX_CATEGORIES as f64 { x as u32 } else { u32::MAX })
    }
}
