//! An estimator's categories, and the sets of them that its splits send left.

use std::ops::Range;

use crate::document::{Value, each, numbers};
use crate::import::declared::{Cells, Declared};
use crate::import::reading::Note;
use crate::import::signature::{label, label_value};
use crate::prose::excerpt;
use crate::{Codes, Error, Feature, Json, Kind, ModelParts, Side, Split, ensure, error};

/// The length of the estimators' bit sets.
pub(super) const SET_WORDS: usize = 8;
const SET_BITS: usize = 32 * SET_WORDS;

pub(super) fn has_bit(words: &[u32], bit: u32) -> bool {
    words.get(bit as usize / 32).is_some_and(|word| word >> (bit % 32) & 1 == 1)
}

/// How the estimator's encoder numbers one feature's categories.
pub(super) struct Encoding {
    feature: usize,
    /// For each of our codes, the estimator's own, or `None` if it saw no such category.
    own: Vec<Option<u32>>,
    /// The estimator's code for Python's `None`, which is a category to it and a gap in a table.
    gap: Option<u32>,
}

/// Names the categories, and gives each categorical feature's encoding.
pub(super) fn read(
    document: &Value<'_>,
    parts: &mut ModelParts,
    declared: [&Declared; 2],
) -> Result<(Vec<Option<Encoding>>, Vec<Note>), Error> {
    let features = &mut parts.features;
    let is_categorical: Vec<bool> = document.column_or_zeros("is_categorical", features.len())?;
    let categorical = Vec::from_iter((0..features.len()).filter(|&at| is_categorical[at]));
    let lists =
        document.read_or_default("categories", |all| each("list", all.list()?, Value::json))?;
    let lists = numbers::sized("categories", lists, categorical.len())?;
    let declared = [declared[0].cells(features)?, declared[1].cells(features)?];
    let is_first_version = document.read("version", Value::number::<u64>)? == 1;

    let mut encodings = Vec::from_iter(features.iter().map(|_| None));
    let mut notes = Vec::new();
    for (at, list) in categorical.into_iter().zip(lists) {
        let named = declared.iter().find_map(|cells| match cells[at] {
            Some(Cells::Names(names)) => Some(names.len()),
            _ => None,
        });
        let feature = &mut features[at];
        let name = excerpt(&feature.name);
        let encoding = Encoding::new(at, feature, list.items(), named.unwrap_or(0));
        ensure!(
            encoding.own.len() <= SET_BITS || document.get("baseline").is_none(),
            Model,
            "{name} has more than {SET_BITS} categories"
        );
        let values = Vec::from_iter(feature.categories.iter().map(|name| label_value(name)));
        let are_codes = values.iter().zip(0..).all(|(&x, code)| x == Some(f64::from(code)));
        if parts.positional && values.iter().all(Option::is_some) && !are_codes && named.is_none() {
            let text = format!(
                "the categories of {name} are numbers; in Rust or C, give each as its position \
                 among them, not as its value; listing them in `categories` silences this"
            );
            notes.push(Note { features: vec![at], text });
        }
        if is_first_version && feature.categories.last().is_some_and(|last| last == "None") {
            let text = format!(
                "this export does not say whether the category \"None\" of {name} was a gap; export \
                 the estimator again, or list the names in `categories` if it was text"
            );
            notes.push(Note { features: vec![at], text });
        }
        encodings[at] = Some(encoding);
    }
    Ok((encodings, notes))
}

impl Encoding {
    /// The estimator takes a category's value, even in an array. Small whole numbers therefore stay
    /// their own codes, so that an array means here what it meant there. The user may name `named`
    /// of those, which is more than training saw.
    fn new(at: usize, feature: &mut Feature, list: &[Json], named: usize) -> Self {
        let gap = list.iter().position(|category| *category == Json::Null).map(|own| own as u32);
        let present = list.iter().zip(0..).filter(|(category, _)| **category != Json::Null);
        let (names, own): (Vec<_>, Vec<_>) = present.map(|(c, own)| (label(c), Some(own))).unzip();
        let is_code = |x: &f64| x.fract() == 0.0 && (0.0..SET_BITS as f64).contains(x);
        let values = names.iter().map(|name| label_value(name).filter(is_code).map(|x| x as usize));
        let mut encoding = Self { feature: at, own, gap };
        match values.collect::<Option<Vec<_>>>().filter(|values| values.is_sorted_by(|a, b| a < b))
        {
            Some(values) => {
                let count = values.last().map_or(0, |last| last + 1).max(named.min(SET_BITS));
                feature.categories = (0..count).map(|code| code.to_string()).collect();
                let own = std::mem::replace(&mut encoding.own, vec![None; count]);
                for ((value, name), own) in values.into_iter().zip(names).zip(own) {
                    (feature.categories[value], encoding.own[value]) = (name, own);
                }
            }
            None => feature.categories = names,
        }
        feature.kind = Kind::Categorical;
        if gap.is_some() {
            let count = feature.categories.len() as u32;
            feature.codes = Codes::NonNegative;
            feature.unseen_code = (count > 0).then_some(count);
        }
        encoding
    }

    pub(super) fn of(encodings: &[Option<Self>], feature: usize) -> Result<&Self, Error> {
        let numeric = || error!(Model, "tests the numeric feature {feature} against a set");
        encodings[feature].as_ref().ok_or_else(numeric)
    }

    /// All our codes.
    pub(super) fn codes(&self) -> Range<u32> {
        0..self.own.len() as u32
    }

    /// Our form of a split, with its children, for those of our `codes` that can reach it.
    /// `goes_left` takes the estimator's codes, and its `missing` side takes unseen categories too.
    pub(super) fn split(
        &self,
        codes: impl Iterator<Item = u32>,
        goes_left: impl Fn(u32) -> bool,
        missing: Side,
        [left, right]: [i64; 2],
    ) -> (Split, [i64; 2]) {
        let is_left = |own: Option<u32>| own.map_or(missing == Side::Left, &goes_left);
        // Where gaps have a route of their own, an unseen category is in no set, and so goes right.
        let swaps = self.gap.is_some() && missing == Side::Left;
        let members = codes.filter(|&code| is_left(self.own[code as usize]) != swaps);
        let gaps = Side::left_if(is_left(self.gap) != swaps);
        let split = Split::one_of(self.feature, Vec::from_iter(members), gaps);
        (split, if swaps { [right, left] } else { [left, right] })
    }
}
