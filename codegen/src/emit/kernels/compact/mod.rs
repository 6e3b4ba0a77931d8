//! The loop that walks the [compact form](crate::choose::compact).

mod fields;
mod reader;

use super::code::{RowCode, RowSink};
use super::sets::SetCode;
use crate::choose::compact::{Compact, Roots};
use crate::ir::{Array, Block, Expr, Program};
use crate::lower::inputs::Inputs;
use crate::types::Type;
use fields::UnpackedTest;
use reader::Reader;

const HOW_IT_WORKS: &str = "\
Compact form. The trees are one string of bits, with nodes in preorder. `at` is a position
in it, and `size` the bits by which the subtree there is longer than a leaf. A split holds
its test, then the size of its left subtree, by which a row that goes right skips that.";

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
            reader: Reader::new(program, &plan.stream, plan.read_width),
        }
    }

    /// Moves `at` from the root of a subtree of this size to the row's leaf.
    fn descend(&self, program: &mut Program, block: &mut Block, x: &Array, at: &Expr, size: &Expr) {
        let (reader, leaf) = (&self.reader, self.plan.leaves.width());
        block.repeat_while(size.ne(0), |block| {
            let (test, taken) = fields::take_test(
                &self.plan.tests,
                program,
                block,
                reader,
                at,
                self.inputs.key_type(),
            );
            let goes_left = self.goes_left(program, block, x, &test);
            let goes_left = block.bind("goes_left", goes_left);
            block.set(size, size - (taken + leaf));

            let (link, mask) =
                (block.bind("link", reader.peek(at, at.ty)), reader.cursor(block, "mask", 0));
            // The link is just wide enough for what remains after it. Each bit that it takes
            // leaves one fewer to count, so the mask grows and the size shrinks until they meet.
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
        test: &UnpackedTest,
    ) -> Expr {
        let (inputs, columns) = (self.inputs, &self.plan.tests.columns);
        let feature = fields::by_column(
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
                    let key =
                        inputs.key(program).call([inputs.view(program, &number, alike[0].view)]);
                    let shift =
                        &test.missing_left * Expr::literal(key.ty, inputs.missing_left_shift());
                    key.wrapping_add(shift).le(&test.cut)
                }
                Some(rule) => {
                    let codes: Vec<_> =
                        alike.iter().flat_map(|c| c.categories()).map(|c| c.codes.into()).collect();
                    let codes = fields::by_column(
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
        block.comment(HOW_IT_WORKS);
        let reader = &self.reader;
        let at = reader.cursor(block, "at", self.plan.start);
        let mut visit = |block: &mut Block, tree: &Expr, size: &Expr| {
            self.descend(program, block, x, &at, size);
            let payload = fields::read_leaf(&self.plan.leaves, block, reader, &at);
            sink(block, tree, payload);
        };
        match self.plan.roots {
            Roots::One(size) => {
                let size = reader.cursor(block, "size", size);
                visit(block, &Expr::index(0), &size);
            }
            Roots::Many { trees, size_width } => block.each("tree", trees, |block, tree| {
                let size = block.variable("size", reader.field(&at, size_width, at.ty));
                block.add_to(&at, size_width);
                let next = block.bind("next", &at + &size + self.plan.leaves.width());
                visit(block, tree, &size);
                block.set(&at, next);
            }),
        }
    }
}
