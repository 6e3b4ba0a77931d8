//! Boosting. The tables are tiny, since vector code is slow without optimisation.

mod brute_force;
mod features;
mod objectives;
mod scikit_learn;
mod selection;

use treeforge_trainer::Trainer;

use crate::support::plain;

/// Exactly this many rounds.
fn rounds(rounds: usize) -> Trainer {
    plain().boost(true).trees(rounds)
}

/// One round that fits as closely as it can.
fn exact() -> Trainer {
    rounds(1).learning_rate(1.0).l2(0.0)
}

/// The default, with few and small trees.
fn chosen() -> Trainer {
    Trainer::new().boost(true).learning_rate(0.5).max_leaf_nodes(4).max_bins(16).folds(3).trees(30)
}

#[track_caller]
fn assert_near(actual: f64, expected: f64, tolerance: f64) {
    assert!(
        (actual - expected).abs() <= tolerance,
        "{actual} is not within {tolerance} of {expected}"
    );
}
