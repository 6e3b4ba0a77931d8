//! Splits on a raw column of categories.
//!
//! Each split becomes the set of the categories that go the other way from an unseen one. So an
//! unseen category is in no set, and a missing one has the split's own route.

use std::collections::HashMap;

use super::inputs::Source;
use super::tested::{Rewrites, Tested, rank};
use super::{Step, Value};
use crate::{Codes, Error, Feature, Naming, Recode, Side, Split, Test, ensure};

/// Whole numbers below this, or not far above their count, can be their own codes.
const OWN_CODES: usize = 256;
/// An ordinal or target encoding of more categories is derived once, not spelled out at each split.
const MOST_IN_SETS: usize = 64;

/// A raw column's categories, in the order of their codes.
pub(super) struct Categories {
    values: Vec<Value>,
    codes: HashMap<Value, u32>,
}

impl Categories {
    /// `None` for a column that stays a number, so that an array means here what it meant there.
    pub(super) fn of(source: &mut Source, columns: &[Tested<'_>]) -> Option<Self> {
        let values = if source.categories.iter().any(|value| value.number().is_none()) {
            for step in columns.iter().flat_map(|tested| tested.column.at_first_change().0) {
                if let Step::Replace(from @ Value::Text(_), _) = step
                    && *from != source.gap
                {
                    source.add(from);
                }
            }
            let mut values = source.categories.clone();
            // Hashes have the codes after the names. Every code is then listed, even unseen ones'.
            if columns.iter().any(|tested| tested.feature.hashes.is_some()) {
                values.push(Value::Unseen);
                values.sort_by_key(hash);
            }
            values
        } else {
            let is_looked_up = |tested: &Tested<'_>| {
                matches!(tested.column.at_first_change().1, [Step::LookUp(_), ..])
            };
            let end = (OWN_CODES + 4 * source.categories.len()) as f64;
            let is_code = |x: f64| x.fract() == 0.0 && (0.0..end).contains(&x);
            let marks = columns.iter().flat_map(named_values);
            let numbers = source.categories.iter().chain(marks).filter_map(Value::number);
            if source.categories.is_empty()
                || !columns.iter().all(is_looked_up)
                || !numbers.clone().all(is_code)
            {
                return None;
            }
            let least = f64::from(source.holds_truths);
            (0..=numbers.fold(least, f64::max) as u32).map(|code| f64::from(code).into()).collect()
        };
        Some(Self { codes: values.iter().cloned().zip(0..).collect(), values })
    }

    pub(super) fn fold(
        &self,
        source: &Source,
        index: usize,
        columns: &[Tested<'_>],
        rewrites: &mut Rewrites,
    ) -> Result<Feature, Error> {
        let mut tells_unseen_from_missing = false;
        for tested in columns.iter().filter(|tested| !tested.splits.is_empty()) {
            let replaces_number = |step: &Step| matches!(step, Step::Replace(from, _) if from.number().is_some() && !self.codes.contains_key(from));
            let is_mixed = tested.column.at_first_change().0.iter().any(replaces_number);
            ensure!(!is_mixed, Unsupported, "one step takes it as numbers, and another as text");
            let (unseen, gap) = (tested.input(Value::Unseen)?, tested.input(source.gap.clone())?);
            let inputs = self.inputs(tested)?;
            let differ = |split: &Split| {
                split.side(tested.feature, unseen) != split.side(tested.feature, gap)
            };
            tells_unseen_from_missing |= tested.splits.iter().any(|(_, split)| differ(split));

            if let Some(thresholds) = tested.thresholds().filter(|_| inputs.len() > MOST_IN_SETS) {
                let mut values = vec![rank(&thresholds, unseen); self.values.len() + 1];
                inputs.iter().for_each(|&(code, x)| values[code as usize] = rank(&thresholds, x));
                let missing = rank(&thresholds, gap);
                let ranks = Recode { feature: index, edges: Vec::new(), values, missing };
                rewrites.put_ranks(tested, &thresholds, ranks);
                continue;
            }
            for &(at, split) in &tested.splits {
                let side = |x| split.side(tested.feature, x);
                let holds = Side::left_if(side(unseen) == Side::Right);
                let members = inputs.iter().filter(|(_, x)| side(*x) == holds);
                let test = Test::OneOf(members.map(|(code, _)| *code).collect());
                rewrites.put(at, index, test, holds, side(gap));
            }
        }

        let names = self.values.iter().filter(|value| hash(value).is_none());
        let names = names.map(|value| name(value, source.holds_truths)).collect();
        let mut feature = Feature::categorical("", names);
        if let Some(&unseen) = self.codes.get(&Value::Unseen) {
            feature.hashes = Some(self.values.iter().filter_map(hash).collect());
            (feature.naming, feature.unseen_code) = (Naming::Partial, Some(unseen));
        } else if tells_unseen_from_missing {
            feature.codes = Codes::NonNegative;
            feature.unseen_code = Some(self.values.len() as u32);
        }
        Ok(feature)
    }

    /// What the splits see for each category that the steps name, by ascending code. To them, any
    /// other is unseen. A one-hot column names only its own, so a wide encoding stays cheap.
    fn inputs(&self, tested: &Tested<'_>) -> Result<Vec<(u32, f64)>, Error> {
        let mut codes =
            Vec::from_iter(named_values(tested).filter_map(|value| self.codes.get(value)));
        codes.sort_unstable();
        codes.dedup();
        let input = |&code: &u32| Ok((code, tested.input(self.values[code as usize].clone())?));
        codes.into_iter().map(input).collect()
    }
}

/// The raw values that a column's steps single out.
fn named_values<'a>(tested: &'a Tested<'_>) -> impl Iterator<Item = &'a Value> + Clone {
    let (before, after) = tested.column.at_first_change();
    let replaced = before.iter().filter_map(|step| match step {
        Step::Replace(from, _) => Some(from),
        _ => None,
    });
    let keys = match after.first() {
        Some(Step::LookUp(table)) => Some(table.entries.keys()),
        _ => None,
    };
    replaced.chain(keys.into_iter().flatten())
}

fn hash(value: &Value) -> Option<u32> {
    if let Value::Hashed(hash) = value { Some(*hash) } else { None }
}

fn name(value: &Value, holds_truths: bool) -> String {
    match value {
        Value::Text(text) => text.to_string(),
        Value::Unseen => "(unseen)".to_owned(),
        _ if holds_truths && *value == Value::ZERO => "False".to_owned(),
        _ if holds_truths && *value == Value::ONE => "True".to_owned(),
        _ => value.number().unwrap_or(f64::NAN).to_string(),
    }
}
