//! A table over several features at once, as CatBoost keeps for a combination of categories.

use crate::model::validate::check_split;
use crate::{Codes, Error, Feature, Kind, ModelParts, Side, Split, ensure};

/// Columns that are looked up by a combination of categories and tests.
///
/// Each factor gives a digit, and a row's *key* is the number that they spell, with the first
/// factor's digit the most significant.
#[derive(Debug, Clone, PartialEq)]
pub struct Cross {
    /// What the digits are.
    pub factors: Vec<Factor>,
    /// The keys that have values of their own, ascending.
    pub keys: Vec<u64>,
    /// For each key in turn, a value for each column.
    pub values: Vec<u8>,
    /// Each column's value for any other key, and when a category is missing.
    pub unlisted: Vec<u8>,
}

/// One digit of a [`Cross`]'s key.
#[derive(Debug, Clone, PartialEq)]
pub enum Factor {
    /// The code of this feature, whose categories are [listed](Codes::Listed).
    Category(usize),
    /// 0 for a row that goes left at this split of a feature, and 1 for one that goes right.
    Side(Split),
}

impl Factor {
    /// The feature that it reads.
    pub fn feature(&self) -> usize {
        match self {
            Self::Category(feature) | Self::Side(Split { feature, .. }) => *feature,
        }
    }

    /// The number of different digits that it gives.
    pub fn radix(&self, features: &[Feature]) -> u64 {
        match self {
            Self::Category(feature) => features[*feature].n_categories() as u64,
            Self::Side(_) => 2,
        }
    }

    pub(super) fn split(&self) -> Option<&Split> {
        if let Self::Side(split) = self { Some(split) } else { None }
    }

    #[inline]
    fn digit(&self, model: &ModelParts, row: &[f64]) -> Option<u64> {
        let feature = &model.features[self.feature()];
        let x = feature.input(row[self.feature()], model.input_precision);
        match self {
            Self::Category(_) => feature.code(x).map(u64::from),
            Self::Side(split) => Some((split.side(feature, x) == Side::Right).into()),
        }
    }
}

impl Cross {
    /// A table from its entries in any order, each with a digit for each factor and a value for
    /// each column. Entries that say no more than `unlisted` are left out.
    ///
    /// # Errors
    /// If the factors have too many combinations for a key.
    pub fn new<'v>(
        features: &[Feature],
        factors: Vec<Factor>,
        entries: impl IntoIterator<Item = (impl IntoIterator<Item = u32>, &'v [u8])>,
        unlisted: Vec<u8>,
    ) -> Result<Self, Error> {
        let mut cross = Self { factors, keys: Vec::new(), values: Vec::new(), unlisted };
        cross.check_key_range(features)?;
        let radices = Vec::from_iter(cross.factors.iter().map(|factor| factor.radix(features)));
        let mut listed = Vec::new();
        for (digits, values) in entries.into_iter().filter(|(_, values)| **values != cross.unlisted)
        {
            let digits = digits.into_iter().zip(&radices);
            listed.push((digits.fold(0, |key, (x, radix)| key * radix + u64::from(x)), values));
        }
        listed.sort_unstable_by_key(|(key, _)| *key);
        for (key, values) in listed {
            cross.keys.push(key);
            cross.values.extend_from_slice(values);
        }
        Ok(cross)
    }

    /// The number of different keys that the factors can spell, if it fits.
    pub fn n_combinations(&self, features: &[Feature]) -> Option<u64> {
        self.factors
            .iter()
            .try_fold(1_u64, |count, factor| count.checked_mul(factor.radix(features)))
    }

    /// Each listed key, with its value for each column.
    pub fn entries(&self) -> impl Iterator<Item = (u64, &[u8])> + Clone {
        self.keys.iter().copied().zip(self.values.chunks_exact(self.unlisted.len()))
    }

    /// Each factor's digit in a key.
    pub fn digits(&self, features: &[Feature], mut key: u64) -> Vec<u32> {
        let mut digits = vec![0; self.factors.len()];
        for (digit, factor) in digits.iter_mut().zip(&self.factors).rev() {
            let radix = factor.radix(features);
            (key, *digit) = (key / radix, (key % radix) as u32);
        }
        digits
    }

    pub(super) fn look_up(&self, model: &ModelParts, row: &[f64]) -> &[u8] {
        let key = self.factors.iter().try_fold(0, |key, factor| {
            Some(key * factor.radix(&model.features) + factor.digit(model, row)?)
        });
        let width = self.unlisted.len();
        match key.and_then(|key| self.keys.binary_search(&key).ok()) {
            Some(entry) => &self.values[entry * width..][..width],
            None => &self.unlisted,
        }
    }

    fn check_key_range(&self, features: &[Feature]) -> Result<(), Error> {
        let fits = self.n_combinations(features).is_some();
        ensure!(fits, Limit, "its categories have 2^64 combinations or more");
        Ok(())
    }

    pub(super) fn check(&self, features: &[Feature]) -> Result<(), Error> {
        let (width, count) = (self.unlisted.len(), features.len());
        ensure!(width > 0 && !self.factors.is_empty(), Model, "needs a factor and a column");
        for factor in &self.factors {
            let index = factor.feature();
            ensure!(index < count, Model, "reads feature {index}, but the model has {count}");
            let feature = &features[index];
            match factor {
                Factor::Side(split) => check_split(split, feature)?,
                Factor::Category(_) => {
                    let is_listed = feature.kind == Kind::Categorical
                        && feature.codes == Codes::Listed
                        && feature.n_categories() > 0;
                    ensure!(is_listed, Model, "{:?} does not list categories", feature.name);
                }
            }
        }
        self.check_key_range(features)?;
        ensure!(
            self.keys.is_sorted_by(|a, b| a < b)
                && self.keys.last().copied() < self.n_combinations(features),
            Model,
            "its keys must ascend, below the number of combinations"
        );
        let is_full = self.keys.len().checked_mul(width) == Some(self.values.len());
        ensure!(is_full, Model, "needs {width} values for each key");
        Ok(())
    }
}
