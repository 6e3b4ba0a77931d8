//! Shrinkage among many classes, where a node keeps only the likeliest of its ancestors' classes.
//!
//! With `f` for the factor on the step to a node, and `m` for its plain value, the steps telescope:
//!
//! ```text
//! value(child)     = inherited(child) + f(child) m(child)
//! inherited(child) = inherited(parent) + (f(parent) - f(child)) m(parent)
//! ```
//!
//! Only `inherited` is cut short, so a node never loses a class that it holds.

use treeforge_model::{Tree, TreeBuilder};

use super::{Smoothing, steps};
use crate::Error;
use crate::problem::Problem;

/// `(position, share)` pairs, in ascending order of position.
type Shares = Vec<(usize, f64)>;

/// The smoothed tree. Each target's shares add up to all but the floor.
pub(super) fn apply(smoothing: Smoothing, problem: &Problem, tree: &Tree) -> Result<Tree, Error> {
    let (mut builder, targets) = (TreeBuilder::new(tree.scores()), targets_by_position(problem));
    visit_values(smoothing, &targets, tree, |node, value| {
        for shares in value.chunk_by_mut(|a, b| targets[a.0] == targets[b.0]) {
            let scale = (1.0 - smoothing.floor) / total(shares);
            shares.iter_mut().for_each(|(_, share)| *share *= scale);
        }
        builder.push_entries(tree.nodes()[node].clone(), value.iter().copied());
    });
    builder.finish()
}

/// The probability that is cut from a leaf, on average over the rows and targets.
pub(super) fn dropped(smoothing: Smoothing, problem: &Problem, tree: &Tree) -> f64 {
    let (nodes, mut kept) = (tree.nodes(), 0.0);
    visit_values(smoothing, &targets_by_position(problem), tree, |node, value| {
        if tree.children(node).is_none() {
            kept += total(value) * (nodes[node].weight / nodes[0].weight);
        }
    });
    (1.0 - kept / problem.data.targets().len() as f64).max(0.0)
}

fn total(shares: &[(usize, f64)]) -> f64 {
    shares.iter().map(|(_, share)| share).sum()
}

fn targets_by_position(problem: &Problem) -> Vec<usize> {
    let ranges = problem.data.score_ranges().enumerate();
    ranges.flat_map(|(target, range)| range.map(move |_| target)).collect()
}

/// Visits each node in preorder, with its shrunk value less what was cut.
fn visit_values(
    smoothing: Smoothing,
    targets: &[usize],
    tree: &Tree,
    mut visit: impl FnMut(usize, &mut Shares),
) {
    let most = smoothing.most_inherited.unwrap_or(usize::MAX);
    // The last node at each depth, its factor, and what it inherited.
    let mut path = vec![(0, 1.0, Shares::new()); tree.depth() + 1];
    let mut value = Shares::new();
    for (node, depth, factor) in steps(tree, smoothing.shrinkage) {
        if let [.., (parent, parent_factor, from), level] = &mut path[..=depth] {
            add_scaled(from, *parent_factor - factor, tree.entries(*parent), &mut value);
            (level.0, level.1) = (node, factor);
            level.2.clear();
            for shares in value.chunk_by_mut(|a, b| targets[a.0] == targets[b.0]) {
                level.2.extend_from_slice(greatest(shares, most));
            }
        }
        add_scaled(&path[depth].2, factor, tree.entries(node), &mut value);
        visit(node, &mut value);
    }
}

/// Sets `sum` to `shares + scale * more`.
fn add_scaled(
    shares: &Shares,
    scale: f64,
    more: impl Iterator<Item = (usize, f64)>,
    sum: &mut Shares,
) {
    sum.clone_from(shares);
    if scale > 0.0 {
        sum.extend(more.map(|(position, share)| (position, scale * share)));
        // A stable sort finds the two ascending runs, and merges them.
        sum.sort_by_key(|&(position, _)| position);
        sum.dedup_by(|later, first| {
            let is_same = later.0 == first.0;
            first.1 += if is_same { later.1 } else { 0.0 };
            is_same
        });
    }
}

/// The `most` greatest shares, still in order of position.
fn greatest(shares: &mut [(usize, f64)], most: usize) -> &[(usize, f64)] {
    if shares.len() <= most {
        return shares;
    }
    let (kept, ..) =
        shares.select_nth_unstable_by(most, |a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
    kept.sort_unstable_by_key(|&(position, _)| position);
    kept
}
