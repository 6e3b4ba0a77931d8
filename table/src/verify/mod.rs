//! Checking a model against another tool's predictions, and finding why they differ.
//!
//! ```
//! # use treeforge_model::{Feature, Model, ModelParts, Node, Side, Split, Target, TreeBuilder};
//! # let mut tree = TreeBuilder::new(0..1);
//! # tree.push(Node::split(Split::at_most(0, 2.5, Side::Right)), &[5.0]);
//! # tree.push(Node::leaf(), &[1.25]);
//! # tree.push(Node::leaf(), &[9.0]);
//! # let (features, targets) = (vec![Feature::numeric("size")], vec![Target::regression("y")]);
//! # let model = Model::new(ModelParts::new(features, targets, vec![tree.finish()?]))?;
//! use treeforge_table::verify::Verifier;
//! use treeforge_table::{Binding, Format, Table};
//!
//! let text = "size,theirs\n1,1.25\n0,9.00\n";
//! let table = Table::from_reader("rows", text.as_bytes(), Format::default());
//! let verdict = Verifier::new(&model).expected(["theirs"]).verify(table, &Binding::default())?;
//!
//! assert_eq!((verdict.agrees(), verdict.differing_rows), (false, 1));
//! assert!(verdict.causes[0].contains("`missing_value = 0`"));
//! # Ok::<(), treeforge_table::Error>(())
//! ```

mod cause;
mod cells;
mod diagnose;
mod precision;
mod quantity;
mod sample;
mod trial;

use std::fmt;

use treeforge_model::{Error, Model};

use crate::{Binding, Table};
use sample::Sample;
use trial::Trial;

/// How many differences a [`Verdict`] lists.
const SHOWN: usize = 5;

/// Compares a model's predictions with those that a table holds beside their inputs.
#[derive(Debug, Clone)]
#[must_use = "nothing is compared until `verify` is called"]
pub struct Verifier {
    model: Model,
    with_all_trees: Option<Model>,
    expected: Vec<String>,
    raw: bool,
}

/// How a model's predictions compare with a table's.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Verdict {
    /// The number of rows, which is never zero.
    pub rows: usize,
    /// How many of them have any prediction that differs.
    pub differing_rows: usize,
    /// What was compared, and how closely, such as `classes and probabilities to 4 decimals`.
    pub compared: String,
    /// The first difference of each of the first few rows that differ.
    pub differences: Vec<Difference>,
    /// What was found to remove the differences, as plain sentences that name the options to give.
    pub causes: Vec<String>,
    /// How many rows still differ with all those causes mended.
    pub unexplained_rows: usize,
    /// What stood out while the table was read.
    pub notes: Vec<String>,
    /// Whether the model leaves open what a column's cells mean.
    is_open: bool,
}

/// One cell that is not the model's prediction.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Difference {
    /// The row's place in its file, such as `line 7`.
    pub place: String,
    /// The cell's column.
    pub column: String,
    /// The cell.
    pub expected: String,
    /// The model's prediction.
    pub found: String,
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { place, column, expected, found } = self;
        let expected = if expected.is_empty() { "empty" } else { expected };
        write!(f, "{place}: {column} is {expected}, but the model gives {found}")
    }
}

impl Verdict {
    /// Whether the model, as it stands, gives every row the table's prediction.
    pub fn agrees(&self) -> bool {
        self.differing_rows == 0 && !self.is_open
    }
}

impl Verifier {
    /// Compares values, classes or probabilities with the columns `expected` and `expected_…`.
    pub fn new(model: &Model) -> Self {
        Self { model: model.clone(), with_all_trees: None, expected: Vec::new(), raw: false }
    }

    /// Names the columns of predictions, as a [`Binding`] names columns. They hold each target's
    /// value or class; or each class's probability, or only the second of two; or the classes and
    /// then the probabilities.
    pub fn expected(self, columns: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { expected: columns.into_iter().map(Into::into).collect(), ..self }
    }

    /// Whether the numbers are raw scores, in place of values or probabilities.
    pub fn raw(self, raw: bool) -> Self {
        Self { raw, ..self }
    }

    /// The same model with the [trees that were left out](Model::trees_left_out), to be tried if
    /// rows differ.
    pub fn with_all_trees(self, model: Model) -> Self {
        Self { with_all_trees: Some(model), ..self }
    }

    /// Reads the whole table, and compares each of its rows.
    ///
    /// # Errors
    /// If the table cannot be read or has no rows, or its columns do not suit the model.
    pub fn verify(&self, table: Table<'_>, binding: &Binding) -> Result<Verdict, Error> {
        let sample = Sample::read(table, &self.model, binding, &self.expected)?;
        let all = Vec::from_iter(0..sample.len());
        let (trial, outcome) = Trial::first(&self.model, &sample, self.raw, &all)?;
        let mut verdict = Verdict {
            rows: sample.len(),
            differing_rows: outcome.rows.len(),
            compared: trial.describe(),
            differences: outcome
                .rows
                .iter()
                .take(SHOWN)
                .flat_map(|&r| trial.difference(r))
                .collect(),
            causes: Vec::new(),
            unexplained_rows: 0,
            notes: sample.notes.clone(),
            is_open: !sample.open_features.is_empty(),
        };
        if !verdict.agrees() {
            let found = diagnose::causes(trial, &outcome, self.with_all_trees.as_ref());
            (verdict.causes, verdict.unexplained_rows) = (found.causes, found.unexplained_rows);
            let left_out = self.model.trees_left_out();
            if verdict.unexplained_rows > 0 && left_out > 0 && self.with_all_trees.is_none() {
                verdict.notes.push(format!(
                    "the import left out {left_out} trees after the best iteration, which \
                     Booster.predict uses; verify XGBoost's own file to try them"
                ));
            }
        }
        Ok(verdict)
    }
}
