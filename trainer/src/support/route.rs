//! Sending many rows through a split or a tree at once, straight from the columns.

use std::hint::select_unpredictable;
use std::ops::Range;

use treeforge_model::{Precision, Side, Split, Test, Tree};

use crate::support::buffer::{at_least, staged};
use crate::{Column, Values};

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

    /// The values before rounding.
    pub(crate) fn unrounded(self) -> &'a [f64] {
        self.values
    }

    pub(crate) fn is_rounded(self) -> bool {
        self.precision == Precision::F32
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
        let went_right = at_least(&mut self.destinations, rows.len());
        match (&split.test, &self.columns[split.feature].values) {
            (&Test::AtMost(threshold), Values::Numbers(values)) => {
                match (self.precision, split.missing) {
                    (Precision::F64, Side::Left) => {
                        mark(went_right, rows, values, |x| x > threshold)
                    }
                    (Precision::F64, Side::Right) => {
                        mark(went_right, rows, values, |x| (x > threshold) | x.is_nan())
                    }
                    (Precision::F32, missing) => mark(went_right, rows, values, |x| {
                        (Precision::F32.round(x) > threshold)
                            | (x.is_nan() & (missing == Side::Right))
                    }),
                }
            }
            // The trainer's sets always send missing values right.
            (Test::OneOf(set), Values::Categories { codes, names }) if names.len() < 64 => {
                let bits = set.iter().fold(0u64, |bits, code| bits | 1 << code);
                mark(went_right, rows, codes, |code| bits >> code.min(63) & 1 == 0);
            }
            (Test::OneOf(set), Values::Categories { codes, .. }) => {
                mark(went_right, rows, codes, |code| set.binary_search(&code).is_err());
            }
            _ => unreachable!("the trainer tests numbers by thresholds, and categories by sets"),
        }
        self.move_marked(rows)
    }

    /// Like [`Router::divide`], for the rows at the two ends of a sorted list of their positions.
    /// This spares a visit to the column, which is seldom in the cache.
    #[inline]
    pub(crate) fn divide_as_listed(
        &mut self,
        list: &[u32],
        [head, tail]: [usize; 2],
        rows: &mut [u32],
    ) -> usize {
        let went_right = at_least(&mut self.destinations, rows.len());
        let middle = list.len() - head - tail;
        let look_up = |rank: usize| (list[rank] as usize, rank.wrapping_sub(head) < middle);
        staged(list.len(), look_up, |(at, is_right)| went_right[at] = u32::from(is_right));
        self.move_marked(rows)
    }

    /// Each row's position within its side after the last division, with [`WENT_RIGHT`].
    pub(crate) fn destinations(&self, rows: usize) -> &[u32] {
        &self.destinations[..rows]
    }

    /// Turns each row's mark, 1 for right, into its destination, and moves the row there.
    #[inline]
    fn move_marked(&mut self, rows: &mut [u32]) -> usize {
        let destinations = &mut self.destinations[..rows.len()];
        let (spare, mut right) = (at_least(&mut self.spare, rows.len()), 0);
        for (at, ((destination, copy), &row)) in
            (0..).zip(destinations.iter_mut().zip(&mut *spare).zip(&*rows))
        {
            let mark = *destination;
            (*destination, *copy) =
                (select_unpredictable(mark == 1, right | WENT_RIGHT, at - right), row);
            right += mark;
        }
        let left = rows.len() as u32 - right;
        // The lesser of the two readings is the true place: the other has its top bit set.
        let place = |destination: u32| destination.min((destination ^ WENT_RIGHT) + left) as usize;
        staged(
            rows.len(),
            #[inline(always)]
            |at| (place(destinations[at]), spare[at]),
            |(at, row)| rows[at] = row,
        );
        left as usize
    }

    /// Visits each leaf that some of `rows` reach, with those rows.
    pub(crate) fn leaves(
        &mut self,
        tree: &Tree,
        rows: &mut [u32],
        mut visit: impl FnMut(usize, &[u32]),
    ) {
        self.walk(tree, rows, |node, _, rows| {
            if tree.children(node).is_none() {
                visit(node, rows);
            }
            true
        });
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

#[inline(always)]
fn mark<T: Copy>(marks: &mut [u32], rows: &[u32], values: &[T], goes_right: impl Fn(T) -> bool) {
    for (mark, &row) in marks.iter_mut().zip(rows) {
        *mark = u32::from(goes_right(values[row as usize]));
    }
}
