//! The part that a column plays, and the numbers that it may then hold.

use treeforge_model::ensure;

use super::block::Block;
use super::shape::Shape;
use crate::Error;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    /// A feature, unless it is of no use as one.
    Candidate,
    /// A feature that was asked for.
    Feature,
    Target,
    Weight,
    Group,
}

impl Role {
    /// Refuses a block's numbers if one cannot play this role.
    pub(crate) fn check(
        self,
        shape: &Shape,
        block: &Block,
        column: usize,
        numbers: &[f64],
    ) -> Result<(), Error> {
        if !matches!(self, Self::Target | Self::Weight) {
            return Ok(());
        }
        let mut rows = block.rows.iter().zip(numbers);
        rows.try_for_each(|(row, &x)| {
            self.admit(x).map_err(|e| shape.at(block.place(row), column, e))
        })
    }

    pub(crate) fn admit(self, x: f64) -> Result<(), Error> {
        ensure!(self != Self::Target || x.is_finite(), Data, "a target cannot be {x}");
        if self == Self::Weight {
            ensure!(!x.is_nan(), Data, "the weight is missing");
            ensure!(x >= 0.0 && x.is_finite(), Data, "a weight cannot be {x}");
        }
        Ok(())
    }
}
