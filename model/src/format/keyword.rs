//! The word that stands for each variant of an enum.

use std::fmt;
use std::str::FromStr;

use crate::date::{Clock, DateOrder, DatePart};
use crate::document::Value;
use crate::prose::{excerpt, listed};
use crate::{Codes, Combine, Error, Json, Kind, Link, Naming, Precision, error};

pub(super) trait Keyword: Copy + PartialEq + 'static {
    const WORDS: &[(Self, &str)];

    fn word(self) -> &'static str {
        let found = Self::WORDS.iter().find(|(variant, _)| *variant == self);
        found.expect("every variant without fields has a word").1
    }

    fn from_word(text: &str) -> Result<Self, Error> {
        let found = Self::WORDS.iter().find(|(_, word)| *word == text);
        found.map(|(variant, _)| *variant).ok_or_else(|| {
            let words = listed(Self::WORDS.iter().map(|(_, word)| word), usize::MAX);
            error!(Model, "{} is not one of {words}", excerpt(text))
        })
    }

    fn read(value: &Value<'_>) -> Result<Self, Error> {
        Self::from_word(value.text()?)
    }

    /// The word, or null for the variant that an absent key means.
    fn unless_default(self) -> Json
    where
        Self: Default,
    {
        (self != Self::default()).then(|| self.word()).into()
    }
}

impl Keyword for Precision {
    const WORDS: &[(Self, &str)] = &[(Self::F32, "f32"), (Self::F64, "f64")];
}

impl Keyword for Combine {
    const WORDS: &[(Self, &str)] =
        &[(Self::Sum, "sum"), (Self::Mean, "mean"), (Self::MeanInLink, "mean_in_link")];
}

impl Keyword for Kind {
    const WORDS: &[(Self, &str)] = &[
        (Self::Numeric, "numeric"),
        (Self::Categorical, "categorical"),
        (Self::Date, "date"),
        (Self::Time, "time"),
    ];
}

impl Keyword for DateOrder {
    const WORDS: &[(Self, &str)] =
        &[(Self::DayFirst, "dmy"), (Self::MonthFirst, "mdy"), (Self::YearFirst, "ymd")];
}

impl Keyword for Clock {
    const WORDS: &[(Self, &str)] = &[(Self::Utc, "utc"), (Self::Local, "local")];
}

impl Keyword for DatePart {
    const WORDS: &[(Self, &str)] = &[
        (Self::Month, "month"),
        (Self::DayOfYear, "day_of_year"),
        (Self::Day, "day"),
        (Self::Weekday, "weekday"),
        (Self::Hour, "hour"),
        (Self::TimeOfDay, "time_of_day"),
    ];
}

impl Keyword for Codes {
    const WORDS: &[(Self, &str)] = &[
        (Self::Listed, "listed"),
        (Self::NonNegative, "non_negative"),
        (Self::AboveMinusOne, "above_minus_one"),
    ];
}

impl Keyword for Naming {
    const WORDS: &[(Self, &str)] = &[
        (Self::Known, "known"),
        (Self::Guessed, "guessed"),
        (Self::Unknown, "unknown"),
        (Self::Partial, "partial"),
    ];
}

impl Keyword for Link {
    const WORDS: &[(Self, &str)] = &[
        (Self::Identity, "identity"),
        (Self::Softmax, "softmax"),
        (Self::Exp, "exp"),
        (Self::ExpM1, "expm1"),
        (Self::Softplus, "softplus"),
        (Self::SignedSquare, "signed_square"),
        (Self::Step, "step"),
        (Self::Sorted, "sorted"),
        (Self::MeanAndVariance, "mean_and_variance"),
    ];
}

/// Lets an option be displayed as its word, and parsed from it.
macro_rules! spelled {
    ($($option:ty),*) => {$(
        impl fmt::Display for $option {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(self.word())
            }
        }

        impl FromStr for $option {
            type Err = Error;

            fn from_str(text: &str) -> Result<Self, Error> {
                Self::from_word(text).map_err(|error| error!(Options, "{error}"))
            }
        }
    )*};
}
spelled!(Precision, DateOrder);
