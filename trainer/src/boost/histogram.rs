//! The sums of a node's rows in each bin of each feature of a block.

use std::sync::atomic::{AtomicUsize, Ordering};

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u64x8};

use super::bins::{Bins, Block, Column, MAX_BINS};
use super::lanes::LANES;
use super::partition::{LONGEST_SHARD, Segment};
use super::prefetch::Prefetcher;
use super::spares::{Spares, Thread};
use super::sums::Sums;
use crate::support::buffer::staged;

/// How many rows ahead the cache is told of.
const AHEAD: usize = 32;
const MOST_KEPT_BYTES: usize = 1 << 28;

/// One bin of each feature of a block, so that a vector scans all the features at once.
/// A feature that has a block to itself fills the lines with its bins, one after another.
#[derive(Debug, Clone, Copy, Default)]
#[repr(align(64))]
pub(super) struct Line(pub(super) [u64; LANES]);

/// A word for each bin of each feature of a block.
#[derive(Debug, Clone, Default)]
pub(super) struct Cells {
    /// For bytes there are always 256, so that no index needs a check.
    lines: Vec<Line>,
    used: usize,
}

/// A node's rows, summed over one block.
#[derive(Debug, Clone)]
pub(super) struct Histogram {
    pub(super) sums: Cells,
    /// The numbers of rows, when a limit needs them and the hessians do not tell.
    pub(super) counts: Option<Cells>,
}

/// The rows of one node, and where to find their bins.
#[derive(Clone, Copy)]
pub(super) struct Source<'a> {
    pub(super) bins: &'a Bins,
    pub(super) block: &'a Block,
    pub(super) segments: &'a [Segment<'a>],
    /// Each row's [`Sums`]. Without them, rows are counted.
    pub(super) gradients: Option<&'a [u64]>,
}

impl<'a> Source<'a> {
    /// What each row adds to its bins, from the start of a segment's shard.
    fn addends(&self, segment: &Segment) -> &'a [u64] {
        static ONES: [u64; LONGEST_SHARD] = [1; LONGEST_SHARD];
        self.gradients.map_or(&ONES, |gradients| &gradients[segment.start..])
    }
}

impl Histogram {
    /// Replaces the contents with the sums of these rows.
    pub(super) fn fill(&mut self, source: Source, with_counts: bool, threads: usize) {
        self.sums.fill(source, threads);
        if with_counts {
            let counts = self.counts.get_or_insert_with(|| Cells::new(source.block));
            counts.fill(Source { gradients: None, ..source }, threads);
        } else {
            self.counts = None;
        }
    }

    /// Takes out the rows of a child, which leaves those of its sibling.
    pub(super) fn subtract(&mut self, child: &Self) {
        self.sums.combine::<true>(&child.sums);
        if let (Some(counts), Some(fewer)) = (&mut self.counts, &child.counts) {
            counts.combine::<true>(fewer);
        }
    }
}

/// Histograms that are kept for use again, each with a part for every block.
#[derive(Default)]
pub(super) struct Pool {
    spares: Spares<Vec<Histogram>>,
    in_use: AtomicUsize,
}

impl Pool {
    pub(super) fn take(&self, blocks: &[Block]) -> Vec<Histogram> {
        self.in_use.fetch_add(1, Ordering::Relaxed);
        let new = |block| Histogram { sums: Cells::new(block), counts: None };
        self.spares.take().unwrap_or_else(|| blocks.iter().map(new).collect())
    }

    pub(super) fn put(&self, histograms: Option<Vec<Histogram>>, thread: Thread) {
        if let Some(histograms) = histograms {
            self.in_use.fetch_sub(1, Ordering::Relaxed);
            self.spares.put(histograms, thread);
        }
    }

    /// Whether a leaf may keep its histograms. If it cannot, both its children are summed anew.
    pub(super) fn has_room(&self, blocks: &[Block]) -> bool {
        let lines: usize = blocks.iter().map(Cells::allocated_lines).sum();
        self.in_use.load(Ordering::Relaxed) * lines * size_of::<Line>() <= MOST_KEPT_BYTES
    }
}

impl Cells {
    fn new(block: &Block) -> Self {
        let lines = vec![Line::default(); Self::allocated_lines(block)];
        Self { used: block.bins.min(lines.len()), lines }
    }

    fn allocated_lines(block: &Block) -> usize {
        if block.rows.is_empty() { block.bins.div_ceil(LANES) } else { MAX_BINS + 1 }
    }

    pub(super) fn lines(&self) -> &[Line] {
        &self.lines[..self.used]
    }

    /// Visits the `bins` of the feature in one lane of `block`.
    #[inline]
    pub(super) fn for_each_bin(
        &self,
        block: &Block,
        lane: usize,
        bins: usize,
        mut visit: impl FnMut(usize, Sums),
    ) {
        let visit = |(bin, &cell): (usize, &u64)| visit(bin, Sums(cell));
        if block.rows.is_empty() {
            self.lines.iter().flat_map(|line| &line.0).take(bins).enumerate().for_each(visit);
        } else {
            self.lines[..bins].iter().map(|line| &line.0[lane]).enumerate().for_each(visit);
        }
    }

    fn fill(&mut self, source: Source, threads: usize) {
        if threads > 1 && source.segments.len() > 1 {
            let (first, second) = source.segments.split_at(source.segments.len() / 2);
            let fill = |cells: &mut Self, segments| {
                cells.fill(Source { segments, ..source }, threads.div_ceil(2));
            };
            let ((), other) = rayon::join(
                || fill(self, first),
                || {
                    let mut other = Self::new(source.block);
                    fill(&mut other, second);
                    other
                },
            );
            return self.combine::<false>(&other);
        }
        self.lines[..self.used].fill(Line::default());
        match &source.bins.features[source.block.features[0]].column {
            Column::Words(bins) => self.add_words(source, bins),
            // Lanes past the last feature all fall in bin 0, where they would wait on each other.
            Column::Bytes(_) => match source.block.features.len() {
                ..=2 => self.add_bytes::<2>(source),
                3..=4 => self.add_bytes::<4>(source),
                5..=6 => self.add_bytes::<6>(source),
                7..=8 => self.add_bytes::<8>(source),
                9..=10 => self.add_bytes::<10>(source),
                11..=12 => self.add_bytes::<12>(source),
                13..=14 => self.add_bytes::<14>(source),
                _ => self.add_bytes::<LANES>(source),
            },
        }
    }

    fn add_words(&mut self, source: Source, bins: &[u16]) {
        for segment in source.segments {
            let (bins, addends) = (&bins[segment.start..], source.addends(segment));
            let rows = &*segment.drawn;
            let load = |at: usize| (bins[usize::from(rows[at])], addends[usize::from(rows[at])]);
            staged(rows.len(), load, |(bin, addend)| {
                let cell = &mut self.lines[usize::from(bin) / LANES].0[usize::from(bin) % LANES];
                *cell = cell.wrapping_add(addend);
            });
        }
    }

    /// Where most of the time goes.
    fn add_bytes<const WIDTH: usize>(&mut self, source: Source) {
        let lines: &mut [Line; MAX_BINS + 1] = self.lines.first_chunk_mut().expect("all the lines");
        let mut add = |bins: &[u8; LANES], addend: u64| {
            for lane in 0..WIDTH {
                let cell = &mut lines[usize::from(bins[lane])].0[lane];
                *cell = cell.wrapping_add(addend);
            }
        };
        let prefetcher = Prefetcher::new();
        let rows_of = |segment: &Segment| {
            let (bins, addends) = (&source.block.rows[segment.start..], source.addends(segment));
            let length = bins.len().min(addends.len());
            (&bins[..length], &addends[..length])
        };
        for (at, segment) in source.segments.iter().enumerate() {
            let ((bins, addends), rows) = (rows_of(segment), &*segment.drawn);
            if rows.last().is_some_and(|&last| usize::from(last) + 1 == rows.len()) {
                // No row is skipped, as in the root.
                bins[..rows.len()]
                    .iter()
                    .zip(addends)
                    .for_each(|(bins, &addend)| add(bins, addend));
                continue;
            }
            let (early, late) = rows.split_at(rows.len().saturating_sub(AHEAD));
            for (&row, &ahead) in early.iter().zip(&rows[late.len()..]) {
                prefetcher.fetch(bins, usize::from(ahead));
                prefetcher.fetch(addends, usize::from(ahead));
                add(&bins[usize::from(row)], addends[usize::from(row)]);
            }
            if let Some(next) = source.segments.get(at + 1) {
                let (bins, addends) = rows_of(next);
                for &ahead in next.drawn.iter().take(AHEAD) {
                    prefetcher.fetch(bins, usize::from(ahead));
                    prefetcher.fetch(addends, usize::from(ahead));
                }
            }
            late.iter().for_each(|&row| add(&bins[usize::from(row)], addends[usize::from(row)]));
        }
    }

    /// The vectors are spelled out, or the compiler works across the lines, with slow gathers.
    fn combine<const SUBTRACTS: bool>(&mut self, other: &Self) {
        dispatch!(Level::new(), simd => {
            for (line, other) in self.lines.iter_mut().zip(other.lines()) {
                for (own, other) in line.0.chunks_mut(8).zip(other.0.chunks(8)) {
                    let (a, b) = (u64x8::from_slice(simd, own), u64x8::from_slice(simd, other));
                    (if SUBTRACTS { a - b } else { a + b }).store_slice(own);
                }
            }
        });
    }
}
