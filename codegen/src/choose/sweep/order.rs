//! The order of a tree's nodes in memory, in which a row crosses few cache lines.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::lower::forest::{Split, Tree};

/// A tree's splits and their positions, in the order that their pairs of children follow the root.
///
/// A line is filled with the likeliest descendants of one split, and the next line starts from the
/// likeliest split that is left. So a line serves several steps, and the busiest lines lie together.
pub(crate) fn splits(
    tree: &Tree,
    first_pair: usize,
    pairs_per_line: usize,
) -> Vec<(usize, &Split)> {
    // Shares are not negative, so they sort as their bits do.
    let entry = |at: usize| {
        let node = &tree.nodes[at];
        node.split.is_some().then_some((node.share.to_bits(), Reverse(at)))
    };
    let (mut in_line, mut later) = (BinaryHeap::from_iter(entry(0)), BinaryHeap::new());
    let mut order = Vec::with_capacity(tree.nodes.len() / 2);
    while let Some((_, Reverse(at))) = in_line.pop().or_else(|| later.pop()) {
        let split = tree.nodes[at].split.as_ref().expect("only splits are queued");
        order.push((at, split));
        in_line.extend(split.children.into_iter().filter_map(entry));
        if (first_pair + order.len()).is_multiple_of(pairs_per_line) {
            later.extend(in_line.drain());
        }
    }
    order
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lower::samples::tree;

    #[test]
    fn a_line_follows_the_likeliest_path_and_the_next_starts_afresh() {
        let mut tree = tree("x0<=5 x1<=2 1 2 x1<=3 x2<=4 x3<=1 3 4 5 6");
        for (at, share) in [(0, 1.0), (1, 0.3), (4, 0.7), (5, 0.2), (6, 0.1)] {
            tree.nodes[at].share = share;
        }
        let order = |pairs| Vec::from_iter(splits(&tree, 0, pairs).iter().map(|(at, _)| *at));
        assert_eq!(order(2), [0, 4, 1, 5, 6]);
        tree.nodes[1].share = 0.15;
        let order = |pairs| Vec::from_iter(splits(&tree, 0, pairs).iter().map(|(at, _)| *at));
        assert_eq!((order(2), order(8)), (vec![0, 4, 5, 6, 1], vec![0, 4, 5, 1, 6]));
    }
}
