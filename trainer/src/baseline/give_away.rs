//! The columns from which a target can simply be worked out, as a total can from its parts.

use super::least_squares::NormalEquations;
use super::scaled::Scaled;
use super::terms::Row;
use crate::{Dataset, Values};

const MOST_ROWS: usize = 2_000;
const MOST_COLUMNS: usize = 12;
/// A sum is exact if its error is under this share of the target's spread, which allows for
/// rounding to cents.
pub(super) const EXACT: f64 = 1e-3;

/// The numeric features of which the target is a weighted sum, or none.
///
/// The column that best explains what is left joins the sum, until nothing is left. One that joined
/// only for resembling the target then has no weight, and is dropped.
pub(super) fn columns(data: &Dataset, target: usize) -> Vec<usize> {
    let Values::Numbers(truths) = &data.targets()[target].values else { return Vec::new() };
    let rows = data.rows_with_weight();
    let rows = Vec::from_iter(
        rows.iter().step_by(rows.len().div_ceil(MOST_ROWS)).map(|&row| row as usize),
    );
    let truths = Scaled::new(truths);
    let numbers =
        data.features().iter().enumerate().filter_map(|(at, column)| match &column.values {
            Values::Numbers(values) | Values::Dates(values) | Values::Times(values) => {
                Some((at, Scaled::new(values)))
            }
            Values::Categories { .. } => None,
        });
    let numbers: Vec<_> = numbers.collect();

    let residuals = |chosen: &[(usize, Scaled)]| {
        let terms = |row| {
            let values = chosen.iter().map(|(_, column)| column.get(row));
            Row { dense: [1.0].into_iter().chain(values).collect(), ones: Vec::new() }
        };
        let mut equations = NormalEquations::new(1 + chosen.len(), 1);
        rows.iter().for_each(|&row| {
            equations.add_row(&terms(row), [(0, truths.get(row))].into_iter(), 1.0)
        });
        let (coefficients, mut sum) = (equations.solve(), [0.0]);
        Vec::from_iter(rows.iter().map(|&row| {
            coefficients.predict(&terms(row), &mut sum);
            truths.get(row) - sum[0]
        }))
    };
    let size = |residuals: &[f64]| residuals.iter().map(|x| x * x).sum::<f64>().sqrt();
    let (mut chosen, mut left) = (Vec::new(), residuals(&[]));
    let allowed = EXACT * size(&left);
    while size(&left) > allowed {
        let merits = numbers.iter().map(|column| (column.1.explains(&rows, &left), column));
        let best = merits.filter(|(merit, _)| merit.is_finite()).max_by(|a, b| a.0.total_cmp(&b.0));
        // With as many columns as rows, any target would be a sum of them.
        let has_room = chosen.len() < MOST_COLUMNS.min(rows.len() / 4);
        let Some((_, &column)) = best.filter(|_| has_room) else { return Vec::new() };
        chosen.push(column);
        left = residuals(&chosen);
    }
    for at in (0..chosen.len()).rev() {
        let others = [&chosen[..at], &chosen[at + 1..]].concat();
        if size(&residuals(&others)) <= allowed {
            chosen = others;
        }
    }
    let mut positions = Vec::from_iter(chosen.into_iter().map(|(at, _)| at));
    positions.sort_unstable();
    positions
}
