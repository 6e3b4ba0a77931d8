//! Boosted trees that are trained for their size.
//!
//! The booster's own parts grow each tree. What differs is what they may spend:
//!
//! | Part | Saves |
//! |---|---|
//! | `palette` | Bits of each split: all trees share a few tests, and a split holds only a number |
//! | `rounding` | Bits of each leaf: values are small integers times a power of two |
//! | `run` | Splits: each pays a price, and trees are grown again on what the others leave |

mod choose_tests;
mod output_loss;
mod palette;
mod rounding;
mod run;
mod tree;

pub(crate) use palette::{FullBins, Palette};
pub(crate) use run::{Recipe, Run};
