//! The names, kinds and categories of an XGBoost model's features.

use super::Version;
use crate::document::{Value, numbers};
use crate::import::signature;
use crate::{Codes, Error, Feature, Kind, ensure};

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

/// Adds the category names that XGBoost keeps from 3.1 on.
pub(super) fn name_categories(
    model: &Value<'_>,
    version: Version,
    features: &mut [Feature],
    notes: &mut Vec<String>,
) -> Result<(), Error> {
    let columns = model.read_or_default("cats", |cats| cats.read("enc", Value::list))?;
    for (feature, column) in features.iter_mut().zip(columns) {
        let place = |e: Error| e.at(format_args!("the categories of {:?}", feature.name));
        match names(column, version).map_err(place)? {
            Some(names) if names.is_empty() => {}
            Some(names) => {
                make_categorical(feature);
                feature.categories = names;
            }
            None => notes.push(format!(
                "this XGBoost release damaged the non-ASCII category names of {:?} when it saved \
                 them, so that feature takes category codes; XGBoost 3.4 and later keep the names",
                feature.name
            )),
        }
    }
    Ok(())
}

/// One column's categories, or `None` when they were saved damaged.
fn names(column: &Value<'_>, version: Version) -> Result<Option<Vec<String>>, Error> {
    let values: Vec<i64> = column.read("values", Value::numbers)?;
    if column.get("offsets").is_none() {
        // UBJSON has no wide unsigned types, so XGBoost writes their bits as signed ones.
        let mask = match column.read_or_default("type", Value::number::<u32>)? {
            UNSIGNED_16 => u16::MAX.into(),
            UNSIGNED_32 => u32::MAX.into(),
            _ => !0,
        };
        return Ok(Some(values.iter().map(|value| (value & mask).to_string()).collect()));
    }
    let bytes: Vec<u8> = values.iter().map(|&signed| signed as u8).collect();
    let offsets: Vec<usize> = column.read("offsets", Value::numbers)?;
    ensure!(offsets.is_sorted(), Model, "offsets must ascend");
    let bytes = numbers::sized("values", bytes, offsets.last().copied().unwrap_or(0))?;
    // These releases count characters for bytes, and so lose the end of the text.
    if version < [3, 4] && !bytes.is_ascii() {
        return Ok(None);
    }
    let name = |ends: &[usize]| String::from_utf8(bytes[ends[0]..ends[1]].to_vec()).ok();
    Ok(offsets.windows(2).map(name).collect())
}
