//! A string of bits, least significant first, and pools of records within it.

use crate::types::width_of;

/// A field that starts anywhere in a byte and is no wider than this fits a 32-bit word.
pub(crate) const MAX_NARROW_WIDTH: usize = 25;

#[derive(Default)]
pub(crate) struct BitWriter {
    pub(crate) bytes: Vec<u8>,
    length: usize,
}

impl BitWriter {
    /// The position of the next bit.
    pub(crate) fn position(&self) -> usize {
        self.length
    }

    pub(crate) fn put(&mut self, value: u64, width: usize) {
        let first = self.length / 8;
        let shifted = u128::from(value) << (self.length % 8);
        self.length += width;
        self.bytes.resize(self.length.div_ceil(8), 0);
        self.bytes[first..]
            .iter_mut()
            .zip(shifted.to_le_bytes())
            .for_each(|(old, new)| *old |= new);
    }
}

/// Records of one width that are each stored once, so that nodes hold only their numbers.
pub(crate) struct Pool<T> {
    pub(crate) records: Vec<T>,
    pub(crate) width: usize,
    pub(crate) start: usize,
}

impl<T: Ord + Clone> Pool<T> {
    pub(crate) fn new(records: &[T], width: usize) -> Self {
        let mut records = records.to_vec();
        records.sort_unstable();
        records.dedup();
        Self { records, width, start: 0 }
    }

    pub(crate) fn bits(&self) -> usize {
        self.records.len() * self.width
    }

    pub(crate) fn number_width(&self) -> usize {
        width_of(self.records.len() as u64 - 1)
    }

    pub(crate) fn put_number(&self, stream: &mut BitWriter, record: &T) {
        let number = self.records.partition_point(|other| other < record);
        stream.put(number as u64, self.number_width());
    }
}
