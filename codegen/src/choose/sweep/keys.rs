//! The keys, of at most 32 bits, that a sweep's thresholds are compared with.

use std::collections::BTreeMap;
use std::rc::Rc;

use treeforge_model::Side;

use crate::choose::chains::Chains;
use crate::lower::forest::{Column, Forest, Test, View};
use crate::lower::inputs::Inputs;
use crate::types::{Type, width_of};

#[derive(Clone)]
pub(crate) struct Keys {
    pub(crate) inputs: Inputs,
    /// Those that one loop can fill are adjacent.
    pub(crate) slots: Vec<Slot>,
    /// Whether a slot holds the count of its cuts that are below a number's
    /// [key](crate::lower::inputs), rather than that key. Counts take far fewer bits.
    pub(crate) are_ranks: bool,
    /// If sets are tested as thresholds, their keys follow the slots.
    pub(crate) chains: Option<Rc<Chains>>,
}

/// A column, with one route for its missing values.
#[derive(Clone)]
pub(crate) struct Slot {
    pub(crate) column: Column,
    pub(crate) missing: Side,
    /// The keys of its thresholds, in order.
    pub(crate) cuts: Vec<u64>,
}

fn sort_order(column: Column, missing: Side) -> (View, bool, usize) {
    (column.view, missing == Side::Left, column.feature)
}

impl Keys {
    pub(super) fn new(forest: &Forest, inputs: Inputs, chains: Option<Rc<Chains>>) -> Self {
        let mut slots = BTreeMap::new();
        for split in forest.splits() {
            if let Test::AtMost { threshold, missing } = split.test {
                let empty = Slot { column: split.column, missing, cuts: Vec::new() };
                let slot = slots.entry(sort_order(split.column, missing)).or_insert(empty);
                slot.cuts.push(inputs.key_of(threshold, missing));
            }
        }
        let mut slots: Vec<_> = slots.into_values().collect();
        for slot in &mut slots {
            slot.cuts.sort_unstable();
            slot.cuts.dedup();
        }
        Self { inputs, slots, are_ranks: inputs.key_type() == Type::U64, chains }
    }

    pub(super) fn count(&self) -> usize {
        self.slots.len() + self.chains.as_ref().map_or(0, |chains| chains.count())
    }

    /// The most that a key can be, if those of numbers are ranks.
    pub(super) fn greatest_rank(&self) -> u64 {
        (self.most_cuts() as u64).max(self.chains.as_ref().map_or(0, |chains| chains.greatest()))
    }

    fn most_cuts(&self) -> usize {
        self.slots.iter().map(|slot| slot.cuts.len()).max().unwrap_or(1)
    }

    /// The most that a slot can hold.
    pub(super) fn greatest(&self) -> u64 {
        if self.are_ranks { self.greatest_rank() } else { Type::U32.ones() }
    }

    /// The halvings that narrow any slot's cuts to one.
    pub(crate) fn search_steps(&self) -> usize {
        if self.are_ranks { width_of(self.most_cuts() as u64 - 1) } else { 0 }
    }

    /// The position of a threshold's slot, and the greatest content of it that goes left.
    pub(crate) fn test(&self, column: Column, threshold: f64, missing: Side) -> (usize, u64) {
        let (wanted, key) = (sort_order(column, missing), self.inputs.key_of(threshold, missing));
        let at = self.slots.partition_point(|slot| sort_order(slot.column, slot.missing) < wanted);
        match self.are_ranks {
            true => (at, self.slots[at].cuts.partition_point(|cut| *cut < key) as u64),
            false => (at, key),
        }
    }
}
