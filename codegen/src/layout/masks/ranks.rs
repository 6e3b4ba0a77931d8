//! Ranks: a column's inputs, numbered so that inputs of one rank take the same side of every split.

use treeforge_model::Side;

use crate::forest::{Column, Split, Test};
use crate::ir::{Array, Block, Expr, Program, Type};
use crate::layout::Inputs;

/// A number's rank is the count of cuts below its key. A category's rank is its index.
pub(super) struct Ranks {
    inputs: Inputs,
    column: Column,
    cuts: Vec<u64>,
}

impl Ranks {
    pub(super) fn new<'a>(
        inputs: Inputs,
        column: Column,
        splits: impl Iterator<Item = &'a Split>,
    ) -> Self {
        let mut cuts = Vec::new();
        for split in splits {
            if let Test::AtMost { threshold, missing } = split.test {
                cuts.push(inputs.key_of(threshold, Side::Right));
                if missing == Side::Left {
                    // This gives missing values the last rank to themselves.
                    cuts.push(inputs.key_of(f64::INFINITY, Side::Right));
                }
            }
        }
        cuts.sort_unstable();
        cuts.dedup();
        Self { inputs, column, cuts }
    }

    pub(super) fn count(&self) -> usize {
        self.column.categories().map_or(self.cuts.len() + 1, |categories| categories.n_indexes())
    }

    pub(super) fn search_steps(&self) -> usize {
        (self.cuts.len() + 1).next_power_of_two().ilog2() as usize
    }

    /// The ascending ranks at which a split changes sides, given that it starts on the right.
    pub(super) fn changes(&self, split: &Split) -> Vec<usize> {
        match &split.test {
            &Test::AtMost { threshold, missing } => {
                let cut = self.inputs.key_of(threshold, Side::Right);
                let mut changes = vec![0, self.cuts.partition_point(|other| *other <= cut)];
                changes.extend((missing == Side::Left).then_some(self.cuts.len()));
                changes
            }
            Test::OneOf(members) => {
                members.iter().flat_map(|&index| [index as usize, index as usize + 1]).collect()
            }
        }
    }

    /// The cuts as a complete binary search tree, in which node `n` has children `2n` and `2n + 1`.
    pub(super) fn search_table(&self, program: &mut Program) -> Option<Array> {
        let (ty, steps) = (self.inputs.key_type(), self.search_steps());
        let cut = |node: usize| {
            let level = node.checked_ilog2()? as usize;
            let position = ((2 * (node - (1 << level)) + 1) << (steps - 1 - level)) - 1;
            self.cuts.get(position).copied()
        };
        let cuts = (0..1 << steps).map(|node| cut(node).unwrap_or(ty.ones()));
        (steps > 0).then(|| program.table("cuts", ty, &[], cuts.collect()))
    }
}

/// Code that finds a row's rank in each column. The searches are interleaved, so that they overlap.
pub(super) fn find(
    program: &mut Program,
    block: &mut Block,
    x: &Array,
    columns: &[(Ranks, Option<Array>)],
) -> Vec<Expr> {
    let mut searches = Vec::new();
    let mut found = Vec::new();
    for (ranks, table) in columns {
        let value = ranks.inputs.read(program, x, ranks.column);
        found.push(match table {
            None => value.cast(Type::Index),
            Some(table) => {
                let key = block.bind("key", ranks.inputs.key(program).call([value]));
                let node = block.variable("node", Expr::index(1));
                searches.push((ranks.search_steps(), table, key, node.clone()));
                node - table.length()
            }
        });
    }
    for step in 0..searches.iter().map(|(steps, ..)| *steps).max().unwrap_or(0) {
        for (_, table, key, node) in searches.iter().filter(|(steps, ..)| step < *steps) {
            block.set(node, node * 2 + key.gt(table.at(node)).cast(Type::Index));
        }
    }
    found
}
