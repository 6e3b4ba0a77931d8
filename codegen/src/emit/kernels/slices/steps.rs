//! The second stage by [steps](crate::choose::slices::steps): from the slices that splits
//! read to the planes of leaf numbers.

use super::words::{Words, bounded, fields, goes_right, packed, test_slices};
use crate::choose::slices::{Slices, steps};
use crate::ir::{Array, Block, Expr, Program, Statement};
use crate::lower::forest::Forest;
use crate::types::Type;

const HOW_IT_WORKS: &str = "\
Each split takes one step. The rows whose leaf is in its right child or later are those
past its `end`, and those from its `first` leaf on that go right. The numbers of
neighbouring leaves differ in one bit, and these rows flip that plane of their numbers.";

/// The bits of a step's `first`, `end`, `middle`, `plane`, `high` and `low`.
const WIDTHS: [usize; 6] = [8, 8, 8, 8, 16, 16];

pub(super) struct Steps {
    table: Array,
    /// The first step of each group, and the end.
    starts: Array,
    is_direct: bool,
    planes: usize,
    /// A power of two, so that a mask keeps an index in bounds.
    slots: usize,
}

impl Steps {
    pub(super) fn new(program: &mut Program, forest: &Forest, plan: &Slices) -> Self {
        let (mut table, mut starts, mut slots) = (Vec::new(), vec![0], 0);
        for (group, test) in plan.tests_by_group(forest) {
            for step in steps::of_group(forest, group, plan.leaf_bits, test) {
                let steps::Step { first, end, middle, plane, test } = step;
                table.push(packed([first, end, middle, plane, test.high, test.low], WIDTHS));
                slots = slots.max(middle + 1);
            }
            starts.push(table.len() as u64);
        }
        Self {
            table: program.table("steps", Type::U64, &[], table),
            starts: program.index_table("step_starts", &[], starts),
            is_direct: plan.circuit.is_direct,
            planes: plan.group_trees * plan.leaf_bits,
            slots: slots.next_power_of_two(),
        }
    }

    /// Declares the slots.
    pub(super) fn scratch(&self, block: &mut Block, words: Words) -> Array {
        words.with_constants(block, "from", self.slots)
    }

    pub(super) fn run(
        &self,
        block: &mut Block,
        words: Words,
        group: &Expr,
        [slices, slots, planes]: [&Array; 3],
    ) {
        block.each("plane", self.planes, |block, at| {
            block.push(Statement::KeepLoop);
            words.fill(block, &planes.row(at), 0);
        });
        let [start, end] =
            [group.clone(), group + 1].map(|at| self.starts.at(at).cast(Type::Index));
        let last = block.bind("last", end);
        block.comment(HOW_IT_WORKS);
        block.count("k", start, last, |block, k| {
            let step = block.bind("step", self.table.at(k));
            let [first, end, middle, plane, high, low] = fields(&step, WIDTHS);
            let [first, end, middle] = [("first", first), ("end", end), ("middle", middle)]
                .map(|(name, slot)| slots.row(bounded(block, name, slot, slots.length())));
            let plane = planes.row(bounded(block, "plane", plane, planes.length()));
            let test = test_slices(block, slices, high, (!self.is_direct).then_some(low));
            let later =
                words.combine(block, "later", &[vec![first, end], test].concat(), |parts| {
                    &parts[1] | (&parts[0] & goes_right(&parts[2..]))
                });
            let flipped = words.parts(&plane).zip(&later).map(|(part, later)| part ^ later);
            let flipped: Vec<_> = flipped.map(|part| block.bind("flipped", part)).collect();
            words.store(block, &middle, later);
            words.store(block, &plane, flipped);
        });
    }
}
