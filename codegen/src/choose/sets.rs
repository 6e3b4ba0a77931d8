//! How category sets are stored: as the bits of a word or, if they are too wide, in one table.

use std::collections::BTreeMap;
use std::rc::Rc;

use crate::lower::forest::{Split, Test};
use crate::target::Target;
use crate::types::Type;

/// A set's members, and the number of indexes that it is tested against.
type Set = (Rc<[u32]>, usize);

/// Bitmaps are quicker than lists, so they are kept until they take this many times the room.
const WORTH_OF_BITMAPS: usize = 4;
/// They are also kept up to this many bits, which a second-level cache holds.
const SMALL_BITMAPS: usize = 1 << 23;
/// In small flash, lists have to save more bits than the code of their search takes.
const SEARCH_BITS: usize = 64 * 8;

/// Distinct sets in one table. A set's *handle* says where it starts.
pub(crate) struct WideSets {
    handles: BTreeMap<Set, u64>,
    pub(crate) storage: SetStorage,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum SetStorage {
    /// A set holds an index if the bit at its handle plus that index is set. Bit 0 is clear, and
    /// every handle is greater than every index.
    Bitmaps { bits: usize },
    /// A set is its length, then its members in order, in numbers of this type.
    SortedLists(Type),
}

/// The members of a set as the bits of a word.
pub(crate) fn as_word(members: &[u32]) -> u64 {
    members.iter().fold(0, |word, index| word | 1 << index)
}

/// Whether a split tests a set that a word of this type cannot hold.
pub(crate) fn is_wide(split: &Split, word: Type) -> bool {
    split.column.categories().is_some_and(|column| column.n_indexes() > word.bits())
}

fn set_of(split: &Split) -> Option<Set> {
    let Test::OneOf(members) = &split.test else { return None };
    Some((members.clone(), split.column.categories()?.n_indexes()))
}

impl WideSets {
    /// Places each set that these splits test, if there is any.
    pub(super) fn new<'a>(splits: impl Iterator<Item = &'a Split>, target: Target) -> Option<Self> {
        let mut handles: BTreeMap<Set, u64> =
            splits.filter_map(set_of).map(|set| (set, 0)).collect();
        let widest = handles.keys().map(|(_, indexes)| *indexes).max()?;
        let bits = widest + handles.keys().map(|(_, indexes)| indexes).sum::<usize>();
        let members: usize = handles.keys().map(|(members, _)| members.len() + 1).sum();
        let member = Type::narrowest(widest as u64);
        let most_bits = match target.has_small_flash {
            true => members * member.bits() + SEARCH_BITS,
            false => (members * member.bits() * WORTH_OF_BITMAPS).max(SMALL_BITMAPS),
        };
        let are_lists = bits > most_bits.min(1 << 31);
        let (storage, mut next) = match are_lists {
            true => (SetStorage::SortedLists(member), 0),
            false => (SetStorage::Bitmaps { bits }, widest),
        };
        for ((members, indexes), handle) in &mut handles {
            *handle = next as u64;
            next += if are_lists { 1 + members.len() } else { *indexes };
        }
        Some(Self { handles, storage })
    }

    pub(crate) fn handle(&self, split: &Split) -> u64 {
        set_of(split).map_or(0, |set| self.handles[&set])
    }

    pub(super) fn are_lists(&self) -> bool {
        matches!(self.storage, SetStorage::SortedLists(_))
    }

    /// The type of the table.
    pub(crate) fn ty(&self) -> Type {
        match self.storage {
            SetStorage::Bitmaps { .. } => Type::U32,
            SetStorage::SortedLists(ty) => ty,
        }
    }

    /// The contents of the table.
    pub(crate) fn words(&self) -> Vec<u64> {
        let sets = self.handles.iter().map(|((members, _), handle)| (members, *handle as usize));
        let SetStorage::Bitmaps { bits } = self.storage else {
            let lists = sets.flat_map(|(members, _)| {
                [members.len() as u64].into_iter().chain(members.iter().copied().map(u64::from))
            });
            return lists.collect();
        };
        let mut words = vec![0; bits.div_ceil(32)];
        for (members, start) in sets {
            for bit in members.iter().map(|index| start + *index as usize) {
                words[bit / 32] |= 1 << (bit % 32);
            }
        }
        words
    }
}
