//! Where each category of a column has its byte, in the table that its [listed](super::listed) sets
//! are looked up in.

use std::rc::Rc;

/// A column whose sets are listed.
pub(crate) struct ListedColumn {
    /// Its position among the forest's columns.
    pub(super) column: usize,
    /// For each rank, the position of its byte in the table.
    pub(crate) places: Vec<u64>,
    /// The category index of each place, ascending.
    indexes: Vec<u32>,
}

impl ListedColumn {
    /// `own` is the category index of each rank.
    pub(super) fn new(column: usize, own: &[u32]) -> Self {
        let mut indexes = own.to_vec();
        indexes.sort_unstable();
        indexes.dedup();
        let place = |index| indexes.partition_point(|other| other < index) as u64;
        Self { column, places: own.iter().map(place).collect(), indexes }
    }

    pub(crate) fn n_places(&self) -> usize {
        self.indexes.len()
    }

    /// The place of each member of these sets, and the bits of those that hold it.
    pub(crate) fn members(&self, sets: &[Rc<[u32]>]) -> Vec<(u64, u8)> {
        let mut members = Vec::new();
        for (bit, set) in sets.iter().enumerate() {
            // A member without a place is like the one before it, or is never seen.
            let places = set.iter().flat_map(|index| self.indexes.binary_search(index));
            members.extend(places.map(|place| (place as u64, 1_u8 << bit)));
        }
        members.sort_by_key(|(place, _)| *place);
        let merge = |own: &[(u64, u8)]| (own[0].0, own.iter().fold(0, |all, own| all | own.1));
        members.chunk_by(|a, b| a.0 == b.0).map(merge).collect()
    }
}
