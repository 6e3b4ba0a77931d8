//! The targets as the outputs of a linear model, and the loss of a guess at one.

use std::ops::Range;

use super::scaled::Scaled;
use crate::{Dataset, Values};

/// Least squares separates many classes poorly, and its cost grows with their number.
const MOST_CLASSES: usize = 32;
/// Screening looks at no more outputs than this.
const MOST_SCREENED_OUTPUTS: usize = 4;

enum Truth<'a> {
    Number(Scaled<'a>),
    Class { codes: &'a [u32], n_classes: usize },
}

/// A guess is a scaled number, or a class's code.
pub(super) struct Response<'a> {
    data: &'a Dataset,
    /// Each target, and its outputs: one number, an indicator for each class, or none.
    targets: Vec<(Truth<'a>, Range<usize>)>,
}

impl<'a> Response<'a> {
    pub(super) fn new(data: &'a Dataset) -> Self {
        let mut end = 0;
        let targets = data.targets().iter().map(|column| {
            let (truth, width) = match &column.values {
                Values::Numbers(values) | Values::Dates(values) | Values::Times(values) => {
                    (Truth::Number(Scaled::new(values)), 1)
                }
                Values::Categories { codes, names } => {
                    let n_classes = names.len();
                    let width = if n_classes <= MOST_CLASSES { n_classes } else { 0 };
                    (Truth::Class { codes, n_classes }, width)
                }
            };
            end += width;
            (truth, end - width..end)
        });
        Self { data, targets: targets.collect() }
    }

    /// The number of outputs.
    pub(super) fn width(&self) -> usize {
        self.targets.last().map_or(0, |(_, outputs)| outputs.end)
    }

    pub(super) fn is_fitted(&self, target: usize) -> bool {
        !self.targets[target].1.is_empty()
    }

    /// A row's outputs, less the indicators that are not set.
    pub(super) fn entries(&self, row: usize) -> impl Iterator<Item = (usize, f64)> {
        let fitted = self.targets.iter().filter(|(_, outputs)| !outputs.is_empty());
        fitted.map(move |(truth, outputs)| match truth {
            Truth::Number(values) => (outputs.start, values.get(row)),
            Truth::Class { codes, .. } => (outputs.start + codes[row] as usize, 1.0),
        })
    }

    /// The first few outputs in these rows, each less its mean.
    pub(super) fn centred_outputs(&self, rows: &[usize]) -> Vec<Vec<f64>> {
        let mut outputs = vec![vec![0.0; rows.len()]; self.width().min(MOST_SCREENED_OUTPUTS)];
        for (at, &row) in rows.iter().enumerate() {
            let entries = self.entries(row).take_while(|&(k, _)| k < MOST_SCREENED_OUTPUTS);
            entries.for_each(|(output, value)| outputs[output][at] = value);
        }
        for values in &mut outputs {
            let mean = values.iter().sum::<f64>() / rows.len() as f64;
            values.iter_mut().for_each(|value| *value -= mean);
        }
        outputs
    }

    /// Each target's mean or commonest class in these parts of rows.
    pub(super) fn constants<'b>(&self, parts: impl Iterator<Item = &'b Vec<usize>>) -> Vec<f64> {
        let parts: Vec<_> = parts.collect();
        let rows = || parts.iter().copied().flatten().map(|&row| (row, self.data.weight(row)));
        let constant = |(truth, _): &(Truth, _)| match truth {
            Truth::Number(values) => {
                let add =
                    |[a, b]: [f64; 2], (row, weight)| [a + weight * values.get(row), b + weight];
                let [sum, weight] = rows().fold([0.0; 2], add);
                sum / weight
            }
            Truth::Class { codes, n_classes } => {
                let mut weights = vec![0.0; *n_classes];
                rows().for_each(|(row, weight)| weights[codes[row] as usize] += weight);
                first_greatest(&weights)
            }
        };
        self.targets.iter().map(constant).collect()
    }

    /// The guess at a target that the linear model's outputs amount to.
    pub(super) fn guess(&self, target: usize, outputs: &[f64]) -> f64 {
        match &self.targets[target] {
            (Truth::Number(_), at) => outputs[at.start],
            (Truth::Class { .. }, at) => first_greatest(&outputs[at.clone()]),
        }
    }

    pub(super) fn loss(&self, target: usize, row: usize, guess: f64) -> f64 {
        match &self.targets[target].0 {
            Truth::Number(values) => (values.get(row) - guess).powi(2),
            Truth::Class { codes, .. } => f64::from(f64::from(codes[row]) != guess),
        }
    }

    /// A mean loss as the error that is reported.
    pub(super) fn error(&self, target: usize, loss: f64) -> f64 {
        match &self.targets[target].0 {
            Truth::Number(values) => values.unscale(loss.sqrt()),
            Truth::Class { .. } => loss,
        }
    }
}

fn first_greatest(values: &[f64]) -> f64 {
    (0..values.len()).fold(0, |best, at| if values[at] > values[best] { at } else { best }) as f64
}
