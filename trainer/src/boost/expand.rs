//! One step of growing: a leaf's rows are divided, and each child finds its own best split.

use rayon::prelude::*;
use treeforge_model::Side;

use super::bins::{Bins, Block, Column};
use super::histogram::{Histogram, Pool, Source};
use super::lanes::LANES;
use super::partition::NodeRows;
use super::settings::Settings;
use super::spares::Thread;
use super::split::{Cuts, Rules, Search, Split, Test, better};
use super::sums::Sums;
use super::threads::Threads;
use crate::support::random::Random;

/// Clearing and scanning a histogram take about as long as this many additions to it.
const SCAN_WORK: usize = 1 << 13;

/// A node that has no children yet.
pub(super) struct Leaf<'a> {
    rows: NodeRows<'a>,
    pub(super) sums: Sums,
    n_drawn: usize,
    pub(super) depth: usize,
    /// It depends on the path to the leaf, and so not on the order in which leaves are split.
    random: Random,
    pub(super) split: Option<Split>,
    /// One for each block, if the leaf has a split and there was room to keep them.
    histograms: Option<Vec<Histogram>>,
    /// The thread that made it.
    pub(super) thread: Thread,
}

impl<'a> Leaf<'a> {
    fn new(rows: NodeRows<'a>, sums: Sums, depth: usize, random: Random) -> Self {
        let (n_drawn, thread) = (rows.n_drawn(), rayon::current_thread_index());
        Self { rows, sums, n_drawn, depth, random, split: None, histograms: None, thread }
    }
}

/// What stays the same while a tree grows.
pub(super) struct Expander<'a> {
    pub(super) bins: &'a Bins,
    pub(super) gradients: &'a [u64],
    pub(super) settings: &'a Settings,
    pub(super) rules: Rules<'a>,
    pub(super) pool: &'a Pool,
}

impl Expander<'_> {
    pub(super) fn root<'r>(
        &self,
        rows: NodeRows<'r>,
        sums: Sums,
        random: Random,
        threads: Threads,
    ) -> Leaf<'r> {
        let mut root = Leaf::new(rows, sums, 0, random);
        self.search(&mut root, None, None, threads);
        root
    }

    /// The children that a leaf's split gives. They get splits of their own if they `may_split`.
    pub(super) fn expand<'r>(
        &self,
        leaf: Leaf<'r>,
        split: &Split,
        may_split: bool,
        threads: Threads,
    ) -> [Leaf<'r>; 2] {
        let Leaf { rows, sums, depth, random, histograms, thread, .. } = leaf;
        let [left, right] = self.divide(rows, split, threads);
        let mut left = Leaf::new(left, split.left, depth + 1, random.child(0));
        let mut right = Leaf::new(right, sums - split.left, depth + 1, random.child(1));
        match may_split {
            false => self.pool.put(histograms, thread),
            true if left.n_drawn <= right.n_drawn => {
                self.search(&mut left, Some(&mut right), histograms, threads)
            }
            true => self.search(&mut right, Some(&mut left), histograms, threads),
        }
        [left, right]
    }

    /// The rows of a leaf that will not be split.
    pub(super) fn finish<'r>(&self, leaf: Leaf<'r>) -> NodeRows<'r> {
        self.pool.put(leaf.histograms, leaf.thread);
        leaf.rows
    }

    fn divide<'r>(&self, rows: NodeRows<'r>, split: &Split, threads: Threads) -> [NodeRows<'r>; 2] {
        let mark = |goes_left: &mut [bool]| match &split.test {
            Test::AtMost { bin, missing } => {
                goes_left[usize::from(*missing == Side::Right)..=usize::from(*bin)].fill(true);
            }
            Test::OneOf(bins) => bins.iter().for_each(|&bin| goes_left[usize::from(bin)] = true),
        };
        let feature = &self.bins.features[split.feature];
        match &feature.column {
            Column::Bytes(bins) => {
                let mut goes_left = [false; 256];
                mark(&mut goes_left);
                rows.divide(bins, |bin| goes_left[usize::from(bin)], threads)
            }
            Column::Words(bins) => {
                let goes_left = &mut vec![false; feature.bins()][..];
                mark(goes_left);
                let goes_left = &*goes_left;
                rows.divide(bins, move |bin| goes_left[usize::from(bin)], threads)
            }
        }
    }

    /// Finds the splits of a leaf and its larger sibling, whose histograms are what is left of
    /// their parent's.
    fn search(
        &self,
        smaller: &mut Leaf,
        larger: Option<&mut Leaf>,
        parent: Option<Vec<Histogram>>,
        threads: Threads,
    ) {
        let cuts_of = |leaf: &Leaf| self.may_split(leaf).then(|| self.draw_cuts(leaf.random));
        let (first_cuts, second_cuts) = (cuts_of(smaller), larger.as_deref().and_then(cuts_of));
        if first_cuts.is_none() && second_cuts.is_none() {
            return self.pool.put(parent, smaller.thread);
        }
        let (blocks, subtracts) = (&self.bins.blocks, parent.is_some());
        let mut first = self.pool.take(blocks);
        let mut second = parent.unwrap_or_else(|| self.pool.take(blocks));

        // With many blocks each thread takes some of them, and with few it takes some of the rows.
        let work = smaller.n_drawn * LANES;
        let fill = |histogram: &mut Histogram, block: &Block, leaf: &Leaf| {
            let shares_rows = blocks.len() < 4 * threads.0 && !block.rows.is_empty();
            let (segments, gradients) = (&leaf.rows.segments[..], Some(self.gradients));
            let source = Source { bins: self.bins, block, segments, gradients };
            let threads = if shares_rows { threads.for_work(work) } else { 1 };
            histogram.fill(source, self.rules.min_rows.is_some(), threads);
        };
        let best_in = |histogram: &Histogram, block: &Block, leaf: &Leaf, cuts: &[Cuts]| {
            Search {
                bins: self.bins,
                rules: &self.rules,
                sums: leaf.sums,
                rows: leaf.n_drawn,
                cuts,
            }
            .best_in(block, histogram)
        };
        // A block goes through every stage while its histograms are in the cache.
        let search_block = |(block, first, second): (&Block, &mut Histogram, &mut Histogram)| {
            fill(first, block, smaller);
            let best = first_cuts.as_ref().and_then(|cuts| best_in(first, block, smaller, cuts));
            let Some((larger, cuts)) = larger.as_deref().zip(second_cuts.as_ref()) else {
                return (best, None);
            };
            if subtracts {
                second.subtract(first)
            } else {
                fill(second, block, larger)
            }
            (best, best_in(second, block, larger, cuts))
        };
        let (first_split, second_split) = (blocks, &mut first, &mut second)
            .into_par_iter()
            .with_min_len(threads.grain(blocks.len(), blocks.len() * (work + SCAN_WORK)))
            .map(search_block)
            .reduce(|| (None, None), |a, b| (better(a.0, b.0), better(a.1, b.1)));

        self.settle(smaller, first_split, first);
        match larger {
            Some(larger) => self.settle(larger, second_split, second),
            None => self.pool.put(Some(second), smaller.thread),
        }
    }

    fn may_split(&self, leaf: &Leaf) -> bool {
        leaf.depth < self.settings.max_depth
            && leaf.n_drawn >= self.settings.min_rows_to_split
            && leaf.sums.hessian() / 2 >= self.rules.min_hessian
    }

    fn settle(&self, leaf: &mut Leaf, split: Option<Split>, histograms: Vec<Histogram>) {
        leaf.split = split;
        if leaf.split.is_some() && self.pool.has_room(&self.bins.blocks) {
            leaf.histograms = Some(histograms);
        } else {
            self.pool.put(Some(histograms), leaf.thread);
        }
    }

    /// The features that a node may split on, and where.
    fn draw_cuts(&self, mut random: Random) -> Vec<Cuts> {
        let features = &self.bins.features;
        let mut wanted = self.settings.features_per_split;
        if wanted == features.len() && self.settings.thresholds.is_none() {
            return vec![Cuts::ALL; wanted];
        }
        let draw = |at: usize| {
            // The high half picks the feature as often as is needed to end with `wanted` of them.
            let bits = random.next();
            let is_drawn = ((bits >> 32) * (features.len() - at) as u64) >> 32 < wanted as u64;
            wanted -= usize::from(is_drawn);
            let spacing = self
                .settings
                .thresholds
                .map_or(1, |count| (features[at].bins() - 1).next_power_of_two() >> count.ilog2());
            let mask = spacing.max(1) as i32 - 1;
            let cuts = Cuts { mask, phase: bits as i32 & mask };
            std::hint::select_unpredictable(is_drawn, cuts, Cuts::NONE)
        };
        (0..features.len()).map(draw).collect()
    }
}
