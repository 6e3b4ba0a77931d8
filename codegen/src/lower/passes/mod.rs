//! Passes that simplify a tree without changing the payload that any row reaches.

mod decided;
mod merge;
mod renumber;

use super::forest::Tree;
use super::inputs::Inputs;

pub(super) fn run(trees: &mut [Tree], inputs: Inputs) {
    let mut constraints = decided::PathConstraints::new(inputs);
    for tree in trees {
        constraints.drop_decided_tests(tree);
        merge::merge_equal_leaves(tree);
        renumber::renumber(tree);
    }
}
