//! The names, kinds and categories of an XGBoost model's features.

use super::Version;
use crate::document::{Value, numbers};
use crate::import::declared::Cells;
use crate::import::reading::{Note, naming_advice};
use crate::import::signature;
use crate::prose::{excerpt, listed};
use crate::{Codes, Error, Feature, Kind, Naming, ensure};

/// XGBoost's numbers for two types of integer categories.
const UNSIGNED_16: u32 = 12;
const UNSIGNED_32: u32 = 14;

/// The features, and whether their names are placeholders.
pub(super) fn read(learner: &Value<'_>, file_size: usize) -> Result<(Vec<Feature>, bool), Error> {
    let count = learner.field("learner_model_param")?.read("num_feature", Value::number)?;
    let names = learner.read_or_default("feature_names", Value::texts)?;
    let positional = names.is_empty();
    let mut features = signature::features(names, count, file_size)?;
    let types = learner.read_or_default("feature_types", Value::texts)?;
    for (feature, kind) in features.iter_mut().zip(types) {
        match kind.as_str() {
            "c" | "categorical" => make_categorical(feature),
            "int" | "i" => feature.whole_numbers = Some(true),
            _ => {}
        }
    }
    Ok((features, positional))
}

pub(super) fn make_categorical(feature: &mut Feature) {
    feature.kind = Kind::Categorical;
    feature.codes = Codes::NonNegative;
}

/// A data frame's categories were coded by their order in its column, so a cell's value need not
/// be its code. Releases before 3.1 save no names, and later ones drop them from a slice of a model.
pub(super) fn doubt_unnamed(features: &mut [Feature]) {
    for feature in features {
        if feature.kind == Kind::Categorical && feature.categories.is_empty() {
            feature.naming = Naming::Unknown;
        }
    }
}

/// Adds the category names that XGBoost keeps from 3.1 on.
pub(super) fn name_categories(
    model: &Value<'_>,
    version: Version,
    features: &mut [Feature],
    declared: &[Option<Cells<'_>>],
) -> Result<Vec<Note>, Error> {
    let columns = model.read_or_default("cats", |cats| cats.read("enc", Value::list))?;
    let mut notes = Vec::new();
    for (at, (feature, column)) in features.iter_mut().zip(columns).enumerate() {
        let place = |e: Error| e.at(format_args!("the categories of {:?}", feature.name));
        match saved_names(column, version).map_err(place)? {
            Saved::Whole(names) if names.is_empty() => continue,
            Saved::Whole(names) => feature.categories = names,
            Saved::Damaged(remains) => {
                feature.naming = Naming::Unknown;
                notes.push(Note { features: vec![at], text: remains.note(feature) });
                if let Some(Cells::Names(names)) = declared[at] {
                    remains.check(feature, names)?;
                }
            }
        }
        make_categorical(feature);
    }
    Ok(notes)
}

enum Saved {
    Whole(Vec<String>),
    Damaged(Remains),
}

/// What 3.1 to 3.3 leave of names that are not ASCII. They count characters for bytes, and so lose
/// the end of the text.
struct Remains {
    bytes: Vec<u8>,
    /// Where each name starts, in characters, and where the last one ends.
    offsets: Vec<usize>,
}

impl Remains {
    fn describe(&self) -> String {
        let text = String::from_utf8_lossy(&self.bytes);
        let mut letters = text.chars().chain(std::iter::repeat(char::REPLACEMENT_CHARACTER));
        let name = |ends: &[usize]| {
            let name = String::from_iter(letters.by_ref().take(ends[1] - ends[0]));
            excerpt(&name.replace(char::REPLACEMENT_CHARACTER, "?"))
        };
        listed(self.offsets.windows(2).map(name), 8)
    }

    fn note(&self, feature: &Feature) -> String {
        format!(
            "XGBoost before 3.4 damages category names that are not ASCII, and has left {} for \
             those of {}; {}",
            self.describe(),
            excerpt(&feature.name),
            naming_advice(feature)
        )
    }

    fn check(&self, feature: &Feature, names: &[String]) -> Result<(), Error> {
        ensure!(
            names.len() + 1 == self.offsets.len()
                && names.concat().as_bytes().starts_with(&self.bytes),
            Options,
            "`categories` of {} must follow what the file has left of them: {}",
            excerpt(&feature.name),
            self.describe()
        );
        Ok(())
    }
}

fn saved_names(column: &Value<'_>, version: Version) -> Result<Saved, Error> {
    let values: Vec<i64> = column.read("values", Value::numbers)?;
    if column.get("offsets").is_none() {
        // UBJSON has no wide unsigned types, so XGBoost writes their bits as signed ones.
        let mask = match column.read_or_default("type", Value::number::<u32>)? {
            UNSIGNED_16 => u16::MAX.into(),
            UNSIGNED_32 => u32::MAX.into(),
            _ => !0,
        };
        return Ok(Saved::Whole(values.iter().map(|value| (value & mask).to_string()).collect()));
    }
    let bytes: Vec<u8> = values.iter().map(|&signed| signed as u8).collect();
    let offsets: Vec<usize> = column.read("offsets", Value::numbers)?;
    ensure!(offsets.is_sorted(), Model, "offsets must ascend");
    let bytes = numbers::sized("values", bytes, offsets.last().copied().unwrap_or(0))?;
    let name = |ends: &[usize]| String::from_utf8(bytes[ends[0]..ends[1]].to_vec()).ok();
    let names = offsets.windows(2).map(name).collect::<Option<_>>();
    Ok(match names.filter(|_| version >= [3, 4] || bytes.is_ascii()) {
        Some(names) => Saved::Whole(names),
        None => Saved::Damaged(Remains { bytes, offsets }),
    })
}
