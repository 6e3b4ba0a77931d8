//! The smallest tables: every tree in one string of bits, read by one short loop.
//!
//! A tree is its *size*, then its nodes in preorder. A subtree's size is the number of bits that it
//! takes beyond those of one leaf, so size 0 marks a leaf, and nodes need no tag. A split is its
//! [test](splits), then its *link*: the size of its left subtree, by which the right one is found.
//! The walk always knows the size of the subtree that it is in, so a link is only as wide as what
//! remains: no bits above two leaves, and about five on average.
//!
//! ```text
//! string     | pool of tests | pool of leaves | size | tree | size | tree | ...
//! subtree    | test | link | left subtree | right subtree |      or      | leaf |
//!
//! size = test + link + left size + right size + one leaf
//! ```

pub(crate) mod bits;
pub(crate) mod leaves;
pub(crate) mod splits;

use treeforge_model::Side;

use super::cost::Cost;
use super::problem::Problem;
use super::sets::{self, WideSets};
use crate::lower::forest::{Split, Test, Tree};
use crate::lower::inputs::Inputs;
use crate::types::{Type, width_of};
use bits::{BitWriter, MAX_NARROW_WIDTH};
use leaves::LeafFormat;
use splits::{PackedTest, TestFormat};

pub(crate) struct Compact {
    pub(crate) tests: TestFormat,
    pub(crate) leaves: LeafFormat,
    /// Without this, a set's cut has a bit for each member.
    pub(crate) wide_sets: Option<WideSets>,
    pub(crate) stream: BitWriter,
    /// The bits that one read of the stream must give.
    pub(crate) read_width: usize,
    /// Where the first tree starts.
    pub(crate) start: usize,
    pub(crate) roots: Roots,
}

pub(crate) enum Roots {
    /// The size of the only tree, which is not stored.
    One(usize),
    Many {
        trees: usize,
        size_width: usize,
    },
}

impl Compact {
    /// Lays out a forest that has at least one split.
    pub(super) fn new(&Problem { forest, inputs, target, .. }: &Problem) -> (Box<Self>, Cost) {
        let has_wide_sets = forest.splits().any(|split| sets::is_wide(split, Type::U32));
        let wide_sets = WideSets::new(forest.splits().filter(|_| has_wide_sets), target);
        let test = |split: &Split| packed(split, inputs, wide_sets.as_ref());
        let tests: Vec<_> = forest.splits().map(test).collect();
        let (mut format, mut leaves) =
            (TestFormat::smallest(&tests, &forest.columns), LeafFormat::new(forest));

        let split_width = |split: &Split| format.width(&test(split)) + leaves.width();
        let sizes: Vec<_> = forest.trees.iter().map(|tree| sizes(tree, split_width)).collect();
        let size_width = width_of(sizes.iter().map(|sizes| sizes[0].all as u64).max().unwrap_or(0));
        let roots = match &sizes[..] {
            [only] => Roots::One(only[0].all),
            _ => Roots::Many { trees: sizes.len(), size_width },
        };

        let mut stream = BitWriter::default();
        format.put_pool(&mut stream);
        leaves.put_pool(&mut stream);
        let start = stream.position();
        for (tree, sizes) in forest.trees.iter().zip(&sizes) {
            if let Roots::Many { .. } = roots {
                stream.put(sizes[0].all as u64, size_width);
            }
            for (node, size) in tree.nodes.iter().zip(sizes) {
                match &node.split {
                    None => leaves.put(&mut stream, node.payload),
                    Some(split) => {
                        format.put(&mut stream, &test(split));
                        stream.put(sizes[split.children[0]].all as u64, size.link_width);
                    }
                }
            }
        }
        let widest = format.widest_record().max(leaves.field_width).min(MAX_NARROW_WIDTH);
        let read_width = widest.max(size_width);
        let compact = Self { tests: format, leaves, wide_sets, stream, read_width, start, roots };
        (Box::new(compact), Cost { row: Cost::LAST_RESORT, tile: Cost::NEVER })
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
