//! A string of bits, least significant first, and the tables beside it.

use crate::choose::cost::compact::LOOKUP_BITS;
use crate::types::{Type, width_of};

/// The most bits that one read gives. An index has as many, and is cheap on any processor.
pub(crate) const MAX_READ_WIDTH: usize = 16;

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

/// Records that are each stored once, in tables of their own, so that nodes hold only their numbers.
pub(crate) struct Pool<T> {
    pub(crate) records: Vec<T>,
}

impl<T: Ord + Clone> Pool<T> {
    pub(crate) fn new(records: &[T]) -> Self {
        let mut records = records.to_vec();
        records.sort_unstable();
        records.dedup();
        Self { records }
    }

    pub(crate) fn number_width(&self) -> usize {
        width_of(self.records.len() as u64 - 1)
    }

    pub(crate) fn put_number(&self, stream: &mut BitWriter, record: &T) {
        let number = self.records.partition_point(|other| other < record);
        stream.put(number as u64, self.number_width());
    }
}

/// Numbers that are found by position, which need no table if they are constant or count up.
pub(crate) enum Numbers {
    Same,
    Counting,
    /// The table holds what each is above the least.
    Table(Type),
}

impl Numbers {
    /// How these numbers are stored, and what is added to each that is read.
    pub(crate) fn new(numbers: &[u64]) -> (Self, u64) {
        let least = numbers.iter().copied().min().unwrap_or(0);
        let greatest = numbers.iter().copied().max().unwrap_or(0);
        if least == greatest {
            (Self::Same, least)
        } else if numbers.iter().enumerate().all(|(at, number)| number - least == at as u64) {
            (Self::Counting, least)
        } else {
            let ty = Type::narrowest(greatest - least);
            (Self::Table(ty), if ty == Type::narrowest(greatest) { 0 } else { least })
        }
    }

    /// What they take, with the code that reads them.
    pub(super) fn bits(numbers: &[u64]) -> usize {
        match Self::new(numbers).0 {
            Self::Same | Self::Counting => 0,
            Self::Table(ty) => numbers.len() * ty.bits() + LOOKUP_BITS,
        }
    }
}
