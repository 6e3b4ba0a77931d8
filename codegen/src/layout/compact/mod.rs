//! The smallest tables: every tree in one string of bits, read by one short loop.
//!
//! A tree is its *size*, then its nodes in preorder. A subtree's size is the number of bits that it
//! takes beyond those of one leaf, so size 0 marks a leaf, and nodes need no tag. A split is its
//! [question](questions), then the size of its left subtree, by which the right one is found. The
//! walk always knows the size of the subtree that it is in, so that field is only as wide as what
//! remains: no bits above two leaves, and about five on average.

mod leaves;
mod questions;
mod stream;

use treeforge_model::Side;

use super::sets::{self, SetTable};
use super::{Inputs, Kernel, Sink};
use crate::forest::{Forest, Split, Test, Tree};
use crate::ir::{Array, Block, Expr, Program, Type};
use leaves::Leaves;
use questions::{Asked, ByColumn, Format, Question};
use stream::{MAX_NARROW_WIDTH, Reader, Writer, width_of};

/// About what one more look-up adds to the code. A table has to save this much to be worth having.
const CODE_BITS: usize = 16 * 8;

pub(crate) struct Compact {
    inputs: Inputs,
    format: Format,
    leaves: Leaves,
    /// Without this, a set's cut has a bit for each member.
    wide_sets: Option<SetTable>,
    reader: Reader,
    /// Where the first tree starts.
    start: usize,
    roots: Roots,
}

enum Roots {
    /// The size of the only tree, which is not stored.
    One(usize),
    Many {
        trees: usize,
        size_width: usize,
    },
}

impl Compact {
    /// Lays out a forest that has at least one split.
    pub(crate) fn new(program: &mut Program, forest: &Forest, inputs: Inputs) -> Self {
        let has_wide_sets = forest.splits().any(|split| sets::is_wide(split, Type::U32));
        let wide_sets = SetTable::new(program, forest.splits().filter(|_| has_wide_sets));
        let question = |split: &Split| question(split, inputs, wide_sets.as_ref());
        let questions: Vec<_> = forest.splits().map(question).collect();
        let (mut format, mut leaves) =
            (Format::smallest(&questions, &forest.columns), Leaves::new(forest));

        let split_width = |split: &Split| format.width(&question(split)) + leaves.width();
        let sizes: Vec<_> = forest.trees.iter().map(|tree| sizes(tree, split_width)).collect();
        let size_width = width_of(sizes.iter().map(|sizes| sizes[0].all as u64).max().unwrap_or(0));
        let roots = match &sizes[..] {
            [only] => Roots::One(only[0].all),
            _ => Roots::Many { trees: sizes.len(), size_width },
        };

        let mut stream = Writer::default();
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
                        format.put(&mut stream, &question(split));
                        stream.put(sizes[split.children[0]].all as u64, size.link_width);
                    }
                }
            }
        }
        let widest = format.widest_record().max(leaves.field_width).min(MAX_NARROW_WIDTH);
        let reader = stream.finish(program, widest.max(size_width));
        Self { inputs, format, leaves, wide_sets, reader, start, roots }
    }

    /// Moves `at` from the root of a subtree of this size to the row's leaf.
    fn descend(&self, program: &mut Program, block: &mut Block, x: &Array, at: &Expr, size: &Expr) {
        let (reader, leaf) = (&self.reader, self.leaves.width());
        block.repeat_while(size.ne(0), |block| {
            let (asked, taken) =
                self.format.take(program, block, reader, at, self.inputs.key_type());
            let goes_left = self.goes_left(program, block, x, &asked);
            let goes_left = block.bind("goes_left", goes_left);
            block.set(size, size - (taken + leaf));

            let (link, mask) =
                (block.bind("link", reader.peek(at, at.ty)), reader.cursor(block, "mask", 0));
            // The link is just wide enough for what remains after it.
            block.repeat_while(mask.lt(size), |block| {
                block.set(&mask, &mask * 2 + 1);
                block.add_to(at, 1);
                block.set(size, size - 1);
            });
            let left = block.bind("left", link & mask);
            block.either(
                goes_left,
                |block| block.set(size, &left),
                |block| {
                    block.add_to(at, &left + leaf);
                    block.set(size, size - &left);
                },
            );
        });
    }

    fn goes_left(
        &self,
        program: &mut Program,
        block: &mut Block,
        x: &Array,
        asked: &Asked,
    ) -> Expr {
        let (inputs, columns) = (self.inputs, &self.format.columns);
        let feature =
            ByColumn::at(program, "features", &self.format.features(), &asked.column, Type::Index);
        let number = block.bind("number", inputs.number(x, feature));

        let (mut start, mut answer) = (columns.len(), None);
        for alike in columns.chunk_by(|a, b| a.view.kind() == b.view.kind()).rev() {
            let end = start;
            start -= alike.len();
            let holds = match alike[0].categories() {
                None => {
                    let key =
                        inputs.key(program).call([inputs.view(program, &number, alike[0].view)]);
                    let shift =
                        &asked.missing_left * Expr::literal(key.ty, inputs.missing_left_shift());
                    key.wrapping_add(shift).le(&asked.cut)
                }
                Some(rule) => {
                    let codes: Vec<_> =
                        alike.iter().flat_map(|c| c.categories()).map(|c| c.codes.into()).collect();
                    let codes =
                        ByColumn::at(program, "codes", &codes, &(&asked.column - start), Type::U32);
                    let (index, set) =
                        (inputs.category(program, &number, rule, codes), asked.cut.cast(Type::U32));
                    match &self.wide_sets {
                        Some(sets) => sets.contains(set, index).ne(0),
                        None => ((set >> index) & 1).ne(0),
                    }
                }
            };
            answer =
                Some(answer.map_or(holds.clone(), |later: Expr| {
                    asked.column.lt(end).select(holds, later)
                }));
        }
        answer.expect("there is a column")
    }
}

impl Kernel for Compact {
    fn row(&self, program: &mut Program, block: &mut Block, x: &Array, sink: Sink) {
        let reader = &self.reader;
        let at = reader.cursor(block, "at", self.start);
        let mut visit = |block: &mut Block, tree: &Expr, size: &Expr| {
            self.descend(program, block, x, &at, size);
            let payload = self.leaves.read(block, reader, &at);
            sink(block, tree, payload);
        };
        match self.roots {
            Roots::One(size) => {
                let size = reader.cursor(block, "size", size);
                visit(block, &Expr::index(0), &size);
            }
            Roots::Many { trees, size_width } => block.each("tree", trees, |block, tree| {
                let size = block.variable("size", reader.field(&at, size_width, at.ty));
                block.add_to(&at, size_width);
                let next = block.bind("next", &at + &size + self.leaves.width());
                visit(block, tree, &size);
                block.set(&at, next);
            }),
        }
    }
}

fn question(split: &Split, inputs: Inputs, wide_sets: Option<&SetTable>) -> Question {
    let (cut, missing_left) = match (&split.test, wide_sets) {
        (&Test::AtMost { threshold, missing }, _) => {
            (inputs.key_of(threshold, missing), Some(missing == Side::Left))
        }
        (Test::OneOf(members), None) => (sets::as_word(members), None),
        (Test::OneOf(_), Some(sets)) => (sets.handle(split), None),
    };
    Question { column: split.column, missing_left, cut }
}

#[derive(Clone, Copy, Default)]
struct Size {
    /// The size of the node's subtree.
    all: usize,
    /// The width of the field that holds its left subtree's size.
    link_width: usize,
}

/// `split_width` gives the bits of a split's question and of one leaf.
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
