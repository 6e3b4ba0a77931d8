//! A model's trees in the one shape that every kernel starts from.

use std::collections::BTreeSet;
use std::ops::Range;
use std::rc::Rc;

use treeforge_model::{Codes, Side};

use crate::types::Type;

/// Simplified trees, whose leaves each hold one number.
pub(crate) struct Forest {
    pub(crate) trees: Vec<Tree>,
    pub(crate) payload: Payload,
    /// The columns that the splits test, in ascending order.
    pub(crate) columns: Vec<Column>,
}

/// What the number at a leaf means.
pub(crate) enum Payload {
    /// The bits of the prediction itself, of a model that has one tree.
    Answer(Type),
    /// The bits of a number that is added to the tree's score.
    Term(Type),
    /// An index into these lists of scores and the terms that are added to them.
    Vector(Vec<Vec<(usize, f64)>>),
}

/// Nodes in preorder.
pub(crate) struct Tree {
    pub(crate) nodes: Vec<Node>,
    /// The score that a [`Payload::Term`] is added to.
    pub(crate) score: usize,
}

#[derive(Clone)]
pub(crate) struct Node {
    pub(crate) split: Option<Split>,
    pub(crate) payload: u64,
    pub(crate) depth: usize,
    /// The share of the rows that is expected to reach this node; before the passes, any weight.
    pub(crate) share: f64,
}

#[derive(Clone)]
pub(crate) struct Split {
    pub(crate) column: Column,
    pub(crate) test: Test,
    /// Left, then right.
    pub(crate) children: [usize; 2],
}

/// When a row goes left.
#[derive(Clone)]
pub(crate) enum Test {
    /// The threshold is an input, and never negative zero. Infinity stands for the greatest input.
    AtMost { threshold: f64, missing: Side },
    /// The [category index](Categories) is one of these, which ascend.
    OneOf(Rc<[u32]>),
}

/// What orders tests, and is equal only for equal ones.
pub(crate) type TestIdentity = (u64, bool, Option<Rc<[u32]>>);

impl Test {
    pub(crate) fn identity(&self) -> TestIdentity {
        match self {
            Self::AtMost { threshold, missing } => {
                (threshold.to_bits(), *missing == Side::Left, None)
            }
            Self::OneOf(members) => (0, false, Some(members.clone())),
        }
    }
}

/// A feature, read in one way.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Column {
    pub(crate) feature: usize,
    pub(crate) view: View,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum View {
    Number,
    /// A number for which zero counts as missing.
    Nonzero,
    Category(Categories),
}

/// A numbering of all that a categorical input can be: the codes below `codes`, then missing,
/// then (unless they count as missing) all other inputs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Categories {
    pub(crate) codes: u32,
    pub(crate) others_are_missing: bool,
    pub(crate) negative_fractions_are_zero: bool,
}

impl Categories {
    pub(super) fn new(rule: Codes, codes: u32) -> Self {
        Self {
            codes,
            others_are_missing: rule == Codes::Listed,
            negative_fractions_are_zero: rule == Codes::AboveMinusOne,
        }
    }

    pub(crate) fn n_indexes(self) -> usize {
        self.codes as usize + if self.others_are_missing { 1 } else { 2 }
    }
}

impl View {
    /// The same for views that one piece of code can read.
    pub(crate) fn kind(self) -> Self {
        match self {
            Self::Category(categories) => Self::Category(Categories { codes: 0, ..categories }),
            Self::Number | Self::Nonzero => self,
        }
    }
}

impl Column {
    pub(crate) fn categories(self) -> Option<Categories> {
        match self.view {
            View::Category(categories) => Some(categories),
            View::Number | View::Nonzero => None,
        }
    }
}

impl Forest {
    pub(super) fn new(trees: Vec<Tree>, payload: Payload) -> Self {
        let mut columns = BTreeSet::new();
        columns.extend(trees.iter().flat_map(Tree::splits).map(|split| split.column));
        Self { trees, payload, columns: columns.into_iter().collect() }
    }

    pub(crate) fn splits(&self) -> impl Iterator<Item = &Split> {
        self.trees.iter().flat_map(Tree::splits)
    }

    /// The position of a split's column among [`Forest::columns`].
    pub(crate) fn column_of(&self, split: &Split) -> usize {
        self.columns.partition_point(|column| *column < split.column)
    }

    /// The leaves of the largest tree.
    pub(crate) fn most_leaves(&self) -> usize {
        self.trees.iter().map(Tree::n_leaves).max().unwrap_or(1)
    }

    pub(crate) fn n_nodes(&self) -> usize {
        self.trees.iter().map(|tree| tree.nodes.len()).sum()
    }

    /// The most tests that one row can take.
    pub(crate) fn most_tests(&self) -> usize {
        self.trees.iter().map(Tree::depth).sum()
    }

    /// The type of a payload in code.
    pub(crate) fn payload_type(&self) -> Type {
        match &self.payload {
            Payload::Answer(ty) | Payload::Term(ty) => *ty,
            Payload::Vector(_) => Type::Index,
        }
    }
}

impl Tree {
    pub(crate) fn splits(&self) -> impl Iterator<Item = &Split> {
        self.nodes.iter().filter_map(|node| node.split.as_ref())
    }

    /// From left to right.
    pub(crate) fn leaves(&self) -> impl Iterator<Item = &Node> {
        self.nodes.iter().filter(|node| node.split.is_none())
    }

    pub(crate) fn n_leaves(&self) -> usize {
        self.nodes.len().div_ceil(2)
    }

    pub(crate) fn depth(&self) -> usize {
        self.nodes.iter().map(|node| node.depth).max().unwrap_or(0)
    }

    /// The tests that a row is expected to take.
    pub(crate) fn mean_depth(&self) -> f64 {
        self.nodes[1..].iter().map(|node| node.share).sum()
    }

    /// Each split in preorder, with the leaves on its left, numbered from left to right.
    pub(crate) fn left_leaves(&self) -> impl Iterator<Item = (&Split, Range<usize>)> {
        let mut first = 0;
        self.nodes.iter().filter_map(move |node| {
            first += usize::from(node.split.is_none());
            let split = node.split.as_ref()?;
            // The left subtree is the nodes between the children, and half of them are leaves.
            Some((split, first..first + (split.children[1] - split.children[0]).div_ceil(2)))
        })
    }
}
