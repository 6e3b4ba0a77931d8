//! Drawing each node's value towards those of its ancestors, which rest on more rows.
//!
//! In hierarchical shrinkage (Agarwal et al., 2022), each step from a parent's value to its child's
//! is multiplied by a factor below 1. The factors fall along a path, so a node's value is a
//! weighted mean of the plain values above it: shares stay shares, and counts stay positive.

mod held_out;
mod sparse;

use treeforge_model::{Tree, TreeBuilder};

use crate::Error;
use crate::problem::Problem;
pub(crate) use held_out::{HeldOutPath, Output};

/// How strongly values are shrunk, in rows.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Shrinkage {
    /// Tempers the splits of small nodes.
    pub(crate) parent: f64,
    /// Tempers a small child, such as an outlier that is split off a large node. It does softly
    /// what a least leaf size does, and so needs no other tree to be grown.
    pub(crate) child: f64,
}

impl Shrinkage {
    pub(crate) fn of_parent(parent: f64) -> Self {
        Self { parent, child: 0.0 }
    }

    /// `1 / (1 + parent / parent_rows + child / child_rows)`.
    #[inline]
    pub(crate) fn factor(self, parent_rows: f64, child_rows: f64) -> f64 {
        parent_rows / (parent_rows + self.parent + self.child * (parent_rows / child_rows))
    }
}

/// All that is done to a grown tree's values. Rows, weights and impurities stay as they were
/// measured, so the pruning path does too.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Smoothing {
    pub(crate) shrinkage: Shrinkage,
    /// The probability that is spread evenly over each target's classes, so that none has zero.
    pub(crate) floor: f64,
    /// If set, a node takes on only this many of its ancestors' classes, and the floor is left to
    /// the model's base scores. The model's size then does not grow with the number of classes.
    pub(crate) most_inherited: Option<usize>,
}

impl Smoothing {
    /// Hierarchical shrinkage alone, as the `shrinkage` option gives it.
    pub(crate) fn fixed(strength: f64) -> Self {
        Self { shrinkage: Shrinkage::of_parent(strength), ..Self::default() }
    }

    /// The usual floor: the share that one more row would have.
    pub(crate) fn usual_floor(problem: &Problem) -> f64 {
        if problem.data.is_classification() { 1.0 / (problem.n_rows() + 1) as f64 } else { 0.0 }
    }

    /// Raises the floor by the probability that `most_inherited` drops from the leaves of `tree`.
    pub(crate) fn making_up_for(self, problem: &Problem, tree: &Tree) -> Self {
        let dropped = self.most_inherited.map_or(0.0, |_| sparse::dropped(self, problem, tree));
        Self { floor: self.floor + (1.0 - self.floor) * dropped, ..self }
    }

    /// What must be added to each of a smoothed tree's outputs.
    pub(crate) fn base_scores(self, problem: &Problem) -> Vec<f64> {
        floors(problem.data.widths(), if self.most_inherited.is_some() { self.floor } else { 0.0 })
    }

    pub(crate) fn apply(self, problem: &Problem, tree: Tree) -> Result<Tree, Error> {
        if self.shrinkage == Shrinkage::default() && self.floor == 0.0 {
            return Ok(tree);
        } else if self.most_inherited.is_some() {
            return sparse::apply(self, problem, &tree);
        }
        let (width, floors) = (tree.scores().len(), floors(problem.data.widths(), self.floor));
        let mut builder = TreeBuilder::new(tree.scores());
        // The plain and the shrunk value of the last node at each depth.
        let mut path = vec![[0.0; 2]; (tree.depth() + 1) * width];
        for (node, depth, factor) in steps(&tree, self.shrinkage) {
            let (above, level) = path[..(depth + 1) * width].split_at_mut(depth * width);
            level.fill([0.0; 2]);
            tree.entries(node).for_each(|(position, entry)| level[position] = [entry; 2]);
            for ([plain, shrunk], [from, start]) in
                level.iter_mut().zip(&above[above.len().saturating_sub(width)..])
            {
                *shrunk = start + (*plain - from) * factor;
            }
            let floored =
                |(&[_, shrunk], floor): (&[f64; 2], &f64)| shrunk * (1.0 - self.floor) + floor;
            builder.push_entries(
                tree.nodes()[node].clone(),
                level.iter().zip(&floors).map(floored).enumerate(),
            );
        }
        builder.finish()
    }
}

/// Each output's part of a floor, given each target's number of outputs.
pub(crate) fn floors(widths: impl Iterator<Item = usize>, floor: f64) -> Vec<f64> {
    widths.flat_map(|width| std::iter::repeat_n(floor / width as f64, width)).collect()
}

/// The nodes in preorder, each with its depth and the factor on the step to it.
fn steps(tree: &Tree, shrinkage: Shrinkage) -> impl Iterator<Item = (usize, usize, f64)> {
    let mut pending = vec![(0, 0, 1.0)];
    let rows = |node: usize| tree.nodes()[node].rows as f64;
    std::iter::from_fn(move || {
        let step @ (node, depth, _) = pending.pop()?;
        let children = tree.children(node).into_iter().flatten().rev();
        pending.extend(
            children.map(|child| (child, depth + 1, shrinkage.factor(rows(node), rows(child)))),
        );
        Some(step)
    })
}
