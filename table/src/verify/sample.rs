//! A table's rows, with the predictions that they must get.

use std::collections::HashSet;

use treeforge_model::text::trim;
use treeforge_model::{Error, Kind, Model, Naming, ensure, error};

use crate::scan::names::ColumnNames;
use crate::{Binding, Rows, Table};

pub(super) struct Sample {
    rows: Rows,
    /// The names of the columns of predictions, which come first among the rows' kept cells.
    pub(super) expected: Vec<String>,
    /// The tested features that may have categories. Their cells follow the predictions.
    pub(super) categorical: Vec<usize>,
    /// Those of them whose cells may be names or codes. They are read as codes.
    pub(super) open_features: Vec<usize>,
    pub(super) notes: Vec<String>,
}

impl Sample {
    pub(super) fn read(
        table: Table<'_>,
        model: &Model,
        binding: &Binding,
        expected: &[String],
    ) -> Result<Self, Error> {
        let used = model.used_features();
        let tested = || model.features.iter().enumerate().filter(|(at, _)| used[*at]);
        let categorical = tested()
            .filter(|(_, f)| f.kind == Kind::Categorical || f.naming == Naming::Unknown)
            .map(|(at, _)| at);
        let categorical = Vec::from_iter(categorical);
        let open_features =
            Vec::from_iter(tested().filter(|(_, f)| f.naming == Naming::Unknown).map(|(at, _)| at));

        // What a trial may change must not be applied while reading.
        let mut lenient = model.clone().into_parts();
        lenient.features.iter_mut().for_each(|feature| feature.missing_values.clear());
        for &at in &open_features {
            let feature = &mut lenient.features[at];
            (feature.kind, feature.naming) = (Kind::Categorical, Naming::Known);
            feature.categories = vec![String::new()];
        }

        let file = table.name().to_owned();
        let mut binding = binding.clone();
        binding.ignore.extend_from_slice(expected);
        let reader = table
            .rows_ignoring(&lenient, binding, |name| expected.is_empty() && is_marked(name))?;
        let (header, inputs) = reader.columns();
        let mut columns = predictions(header, inputs, expected).map_err(|e| e.in_file(&file))?;
        let expected = columns.iter().map(|&column| header.get(column)).collect();
        columns.extend(categorical.iter().filter_map(|&at| inputs[at]));

        let (rows, findings) = reader.keep_at(columns)?.read_all()?;
        if rows.is_empty() {
            return Err(error!(Data, "the table has no rows, so it proves nothing").in_file(file));
        }
        // The reader has taken every cell of an open feature for an unseen category.
        let notes = if open_features.is_empty() { findings.notes } else { Vec::new() };
        Ok(Self { rows, expected, categorical, open_features, notes })
    }

    pub(super) fn len(&self) -> usize {
        self.rows.len()
    }

    pub(super) fn place(&self, row: usize) -> String {
        self.rows.place(row).to_string()
    }

    /// A row's inputs, before any is taken for a missing value.
    pub(super) fn inputs(&self, row: usize) -> &[f64] {
        self.rows.input(row)
    }

    /// One of a row's predictions, as text and as a number or NaN.
    pub(super) fn cell(&self, row: usize, column: usize) -> (&str, f64) {
        (&self.rows.kept(row)[column], self.rows.kept_numbers(row)[column])
    }

    /// A whole column of predictions.
    pub(super) fn column(&self, column: usize) -> impl Iterator<Item = (&str, f64)> + Clone {
        (0..self.len()).map(move |row| self.cell(row, column))
    }

    /// A row's cell for the `k`th of the categorical features.
    pub(super) fn category(&self, row: usize, k: usize) -> (&str, f64) {
        let (text, number) = self.cell(row, self.expected.len() + k);
        (trim(text), number)
    }
}

fn is_marked(name: &str) -> bool {
    name.split('_').next() == Some("expected")
}

/// The columns that `expected` names or, if it is empty, that are named as predictions.
fn predictions(
    header: &ColumnNames,
    inputs: &[Option<usize>],
    expected: &[String],
) -> Result<Vec<usize>, Error> {
    let inputs: HashSet<_> = inputs.iter().flatten().collect();
    let mut columns = header.find_all(expected)?;
    if expected.is_empty() {
        let marked = (0..header.len()).filter(|&at| is_marked(&header.get(at)));
        columns.extend(marked.filter(|at| !inputs.contains(at)));
    }
    ensure!(
        !columns.is_empty(),
        Options,
        "no column is named expected; name the other tool's predictions with `expected`"
    );
    match columns.iter().find(|column| inputs.contains(column)) {
        Some(&at) => Err(error!(Options, "{} is one of the model's inputs", header.describe(at))),
        None => Ok(columns),
    }
}
