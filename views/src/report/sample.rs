//! The rows that the charts draw, and the one target that they are about.

use treeforge_model::{Model, Target};
use treeforge_trainer::table::Rows;

use crate::words::Room;

/// More dots than this only make a chart darker and the file larger.
const MOST_DOTS: usize = 1000;

pub(super) struct Sample<'a> {
    pub(super) target: &'a Target,
    /// Where the target starts among the model's outputs.
    pub(super) first_output: usize,
    pub(super) rows: Vec<Row<'a>>,
    is_only_target: bool,
}

pub(super) struct Row<'a> {
    pub(super) inputs: &'a [f64],
    /// The target's value, or its class's index.
    pub(super) truth: f64,
}

impl<'a> Sample<'a> {
    pub(super) fn new(model: &'a Model, rows: &'a Rows, target: usize) -> Self {
        let row = |at| Row { inputs: rows.input(at), truth: rows.target(at)[target] };
        Self {
            target: &model.targets[target],
            first_output: model.targets[..target].iter().map(Target::n_outputs).sum(),
            rows: spread(rows.len(), MOST_DOTS).map(row).collect(),
            is_only_target: model.targets.len() == 1,
        }
    }

    /// The same target, with other rows.
    pub(super) fn with_rows(&self, rows: Vec<Row<'a>>) -> Self {
        Self { rows, ..*self }
    }

    /// A section's heading, which names the target if there are several.
    pub(super) fn heading(&self, topic: &str) -> String {
        let name = Room::LINE.name(&self.target.name);
        if self.is_only_target { topic.to_owned() } else { format!("{topic}: {name}") }
    }
}

/// At most this many ascending indices below `length`: one from each of equal stretches, at a
/// place that varies so that a table with a period is not caught at one phase.
pub(super) fn spread(length: usize, most: usize) -> impl Iterator<Item = usize> {
    let count = length.min(most);
    (0..count).map(move |at| {
        let (start, end) = (at * length / count, (at + 1) * length / count);
        start + ((jitter(at) + 0.5) * (end - start) as f64) as usize
    })
}

/// Offsets from -0.5 to 0.5 that spread evenly, by the golden ratio.
pub(super) fn jitter(index: usize) -> f64 {
    (index as f64 * 0.618_034).fract() - 0.5
}

/// The items that occur most often, in ascending order.
pub(super) fn commonest<T: Ord + Copy>(items: impl Iterator<Item = T>, most: usize) -> Vec<T> {
    let mut items: Vec<T> = items.collect();
    items.sort_unstable();
    let mut runs: Vec<&[T]> = items.chunk_by(T::eq).collect();
    runs.sort_by_key(|run| std::cmp::Reverse(run.len()));
    let mut chosen: Vec<T> = runs.iter().take(most).map(|run| run[0]).collect();
    chosen.sort_unstable();
    chosen
}
