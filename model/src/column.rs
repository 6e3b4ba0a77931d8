//! One named column to train on, as the table reader gives it and the trainer takes it.

use std::collections::BTreeSet;

use crate::{Feature, Kind};

/// The category code of a missing value.
pub const MISSING_CODE: u32 = u32::MAX;

/// One named column of a table.
#[derive(Debug, Clone, PartialEq)]
pub struct Column {
    /// The name that the model will know it by.
    pub name: String,
    /// One value for each row.
    pub values: Values,
}

/// The contents of a [`Column`].
#[derive(Debug, Clone, PartialEq)]
pub enum Values {
    /// Numbers, with NaN for a missing one.
    Numbers(Vec<f64>),
    /// Categories, or the classes of a target.
    Categories {
        /// Each row's position in `names`, or [`MISSING_CODE`].
        codes: Vec<u32>,
        /// The distinct names.
        names: Vec<String>,
    },
    /// Dates, as [seconds since 1970](crate::date), with NaN for a missing one.
    Dates(Vec<f64>),
    /// Times of day, as seconds since midnight, with NaN for a missing one.
    Times(Vec<f64>),
}

impl Column {
    /// A column of numbers, with NaN for a missing one.
    pub fn numbers<T: Copy + Into<f64>>(name: impl Into<String>, numbers: &[T]) -> Self {
        let values = Values::Numbers(numbers.iter().map(|&x| x.into()).collect());
        Self { name: name.into(), values }
    }

    /// A column of categories or classes, from each row's position in `names`.
    pub fn categories(name: impl Into<String>, codes: Vec<u32>, names: Vec<String>) -> Self {
        Self { name: name.into(), values: Values::Categories { codes, names } }
    }

    /// A column of categories or classes, from each row's label. Codes follow the labels' order.
    pub fn labels<T: Ord + ToString>(name: impl Into<String>, labels: &[T]) -> Self {
        let distinct = Vec::from_iter(labels.iter().collect::<BTreeSet<_>>());
        let code = |label| distinct.partition_point(|&other| other < label) as u32;
        let names = distinct.iter().map(|label| label.to_string()).collect();
        Self::categories(name, labels.iter().map(code).collect(), names)
    }

    /// A column of dates, from their [seconds since 1970](crate::date), with NaN for a missing one.
    /// A model of it can test the month, the weekday, the hour and so on.
    pub fn dates(name: impl Into<String>, seconds: &[f64]) -> Self {
        Self { name: name.into(), values: Values::Dates(seconds.to_vec()) }
    }

    /// A column of times of day, from their seconds since midnight, with NaN for a missing one.
    pub fn times(name: impl Into<String>, seconds: &[f64]) -> Self {
        Self { name: name.into(), values: Values::Times(seconds.to_vec()) }
    }

    /// The kind of feature that it makes.
    pub fn kind(&self) -> Kind {
        match self.values {
            Values::Numbers(_) => Kind::Numeric,
            Values::Categories { .. } => Kind::Categorical,
            Values::Dates(_) => Kind::Date,
            Values::Times(_) => Kind::Time,
        }
    }

    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        match &self.values {
            Values::Numbers(all) | Values::Dates(all) | Values::Times(all) => all.len(),
            Values::Categories { codes, .. } => codes.len(),
        }
    }

    /// A row's value as a model takes it: a number or a category's code, with NaN for missing.
    #[inline]
    pub fn get(&self, row: usize) -> f64 {
        match &self.values {
            Values::Numbers(all) | Values::Dates(all) | Values::Times(all) => all[row],
            Values::Categories { codes, .. } if codes[row] == MISSING_CODE => f64::NAN,
            Values::Categories { codes, .. } => f64::from(codes[row]),
        }
    }

    /// The category names, or `None` for any other column.
    #[inline]
    pub fn names(&self) -> Option<&[String]> {
        match &self.values {
            Values::Categories { names, .. } => Some(names),
            _ => None,
        }
    }

    /// The column as a model's input.
    pub fn to_feature(&self) -> Feature {
        match &self.values {
            Values::Numbers(all) | Values::Dates(all) | Values::Times(all) => {
                Feature { kind: self.kind(), ..describe_numbers(&self.name, all) }
            }
            Values::Categories { codes, names } => Feature {
                has_missing: codes.contains(&MISSING_CODE),
                ..Feature::categorical(&self.name, names.clone())
            },
        }
    }
}

/// The least and greatest of the numbers that are not NaN; reversed infinities if there are none.
pub fn range(numbers: &[f64]) -> [f64; 2] {
    let (mut lows, mut highs) = ([f64::INFINITY; 4], [f64::NEG_INFINITY; 4]);
    let mut take = |four: &[f64]| {
        for ((low, high), &x) in lows.iter_mut().zip(&mut highs).zip(four) {
            *low = if x < *low { x } else { *low };
            *high = if x > *high { x } else { *high };
        }
    };
    let (fours, rest) = numbers.as_chunks::<4>();
    fours.iter().for_each(|four| take(four));
    take(rest);
    // Adding zero leaves no doubt about the sign of one.
    [
        lows.into_iter().fold(f64::INFINITY, f64::min) + 0.0,
        highs.into_iter().fold(f64::NEG_INFINITY, f64::max) + 0.0,
    ]
}

fn describe_numbers(name: &str, numbers: &[f64]) -> Feature {
    let [low, high] = range(numbers);
    let has_missing = numbers.iter().fold(false, |any, x| any | x.is_nan());
    let is_whole = |&x: &f64| x.is_nan() || x as i64 as f64 == x || x.fract() == 0.0;
    Feature {
        range: (low <= high).then_some([low, high]),
        has_missing,
        whole_numbers: Some(numbers.iter().all(is_whole)),
        ..Feature::numeric(name)
    }
}
