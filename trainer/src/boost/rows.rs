//! A set of rows, with a bit for each.

use super::lanes::LANES;

/// The rows that a model is fitted to.
pub(super) struct RowSet {
    /// A word for each [`LANES`] rows, with the first in its lowest bit.
    pub(super) bits: Vec<u16>,
    pub(super) count: usize,
}

impl RowSet {
    /// These distinct `rows`, of a table with `all`.
    pub(super) fn new(rows: &[u32], all: usize) -> Self {
        let mut bits = vec![0; all.div_ceil(LANES)];
        rows.iter().for_each(|&row| bits[row as usize / LANES] |= 1 << (row as usize % LANES));
        Self { bits, count: rows.len() }
    }

    /// The rows, ascending.
    pub(super) fn iter(&self) -> impl Iterator<Item = usize> + Clone + Sync {
        (0..self.bits.len() * LANES).filter(|row| self.bits[row / LANES] >> (row % LANES) & 1 == 1)
    }
}
