//! How many steps lanes take blindly before they start to check whether all are at a leaf.
//!
//! Few rows reach the deepest leaves of a lopsided tree, so it pays to stop early, although the
//! check is a branch that is sometimes mispredicted.

use super::LANES;
use crate::forest::{Forest, Tree};

/// Cycles for one lane's step among many, and for the step of a lane that walks alone.
const STEP: f64 = 1.6;
const STEP_ALONE: f64 = 5.5;
/// Cycles lost when the check is mispredicted, which it learns only after the last step.
const STRAGGLE: f64 = 64.0;

pub(super) struct Schedule {
    /// For one row: each run of trees.
    pub(super) runs: Vec<Stint>,
    /// For [`LANES`] rows: each tree.
    pub(super) trees: Vec<Stint>,
}

#[derive(Clone, Copy)]
pub(super) struct Stint {
    pub(super) blind_steps: usize,
    /// Whether a lane can need more steps than that.
    pub(super) may_straggle: bool,
    /// The expected number of steps, added up over the lanes.
    pub(super) steps: f64,
    pub(super) cycles: f64,
}

impl Schedule {
    pub(super) fn new(forest: &Forest, trees_per_run: usize) -> Self {
        let arrivals: Vec<_> = forest.trees.iter().map(arrivals).collect();
        let stint = |trees: &[Vec<f64>], copies: usize| {
            let depth = trees.iter().map(Vec::len).max().unwrap_or(0);
            let arrived = |steps| {
                trees.iter().map(move |tree| tree.get(steps).map_or(1.0, |share: &f64| *share))
            };
            // Multiplication alone, so that every platform makes the same choice.
            let all = |steps| (0..copies).flat_map(|_| arrived(steps)).product();
            best_stint(&(0..depth).map(all).collect::<Vec<f64>>(), trees.len() * copies)
        };
        Self {
            runs: arrivals.chunks(trees_per_run).map(|run| stint(run, 1)).collect(),
            trees: arrivals.chunks(1).map(|tree| stint(tree, LANES)).collect(),
        }
    }
}

/// The share of rows that are at a leaf after each number of steps.
fn arrivals(tree: &Tree) -> Vec<f64> {
    let mut shares = vec![0.0; tree.depth() + 1];
    tree.leaves().for_each(|leaf| shares[leaf.depth] += leaf.share);
    (1..shares.len()).for_each(|steps| shares[steps] += shares[steps - 1]);
    shares
}

/// `all_arrived` is the chance that every lane is at a leaf, after each number of steps.
fn best_stint(all_arrived: &[f64], lanes: usize) -> Stint {
    let step = STEP_ALONE.max(STEP * lanes as f64);
    let check = 0.3 * lanes as f64 + 1.0;
    let depth = (all_arrived.len() - 1).max(1);
    let stint = |blind_steps: usize, checked_steps: f64, straggling: Option<f64>| {
        let steps = blind_steps as f64 + checked_steps;
        let checks =
            straggling.map_or(0.0, |chance| check * (1.0 + checked_steps) + chance * STRAGGLE);
        Stint {
            blind_steps,
            may_straggle: straggling.is_some(),
            steps: steps * lanes as f64,
            cycles: steps * step + checks,
        }
    };

    let mut best = stint(depth, 0.0, None);
    let mut checked_steps = 0.0;
    for blind_steps in (1..depth).rev() {
        let straggling = (1.0 - all_arrived[blind_steps]).max(0.0);
        checked_steps += straggling;
        let candidate = stint(blind_steps, checked_steps, Some(straggling));
        if candidate.cycles < best.cycles {
            best = candidate;
        }
    }
    best
}
