//! How the training weight divides among a tree's nodes.

use crate::{Node, Tree};

/// A leaf, and how much of the training weight reaches it.
pub(crate) struct LeafShare {
    pub(crate) node: usize,
    #[cfg_attr(not(feature = "evaluator"), expect(dead_code))]
    pub(crate) depth: usize,
    pub(crate) share: f64,
}

impl Node {
    /// Each of two siblings' share of their weight; a half when neither has any.
    pub fn shares(left: &Self, right: &Self) -> [f64; 2] {
        // Halves, since the sum of two weights can overflow.
        let (left, right) = (left.weight / 2.0, right.weight / 2.0);
        let total = left + right;
        if total > 0.0 { [left / total, right / total] } else { [0.5, 0.5] }
    }
}

impl Tree {
    /// The leaves, in preorder.
    pub(crate) fn leaf_shares(&self) -> impl Iterator<Item = LeafShare> {
        let nodes = self.nodes();
        let mut pending = vec![(0, 1.0)];
        (0..nodes.len()).filter_map(move |node| {
            let (depth, share) = pending.pop()?;
            let Some([left, right]) = self.children(node) else {
                return Some(LeafShare { node, depth, share });
            };
            let [left, right] = Node::shares(&nodes[left], &nodes[right]);
            pending.extend([(depth + 1, share * right), (depth + 1, share * left)]);
            None
        })
    }
}
