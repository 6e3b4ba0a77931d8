//! The code of [symmetric trees](crate::choose::symmetric), for one row.

mod outcomes;

use std::iter;

use super::code::{RowCode, RowSink, payload_table};
use crate::choose::symmetric::{Symmetric, leaves};
use crate::ir::{Array, Block, Program};
use crate::lower::forest::Forest;
use crate::lower::inputs::Inputs;
use crate::types::Type;
use outcomes::OutcomesCode;

const HOW_IT_WORKS: &str = "\
Symmetric trees: all the splits of a level make one test. First each different test is made
once. The outcomes of a tree's tests are then the bits of its leaf's number.";

pub(super) struct SymmetricCode {
    outcomes: OutcomesCode,
    /// For each tree and bit, the position of an outcome.
    tests: Array,
    /// For each tree and number, a payload.
    leaves: Array,
    ty: Type,
}

impl SymmetricCode {
    pub(super) fn new(
        program: &mut Program,
        forest: &Forest,
        inputs: Inputs,
        plan: &Symmetric,
    ) -> Self {
        let (mut positions, mut payloads) = (Vec::new(), Vec::new());
        for tree in &forest.trees {
            let own = leaves::tests(tree).map(|split| plan.outcomes.position(split) as u64);
            positions.extend(own.chain(iter::repeat(0)).take(plan.bits));
            payloads.extend(leaves::payloads(tree, plan.bits));
        }
        Self {
            outcomes: OutcomesCode::new(program, inputs, &plan.outcomes),
            tests: program.index_table("tests", &[plan.bits], positions),
            leaves: payload_table(program, forest, &[1 << plan.bits], payloads),
            ty: forest.payload_type(),
        }
    }
}

impl RowCode for SymmetricCode {
    fn row(&self, program: &mut Program, block: &mut Block, x: &Array, sink: RowSink) {
        block.comment(HOW_IT_WORKS);
        let outcomes = self.outcomes.fill(program, block, x);
        block.each("tree", self.tests.length(), |block, tree| {
            let (tests, leaves) = (self.tests.row(tree), self.leaves.row(tree));
            let bits =
                (0..tests.length()).rev().map(|k| outcomes.at(tests.at(k)).cast(Type::Index));
            let number = bits.reduce(|high, bit| block.bind("number", high) * 2 + bit);
            let number = block.bind("number", number.expect("a number has a bit"));
            sink(block, tree, leaves.at(number.below(leaves.length())).cast(self.ty));
        });
    }
}
