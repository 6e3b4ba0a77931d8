//! Planes: one signed byte for each row of a tile, which a split compares with a byte of its own.
//!
//! A numeric plane holds a column's ranks, for one route of missing values and one run of 255
//! cuts. A categorical plane holds a bit for each of seven sets.
//!
//! Bytes are signed because SSE2 compares no others. A rank is stored as `rank - 128`, which is
//! `rank ^ 0x80`, and a set's plane leaves the sign bit clear, so that `byte & mask > 0` tests it.

use std::rc::Rc;

use treeforge_model::Side;

use crate::choose::cost::SEARCH_STEP;
use crate::choose::cost::planes::{NUMERIC_PLANE, READ_BYTE, SET_PLANE};
use crate::choose::ranks::Ranks;
use crate::lower::forest::{Forest, Split, Test, View};
use crate::lower::inputs::Inputs;

pub(crate) const CUTS_PER_PLANE: usize = 255;
const SETS_PER_PLANE: usize = 7;
/// Turns a number from 0 to 255 into a signed byte of the same order.
pub(crate) const SIGN: usize = 0x80;
/// Each column that is not a plain number has code of its own.
const MAX_SPECIAL_COLUMNS: usize = 64;
const MAX_SET_TABLE_BYTES: usize = 1 << 20;

/// A row goes right when `plane & mask > cut`.
pub(crate) struct ByteTest {
    pub(crate) plane: usize,
    pub(crate) mask: u64,
    pub(crate) cut: u64,
}

/// Which planes a forest needs.
pub(crate) struct Planes {
    pub(crate) columns: Vec<ColumnPlanes>,
    pub(crate) count: usize,
}

pub(crate) struct ColumnPlanes {
    pub(crate) ranks: Ranks,
    pub(crate) first: usize,
    /// Each plane's run of cuts, and whether missing values go left. They ascend.
    pub(crate) runs: Vec<(usize, bool)>,
    sets: Vec<Rc<[u32]>>,
}

impl ColumnPlanes {
    pub(crate) fn count(&self) -> usize {
        self.runs.len() + self.sets.len().div_ceil(SETS_PER_PLANE)
    }

    /// For each plane and category index, the bits of the sets that send it right.
    pub(crate) fn set_bits(&self) -> Vec<u64> {
        let indexes = self.ranks.count();
        let mut bits = vec![(1 << SETS_PER_PLANE) - 1; self.count() * indexes];
        for (set, members) in self.sets.iter().enumerate() {
            for &index in members.iter() {
                bits[set / SETS_PER_PLANE * indexes + index as usize] ^=
                    1 << (set % SETS_PER_PLANE);
            }
        }
        bits
    }
}

impl Planes {
    /// `None` if the columns are past the limits.
    pub(crate) fn new(forest: &Forest, ranks: &[Ranks]) -> Option<Self> {
        let empty = |ranks: &Ranks| ColumnPlanes {
            ranks: ranks.clone(),
            first: 0,
            runs: Vec::new(),
            sets: Vec::new(),
        };
        let mut columns: Vec<_> = ranks.iter().map(empty).collect();
        for split in forest.splits() {
            let column = &mut columns[forest.column_of(split)];
            match &split.test {
                &Test::AtMost { threshold, missing } => {
                    column.runs.push((
                        column.ranks.last_at_most(threshold) / CUTS_PER_PLANE,
                        missing == Side::Left,
                    ));
                }
                Test::OneOf(members) => column.sets.push(members.clone()),
            }
        }
        let mut count = 0;
        for column in &mut columns {
            column.runs.sort_unstable();
            column.runs.dedup();
            column.sets.sort_unstable();
            column.sets.dedup();
            column.first = count;
            count += column.count();
        }
        let special = columns.iter().filter(|column| column.ranks.column.view != View::Number);
        let is_within_limits = special.clone().count() <= MAX_SPECIAL_COLUMNS
            && special.map(|column| column.count() * column.ranks.count()).sum::<usize>()
                <= MAX_SET_TABLE_BYTES;
        is_within_limits.then_some(Self { columns, count })
    }

    pub(crate) fn has_sets(&self) -> bool {
        self.columns.iter().any(|column| !column.sets.is_empty())
    }

    /// To fill the planes, for each row.
    pub(crate) fn cycles(&self, inputs: Inputs) -> f64 {
        let cycles = |column: &ColumnPlanes| {
            READ_BYTE * inputs.key_type().bytes() as f64
                + SEARCH_STEP * column.ranks.search_steps() as f64
                + column.count() as f64
                    * if column.sets.is_empty() { NUMERIC_PLANE } else { SET_PLANE }
        };
        self.columns.iter().map(cycles).sum()
    }

    pub(crate) fn test(&self, forest: &Forest, split: &Split) -> ByteTest {
        let column = &self.columns[forest.column_of(split)];
        match &split.test {
            &Test::AtMost { threshold, missing } => {
                let rank = column.ranks.last_at_most(threshold);
                let run = (rank / CUTS_PER_PLANE, missing == Side::Left);
                let plane = column.first + column.runs.partition_point(|other| *other < run);
                ByteTest { plane, mask: 0xff, cut: ((rank % CUTS_PER_PLANE) ^ SIGN) as u64 }
            }
            Test::OneOf(members) => {
                let set = column.sets.partition_point(|other| other < members);
                ByteTest {
                    plane: column.first + set / SETS_PER_PLANE,
                    mask: 1 << (set % SETS_PER_PLANE),
                    cut: 0,
                }
            }
        }
    }
}
