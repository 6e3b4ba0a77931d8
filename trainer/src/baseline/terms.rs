//! The inputs of the linear model: an intercept, scaled numbers, and indicators.

use std::cmp::Reverse;
use std::sync::Arc;

use rayon::prelude::*;

use super::response::Response;
use super::scaled::Scaled;
use crate::{Column, Dataset, Values};

const MOST_TERMS: usize = 256;
/// Beyond a few, indicators are one for this many rows. More fit noise, and cost more than a tree.
const ROWS_FOR_AN_INDICATOR: usize = 8;
const FEW_INDICATORS: usize = 64;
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
            Values::Numbers(values) | Values::Dates(values) | Values::Times(values) => {
                Some(Scaled::new(values))
            }
            Values::Categories { .. } => None,
        };
        let numbers = data.features().par_iter().filter_map(scaled).collect();
        let mut terms = Self { numbers, categories: [].into(), n_levels: 0, n_rows: data.n_rows() };
        let taken = if terms.all_fit() { terms.len() } else { 2 * SCREENED_NUMBERS };
        let borne = FEW_INDICATORS.max(data.n_rows() / ROWS_FOR_AN_INDICATOR);
        let room = MOST_TERMS.saturating_sub(taken).min(borne).min(data.n_rows() / 2);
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
