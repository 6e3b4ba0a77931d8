//! The orders in which nodes are grown: depth first, on several threads, or best first.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};
use std::sync::Mutex;

use rayon::prelude::*;
use treeforge_model::{Node, Tree, TreeBuilder};

use super::Growth;
use super::region::Region;
use super::worker::{PendingNode, Worker};
use crate::Error;
use crate::cart::score::{Scorer, Value};
use crate::draft::Grown;

/// A subtree with fewer rows is not worth sharing out.
const FEWEST_SHARED_ROWS: usize = 2048;
/// Progress is reported after leaves with this many rows are finished.
const ROWS_PER_REPORT: usize = 1 << 14;

/// A part of a tree that was not grown in preorder. Pieces are numbered as they are made, two
/// children at a time, and [`assemble`] follows those numbers to put them in preorder:
///
/// ```text
///         0: Node, left = 1
///        /                 \
///   1: Subtree        2: Node, left = 3        preorder: 0, 1, 2, 3, 4
///                     /             \
///                3: Subtree     4: Node, a leaf
/// ```
enum Piece {
    /// A node, with the position of its left child's piece. The right one's follows that.
    Node(Node, Value, Option<usize>),
    Subtree(Tree),
}

pub(super) fn depth_first<S: Scorer>(
    growth: &Growth,
    scorer: &S,
    mut region: Region,
    root: PendingNode,
) -> Result<Grown, Error> {
    let mut worker = Worker::new(growth, scorer, false);
    let mut tree = TreeBuilder::new(0..growth.scores);
    let (mut stack, mut finished) = (vec![root], 0);
    while let Some(mut pending) = stack.pop() {
        growth.cancel.check()?;
        let (mut node, allowed) = worker.examine(&region, &mut pending);
        if let Some(allowed) = allowed {
            let (split, [left, right]) = worker.divide(&mut region, &pending, allowed);
            node.split = Some(split);
            stack.extend([right, left]);
        } else {
            finished += pending.range.len();
            if finished >= ROWS_PER_REPORT || stack.is_empty() {
                growth.progress.advance(std::mem::take(&mut finished));
            }
        }
        tree.push_entries(node, worker.value.iter().copied());
    }
    Ok(Grown { tree: tree.finish()?, narrow_splits: worker.narrow_splits })
}

/// Splits the large nodes level by level, then gives each subtree below them to one thread.
pub(super) fn in_parallel<S: Scorer>(
    growth: &Growth,
    scorer: &S,
    region: Region,
    root: PendingNode,
) -> Result<Grown, Error> {
    let threads = rayon::current_num_threads();
    let most_rows = (root.range.len() / (8 * threads)).max(FEWEST_SHARED_ROWS);
    let mut pieces = HashMap::new();
    let (mut level, mut subtrees, mut next) = (vec![(0, region, root)], Vec::new(), 1);
    // Workers are kept from level to level, since fresh buffers of this size cost page faults.
    let mut workers = Vec::new();
    while !level.is_empty() {
        growth.cancel.check()?;
        subtrees.extend(level.extract_if(.., |(_, _, pending)| pending.range.len() <= most_rows));
        level.sort_by_key(|(_, _, pending)| Reverse(pending.range.len()));
        while workers.len() < level.len().min(threads) {
            workers.push(Worker::new(growth, scorer, true));
        }
        let queue = Mutex::new(std::mem::take(&mut level).into_iter());
        let split_some = |worker: &mut Worker<S>| {
            let split_one = |(at, mut region, mut pending): (usize, _, PendingNode)| {
                let (node, allowed) = worker.examine(&region, &mut pending);
                let division = allowed.map(|allowed| worker.divide(&mut region, &pending, allowed));
                (at, region, node, division, worker.value.clone())
            };
            Vec::from_iter(std::iter::from_fn(|| queue.lock().ok()?.next()).map(split_one))
        };
        let done: Vec<_> = workers.par_iter_mut().flat_map_iter(split_some).collect();
        for (at, region, mut node, division, value) in done {
            let left = division.is_some().then_some(next);
            if let Some((split, children)) = division {
                node.split = Some(split);
                let regions = region.split_at(children[0].range.end);
                for (region, mut pending) in regions.into_iter().zip(children) {
                    pending.range = 0..pending.range.len();
                    level.push((next, region, pending));
                    next += 1;
                }
            } else {
                growth.progress.advance(node.rows as usize);
            }
            pieces.insert(at, Piece::Node(node, value, left));
        }
    }
    let mut narrow_splits =
        Vec::from_iter(workers.into_iter().flat_map(|worker| worker.narrow_splits));

    // Starting with the largest leaves no thread with a long growth at the end.
    subtrees.sort_by_key(|(_, _, pending)| Reverse(pending.range.len()));
    let grow = |(at, region, pending)| Ok((at, depth_first(growth, scorer, region, pending)?));
    let grown: Result<Vec<_>, Error> = subtrees.into_iter().par_bridge().map(grow).collect();
    for (at, subtree) in grown? {
        narrow_splits.extend(subtree.narrow_splits);
        pieces.insert(at, Piece::Subtree(subtree.tree));
    }
    Ok(Grown { tree: assemble(pieces, growth.scores)?, narrow_splits })
}

/// Always makes the split that lowers the impurity most, until there are `max_leaves` leaves.
pub(super) fn best_first<S: Scorer>(
    growth: &Growth,
    scorer: &S,
    mut region: Region,
    root: PendingNode,
    max_leaves: usize,
) -> Result<Grown, Error> {
    let mut worker = Worker::new(growth, scorer, growth.in_parallel);
    let (mut pieces, mut allowed_splits, mut queue) =
        (HashMap::new(), HashMap::new(), BinaryHeap::new());
    let (rows, mut unexamined) = (root.range.len(), vec![root]);
    for leaves in 1.. {
        growth.cancel.check()?;
        for mut pending in unexamined.drain(..) {
            let (at, (node, allowed)) = (pieces.len(), worker.examine(&region, &mut pending));
            pieces.insert(at, Piece::Node(node, worker.value.clone(), None));
            if let Some(allowed) = allowed {
                // The bits of floats that are not negative order as the floats do, and unlike
                // them are `Ord`. `abs` turns -0.0, whose top bit is set, into 0.0.
                queue.push((allowed.decrease.abs().to_bits(), Reverse(at)));
                allowed_splits.insert(at, (pending, allowed));
            }
        }
        let best = queue.pop().and_then(|(_, Reverse(at))| allowed_splits.remove_entry(&at));
        let Some((at, (pending, allowed))) = best.filter(|_| leaves < max_leaves) else { break };
        let ((split, children), next) =
            (worker.divide(&mut region, &pending, allowed), pieces.len());
        if let Some(Piece::Node(node, _, left)) = pieces.get_mut(&at) {
            (node.split, *left) = (Some(split), Some(next));
        }
        unexamined.extend(children);
    }
    growth.progress.advance(rows);
    Ok(Grown { tree: assemble(pieces, growth.scores)?, narrow_splits: worker.narrow_splits })
}

fn assemble(mut pieces: HashMap<usize, Piece>, scores: usize) -> Result<Tree, Error> {
    let mut tree = TreeBuilder::new(0..scores);
    let mut pending = vec![0];
    while let Some(piece) = pending.pop().and_then(|at| pieces.remove(&at)) {
        match piece {
            Piece::Node(node, value, left) => {
                tree.push_entries(node, value);
                pending.extend(left.into_iter().flat_map(|left| [left + 1, left]));
            }
            Piece::Subtree(subtree) => {
                for (at, node) in subtree.nodes().iter().enumerate() {
                    tree.push_entries(node.clone(), subtree.entries(at));
                }
            }
        }
    }
    tree.finish()
}
