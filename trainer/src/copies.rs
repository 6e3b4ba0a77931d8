//! Rows that are copies of one another, as a join, a double export or oversampling leaves them.
//!
//! A copy is no new evidence. Held out while its original is trained on, it rewards memorising.
//! But where the features take few values, equal rows are separate observations, and a model should
//! learn from them. So equal rows count as copies only where chance does not explain them.

use std::collections::{HashMap, HashSet};

use rayon::prelude::*;

use crate::support::random::Random;
use crate::{Column, Dataset};

/// Copies that make up less than this share of every class move no score, and are let be.
const LEAST_SHARE: f64 = 0.01;
/// A row repeats naturally if independent columns would give its features this many times.
const NATURAL_TWINS: f64 = 0.5;
/// A column with this few values is a choice among them, as a column of categories is.
const FEW_VALUES: usize = 16;
/// A look-up table has this many rows for each distinct one, and no more values in a column of
/// numbers than this. Its columns need not be independent.
const LOOK_UP_REPEATS: usize = 10;
const LOOK_UP_VALUES: usize = 128;

/// Which row each row is a copy of.
#[derive(Debug, Clone, Default)]
pub(crate) struct Copies {
    /// By row, the first of its copies; empty if no row has any.
    originals: Vec<u32>,
    count: usize,
}

impl Copies {
    /// Rows are equal if their features, targets and groups are. Those of weight zero are let be.
    pub(crate) fn find(data: &Dataset) -> Self {
        let rows = data.rows_with_weight();
        let mut hashed: Vec<_> = hashes(data, &rows).into_iter().zip(rows).collect();
        hashed.par_sort_unstable();
        let are_equal = |a: &(u64, u32), b: &(u64, u32)| a.0 == b.0 && are_equal(data, a.1, b.1);
        let mut repeats: Vec<Vec<u32>> = Vec::new();
        let (mut distinct, mut common) = (0, 0);
        for equal in hashed.chunk_by(are_equal) {
            (distinct, common) = (distinct + 1, greatest_common_divisor(common, equal.len()));
            repeats.extend((equal.len() > 1).then(|| equal.iter().map(|pair| pair.1).collect()));
        }
        let rows = hashed.len();
        let is_look_up = || {
            rows >= LOOK_UP_REPEATS * distinct
                && data.features().iter().all(|column| is_choice(column, LOOK_UP_VALUES))
        };
        if !matter(data, &repeats) || is_look_up() {
            return Self::default();
        }

        // If every row comes a multiple of `common` times, the whole table may have been copied.
        // The natural repeats then come in bundles of that size, unless it is all that they are.
        let bundle = if rows == common * distinct { 1 } else { common };
        let mut originals: Vec<u32> = (0..data.n_rows() as u32).collect();
        let mut count = 0;
        for (equal, chance) in repeats.iter().zip(chances(data, &repeats)) {
            let is_natural = chance * (rows / common) as f64 >= NATURAL_TWINS;
            for copies in equal.chunks(if is_natural { bundle } else { equal.len() }) {
                copies.iter().for_each(|&row| originals[row as usize] = copies[0]);
                count += copies.len() - 1;
            }
        }
        if count > 0 { Self { originals, count } } else { Self::default() }
    }

    pub(crate) fn are_none(&self) -> bool {
        self.originals.is_empty()
    }

    /// The first row of which this one is a copy, or else itself.
    #[inline]
    pub(crate) fn original(&self, row: usize) -> usize {
        self.originals.get(row).map_or(row, |&original| original as usize)
    }

    /// The number of rows that are copies of an earlier one.
    pub(crate) fn count(&self) -> usize {
        self.count
    }

    /// Moves each copy's weight to its original.
    pub(crate) fn merge_weights(&self, weights: &mut [f64]) {
        for (row, &original) in self.originals.iter().enumerate() {
            let weight = std::mem::take(&mut weights[row]);
            weights[original as usize] += weight;
        }
    }
}

/// A cell as bits that are equal where the values are, with one NaN and one zero.
#[inline]
fn bits(column: &Column, row: usize) -> u64 {
    let x = column.get(row);
    if x.is_nan() { u64::MAX } else { (x + 0.0).to_bits() }
}

fn columns(data: &Dataset) -> impl Iterator<Item = &Column> {
    data.features().iter().chain(data.targets())
}

fn group(data: &Dataset, row: u32) -> u32 {
    data.groups().map_or(0, |groups| groups[row as usize])
}

fn hashes(data: &Dataset, rows: &[u32]) -> Vec<u64> {
    const ROWS_IN_CACHE: usize = 2048;
    let mut hashes: Vec<u64> = rows.iter().map(|&row| group(data, row).into()).collect();
    hashes.par_chunks_mut(ROWS_IN_CACHE).zip(rows.par_chunks(ROWS_IN_CACHE)).for_each(
        |(hashes, rows)| {
            for column in columns(data) {
                for (hash, &row) in hashes.iter_mut().zip(rows) {
                    *hash = Random::new(*hash ^ bits(column, row as usize)).next();
                }
            }
        },
    );
    hashes
}

fn are_equal(data: &Dataset, a: u32, b: u32) -> bool {
    group(data, a) == group(data, b)
        && columns(data).all(|column| bits(column, a as usize) == bits(column, b as usize))
}

fn greatest_common_divisor(a: usize, b: usize) -> usize {
    if a == 0 { b } else { greatest_common_divisor(b % a, a) }
}

/// Whether the repeated rows are enough to move a score.
fn matter(data: &Dataset, repeats: &[Vec<u32>]) -> bool {
    let target = &data.targets()[0];
    let class = |row: usize| if data.is_classification() { target.get(row) as usize } else { 0 };
    let mut surplus = vec![0.0; target.names().map_or(1, <[_]>::len)];
    repeats.iter().for_each(|equal| surplus[class(equal[0] as usize)] += (equal.len() - 1) as f64);
    (0..data.n_rows()).for_each(|row| surplus[class(row)] -= LEAST_SHARE);
    surplus.iter().any(|&surplus| surplus > 0.0)
}

/// Whether a column holds categories, or at most so many different numbers.
fn is_choice(column: &Column, most: usize) -> bool {
    let mut seen = HashSet::new();
    column.names().is_some()
        || (0..column.n_rows()).all(|row| !seen.insert(bits(column, row)) || seen.len() <= most)
}

/// For each set of equal rows, the chance of its features if the columns were independent.
fn chances(data: &Dataset, repeats: &[Vec<u32>]) -> Vec<f64> {
    let mut chances = vec![1.0; repeats.len()];
    let mut counts: HashMap<u64, usize> = HashMap::new();
    // Most sets fall below any threshold after a few columns, and are then left alone.
    let mut open: Vec<usize> = (0..repeats.len()).collect();
    let rows = data.n_rows();
    for column in data.features() {
        let value = |set: usize| bits(column, repeats[set][0] as usize);
        counts.clear();
        counts.extend(open.iter().map(|&set| (value(set), 0)));
        for row in 0..rows {
            if let Some(count) = counts.get_mut(&bits(column, row)) {
                *count += 1;
            }
        }
        // A measurement is common only if other rows have it too.
        let is_measured = !is_choice(column, FEW_VALUES);
        for &set in &open {
            let own = if is_measured { repeats[set].len() } else { 0 };
            chances[set] *= (counts[&value(set)] - own) as f64 / (rows - own) as f64;
        }
        open.retain(|&set| chances[set] * rows as f64 >= NATURAL_TWINS);
        if open.is_empty() {
            break;
        }
    }
    chances
}
