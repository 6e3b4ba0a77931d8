//! A few targets so far out, such as a 999999999 for "unknown", that they decide every squared error.

use treeforge_model::prose::{excerpt, listed};

use crate::Values;
use crate::problem::Problem;

/// The outliers are at most this many, and at most one in `RARE` of the rows.
const MOST: usize = 10;
const RARE: usize = 20;
/// Each is this many times as far from the middle as any other row, and the squared distances of
/// the other rows add up to less than its own.
const GAP: f64 = 10.0;

/// A note for each target that has outliers.
pub(crate) fn notes(problem: &Problem) -> impl Iterator<Item = String> {
    problem.data.targets().iter().filter_map(|target| {
        let Values::Numbers(values) = &target.values else { return None };
        let rows = find(values, &problem.rows());
        let places = rows.iter().map(|&row| format!("{} in training row {}", values[row], row + 1));
        (!rows.is_empty()).then(|| {
            format!(
                "{} is {}, so far from the rest as to swamp the fit and its score; if that is a \
                 mistake, or stands for \"unknown\", empty the cell",
                excerpt(&target.name),
                listed(places, 3),
            )
        })
    })
}

fn find(values: &[f64], rows: &[u32]) -> Vec<usize> {
    let sample = rows.iter().step_by(rows.len().div_ceil(101));
    let mut sample = Vec::from_iter(sample.map(|&row| values[row as usize]));
    sample.sort_unstable_by(f64::total_cmp);
    let middle = sample[sample.len() / 2];

    // The furthest rows so far, furthest first, and the squares of the others.
    let (mut furthest, mut squares) = (vec![(0.0, 0); MOST.min(rows.len() / RARE) + 1], 0.0);
    for row in rows.iter().map(|&row| row as usize) {
        let mut distance = (values[row] - middle).abs();
        if distance > furthest[furthest.len() - 1].0 {
            furthest.insert(furthest.partition_point(|other| other.0 >= distance), (distance, row));
            distance = furthest.pop().map_or(0.0, |nearest| nearest.0);
        }
        squares += distance * distance;
    }
    while let Some((next, _)) = furthest.pop() {
        squares += next * next;
        if furthest
            .last()
            .is_some_and(|&(last, _)| next > 0.0 && last > GAP * next && last * last > squares)
        {
            break;
        }
    }
    furthest.into_iter().map(|(_, row)| row).collect()
}
