//! Streaming a table's rows, once its columns are matched to a model.

use treeforge_model::ModelParts;

use super::Rows;
use super::binding::Binding;
use super::decode::Decoder;
use super::findings::{Findings, Tally};
use crate::file::delimited::Expected;
use crate::provenance::headerless_width;
use crate::scan::names::ColumnNames;
use crate::scan::{self, Scanner};
use crate::{Error, Table};

/// A block of rows holds at most about this many inputs and scores.
const MOST_VALUES: usize = 1 << 22;

/// A table whose columns have been matched to a model's features.
pub struct RowReader<'a> {
    scanner: Scanner<'a>,
    decoder: Decoder<'a>,
}

impl<'a> Table<'a> {
    /// Finds a model's columns. Each will be read as the model says, whatever it looks like.
    ///
    /// # Errors
    /// If the header cannot be read, or lacks a column that the model needs; or if the model
    /// cannot tell whether a column holds the names of categories or their codes.
    pub fn rows(self, model: &'a ModelParts, binding: &Binding) -> Result<RowReader<'a>, Error> {
        self.rows_ignoring(model, binding.clone(), |_| false)
    }

    /// Like [`Table::rows`], with the columns that `is_ignored` picks by name passed over too.
    pub(crate) fn rows_ignoring(
        mut self,
        model: &'a ModelParts,
        mut binding: Binding,
        is_ignored: impl Fn(&str) -> bool,
    ) -> Result<RowReader<'a>, Error> {
        let file = self.name.clone();
        let in_file = |error: Error| error.in_file(&file);
        self.format.na.extend_from_slice(&model.missing_marks);
        let (shape, mut scanner) =
            scan::start(self, &expected(model, &binding)).map_err(in_file)?;
        let names = (0..shape.names.len()).map(|column| shape.names.get(column));
        binding.ignore.extend(names.filter(|name| is_ignored(name)));
        let positions = binding.positions(model, &shape).map_err(in_file)?;
        let values = model.features.len() + model.base_scores.len();
        scanner.limit_rows(MOST_VALUES / values.max(1), shape.names.len());
        Ok(RowReader { scanner, decoder: Decoder::new(model, shape, positions) })
    }
}

fn expected(model: &ModelParts, binding: &Binding) -> Expected {
    let own = model.features.iter().map(|feature| &feature.name);
    let given = binding.features.iter().chain(&binding.targets).chain(&binding.ignore);
    let categories = model.features.iter().flat_map(|feature| &feature.categories);
    let classes = model.targets.iter().flat_map(|target| &target.classes);
    let mut texts = own.clone().chain(categories).chain(classes);
    Expected {
        is_headerless: headerless_width(model).is_some(),
        may_be_one_column: model.features.len() == 1 && !binding.with_targets,
        has_quoted_names: texts.any(|text| text.trim_start().starts_with('\'')),
        ..Expected::names(own.chain(given).map(String::as_str))
    }
}

impl RowReader<'_> {
    /// Reads these columns too, as they were written: see [`Rows::kept`]. Each is given as in a
    /// [`Selection`](crate::Selection).
    ///
    /// # Errors
    /// If the table has no such column.
    pub fn keep(self, columns: &[String]) -> Result<Self, Error> {
        let shape = &self.decoder.shape;
        let columns = shape.names.find_all(columns).map_err(|error| error.in_file(&shape.file))?;
        self.keep_at(columns)
    }

    /// Like [`RowReader::keep`], for columns counted from 0.
    pub(crate) fn keep_at(mut self, columns: Vec<usize>) -> Result<Self, Error> {
        let Decoder { shape, positions, .. } = &mut self.decoder;
        let readable = columns.iter().try_for_each(|&column| shape.names.check_readable(column));
        readable.map_err(|error| error.in_file(&shape.file))?;
        positions.kept = columns;
        Ok(self)
    }

    /// The table's header, and the column of each of the model's features.
    pub(crate) fn columns(&self) -> (&ColumnNames, &[Option<usize>]) {
        (&self.decoder.shape.names, &self.decoder.positions.features)
    }

    /// The names of the [kept](RowReader::keep) columns.
    pub fn kept_names(&self) -> Vec<String> {
        let Decoder { shape, positions, .. } = &self.decoder;
        positions.kept.iter().map(|&column| shape.names.get(column)).collect()
    }

    /// Streams the rows in blocks: `work` runs on rayon's threads, and `consume` takes its
    /// results in the table's order.
    ///
    /// # Errors
    /// The first error of `consume`, or about a cell that does not fit its feature.
    pub fn for_each<T: Send, E: From<Error>>(
        self,
        work: impl Fn(Rows) -> T + Sync,
        mut consume: impl FnMut(T) -> Result<(), E>,
    ) -> Result<Findings, E> {
        let Self { mut scanner, decoder } = self;
        let Decoder { model, shape, positions, .. } = &decoder;
        let mut total = Tally::new(model);
        scanner.scan(
            shape,
            &mut total,
            |total, block| decoder.read(block, total).map(|(rows, tally)| (work(rows), tally)),
            |total, (result, tally)| {
                total.add(tally);
                consume(result)
            },
        )?;
        if positions.targets.is_empty() {
            total.trailing_empty_rows = scanner.trailing_empty_rows();
        }
        total.totals.excuse(|label| decoder.is_category(label));
        Ok(total.finish(model, shape, positions).map_err(|error| error.in_file(&shape.file))?)
    }

    /// Reads all the rows into memory.
    ///
    /// # Errors
    /// If a cell does not fit its feature.
    pub fn read_all(self) -> Result<(Rows, Findings), Error> {
        let mut all = Rows::default();
        let append = |rows| {
            all.append(rows);
            Ok::<_, Error>(())
        };
        let findings = self.for_each(|rows| rows, append)?;
        Ok((all, findings))
    }
}
