//! The second stage for [symmetric trees](crate::choose::symmetric::leaves), whose tests' slices
//! are the planes of their leaves' numbers.

use std::iter;

use super::words::test_slices;
use crate::choose::slices::Slices;
use crate::choose::slices::circuit::Test;
use crate::choose::symmetric::leaves;
use crate::ir::{Array, Block, Expr, Program};
use crate::lower::forest::Forest;
use crate::types::Type;

const HOW_IT_WORKS: &str = "\
The trees are symmetric, so the rows that go right at each of a tree's tests are a plane of
its leaves' numbers.";

pub(super) struct SymmetricPlanes {
    /// For each tree and bit, its test's `high`, and unless that is direct, its `low`.
    tests: Array,
}

impl SymmetricPlanes {
    pub(super) fn new(program: &mut Program, forest: &Forest, plan: &Slices) -> Self {
        let (mut slices, fields) = (Vec::new(), if plan.circuit.is_direct { 1 } else { 2 });
        for (group, test) in plan.tests_by_group(forest) {
            let padded = |tree: &usize| {
                let own = leaves::tests(&forest.trees[*tree]).map(&test);
                own.chain(iter::repeat(Test::default())).take(plan.leaf_bits)
            };
            for test in group.iter().flat_map(padded) {
                slices.extend(&[test.high as u64, test.low as u64][..fields]);
            }
        }
        Self { tests: program.index_table("tree_tests", &[plan.leaf_bits, fields], slices) }
    }

    /// For each bit of a tree's numbers, the slices that its test reads. Trees are in the order of
    /// the groups.
    pub(super) fn of_tree(
        &self,
        block: &mut Block,
        tree: &Expr,
        slices: &Array,
    ) -> Vec<Vec<Array>> {
        block.comment(HOW_IT_WORKS);
        let tests = self.tests.row(tree);
        let read = |bit: usize| {
            let test = tests.row(bit);
            let field = |at: usize| test.at(at).cast(Type::Index);
            test_slices(block, slices, field(0), (test.length() > 1).then(|| field(1)))
        };
        (0..tests.length()).map(read).collect()
    }
}
