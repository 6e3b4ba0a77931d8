//! The reported score at each candidate size, where another loss chooses among them.

use rayon::prelude::*;
use treeforge_model::{ScoreStep, Tree};

use super::{Choice, CrossValidation, FoldTree};
use crate::Error;
use crate::cart::Penalties;
use crate::problem::Problem;
use crate::record::short;

/// The curve ends at this many times the chosen leaves, or at [`FEW_LEAVES`] if that is more. Going
/// on to the full trees would take a smoothed copy of each.
const REACH: usize = 4;
const FEW_LEAVES: usize = 256;

impl CrossValidation<'_> {
    /// Each target's held-out RMSE or share of wrong classes, by size, at the chosen shrinkage.
    pub(crate) fn score_curve(&self, choice: Choice) -> Result<Vec<ScoreStep>, Error> {
        let data = self.grower.problem.data;
        let most_leaves = FEW_LEAVES.max(REACH * self.sizes[choice.size].leaves);
        let first = self.sizes.partition_point(|size| size.leaves > most_leaves);
        let folds = self.folds.par_iter().map(|fold| self.changes(fold, choice, first));
        let folds = folds.collect::<Result<Vec<_>, Error>>()?;
        let rows = self.folds.iter().flat_map(|fold| &fold.held_out);
        let weight: f64 = rows.map(|&row| data.weight(row as usize)).sum();

        let mut sums = vec![0.0; data.targets().len()];
        let step = |size: usize| {
            let errors = sums.iter_mut().enumerate().map(|(target, sum)| {
                *sum += folds.iter().map(|changes| changes[target][size - first]).sum::<f64>();
                let mean = (*sum / weight).max(0.0);
                short(if data.is_classification() { mean } else { mean.sqrt() })
            });
            ScoreStep { size: self.sizes[size].leaves, errors: errors.collect() }
        };
        Ok((first..self.sizes.len()).map(step).collect())
    }

    /// For each target, how a fold's summed error changes from size to size, from the `first` on.
    fn changes(
        &self,
        fold: &FoldTree,
        choice: Choice,
        first: usize,
    ) -> Result<Vec<Vec<f64>>, Error> {
        let (problem, alphas) = (self.grower.problem, &self.alphas[first..]);
        let largest = fold.penalties.prune(&fold.tree, alphas[0]);
        let (tree, _) = self.smoothed(largest, choice.shrinkage)?;
        let penalties = Penalties::of(&tree);
        let mut changes = vec![vec![0.0; alphas.len() + 1]; problem.data.targets().len()];
        let mut ends = vec![alphas.len()];
        self.grower.router().walk(&tree, &mut fold.held_out.clone(), |node, depth, rows| {
            // The node is a leaf from the size at `start` until its parent is one.
            let end = ends[depth];
            let start = alphas[..end].partition_point(|&alpha| alpha < penalties.of_node(node));
            if start < end {
                for (changes, error) in changes.iter_mut().zip(errors(problem, &tree, node, rows)) {
                    changes[start] += error;
                    changes[end] -= error;
                }
            }
            ends.truncate(depth + 1);
            ends.push(start);
            start > 0
        });
        Ok(changes)
    }
}

/// For each target, the weighted squared errors or wrong classes of rows that end at a node.
fn errors(problem: &Problem, tree: &Tree, node: usize, rows: &[u32]) -> impl Iterator<Item = f64> {
    let data = problem.data;
    data.targets().iter().zip(data.score_ranges()).map(move |(target, scores)| {
        let own = tree.entries(node).filter(|(position, _)| scores.contains(position));
        let value = |at| own.clone().find(|entry| entry.0 == at).map_or(0.0, |entry| entry.1);
        let predicted = match problem.options.threshold {
            _ if !data.is_classification() => value(scores.start),
            Some(threshold) => f64::from(value(scores.start + 1) >= threshold),
            None => {
                let likeliest = own.clone().min_by(|a, b| b.1.total_cmp(&a.1));
                likeliest.map_or(0, |(position, _)| position - scores.start) as f64
            }
        };
        let error = |row: usize| match data.is_classification() {
            true => f64::from(target.get(row) != predicted),
            false => (target.get(row) - predicted).powi(2),
        };
        rows.iter().map(|&row| data.weight(row as usize) * error(row as usize)).sum()
    })
}
