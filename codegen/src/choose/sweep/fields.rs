//! How a node fills one word.
//!
//! ```text
//! node      | child | !cut | slot |
//! + key     |   0   | key  |  0   |       A key above the cut carries into the child.
//! ```
//!
//! Children are adjacent, and counted from their tree's root. A leaf is its own child, and its slot
//! is the one that always holds zero, so nothing carries and its cut is free to say what it gives.

use super::keys::Keys;
use crate::choose::leaf_table::LeafTable;
use crate::lower::forest::{Forest, Tree};
use crate::types::{Type, width_of};

/// Payloads are pooled if each has this many leaves, as in a forest that is grown until it is pure.
const LEAVES_PER_POOLED: usize = 4;

pub(crate) struct Fields {
    pub(crate) word: Type,
    pub(crate) slot_bits: usize,
    pub(crate) cut_bits: usize,
    pub(crate) leaves: Leaves,
    /// The most that [`Fields::cut_bits`] can be.
    room: usize,
}

/// What a leaf has in place of a cut.
#[derive(Debug, PartialEq)]
pub(crate) enum Leaves {
    Payloads,
    /// A position among these distinct payloads, which ascend.
    Pooled(Vec<u64>),
    /// A position among its tree's payloads.
    ByTree(LeafTable),
}

/// The bits that a word has left for a cut.
pub(super) fn room(forest: &Forest, slots: usize, word: Type) -> usize {
    let child_bits = width_of(2 * forest.most_leaves() as u64 - 2);
    word.bits().saturating_sub(child_bits + width_of(slots as u64 - 1))
}

/// The bits that hold any of these cuts, or any leaf's number.
pub(super) fn least_cut_bits(forest: &Forest, greatest_cut: u64) -> usize {
    width_of(greatest_cut.max(forest.most_leaves() as u64 - 1))
}

impl Fields {
    /// `None` if no word is wide enough.
    pub(super) fn new(forest: &Forest, keys: &Keys, slots: usize) -> Option<Self> {
        let least = least_cut_bits(forest, keys.greatest());
        let mut words = [Type::U32, Type::U64].into_iter();
        let word = words.find(|word| least <= room(forest, slots, *word))?;
        let room = room(forest, slots, word);
        let (leaves, leaf_bits) = Leaves::new(forest, room);
        let slot_bits = width_of(slots as u64 - 1);
        Some(Self { word, slot_bits, cut_bits: least.max(leaf_bits), leaves, room })
    }

    /// Reads another form's table in place of a like one, if a node can hold its positions.
    pub(in crate::choose) fn share_leaves(&mut self, table: LeafTable) {
        let longest = table.spans.iter().map(|span| span.len()).max().unwrap_or(1);
        let bits = width_of(longest as u64 - 1);
        if matches!(self.leaves, Leaves::ByTree(_)) && bits <= self.room {
            (self.leaves, self.cut_bits) = (Leaves::ByTree(table), self.cut_bits.max(bits));
        }
    }

    pub(crate) fn child_shift(&self) -> usize {
        self.slot_bits + self.cut_bits
    }

    pub(crate) fn split(&self, child: usize, cut: u64, slot: usize) -> u64 {
        self.leaf(child, (1 << self.cut_bits) - 1 - cut) | slot as u64
    }

    pub(crate) fn leaf(&self, position: usize, field: u64) -> u64 {
        (position as u64) << self.child_shift() | field << self.slot_bits
    }
}

impl Leaves {
    /// The way that fits the room and reads least memory, and the bits that it needs.
    fn new(forest: &Forest, room: usize) -> (Self, usize) {
        let leaves = forest.trees.iter().flat_map(Tree::leaves);
        let mut payloads: Vec<_> = leaves.map(|leaf| leaf.payload).collect();
        let (ty, count) = (forest.payload_type(), payloads.len());
        payloads.sort_unstable();
        payloads.dedup();
        let bits = if ty.is_float() { ty.bits() } else { width_of(payloads[payloads.len() - 1]) };
        let position_bits = width_of(payloads.len() as u64 - 1);
        if bits <= room {
            (Self::Payloads, bits)
        } else if position_bits <= room && payloads.len() * LEAVES_PER_POOLED <= count {
            (Self::Pooled(payloads), position_bits)
        } else {
            let arrange = |tree: &Tree| tree.leaves().map(|leaf| leaf.payload).collect();
            (Self::ByTree(LeafTable::new(forest, 0..forest.trees.len(), arrange)), 0)
        }
    }
}
