//! The rows of a growing tree. Each node is a range of them.

use std::ops::Range;

use rayon::prelude::*;

use crate::route::{WENT_RIGHT, at_least};

/// The part of the tree's arrays that one thread works on.
#[derive(Debug)]
pub(super) struct Region<'a> {
    /// Row numbers, ascending within each node.
    pub(super) rows: &'a mut [u32],
    /// For each sorted feature, each node's rows in order of value. A row is named by its
    /// position within its node, so that what the criterion keeps for it is near in memory.
    pub(super) lists: Vec<&'a mut [u32]>,
}

impl<'a> Region<'a> {
    pub(super) fn split_at(self, middle: usize) -> [Self; 2] {
        let rows = self.rows.split_at_mut(middle);
        let lists: (Vec<_>, Vec<_>) =
            self.lists.into_iter().map(|list| list.split_at_mut(middle)).unzip();
        [Self { rows: rows.0, lists: lists.0 }, Self { rows: rows.1, lists: lists.1 }]
    }

    /// Divides a node's part of every list between its children, keeping the order.
    #[inline]
    pub(super) fn divide_lists(
        &mut self,
        node: Range<usize>,
        destinations: &[u32],
        spare: &mut Vec<u32>,
        in_parallel: bool,
    ) {
        let divide_all = |lists: &mut [&mut [u32]], spare: &mut Vec<u32>| {
            let spare = at_least(spare, node.len());
            lists.iter_mut().for_each(|list| divide(&mut list[node.clone()], destinations, spare));
        };
        if in_parallel {
            let share = self.lists.len().div_ceil(rayon::current_num_threads()).max(2);
            self.lists.par_chunks_mut(share).for_each(|lists| divide_all(lists, &mut Vec::new()));
        } else if !self.lists.is_empty() {
            divide_all(&mut self.lists, spare);
        }
    }
}

/// Writes each entry to both sides and advances one of them, so that nothing is branched on.
#[inline]
fn divide(list: &mut [u32], destinations: &[u32], spare: &mut [u32]) {
    let mut right = 0;
    for at in 0..list.len() {
        let destination = destinations[list[at] as usize];
        list[at - right] = destination;
        spare[right] = destination & !WENT_RIGHT;
        right += (destination / WENT_RIGHT) as usize;
    }
    let left = list.len() - right;
    list[left..].copy_from_slice(&spare[..right]);
}
