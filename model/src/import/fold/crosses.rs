//! The last step's own tables over several features, as CatBoost has.
//!
//! Each factor becomes splits, which are folded as the trees' are. A category that passes through
//! a step becomes a split for each bit of its code, so that gaps, too, have a digit.

use std::collections::BTreeMap;
use std::ops::Range;

use super::tested::Rewritten;
use crate::{Cross, Derived, Error, Factor, Feature, ModelParts, Side, Split, ensure, error};

pub(super) struct Crosses<'a> {
    parts: &'a ModelParts,
    /// The splits of the factors that are sides, in order, and then the bits.
    pub(super) splits: Vec<Split>,
    /// For each feature whose category is a factor, the splits that spell its code.
    bits: BTreeMap<usize, Range<usize>>,
}

impl<'a> Crosses<'a> {
    /// `is_kept` tells the features that keep their codes.
    pub(super) fn new(parts: &'a ModelParts, is_kept: impl Fn(usize) -> bool) -> Self {
        let mut splits = Vec::from_iter(parts.derived.iter().flat_map(Derived::splits).cloned());
        let mut bits = BTreeMap::new();
        for factor in crosses(parts).flat_map(|cross| &cross.factors) {
            if let &Factor::Category(feature) = factor
                && !is_kept(feature)
            {
                bits.entry(feature).or_insert_with(|| {
                    // A missing category has the code after the last, which no key holds.
                    let (start, end) =
                        (splits.len(), parts.features[feature].n_categories() as u32);
                    splits.extend((0..u32::BITS - end.leading_zeros()).map(|bit| {
                        let is_clear = |code: &u32| code >> bit & 1 == 0;
                        let codes = Vec::from_iter((0..end).filter(is_clear));
                        Split::one_of(feature, codes, Side::left_if(is_clear(&end)))
                    }));
                    start..splits.len()
                });
            }
        }
        Self { parts, splits, bits }
    }

    /// The same tables over the raw `features`. `position` gives the one for a kept feature.
    pub(super) fn rewrite(
        &self,
        rewritten: &[Rewritten],
        features: &[Feature],
        position: impl Fn(usize) -> usize,
    ) -> Result<Vec<Derived>, Error> {
        let are_raw = rewritten.iter().all(|own| own.split.feature < features.len());
        ensure!(are_raw, Unsupported, "a combination of columns tests several intervals of one");
        let mut sides = 0..;
        let mut rewrite = |cross: &Cross| {
            // Each new factor, with the old digit that it reads, its bit, and whether that flips.
            let (mut factors, mut origins) = (Vec::new(), Vec::new());
            for (digit, factor) in cross.factors.iter().enumerate() {
                let splits = match factor {
                    Factor::Side(_) => sides.next().map(|at| at..at + 1),
                    Factor::Category(feature) => self.bits.get(feature).cloned(),
                };
                for (bit, own) in rewritten[splits.clone().unwrap_or_default()].iter().enumerate() {
                    factors.push(Factor::Side(own.split.clone()));
                    origins.push((digit, Some((bit, own.swaps))));
                }
                if splits.is_none() {
                    factors.push(Factor::Category(position(factor.feature())));
                    origins.push((digit, None));
                }
            }
            let entries = cross.entries().map(|(key, values)| {
                let old = cross.digits(&self.parts.features, key);
                let digits = origins.iter().map(move |&(digit, bit)| match bit {
                    Some((bit, flips)) => (old[digit] >> bit & 1) ^ u32::from(flips),
                    None => old[digit],
                });
                (digits, values)
            });
            Cross::new(features, factors, entries, cross.unlisted.clone()).map(Derived::Cross)
        };
        let each = self.parts.derived.iter().map(|derived| match derived {
            Derived::Cross(cross) => rewrite(cross),
            Derived::DateParts(date) => {
                let mut date = date.clone();
                date.feature = position(date.feature);
                Ok(Derived::DateParts(date))
            }
            _ => Err(error!(Unsupported, "the last step derives columns that cannot be folded")),
        });
        each.collect()
    }
}

fn crosses(parts: &ModelParts) -> impl Iterator<Item = &Cross> {
    parts.derived.iter().filter_map(|derived| match derived {
        Derived::Cross(cross) => Some(cross),
        _ => None,
    })
}
