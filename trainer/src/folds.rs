//! Which rows each fold of a cross-validation trains on, and which it holds out.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::fmt;

use crate::copies::Copies;
use crate::support::random::Random;
use crate::{Dataset, Trainer};

/// How rows are dealt into folds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Folding {
    /// At random.
    Random,
    /// At random, with each class spread evenly.
    Stratified,
    /// With the rows of each group in one fold.
    Grouped,
    /// In row order: each fold holds out a run of rows, and trains on those before it.
    TimeOrdered,
}

impl fmt::Display for Folding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Random => "random",
            Self::Stratified => "stratified",
            Self::Grouped => "grouped",
            Self::TimeOrdered => "time-ordered",
        })
    }
}

/// From this many rows up, five folds estimate as well as ten do.
const ROWS_FOR_FEWER_FOLDS: usize = 2_000;
/// The part of a row that has no weight.
const UNUSED: u32 = u32::MAX;

/// The folds of a cross-validation. Rows of weight zero are in none of them, and a row that is
/// a copy of another is wherever that one is.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Folds {
    folding: Folding,
    count: usize,
    /// By row, which of the parts that folds are made of holds it.
    parts: Vec<u32>,
}

impl Folds {
    /// At most `count` folds: by group if the rows have groups, else stratified for classes,
    /// else random. There are fewer if there are too few rows or groups, and none if only one.
    pub fn new(data: &Dataset, count: usize, seed: u64) -> Self {
        let copies = Copies::find(data);
        Self::at_random(data, &copies, count, seed).with_copies(&copies)
    }

    fn at_random(data: &Dataset, copies: &Copies, count: usize, seed: u64) -> Self {
        let mut rows = original_rows(data, copies);
        Random::new(seed).shuffle(&mut rows);
        if data.groups().is_some() {
            let mut groups = runs(data, &rows);
            groups.sort_by_key(|group| Reverse(group.len()));
            return Self::deal(data, Folding::Grouped, count, groups.iter().map(Vec::as_slice));
        }
        let mut folding = Folding::Random;
        if data.is_classification() {
            rows.sort_by_key(|&row| data.targets()[0].get(row as usize) as u32);
            folding = Folding::Stratified;
        }
        Self::deal(data, folding, count, rows.chunks(1))
    }

    /// At most `count` folds for rows that are in time order. No fold trains on a row that
    /// comes after one that it holds out. A group counts as being where its first row is.
    pub fn time_ordered(data: &Dataset, count: usize) -> Self {
        let copies = Copies::find(data);
        Self::in_time_order(data, &copies, count).with_copies(&copies)
    }

    /// The folds that the options ask for.
    pub(crate) fn for_options(options: &Trainer, data: &Dataset, copies: &Copies) -> Self {
        let is_small = data.n_rows() - copies.count() < ROWS_FOR_FEWER_FOLDS;
        // Boosting tries several candidates on each fold, and varies little from one to the next.
        let count =
            options.folds.unwrap_or(if is_small && !options.boosting.is_on { 10 } else { 5 });
        let folds = match options.time_ordered {
            true => Self::in_time_order(data, copies, count),
            false => Self::at_random(data, copies, count, options.seed),
        };
        folds.with_copies(copies)
    }

    fn with_copies(mut self, copies: &Copies) -> Self {
        (0..self.parts.len()).for_each(|row| self.parts[row] = self.parts[copies.original(row)]);
        self
    }

    fn in_time_order(data: &Dataset, copies: &Copies, count: usize) -> Self {
        let rows = original_rows(data, copies);
        let groups = data.groups().map(|_| runs(data, &rows));
        let units: Vec<&[u32]> = match &groups {
            Some(groups) => groups.iter().map(Vec::as_slice).collect(),
            None => rows.chunks(1).collect(),
        };
        let count = count.min(units.len() - 1);
        let mut parts = vec![UNUSED; data.n_rows()];
        for (at, unit) in units.iter().enumerate() {
            let part = (at * (count + 1) / units.len()) as u32;
            unit.iter().for_each(|&row| parts[row as usize] = part);
        }
        Self { folding: Folding::TimeOrdered, count, parts }
    }

    /// One fold, which trains on the `first` rows and holds out the rest.
    pub(crate) fn after(data: &Dataset, first: usize) -> Self {
        let part = |row| if data.weight(row) > 0.0 { u32::from(row >= first) } else { UNUSED };
        Self {
            folding: Folding::TimeOrdered,
            count: 1,
            parts: (0..data.n_rows()).map(part).collect(),
        }
    }

    /// Gives each unit of rows to the fold that has the fewest rows so far.
    fn deal<'a>(
        data: &Dataset,
        folding: Folding,
        count: usize,
        units: impl ExactSizeIterator<Item = &'a [u32]>,
    ) -> Self {
        let count = count.clamp(1, units.len());
        let mut sizes: BinaryHeap<_> = (0..count as u32).map(|fold| Reverse((0, fold))).collect();
        let mut parts = vec![UNUSED; data.n_rows()];
        for unit in units {
            if let Some(mut smallest) = sizes.peek_mut() {
                let Reverse((size, fold)) = &mut *smallest;
                unit.iter().for_each(|&row| parts[row as usize] = *fold);
                *size += unit.len();
            }
        }
        Self { folding, count: if count > 1 { count } else { 0 }, parts }
    }

    /// How the rows were dealt.
    pub fn folding(&self) -> Folding {
        self.folding
    }

    /// The number of folds.
    pub fn count(&self) -> usize {
        self.count
    }

    /// The rows that a fold trains on, ascending.
    pub fn training_rows(&self, fold: usize) -> impl Iterator<Item = usize> {
        let in_time_order = self.folding == Folding::TimeOrdered;
        self.rows_where(move |part| if in_time_order { part <= fold } else { part != fold })
    }

    /// The rows that a fold holds out, ascending.
    pub fn held_out_rows(&self, fold: usize) -> impl Iterator<Item = usize> {
        let held_out = fold + usize::from(self.folding == Folding::TimeOrdered);
        self.rows_where(move |part| part == held_out)
    }

    fn rows_where(&self, holds: impl Fn(usize) -> bool) -> impl Iterator<Item = usize> {
        let parts = self.parts.iter().enumerate();
        parts.filter(move |&(_, &b)| b != UNUSED && holds(b as usize)).map(|(row, _)| row)
    }
}

impl Trainer {
    /// The folds with which these options cross-validate on `data`.
    pub fn folds_of(&self, data: &Dataset) -> Folds {
        Folds::for_options(self, data, &Copies::find(data))
    }
}

/// The rows that have weight, less the copies.
fn original_rows(data: &Dataset, copies: &Copies) -> Vec<u32> {
    let mut rows = data.rows_with_weight();
    rows.retain(|&row| copies.original(row as usize) == row as usize);
    rows
}

/// The rows of each group, with the groups in the order of their first rows.
fn runs(data: &Dataset, rows: &[u32]) -> Vec<Vec<u32>> {
    let groups = data.groups().unwrap_or_default();
    let (mut positions, mut runs) = (BTreeMap::new(), Vec::new());
    for &row in rows {
        let at = *positions.entry(groups[row as usize]).or_insert_with(|| {
            runs.push(Vec::new());
            runs.len() - 1
        });
        runs[at].push(row);
    }
    runs
}
