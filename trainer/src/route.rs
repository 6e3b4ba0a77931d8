//! Sending many rows through a split or a tree at once, straight from the columns.

use std::ops::Range;

use treeforge_model::{Precision, Side, Split, Test, Tree};

use crate::{Column, MISSING_CODE, Values};

/// A numeric column, as a model of some precision sees it.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Numbers<'a> {
    values: &'a [f64],
    precision: Precision,
}

impl<'a> Numbers<'a> {
    pub(crate) fn new(values: &'a [f64], precision: Precision) -> Self {
        Self { values, precision }
    }

    pub(crate) fn len(self) -> usize {
        self.values.len()
    }

    #[inline]
    pub(crate) fn get(self, row: usize) -> f64 {
        self.precision.round(self.values[row])
    }

    pub(crate) fn has_missing(self) -> bool {
        self.values.iter().fold(false, |any, x| any | x.is_nan())
    }
}

/// Set in a [`Router::destinations`] entry for a row that went right.
pub(crate) const WENT_RIGHT: u32 = 1 << 31;

/// Divides rows by splits that the trainer made.
#[derive(Debug, Clone)]
pub(crate) struct Router<'a> {
    columns: &'a [Column],
    precision: Precision,
    destinations: Vec<u32>,
    spare: Vec<u32>,
}

impl<'a> Router<'a> {
    pub(crate) fn new(columns: &'a [Column], precision: Precision) -> Self {
        Self { columns, precision, destinations: Vec::new(), spare: Vec::new() }
    }

    /// Moves the rows that go left to the front, keeping each side's order. Returns their number.
    pub(crate) fn divide(&mut self, split: &Split, rows: &mut [u32]) -> usize {
        let missing_left = split.missing == Side::Left;
        match (&split.test, &self.columns[split.feature].values) {
            (&Test::AtMost(threshold), Values::Numbers(values)) => {
                let numbers = Numbers::new(values, self.precision);
                self.divide_by(rows, |row| {
                    let x = numbers.get(row);
                    (x <= threshold) | (x.is_nan() & missing_left)
                })
            }
            (Test::OneOf(set), Values::Categories { codes, .. }) => self.divide_by(rows, |row| {
                let code = codes[row];
                set.binary_search(&code).is_ok() | ((code == MISSING_CODE) & missing_left)
            }),
            _ => unreachable!("the trainer tests numbers by thresholds, and categories by sets"),
        }
    }

    /// Each row's position within its side after the last division, with [`WENT_RIGHT`].
    pub(crate) fn destinations(&self, rows: usize) -> &[u32] {
        &self.destinations[..rows]
    }

    #[inline]
    fn divide_by(&mut self, rows: &mut [u32], goes_left: impl Fn(usize) -> bool) -> usize {
        let length = rows.len();
        let destinations = at_least(&mut self.destinations, length);
        let spare = at_least(&mut self.spare, length);
        // Looking the values up in a loop of its own lets the cache misses overlap.
        for (destination, &row) in destinations.iter_mut().zip(&*rows) {
            *destination = u32::from(goes_left(row as usize));
        }
        let mut left = 0;
        for at in 0..length {
            let (row, is_left, right) = (rows[at], destinations[at], at - left);
            (rows[left], spare[right]) = (row, row);
            destinations[at] = std::hint::select_unpredictable(
                is_left == 1,
                left as u32,
                right as u32 | WENT_RIGHT,
            );
            left += is_left as usize;
        }
        rows[left..].copy_from_slice(&spare[..length - left]);
        left
    }

    /// Visits, in preorder, each node that some of `rows` reach, with its depth and those rows.
    /// The visitor returns whether to go on below the node.
    pub(crate) fn walk(
        &mut self,
        tree: &Tree,
        rows: &mut [u32],
        mut visit: impl FnMut(usize, usize, &[u32]) -> bool,
    ) {
        let mut pending: Vec<(usize, usize, Range<usize>)> = vec![(0, 0, 0..rows.len())];
        while let Some((node, depth, range)) = pending.pop() {
            if !visit(node, depth, &rows[range.clone()]) {
                continue;
            }
            if let Some(split) = &tree.nodes()[node].split {
                let middle = range.start + self.divide(split, &mut rows[range.clone()]);
                for (side, range) in
                    [(Side::Right, middle..range.end), (Side::Left, range.start..middle)]
                {
                    if !range.is_empty() {
                        pending.push((tree.child(node, side), depth + 1, range));
                    }
                }
            }
        }
    }
}

/// The first `length` items of a scratch buffer, whose contents are arbitrary.
#[inline]
pub(crate) fn at_least<T: Copy + Default>(buffer: &mut Vec<T>, length: usize) -> &mut [T] {
    if buffer.len() < length {
        *buffer = vec![T::default(); length];
    }
    &mut buffer[..length]
}
