//! Each of CatBoost's numbered splits as a test of a feature or of a derived column.

use std::collections::{BTreeMap, BTreeSet};

use super::combinations::Combinations;
use super::ctr;
use super::features::{Features, Question};
use super::saved::{Allowance, Part, Saved};
use crate::{Cross, Derived, Error, Factor, Naming, Side, Split, ensure};

/// A CTR of one feature with at most this many categories becomes sets. With more, the copies of
/// a set across a tree's level would far outweigh a table.
const MOST_IN_SETS: usize = 64;

/// The questions in the order of their numbers, and the columns that must be derived for them.
/// This also gives the features their hashes.
pub(super) fn questions(
    saved: &Saved,
    features: &mut Features,
    allowance: &Allowance,
) -> Result<(Vec<Question>, Vec<Derived>), Error> {
    let ranks = ctr::by_parts(saved, allowance)?;
    let keys = ranks.iter().map(|(parts, ranks)| (*parts, ranks.keys.clone())).collect();
    let Combinations { solved, hashes } =
        Combinations::solve(&keys, allowance, |parts| features.describe(parts))?;
    let one_hots = saved.one_hots.iter().map(|&(index, hash)| Part::Is(index, hash));
    let in_ctrs = ranks.keys().flat_map(|parts| parts.iter().copied());
    list_hashes(features, hashes, one_hots.clone().chain(in_ctrs))?;

    let mut questions = Vec::new();
    for float in &saved.floats {
        ensure!(float.borders.is_sorted(), Model, "a float feature's borders do not ascend");
        for border in &float.borders {
            questions.extend(features.question(Part::Above(float.input.index, border.to_bits()))?);
        }
    }
    for part in one_hots {
        questions.extend(features.question(part)?);
    }

    let mut of_ctr = vec![Vec::new(); saved.ctrs.len()];
    let (mut derived, mut next_column) = (Vec::new(), features.list.len());
    for (parts, ranks) in &ranks {
        let entries = solved[parts].iter().map(|(key, values)| (&values[..], ranks.of_key(*key)));
        let cross = cross(features, parts, entries, &ranks.unseen)
            .map_err(|e| e.at(format_args!("the CTR of {}", features.describe(parts))))?;
        let foldable = match cross.factors[..] {
            [Factor::Category(feature)] => Some(feature),
            _ => None,
        };
        let foldable = foldable.filter(|&at| features.list[at].n_categories() <= MOST_IN_SETS);
        for (position, &ctr) in ranks.ctrs.iter().enumerate() {
            of_ctr[ctr].extend((0..saved.ctrs[ctr].borders.len()).map(|border| match foldable {
                Some(feature) => as_set(&cross, feature, position, border as u8),
                None => {
                    let split = Split::at_most(next_column + position, border as f64, Side::Left);
                    Question { split, holds: Side::Right }
                }
            }));
        }
        if foldable.is_none() {
            next_column += ranks.ctrs.len();
            derived.push(Derived::Cross(cross));
        }
    }
    questions.extend(of_ctr.into_iter().flatten());
    Ok((questions, derived))
}

/// A CTR's table has all the categories that training saw, but a one-hot feature only those tested.
fn list_hashes(
    features: &mut Features,
    mut hashes: BTreeMap<usize, BTreeSet<u32>>,
    parts: impl Iterator<Item = Part>,
) -> Result<(), Error> {
    let complete = BTreeSet::from_iter(hashes.keys().copied());
    for part in parts {
        if let Part::Is(index, hash) = part {
            hashes.entry(index).or_default().insert(hash);
        }
    }
    hashes.into_iter().try_for_each(|(index, hashes)| {
        let naming = if complete.contains(&index) { Naming::Known } else { Naming::Partial };
        features.set_hashes(index, hashes.into_iter().collect(), naming)
    })
}

/// `entries` has combinations, as hashes and test results, with their ranks.
fn cross<'a>(
    features: &Features,
    parts: &[Part],
    entries: impl Iterator<Item = (&'a [u32], &'a [u8])>,
    unseen: &[u8],
) -> Result<Cross, Error> {
    let (mut factors, mut flips) = (Vec::new(), Vec::new());
    for &part in parts {
        let (column, question) = (features.column(part)?, features.question(part)?);
        flips.push(question.as_ref().map(|question| u32::from(question.holds == Side::Left)));
        factors.push(question.map_or(Factor::Category(column), |q| Factor::Side(q.split)));
    }
    let readings = Vec::from_iter(factors.iter().map(Factor::feature).zip(flips));
    let digit = |(&value, &(column, flip)): (&u32, &(usize, Option<u32>))| {
        flip.map_or_else(|| features.code(column, value), |flip| value ^ flip)
    };
    let entries = entries.map(|(values, ranks)| (values.iter().zip(&readings).map(digit), ranks));
    Cross::new(&features.list, factors, entries, unseen.to_vec())
}

/// Whether a column of a one-feature table is above a border. The set holds the categories whose
/// answer is not that of an unseen one.
fn as_set(cross: &Cross, feature: usize, column: usize, border: u8) -> Question {
    let unseen_holds = cross.unlisted[column] > border;
    let others = cross.entries().filter(|(_, ranks)| (ranks[column] > border) != unseen_holds);
    let codes = Box::from_iter(others.map(|(code, _)| code as u32));
    Question {
        split: Split::one_of(feature, codes, Side::Right),
        holds: Side::left_if(!unseen_holds),
    }
}
