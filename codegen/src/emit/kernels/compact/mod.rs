//! The loops that walk the [compact form](crate::choose::compact).

mod fields;
mod reader;

use treeforge_model::Side;

use super::code::{RowCode, RowSink};
use super::sets::SetCode;
use crate::choose::compact::bits::BitWriter;
use crate::choose::compact::{Compact, Shape};
use crate::ir::{Array, Block, Expr, Program, Statement};
use crate::lower::inputs::Inputs;
use crate::types::{Type, width_of};
use fields::{LeafCode, UnpackedTest};
use reader::Reader;

const HOW_LINKS_WORK: &str = "\
Compact form. The trees are one string of bits, with nodes in preorder. `at` is a position
in it, and `size` the bits by which the subtree there is longer than a leaf. A split holds
its test, then the size of its left subtree, by which a row that goes right skips that.";

const HOW_TAGS_WORK: &str = "\
Compact form. The trees are one string of bits, with nodes level by level, and `at` is a
position in it. Each node has a tag, which is 1 for a split. `waiting` counts the nodes whose
parents have been passed, and `ahead` those that come before the row's own.";

pub(super) struct CompactCode<'a> {
    plan: &'a Compact,
    inputs: Inputs,
    wide_sets: Option<SetCode>,
    reader: Reader,
}

impl<'a> CompactCode<'a> {
    pub(super) fn new(program: &mut Program, inputs: Inputs, plan: &'a Compact) -> Self {
        let wide_sets = plan.wide_sets.as_ref().map(|sets| SetCode::new(program, sets));
        Self {
            plan,
            inputs,
            wide_sets,
            reader: Reader::new(program, &plan.stream, plan.read_width()),
        }
    }

    fn follow_links(
        &self,
        program: &mut Program,
        block: &mut Block,
        x: &Array,
        greatest_size: usize,
        sink: RowSink,
    ) {
        block.comment(HOW_LINKS_WORK);
        let (reader, size_width) = (&self.reader, width_of(greatest_size as u64));
        let ty = reader::counting_to(greatest_size);
        let at = block.variable("at", Expr::literal(reader.position, 0));
        block.each("tree", self.plan.trees, |block, tree| {
            let leaf = LeafCode::take_head(&self.plan.leaves, block, reader, &at);
            let (size, next);
            if self.plan.trees == 1 {
                (size, next) =
                    (block.variable("size", Expr::literal(ty, greatest_size as u64)), None);
            } else {
                size = block.variable("size", reader.field(&at, size_width, ty));
                block.add_to(&at, size_width);
                next = Some(block.bind("next", &at + size.cast(at.ty) + leaf.width.cast(at.ty)));
            }
            let mask = block.variable("mask", Expr::literal(ty, (1 << size_width) - 1));
            let link_width = block.variable("link_width", Expr::literal(ty, size_width as u64));
            block.repeat_while(size.ne(0), |block| {
                let (goes_left, taken) = self.decide(program, block, x, &at);
                reader::advance(block, &at, &taken);
                block.set(&size, &size - (taken.cast(ty) + leaf.width.cast(ty)));
                // A link is just wide enough for what remains after it, so links only get narrower.
                block.repeat_while(((&mask >> 1) + &link_width).gt(&size), |block| {
                    block.set(&mask, &mask >> 1);
                    block.set(&link_width, &link_width - 1);
                });
                let left = block.bind("left", reader.peek(&at, size_width, ty) & &mask);
                block.add_to(&at, link_width.cast(at.ty));
                block.either(
                    goes_left,
                    |block| block.set(&size, &left),
                    |block| {
                        block.add_to(&at, left.cast(at.ty) + leaf.width.cast(at.ty));
                        block.set(&size, &size - (&left + &link_width));
                    },
                );
            });
            let payload = leaf.payload(program, block, reader, &at);
            sink(block, tree, payload);
            next.into_iter().for_each(|next| block.set(&at, next));
        });
    }

    fn count_tags(
        &self,
        program: &mut Program,
        block: &mut Block,
        x: &Array,
        tags: &BitWriter,
        sink: RowSink,
    ) {
        block.comment(HOW_TAGS_WORK);
        let reader = &self.reader;
        let table = program.table(
            "tags",
            Type::U8,
            &[],
            tags.bytes.iter().copied().map(u64::from).collect(),
        );
        let at = block.variable("at", Expr::literal(reader.position, 0));
        // A set bit above the unread tags shows when they have run out.
        let (tags, next) =
            (block.variable("tags", Expr::index(1)), block.variable("next", Expr::index(0)));
        block.each("tree", self.plan.trees, |block, tree| {
            let leaf = LeafCode::take_head(&self.plan.leaves, block, reader, &at);
            let waiting = block.variable("waiting", Expr::index(1));
            let ahead = block.variable("ahead", Expr::index(1));
            block.repeat_while(waiting.ne(0), |block| {
                block.when(tags.eq(1), |block| {
                    block.set(&tags, table.at(&next).cast(Type::Index) | 256);
                    block.add_to(&next, 1);
                });
                block.set(&ahead, &ahead - 1);
                let split = block.nested(|block| {
                    block.add_to(&waiting, 1);
                    block.when(ahead.eq(0), |block| {
                        let (goes_left, _) = self.decide(program, block, x, &at);
                        block.set(&ahead, &waiting - goes_left.cast(Type::Index));
                    });
                    let width = self.plan.tests.widest_in_tree();
                    reader::advance(block, &at, &Expr::index(width));
                });
                let own_leaf = block.nested(|block| {
                    block.set(&waiting, &waiting - 1);
                    block.when(ahead.eq(0), |block| {
                        let payload = leaf.payload(program, block, reader, &at);
                        sink(block, tree, payload);
                        block.set(&ahead, u8::MAX as usize);
                    });
                    reader::advance(block, &at, &leaf.width);
                });
                block.push(Statement::If((&tags & 1).ne(0), split, own_leaf));
                block.set(&tags, &tags >> 1);
            });
        });
    }

    /// Whether the row goes left at the test at `at`, and the bits that the test takes.
    fn decide(
        &self,
        program: &mut Program,
        block: &mut Block,
        x: &Array,
        at: &Expr,
    ) -> (Expr, Expr) {
        let fits_16_bits = self.inputs.ty == Type::I16 && self.plan.tests.greatest_cut <= 0xffff;
        let ty = if fits_16_bits { Type::U16 } else { self.inputs.key_type() };
        let (test, width) =
            fields::read_test(&self.plan.tests, program, block, &self.reader, at, ty);
        let goes_left = self.goes_left(program, block, x, &test);
        (block.bind("goes_left", goes_left), width)
    }

    fn goes_left(
        &self,
        program: &mut Program,
        block: &mut Block,
        x: &Array,
        test: &UnpackedTest,
    ) -> Expr {
        let (inputs, columns) = (self.inputs, &self.plan.tests.columns);
        let feature = fields::look_up(
            program,
            "features",
            &self.plan.tests.features(),
            &test.column,
            Type::Index,
        );
        let number = block.bind("number", inputs.number(x, feature));

        let (mut start, mut answer) = (columns.len(), None);
        for alike in columns.chunk_by(|a, b| a.view.kind() == b.view.kind()).rev() {
            let end = start;
            start -= alike.len();
            let holds = match alike[0].categories() {
                None => {
                    let number = inputs.view(program, &number, alike[0].view);
                    let key = match test.cut.ty {
                        Type::U16 => number
                            .cast(Type::U16)
                            .wrapping_add(inputs.key_of(0.0, Side::Right) as usize),
                        _ => inputs.key(program).call([number]),
                    };
                    let shift =
                        &test.missing_left * Expr::literal(key.ty, inputs.missing_left_shift());
                    key.wrapping_add(shift).le(&test.cut)
                }
                Some(rule) => {
                    let codes: Vec<_> =
                        alike.iter().flat_map(|c| c.categories()).map(|c| c.codes.into()).collect();
                    let codes = fields::look_up(
                        program,
                        "codes",
                        &codes,
                        &(&test.column - start),
                        Type::U32,
                    );
                    let (index, set) =
                        (inputs.category(program, &number, rule, codes), test.cut.cast(Type::U32));
                    match &self.wide_sets {
                        Some(sets) => sets.contains(set, index).ne(0),
                        None => ((set >> index) & 1).ne(0),
                    }
                }
            };
            answer = Some(
                answer
                    .map_or(holds.clone(), |later: Expr| test.column.lt(end).select(holds, later)),
            );
        }
        answer.expect("there is a column")
    }
}

impl RowCode for CompactCode<'_> {
    fn row(&self, program: &mut Program, block: &mut Block, x: &Array, sink: RowSink) {
        match &self.plan.shape {
            &Shape::Links { greatest_size } => {
                self.follow_links(program, block, x, greatest_size, sink)
            }
            Shape::Tags(tags) => self.count_tags(program, block, x, tags, sink),
        }
    }
}
