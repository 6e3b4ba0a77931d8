//! Finding a model's columns in another data set, by name.

use std::collections::HashMap;

use treeforge_model::{Feature, Target, ensure, error};

use crate::{Column, Dataset, Error};

/// A column whose codes are translated to the model's. A name that it lacks becomes NaN.
pub(crate) struct Matched<'a> {
    column: &'a Column,
    codes: Vec<f64>,
}

impl<'a> Matched<'a> {
    fn new(column: &'a Column, names: &[String]) -> Result<Self, Error> {
        let wanted = if names.is_empty() { "numbers" } else { "categories" };
        let name = &column.name;
        ensure!(
            column.names().is_none() == names.is_empty(),
            Options,
            "column {name:?} must hold {wanted}"
        );
        let known: HashMap<_, _> = names.iter().zip((0u32..).map(f64::from)).collect();
        let code = |name| known.get(name).copied().unwrap_or(f64::NAN);
        Ok(Self { column, codes: column.names().unwrap_or_default().iter().map(code).collect() })
    }

    pub(crate) fn get(&self, row: usize) -> f64 {
        let x = self.column.get(row);
        if self.codes.is_empty() || x.is_nan() { x } else { self.codes[x as usize] }
    }

    /// The column for each feature that `is_needed`.
    pub(crate) fn features(
        data: &'a Dataset,
        features: &[Feature],
        by_position: bool,
        is_needed: impl IntoIterator<Item = bool>,
    ) -> Result<Vec<Option<Self>>, Error> {
        let by_name: HashMap<_, _> =
            data.features().iter().map(|column| (&column.name, column)).collect();
        let matched = |at: usize| {
            let feature = &features[at];
            let column = if by_position {
                data.features().get(at)
            } else {
                by_name.get(&feature.name).copied()
            };
            Self::new(column.ok_or_else(|| lacks(&feature.name))?, &feature.categories)
        };
        let needs = (0..features.len()).zip(is_needed);
        needs.map(|(at, is_needed)| is_needed.then(|| matched(at)).transpose()).collect()
    }

    /// The column for each target. One target is matched to one column whatever their names.
    pub(crate) fn targets(data: &'a Dataset, targets: &[Target]) -> Result<Vec<Self>, Error> {
        let is_single = targets.len() == 1 && data.targets().len() == 1;
        let matched = targets.iter().map(|target| {
            let column =
                data.targets().iter().find(|column| is_single || column.name == target.name);
            Self::new(column.ok_or_else(|| lacks(&target.name))?, &target.classes)
        });
        matched.collect()
    }
}

fn lacks(name: &str) -> Error {
    error!(Options, "there is no column {name:?}")
}
