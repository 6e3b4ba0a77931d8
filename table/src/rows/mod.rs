//! Reading a table as a model's inputs.

pub(crate) mod binding;
pub(crate) mod findings;
mod lookup;

use treeforge_model::{Feature, ModelParts};

use crate::cell::spelling::boolean;
use crate::columns::collect::Role;
use crate::file::delimited::header::Expected;
use crate::provenance::Provenance;
use crate::rows::binding::Columns;
use crate::rows::findings::{Findings, NameTally, Tally};
use crate::rows::lookup::{Lookup, Match};
use crate::scan::block::Block;
use crate::scan::dictionary::{Dictionary, Entry, translate};
use crate::scan::{Scanner, Shape};
use crate::{Binding, Table};
use crate::{Column, Error, MISSING_CODE, Values};

/// A block of rows holds at most about this many inputs and scores.
const MOST_VALUES: usize = 1 << 22;

/// Consecutive rows of a table, as a model takes them.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Rows {
    count: usize,
    /// Row after row, one number for each feature. A category is its code, and NaN is missing.
    pub inputs: Vec<f64>,
    /// Row after row, one number for each target, if they were asked for. A class is its index;
    /// one that the model does not know is the number of classes.
    pub targets: Vec<f64>,
    /// Each row's weight, if they were asked for.
    pub weights: Vec<f64>,
}

impl Rows {
    /// The number of rows.
    pub fn len(&self) -> usize {
        self.count
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    /// One row's inputs.
    pub fn input(&self, row: usize) -> &[f64] {
        self.share(&self.inputs, row)
    }

    /// One row's targets.
    pub fn target(&self, row: usize) -> &[f64] {
        self.share(&self.targets, row)
    }

    /// One row's weight, which is 1 if weights were not asked for.
    pub fn weight(&self, row: usize) -> f64 {
        self.weights.get(row).copied().unwrap_or(1.0)
    }

    fn share<'r>(&self, values: &'r [f64], row: usize) -> &'r [f64] {
        let width = values.len() / self.count;
        &values[row * width..][..width]
    }

    /// These rows, read with their targets, as the model's columns. Rows of a class that the model
    /// does not know are left out.
    pub fn to_columns(&self, model: &ModelParts) -> crate::Columns {
        let is_known = |&row: &usize| {
            let mut targets = model.targets.iter().zip(self.target(row));
            targets.all(|(target, &y)| target.classes.is_empty() || y < target.classes.len() as f64)
        };
        let rows = Vec::from_iter((0..self.count).filter(is_known));
        let column = |values: &[f64], at: usize, name: &str, names: &[String]| {
            let values = rows.iter().map(|&row| self.share(values, row)[at]);
            let values = if names.is_empty() {
                Values::Numbers(values.collect())
            } else {
                let codes = values.map(|x| if x.is_nan() { MISSING_CODE } else { x as u32 });
                Values::Categories { codes: codes.collect(), names: names.to_vec() }
            };
            Column { name: name.to_owned(), values }
        };
        let features = model.features.iter().enumerate();
        let targets = model.targets.iter().enumerate();
        let weights = || rows.iter().map(|&row| self.weights[row]).collect();
        crate::Columns {
            features: features
                .map(|(at, f)| column(&self.inputs, at, &f.name, &f.categories))
                .collect(),
            targets: targets
                .map(|(at, t)| column(&self.targets, at, &t.name, &t.classes))
                .collect(),
            weights: (!self.weights.is_empty()).then(weights),
            groups: None,
        }
    }
}

/// A table whose columns have been matched to a model's features.
pub struct RowReader<'a> {
    scanner: Scanner<'a>,
    plan: Plan<'a>,
}

struct Plan<'m> {
    model: &'m ModelParts,
    shape: Shape,
    columns: Columns,
    categories: Vec<Lookup<'m>>,
    classes: Vec<Lookup<'m>>,
}

impl<'a> Table<'a> {
    /// Finds a model's columns. Each will be read as the model says, whatever it looks like.
    ///
    /// # Errors
    /// If the header cannot be read, or lacks a column that the model needs.
    pub fn rows(
        mut self,
        model: &'a ModelParts,
        binding: &Binding,
    ) -> Result<RowReader<'a>, Error> {
        let file = self.name.clone();
        let Provenance { na, width } = Provenance::of(model);
        self.format.na.extend(na);
        let own = model.features.iter().map(|feature| &feature.name);
        let given = binding.features.iter().chain(&binding.targets).chain(&binding.ignore);
        let names = own.chain(given).map(String::as_str).collect();
        let expected = Expected { names, is_unlikely: width.is_some() };

        let (shape, mut scanner) = self.start(&expected).map_err(|error| error.in_file(&file))?;
        let columns = binding.columns(model, &shape).map_err(|error| error.in_file(&file))?;
        let values = model.features.len() + model.base_scores.len();
        scanner.limit_rows(MOST_VALUES / values.max(1), shape.names.len());
        let categories = model.features.iter().map(|f| Lookup::new(&f.categories)).collect();
        let classes = model.targets.iter().map(|target| Lookup::new(&target.classes)).collect();
        Ok(RowReader { scanner, plan: Plan { model, shape, columns, categories, classes } })
    }
}

impl RowReader<'_> {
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
        let Self { mut scanner, plan } = self;
        let mut total = Tally::new(plan.model);
        scanner.scan(
            &plan.shape,
            &mut total,
            |_, block| plan.read(block).map(|(rows, tally)| (work(rows), tally)),
            |total, (result, tally)| {
                total.add(tally);
                consume(result)
            },
        )?;
        if plan.columns.targets.is_empty() {
            total.trailing_empty_rows = scanner.trailing_empty_rows();
        }
        let findings = total.finish(plan.model, &plan.shape, &plan.columns);
        Ok(findings.map_err(|error| error.in_file(&plan.shape.file))?)
    }

    /// Reads all the rows into memory.
    ///
    /// # Errors
    /// If a cell does not fit its feature.
    pub fn read_all(self) -> Result<(Rows, Findings), Error> {
        let mut all = Rows::default();
        let append = |rows: Rows| {
            all.count += rows.count;
            all.inputs.extend(rows.inputs);
            all.targets.extend(rows.targets);
            all.weights.extend(rows.weights);
            Ok::<_, Error>(())
        };
        let findings = self.for_each(|rows| rows, append)?;
        Ok((all, findings))
    }
}

impl Plan<'_> {
    fn read(&self, mut block: Block) -> Result<(Rows, Tally), Error> {
        let Columns { features, targets, weight } = &self.columns;
        let mut tally = Tally::new(self.model);
        if targets.is_empty() {
            tally.empty_rows = block.rows.iter().filter(|row| block.is_empty(row)).count();
        } else {
            tally.rows_without_target = block.drop_rows_without(targets, &self.shape.notation);
        }
        let count = block.rows.len();
        tally.rows = count;
        tally.totals_row = block.totals_row(self.shape.names.len());

        let mut inputs = vec![f64::NAN; count * features.len()];
        let mut is_outside = vec![false; count];
        for (at, (feature, column)) in self.model.features.iter().zip(features).enumerate() {
            let Some(column) = *column else { continue };
            let values = if feature.categories.is_empty() {
                self.numbers(&block, column)?
            } else {
                self.codes(&block, column, &self.categories[at], f64::NAN, &mut tally.names[at])?
            };
            tally.outside[at] = self.mark_outside(feature, &values, &mut is_outside);
            scatter(&values, &mut inputs, at);
        }
        tally.rows_outside = is_outside.iter().filter(|&&outside| outside).count();

        let mut truths = vec![f64::NAN; count * targets.len()];
        for (at, (&column, classes)) in targets.iter().zip(&self.classes).enumerate() {
            let values = match classes.len() {
                0 => self.checked_numbers(&block, column, Role::Target)?,
                unknown => {
                    let names = &mut tally.names[features.len() + at];
                    self.codes(&block, column, classes, unknown as f64, names)?
                }
            };
            scatter(&values, &mut truths, at);
        }
        let weights = weight.map(|column| self.checked_numbers(&block, column, Role::Weight));
        let weights = weights.transpose()?.unwrap_or_default();
        Ok((Rows { count, inputs, targets: truths, weights }, tally))
    }

    /// A numeric feature's column. Other libraries train on true and false as 1 and 0.
    fn numbers(&self, block: &Block, column: usize) -> Result<Vec<f64>, Error> {
        block.numbers(column, &self.shape.notation, |row, cause| {
            let truth = boolean(&block.text(row, column)).map(f64::from);
            truth.ok_or_else(|| self.shape.not_a_number((block, row, column), cause, ""))
        })
    }

    fn checked_numbers(&self, block: &Block, column: usize, role: Role) -> Result<Vec<f64>, Error> {
        let numbers = self.numbers(block, column)?;
        role.check(&self.shape, block, column, &numbers)?;
        Ok(numbers)
    }

    fn codes(
        &self,
        block: &Block,
        column: usize,
        lookup: &Lookup,
        unseen: f64,
        tally: &mut NameTally,
    ) -> Result<Vec<f64>, Error> {
        let notation = &self.shape.notation;
        let is_missing = |text: &str| notation.is_missing(text) && !lookup.contains(text);
        let texts = Dictionary::read(&self.shape, block, column, is_missing)?;
        let code = |entry: &Entry| match lookup.find(&entry.text, notation) {
            Match::Exact(code) => f64::from(code),
            Match::Loose(code) => {
                tally.respelled.count(entry);
                f64::from(code)
            }
            Match::Unseen => {
                tally.unseen.count(entry);
                unseen
            }
        };
        let codes = Vec::from_iter(texts.entries.iter().map(code));
        Ok(translate(&texts.codes, &codes, f64::NAN).collect())
    }

    /// Flags and counts the values outside a feature's training range.
    fn mark_outside(&self, feature: &Feature, values: &[f64], flags: &mut [bool]) -> usize {
        let mut count = 0;
        for (&x, flag) in values.iter().zip(flags) {
            let is_outside = feature.is_outside_range(x, self.model.input_precision);
            *flag |= is_outside;
            count += usize::from(is_outside);
        }
        count
    }
}

/// Writes a column into position `at` of each row.
fn scatter(column: &[f64], rows: &mut [f64], at: usize) {
    let width = rows.len().checked_div(column.len()).unwrap_or(1);
    rows.chunks_exact_mut(width).zip(column).for_each(|(row, &x)| row[at] = x);
}
