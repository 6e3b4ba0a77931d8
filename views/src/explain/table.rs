//! Every row's contributions as CSV, with a line for each row and raw score.

use std::collections::HashSet;
use std::io::Write;
use std::ops::Range;

use rayon::prelude::*;
use treeforge_model::{Evaluator, Explainer, Model};
use treeforge_table::write::{end_line, giving_way, header_line, push_number, text_cell};
use treeforge_table::{Findings, RowReader, Rows};

use crate::Error;
use crate::words::score_names;

/// The rows that one thread explains at a time, unless they would give more values than this.
const TASK_ROWS: usize = 256;
const TASK_VALUES: usize = 1 << 19;

/// Writes CSV with a line for each row and raw score: each feature's contribution, then the
/// expected score and the raw score that they add up to. `reader` reads the rows for `model`, and its
/// [kept](RowReader::keep) columns come last.
///
/// # Errors
/// If a cell does not fit its feature, or `out` fails.
pub fn write_contributions(
    out: &mut dyn Write,
    model: &Model,
    reader: RowReader,
) -> Result<Findings, Error> {
    let lines = Lines::new(model);
    let width = model.features.len();
    let task_rows = (TASK_VALUES / (width * model.n_scores())).clamp(1, TASK_ROWS);
    let batch_rows = 4 * rayon::current_num_threads() * task_rows;
    // The header waits for the first rows, so that a table refused at once prints nothing.
    let mut header = header_line(names(model), &reader);
    let mut passed = 0;
    let mut write_block = |rows: Rows| -> Result<(), Error> {
        out.write_all(std::mem::take(&mut header).as_bytes())?;
        for first in (0..rows.len()).step_by(batch_rows) {
            let tasks =
                (first..rows.len().min(first + batch_rows)).into_par_iter().step_by(task_rows);
            let texts = tasks
                .map(|start| lines.of(&rows, start..rows.len().min(start + task_rows), passed));
            texts.collect::<Vec<_>>().iter().try_for_each(|text| out.write_all(text.as_bytes()))?;
        }
        passed += rows.len();
        Ok(())
    };
    let findings = reader.for_each(|rows| rows, &mut write_block)?;
    write_block(Rows::default())?;
    Ok(findings)
}

/// The features keep their names. The other columns give way, with a leading underscore.
fn names(model: &Model) -> Vec<String> {
    let features = model.features.iter().map(|feature| feature.name.clone());
    let taken: HashSet<String> = features.clone().collect();
    let own = |name| giving_way(name, |name| taken.contains(name));
    let names = ["row", "score"].map(own).into_iter().chain(features);
    names.chain(["expected", "raw"].map(own)).collect()
}

struct Lines<'m> {
    model: &'m Model,
    explainer: Explainer<'m>,
    evaluator: Evaluator,
    /// Each raw score's name, as a cell.
    scores: Vec<String>,
}

impl<'m> Lines<'m> {
    fn new(model: &'m Model) -> Self {
        let scores = score_names(model).map(|name| text_cell(&name)).collect();
        Self { model, explainer: Explainer::new(model), evaluator: Evaluator::new(model), scores }
    }

    /// The lines of some rows of a block, which follows `passed` other rows.
    fn of(&self, rows: &Rows, part: Range<usize>, passed: usize) -> String {
        let (width, n_scores) = (self.model.features.len(), self.scores.len());
        let inputs = &rows.inputs[part.start * width..part.end * width];
        let mut contributions = vec![0.0; inputs.len() * n_scores];
        let mut raw = vec![0.0; contributions.len() / width];
        self.explainer.contributions(inputs, &mut contributions);
        self.evaluator.raw_scores(inputs, &mut raw);

        let mut text = String::new();
        for (line, (parts, raw)) in contributions.chunks(width).zip(&raw).enumerate() {
            let (row, score) = (part.start + line / n_scores, line % n_scores);
            text.extend([&(passed + row + 1).to_string(), ",", &self.scores[score]]);
            for &number in parts.iter().chain([&self.explainer.expected()[score], raw]) {
                text.push(',');
                push_number(&mut text, number);
            }
            end_line(&mut text, rows, row);
        }
        text
    }
}
