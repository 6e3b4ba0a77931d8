//! The pass that turns a split between two equal leaves into a leaf.

use super::Tree;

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
