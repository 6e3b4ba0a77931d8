//! A symmetric tree as a table: bit `k` of a leaf's number is 1 if a row goes right at test `k`.
//!
//! The passes drop a test wherever it is decided or idle, so a level no longer shows as one. What
//! remains is that the tree makes no more different tests than it had levels.

use crate::lower::forest::{Forest, Split, Tree};

/// CatBoost's own limit.
const MAX_TESTS: usize = 16;
/// The tables may have this many entries for each leaf that the passes left, and a few more.
const ENTRIES_PER_LEAF: usize = 16;
const FEW_ENTRIES: usize = 1024;

/// The bits of a leaf's number, if the trees are symmetric and near enough to one depth.
pub(crate) fn bits(forest: &Forest) -> Option<usize> {
    let depth = forest.trees.iter().map(Tree::depth).max()?;
    // No path need make all of a tree's tests, where several are of one feature.
    let most = MAX_TESTS.min(depth + depth / 2 + 1);
    let count = |tree| Some(tests(tree).take(most + 1).count()).filter(|count| *count <= most);
    let bits = forest.trees.iter().try_fold(0, |bits, tree| Some(count(tree)?.max(bits)))?;
    let leaves: usize = forest.trees.iter().map(Tree::n_leaves).sum();
    (bits > 0 && forest.trees.len() << bits <= ENTRIES_PER_LEAF * leaves + FEW_ENTRIES)
        .then_some(bits)
}

fn are_alike(a: &Split, b: &Split) -> bool {
    a.column == b.column && a.test.identity() == b.test.identity()
}

/// A tree's different tests, from that of the lowest bit.
pub(crate) fn tests(tree: &Tree) -> impl Iterator<Item = &Split> {
    let mut seen = Vec::<&Split>::new();
    tree.splits().filter(move |split| {
        let is_new = !seen.iter().any(|known| are_alike(split, known));
        seen.extend(is_new.then_some(*split));
        is_new
    })
}

/// The payload for each number. Bits past the tree's own tests change nothing.
pub(crate) fn payloads(tree: &Tree, bits: usize) -> Vec<u64> {
    let tests = Vec::from_iter(tests(tree));
    let steps = Vec::from_iter(tree.nodes.iter().map(|node| {
        let split = node.split.as_ref()?;
        Some((tests.iter().position(|test| are_alike(split, test))?, split.children))
    }));
    let payload = |number: usize| {
        let mut at = 0;
        while let Some((bit, children)) = steps[at] {
            at = children[number >> bit & 1];
        }
        tree.nodes[at].payload
    };
    (0..1 << bits).map(payload).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lower::samples::forest;

    #[test]
    fn a_tree_is_still_a_table_once_equal_leaves_are_merged() {
        let merged = forest("x0<=1 x1<=2 5 5 x1<=2 7 8", 2);
        assert_eq!(bits(&merged), Some(2));
        assert_eq!(payloads(&merged.trees[0], 3), [5, 7, 5, 8, 5, 7, 5, 8]);
        let mixed = "x0<=1 x1<=1 x3<=1 1 2 x3<=2 3 4 x1<=2 x3<=3 5 6 x3<=4 7 8";
        assert_eq!(bits(&forest(mixed, 2)), None);
    }
}
