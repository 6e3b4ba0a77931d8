//! One line of CSV for each row of a table.

use std::collections::HashSet;
use std::io::Write;

use treeforge_model::{Evaluator, Interval, Target, ensure};

use super::cells::{push_number, text_cell};
use super::lines::{end_line, giving_way, header_line};
use crate::{Error, Findings, RowReader, Rows};

/// Predicts each row of a table, as CSV: a header, then each target's value or class. The
/// reader's [kept](RowReader::keep) columns come last.
///
/// Where a model's classes have no labels, the column is headed `class_index`, so that an index
/// cannot pass for a label.
#[derive(Debug, Clone)]
pub struct PredictionWriter<'e> {
    evaluator: &'e Evaluator,
    /// Each target's classes, as cells.
    classes: Vec<Vec<String>>,
    has_probabilities: bool,
    has_raw_scores: bool,
    /// None, or one for each target.
    intervals: Vec<Interval>,
}

impl<'e> PredictionWriter<'e> {
    /// A writer of values or classes alone.
    pub fn new(evaluator: &'e Evaluator) -> Self {
        let classes = |target: &Target| target.classes.iter().map(|c| text_cell(c)).collect();
        let classes = evaluator.model().targets.iter().map(classes).collect();
        Self {
            evaluator,
            classes,
            has_probabilities: false,
            has_raw_scores: false,
            intervals: Vec::new(),
        }
    }

    /// Whether to add each class's probability.
    ///
    /// # Errors
    /// If they are asked of a model that predicts numbers.
    pub fn proba(self, has_probabilities: bool) -> Result<Self, Error> {
        ensure!(
            !has_probabilities || self.evaluator.model().is_classifier(),
            Options,
            "`proba` needs a classifier, but this model predicts numbers"
        );
        Ok(Self { has_probabilities, ..self })
    }

    /// Adds the lower and upper end of each target's interval at this level.
    ///
    /// # Errors
    /// As for [`Model::intervals`](treeforge_model::Model::intervals).
    pub fn interval(self, level: f64) -> Result<Self, Error> {
        Ok(Self { intervals: self.evaluator.model().intervals(level)?, ..self })
    }

    /// Whether to add the raw scores, as they are before the link function.
    #[must_use]
    pub fn raw(self, has_raw_scores: bool) -> Self {
        Self { has_raw_scores, ..self }
    }

    /// Streams the predictions for the rows that `reader` reads for the evaluator's model.
    ///
    /// # Errors
    /// If a cell does not fit its feature, or `out` fails. Only the former names a file.
    pub fn write(&self, out: &mut dyn Write, reader: RowReader) -> Result<Findings, Error> {
        // The header waits for the first rows, so that a table refused at once prints nothing.
        let mut header = header_line(self.names(), &reader);
        let mut print = |lines: String| -> Result<(), Error> {
            out.write_all(std::mem::take(&mut header).as_bytes())?;
            Ok(out.write_all(lines.as_bytes())?)
        };
        let findings = reader.for_each(|rows| self.lines(&rows), &mut print)?;
        print(String::new())?;
        Ok(findings)
    }

    fn names(&self) -> Vec<String> {
        let targets = &self.evaluator.model().targets;
        let labelled = targets.iter().filter(|target| !target.unlabelled);
        let labelled: HashSet<&str> = labelled.map(|target| target.name.as_str()).collect();
        let column = |kind: &str, target: &Target, class: Option<&String>| {
            let name = (targets.len() > 1).then_some(target.name.as_str());
            let parts = [Some(kind), name, class.map(String::as_str)];
            let name = Vec::from_iter(parts.into_iter().flatten()).join("_");
            giving_way(&name, |name| labelled.contains(name))
        };
        let answer = |target: &Target| match target.unlabelled {
            true => column("class_index", target, None),
            false => target.name.clone(),
        };
        let mut names = Vec::from_iter(targets.iter().map(answer));
        for target in targets.iter().filter(|_| self.has_probabilities) {
            names.extend(target.classes.iter().map(|class| column("p", target, Some(class))));
        }
        for target in targets.iter().take(self.intervals.len()) {
            names.extend(["lower", "upper"].map(|end| column(end, target, None)));
        }
        let members = self.evaluator.model().n_members();
        for member in (1..=members).filter(|_| self.has_raw_scores) {
            let raw = if members > 1 { format!("raw{member}") } else { "raw".to_owned() };
            for target in targets {
                let class = |score| target.classes.get(score).filter(|_| target.n_scores() > 1);
                names
                    .extend((0..target.n_scores()).map(|score| column(&raw, target, class(score))));
            }
        }
        names
    }

    fn lines(&self, rows: &Rows) -> String {
        let is_classifier = self.evaluator.model().is_classifier();
        let predictions = self.evaluator.evaluate(&rows.inputs);
        let classes = if is_classifier { predictions.classes() } else { Vec::new() };
        let has_outputs = self.has_probabilities || !is_classifier;
        let outputs = if has_outputs { predictions.outputs() } else { Vec::new() };
        let raw = if self.has_raw_scores { predictions.raw() } else { &[] };

        let [n_classes, n_outputs, n_raw] =
            [classes.len(), outputs.len(), raw.len()].map(|all| all / rows.len().max(1));
        let mut text = String::with_capacity(20 * rows.len());
        for row in 0..rows.len() {
            for (&class, cells) in classes[row * n_classes..][..n_classes].iter().zip(&self.classes)
            {
                text.push_str(&cells[class]);
                text.push(',');
            }
            let outputs = outputs[row * n_outputs..][..n_outputs].iter().copied();
            let ends = self.intervals.iter().zip(outputs.clone());
            let ends = ends.flat_map(|(interval, value)| interval.around(value));
            for x in outputs.chain(ends).chain(raw[row * n_raw..][..n_raw].iter().copied()) {
                push_number(&mut text, x);
                text.push(',');
            }
            text.pop();
            end_line(&mut text, rows, row);
        }
        text
    }
}
