//! The pass that turns a split between two equal leaves into a leaf.

use crate::lower::forest::Tree;

pub(super) fn merge_equal_leaves(tree: &mut Tree) {
    // Children follow their parent, so going backwards lets merges cascade.
    for at in (0..tree.nodes.len()).rev() {
        let Some(split) = &tree.nodes[at].split else { continue };
        let (left, right) = (&tree.nodes[split.children[0]], &tree.nodes[split.children[1]]);
        if left.split.is_none() && right.split.is_none() && left.payload == right.payload {
            tree.nodes[at].payload = left.payload;
            tree.nodes[at].split = None;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lower::samples::after;

    #[test]
    fn merges_cascade_and_stop_at_a_difference() {
        assert_eq!(after(merge_equal_leaves, "x0<=5 x1<=2 7 7 x1<=3 7 x0<=6 7 7"), "7");
        assert_eq!(after(merge_equal_leaves, "x0<=5 x1<=2 7 7 x1<=3 7 8"), "x0<=5 7 x1<=3 7 8");
    }

    #[test]
    fn a_split_is_not_taken_for_a_leaf() {
        assert_eq!(after(merge_equal_leaves, "x0<=5 0 x1<=3 1 2"), "x0<=5 0 x1<=3 1 2");
    }
}
