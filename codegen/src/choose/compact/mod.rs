//! The smallest tables: every tree in one string of bits, read by one short loop.
//!
//! A split is its [test](splits) and a leaf is its [payload](leaves). The shape of a tree is told in
//! one of two ways.
//!
//! **Links** let a row skip what it does not visit. A tree is its *size*, then its nodes in preorder.
//! A subtree's size is the number of bits that it takes beyond those of one leaf, so size 0 marks a
//! leaf, and nodes need no tag. After a split's test comes its link: the size of its left subtree, by
//! which the right one is found. The walk always knows the size of the subtree that it is in, so a link
//! is only as wide as what remains: no bits above two leaves, and about five on average.
//!
//! ```text
//! string     | size | tree | size | tree | ...
//! subtree    | test | link | left subtree | right subtree |      or      | leaf |
//!
//! size = test + link + left size + right size + one leaf
//! ```
//!
//! **Tags** take two bits a split, but a row passes every node, so they suit small trees. Nodes lie
//! level by level, and a second string has a bit for each that is set for a split. The children of a
//! split come after all the nodes that are already waiting, so counting those finds them.

pub(crate) mod bits;
pub(crate) mod leaves;
pub(crate) mod splits;

use std::collections::VecDeque;

use treeforge_model::Side;

use super::cost::Cost;
use super::cost::compact::MOST_SPLITS_FOR_EACH_VISITED;
use super::problem::Problem;
use super::sets::{self, WideSets};
use crate::lower::forest::{Forest, Split, Test, Tree};
use crate::lower::inputs::Inputs;
use crate::types::{Type, width_of};
use bits::{BitWriter, MAX_READ_WIDTH};
use leaves::LeafFormat;
use splits::{PackedTest, TestFormat};

/// With tags, the nodes of a tree are counted in a byte.
const MOST_TAGGED_LEAVES: usize = 128;

pub(crate) struct Compact {
    pub(crate) tests: TestFormat,
    pub(crate) leaves: LeafFormat,
    /// Without this, a set's cut has a bit for each member.
    pub(crate) wide_sets: Option<WideSets>,
    pub(crate) trees: usize,
    pub(crate) shape: Shape,
    pub(crate) stream: BitWriter,
}

pub(crate) enum Shape {
    /// The size of the largest tree. If it is the only one, that is not stored.
    Links {
        greatest_size: usize,
    },
    Tags(BitWriter),
}

impl Compact {
    /// Lays out a forest that has at least one split.
    pub(super) fn new(&Problem { forest, inputs, target, .. }: &Problem) -> (Box<Self>, Cost) {
        let has_wide_sets = forest.splits().any(|split| sets::is_wide(split, Type::U32));
        let wide_sets = WideSets::new(forest.splits().filter(|_| has_wide_sets), target);
        let all: Vec<_> =
            forest.splits().map(|split| packed(split, inputs, wide_sets.as_ref())).collect();
        let takes_tags = forest.trees.len() > 1
            && forest.most_leaves() <= MOST_TAGGED_LEAVES
            && all.len() <= MOST_SPLITS_FOR_EACH_VISITED * forest.most_tests();
        let mut compact = Self {
            // A node is passed without being read, so its tag must tell its width.
            tests: TestFormat::smallest(&all, &forest.columns, takes_tags),
            leaves: LeafFormat::new(forest),
            wide_sets,
            trees: forest.trees.len(),
            shape: Shape::Links { greatest_size: 0 },
            stream: BitWriter::default(),
        };
        compact.shape = if takes_tags {
            compact.put_tagged(forest, inputs)
        } else {
            compact.put_linked(forest, inputs)
        };
        (Box::new(compact), Cost { row: Cost::LAST_RESORT, tile: Cost::NEVER })
    }

    /// The bits that one read of the stream should give.
    pub(crate) fn read_width(&self) -> usize {
        let link = match self.shape {
            Shape::Links { greatest_size } => width_of(greatest_size as u64),
            Shape::Tags(_) => 0,
        };
        self.tests.widest_in_tree().max(self.leaves.widest_in_tree()).max(link).min(MAX_READ_WIDTH)
    }

    fn put_linked(&mut self, forest: &Forest, inputs: Inputs) -> Shape {
        let Self { tests, leaves, wide_sets, stream, .. } = self;
        let test = |split: &Split| packed(split, inputs, wide_sets.as_ref());
        let sizes_of =
            |(at, tree)| sizes(tree, |split| tests.width(&test(split)) + leaves.width(at));
        let sizes: Vec<_> = forest.trees.iter().enumerate().map(sizes_of).collect();
        let greatest_size = sizes.iter().map(|sizes| sizes[0].all).max().unwrap_or(0);
        for (at, (tree, sizes)) in forest.trees.iter().zip(&sizes).enumerate() {
            leaves.put_head(stream, at);
            if forest.trees.len() > 1 {
                stream.put(sizes[0].all as u64, width_of(greatest_size as u64));
            }
            for (node, size) in tree.nodes.iter().zip(sizes) {
                match &node.split {
                    None => leaves.put(stream, at, node.payload),
                    Some(split) => {
                        tests.put(stream, &test(split));
                        stream.put(sizes[split.children[0]].all as u64, size.link_width);
                    }
                }
            }
        }
        Shape::Links { greatest_size }
    }

    fn put_tagged(&mut self, forest: &Forest, inputs: Inputs) -> Shape {
        let (Self { tests, leaves, wide_sets, stream, .. }, mut tags) =
            (self, BitWriter::default());
        for (at, tree) in forest.trees.iter().enumerate() {
            leaves.put_head(stream, at);
            let mut waiting = VecDeque::from([0]);
            while let Some(node) = waiting.pop_front().map(|node| &tree.nodes[node]) {
                tags.put(node.split.is_some().into(), 1);
                match &node.split {
                    None => leaves.put(stream, at, node.payload),
                    Some(split) => {
                        tests.put(stream, &packed(split, inputs, wide_sets.as_ref()));
                        waiting.extend(split.children);
                    }
                }
            }
        }
        Shape::Tags(tags)
    }
}

fn packed(split: &Split, inputs: Inputs, wide_sets: Option<&WideSets>) -> PackedTest {
    let (cut, missing_left) = match (&split.test, wide_sets) {
        (&Test::AtMost { threshold, missing }, _) => {
            (inputs.key_of(threshold, missing), Some(missing == Side::Left))
        }
        (Test::OneOf(members), None) => (sets::as_word(members), None),
        (Test::OneOf(_), Some(sets)) => (sets.handle(split), None),
    };
    PackedTest { column: split.column, missing_left, cut }
}

#[derive(Clone, Copy, Default)]
struct Size {
    /// The size of the node's subtree.
    all: usize,
    /// The width of the field that holds its left subtree's size.
    link_width: usize,
}

/// `split_width` gives the bits of a split's test and of one leaf.
fn sizes(tree: &Tree, split_width: impl Fn(&Split) -> usize) -> Vec<Size> {
    let mut sizes = vec![Size::default(); tree.nodes.len()];
    for (at, node) in tree.nodes.iter().enumerate().rev() {
        let Some(split) = &node.split else { continue };
        let below = sizes[split.children[0]].all + sizes[split.children[1]].all;
        let link_width = width_of(below as u64);
        sizes[at] = Size { all: split_width(split) + link_width + below, link_width };
    }
    sizes
}
