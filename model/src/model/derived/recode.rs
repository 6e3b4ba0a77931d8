//! A number for each interval or category of one feature.

use crate::limits::MAX_CATEGORIES;
use crate::{Codes, Error, Feature, Kind, ModelParts, ensure, error};

/// A column that is a step function of one feature. Folding a pipeline needs one where a split
/// would otherwise have to test several intervals, or list very many categories.
#[derive(Debug, Clone, PartialEq)]
pub struct Recode {
    /// The feature that it reads.
    pub feature: usize,
    /// Ascending. An input's *piece* is the number of these that are below it. Without any, it is
    /// the category's code, or the last piece if there is none so high.
    pub edges: Vec<f64>,
    /// The column's value for each piece; `None` is a missing value.
    pub values: Vec<Option<u32>>,
    /// Its value when the input is missing.
    pub missing: Option<u32>,
}

impl Recode {
    pub(super) fn column() -> Feature {
        Feature { codes: Codes::NonNegative, ..Feature::categorical("", Vec::new()) }
    }

    pub(super) fn look_up(&self, model: &ModelParts, row: &[f64]) -> f64 {
        let feature = &model.features[self.feature];
        let x = feature.input(row[self.feature], model.input_precision);
        let piece = match self.edges.is_empty() {
            true => feature.code(x).map(|code| (code as usize).min(self.values.len() - 1)),
            false => (!x.is_nan()).then(|| self.edges.partition_point(|edge| *edge < x)),
        };
        piece.map_or(self.missing, |piece| self.values[piece]).map_or(f64::NAN, f64::from)
    }

    pub(super) fn check(&self, features: &[Feature]) -> Result<(), Error> {
        let (index, count) = (self.feature, features.len());
        let feature = features.get(index);
        let feature = feature.ok_or_else(|| error!(Model, "reads feature {index} of {count}"))?;
        let (edges, values) = (self.edges.len(), self.values.len());
        let fits = match edges {
            0 => feature.kind == Kind::Categorical && (1..=MAX_CATEGORIES).contains(&values),
            _ => values == edges + 1,
        };
        ensure!(fits, Model, "needs one more value than it has edges, or a categorical feature");
        let ascend =
            self.edges.is_sorted_by(|a, b| a < b) && !self.edges.iter().any(|x| x.is_nan());
        ensure!(ascend, Model, "its edges must ascend");
        let greatest = self.values.iter().chain([&self.missing]).flatten().max();
        let are_codes = greatest.is_none_or(|&value| (value as usize) < MAX_CATEGORIES);
        ensure!(are_codes, Model, "its values must lie below {MAX_CATEGORIES}");
        Ok(())
    }
}
