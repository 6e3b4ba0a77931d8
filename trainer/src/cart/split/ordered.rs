//! The search along rows that are in order of a numeric feature.

use std::hint::select_unpredictable;
use std::ops::Range;

use treeforge_model::Side;

use super::{Cut, FeatureSearch, Scratch};
use crate::cart::score::Scorer;
use crate::support::route::Numbers;

/// From this many rows up, it pays to rule out whole blocks of them first.
const FEWEST_ROWS_IN_BLOCKS: usize = 48;

/// The tally at the start of a block of rows, and a bound on any gain within it.
#[derive(Debug)]
pub(super) struct BoundedRun<T> {
    start: T,
    bound: f64,
}

/// Positions within a node, in ascending order of a feature.
#[derive(Clone, Copy)]
pub(super) struct SortedRows<'a> {
    pub(super) order: &'a [u32],
    pub(super) rows: &'a [u32],
    pub(super) numbers: &'a Numbers<'a>,
}

impl SortedRows<'_> {
    #[inline]
    fn value(&self, at: u32) -> f64 {
        self.numbers.get(self.rows[at as usize] as usize)
    }

    /// The values on either side of a cut. Past the end, the value is missing.
    #[inline]
    fn around(&self, cut: usize) -> [f64; 2] {
        [
            self.value(self.order[cut - 1]),
            self.order.get(cut).map_or(f64::NAN, |&at| self.value(at)),
        ]
    }

    /// The first cut from `cut` on that does not part equal values.
    /// The lists hold no values, since only a would-be winner needs this check.
    #[inline]
    fn next_boundary(&self, cut: usize) -> usize {
        let low = self.value(self.order[cut - 1]);
        let rest = &self.order[cut..];
        let is_tied = |&at: &u32| self.value(at) == low;
        let mut reach = 0;
        while rest.get(reach).is_some_and(is_tied) {
            reach = 2 * reach + 1;
        }
        let known = reach.div_ceil(2);
        cut + known + rest[known..reach.min(rest.len())].partition_point(is_tied)
    }
}

impl<S: Scorer> FeatureSearch<'_, S> {
    /// Searches a line whose missing values come last. They are tried on each side.
    #[inline(always)]
    pub(super) fn ordered(
        &mut self,
        line: SortedRows,
        has_missing: bool,
        scratch: &mut Scratch<S::Tally>,
    ) -> Option<Cut> {
        if has_missing && line.value(line.order[line.order.len() - 1]).is_nan() {
            return self.ordered_with_missing(line, scratch);
        }
        let cut = self.sweep(&line, &[], scratch)?;
        Some(Cut::between(line.around(cut), self.search.larger_side(cut), Some([cut, 0])))
    }

    #[inline(never)]
    fn ordered_with_missing(
        &mut self,
        line: SortedRows,
        scratch: &mut Scratch<S::Tally>,
    ) -> Option<Cut> {
        let (order, missing) =
            line.order.split_at(line.order.partition_point(|&at| !line.value(at).is_nan()));
        let line = SortedRows { order, ..line };
        let mut best = None;
        for (ahead, side) in [(&[][..], Side::Right), (missing, Side::Left)] {
            let cut = self.sweep(&line, ahead, scratch);
            best = cut
                .map(|cut| Cut::between(line.around(cut), side, Some([cut, ahead.len()])))
                .or(best);
        }
        best
    }

    /// The best cut, as the number of the line's rows that join `ahead` on the left.
    #[inline(always)]
    fn sweep(
        &mut self,
        line: &SortedRows,
        ahead: &[u32],
        scratch: &mut Scratch<S::Tally>,
    ) -> Option<usize> {
        let (scorer, min_leaf) = (self.search.scorer, self.min_leaf);
        let first = min_leaf.saturating_sub(ahead.len() + 1);
        let last = (self.search.rows.len() - ahead.len()).saturating_sub(min_leaf);
        let moves = first..last.min(line.order.len());
        if moves.is_empty() {
            return None;
        }

        let mut in_registers = S::Tally::default();
        let tally = if S::IS_CHEAP { &mut in_registers } else { &mut scratch.tally };
        scorer.clear(tally);
        ahead.iter().for_each(|&at| scorer.add(tally, at as usize));
        line.order[..first].iter().for_each(|&at| scorer.add(tally, at as usize));
        if !S::IS_CHEAP {
            self.sweep_rows(line, moves, tally)
        } else if moves.len() < FEWEST_ROWS_IN_BLOCKS {
            self.sweep_block(line, moves, in_registers)
        } else {
            self.sweep_blocks(line, moves, in_registers, &mut scratch.blocks)
        }
    }

    /// Bounds each block, then looks row by row only at those that could hold the best cut.
    #[inline(never)]
    fn sweep_blocks(
        &mut self,
        line: &SortedRows,
        moves: Range<usize>,
        mut tally: S::Tally,
        blocks: &mut Vec<BoundedRun<S::Tally>>,
    ) -> Option<usize> {
        let scorer = self.search.scorer;
        let size = (1 << (moves.len().ilog2() / 2)).clamp(16, 256);
        let (mut promising, mut promise) = (None, self.best.gain);
        blocks.clear();
        for block in line.order[moves.clone()].chunks(size) {
            let start = tally.clone();
            let bound = scorer.add_block(&mut tally, block);
            let gain = scorer.gain(&tally).value();
            promising = select_unpredictable(gain > promise, Some(blocks.len()), promising);
            promise = if gain > promise { gain } else { promise };
            blocks.push(BoundedRun { start, bound });
        }

        let sweep_block = |search: &mut Self, index: usize| {
            let start = moves.start + index * size;
            search.sweep_block(
                line,
                start..moves.end.min(start + size),
                blocks[index].start.clone(),
            )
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

    /// Finds the greatest gain without branching, in the hope that its cut is allowed.
    #[inline(always)]
    fn sweep_block(
        &mut self,
        line: &SortedRows,
        moves: Range<usize>,
        mut start: S::Tally,
    ) -> Option<usize> {
        let (scorer, mut tally) = (self.search.scorer, start.clone());
        let (mut top, mut best) = (self.best.gain, 0);
        for (cut, &at) in (moves.start + 1..).zip(&line.order[moves.clone()]) {
            scorer.add(&mut tally, at as usize);
            let gain = scorer.gain(&tally).value();
            best = select_unpredictable(gain > top, cut, best);
            top = if gain > top { gain } else { top };
        }
        if best == 0 {
            return None;
        }
        let [low, high] = line.around(best);
        if low == high || self.direction.is_some() {
            return self.sweep_rows(line, moves, &mut start);
        }
        self.best.gain = top;
        Some(best)
    }

    /// Moves rows left one by one, and offers the cut after each.
    #[inline(never)]
    fn sweep_rows(
        &mut self,
        line: &SortedRows,
        moves: Range<usize>,
        tally: &mut S::Tally,
    ) -> Option<usize> {
        let scorer = self.search.scorer;
        let order = &line.order[..moves.end];
        let (mut cut, mut best) = (moves.start, None);
        while let Some(&at) = order.get(cut) {
            scorer.add(tally, at as usize);
            cut += 1;
            let gain = scorer.gain(tally);
            let mut next = cut;
            if gain.may_exceed(self.best.gain) && gain.value() > self.best.gain {
                next = line.next_boundary(cut);
                if next == cut && self.offer(tally, gain.value()) {
                    best = Some(cut);
                }
            } else if let Some(step) = scorer.largest_step() {
                next += ((self.best.gain - gain.value()) / step).min(order.len() as f64) as usize;
            }
            // No cut before `next` can win.
            if next > order.len() {
                break;
            }
            while cut + 1 < next {
                scorer.add(tally, order[cut] as usize);
                cut += 1;
            }
        }
        best
    }
}
