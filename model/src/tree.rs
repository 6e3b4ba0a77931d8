//! One tree, as a flat list of nodes in preorder.

use std::ops::Range;

use crate::limits::{MAX_DEPTH, MAX_NODES};
use crate::values::Values;
use crate::{Error, Feature, ensure, error};

/// Inputs no further than this from zero are zero to [`Test::AtMostNonzero`].
pub const ZERO_BAND: f64 = 1e-35_f32 as f64;

/// A child of a split.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Side {
    /// Where a row goes when the test holds.
    Left,
    /// Where a row goes when the test fails.
    Right,
}

impl Side {
    /// [`Side::Left`] when `holds`, else [`Side::Right`].
    #[inline]
    pub fn left_if(holds: bool) -> Self {
        if holds { Self::Left } else { Self::Right }
    }
}

/// The condition under which a present value goes left.
#[derive(Debug, Clone, PartialEq)]
pub enum Test {
    /// `x <= threshold`.
    AtMost(f64),
    /// `x <= threshold`, except that inputs within [`ZERO_BAND`] of zero count as missing.
    AtMostNonzero(f64),
    /// The category's code is one of these, which ascend.
    OneOf(Box<[u32]>),
}

/// The question that a node asks.
#[derive(Debug, Clone, PartialEq)]
pub struct Split {
    /// The feature's position in the model or, past the features, a [derived](crate::Derived)
    /// column's.
    pub feature: usize,
    /// When a present value goes left.
    pub test: Test,
    /// Where a missing value goes.
    pub missing: Side,
}

impl Split {
    /// A split that sends `x <= threshold` left.
    pub fn at_most(feature: usize, threshold: f64, missing: Side) -> Self {
        Self { feature, test: Test::AtMost(threshold), missing }
    }

    /// A split that sends these category codes left. The codes must ascend.
    pub fn one_of(feature: usize, codes: impl Into<Box<[u32]>>, missing: Side) -> Self {
        Self { feature, test: Test::OneOf(codes.into()), missing }
    }

    /// Where `x` goes. `feature` is the one this split tests, and `x` has been through its
    /// [`Feature::input`].
    #[inline]
    pub fn side(&self, feature: &Feature, x: f64) -> Side {
        let holds = match &self.test {
            Test::AtMost(threshold) => (!x.is_nan()).then_some(x <= *threshold),
            Test::AtMostNonzero(threshold) => (x.abs() > ZERO_BAND).then_some(x <= *threshold),
            Test::OneOf(codes) => feature.code(x).map(|code| codes.binary_search(&code).is_ok()),
        };
        holds.map_or(self.missing, Side::left_if)
    }
}

/// A node's question, and what training saw there. A statistic that is not known is zero.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Node {
    /// The question; `None` at a leaf.
    pub split: Option<Split>,
    /// Training rows that reached the node.
    pub rows: u64,
    /// Their total weight, or the cover that the source library reports.
    pub weight: f64,
    /// Impurity for each unit of weight. A split's gain is `weight * impurity` less its children's.
    pub impurity: f64,
}

impl Node {
    /// A leaf without statistics.
    pub fn leaf() -> Self {
        Self::default()
    }

    /// A split without statistics.
    pub fn split(split: Split) -> Self {
        Self { split: Some(split), ..Self::default() }
    }
}

/// A binary tree. Node 0 is the root, and each split is followed by its left subtree, then its
/// right one. Make one with a [`TreeBuilder`].
#[derive(Debug, Clone, PartialEq)]
pub struct Tree {
    scores: Range<usize>,
    nodes: Vec<Node>,
    right: Vec<u32>,
    depth: usize,
    pub(crate) values: Values,
}

impl Tree {
    /// The raw scores that this tree adds to.
    pub fn scores(&self) -> Range<usize> {
        self.scores.clone()
    }

    /// The nodes, in preorder.
    #[inline]
    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    /// The splits, to change what they test.
    pub fn splits_mut(&mut self) -> impl Iterator<Item = &mut Split> {
        self.nodes.iter_mut().flat_map(|node| &mut node.split)
    }

    /// The child of a split.
    #[inline]
    pub fn child(&self, node: usize, side: Side) -> usize {
        match side {
            Side::Left => node + 1,
            Side::Right => self.right[node] as usize,
        }
    }

    /// The left and right child, or `None` at a leaf.
    #[inline]
    pub fn children(&self, node: usize) -> Option<[usize; 2]> {
        let right = self.right[node] as usize;
        (right != 0).then_some([node + 1, right])
    }

    /// A node's value, as ascending `(position, entry)` pairs. Position 0 is the first of
    /// [`Tree::scores`]. Zero entries may be left out.
    #[inline]
    pub fn entries(&self, node: usize) -> impl Iterator<Item = (usize, f64)> + Clone {
        self.values.of(node)
    }

    /// A node's value, with one entry for each of [`Tree::scores`].
    pub fn value(&self, node: usize) -> Vec<f64> {
        let mut value = vec![0.0; self.scores.len()];
        for (position, entry) in self.entries(node) {
            value[position] = entry;
        }
        value
    }

    /// The number of leaves.
    pub fn n_leaves(&self) -> usize {
        self.nodes.len().div_ceil(2)
    }

    /// The most splits between the root and a leaf.
    pub fn depth(&self) -> usize {
        self.depth
    }

    /// A copy in which each split that `is_cut` selects has become a leaf.
    #[must_use]
    pub fn pruned(&self, mut is_cut: impl FnMut(usize) -> bool) -> Self {
        let mut builder = TreeBuilder::new(self.scores());
        let mut pending = vec![0];
        while let Some(at) = pending.pop() {
            let node = &self.nodes[at];
            let children = self.children(at).filter(|_| !is_cut(at));
            let split = children.and_then(|_| node.split.clone());
            builder.push_entries(Node { split, ..*node }, self.entries(at));
            pending.extend(children.into_iter().flatten().rev());
        }
        builder.tree
    }
}

/// Builds a [`Tree`] from its nodes in preorder, which alone fix its shape.
#[derive(Debug)]
pub struct TreeBuilder {
    tree: Tree,
    /// Splits that still lack a right child, each with the depth of its children.
    open: Vec<(usize, usize)>,
    first_surplus: Option<usize>,
}

impl TreeBuilder {
    /// Starts a tree that adds to these raw scores.
    pub fn new(scores: Range<usize>) -> Self {
        let values = Values::new(scores.len());
        let tree = Tree { scores, nodes: Vec::new(), right: Vec::new(), depth: 0, values };
        Self { tree, open: Vec::new(), first_surplus: None }
    }

    /// Appends the next node in preorder, with one value for each of the tree's scores.
    ///
    /// # Panics
    /// If `value` has another length.
    pub fn push(&mut self, node: Node, value: &[f64]) {
        assert_eq!(value.len(), self.tree.scores.len(), "one value for each score");
        self.push_entries(node, value.iter().copied().enumerate());
    }

    /// Like [`TreeBuilder::push`], with the value as [`Tree::entries`] gives it.
    pub fn push_entries(&mut self, node: Node, value: impl IntoIterator<Item = (usize, f64)>) {
        self.push_node(node);
        self.tree.values.push(value);
    }

    pub(crate) fn reserve(&mut self, nodes: usize) {
        self.tree.nodes.reserve_exact(nodes);
        self.tree.right.reserve_exact(nodes);
    }

    pub(crate) fn push_node(&mut self, node: Node) {
        let at = self.tree.nodes.len();
        let depth = match (self.tree.nodes.last(), self.open.last()) {
            (None, _) => 0,
            (Some(Node { split: Some(_), .. }), Some(&(_, depth))) => depth,
            (_, Some(&(parent, depth))) => {
                self.open.pop();
                self.tree.right[parent] = at as u32;
                depth
            }
            (_, None) => {
                self.first_surplus.get_or_insert(at);
                0
            }
        };
        if node.split.is_some() {
            self.open.push((at, depth + 1));
        }
        self.tree.depth = self.tree.depth.max(depth);
        self.tree.nodes.push(node);
        self.tree.right.push(0);
    }

    /// The finished tree.
    ///
    /// # Errors
    /// If the nodes do not form exactly one tree, or it is past the [limits](crate::limits).
    pub fn finish(self) -> Result<Tree, Error> {
        let Self { tree, open, first_surplus } = self;
        ensure!(!tree.nodes.is_empty(), Model, "has no nodes");
        if let Some(node) = first_surplus {
            return Err(error!(Model, "node {node} follows the tree's last leaf"));
        }
        if let Some((node, _)) = open.last() {
            return Err(error!(Model, "node {node} is a split that lacks a child"));
        }
        ensure!(tree.nodes.len() <= MAX_NODES, Limit, "has more than {MAX_NODES} nodes");
        ensure!(tree.depth <= MAX_DEPTH, Limit, "is more than {MAX_DEPTH} splits deep");
        Ok(tree)
    }
}
