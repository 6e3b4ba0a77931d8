//! The category sets of a model, each kept once.
//!
//! A category's *key* is its code or, for any code above all those in its column's sets, the least
//! such code. The next key stands for a missing value. A *table* has a byte for each key, whose bits
//! say whether it goes left in each of seven sets.

use std::collections::HashMap;
use std::ops::Range;

use crate::{Feature, Side};

/// The eighth bit would be a byte's sign.
pub(super) const SETS_PER_TABLE: usize = 7;
/// Tables may take this many bytes for each node and each member of a set, and a few more. Small
/// sets of very high codes would otherwise take far more memory than the model does.
const BYTES_PER_MEMBER: usize = 48;
const FEW_BYTES: usize = 1 << 18;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Set<'m> {
    pub(super) column: usize,
    pub(super) codes: &'m [u32],
    pub(super) missing: Side,
}

/// The different sets met so far, numbered in that order.
#[derive(Default)]
pub(super) struct Numbering<'m> {
    numbers: HashMap<Set<'m>, usize>,
    sets: Vec<Set<'m>>,
}

#[derive(Debug)]
pub(super) struct Sets {
    /// For each column, the key of the codes that are in no set.
    others: Vec<u32>,
    pub(super) members: Members,
}

#[derive(Debug)]
pub(super) enum Members {
    /// The model has no sets.
    None,
    /// All the tables' bytes, and each table's column and place among them.
    Tables { bytes: Vec<u8>, tables: Vec<(usize, Range<usize>)> },
    /// The keys that go left in each set, ascending.
    Lists(Vec<Vec<u32>>),
}

/// Where a set is among the tables.
#[derive(Debug, Clone, Copy)]
pub(super) struct Place {
    pub(super) start: usize,
    pub(super) bit: u8,
}

impl Place {
    fn pack(self) -> u64 {
        (self.start as u64) << 8 | u64::from(self.bit)
    }

    #[inline(always)]
    pub(super) fn unpack(handle: u64) -> Self {
        Self { start: (handle >> 8) as usize, bit: handle as u8 }
    }
}

impl<'m> Numbering<'m> {
    pub(super) fn number(&mut self, set: Set<'m>) -> usize {
        *self.numbers.entry(set).or_insert_with(|| {
            self.sets.push(set);
            self.sets.len() - 1
        })
    }

    /// The sets, and a handle for each number: a packed [`Place`], or the position of a list.
    pub(super) fn finish(self, n_columns: usize, n_nodes: usize) -> (Sets, Vec<u64>) {
        if self.sets.is_empty() {
            return (Sets { others: Vec::new(), members: Members::None }, Vec::new());
        }
        let (mut others, mut counts) = (vec![0; n_columns], vec![0; n_columns]);
        for set in &self.sets {
            others[set.column] =
                set.codes.last().map_or(0, |last| last + 1).max(others[set.column]);
            counts[set.column] += 1;
        }
        let n_keys = |column: usize| others[column] as usize + 2;
        let left_keys = |set: &Set<'m>| {
            let missing = (set.missing == Side::Left).then_some(others[set.column] + 1);
            set.codes.iter().copied().chain(missing)
        };

        let bytes_of =
            |column| n_keys(column) as u64 * u64::div_ceil(counts[column], SETS_PER_TABLE as u64);
        let n_bytes: u64 = (0..n_columns).map(bytes_of).sum();
        let size = n_nodes + self.sets.iter().map(|set| set.codes.len()).sum::<usize>();
        if n_bytes > size.saturating_mul(BYTES_PER_MEMBER).saturating_add(FEW_BYTES) as u64 {
            let lists = self.sets.iter().map(|set| left_keys(set).collect()).collect();
            let handles = (0..self.sets.len() as u64).collect();
            return (Sets { others, members: Members::Lists(lists) }, handles);
        }

        let (mut bytes, mut tables, mut end) = (vec![0; n_bytes as usize], Vec::new(), 0);
        let mut last_places = vec![Place { start: 0, bit: 1 << (SETS_PER_TABLE - 1) }; n_columns];
        let handles = Vec::from_iter(self.sets.iter().map(|set| {
            let place = &mut last_places[set.column];
            place.bit <<= 1;
            if place.bit == 1 << SETS_PER_TABLE {
                *place = Place { start: end, bit: 1 };
                end += n_keys(set.column);
                tables.push((set.column, place.start..end));
            }
            left_keys(set).for_each(|key| bytes[place.start + key as usize] |= place.bit);
            place.pack()
        }));
        (Sets { others, members: Members::Tables { bytes, tables } }, handles)
    }
}

impl Sets {
    /// What gives the key of an input in this column, which `feature` describes.
    #[inline]
    pub(super) fn keying(&self, column: usize, feature: &Feature) -> impl Fn(f64) -> u32 {
        let other = self.others[column];
        move |x| feature.code(x).map_or(other + 1, |code| code.min(other))
    }

    pub(super) fn n_tables(&self) -> usize {
        if let Members::Tables { tables, .. } = &self.members { tables.len() } else { 0 }
    }
}
