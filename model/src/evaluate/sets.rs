//! The category sets of a model, each kept once.
//!
//! A category's *index* is its code or, for any code above all those in its column's sets, the least
//! such code. The next index stands for a missing value. A *table* has a byte for each index, whose
//! bits say whether it goes left in each of seven sets.
//!
//! A column's tables are interleaved, so that all the bytes that one row needs lie together. The
//! category's *key* is how far its byte lies from a table's first.

use std::collections::HashMap;
use std::ops::Range;

use crate::{Feature, Side};

/// The eighth bit would be a byte's sign.
const SETS_PER_TABLE: u32 = 7;
/// Tables may take this many bytes for each node and each member of a set, and a few more. Small
/// sets of very high codes would otherwise take far more memory than the model does.
const BYTES_PER_MEMBER: u64 = 48;
const FEW_BYTES: u64 = 1 << 18;
/// A key has 32 bits.
const MOST_BYTES: u64 = 1 << 30;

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
    /// For each column, the index of the codes that are in no set, and the key of index 1.
    others: Vec<u32>,
    strides: Vec<u32>,
    pub(super) members: Members,
}

#[derive(Debug)]
pub(super) enum Members {
    /// The model has no sets.
    None,
    /// All the tables' bytes, and each table's column and the span of its own among them.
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
    fn next(self) -> Self {
        match self.bit << 1 {
            bit if bit == 1 << SETS_PER_TABLE => Self { start: self.start + 1, bit: 1 },
            bit => Self { bit, ..self },
        }
    }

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
            return (
                Sets { others: Vec::new(), strides: Vec::new(), members: Members::None },
                Vec::new(),
            );
        }
        let (mut others, mut counts) = (vec![0; n_columns], vec![0; n_columns]);
        for set in &self.sets {
            others[set.column] =
                set.codes.last().map_or(0, |last| last + 1).max(others[set.column]);
            counts[set.column] += 1;
        }
        let left_indexes = |set: &Set<'m>| {
            let missing = (set.missing == Side::Left).then_some(others[set.column] + 1);
            set.codes.iter().copied().chain(missing)
        };

        let strides =
            Vec::from_iter(counts.iter().map(|count: &u32| count.div_ceil(SETS_PER_TABLE)));
        let bytes_of = |column: usize| u64::from(others[column] + 2) * u64::from(strides[column]);
        let n_bytes: u64 = (0..n_columns).map(bytes_of).sum();
        let size = n_nodes + self.sets.iter().map(|set| set.codes.len()).sum::<usize>();
        if n_bytes > (FEW_BYTES + BYTES_PER_MEMBER * size as u64).min(MOST_BYTES) {
            let members =
                Members::Lists(self.sets.iter().map(|set| left_indexes(set).collect()).collect());
            let handles = (0..self.sets.len() as u64).collect();
            return (Sets { others, strides: vec![1; n_columns], members }, handles);
        }

        let (mut tables, mut next_places, mut end) = (Vec::new(), Vec::new(), 0);
        for (column, &stride) in strides.iter().enumerate() {
            let start = end;
            end += bytes_of(column) as usize;
            tables.extend((0..stride as usize).map(|table| (column, start + table..end)));
            next_places.push(Place { start, bit: 1 });
        }
        let mut bytes = vec![0; end];
        let handles = Vec::from_iter(self.sets.iter().map(|set| {
            let place = next_places[set.column];
            next_places[set.column] = place.next();
            for index in left_indexes(set) {
                bytes[place.start + (index * strides[set.column]) as usize] |= place.bit;
            }
            place.pack()
        }));
        (Sets { others, strides, members: Members::Tables { bytes, tables } }, handles)
    }
}

impl Sets {
    /// What gives the key of an input in this column, which `feature` describes.
    #[inline]
    pub(super) fn keying(&self, column: usize, feature: &Feature) -> impl Fn(f64) -> u32 {
        let (other, stride) = (self.others[column], self.strides[column]);
        move |x| stride * feature.code(x).map_or(other + 1, |code| code.min(other))
    }

    /// Whether a key goes left in the set with this handle.
    #[inline]
    pub(super) fn contain(&self, handle: u64, key: u64) -> bool {
        match &self.members {
            Members::None => false,
            Members::Tables { bytes, .. } => {
                let Place { start, bit } = Place::unpack(handle);
                bytes[start + key as usize] & bit != 0
            }
            Members::Lists(lists) => lists[handle as usize].binary_search(&(key as u32)).is_ok(),
        }
    }

    pub(super) fn n_tables(&self) -> usize {
        if let Members::Tables { tables, .. } = &self.members { tables.len() } else { 0 }
    }
}
