//! A CatBoost model's columns, and its tests of them.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::saved::{Allowance, Input, Part, Saved};
use crate::import::signature;
use crate::prose::{excerpt, listed};
use crate::text::{Match, Vocabulary, category_hash};
use crate::{Error, Feature, Kind, Naming, Side, Split, ensure, error};

/// A test as a split, and the side that a row takes when it holds.
#[derive(Clone)]
pub(super) struct Question {
    pub(super) split: Split,
    pub(super) holds: Side,
}

pub(super) struct Features {
    pub(super) list: Vec<Feature>,
    pub(super) positional: bool,
    /// The column of each float feature, and whether NaN is its highest value.
    floats: HashMap<usize, (usize, bool)>,
    /// The column of each categorical feature.
    categoricals: HashMap<usize, usize>,
}

impl Features {
    /// The columns, as yet without categories.
    pub(super) fn new(saved: &Saved, file_size: usize) -> Result<Self, Error> {
        let floats = saved.floats.iter().map(|float| &float.input);
        let inputs = Vec::from_iter(floats.chain(&saved.categoricals).chain(&saved.others));
        let count = inputs.iter().map(|input| input.column.saturating_add(1)).max().unwrap_or(0);
        let mut list = signature::features(Vec::new(), count, file_size)?;
        let mut is_taken = vec![false; count];
        // A model that is fitted to an array calls each column by its position.
        let is_named =
            |input: &Input| !input.name.is_empty() && input.name != input.column.to_string();
        let positional = !inputs.iter().any(|input| is_named(input));
        for Input { column, name, .. } in inputs {
            ensure!(!is_taken[*column], Model, "two features have the column {column}");
            is_taken[*column] = true;
            if !positional && !name.is_empty() {
                list[*column].name.clone_from(name);
            }
        }
        for input in &saved.categoricals {
            let feature = &mut list[input.column];
            (feature.kind, feature.naming) = (Kind::Categorical, Naming::Partial);
            feature.hashes = Some(Vec::new());
        }
        saved.others.iter().for_each(|input| list[input.column].naming = Naming::Unknown);

        let floats = saved.floats.iter();
        Ok(Self {
            list,
            positional,
            floats: floats.map(|f| (f.input.index, (f.input.column, f.nan_is_highest))).collect(),
            categoricals: saved.categoricals.iter().map(|f| (f.index, f.column)).collect(),
        })
    }

    /// The column that a part reads.
    pub(super) fn column(&self, part: Part) -> Result<usize, Error> {
        match part {
            Part::Above(index, _) => self.floats.get(&index).map(|(column, _)| *column),
            Part::Category(index) | Part::Is(index, _) => self.categoricals.get(&index).copied(),
        }
        .ok_or_else(|| error!(Model, "a test reads a feature that the model lacks"))
    }

    /// The names of the columns that some parts read.
    pub(super) fn describe(&self, parts: &[Part]) -> String {
        let columns = parts.iter().filter_map(|part| self.column(*part).ok());
        listed(columns.map(|column| excerpt(&self.list[column].name)), 8)
    }

    /// Gives a categorical feature its hashes. `naming` says whether training saw only those.
    pub(super) fn set_hashes(
        &mut self,
        index: usize,
        hashes: Vec<u32>,
        naming: Naming,
    ) -> Result<(), Error> {
        let column = self.column(Part::Category(index))?;
        (self.list[column].hashes, self.list[column].naming) = (Some(hashes), naming);
        Ok(())
    }

    /// The code of one of a column's hashes.
    pub(super) fn code(&self, column: usize, hash: u32) -> u32 {
        self.list[column].unnamed().partition_point(|other| *other < hash) as u32
    }

    /// A part's test; `None` for a category.
    pub(super) fn question(&self, part: Part) -> Result<Option<Question>, Error> {
        let column = self.column(part)?;
        Ok(match part {
            Part::Category(_) => None,
            Part::Above(index, bits) => {
                let border = f32::from_bits(bits);
                let nan_is_above = self.floats[&index].1 && border < f32::INFINITY;
                let split = Split::at_most(column, border.into(), Side::left_if(!nan_is_above));
                Some(Question { split, holds: Side::Right })
            }
            Part::Is(_, hash) => {
                let split = Split::one_of(column, [self.code(column, hash)], Side::Right);
                Some(Question { split, holds: Side::Left })
            }
        })
    }
}

/// The names that can be told for each column's categories: those that the file lists, or else
/// small whole numbers and truths, if all of a column's hashes are theirs.
pub(super) fn category_names(
    features: &[Feature],
    listed: &[String],
    allowance: &Allowance,
) -> Result<BTreeMap<usize, Vec<String>>, Error> {
    let mut columns =
        features.iter().enumerate().filter(|(_, f)| !f.unnamed().is_empty()).peekable();
    if columns.peek().is_none() {
        return Ok(BTreeMap::new());
    }
    let guesses =
        (-1..10_000).map(|number| number.to_string()).chain(["False".into(), "True".into()]);
    let texts: Vec<String> = if listed.is_empty() { guesses.collect() } else { listed.to_vec() };
    let by_hash: HashMap<_, _> = texts.iter().map(|text| (category_hash(text), text)).collect();
    let mut named = BTreeMap::new();
    for (column, feature) in columns {
        let names = feature.unnamed().iter().map(|hash| by_hash.get(hash).copied());
        let Some(names) = names.collect::<Option<Vec<_>>>() else { continue };
        allowance.spend(names.iter().map(|name| name.len()).sum())?;
        let mut names = Vec::from_iter(names.into_iter().cloned());
        if feature.naming == Naming::Partial {
            allowance.spend(listed.len())?;
            names.extend(look_alikes(&names, listed));
        }
        names.sort_by_cached_key(|name| (name.parse::<i64>().ok(), name.clone()));
        named.insert(column, names);
    }
    Ok(named)
}

/// The other categories that would pass for one of `names` unless they were listed too.
fn look_alikes(names: &[String], all: &[String]) -> Vec<String> {
    let (vocabulary, mut seen) = (Vocabulary::new(names), HashSet::<&String>::from_iter(names));
    let is_alike =
        |text: &&String| !matches!(vocabulary.find(text), Match::Missing | Match::Unseen);
    all.iter().filter(is_alike).filter(|text| seen.insert(text)).cloned().collect()
}
