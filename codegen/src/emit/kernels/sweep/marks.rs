//! The code that [marks](crate::choose::sweep::marks) the sets that hold a row's categories.

use crate::choose::sweep::Sweep;
use crate::choose::sweep::marks::Marks;
use crate::ir::{Array, Block, Expr, Program, Shape};
use crate::lower::forest::Forest;
use crate::types::Type;

const HOW_IT_WORKS: &str = "\
Each category lists the sets that hold it, by the gaps between their numbers. Before a run
of trees, the row's categories mark those sets among the keys.";

pub(super) struct MarksCode<'a> {
    plan: &'a Sweep,
    marks: &'a Marks,
    /// For each column, the position in `starts` of its first index.
    first_indexes: Vec<u64>,
    starts: Array,
    lists: Array,
    first_sets: Array,
}

impl<'a> MarksCode<'a> {
    pub(super) fn new(
        program: &mut Program,
        forest: &Forest,
        plan: &'a Sweep,
        marks: &'a Marks,
    ) -> Self {
        let (by_column, lists) = marks.lists(forest);
        let (mut first_indexes, mut starts) = (Vec::new(), Vec::new());
        for column in by_column {
            first_indexes.push(starts.len() as u64);
            starts.extend(column.into_iter().map(|start| start as u64));
        }
        let first_sets = marks.first_sets.iter().map(|set| *set as u64).collect();
        Self {
            plan,
            marks,
            first_indexes,
            starts: program.index_table("list_starts", &[], starts),
            lists: program.index_table("set_lists", &[], lists),
            first_sets: program.index_table("first_sets", &[], first_sets),
        }
    }

    /// Gives a cursor for each column, at the start of the list for the row's category: a position
    /// among the lists, and the set there.
    pub(super) fn open(&self, program: &mut Program, block: &mut Block, x: &Array) -> Array {
        block.comment(HOW_IT_WORKS);
        let (inputs, columns) = (self.plan.keys.inputs, &self.marks.columns);
        let cursors = block.buffer("cursors", Shape::array(Type::Index, &[columns.len(), 2]));
        let mut first = 0;
        for group in columns.chunk_by(|a, b| a.view.kind() == b.view.kind()) {
            let rules: Vec<_> = group.iter().filter_map(|column| column.categories()).collect();
            let features = program.lookup("used", group.iter().map(|c| c.feature as u64).collect());
            let codes = rules.iter().map(|rule| rule.codes.into()).collect();
            let codes = program.typed_lookup("codes", Type::U32, codes);
            let first_indexes = self.first_indexes[first..][..group.len()].to_vec();
            let first_indexes = program.lookup("first_indexes", first_indexes);
            block.each("k", group.len(), |block, k| {
                let number = inputs.number(x, features.at(k));
                let index = inputs.category(program, &number, rules[0], codes.at(k));
                let start = self.starts.at(first_indexes.at(k) + index.cast(Type::Index));
                let (start, cursor) = (block.bind("start", start), cursors.row(k + first));
                block.set(&cursor.at(0), start.cast(Type::Index));
                block.set(&cursor.at(1), self.lists.at(start).cast(Type::Index));
            });
            first += group.len();
        }
        cursors
    }

    /// Sets the keys of a run's sets, and moves the cursors past them.
    pub(super) fn mark(&self, block: &mut Block, cursors: &Array, run: &Expr, keys: &Array) {
        let first_slot = 1 + self.plan.keys.slots.len();
        block
            .count("slot", first_slot, self.plan.slots, |block, slot| block.set(&keys.at(slot), 0));
        let [first, end] = [("first_set", run.clone()), ("end", run + 1)]
            .map(|(name, run)| block.bind(name, self.first_sets.at(run).cast(Type::Index)));
        block.each("k", cursors.length(), |block, k| {
            let cursor = block.variable("cursor", cursors.row(k).at(0));
            let set = block.variable("set", cursors.row(k).at(1));
            block.repeat_while(set.lt(&end), |block| {
                let slot = &set - &first + first_slot;
                block.set(&keys.at(slot), 1_usize << self.plan.fields.slot_bits);
                block.add_to(&cursor, 1);
                block.add_to(&set, self.lists.at(&cursor).cast(Type::Index));
            });
            if self.plan.runs.len() > 1 {
                block.set(&cursors.row(k).at(0), cursor);
                block.set(&cursors.row(k).at(1), set);
            }
        });
    }
}
