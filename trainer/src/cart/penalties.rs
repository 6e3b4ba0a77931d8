//! Cost-complexity pruning: the penalty at which each split goes, in O(n log n).

use treeforge_model::Tree;

/// One tree of the cost-complexity path.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Step {
    /// The least penalty that gives this tree.
    pub alpha: f64,
    /// Its number of leaves.
    pub leaves: usize,
    /// The weighted mean impurity of its leaves.
    pub impurity: f64,
}

/// Penalties that differ by less than this fraction differ only by rounding.
const ROUNDING: f64 = 1e-12;

/// For each node, the least penalty at which it is a leaf or gone. No child's is above its
/// parent's. A leaf's is 0 and a split's is positive, so a penalty of 0 prunes nothing.
#[derive(Debug)]
pub(crate) struct Penalties(Vec<f64>);

impl Penalties {
    pub(crate) fn of(tree: &Tree) -> Self {
        let count = tree.nodes().len();
        let (mut heaps, mut penalties) = (Heaps(vec![Bundle::default(); count]), vec![0.0; count]);
        for node in (0..count).rev() {
            let Some(children) = tree.children(node) else { continue };
            // A split goes together with those below it that would otherwise outlast it.
            let [left, right] = children.map(|child| tree.children(child).map(|_| child as u32));
            let (mut gain, mut splits) = (gain(tree, node, children), 1);
            let mut below = heaps.merge(left, right);
            while let Some(top) = below.map(|top| heaps.0[top as usize])
                && top.penalty * f64::from(splits) >= gain
            {
                (gain, splits) = (gain + top.penalty * f64::from(top.splits), splits + top.splits);
                below = heaps.merge(top.children[0], top.children[1]);
            }
            let penalty = gain / f64::from(splits);
            heaps.0[node] = Bundle { penalty, splits, children: [below, None] };
            penalties[node] = penalty.max(f64::MIN_POSITIVE);
        }
        for node in 0..count {
            for child in tree.children(node).into_iter().flatten() {
                penalties[child] = penalties[child].min(penalties[node]);
            }
        }
        Self(penalties)
    }

    #[inline]
    pub(crate) fn of_node(&self, node: usize) -> f64 {
        self.0[node]
    }

    pub(crate) fn prune(&self, tree: &Tree, alpha: f64) -> Tree {
        tree.pruned(|node| self.0[node] <= alpha * (1.0 + ROUNDING))
    }

    /// Every distinct pruned tree, from the whole one to the root alone.
    pub(crate) fn path(&self, tree: &Tree) -> Vec<Step> {
        let (mut splits, mut impurity) = (Vec::with_capacity(tree.n_leaves()), 0.0);
        for (node, &penalty) in self.0.iter().enumerate() {
            match tree.children(node) {
                Some(children) => splits.push((penalty, gain(tree, node, children))),
                None => impurity += cost(tree, node),
            }
        }
        splits.sort_unstable_by_key(|(penalty, gain)| (penalty.to_bits(), gain.to_bits()));

        let mut step = Step { alpha: 0.0, leaves: tree.n_leaves(), impurity };
        let mut path = Vec::new();
        for (penalty, gain) in splits {
            if penalty > step.alpha * (1.0 + ROUNDING) {
                path.push(step);
                step.alpha = penalty;
            }
            (step.leaves, step.impurity) = (step.leaves - 1, step.impurity + gain);
        }
        path.push(step);
        path
    }
}

fn cost(tree: &Tree, node: usize) -> f64 {
    let nodes = tree.nodes();
    nodes[node].impurity * (nodes[node].weight / nodes[0].weight)
}

fn gain(tree: &Tree, node: usize, [left, right]: [usize; 2]) -> f64 {
    cost(tree, node) - cost(tree, left) - cost(tree, right)
}

/// Splits that are pruned at the same penalty, named by the topmost one's node.
#[derive(Debug, Clone, Copy, Default)]
struct Bundle {
    penalty: f64,
    splits: u32,
    children: [Option<u32>; 2],
}

/// Skew heaps of bundles, with the greatest penalty on top.
struct Heaps(Vec<Bundle>);

impl Heaps {
    fn merge(&mut self, mut a: Option<u32>, mut b: Option<u32>) -> Option<u32> {
        let (mut root, mut parent) = (None, None::<u32>);
        loop {
            let penalty = |top: Option<u32>| top.map(|top| self.0[top as usize].penalty);
            if penalty(a) < penalty(b) {
                (a, b) = (b, a);
            }
            match parent {
                Some(parent) => self.0[parent as usize].children[0] = a,
                None => root = a,
            }
            let (Some(top), Some(_)) = (a, b) else { return root };
            let children = &mut self.0[top as usize].children;
            (parent, a, children[1]) = (a, children[1], children[0]);
        }
    }
}
