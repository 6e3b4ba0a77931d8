//! Derived columns: what a model computes from a row before its trees see it.
//!
//! A split's index counts the features first, and then the derived columns. Each of those holds a
//! small whole number or NaN, so it is exact in every input type. Rows, importances and
//! contributions are in terms of the features alone.
//!
//! A new kind is a variant of [`Derived`] with an arm in each method here, in `format/derived.rs`,
//! and in the code generator and the views.

mod cross;
mod date_parts;
mod recode;

use std::borrow::Cow;

use crate::limits::MAX_DERIVED_COLUMNS;
use crate::{Error, Feature, Model, ModelParts, Precision, Split, Test, ensure};
pub use cross::{Cross, Factor};
pub use date_parts::DateParts;
pub use recode::Recode;

/// One computation over a row's features, which fills one or more columns.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Derived {
    /// Numbers that are looked up by a combination of categories and tests.
    Cross(Cross),
    /// A number for each interval or category of one feature.
    Recode(Recode),
    /// The month, weekday, hour and so on of a date.
    DateParts(DateParts),
}

impl Derived {
    /// The number of columns that it fills.
    pub fn width(&self) -> usize {
        match self {
            Self::Cross(cross) => cross.unlisted.len(),
            Self::Recode(_) => 1,
            Self::DateParts(date) => date.parts.len(),
        }
    }

    /// The features that it reads, ascending.
    pub fn sources(&self) -> Vec<usize> {
        let mut sources = match self {
            Self::Cross(cross) => Vec::from_iter(cross.factors.iter().map(Factor::feature)),
            Self::Recode(recode) => vec![recode.feature],
            Self::DateParts(date) => vec![date.feature],
        };
        sources.sort_unstable();
        sources.dedup();
        sources
    }

    /// The features that share its importance and its contribution, ascending. As in CatBoost,
    /// the tests in a cross get none of that if it has categories.
    pub fn credited(&self) -> Vec<usize> {
        let mut credited = self.sources();
        match self {
            Self::Cross(Cross { factors, .. }) if factors.iter().any(|f| f.split().is_none()) => {
                credited.retain(|&feature| factors.contains(&Factor::Category(feature)));
            }
            _ => {}
        }
        credited
    }

    /// The tests that it makes of features.
    pub fn splits(&self) -> impl Iterator<Item = &Split> {
        let factors = match self {
            Self::Cross(cross) => &cross.factors[..],
            Self::Recode(_) | Self::DateParts(_) => &[],
        };
        factors.iter().filter_map(Factor::split)
    }

    /// What each of its columns holds.
    fn columns(&self, features: &[Feature]) -> Vec<Feature> {
        match self {
            Self::Cross(_) => vec![Feature::numeric(""); self.width()],
            Self::Recode(_) => vec![Recode::column()],
            Self::DateParts(date) => {
                date.parts.iter().map(|part| part.column(&features[date.feature].name)).collect()
            }
        }
    }

    /// Gives `put` the value of each of its columns in turn.
    pub(crate) fn compute(&self, model: &ModelParts, row: &[f64], mut put: impl FnMut(f64)) {
        match self {
            Self::Cross(cross) => cross.look_up(model, row).iter().map(|&x| x.into()).for_each(put),
            Self::Recode(recode) => put(recode.look_up(model, row)),
            Self::DateParts(date) => {
                let x = model.features[date.feature].input(row[date.feature], Precision::F64);
                date.parts.iter().for_each(|part| put(part.of(x).map_or(f64::NAN, f64::from)));
            }
        }
    }

    fn check(&self, features: &[Feature]) -> Result<(), Error> {
        match self {
            Self::Cross(cross) => cross.check(features),
            Self::Recode(recode) => recode.check(features),
            Self::DateParts(date) => date.check(features),
        }
    }
}

/// A derived column, and where it comes from.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Column {
    pub(crate) holds: Feature,
    /// Its position among [`ModelParts::derived`], and then among that one's columns.
    origin: (usize, usize),
}

/// Checks a model's derived columns, and lists them.
pub(crate) fn columns(model: &ModelParts) -> Result<Vec<Column>, Error> {
    let mut columns = Vec::new();
    for (index, derived) in model.derived.iter().enumerate() {
        derived.check(&model.features).map_err(|e| e.at(format_args!("derived {index}")))?;
        ensure!(
            columns.len() + derived.width() <= MAX_DERIVED_COLUMNS,
            Limit,
            "the model has more than {MAX_DERIVED_COLUMNS} derived columns"
        );
        let own = derived.columns(&model.features).into_iter().enumerate();
        columns.extend(own.map(|(position, holds)| Column { holds, origin: (index, position) }));
    }
    Ok(columns)
}

impl Model {
    /// The number of columns that splits can test: the features, and then the derived ones.
    pub fn n_columns(&self) -> usize {
        self.features.len() + self.derived_columns.len()
    }

    /// What the column with this index holds.
    #[inline]
    pub fn column(&self, index: usize) -> &Feature {
        match index.checked_sub(self.features.len()) {
            Some(derived) => &self.derived_columns[derived].holds,
            None => &self.features[index],
        }
    }

    /// What fills a column, and which of its columns this is; `None` for a feature.
    pub fn origin(&self, column: usize) -> Option<(&Derived, usize)> {
        let (index, position) =
            self.derived_columns[column.checked_sub(self.features.len())?].origin;
        Some((&self.derived[index], position))
    }

    /// The features that are [credited](Derived::credited) with a column.
    pub fn credited(&self, column: usize) -> Vec<usize> {
        self.origin(column).map_or_else(|| vec![column], |(derived, _)| derived.credited())
    }

    /// Rows of features, one after another, each followed by its derived columns.
    pub fn with_derived<'r>(&self, rows: &'r [f64]) -> Cow<'r, [f64]> {
        if self.derived.is_empty() {
            return Cow::Borrowed(rows);
        }
        let rows = rows.chunks_exact(self.features.len());
        let mut all = Vec::with_capacity(rows.len() * self.n_columns());
        for row in rows {
            all.extend_from_slice(row);
            self.derived.iter().for_each(|derived| derived.compute(self, row, |x| all.push(x)));
        }
        Cow::Owned(all)
    }
}

impl ModelParts {
    /// Every split of the trees, and then every test that a derived column makes.
    pub fn splits(&self) -> impl Iterator<Item = &Split> {
        let nodes = self.trees.iter().flat_map(|tree| tree.nodes());
        nodes.flat_map(|node| &node.split).chain(self.derived.iter().flat_map(Derived::splits))
    }

    /// Those of [`ModelParts::splits`] that test a feature, not a derived column.
    pub fn feature_splits(&self) -> impl Iterator<Item = &Split> {
        self.splits().filter(|split| split.feature < self.features.len())
    }

    /// Each number that a feature is compared with, by a split or as a recoding's edge.
    pub fn thresholds(&self) -> impl Iterator<Item = (usize, f64)> {
        let tested = self.feature_splits().filter_map(|split| match split.test {
            Test::AtMost(at) | Test::AtMostNonzero(at) => Some((split.feature, at)),
            Test::OneOf(_) => None,
        });
        let recodings = self.derived.iter().filter_map(|derived| match derived {
            Derived::Recode(recode) => Some(recode),
            Derived::Cross(_) | Derived::DateParts(_) => None,
        });
        tested.chain(recodings.flat_map(|own| own.edges.iter().map(|&edge| (own.feature, edge))))
    }

    /// Whether some tree tests each column.
    fn used_columns(&self) -> Vec<bool> {
        let derived_columns: usize = self.derived.iter().map(Derived::width).sum();
        let mut used = vec![false; self.features.len() + derived_columns];
        let nodes = self.trees.iter().flat_map(|tree| tree.nodes());
        nodes.flat_map(|node| &node.split).for_each(|split| used[split.feature] = true);
        used
    }

    /// Whether any split depends on each feature.
    pub fn used_features(&self) -> Vec<bool> {
        let mut used = self.used_columns();
        let mut columns = used.split_off(self.features.len()).into_iter();
        for derived in &self.derived {
            if columns.by_ref().take(derived.width()).fold(false, |any, is_used| any | is_used) {
                derived.sources().into_iter().for_each(|feature| used[feature] = true);
            }
        }
        used
    }
}
