//! One way to predict a sample's rows and to read its predictions, and how well the two agree.

use std::collections::HashMap;
use std::rc::Rc;

use treeforge_model::text::Vocabulary;
use treeforge_model::{Error, Evaluator, Importer, Model, Precision};

use super::Difference;
use super::precision::{Written, link_error};
use super::quantity::{self, Quantity};
use super::sample::Sample;

/// Few enough that their scores stay small, even with thousands of classes.
const ROWS_AT_ONCE: usize = 1024;

/// How a categorical feature's cells become its inputs.
#[derive(Debug, Clone, PartialEq)]
pub(super) enum Coding {
    /// As the model says.
    AsRead,
    /// Each is its code.
    Codes,
    /// Each is one of these names, with its code.
    Names(Rc<HashMap<String, u32>>),
}

#[derive(Clone)]
pub(super) struct Trial<'s> {
    pub(super) sample: &'s Sample,
    /// The model before, and the options that the trial adds to it.
    base: Model,
    pub(super) options: Importer,
    evaluator: Rc<Evaluator>,
    classes: Rc<[Vocabulary]>,
    /// For each of the sample's categorical features.
    pub(super) codings: Vec<Coding>,
    /// If not empty, each input less the first number and divided by the second.
    pub(super) scaling: Vec<[f64; 2]>,
    /// What each column of predictions holds, and how it was written.
    columns: Vec<(Quantity, Written)>,
    /// A relative error to allow, beyond the promised one.
    pub(super) slack: f64,
}

/// The differences among some rows.
#[derive(Debug, Default)]
pub(super) struct Outcome {
    pub(super) rows: Vec<usize>,
    pub(super) cells: usize,
    /// The sum of the differences between numbers, and 1 for each between classes.
    pub(super) distance: f64,
}

/// All that a model says of one row.
#[derive(Default)]
pub(super) struct Prediction {
    raw: Vec<f64>,
    pub(super) outputs: Vec<f64>,
    pub(super) classes: Vec<usize>,
}

impl Prediction {
    pub(super) fn set(&mut self, model: &Model, raw: &[f64]) {
        raw.clone_into(&mut self.raw);
        self.outputs.clear();
        model.link_scores(&mut self.raw, &mut self.outputs);
        self.raw.copy_from_slice(raw);
        self.classes.clear();
        self.classes.extend(model.classes_of(raw));
    }
}

impl<'s> Trial<'s> {
    /// The model as it is, under a meaning of the columns that agrees, or else the likeliest.
    pub(super) fn first(
        model: &Model,
        sample: &'s Sample,
        raw: bool,
        rows: &[usize],
    ) -> Result<(Self, Outcome), Error> {
        let coding =
            |at| if sample.open_features.contains(at) { Coding::Codes } else { Coding::AsRead };
        let plain = Self {
            sample,
            base: model.clone(),
            options: Importer::new(),
            evaluator: Rc::new(Evaluator::new(model)),
            classes: vocabularies(model),
            codings: sample.categorical.iter().map(coding).collect(),
            scaling: Vec::new(),
            columns: Vec::new(),
            slack: 0.0,
        };
        let mut tried =
            Vec::from_iter(quantity::meanings(model, sample, raw)?.iter().map(|meaning| {
                let trial = plain.with_meaning(meaning);
                let outcome = trial.run(rows);
                (trial, outcome)
            }));
        Ok(tried.swap_remove(tried.iter().position(|(_, outcome)| outcome.cells == 0).unwrap_or(0)))
    }

    pub(super) fn model(&self) -> &Model {
        self.evaluator.model()
    }

    pub(super) fn meaning(&self) -> Vec<Quantity> {
        self.columns.iter().map(|(quantity, _)| *quantity).collect()
    }

    /// The same trial, with the columns of predictions taken for these quantities.
    pub(super) fn with_meaning(&self, meaning: &[Quantity]) -> Self {
        let is_probability = |at: &usize| {
            self.model().is_classifier() && matches!(meaning[*at], Quantity::Output(_))
        };
        // A rare class's column may hold only zeros, which would say nothing of its precision.
        let probabilities = (0..meaning.len()).filter(is_probability);
        let together = Written::of(probabilities.flat_map(|at| self.sample.column(at)));
        let written = |at| match is_probability(&at) {
            true => together.exact_if_whole(),
            false => Written::of(self.sample.column(at)),
        };
        let columns = meaning.iter().enumerate().map(|(at, &quantity)| (quantity, written(at)));
        Self { columns: columns.collect(), ..self.clone() }
    }

    /// The same trial with other options, or `None` if they do not fit the model.
    pub(super) fn with_options(&self, options: Importer) -> Option<Self> {
        Self { options, ..self.clone() }.with_base(self.base.clone())
    }

    /// The same trial of another model.
    pub(super) fn with_base(&self, base: Model) -> Option<Self> {
        let model = self.options.revise(base.clone()).ok()?.model;
        let (evaluator, classes) = (Rc::new(Evaluator::new(&model)), vocabularies(&model));
        Some(Self { base, evaluator, classes, ..self.clone() })
    }

    /// Appends a row's inputs.
    pub(super) fn push_inputs(&self, row: usize, inputs: &mut Vec<f64>) {
        let start = inputs.len();
        inputs.extend_from_slice(self.sample.inputs(row));
        let inputs = &mut inputs[start..];
        for (k, (&feature, coding)) in self.sample.categorical.iter().zip(&self.codings).enumerate()
        {
            let (text, number) = self.sample.category(row, k);
            match coding {
                Coding::AsRead => {}
                Coding::Codes => inputs[feature] = number,
                Coding::Names(codes) => {
                    inputs[feature] = codes.get(text).map_or(f64::NAN, |&code| code.into());
                }
            }
        }
        for (x, [centre, spread]) in inputs.iter_mut().zip(&self.scaling) {
            *x = (*x - centre) / spread;
        }
    }

    /// Calls `visit` with each of the rows and its prediction.
    pub(super) fn predict(&self, rows: &[usize], mut visit: impl FnMut(usize, &Prediction)) {
        let (model, mut inputs, mut prediction) = (self.model(), Vec::new(), Prediction::default());
        for rows in rows.chunks(ROWS_AT_ONCE) {
            inputs.clear();
            rows.iter().for_each(|&row| self.push_inputs(row, &mut inputs));
            let scores = self.evaluator.evaluate(&inputs);
            for (&row, raw) in rows.iter().zip(scores.raw().chunks_exact(model.n_scores())) {
                prediction.set(model, raw);
                visit(row, &prediction);
            }
        }
    }

    pub(super) fn run(&self, rows: &[usize]) -> Outcome {
        let mut outcome = Outcome::default();
        self.predict(rows, |row, prediction| {
            let before = outcome.cells;
            for (_, distance) in self.mismatches(row, prediction) {
                outcome.cells += 1;
                outcome.distance += distance;
            }
            outcome.rows.extend((outcome.cells > before).then_some(row));
        });
        outcome
    }

    /// The columns in which a row differs from a prediction, each with the size of its difference.
    pub(super) fn mismatches(
        &self,
        row: usize,
        prediction: &Prediction,
    ) -> impl Iterator<Item = (usize, f64)> {
        self.columns.iter().enumerate().filter_map(move |(column, &(quantity, written))| {
            let (text, expected) = self.sample.cell(row, column);
            let (found, error) = match quantity {
                Quantity::Class(target) => {
                    let class = self.classes[target].find(text).code();
                    return (class != Some(prediction.classes[target] as u32))
                        .then_some((column, 1.0));
                }
                Quantity::Output(at) => (prediction.outputs[at], self.output_error(prediction, at)),
                Quantity::Raw(at) => (prediction.raw[at], 0.0),
            };
            let slack = self.slack * found.abs().max(1.0);
            let distance = Some((expected - found).abs()).filter(|gap| gap.is_finite());
            (!written.admits(expected, found, error + slack))
                .then(|| (column, distance.unwrap_or(1.0)))
        })
    }

    fn output_error(&self, prediction: &Prediction, at: usize) -> f64 {
        // The first of two probabilities is 1 less the second, and so has its error too.
        let is_complement = self.model().targets[0].cutoff.is_some() && at.is_multiple_of(2);
        let other = prediction.outputs.get(at + 1).filter(|_| is_complement);
        link_error(self.model(), prediction.outputs[at].abs().max(other.copied().unwrap_or(0.0)))
    }

    /// A row's first difference.
    pub(super) fn difference(&self, row: usize) -> Option<Difference> {
        let (model, mut difference) = (self.model(), None);
        let number = |x: f64| match model.score_precision {
            Precision::F32 => format!("{:?}", x as f32),
            Precision::F64 => format!("{x:?}"),
        };
        self.predict(&[row], |_, prediction| {
            difference = self.mismatches(row, prediction).next().map(|(column, _)| Difference {
                place: self.sample.place(row),
                column: self.sample.expected[column].clone(),
                expected: self.sample.cell(row, column).0.to_owned(),
                found: match self.columns[column].0 {
                    Quantity::Class(at) => {
                        model.targets[at].classes[prediction.classes[at]].clone()
                    }
                    Quantity::Output(at) => number(prediction.outputs[at]),
                    Quantity::Raw(at) => number(prediction.raw[at]),
                },
            });
        });
        difference
    }

    /// What is compared, and how closely.
    pub(super) fn describe(&self) -> String {
        let outputs = if self.model().is_classifier() { "probabilities" } else { "values" };
        let mut parts =
            Vec::from_iter(self.columns.iter().map(|&(quantity, written)| match quantity {
                Quantity::Class(_) => "classes".to_owned(),
                Quantity::Output(_) => format!("{outputs}{}", written.describe()),
                Quantity::Raw(_) => format!("raw scores{}", written.describe()),
            }));
        parts.dedup();
        parts.join(" and ")
    }
}

fn vocabularies(model: &Model) -> Rc<[Vocabulary]> {
    model.targets.iter().map(|target| Vocabulary::new(&target.classes)).collect()
}
