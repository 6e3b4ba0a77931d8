//! Growing one tree, best split first.
//!
//! Splitting one leaf at a time would leave threads idle. So each thread expands one of the few
//! best leaves, and a split joins the tree only when its turn comes. One whose turn never comes
//! wastes some work, and does not change the tree.

use std::cmp::Reverse;
use std::mem::replace;
use std::sync::{Mutex, MutexGuard};

use super::expand::{Expander, Leaf};
use super::partition::NodeRows;
use super::split::Split;
use super::sums::Sums;
use super::threads::Threads;

/// How far down the queue threads look. Further gains nothing, as more of the work is wasted.
const AHEAD_FOR_EACH_HELPER: usize = 4;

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
}

/// What lies at a node of the tree so far.
enum Pending<'a> {
    Leaf(Leaf<'a>),
    /// A thread is expanding it, or its split has joined the tree.
    Taken,
    /// It was expanded ahead of its turn.
    Expanded(Split, Box<[Leaf<'a>; 2]>),
}

/// The tree so far, which the threads share.
struct Growth<'a> {
    nodes: Vec<Node>,
    pending: Vec<Pending<'a>>,
    /// The leaves that have a split, by their priority, with the next one last.
    queue: Vec<(u64, Reverse<usize>)>,
    max_leaves: usize,
    threads: Threads,
    /// The threads that are at work, or have been called for.
    workers: usize,
}

pub(super) fn grow<'a>(expander: &Expander, root: Leaf<'a>, threads: Threads) -> Shape<'a> {
    let mut growth = Growth {
        nodes: Vec::new(),
        pending: Vec::new(),
        queue: Vec::new(),
        max_leaves: expander.settings.max_leaves,
        threads,
        workers: 1,
    };
    growth.add(root);
    let growth = Mutex::new(growth);
    rayon::in_place_scope(|scope| work(scope, expander, &growth));

    let Growth { nodes, pending, .. } = growth.into_inner().expect("a panic ends the scope");
    let rows = pending.into_iter().map(|pending| match pending {
        Pending::Leaf(leaf) => vec![expander.finish(leaf)],
        Pending::Taken => Vec::new(),
        Pending::Expanded(_, children) => children.map(|child| expander.finish(child)).into(),
    });
    Shape { nodes, rows: rows.collect() }
}

/// Expands leaves until none is ready. It never waits, so its thread is then free to help another.
fn work<'s>(scope: &rayon::Scope<'s>, expander: &'s Expander, shared: &'s Mutex<Growth>) {
    let mut growth = lock(shared);
    while let Some((at, mut leaf)) = growth.take() {
        let (may_split, threads) = (growth.splits_left() > 1, growth.threads);
        let calls_for_help = growth.workers < threads.0 && growth.ready().next().is_some();
        growth.workers += usize::from(calls_for_help);
        drop(growth);

        if calls_for_help {
            scope.spawn(|scope| work(scope, expander, shared));
        }
        let split = leaf.split.take().expect("a leaf in the queue has a split");
        let children = Box::new(expander.expand(leaf, &split, may_split, threads));

        growth = lock(shared);
        growth.pending[at] = Pending::Expanded(split, children);
        growth.advance();
    }
    growth.workers -= 1;
}

/// Tries for a while before it sleeps, as waking takes longer than a small leaf does.
fn lock<'s, 'a>(growth: &'s Mutex<Growth<'a>>) -> MutexGuard<'s, Growth<'a>> {
    let quickly = (0..1000).find_map(|_| growth.try_lock().ok());
    quickly.unwrap_or_else(|| growth.lock().expect("no thread panics under the lock"))
}

impl<'a> Growth<'a> {
    fn splits_left(&self) -> usize {
        self.max_leaves - self.nodes.len().div_ceil(2)
    }

    fn add(&mut self, leaf: Leaf<'a>) {
        if let Some(split) = &leaf.split {
            let priority = match self.max_leaves {
                // Every split will be made, and depth first keeps the fewest histograms.
                usize::MAX => leaf.depth as u64,
                // Positive floats order as their bits do.
                _ => split.gain.to_bits(),
            };
            let entry = (priority, Reverse(self.nodes.len()));
            self.queue.insert(self.queue.partition_point(|other| *other < entry), entry);
        }
        self.nodes.push(Node { sums: leaf.sums, split: None });
        self.pending.push(Pending::Leaf(leaf));
    }

    /// Makes the splits whose turn has come.
    fn advance(&mut self) {
        while let Some(&(_, Reverse(at))) = self.queue.last().filter(|_| self.splits_left() > 0) {
            match replace(&mut self.pending[at], Pending::Taken) {
                Pending::Expanded(split, children) => {
                    self.queue.pop();
                    self.nodes[at].split = Some((split, self.nodes.len()));
                    children.into_iter().for_each(|child| self.add(child));
                }
                other => return self.pending[at] = other,
            }
        }
    }

    /// The leaves that are near enough to their turn to be worth expanding, best first.
    fn ready(&self) -> impl Iterator<Item = (usize, &Leaf<'a>)> {
        let ahead = AHEAD_FOR_EACH_HELPER * (self.threads.0 - 1);
        let near = self.splits_left().div_ceil(2).min(1 + ahead);
        self.queue.iter().rev().take(near).filter_map(|&(_, Reverse(at))| match &self.pending[at] {
            Pending::Leaf(leaf) => Some((at, leaf)),
            _ => None,
        })
    }

    /// A ready leaf: if possible, one whose rows and histograms are in this thread's cache.
    fn take(&mut self) -> Option<(usize, Leaf<'a>)> {
        let thread = rayon::current_thread_index();
        let (at, _) = self.ready().min_by_key(|(_, leaf)| leaf.thread != thread)?;
        match replace(&mut self.pending[at], Pending::Taken) {
            Pending::Leaf(leaf) => Some((at, leaf)),
            _ => None,
        }
    }
}
