//! Testing a category index against sets that are too wide for one machine word.

use std::collections::BTreeMap;
use std::rc::Rc;

use crate::forest::{Split, Test};
use crate::ir::{Expr, Helper, Program, Type};

/// A set's members, and the number of indexes that it is tested against.
type Set = (Rc<[u32]>, usize);

/// Sets stay bitmaps until those take this many bits for each member, and [`SMALL_BITMAPS`].
const BITS_PER_MEMBER: usize = 256;
const SMALL_BITMAPS: usize = 1 << 20;

pub(super) struct SetTable {
    handles: BTreeMap<Set, u64>,
    pub(super) membership: Membership,
}

pub(super) enum Membership {
    /// Gives the bit at a set's handle plus an index. Bit 0 is clear, and every handle is greater
    /// than every index.
    Bitmap(Helper<1>),
    /// Gives 1 if the set with a handle holds an index, else 0.
    Search(Helper<2>),
}

/// The members of a set as the bits of a word.
pub(super) fn as_word(members: &[u32]) -> u64 {
    members.iter().fold(0, |word, index| word | 1 << index)
}

/// Whether a split tests a set that a word of this type cannot hold.
pub(super) fn is_wide(split: &Split, word: Type) -> bool {
    split.column.categories().is_some_and(|column| column.n_indexes() > word.bits())
}

fn set_of(split: &Split) -> Option<Set> {
    let Test::OneOf(members) = &split.test else { return None };
    Some((members.clone(), split.column.categories()?.n_indexes()))
}

impl SetTable {
    /// Stores each set that these splits test, if there is any.
    pub(super) fn new<'a>(
        program: &mut Program,
        splits: impl Iterator<Item = &'a Split>,
    ) -> Option<Self> {
        let mut handles: BTreeMap<Set, u64> =
            splits.filter_map(set_of).map(|set| (set, 0)).collect();
        let widest = handles.keys().map(|(_, indexes)| *indexes).max()?;
        let bits = widest + handles.keys().map(|(_, indexes)| indexes).sum::<usize>();
        let members: usize = handles.keys().map(|(members, _)| members.len() + 1).sum();
        let membership = if bits <= (members * BITS_PER_MEMBER).clamp(SMALL_BITMAPS, 1 << 31) {
            bitmaps(program, &mut handles, widest, bits)
        } else {
            sorted_lists(program, &mut handles)
        };
        Some(Self { handles, membership })
    }

    pub(super) fn handle(&self, split: &Split) -> u64 {
        set_of(split).map_or(0, |set| self.handles[&set])
    }

    /// 1 if the set holds the index, else 0.
    pub(super) fn contains(&self, handle: Expr, index: Expr) -> Expr {
        match &self.membership {
            Membership::Bitmap(bit) => bit.call([index + handle]),
            Membership::Search(search) => search.call([handle, index]),
        }
    }
}

fn bitmaps(
    program: &mut Program,
    handles: &mut BTreeMap<Set, u64>,
    first: usize,
    bits: usize,
) -> Membership {
    let mut words = vec![0; bits.div_ceil(32)];
    let mut start = first;
    for ((members, indexes), handle) in handles {
        *handle = start as u64;
        for bit in members.iter().map(|index| start + *index as usize) {
            words[bit / 32] |= 1 << (bit % 32);
        }
        start += indexes;
    }
    let words = program.table("sets", Type::U32, &[], words);
    let (name, doc) = (format!("bit_of_{}", words.whole.name), "One bit of the category sets.");
    Membership::Bitmap(program.helper(&name, doc, [("bit", Type::U32)], |_, _, [bit]| {
        (words.at(&bit >> 5) >> (&bit & 31)) & 1
    }))
}

/// Each list is its length, then its members.
fn sorted_lists(program: &mut Program, handles: &mut BTreeMap<Set, u64>) -> Membership {
    let mut lists = Vec::new();
    for ((members, _), handle) in handles {
        *handle = lists.len() as u64;
        lists.push(members.len() as u64);
        lists.extend(members.iter().map(|index| u64::from(*index)));
    }
    let lists = program.table("sets", Type::U32, &[], lists);
    let (name, doc) =
        (format!("search_{}", lists.whole.name), "1 if a set holds the index, else 0.");
    let parameters = [("set", Type::U32), ("index", Type::U32)];
    Membership::Search(program.helper(&name, doc, parameters, |_, block, [set, index]| {
        let at = block.variable("at", &set + 1);
        let count = block.variable("count", lists.at(&set));
        block.repeat_while(count.gt(1), |block| {
            let half = block.bind("half", &count / 2);
            block.add_to(&at, &half * lists.at(&at + &half).le(&index).cast(Type::U32));
            block.set(&count, &count - half);
        });
        count.eq(1).and(lists.at(&at).eq(&index)).cast(Type::U32)
    }))
}
