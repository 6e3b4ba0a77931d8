//! The inputs of the linear model: an intercept, scaled numbers, and indicators.

use std::cmp::Reverse;
use std::sync::Arc;

use rayon::prelude::*;

use super::response::Response;
use crate::{Column, Dataset, Values};

const MOST_TERMS: usize = 256;
const MOST_NUMBERS: usize = 128;
const SCREENED_NUMBERS: usize = 64;

/// One row's terms.
#[derive(Default)]
pub(super) struct Row {
    /// The first terms: 1, then the numbers.
    pub(super) dense: Vec<f64>,
    /// The indicators that are set.
    pub(super) ones: Vec<usize>,
}

/// A numeric column, moved and scaled so that its squares neither overflow nor cancel.
#[derive(Clone, Copy)]
pub(super) struct Scaled<'a> {
    values: &'a [f64],
    centre: f64,
    factor: f64,
    has_gaps: bool,
}

impl<'a> Scaled<'a> {
    pub(super) fn new(values: &'a [f64]) -> Self {
        let sample = values.iter().copied().filter(|x| x.is_finite()).take(101);
        let mut sample: Vec<f64> = sample.collect();
        sample.sort_unstable_by(f64::total_cmp);
        let centre = sample.get(sample.len() / 2).map_or(0.0, |x| x / 2.0);
        let (mut reach, mut has_gaps) = (f64::MIN_POSITIVE, false);
        for x in values {
            let distance = if x.is_finite() { (x / 2.0 - centre).abs() } else { 0.0 };
            reach = if distance > reach { distance } else { reach };
            has_gaps |= !x.is_finite();
        }
        Self { values, centre, factor: 1.0 / reach, has_gaps }
    }

    /// A row's value, from -1 to 1. It is zero where it is missing or infinite.
    #[inline]
    pub(super) fn get(&self, row: usize) -> f64 {
        let x = self.values[row];
        if x.is_finite() { (x / 2.0 - self.centre) * self.factor } else { 0.0 }
    }

    /// A difference between scaled values, in the column's own units.
    pub(super) fn unscale(&self, difference: f64) -> f64 {
        difference / self.factor * 2.0
    }

    /// The variance that a line through this column explains in `y`, which has a mean of zero.
    fn explains(&self, rows: &[usize], y: &[f64]) -> f64 {
        let [sum, squares, products] = rows.iter().zip(y).fold([0.0; 3], |[a, b, c], (&row, y)| {
            let x = self.get(row);
            [a + x, b + x * x, c + x * y]
        });
        (products * products / (squares - sum * sum / rows.len() as f64)).max(0.0)
    }
}

/// A categorical column, and the indicator of each category that has one. Missing comes last.
struct Levels<'a> {
    codes: &'a [u32],
    indicators: Vec<Option<u16>>,
}

#[derive(Clone)]
pub(super) struct Terms<'a> {
    numbers: Vec<Scaled<'a>>,
    categories: Arc<[Levels<'a>]>,
    n_levels: usize,
    n_rows: usize,
}

impl<'a> Terms<'a> {
    pub(super) fn new(data: &'a Dataset) -> Self {
        let scaled = |column: &'a Column| match &column.values {
            Values::Numbers(values) => Some(Scaled::new(values)),
            Values::Categories { .. } => None,
        };
        let numbers = data.features().par_iter().filter_map(scaled).collect();
        let mut terms = Self { numbers, categories: [].into(), n_levels: 0, n_rows: data.n_rows() };
        let taken = if terms.all_fit() { terms.len() } else { 2 * SCREENED_NUMBERS };
        let room = MOST_TERMS.saturating_sub(taken).min(data.n_rows() / 2);
        (terms.categories, terms.n_levels) = commonest_levels(data, room);
        terms
    }

    /// Whether there are few enough numeric columns to use them all.
    pub(super) fn all_fit(&self) -> bool {
        self.numbers.len() <= MOST_NUMBERS.min(self.n_rows.div_ceil(2))
    }

    /// Keeps the numeric columns that best follow the response in these rows.
    pub(super) fn screened(&self, response: &Response, rows: &[usize]) -> Self {
        let outputs = response.centred_outputs(rows);
        let merit = |column: &Scaled| outputs.iter().map(|y| column.explains(rows, y)).sum::<f64>();
        let mut ranked: Vec<_> = self.numbers.iter().map(|x| (merit(x), *x)).collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        ranked.truncate(SCREENED_NUMBERS.min(rows.len().div_ceil(4)));
        let numbers = ranked.into_iter().map(|(_, column)| column).collect();
        Self { numbers, categories: Arc::clone(&self.categories), ..*self }
    }

    pub(super) fn len(&self) -> usize {
        1 + self.numbers.iter().map(|x| 1 + usize::from(x.has_gaps)).sum::<usize>() + self.n_levels
    }

    pub(super) fn read(&self, row: usize, x: &mut Row) {
        x.dense.clear();
        x.dense.push(1.0);
        x.dense.extend(self.numbers.iter().map(|column| column.get(row)));

        x.ones.clear();
        let first_level = x.dense.len();
        for Levels { codes, indicators } in &*self.categories {
            let level = indicators[(codes[row] as usize).min(indicators.len() - 1)];
            x.ones.extend(level.map(|level| first_level + usize::from(level)));
        }
        let with_gaps = self.numbers.iter().filter(|column| column.has_gaps);
        for (term, column) in (first_level + self.n_levels..).zip(with_gaps) {
            if !column.values[row].is_finite() {
                x.ones.push(term);
            }
        }
    }
}

/// Gives indicators to the commonest categories, at most `room` in all, and counts them.
fn commonest_levels(data: &Dataset, room: usize) -> (Arc<[Levels<'_>]>, usize) {
    let (mut columns, mut candidates) = (Vec::new(), Vec::new());
    for column in data.features() {
        let Values::Categories { codes, names } = &column.values else { continue };
        let mut counts = vec![0_u32; names.len() + 1];
        codes.iter().for_each(|&code| counts[(code as usize).min(names.len())] += 1);
        // A category with one row can never be both learnt and tested.
        let repeated = counts.iter().enumerate().filter(|&(_, &count)| count > 1);
        candidates.extend(repeated.map(|(code, &count)| (Reverse(count), columns.len(), code)));
        columns.push(Levels { codes, indicators: vec![None; counts.len()] });
    }
    candidates.sort_unstable();
    candidates.truncate(room);
    for (level, &(_, column, code)) in (0..).zip(&candidates) {
        columns[column].indicators[code] = Some(level);
    }
    columns.retain(|column| column.indicators.iter().any(Option::is_some));
    (columns.into(), candidates.len())
}
