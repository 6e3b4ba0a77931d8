//! One raw column with all that reads it, and what kind of feature that makes it.

use std::collections::HashMap;

use super::categories::Categories;
use super::column::apply;
use super::inputs::Source;
use super::numbers::{self, Numbers};
use super::tested::{Rewrites, Tested};
use super::{Column, Step, Value};
use crate::import::signature::label_value;
use crate::prose::excerpt;
use crate::text::category_hash;
use crate::{Error, Feature, Kind, Naming, Precision, Split, error};

pub(super) struct Raw<'a> {
    source: Source,
    readers: Vec<Tested<'a>>,
    /// What the last step rounds its inputs to.
    precision: Precision,
    /// Whether the column goes straight to the last step, whose own feature then says all about it.
    is_untouched: bool,
    categories: Option<Categories>,
}

impl<'a> Raw<'a> {
    pub(super) fn new(
        mut source: Source,
        mut readers: Vec<Tested<'a>>,
        precision: Precision,
        positional: bool,
    ) -> Self {
        // Members that were fitted on other rows read a date alike, whatever dates they saw.
        let unnamed = |tested: &Tested<'_>| {
            let mut feature = Feature { name: String::new(), ..tested.feature.clone() };
            if feature.kind.is_date_or_time() {
                (feature.range, feature.has_missing) = (None, true);
            }
            feature
        };
        // In an array, a number that names a category would pass for a code.
        let misleads = |tested: &Tested<'_>| {
            let numbers = tested.feature.categories.iter().map(|name| label_value(name));
            positional
                && tested.feature.hashes.is_none()
                && numbers.clone().all(|x| x.is_some())
                && numbers.zip(0..).any(|(x, code)| x != Some(f64::from(code)))
        };
        let is_untouched = readers.first().is_some_and(|first| !misleads(first))
            && readers.iter().all(|tested| tested.column.is_raw())
            && readers[1..].iter().all(|tested| unnamed(tested) == unnamed(&readers[0]));
        readers.iter_mut().for_each(|tested| enter_last_step(&mut source, tested, precision));
        let categories = Categories::of(&mut source, &readers);
        Self { source, readers, precision, is_untouched, categories }
    }

    pub(super) fn is_untouched(&self) -> bool {
        self.is_untouched
    }

    /// Adds a split of one reader, which is at this position among all the model's.
    pub(super) fn add_split(&mut self, reader: usize, at: usize, split: &'a Split) {
        self.readers[reader].splits.push((at, split));
    }

    /// Whether some split tells apart two inputs that round to the same `f32`.
    pub(super) fn needs_f64(&self) -> bool {
        if self.is_untouched {
            return self.precision == Precision::F64;
        }
        let mut tested = self.readers.iter().filter(|tested| !tested.splits.is_empty());
        self.categories.is_none() && tested.any(|tested| numbers::needs_f64(&tested.column.steps))
    }

    /// Rewrites the splits for inputs of this precision, and gives the feature that they then test.
    pub(super) fn fold(
        mut self,
        index: usize,
        precision: Precision,
        rewrites: &mut Rewrites,
    ) -> Result<Feature, Error> {
        let own = self.readers.first().map(|tested| tested.feature).filter(|_| self.is_untouched);
        let feature = match (own, &self.categories) {
            (Some(own), _) if own.kind != Kind::Numeric || precision == self.precision => {
                for &(at, split) in self.readers.iter().flat_map(|tested| &tested.splits) {
                    rewrites.keep(at, index, split);
                }
                let ranges = self.readers.iter().filter_map(|tested| tested.feature.range);
                let range = ranges.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]);
                Ok(Feature { range, ..own.clone() })
            }
            _ if self.readers.iter().any(|tested| tested.feature.kind.is_date_or_time()) => {
                Err(error!(Unsupported, "the estimators do not all read its dates in one way"))
            }
            _ if self.readers.iter().any(|tested| {
                tested.feature.naming == Naming::Unknown
                    && tested.column.steps.iter().all(|step| *step == Step::Narrow)
            }) =>
            {
                Err(error!(
                    Unsupported,
                    "the last step's file does not name its categories; put an OrdinalEncoder before it"
                ))
            }
            (_, Some(categories)) => categories.fold(&self.source, index, &self.readers, rewrites),
            (_, None) => Numbers { index, precision }.fold(&mut self.readers, rewrites),
        };
        let name = self.source.name;
        let feature = feature.map_err(|e| e.at(format_args!("column {}", excerpt(&name))))?;
        let has_missing =
            own.is_none() || self.readers.iter().any(|tested| tested.feature.has_missing);
        Ok(Feature { name, has_missing, ..feature })
    }
}

/// Adds what the last step itself does to a column before any split.
fn enter_last_step(source: &mut Source, tested: &mut Tested<'_>, precision: Precision) {
    let (column, feature) = (&mut tested.column, tested.feature);
    if feature.hashes.is_some() {
        let table = hashed_table(source, column, feature);
        column.steps.push(table);
    } else if !feature.categories.is_empty() {
        // The last step's file keeps only the names, which may have been those of numbers.
        let names = feature.categories.iter();
        let texts = Vec::from_iter(names.clone().map(|name| Value::from(&**name)));
        let numbers: Option<Vec<_>> = names.map(|name| as_number(name)).collect();
        let is_filled_with_text = matches!(apply(&column.steps, Value::NAN), Value::Text(_));
        source.declare(column, numbers.as_ref().filter(|_| !is_filled_with_text).unwrap_or(&texts));

        let codes = || (0_u32..).map(|code| Value::from(f64::from(code)));
        let named =
            texts.into_iter().zip(codes()).chain(numbers.into_iter().flatten().zip(codes()));
        let gaps = [Value::NAN, Value::Null, Value::Absent].map(|gap| (gap, Value::NAN));
        let unseen = feature.unseen_code.map_or(f64::NAN, f64::from);
        column.steps.push(Step::look_up(named.chain(gaps), unseen.into()));
    }
    *column = column.clone().rounded(precision);
    let marks = feature.missing_values.iter().map(|&mark| precision.round(mark));
    column.steps.extend(marks.map(|mark| Step::Replace(mark.into(), Value::NAN)));
}

/// CatBoost takes a category by the hash of its text, and a whole number by that of its digits.
fn hashed_table(source: &mut Source, column: &Column, feature: &Feature) -> Step {
    let names = feature.categories.iter().map(|name| (Value::from(&**name), category_hash(name)));
    let known = Vec::from_iter(
        names.chain(feature.unnamed().iter().map(|&hash| (Value::Hashed(hash), hash))),
    );
    source.declare(column, &Vec::from_iter(known.iter().map(|(value, _)| value.clone())));

    let codes: HashMap<u32, u32> = known.iter().map(|(_, hash)| *hash).zip(0..).collect();
    let made = column.results().into_iter().filter_map(|value| {
        let hash = match &value {
            Value::Text(text) => category_hash(text),
            _ => category_hash(&value.number()?.to_string()),
        };
        Some((value, hash))
    });
    let entries = known.iter().cloned().chain(made);
    let entries =
        entries.filter_map(|(value, hash)| Some((value, f64::from(*codes.get(&hash)?).into())));
    let gaps = [Value::NAN, Value::Null].map(|gap| (gap, Value::NAN));
    Step::look_up(entries.chain(gaps), feature.unseen_code.map_or(f64::NAN, f64::from).into())
}

/// The number that Python would print as this name. `007` is text.
fn as_number(name: &str) -> Option<Value> {
    let is_printed = |x: &f64| {
        matches!(name, "False" | "True") || x.to_string() == name.strip_suffix(".0").unwrap_or(name)
    };
    label_value(name).filter(is_printed).map(Value::from)
}
