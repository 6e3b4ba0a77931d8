//! Growing one tree, best split first.
//!
//! Splitting one leaf at a time would leave threads idle. So leaves that are likely to be split are
//! expanded ahead of their turn, side by side, and the queue then takes what it needs. A wrong guess
//! wastes some work, and never changes the tree.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::atomic::{AtomicIsize, Ordering};

use rayon::prelude::*;

use super::expand::{Expander, Leaf};
use super::partition::NodeRows;
use super::split::Split;
use super::sums::Sums;
use super::threads::Threads;

/// Bounds the recursion of expanding ahead.
const MOST_LEVELS_AHEAD: usize = 12;

/// Children come after their parent, and the right one after the left.
#[derive(Debug, Clone)]
pub(super) struct Node {
    pub(super) sums: Sums,
    /// The split, and the index of the left child.
    pub(super) split: Option<(Split, usize)>,
}

/// A grown tree, with the rows in its leaves.
pub(super) struct Shape<'a> {
    pub(super) nodes: Vec<Node>,
    /// For each node, its rows in any number of pieces; none for a split.
    pub(super) rows: Vec<Vec<NodeRows<'a>>>,
    /// The least gain that earned a split, or 0 if the tree had room for more.
    pub(super) least_gain: f64,
}

/// What lies at a leaf of the tree so far.
enum Pending<'a> {
    Leaf(Leaf<'a>),
    Expanded(Sums, Split, Box<[Pending<'a>; 2]>),
}

/// Expands leaves ahead of their turn.
struct Scout<'a> {
    expander: &'a Expander<'a>,
    /// A split that gains more is expected to be wanted.
    likely_gain: f64,
    /// How many more may be expanded ahead, however wrong that expectation is.
    allowance: AtomicIsize,
}

/// `likely_gain` is a guess at the tree's [`Shape::least_gain`].
pub(super) fn grow<'a>(
    expander: &Expander,
    root: Leaf<'a>,
    likely_gain: f64,
    threads: Threads,
) -> Shape<'a> {
    let max_leaves = expander.settings.max_leaves;
    let allowance = AtomicIsize::new(max_leaves.try_into().unwrap_or(isize::MAX) - 2);
    let scout = Scout { expander, likely_gain, allowance };
    let (mut nodes, mut pending) = (Vec::new(), Vec::new());
    let (mut queue, mut least_gain) = (BinaryHeap::new(), f64::INFINITY);
    let mut new = vec![Pending::Leaf(root)];
    loop {
        for leaf in new.drain(..) {
            // Positive floats order as their bits do.
            queue.extend(leaf.gain().map(|gain| (gain.to_bits(), Reverse(nodes.len()))));
            nodes.push(Node { sums: leaf.sums(), split: None });
            pending.push(Some(leaf));
        }
        let splits_left = max_leaves - nodes.len().div_ceil(2);
        let Some(&(_, Reverse(best))) = queue.peek().filter(|_| splits_left > 0) else { break };
        if let Some(Pending::Leaf(_)) = pending[best] {
            // Of the next few in the queue, most will get their turn.
            let count = if threads.0 == 1 { 1 } else { splits_left.div_ceil(2).min(2 * threads.0) };
            let next = Vec::from_iter(std::iter::from_fn(|| queue.pop()).take(count));
            let batch = next.iter().filter_map(|&(_, Reverse(at))| Some((at, pending[at].take()?)));
            for (at, expanded) in scout.expand_all(batch.collect(), splits_left > 1, threads) {
                pending[at] = Some(expanded);
            }
            queue.extend(next);
        }
        queue.pop();
        if let Some(Pending::Expanded(_, split, children)) = pending[best].take() {
            least_gain = least_gain.min(split.gain);
            nodes[best].split = Some((split, nodes.len()));
            new.extend(*children);
        }
    }
    let rows = pending.into_iter().map(|leaf| leaf.map_or(Vec::new(), |l| l.into_rows(expander)));
    let is_full = nodes.len().div_ceil(2) == max_leaves;
    Shape { nodes, rows: rows.collect(), least_gain: if is_full { least_gain } else { 0.0 } }
}

impl<'a> Pending<'a> {
    fn sums(&self) -> Sums {
        match self {
            Self::Leaf(Leaf { sums, .. }) | Self::Expanded(sums, ..) => *sums,
        }
    }

    fn gain(&self) -> Option<f64> {
        match self {
            Self::Leaf(leaf) => leaf.split.as_ref().map(|split| split.gain),
            Self::Expanded(_, split, _) => Some(split.gain),
        }
    }

    /// The rows that expanding it would go through.
    fn work(&self) -> usize {
        if let Self::Leaf(leaf) = self { leaf.n_drawn } else { 0 }
    }

    /// Ends it as a leaf, whatever was expanded below it.
    fn into_rows(self, expander: &Expander) -> Vec<NodeRows<'a>> {
        match self {
            Self::Leaf(leaf) => {
                expander.pool.put(leaf.histograms);
                vec![leaf.rows]
            }
            Self::Expanded(_, _, children) => {
                (*children).into_iter().flat_map(|child| child.into_rows(expander)).collect()
            }
        }
    }
}

impl Scout<'_> {
    fn expand_all<'r>(
        &self,
        batch: Vec<(usize, Pending<'r>)>,
        may_go_on: bool,
        threads: Threads,
    ) -> Vec<(usize, Pending<'r>)> {
        let work: usize = batch.iter().map(|(_, leaf)| leaf.work()).sum();
        let expand = |(at, leaf): (usize, Pending<'r>)| {
            let share = threads.share(leaf.work(), work);
            (at, self.expand(leaf, if may_go_on { MOST_LEVELS_AHEAD } else { 0 }, share, threads))
        };
        batch.into_par_iter().map(expand).collect()
    }

    /// Expands a leaf with its `share` of `all` the threads, and then its likely descendants.
    /// With no `levels` to go, the children are not even searched.
    fn expand<'r>(
        &self,
        leaf: Pending<'r>,
        levels: usize,
        share: Threads,
        all: Threads,
    ) -> Pending<'r> {
        let Pending::Leaf(mut leaf) = leaf else { return leaf };
        let Some(split) = leaf.split.take() else { return Pending::Leaf(leaf) };
        let sums = leaf.sums;
        let [left, right] =
            self.expander.expand(leaf, &split, levels > 0, share).map(Pending::Leaf);

        let is_likely = |child: &Pending| {
            levels > 1
                && child.gain().is_some_and(|gain| gain > self.likely_gain)
                && self.allowance.fetch_sub(1, Ordering::Relaxed) > 0
        };
        let work = [&left, &right].map(|child| if is_likely(child) { child.work() } else { 0 });
        let go_on = |child, own: usize| match own {
            0 => child,
            _ => self.expand(child, levels - 1, share.share(own, work[0] + work[1]), all),
        };
        let children = match all.0 > 1 && !work.contains(&0) {
            true => rayon::join(|| go_on(left, work[0]), || go_on(right, work[1])).into(),
            false => [go_on(left, work[0]), go_on(right, work[1])],
        };
        Pending::Expanded(sums, split, Box::new(children))
    }
}
