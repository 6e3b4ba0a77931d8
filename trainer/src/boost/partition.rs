//! The rows of a node, and dividing them between its children.
//!
//! The table is cut into *shards*: runs of rows that are short enough to stay in the cache and to
//! be numbered in 16 bits. A node borrows a part of each shard's list of rows, and hands it on to
//! its children, so threads can work on different shards or different nodes.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, mask16x32, u16x32};
use rayon::prelude::*;

use super::lanes::LANES;
use super::threads::Threads;

pub(super) const LONGEST_SHARD: usize = 1 << 14;
const SHORTEST_SHARD: usize = 1 << 11;
/// How many rows are moved at once.
const STEP: usize = 32;

/// The rows in each shard but the last: a multiple of [`LANES`], which no thread count changes.
pub(super) fn shard_length(rows: usize) -> usize {
    let count = rows.div_ceil(LONGEST_SHARD).next_multiple_of(4).min(rows.div_ceil(SHORTEST_SHARD));
    rows.div_ceil(count).next_multiple_of(LANES)
}

/// A node's rows in one shard, ascending, and numbered from the shard's `start`.
#[derive(Default)]
pub(super) struct Segment<'a> {
    pub(super) start: usize,
    /// Those that the tree is fitted to.
    pub(super) drawn: &'a mut [u16],
    /// Those that are held out, have no weight, or were not drawn for this tree.
    pub(super) others: &'a mut [u16],
}

/// A node's rows, with a segment for every shard.
pub(super) struct NodeRows<'a> {
    pub(super) segments: Vec<Segment<'a>>,
}

impl<'a> NodeRows<'a> {
    /// All the rows, listed in `order`. Those with a nonzero gradient are drawn or, with none, all.
    pub(super) fn root(order: &'a mut [u16], gradients: Option<&[u64]>, threads: Threads) -> Self {
        let length = shard_length(order.len());
        let grain = threads.grain(order.len().div_ceil(length), order.len());
        let list = |(shard, rows): (usize, &'a mut [u16])| {
            let start = shard * length;
            rows.iter_mut().enumerate().for_each(|(at, row)| *row = at as u16);
            let drawn = gradients.map_or(rows.len(), |gradients| {
                let (own, mut spare) = (&gradients[start..], vec![0; rows.len() + STEP]);
                partition(rows, &mut spare, |row| own[row] != 0)
            });
            let (drawn, others) = rows.split_at_mut(drawn);
            Segment { start, drawn, others }
        };
        let shards = order.par_chunks_mut(length).enumerate().with_min_len(grain);
        Self { segments: shards.map(list).collect() }
    }

    pub(super) fn n_drawn(&self) -> usize {
        self.segments.iter().map(|segment| segment.drawn.len()).sum()
    }

    /// The drawn rows, by their numbers in the table.
    pub(super) fn drawn(&self) -> impl Iterator<Item = usize> {
        self.segments.iter().flat_map(|s| s.drawn.iter().map(|&row| s.start + usize::from(row)))
    }

    /// The rows that were not drawn, by their numbers in the table.
    pub(super) fn others(&self) -> impl Iterator<Item = usize> {
        self.segments.iter().flat_map(|s| s.others.iter().map(|&row| s.start + usize::from(row)))
    }

    pub(super) fn len(&self) -> usize {
        self.segments.iter().map(|segment| segment.drawn.len() + segment.others.len()).sum()
    }

    /// The rows whose entry in `column` goes left, and the rest.
    pub(super) fn divide<T: Copy + Sync>(
        mut self,
        column: &[T],
        goes_left: impl Fn(T) -> bool + Copy + Sync,
        threads: Threads,
    ) -> [Self; 2] {
        let divide = |(lefts, rights): (&mut [Segment<'a>], &mut [Segment<'a>])| {
            let longest = lefts.iter().map(|s| s.drawn.len().max(s.others.len())).max();
            let mut spare = vec![0; longest.unwrap_or(0) + STEP];
            for (left, right) in lefts.iter_mut().zip(rights) {
                let Segment { start, drawn, others } = std::mem::take(left);
                let own = &column[start..];
                let [drawn, others] = [drawn, others].map(|rows| {
                    let middle = partition(rows, &mut spare, move |row| goes_left(own[row]));
                    rows.split_at_mut(middle)
                });
                *left = Segment { start, drawn: drawn.0, others: others.0 };
                *right = Segment { start, drawn: drawn.1, others: others.1 };
            }
        };
        let mut rights = Vec::from_iter(self.segments.iter().map(|_| Segment::default()));
        let grain = threads.grain(rights.len(), 2 * self.len());
        if grain == rights.len() {
            divide((&mut self.segments, &mut rights));
        } else {
            self.segments.par_chunks_mut(grain).zip(rights.par_chunks_mut(grain)).for_each(divide);
        }
        [self, Self { segments: rights }]
    }
}

/// Moves the rows that go left to the front, keeping each side's order. Returns their number.
fn partition(rows: &mut [u16], spare: &mut [u16], goes_left: impl Fn(usize) -> bool) -> usize {
    if rows.is_empty() {
        return 0;
    }
    dispatch!(Level::new(), simd => partition_with(simd, rows, spare, goes_left))
}

#[inline(always)]
fn partition_with<S: Simd>(
    simd: S,
    rows: &mut [u16],
    spare: &mut [u16],
    goes_left: impl Fn(usize) -> bool,
) -> usize {
    let (mut left, mut right) = (0, 0);
    while let Some(step) = rows[left + right..].first_chunk::<STEP>() {
        let bits = sides(step, &goes_left);
        let step = u16x32::load_array_ref(simd, step);
        let mask = mask16x32::from_bitmask(simd, bits);
        // The first store reaches no further than the rows that were just loaded.
        step.compress(mask).store_slice(&mut rows[left..][..STEP]);
        step.compress(!mask).store_slice(&mut spare[right..][..STEP]);
        left += bits.count_ones() as usize;
        right += STEP - bits.count_ones() as usize;
    }
    let mut bits = sides(&rows[left + right..], &goes_left);
    for at in left + right..rows.len() {
        let (row, is_left) = (rows[at], bits as usize & 1);
        (rows[left], spare[right]) = (row, row);
        (left, right, bits) = (left + is_left, right + 1 - is_left, bits >> 1);
    }
    rows[left..].copy_from_slice(&spare[..right]);
    left
}

/// A bit for each row, set if it goes left. With no store among them, the look-ups overlap.
#[inline(always)]
fn sides(rows: &[u16], goes_left: impl Fn(usize) -> bool) -> u64 {
    rows.iter().rfold(0, |bits, &row| 2 * bits + u64::from(goes_left(usize::from(row))))
}
