//! Columns that change when another column, their *guard*, is NaN.
//!
//! No split of one raw column can say that. So each tree that tests such a column gets a new root,
//! which asks about the guard, and a copy of itself for the rows in which that is NaN.

use std::rc::Rc;

use super::column::apply;
use super::{Budget, Column, Step, Unfolded, Value};
use crate::{Error, Feature, Node, Side, Split, Tree, TreeBuilder, ensure};

impl Column {
    /// Gives `to` for `from`, in the rows for which `guard` is NaN.
    pub(in crate::import) fn guarded(
        self,
        guard: &Self,
        [from, to]: [f64; 2],
    ) -> Result<Self, Error> {
        // Arithmetic gives NaN only from an infinity, so the extremes show whether it can.
        let extremes = [f64::NEG_INFINITY, f64::INFINITY, f64::NAN];
        let extremes = extremes.map(|x| apply(&guard.steps, x.into()));
        if !extremes.contains(&Value::NAN) && !guard.results().contains(&Value::NAN) {
            return Ok(self);
        }
        ensure!(guard.guard().is_none(), Unsupported, "it depends on a chain of other columns");
        Ok(self.then(Step::Guarded(Rc::new(guard.clone()), [from, to])))
    }

    fn guard(&self) -> Option<Rc<Self>> {
        self.steps.iter().find_map(|step| match step {
            Step::Guarded(guard, _) => Some(guard.clone()),
            _ => None,
        })
    }

    /// The column in the rows for which this guard is NaN, or in the others.
    fn given(&self, guard: &Self, is_nan: bool) -> Self {
        let steps = self.steps.iter().filter_map(|step| match step {
            Step::Guarded(own, [from, to]) if **own == *guard => {
                is_nan.then(|| Step::Replace((*from).into(), (*to).into()))
            }
            _ => Some(step.clone()),
        });
        Self { source: self.source, steps: steps.collect() }
    }
}

impl Unfolded {
    /// The same model, in which every column comes from one raw column alone.
    pub(in crate::import) fn without_guards(mut self, budget: &mut Budget) -> Result<Self, Error> {
        while let Some(guard) = self.columns.iter().find_map(Column::guard) {
            budget.spend(self.size())?;
            let mut copies = Vec::new();
            for at in 0..self.columns.len() {
                let [usual, copy] =
                    [false, true].map(|is_nan| self.columns[at].given(&guard, is_nan));
                copies.push(match usual == copy {
                    true => at,
                    false => self.add_column(copy, self.parts.features[at].clone()),
                });
                self.columns[at] = usual;
            }
            let asked = self.add_column(Column::clone(&guard), Feature::numeric(""));
            for tree in &mut self.parts.trees {
                let mut splits = tree.nodes().iter().flat_map(|node| &node.split);
                if splits.any(|split| copies[split.feature] != split.feature) {
                    *tree = doubled(tree, asked, &copies)?;
                }
            }
        }
        Ok(self)
    }

    fn add_column(&mut self, column: Column, feature: Feature) -> usize {
        self.columns.push(column);
        self.parts.features.push(feature);
        self.columns.len() - 1
    }
}

/// The tree where the guard is a number, and else the tree over the `copies` of its columns.
fn doubled(tree: &Tree, guard: usize, copies: &[usize]) -> Result<Tree, Error> {
    let mut builder = TreeBuilder::new(tree.scores());
    let root = Node::split(Split::at_most(guard, f64::INFINITY, Side::Right));
    builder.push_entries(root, tree.entries(0));
    for is_copy in [false, true] {
        for (at, mut node) in tree.nodes().iter().cloned().enumerate() {
            if let Some(split) = node.split.as_mut().filter(|_| is_copy) {
                split.feature = copies[split.feature];
            }
            // The copy has no weight, so that it leaves the explanations of usual rows as they were.
            if at == 0 {
                node.weight = f64::from(!is_copy);
            }
            builder.push_entries(node, tree.entries(at));
        }
    }
    builder.finish()
}
