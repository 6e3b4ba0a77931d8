//! The names, kinds and ranges of a LightGBM model's features.

use super::text::Sections;
use crate::document::{each, numbers};
use crate::import::signature;
use crate::{Codes, Error, Feature, Kind};

/// What training saw in a column.
pub(super) enum Seen {
    /// Too little to split on.
    Nothing,
    Numbers([f64; 2]),
    /// These category codes.
    Codes(Vec<i64>),
}

impl Seen {
    /// Reads `none`, `[low:high]` or `code:code:…`.
    fn parse(info: &str) -> Result<Self, Error> {
        let range = info.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')?.split_once(':'));
        Ok(match range {
            Some((low, high)) => {
                Self::Numbers([numbers::parse_one(low)?, numbers::parse_one(high)?])
            }
            None if info == "none" => Self::Nothing,
            None => Self::Codes(each("code", info.split(':'), numbers::parse_one)?),
        })
    }
}

pub(super) fn read(sections: &Sections<'_>) -> Result<(Vec<Feature>, Vec<Seen>), Error> {
    let header = &sections.header;
    let count = header.number::<usize>("max_feature_idx")?.saturating_add(1);
    let names = header.field("feature_names")?.split(' ').map(str::to_owned).collect();
    let mut features = signature::features(names, count, 0)?;
    let infos = header.field("feature_infos")?.split(' ');
    let seen = each("feature_infos: entry", infos, Seen::parse)?;
    let seen = numbers::sized("feature_infos", seen, count)?;
    for (feature, seen) in features.iter_mut().zip(&seen) {
        match *seen {
            Seen::Numbers([low, high]) if low <= high => feature.range = Some([low, high]),
            Seen::Codes(_) => make_categorical(feature),
            _ => {}
        }
    }
    // The parameters also name categorical columns that were too plain to split on.
    let declared = sections.trailing("[categorical_feature: ").unwrap_or("");
    for index in declared.split([',', ']']).filter_map(|index| index.parse::<usize>().ok()) {
        if let Some(Seen::Nothing) = seen.get(index) {
            make_categorical(&mut features[index]);
        }
    }
    Ok((features, seen))
}

pub(super) fn make_categorical(feature: &mut Feature) {
    feature.kind = Kind::Categorical;
    feature.codes = Codes::AboveMinusOne;
    feature.range = None;
}

pub(super) fn have_placeholder_names(features: &[Feature]) -> bool {
    features.iter().enumerate().all(|(index, feature)| feature.name == format!("Column_{index}"))
}
