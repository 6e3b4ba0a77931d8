//! Inputs as *lines*: a byte for each row of a tile, which decides any test on that line.
//!
//! A number's line holds its rank among at most 255 cuts, and the least or greatest byte if it is
//! missing. A column with more cuts, or with both routes for missing values, has several lines.
//! A category has a line for each table of [sets](crate::evaluate::sets).

use std::collections::BTreeMap;
use std::ops::Range;

use super::TILE_ROWS;
use super::ranks::{ABREAST, Ranks};
use crate::Side;
use crate::evaluate::buffer::Buffer;
use crate::evaluate::forest::{Forest, Node};
use crate::evaluate::keys::{self, Reading, is_missing};
use crate::evaluate::sets::{Members, Place};
use crate::evaluate::tile::Tile;
use crate::evaluate::vectors::Vectors;

const CUTS_PER_LINE: usize = 255;
/// Columns are read several at once, since neighbours in a row are fetched together.
const COLUMNS_AT_ONCE: usize = 8;
/// The spare cache line keeps those columns from competing for the same places in the cache.
const COLUMN_LEN: usize = TILE_ROWS + 8;

/// A row goes right if `byte & mask > cut`. Bytes are signed, since x86 compares no others.
#[derive(Debug, Clone, Copy)]
#[repr(C, packed(2))]
pub(super) struct Test {
    pub(super) line: u32,
    pub(super) mask: i8,
    pub(super) cut: i8,
}

/// The lines of the sets' tables come first, in their order, and then those of the numbers.
#[derive(Debug)]
pub(super) struct Lines {
    pub(super) len: usize,
    numbers: Vec<NumberLines>,
    /// Each categorical column, with the line and the bytes of each of its tables.
    categories: BTreeMap<usize, Vec<(usize, Range<usize>)>>,
}

#[derive(Debug)]
struct NumberLines {
    column: usize,
    zero_is_missing: bool,
    ranks: Ranks,
    /// The lines for each route that missing values take.
    routes: Vec<(Side, Range<usize>)>,
}

/// Turns nodes into tests.
pub(super) struct Tests<'f> {
    /// By the offset of a slot: its position among the `cuts`, and its first line.
    slots: Vec<(u32, u32)>,
    cuts: Vec<Vec<u64>>,
    tables: &'f [(usize, Range<usize>)],
}

#[derive(Debug, Default)]
pub(super) struct Scratch {
    inputs: Buffer<f64>,
    ranks: Buffer<u32>,
}

impl Lines {
    pub(super) fn new(forest: &Forest, vectors: Vectors) -> (Self, Tests<'_>) {
        let tables = match &forest.sets.members {
            Members::Tables { tables, .. } => &tables[..],
            Members::None | Members::Lists(_) => &[],
        };
        let mut categories = BTreeMap::<_, Vec<_>>::new();
        for (line, (column, bytes)) in tables.iter().enumerate() {
            categories.entry(*column).or_default().push((line, bytes.clone()));
        }

        // Slots that differ only in their route for missing values share their ranks.
        let mut shared = BTreeMap::<_, Vec<_>>::new();
        for slot in &forest.keys.slots {
            if let Reading::Number { missing, zero_is_missing } = slot.reading {
                shared
                    .entry((slot.column, zero_is_missing))
                    .or_default()
                    .push((missing, slot.offset));
            }
        }
        let mut slots = vec![(u32::MAX, 0); forest.keys.len];
        for (routes, position) in shared.values().zip(0..) {
            routes.iter().for_each(|&(_, offset)| slots[offset].0 = position);
        }
        let mut cuts = vec![Vec::new(); shared.len()];
        for node in &forest.nodes {
            if let Some(cuts) = cuts.get_mut(slots[node.offset()].0 as usize) {
                cuts.push(node.bound);
            }
        }

        let mut lines = Self { len: tables.len(), numbers: Vec::new(), categories };
        for (((column, zero_is_missing), routes), cuts) in shared.into_iter().zip(&mut cuts) {
            cuts.sort_unstable();
            cuts.dedup();
            let routes = Vec::from_iter(routes.into_iter().map(|(missing, offset)| {
                let first = lines.len;
                slots[offset].1 = first as u32;
                lines.len += cuts.len().div_ceil(CUTS_PER_LINE);
                (missing, first..lines.len)
            }));
            let cuts = cuts.iter().map(|&bound| keys::cut(bound, forest.keys.precision));
            let ranks = Ranks::new(&Vec::from_iter(cuts), vectors);
            lines.numbers.push(NumberLines { column, zero_is_missing, ranks, routes });
        }
        (lines, Tests { slots, cuts, tables })
    }

    /// Fills the start of each line, of `stride` bytes, which is a multiple of [`ABREAST`].
    pub(super) fn fill(
        &self,
        forest: &Forest,
        tile: &Tile,
        vectors: Vectors,
        (lines, stride): (&mut [i8], usize),
        scratch: &mut Scratch,
    ) {
        let rows = tile.n_rows();
        let ranks = scratch.ranks.take(rows.next_multiple_of(ABREAST));
        let inputs =
            scratch.inputs.take(COLUMNS_AT_ONCE * COLUMN_LEN).as_chunks_mut::<COLUMN_LEN>().0;
        for numbers in self.numbers.chunks(COLUMNS_AT_ONCE) {
            match <&[_; COLUMNS_AT_ONCE]>::try_from(numbers) {
                Ok(numbers) => tile.read(numbers.each_ref().map(|own| own.column), inputs),
                Err(_) => numbers.iter().zip(&mut *inputs).for_each(|(own, inputs)| {
                    tile.read([own.column], std::slice::from_mut(inputs));
                }),
            }
            for (own, inputs) in numbers.iter().zip(&*inputs) {
                let inputs = &inputs[..ranks.len()];
                own.ranks.find(inputs, rows, vectors, ranks);
                vectors.run(
                    #[inline(always)]
                    || own.fill(inputs, ranks, lines, stride),
                );
            }
        }

        let Members::Tables { bytes, .. } = &forest.sets.members else { return };
        let keys = &mut ranks[..rows];
        for (&column, tables) in &self.categories {
            let key = forest.sets.keying(column, tile.model.column(column));
            tile.for_each(column, |row, x| keys[row] = key(x));
            for (line, table) in tables {
                look_up(&bytes[table.clone()], keys, &mut lines[line * stride..]);
            }
        }
    }
}

#[inline(never)]
fn look_up(table: &[u8], keys: &[u32], line: &mut [i8]) {
    for (byte, &key) in line.iter_mut().zip(keys) {
        *byte = !table[key as usize].cast_signed();
    }
}

impl NumberLines {
    #[inline(always)]
    fn fill(&self, inputs: &[f64], ranks: &mut [u32], lines: &mut [i8], stride: usize) {
        let zero_is_missing = self.zero_is_missing;
        for (rank, &x) in ranks.iter_mut().zip(inputs) {
            *rank = if is_missing(x, zero_is_missing) { u32::MAX } else { *rank };
        }
        for (missing, own) in &self.routes {
            // A missing value's rank is then -1, or the greatest there is.
            let kept = if *missing == Side::Left { -1 } else { i32::MAX };
            for (earlier, line) in own.clone().enumerate() {
                let least = (earlier * CUTS_PER_LINE) as i32;
                for (byte, rank) in lines[line * stride..].iter_mut().zip(&*ranks) {
                    let rank = ((rank.cast_signed() & kept) - least).clamp(0, CUTS_PER_LINE as i32);
                    *byte = rank as i8 ^ i8::MIN;
                }
            }
        }
    }
}

impl Tests<'_> {
    pub(super) fn of(&self, split: Node) -> Test {
        if split.is_set() {
            let Place { start, bit } = Place::unpack(split.bound);
            let line = self.tables.partition_point(|(_, bytes)| bytes.start < start);
            return Test { line: line as u32, mask: bit.cast_signed(), cut: 0 };
        }
        let (position, first_line) = self.slots[split.offset()];
        let rank = self.cuts[position as usize].partition_point(|&cut| cut < split.bound);
        let line = first_line + (rank / CUTS_PER_LINE) as u32;
        Test { line, mask: -1, cut: (rank % CUTS_PER_LINE) as i8 ^ i8::MIN }
    }
}
