//! Putting another library's linked nodes in preorder, with the checks that every source needs.

use std::ops::Range;

use crate::{Error, Node, Precision, Split, Test, Tree, TreeBuilder, ensure};

/// A node as its library stores it.
pub(super) struct SourceNode {
    pub(super) node: Node,
    /// For a split: the ids of the left and right child.
    pub(super) children: [i64; 2],
    /// For a split: how much it lowers the loss, where the library records that.
    pub(super) gain: f64,
}

/// A tree's nodes in preorder, with `scores.len()` values for each.
pub(super) struct Draft {
    scores: Range<usize>,
    nodes: Vec<Node>,
    values: Vec<f64>,
    gains: Vec<f64>,
}

impl Draft {
    /// Follows the links from node 0, among `count` nodes. `read` gives the node with an id, and
    /// fills in its value.
    pub(super) fn walk(
        scores: Range<usize>,
        count: usize,
        mut read: impl FnMut(usize, &mut [f64]) -> Result<SourceNode, Error>,
    ) -> Result<Self, Error> {
        let mut value = vec![0.0; scores.len()];
        let mut draft = Self { scores, nodes: Vec::new(), values: Vec::new(), gains: Vec::new() };
        preorder(count, |id| {
            let SourceNode { node, children, gain } = read(id, &mut value)?;
            check_numbers(&node, &value)?;
            let children = node.split.is_some().then_some(children);
            draft.nodes.push(node);
            draft.values.extend_from_slice(&value);
            draft.gains.push(gain);
            Ok(children)
        })?;
        Ok(draft)
    }

    /// Gives each split the weighted mean of its leaves. Boosters keep values at their splits
    /// that are unscaled or stale, or keep none.
    pub(super) fn with_mean_values(mut self, precision: Precision) -> Self {
        let width = self.scores.len();
        for (at, left, right) in self.splits_upwards() {
            let shares = Node::shares(&self.nodes[left], &self.nodes[right]);
            let values = &mut self.values[..];
            for k in 0..width {
                let mean =
                    shares[0] * values[left * width + k] + shares[1] * values[right * width + k];
                values[at * width + k] = precision.round(mean);
            }
        }
        self
    }

    /// Gives each split the weight of its leaves.
    pub(super) fn with_summed_weights(mut self) -> Self {
        for (at, left, right) in self.splits_upwards() {
            self.nodes[at].weight = self.nodes[left].weight + self.nodes[right].weight;
        }
        self
    }

    /// For a library that records no gains: how far apart each split moves its rows' values.
    pub(super) fn with_gains_from_values(mut self) -> Self {
        let width = self.scores.len();
        for (at, left, right) in self.splits_upwards() {
            let shares = Node::shares(&self.nodes[left], &self.nodes[right]);
            let apart =
                |k: usize| (self.values[left * width + k] - self.values[right * width + k]).powi(2);
            let distance: f64 = (0..width).map(apart).sum();
            self.gains[at] = self.nodes[at].weight * shares[0] * shares[1] * distance;
        }
        self
    }

    /// Gives each split the impurity from which its recorded gain follows.
    pub(super) fn with_impurity_from_gains(mut self) -> Self {
        let mut losses = vec![0.0; self.nodes.len()];
        for (at, left, right) in self.splits_upwards() {
            losses[at] = self.gains[at] + losses[left] + losses[right];
            let node = &mut self.nodes[at];
            let impurity = losses[at] / node.weight;
            node.impurity = if impurity.is_finite() { impurity } else { 0.0 };
        }
        self
    }

    /// Each split with its left and right child, children before their parents.
    fn splits_upwards(&self) -> Vec<(usize, usize, usize)> {
        let (mut splits, mut subtrees) = (Vec::new(), Vec::new());
        for (at, node) in self.nodes.iter().enumerate().rev() {
            if node.split.is_some()
                && let (Some(left), Some(right)) = (subtrees.pop(), subtrees.pop())
            {
                splits.push((at, left, right));
            }
            subtrees.push(at);
        }
        splits
    }

    pub(super) fn finish(self) -> Result<Tree, Error> {
        let mut builder = TreeBuilder::new(self.scores);
        builder.reserve(self.nodes.len());
        for node in self.nodes {
            builder.push_node(node);
        }
        let mut tree = builder.finish()?;
        tree.values.extend(&self.values);
        Ok(tree)
    }
}

/// Visits the nodes that the links lead to from node 0, among `count` nodes. `visit` gives the ids
/// of a split's left and right child.
pub(super) fn preorder(
    count: usize,
    mut visit: impl FnMut(usize) -> Result<Option<[i64; 2]>, Error>,
) -> Result<(), Error> {
    ensure!(count > 0, Model, "has no nodes");
    let mut reached = vec![false; count];
    reached[0] = true;
    let mut pending = vec![0];
    while let Some(id) = pending.pop() {
        let place = |e: Error| e.at(format_args!("node {id}"));
        if let Some([left, right]) = visit(id).map_err(place)? {
            pending.push(reach(right, &mut reached).map_err(place)?);
            pending.push(reach(left, &mut reached).map_err(place)?);
        }
    }
    Ok(())
}

/// Validation would find these too, but by then the nodes have lost their library's ids.
pub(super) fn check_numbers(node: &Node, value: &[f64]) -> Result<(), Error> {
    match &node.split {
        Some(Split { test: Test::AtMost(threshold) | Test::AtMostNonzero(threshold), .. }) => {
            ensure!(!threshold.is_nan(), Model, "the threshold is NaN");
        }
        Some(_) => {}
        None => {
            ensure!(value.iter().all(|entry| entry.is_finite()), Model, "its value is not finite");
        }
    }
    Ok(())
}

fn reach(child: i64, reached: &mut [bool]) -> Result<usize, Error> {
    let count = reached.len();
    ensure!(
        child >= 0 && child < count as i64,
        Model,
        "its child {child} is not among the {count} nodes"
    );
    let child = child as usize;
    ensure!(
        !reached[child],
        Model,
        "its child {child} is reached twice: the links hold a cycle or a join"
    );
    reached[child] = true;
    Ok(child)
}

/// The positions of the set bits, lowest first.
pub(super) fn set_bits(words: &[u32]) -> Vec<u32> {
    let mut bits = Vec::new();
    for (&(mut word), first) in words.iter().zip((0..=u32::MAX).step_by(32)) {
        while word != 0 {
            bits.push(first + word.trailing_zeros());
            word &= word - 1;
        }
    }
    bits
}

/// The index of the feature that a split tests.
pub(super) fn feature_index(index: i64, features: usize) -> Result<usize, Error> {
    let exists = index >= 0 && index < features as i64;
    ensure!(exists, Model, "tests feature {index}, but the model has {features}");
    Ok(index as usize)
}
