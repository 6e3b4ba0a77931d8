//! Reading a table as a model's inputs.

pub(crate) mod binding;
pub(crate) mod by_column;
mod decode;
pub(crate) mod findings;
pub(crate) mod reader;

use treeforge_model::{Kind, ModelParts};

use crate::scan::block::Place;
use crate::{Column, Columns, MISSING_CODE, Values};

/// Consecutive rows of a table, as a model takes them.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Rows {
    count: usize,
    /// Row after row, one number for each feature. A category is its code, and NaN is missing.
    /// An unseen category is as [`Feature::input_for`](treeforge_model::Feature::input_for) says.
    pub inputs: Vec<f64>,
    /// Row after row, one number for each target, if they were asked for. A class is its index;
    /// one that the model does not know is the number of classes.
    pub targets: Vec<f64>,
    /// Each row's weight, if they were asked for.
    pub weights: Vec<f64>,
    /// Row after row, the cells of the [kept](reader::RowReader::keep) columns, in two forms.
    kept: Vec<String>,
    kept_numbers: Vec<f64>,
    /// Empty unless some column is kept.
    places: Vec<Place>,
}

impl Rows {
    /// The number of rows.
    pub fn len(&self) -> usize {
        self.count
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    /// One row's inputs.
    pub fn input(&self, row: usize) -> &[f64] {
        self.share(&self.inputs, row)
    }

    /// One row's targets.
    pub fn target(&self, row: usize) -> &[f64] {
        self.share(&self.targets, row)
    }

    /// One row's weight, which is 1 if weights were not asked for.
    pub fn weight(&self, row: usize) -> f64 {
        self.weights.get(row).copied().unwrap_or(1.0)
    }

    /// One row's cells of the [kept](crate::RowReader::keep) columns, as they were written. A null
    /// is empty.
    pub fn kept(&self, row: usize) -> &[String] {
        self.share(&self.kept, row)
    }

    /// The same cells as numbers, with NaN for any that is missing or is no number.
    pub fn kept_numbers(&self, row: usize) -> &[f64] {
        self.share(&self.kept_numbers, row)
    }

    /// Where a row is in its file.
    ///
    /// # Panics
    /// Unless some column is [kept](crate::RowReader::keep).
    pub fn place(&self, row: usize) -> Place {
        self.places[row]
    }

    fn append(&mut self, more: Self) {
        self.count += more.count;
        self.inputs.extend(more.inputs);
        self.targets.extend(more.targets);
        self.weights.extend(more.weights);
        self.kept.extend(more.kept);
        self.kept_numbers.extend(more.kept_numbers);
        self.places.extend(more.places);
    }

    fn share<'r, T>(&self, values: &'r [T], row: usize) -> &'r [T] {
        let width = values.len() / self.count;
        &values[row * width..][..width]
    }

    /// These rows, read with their targets, as the model's columns. Rows of a class that the model
    /// does not know are left out.
    pub fn to_columns(&self, model: &ModelParts) -> Columns {
        let is_known = |&row: &usize| {
            let mut targets = model.targets.iter().zip(self.target(row));
            targets.all(|(target, &y)| target.classes.is_empty() || y < target.classes.len() as f64)
        };
        let rows = Vec::from_iter((0..self.count).filter(is_known));
        let column = |values: &[f64], at: usize, name: &str, kind: Kind, names: &[String]| {
            let values = rows.iter().map(|&row| self.share(values, row)[at]);
            let values = if kind == Kind::Date {
                Values::Dates(values.collect())
            } else if kind == Kind::Time {
                Values::Times(values.collect())
            } else if names.is_empty() {
                Values::Numbers(values.collect())
            } else {
                let codes =
                    values.map(|x| if x < names.len() as f64 { x as u32 } else { MISSING_CODE });
                Values::Categories { codes: codes.collect(), names: names.to_vec() }
            };
            Column { name: name.to_owned(), values }
        };
        let features = model.features.iter().enumerate();
        let targets = model.targets.iter().enumerate();
        let weights = || rows.iter().map(|&row| self.weights[row]).collect();
        Columns {
            features: features
                .map(|(at, f)| column(&self.inputs, at, &f.name, f.kind, &f.labels()))
                .collect(),
            targets: targets
                .map(|(at, t)| column(&self.targets, at, &t.name, Kind::Numeric, &t.classes))
                .collect(),
            weights: (!self.weights.is_empty()).then(weights),
            groups: None,
        }
    }
}
