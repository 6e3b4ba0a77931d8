//! The pass that drops each test whose outcome its ancestors have already decided.

use treeforge_model::Side;

use crate::lower::forest::{Column, Split, Test, Tree, View};
use crate::lower::inputs::Inputs;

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

/// What the splits above a node say of each column.
pub(super) struct PathConstraints {
    /// For each view of each feature. All are `Anything` between trees.
    possible: Vec<Possible>,
    inputs: Inputs,
}

const VIEWS: usize = 3;

impl PathConstraints {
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lower::samples::{INPUTS, after};

    fn simplified(outline: &str) -> String {
        after(|tree| PathConstraints::new(INPUTS).drop_decided_tests(tree), outline)
    }

    #[test]
    fn a_threshold_beyond_an_ancestors_is_dropped() {
        assert_eq!(simplified("x0<=2 x0<=3 1 2 3"), "x0<=2 1 3");
        assert_eq!(simplified("x0<=2 1 x1<=9 x0<=2 2 3 4"), "x0<=2 1 x1<=9 3 4");
    }

    #[test]
    fn a_test_stays_while_missing_values_can_take_its_other_side() {
        assert_eq!(simplified("x0<=2? x0<=3 1 2 3"), "x0<=2? x0<=3 1 2 3");
        assert_eq!(simplified("x0<=2? x0<=3? 1 2 3"), "x0<=2? 1 3");
    }

    #[test]
    fn a_constraint_ends_with_its_subtree() {
        let unchanged = "x1<=0 x0<=2 1 2 x0<=1 3 4";
        assert_eq!(simplified(unchanged), unchanged);
    }

    #[test]
    fn sets_are_compared_with_their_ancestors() {
        assert_eq!(simplified("x2=0,1 x2=0,1,3 1 2 x2=1 3 4"), "x2=0,1 1 4");
        assert_eq!(simplified("x2=0,1 x2=1,3 1 2 3"), "x2=0,1 x2=1,3 1 2 3");
    }
}
