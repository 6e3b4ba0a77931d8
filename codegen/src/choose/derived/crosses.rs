//! How a cross's key leads to its values.
//!
//! Each different list of values is stored once, in a pool, and a key leads to where its list
//! starts. A cross whose keys are mostly listed has a start for every key. The others share one
//! hash table. Either way, a cross's keys are numbered on from those of the cross before it.

use std::collections::{BTreeMap, HashMap};

use super::perfect_hash::PerfectHash;
use crate::choose::sets::WideSets;
use crate::lower::derived::{Cross, Crosses, Digit};
use crate::target::Target;

/// A hashed key takes about as much room as this many starts do.
const STARTS_PER_HASHED_KEY: u64 = 6;
/// A table of this many starts is too small to matter.
const FEW_STARTS: u64 = 64;

pub(crate) struct CrossTables<'a> {
    pub(crate) lowered: &'a Crosses<'a>,
    pub(crate) sets: Option<WideSets>,
    pub(crate) groups: Vec<Group<'a>>,
    pub(crate) pool: Vec<u64>,
    /// The start for each key of the crosses that are not hashed.
    pub(crate) starts: Vec<u64>,
    /// The listed keys of the others, and their starts.
    pub(crate) hashed: Vec<(u64, u64)>,
    pub(crate) hash: PerfectHash,
    /// For each column: its cross's position among all the groups' members, and its own in a list.
    pub(crate) columns: Vec<(u64, u64)>,
}

/// Crosses that one loop can serve: they have as many factors, and all or none are hashed.
pub(crate) struct Group<'a> {
    pub(crate) is_hashed: bool,
    pub(crate) members: Vec<Member<'a>>,
}

pub(crate) struct Member<'a> {
    pub(crate) cross: &'a Cross<'a>,
    /// What is added to its keys.
    pub(crate) first_key: u64,
    /// The start of its values for a key that is not listed.
    pub(crate) unlisted: u64,
}

impl<'a> CrossTables<'a> {
    pub(super) fn new(lowered: &'a Crosses<'a>, target: Target) -> Self {
        let mut kinds = BTreeMap::<_, Vec<_>>::new();
        for (at, cross) in lowered.crosses.iter().enumerate() {
            let is_hashed =
                cross.n_keys > FEW_STARTS + STARTS_PER_HASHED_KEY * cross.entries.len() as u64;
            kinds.entry((is_hashed, cross.factors.len())).or_default().push((at, cross));
        }
        let (mut pool, mut known) = (Vec::new(), HashMap::new());
        let mut start_of = |values: &'a [u8]| {
            *known.entry(values).or_insert_with(|| {
                pool.extend(values.iter().map(|&value| u64::from(value)));
                (pool.len() - values.len()) as u64
            })
        };

        let (mut groups, mut starts, mut hashed) = (Vec::new(), Vec::new(), Vec::new());
        let (mut positions, mut placed, mut next_hashed) = (vec![0; lowered.crosses.len()], 0.., 1);
        for ((is_hashed, _), crosses) in kinds {
            let mut members = Vec::new();
            for ((at, cross), position) in crosses.into_iter().zip(&mut placed) {
                positions[at] = position;
                let first_key = if is_hashed { next_hashed } else { starts.len() as u64 };
                let unlisted = start_of(cross.unlisted);
                let entries =
                    cross.entries.iter().map(|&(key, values)| (first_key + key, start_of(values)));
                if is_hashed {
                    hashed.extend(entries);
                    next_hashed += cross.n_keys;
                } else {
                    starts.resize((first_key + cross.n_keys) as usize, unlisted);
                    entries.for_each(|(key, start)| starts[key as usize] = start);
                }
                members.push(Member { cross, first_key, unlisted });
            }
            groups.push(Group { is_hashed, members });
        }

        let columns = lowered.crosses.iter().zip(positions).flat_map(|(cross, position)| {
            (0..cross.unlisted.len() as u64).map(move |own| (position, own))
        });
        let splits = lowered.digits.iter().filter_map(|digit| match digit {
            Digit::Side(split) => Some(split),
            Digit::Category(_) => None,
        });
        Self {
            lowered,
            sets: WideSets::new(splits, target),
            groups,
            pool,
            starts,
            hash: PerfectHash::new(&Vec::from_iter(hashed.iter().map(|(key, _)| *key))),
            hashed,
            columns: columns.collect(),
        }
    }
}
