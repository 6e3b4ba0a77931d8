//! The orders in which nodes are grown: depth first, on several threads, or best first.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};
use std::sync::Mutex;

use rayon::prelude::*;
use treeforge_model::{Node, Tree, TreeBuilder};

use super::region::Region;
use super::worker::{Bud, Worker};
use super::{Grown, Job};
use crate::Error;
use crate::criterion::{Criterion, Value};

/// A subtree with fewer rows is not worth sharing out.
const FEWEST_SHARED_ROWS: usize = 2048;
/// Progress is reported after leaves with this many rows are finished.
const ROWS_PER_REPORT: usize = 1 << 14;

/// A part of a tree that was not grown in preorder.
enum Piece {
    /// A node, with the position of its left child's piece. The right one's follows that.
    Node(Node, Value, Option<usize>),
    Subtree(Tree),
}

pub(super) fn depth_first<C: Criterion>(
    job: &Job,
    criterion: &C,
    mut region: Region,
    root: Bud,
) -> Result<Grown, Error> {
    let mut worker = Worker::new(job, criterion, false);
    let mut tree = TreeBuilder::new(0..job.scores);
    let (mut pending, mut finished) = (vec![root], 0);
    while let Some(mut bud) = pending.pop() {
        let (mut node, choice) = worker.examine(&region, &mut bud);
        if let Some(choice) = choice {
            let (split, [left, right]) = worker.divide(&mut region, &bud, choice);
            node.split = Some(split);
            pending.extend([right, left]);
        } else {
            finished += bud.range.len();
            if finished >= ROWS_PER_REPORT || pending.is_empty() {
                job.progress.advance(std::mem::take(&mut finished));
            }
        }
        tree.push_entries(node, worker.value.iter().copied());
    }
    Ok(Grown { tree: tree.finish()?, narrow_splits: worker.narrow_splits })
}

/// Splits the large nodes level by level, then gives each subtree below them to one thread.
pub(super) fn in_parallel<C: Criterion>(
    job: &Job,
    criterion: &C,
    region: Region,
    root: Bud,
) -> Result<Grown, Error> {
    let threads = rayon::current_num_threads();
    let most_rows = (root.range.len() / (8 * threads)).max(FEWEST_SHARED_ROWS);
    let mut pieces = HashMap::new();
    let (mut level, mut subtrees, mut next) = (vec![(0, region, root)], Vec::new(), 1);
    // Workers are kept from level to level, since fresh buffers of this size cost page faults.
    let mut workers = Vec::new();
    while !level.is_empty() {
        subtrees.extend(level.extract_if(.., |(_, _, bud)| bud.range.len() <= most_rows));
        level.sort_by_key(|(_, _, bud)| Reverse(bud.range.len()));
        while workers.len() < level.len().min(threads) {
            workers.push(Worker::new(job, criterion, true));
        }
        let queue = Mutex::new(std::mem::take(&mut level).into_iter());
        let split_some = |worker: &mut Worker<C>| {
            let split_one = |(at, mut region, mut bud): (usize, _, Bud)| {
                let (node, choice) = worker.examine(&region, &mut bud);
                let division = choice.map(|choice| worker.divide(&mut region, &bud, choice));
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
                for (region, mut bud) in regions.into_iter().zip(children) {
                    bud.range = 0..bud.range.len();
                    level.push((next, region, bud));
                    next += 1;
                }
            } else {
                job.progress.advance(node.rows as usize);
            }
            pieces.insert(at, Piece::Node(node, value, left));
        }
    }
    let mut narrow_splits =
        Vec::from_iter(workers.into_iter().flat_map(|worker| worker.narrow_splits));

    // Starting with the largest leaves no thread with a long job at the end.
    subtrees.sort_by_key(|(_, _, bud)| Reverse(bud.range.len()));
    let grow = |(at, region, bud)| Ok((at, depth_first(job, criterion, region, bud)?));
    let grown: Result<Vec<_>, Error> = subtrees.into_iter().par_bridge().map(grow).collect();
    for (at, subtree) in grown? {
        narrow_splits.extend(subtree.narrow_splits);
        pieces.insert(at, Piece::Subtree(subtree.tree));
    }
    Ok(Grown { tree: assemble(pieces, job.scores)?, narrow_splits })
}

/// Always makes the split that lowers the impurity most, until there are `max_leaves` leaves.
pub(super) fn best_first<C: Criterion>(
    job: &Job,
    criterion: &C,
    mut region: Region,
    root: Bud,
    max_leaves: usize,
) -> Result<Grown, Error> {
    let mut worker = Worker::new(job, criterion, job.in_parallel);
    let (mut pieces, mut choices, mut queue) = (HashMap::new(), HashMap::new(), BinaryHeap::new());
    let (rows, mut buds) = (root.range.len(), vec![root]);
    for leaves in 1.. {
        for mut bud in buds.drain(..) {
            let (at, (node, choice)) = (pieces.len(), worker.examine(&region, &mut bud));
            pieces.insert(at, Piece::Node(node, worker.value.clone(), None));
            if let Some(choice) = choice {
                queue.push((choice.decrease.abs().to_bits(), Reverse(at)));
                choices.insert(at, (bud, choice));
            }
        }
        let best = queue.pop().and_then(|(_, Reverse(at))| choices.remove_entry(&at));
        let Some((at, (bud, choice))) = best.filter(|_| leaves < max_leaves) else { break };
        let ((split, children), next) = (worker.divide(&mut region, &bud, choice), pieces.len());
        if let Some(Piece::Node(node, _, left)) = pieces.get_mut(&at) {
            (node.split, *left) = (Some(split), Some(next));
        }
        buds.extend(children);
    }
    job.progress.advance(rows);
    Ok(Grown { tree: assemble(pieces, job.scores)?, narrow_splits: worker.narrow_splits })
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
    Ok(tree.finish()?)
}
