//! The pass that drops each test whose outcome its ancestors have already decided.

use treeforge_model::Side;

use super::{Column, Split, Test, Tree, View};
use crate::layout::Inputs;

/// What a column can still be.
#[derive(Clone, Copy)]
enum Possible {
    Anything,
    /// A number from `low` to `high` (none, if `low` is greater), or perhaps missing.
    Numbers {
        low: f64,
        high: f64,
        missing: bool,
    },
    /// A bit for each category index.
    Categories(u128),
    Nothing,
}

enum Task {
    Visit(usize),
    Assume(usize, Possible),
}

pub(super) struct Decider {
    /// For each view of each feature. All are `Anything` between trees.
    possible: Vec<Possible>,
    inputs: Inputs,
}

const VIEWS: usize = 3;

impl Decider {
    pub(super) fn new(inputs: Inputs) -> Self {
        Self { possible: vec![Possible::Anything; inputs.features * VIEWS], inputs }
    }

    pub(super) fn drop_decided_tests(&mut self, tree: &mut Tree) {
        let mut tasks = vec![Task::Visit(0)];
        while let Some(task) = tasks.pop() {
            match task {
                Task::Assume(column, possible) => self.possible[column] = possible,
                Task::Visit(at) => self.visit(tree, at, &mut tasks),
            }
        }
    }

    fn visit(&self, tree: &mut Tree, at: usize, tasks: &mut Vec<Task>) {
        let Some(split) = &tree.nodes[at].split else { return };
        let (column, [left, right]) = (position(split.column), split.children);
        let survivor = match self.divide(self.possible[column], split) {
            [_, Possible::Nothing] => left,
            [Possible::Nothing, _] => right,
            [on_left, on_right] => {
                tasks.push(Task::Assume(column, self.possible[column]));
                tasks.push(Task::Visit(right));
                tasks.push(Task::Assume(column, on_right));
                tasks.push(Task::Visit(left));
                tasks.push(Task::Assume(column, on_left));
                return;
            }
        };
        tree.nodes[at].split = tree.nodes[survivor].split.take();
        tree.nodes[at].payload = tree.nodes[survivor].payload;
        tasks.push(Task::Visit(at));
    }

    /// What remains possible on the left and on the right.
    fn divide(&self, possible: Possible, split: &Split) -> [Possible; 2] {
        match &split.test {
            &Test::AtMost { threshold, missing: route } => {
                let (low, high, missing) = match possible {
                    Possible::Numbers { low, high, missing } => (low, high, missing),
                    _ => (f64::NEG_INFINITY, f64::INFINITY, true),
                };
                let (above, top) = if high > threshold {
                    (low.max(self.inputs.next_up(threshold)), high)
                } else {
                    (f64::INFINITY, f64::NEG_INFINITY)
                };
                [
                    numbers(low, high.min(threshold), missing && route == Side::Left),
                    numbers(above, top, missing && route == Side::Right),
                ]
            }
            Test::OneOf(set) => {
                let indexes = split.column.categories().map_or(0, |column| column.n_indexes());
                if indexes > u128::BITS as usize {
                    return [Possible::Anything; 2];
                }
                let before = match possible {
                    Possible::Categories(bits) => bits,
                    _ => u128::MAX >> (u128::BITS as usize - indexes),
                };
                let members = set.iter().fold(0, |bits, index| bits | 1 << index);
                [before & members, before & !members].map(|bits| {
                    if bits == 0 { Possible::Nothing } else { Possible::Categories(bits) }
                })
            }
        }
    }
}

fn numbers(low: f64, high: f64, missing: bool) -> Possible {
    if low <= high || missing {
        Possible::Numbers { low, high, missing }
    } else {
        Possible::Nothing
    }
}

fn position(column: Column) -> usize {
    let view = match column.view {
        View::Number => 0,
        View::Nonzero => 1,
        View::Category(_) => 2,
    };
    column.feature * VIEWS + view
}
