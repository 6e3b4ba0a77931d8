//! Naming the categories of a feature that knows them by their hashes.

use std::collections::{BTreeMap, HashMap};

use crate::prose::excerpt;
use crate::text::category_hash;
use crate::{Cross, Derived, Error, Factor, Feature, ModelParts, Side, Split, Test, error};

/// How one feature's codes change.
struct Recoding {
    /// The new code for each old one.
    moved: Vec<u32>,
    /// The codes of categories that the model did not list, and so takes as unseen.
    added: Vec<u32>,
}

/// Gives each of these features the names as its first categories, in that order. Every text
/// that the model knew keeps its prediction.
pub(super) fn name(
    parts: &mut ModelParts,
    names: BTreeMap<usize, Vec<String>>,
) -> Result<(), Error> {
    if names.is_empty() {
        return Ok(());
    }
    let before = parts.features.clone();
    let mut recodings = HashMap::new();
    for (at, names) in names {
        let place = |e: Error| e.at(excerpt(&before[at].name));
        recodings.insert(at, rename(&mut parts.features[at], names).map_err(place)?);
    }
    for split in parts.trees.iter_mut().flat_map(|tree| tree.splits_mut()) {
        recode_split(split, &recodings);
    }
    for derived in &mut parts.derived {
        let cross = match derived {
            Derived::Cross(cross) => cross,
            Derived::DateParts(_) => continue,
            Derived::Recode(recode) => {
                if let Some(Recoding { moved, added }) = recodings.get(&recode.feature)
                    && recode.edges.is_empty()
                {
                    let mut values = vec![recode.missing; moved.len() + added.len()];
                    for (old, &new) in moved.iter().enumerate() {
                        values[new as usize] = recode.values[old.min(recode.values.len() - 1)];
                    }
                    recode.values = values;
                }
                continue;
            }
        };
        if cross.factors.iter().any(|factor| recodings.contains_key(&factor.feature())) {
            *cross = recode_cross(cross, [&before, &parts.features], &recodings)?;
        }
    }
    Ok(())
}

fn rename(feature: &mut Feature, mut names: Vec<String>) -> Result<Recoding, Error> {
    let mut codes = HashMap::new();
    for (name, code) in names.iter().zip(0_u32..) {
        if let Some(other) = codes.insert(category_hash(name), code) {
            let (name, other) = (excerpt(name), excerpt(&names[other as usize]));
            return Err(error!(Options, "{other} and {name} have one hash; list only one of them"));
        }
    }
    let mut is_added = vec![true; names.len()];
    let (mut moved, mut hashes) = (Vec::new(), Vec::new());
    let named = feature.categories.iter().map(|name| (category_hash(name), Some(name)));
    for (hash, name) in named.chain(feature.unnamed().iter().map(|&hash| (hash, None))) {
        let given = codes.get(&hash).copied();
        moved.push(given.unwrap_or((names.len() + hashes.len()) as u32));
        match (given, name) {
            (Some(code), _) => is_added[code as usize] = false,
            (None, Some(name)) => names.push(name.clone()),
            (None, None) => hashes.push(hash),
        }
    }
    (feature.categories, feature.hashes) = (names, Some(hashes));
    feature.unseen_code = feature.unseen_code.and_then(|code| moved.get(code as usize).copied());
    let added = (0..).zip(is_added).filter_map(|(code, is_added)| is_added.then_some(code));
    Ok(Recoding { moved, added: added.collect() })
}

fn recode_split(split: &mut Split, recodings: &HashMap<usize, Recoding>) {
    if let Test::OneOf(codes) = &mut split.test
        && let Some(Recoding { moved, added }) = recodings.get(&split.feature)
    {
        let added = if split.missing == Side::Left { &added[..] } else { &[] };
        *codes = codes.iter().map(|&code| moved[code as usize]).chain(added.to_vec()).collect();
        codes.sort_unstable();
    }
}

fn recode_cross(
    cross: &Cross,
    [before, after]: [&[Feature]; 2],
    recodings: &HashMap<usize, Recoding>,
) -> Result<Cross, Error> {
    let mut factors = cross.factors.clone();
    let moves = Vec::from_iter(factors.iter_mut().map(|factor| match factor {
        Factor::Category(feature) => recodings.get(feature).map(|recoding| &recoding.moved),
        Factor::Side(split) => {
            recode_split(split, recodings);
            None
        }
    }));
    let entries = cross.entries().map(|(key, values)| {
        let digits = cross.digits(before, key).into_iter().zip(&moves);
        (digits.map(|(digit, moved)| moved.map_or(digit, |moved| moved[digit as usize])), values)
    });
    Cross::new(after, factors, entries, cross.unlisted.clone())
}
