//! Sets that are too many to hold a slice each, and get one only while a group of trees needs it.
//!
//! They are looked up eight at a time, as other sets are, but their tables would be huge. So only
//! the bytes of their members are listed. A *look-up* writes those into a table on the stack, reads
//! that for each row, and wipes them again.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::circuit::{Circuit, Test};
use super::places::ListedColumn;
use crate::lower::forest::{self, Forest, Split, Tree};

/// A group is made smaller until it has about this many sets, so that a full tile still fits.
const MAX_GROUP_SETS: usize = 512;

/// Up to eight sets, in order.
pub(crate) struct LookUp {
    /// The position of their column among the listed ones.
    pub(crate) column: usize,
    pub(crate) sets: Vec<Rc<[u32]>>,
}

impl LookUp {
    /// How many members the sets have, if they share as few as they can.
    pub(super) fn most_members(&self, circuit: &Circuit) -> usize {
        circuit.listed[self.column].n_places().min(self.sets.iter().map(|set| set.len()).sum())
    }
}

/// The listed sets that one group of trees tests.
pub(crate) struct GroupSets {
    /// Each makes the next eight slices.
    pub(crate) look_ups: Vec<LookUp>,
    pub(super) end_slice: usize,
    /// By the forest's column, and the members.
    tests: BTreeMap<(usize, Rc<[u32]>), Test>,
}

impl GroupSets {
    pub(super) fn new(forest: &Forest, circuit: &Circuit, group: &[usize]) -> Self {
        let (columns, first) = (&circuit.listed, circuit.first_listed_slice);
        let mut by_column = vec![Vec::new(); columns.len()];
        for tree in group {
            sets(forest, columns, &forest.trees[*tree])
                .for_each(|(at, set)| by_column[at].push(set));
        }
        let (mut look_ups, mut tests) = (Vec::new(), BTreeMap::new());
        for (at, mut sets) in by_column.into_iter().enumerate() {
            sets.sort_unstable();
            sets.dedup();
            for sets in sets.chunks(8) {
                for (set, slice) in sets.iter().zip(first + 8 * look_ups.len()..) {
                    tests.insert((columns[at].column, set.clone()), Test::direct(slice));
                }
                look_ups.push(LookUp { column: at, sets: sets.to_vec() });
            }
        }
        Self { end_slice: first + 8 * look_ups.len(), look_ups, tests }
    }

    /// `None` unless a split on this column tests a listed set.
    pub(super) fn test(&self, column: usize, split: &Split) -> Option<Test> {
        let forest::Test::OneOf(members) = &split.test else { return None };
        self.tests.get(&(column, members.clone())).copied()
    }
}

/// A tree's listed sets, each with the position of its column among these.
fn sets(
    forest: &Forest,
    columns: &[ListedColumn],
    tree: &Tree,
) -> impl Iterator<Item = (usize, Rc<[u32]>)> {
    tree.splits().filter_map(|split| {
        let forest::Test::OneOf(members) = &split.test else { return None };
        let column = forest.column_of(split);
        Some((columns.iter().position(|listed| listed.column == column)?, members.clone()))
    })
}

/// The most trees that a group has room for.
pub(super) fn most_group_trees(forest: &Forest, circuit: &Circuit) -> usize {
    let most = forest.trees.iter().map(|tree| sets(forest, &circuit.listed, tree).count()).max();
    (MAX_GROUP_SETS / most.unwrap_or(0).max(1)).max(1)
}
