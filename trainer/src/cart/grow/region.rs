//! The rows of a growing tree. Each node is a range of them.

use std::hint::select_unpredictable;
use std::ops::Range;

use rayon::prelude::*;

use crate::support::buffer::{at_least, staged};
use crate::support::route::WENT_RIGHT;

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
        (destinations, left): (&[u32], usize),
        spares: &mut Vec<Vec<u32>>,
        threads: usize,
    ) {
        let divide_all = |(lists, spare): (&mut [&mut [u32]], &mut Vec<u32>)| {
            let spare = at_least(spare, node.len());
            for list in lists {
                divide(&mut list[node.clone()], destinations, left, spare);
            }
        };
        if spares.len() < threads {
            spares.resize_with(threads, Vec::new);
        }
        if threads > 1 {
            // With four lists to each spare one, the spares stay small beside the table.
            let share = self.lists.len().div_ceil(threads).max(4);
            self.lists.par_chunks_mut(share).zip(spares).for_each(divide_all);
        } else if !self.lists.is_empty() {
            divide_all((&mut self.lists, &mut spares[0]));
        }
    }
}

/// Entries are looked up this many at a time, for the reason that [`staged`] gives.
const RUN: usize = 8;
/// A list this long is looked up in a pass of its own, so that more cache misses overlap.
const OUT_OF_CACHE: usize = 1 << 17;

/// Replaces each entry by its destination, with the `left` ones first. Nothing is branched on.
#[inline]
fn divide(list: &mut [u32], destinations: &[u32], left: usize, spare: &mut [u32]) {
    if (4 * RUN..OUT_OF_CACHE).contains(&list.len()) {
        return divide_in_runs(list, destinations, spare);
    }
    for (destination, &at) in spare.iter_mut().zip(&*list) {
        *destination = destinations[at as usize];
    }
    let mut right = 0;
    staged(
        list.len(),
        |at| (at, spare[at]),
        |(at, destination)| {
            let is_right = destination >= WENT_RIGHT;
            list[select_unpredictable(is_right, left + right, at - right)] =
                destination & !WENT_RIGHT;
            right += usize::from(is_right);
        },
    );
}

/// Writes each entry to both sides, and advances only one of them.
#[inline(never)]
fn divide_in_runs(list: &mut [u32], destinations: &[u32], spare: &mut [u32]) {
    #[inline(always)]
    fn deal<const N: usize>(
        list: &mut [u32],
        start: usize,
        destinations: &[u32],
        rights: &mut [u32],
        right: usize,
    ) -> usize {
        let run = &list[start..][..N];
        let run: [u32; N] = std::array::from_fn(|at| destinations[run[at] as usize]);
        let (lefts, rights) = (&mut list[start - right..][..N], &mut rights[right..][..N]);
        let mut moved = 0;
        for (at, destination) in run.into_iter().enumerate() {
            (lefts[at - moved], rights[moved]) = (destination, destination);
            moved += (destination / WENT_RIGHT) as usize;
        }
        right + moved
    }
    let (length, mut right) = (list.len(), 0);
    for run in 0..length / RUN {
        right = deal::<RUN>(list, run * RUN, destinations, spare, right);
    }
    for start in length - length % RUN..length {
        right = deal::<1>(list, start, destinations, spare, right);
    }
    list[length - right..].iter_mut().zip(spare).for_each(|(at, moved)| *at = *moved & !WENT_RIGHT);
}
