//! Estimates of the cycles that a layout takes, from the trees' shape and their rows' spread.
//!
//! The constants were fitted to the prediction benchmark. Only their ratios matter.

use crate::forest::Forest;

/// Cycles for each row.
#[derive(Debug, Clone, Copy)]
pub(super) struct Cost {
    pub(super) row: f64,
    pub(super) batch: f64,
}

/// How much slower code runs when it reads at random from tables of this size.
pub(super) fn cache_factor(bytes: usize) -> f64 {
    let doublings = |beyond: f64| (bytes as f64 / beyond).log2().max(0.0);
    1.0 + 0.05 * doublings(32_768.0) + 0.3 * doublings(524_288.0)
}

pub(super) fn of_if_else(forest: &Forest) -> f64 {
    const CALL: f64 = 4.0;
    const TEST: f64 = 1.5;
    const MISPREDICTION: f64 = 28.0;
    let mut cycles = CALL * forest.trees.len() as f64;
    for tree in &forest.trees {
        for split in tree.splits() {
            let [left, right] = split.children.map(|child| tree.nodes[child].share);
            cycles += TEST * (left + right) + MISPREDICTION * left.min(right);
        }
    }
    cycles
}
