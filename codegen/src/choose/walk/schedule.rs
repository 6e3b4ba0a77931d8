//! How many steps walkers take blindly before they start to check whether all are at a leaf.
//!
//! Few rows reach the deepest leaves of a lopsided tree, so it pays to stop early, although the
//! check is a branch that is sometimes mispredicted.

use crate::choose::cost::walk::{CHECK, CHECK_PER_WALKER, STEP, STEP_PER_WALKER, STRAGGLE};
use crate::lower::forest::{Forest, Tree};

pub(crate) struct Schedule {
    /// How many are interleaved.
    pub(crate) walkers: usize,
    pub(crate) descents: Vec<Descent>,
    /// For each row.
    pub(super) cycles: f64,
}

/// How some interleaved walkers go from their roots to their leaves.
#[derive(Clone, Copy)]
pub(crate) struct Descent {
    pub(crate) blind_steps: usize,
    /// Whether a walker can need more steps than that.
    pub(crate) may_straggle: bool,
    /// The expected number of steps, added up over the walkers.
    pub(crate) steps: f64,
    pub(crate) cycles: f64,
}

impl Schedule {
    /// For one row, with a descent for each run of trees. A step costs `extra` beyond the plainest.
    pub(super) fn for_runs(forest: &Forest, walkers: usize, extra: f64) -> Self {
        Self::new(forest, walkers, 1, extra)
    }

    /// For a group of rows, with a descent for each tree.
    pub(super) fn for_trees(forest: &Forest, walkers: usize, extra: f64) -> Self {
        Self::new(forest, 1, walkers, extra)
    }

    fn new(forest: &Forest, trees: usize, rows: usize, extra: f64) -> Self {
        let descent = |trees: &[Tree]| {
            let trees: Vec<_> = trees.iter().map(arrivals).collect();
            let depth = trees.iter().map(Vec::len).max().unwrap_or(0);
            let arrived = |steps| {
                trees.iter().map(move |tree| tree.get(steps).map_or(1.0, |share: &f64| *share))
            };
            // Multiplication alone, so that every platform makes the same choice.
            let all = |steps| (0..rows).flat_map(|_| arrived(steps)).product();
            best_descent(&(0..depth).map(all).collect::<Vec<f64>>(), trees.len() * rows)
        };
        let descents: Vec<_> = forest.trees.chunks(trees).map(descent).collect();
        let cycles: f64 = descents.iter().map(|each| each.cycles + each.steps * extra).sum();
        Self { walkers: trees * rows, descents, cycles: cycles / rows as f64 }
    }
}

/// The share of rows that are at a leaf after each number of steps.
fn arrivals(tree: &Tree) -> Vec<f64> {
    let mut shares = vec![0.0; tree.depth() + 1];
    tree.leaves().for_each(|leaf| shares[leaf.depth] += leaf.share);
    (1..shares.len()).for_each(|steps| shares[steps] += shares[steps - 1]);
    shares
}

/// `all_arrived` is the chance that every walker is at a leaf, after each number of steps.
fn best_descent(all_arrived: &[f64], walkers: usize) -> Descent {
    let step = STEP + STEP_PER_WALKER * walkers as f64;
    let check = CHECK_PER_WALKER * walkers as f64 + CHECK;
    let depth = (all_arrived.len() - 1).max(1);
    let descent = |blind_steps: usize, checked_steps: f64, straggling: Option<f64>| {
        let steps = blind_steps as f64 + checked_steps;
        let checks =
            straggling.map_or(0.0, |chance| check * (1.0 + checked_steps) + chance * STRAGGLE);
        Descent {
            blind_steps,
            may_straggle: straggling.is_some(),
            steps: steps * walkers as f64,
            cycles: steps * step + checks,
        }
    };

    let mut best = descent(depth, 0.0, None);
    let mut checked_steps = 0.0;
    for blind_steps in (1..depth).rev() {
        let straggling = (1.0 - all_arrived[blind_steps]).max(0.0);
        checked_steps += straggling;
        let candidate = descent(blind_steps, checked_steps, Some(straggling));
        if candidate.cycles < best.cycles {
            best = candidate;
        }
    }
    best
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn walkers_check_only_where_few_go_deep() {
        let balanced = best_descent(&[0.0, 0.0, 0.0, 1.0], 8);
        assert_eq!((balanced.blind_steps, balanced.may_straggle), (3, false));
        let lopsided = best_descent(&[&[0.0; 2][..], &[0.99; 20], &[1.0]].concat(), 8);
        assert_eq!((lopsided.blind_steps, lopsided.may_straggle), (2, true));
    }
}
