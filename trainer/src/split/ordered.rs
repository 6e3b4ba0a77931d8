//! The search along rows that are in order of a numeric feature.

use std::ops::Range;

use treeforge_model::Side;

use super::{Contest, Cut};
use crate::criterion::Criterion;

/// From this many rows up, it pays to rule out whole blocks of them first.
const FEWEST_ROWS_IN_BLOCKS: usize = 96;

/// The tally at the start of a block of rows, and a bound on any gain within it.
#[derive(Debug)]
pub(super) struct Block<T> {
    start: T,
    bound: f64,
}

/// Positions within the node, in ascending order of `value`, none of them missing.
struct Line<'a, V> {
    order: &'a [u32],
    value: V,
}

impl<V: Fn(u32) -> f64> Line<'_, V> {
    /// The first cut from `cut` on that does not part equal values.
    /// The lists hold no values, since only a would-be winner needs this check.
    #[inline]
    fn next_boundary(&self, cut: usize) -> usize {
        let low = (self.value)(self.order[cut - 1]);
        let rest = &self.order[cut..];
        let is_tied = |&at: &u32| (self.value)(at) == low;
        let mut reach = 0;
        while rest.get(reach).is_some_and(is_tied) {
            reach = 2 * reach + 1;
        }
        let known = reach.div_ceil(2);
        cut + known + rest[known..reach.min(rest.len())].partition_point(is_tied)
    }
}

impl<C: Criterion> Contest<'_, C> {
    /// Searches `order`, whose missing values come last. They are tried on each side.
    #[inline]
    pub(super) fn ordered(
        &mut self,
        order: &[u32],
        has_missing: bool,
        value: impl Fn(u32) -> f64,
        tally: &mut C::Tally,
        blocks: &mut Vec<Block<C::Tally>>,
    ) -> Option<Cut> {
        let has_missing = has_missing && value(order[order.len() - 1]).is_nan();
        let present = match has_missing {
            true => order.partition_point(|&at| !value(at).is_nan()),
            false => order.len(),
        };
        let (order, missing) = order.split_at(present);
        let line = Line { order, value };

        let mut best = None;
        for (ahead, side) in [(&[][..], Side::Right), (missing, Side::Left)] {
            if let Some(cut) = self.sweep(&line, ahead, tally, blocks) {
                best = Some((cut, if has_missing { side } else { self.search.larger_side(cut) }));
            }
            if !has_missing {
                break;
            }
        }
        let (cut, missing) = best?;
        let high = order.get(cut).map_or(f64::NAN, |&at| (line.value)(at));
        Some(Cut::Between { low: (line.value)(order[cut - 1]), high, drawn: None, missing })
    }

    /// The best cut, as the number of the line's rows that join `ahead` on the left.
    #[inline]
    fn sweep(
        &mut self,
        line: &Line<impl Fn(u32) -> f64>,
        ahead: &[u32],
        shared: &mut C::Tally,
        blocks: &mut Vec<Block<C::Tally>>,
    ) -> Option<usize> {
        let (criterion, min_leaf) = (self.search.criterion, self.search.min_leaf);
        let first = min_leaf.saturating_sub(ahead.len() + 1);
        let last = (self.search.rows.len() - ahead.len()).saturating_sub(min_leaf);
        let moves = first..last.min(line.order.len());
        if moves.is_empty() {
            return None;
        }

        // A tally that the loop owns can live in registers.
        let mut tally = std::mem::take(shared);
        criterion.clear(&mut tally);
        for &at in ahead.iter().chain(&line.order[..first]) {
            criterion.add(&mut tally, at as usize);
        }
        let best = if C::BOUNDED && moves.len() >= FEWEST_ROWS_IN_BLOCKS {
            self.sweep_blocks(line, moves, tally.clone(), blocks)
        } else {
            self.sweep_rows(line, moves, &mut tally)
        };
        *shared = tally;
        best
    }

    /// Bounds each block, then looks row by row only at those that could hold the best cut.
    fn sweep_blocks(
        &mut self,
        line: &Line<impl Fn(u32) -> f64>,
        moves: Range<usize>,
        mut tally: C::Tally,
        blocks: &mut Vec<Block<C::Tally>>,
    ) -> Option<usize> {
        let criterion = self.search.criterion;
        let size = (moves.len().isqrt() / 2).next_power_of_two().clamp(16, 256);
        let (mut promising, mut promise) = (None, self.best.gain);
        blocks.clear();
        for block in line.order[moves.clone()].chunks(size) {
            let start = tally.clone();
            let bound = criterion.add_block(&mut tally, block);
            let gain = criterion.gain(&tally);
            if gain.may_exceed(promise) {
                (promising, promise) = (Some(blocks.len()), gain.value());
            }
            blocks.push(Block { start, bound });
        }

        let sweep_block = |contest: &mut Self, index: usize| {
            let start = moves.start + index * size;
            let moves = start..moves.end.min(start + size);
            contest.sweep_rows(line, moves, &mut blocks[index].start.clone())
        };
        // A first look at the most promising block raises the bar for the rest. The bar is left
        // just below its gain, so that it is found again unless an equal cut comes before it.
        if promising.and_then(|index| sweep_block(self, index)).is_some() {
            self.best.gain = self.best.gain.next_down();
        }
        let mut best = None;
        for (index, block) in blocks.iter().enumerate() {
            if block.bound > self.best.gain || block.bound.is_nan() {
                best = sweep_block(self, index).or(best);
            }
        }
        best
    }

    /// Moves rows left one by one, and offers the cut after each.
    #[inline(always)]
    fn sweep_rows(
        &mut self,
        line: &Line<impl Fn(u32) -> f64>,
        moves: Range<usize>,
        tally: &mut C::Tally,
    ) -> Option<usize> {
        let criterion = self.search.criterion;
        let order = &line.order[..moves.end];
        let (mut cut, mut best) = (moves.start, None);
        while let Some(&at) = order.get(cut) {
            criterion.add(tally, at as usize);
            cut += 1;
            let gain = criterion.gain(tally);
            let mut next = cut;
            if gain.may_exceed(self.best.gain) && gain.value() > self.best.gain {
                next = line.next_boundary(cut);
                if next == cut && self.offer_gain(tally, gain.value()) {
                    best = Some(cut);
                }
            } else if let Some(step) = criterion.largest_step() {
                next += ((self.best.gain - gain.value()) / step).min(order.len() as f64) as usize;
            }
            // No cut before `next` can win.
            if next > order.len() {
                break;
            }
            while cut + 1 < next {
                criterion.add(tally, order[cut] as usize);
                cut += 1;
            }
        }
        best
    }
}
