//! The rows that a model is fitted to.

use std::collections::HashSet;
use std::ops::Range;

use treeforge_model::limits::{MAX_CATEGORIES, MAX_FEATURES, MAX_SCORES};
use treeforge_model::prose::excerpt;
use treeforge_model::text::Vocabulary;
use treeforge_model::{Target, date, ensure, error};

use crate::{Column, Error, MISSING_CODE, Values};

/// Most rows in a [`Dataset`].
pub const MAX_ROWS: usize = (1 << 31) - 1;

/// The greatest magnitude of a numeric target. The variance of squared errors stays finite.
pub const MAX_TARGET: f64 = 1e70;

/// Feature columns and their targets, checked to fit together.
///
/// Targets that hold categories are classified, and targets that hold numbers are regressed.
#[derive(Debug, Clone, PartialEq)]
pub struct Dataset {
    features: Vec<Column>,
    targets: Vec<Column>,
    weights: Option<Vec<f64>>,
    groups: Option<Vec<u32>>,
}

impl Dataset {
    /// A data set from its columns.
    ///
    /// # Errors
    /// If there are no rows, features or targets; if columns differ in length or share a name; if
    /// a date is outside the years 1 to 9999; or if a target has a value that is missing or beyond [`MAX_TARGET`].
    pub fn new(features: Vec<Column>, targets: Vec<Column>) -> Result<Self, Error> {
        ensure!(!targets.is_empty(), Data, "there is no target column");
        ensure!(!features.is_empty(), Data, "there are no feature columns");
        ensure!(
            features.len() <= MAX_FEATURES,
            Limit,
            "there are more than {MAX_FEATURES} features"
        );
        let rows = targets[0].n_rows();
        ensure!(rows > 0, Data, "there are no rows");
        ensure!(rows <= MAX_ROWS, Limit, "there are more than {MAX_ROWS} rows");

        let mut names = HashSet::new();
        for column in features.iter().chain(&targets) {
            ensure!(names.insert(&column.name), Data, "two columns are named {:?}", column.name);
            check_column(column, rows)
                .map_err(|e| e.at(format_args!("column {:?}", column.name)))?;
        }
        for target in &targets {
            check_target(target, &targets[0])
                .map_err(|e| e.at(format_args!("target {:?}", target.name)))?;
        }
        let data = Self { features, targets, weights: None, groups: None };
        ensure!(
            data.n_scores() <= MAX_SCORES,
            Limit,
            "there are more than {MAX_SCORES} classes or targets"
        );
        Ok(data)
    }

    /// A data set from rows of numbers, each with one value for each of `names`.
    /// For one flat row-major slice, pass `flat.chunks(names.len())`.
    ///
    /// # Errors
    /// If a row has another length, and as for [`Dataset::new`].
    pub fn from_rows<T: Copy + Into<f64>>(
        names: &[impl AsRef<str>],
        rows: impl IntoIterator<Item = impl AsRef<[T]>>,
        target: Column,
    ) -> Result<Self, Error> {
        let width = names.len();
        let mut columns: Vec<_> = (0..width).map(|_| Vec::with_capacity(target.n_rows())).collect();
        for (number, row) in (1usize..).zip(rows) {
            let row = row.as_ref();
            ensure!(row.len() == width, Data, "row {number} has {} values, not {width}", row.len());
            columns.iter_mut().zip(row).for_each(|(column, &x)| column.push(x.into()));
        }
        let features = names.iter().zip(columns).map(|(name, numbers)| Column {
            name: name.as_ref().to_owned(),
            values: Values::Numbers(numbers),
        });
        Self::new(features.collect(), vec![target])
    }

    /// Gives each row a weight. Rows of weight zero take no part in training.
    ///
    /// # Errors
    /// Unless there is one finite, non-negative weight for each row, and some weight is positive.
    pub fn with_weights(mut self, weights: Vec<f64>) -> Result<Self, Error> {
        let rows = self.n_rows();
        ensure!(weights.len() == rows, Data, "there are {} weights for {rows} rows", weights.len());
        for (row, weight) in (1usize..).zip(&weights) {
            let is_valid = weight.is_finite() && *weight >= 0.0;
            ensure!(
                is_valid,
                Data,
                "row {row}: a weight must be finite and not negative, not {weight}"
            );
        }
        let total: f64 = weights.iter().sum();
        ensure!(total > 0.0, Data, "every weight is zero");
        ensure!(total.is_finite(), Data, "the weights are too large to add up");
        self.weights = Some(weights);
        Ok(self)
    }

    /// Gives each row a group, such as a patient or a device. Cross-validation then keeps the
    /// rows of a group in one fold.
    ///
    /// # Errors
    /// Unless there is one group for each row.
    pub fn with_groups(mut self, groups: Vec<u32>) -> Result<Self, Error> {
        let rows = self.n_rows();
        ensure!(groups.len() == rows, Data, "there are {} groups for {rows} rows", groups.len());
        self.groups = Some(groups);
        Ok(self)
    }

    /// Makes this the second of each target's two classes. That is the one which a threshold,
    /// a monotonic constraint and a boosted model's score are for.
    ///
    /// # Errors
    /// Unless every target has two classes, of which this is one.
    pub fn with_positive(mut self, class: &str) -> Result<Self, Error> {
        for Column { name, values } in &mut self.targets {
            let Values::Categories { codes, names } = values else {
                return Err(error!(Options, "`positive` needs classes, but {name:?} is a number"));
            };
            let count = names.len();
            ensure!(count == 2, Options, "`positive` needs two classes, but {name:?} has {count}");
            let code = Vocabulary::new(names).find(class).code().ok_or_else(|| {
                let [class, first, second] = [class, &names[0], &names[1]].map(excerpt);
                error!(Options, "`positive`: {name:?} has {first} and {second}, but no {class}")
            })?;
            if code == 0 {
                names.swap(0, 1);
                codes.iter_mut().for_each(|code| *code ^= 1);
            }
        }
        Ok(self)
    }

    /// A copy that holds these rows, in this order.
    ///
    /// # Errors
    /// If no row with any weight is left.
    ///
    /// # Panics
    /// If a row is out of range.
    pub fn select(&self, rows: &[usize]) -> Result<Self, Error> {
        let select = |columns: &[Column]| columns.iter().map(|c| select_rows(c, rows)).collect();
        let mut data = Self::new(select(&self.features), select(&self.targets))?;
        data.groups = self.groups().map(|groups| pick(groups, rows));
        match self.weights() {
            Some(weights) => data.with_weights(pick(weights, rows)),
            None => Ok(data),
        }
    }

    /// The same rows, targets, weights and groups, with other features of the same length.
    pub(crate) fn with_features(&self, features: Vec<Column>) -> Self {
        let (weights, groups) = (self.weights.clone(), self.groups.clone());
        Self { features, targets: self.targets.clone(), weights, groups }
    }

    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        self.targets[0].n_rows()
    }

    /// The feature columns, in the model's order.
    pub fn features(&self) -> &[Column] {
        &self.features
    }

    /// The target columns.
    pub fn targets(&self) -> &[Column] {
        &self.targets
    }

    /// Each row's weight, if the rows have weights.
    pub fn weights(&self) -> Option<&[f64]> {
        self.weights.as_deref()
    }

    /// One row's weight, which is 1 if the rows have no weights.
    #[inline]
    pub fn weight(&self, row: usize) -> f64 {
        self.weights().map_or(1.0, |weights| weights[row])
    }

    /// The rows that take part in training.
    pub(crate) fn rows_with_weight(&self) -> Vec<u32> {
        (0..self.n_rows() as u32).filter(|&row| self.weight(row as usize) > 0.0).collect()
    }

    /// Each row's group, if the rows have groups.
    pub fn groups(&self) -> Option<&[u32]> {
        self.groups.as_deref()
    }

    /// Whether the targets hold classes.
    pub fn is_classification(&self) -> bool {
        self.targets[0].names().is_some()
    }

    /// One row's features, as a model fitted to this data set takes them.
    pub fn row(&self, row: usize) -> Vec<f64> {
        self.features.iter().map(|column| column.get(row)).collect()
    }

    /// One row's targets: each one's value, or the index of its class.
    pub fn truth(&self, row: usize) -> impl Iterator<Item = f64> + Clone {
        self.targets.iter().map(move |column| column.get(row))
    }

    /// Each target's number of outputs: one for a number, or one for each class.
    pub(crate) fn widths(&self) -> impl Iterator<Item = usize> {
        self.targets.iter().map(|target| target.names().map_or(1, <[_]>::len))
    }

    /// Each target's outputs.
    pub(crate) fn score_ranges(&self) -> impl Iterator<Item = Range<usize>> {
        self.widths().scan(0, |end, width| Some(std::mem::replace(end, *end + width)..*end))
    }

    /// For each target, the output that a row is judged by: its number, or its class.
    #[inline]
    pub(crate) fn own_scores(&self, row: usize) -> impl Iterator<Item = usize> {
        let class = move |target: &Column| target.names().map_or(0, |_| target.get(row) as usize);
        self.score_ranges()
            .zip(&self.targets)
            .map(move |(range, target)| range.start + class(target))
    }

    pub(crate) fn n_scores(&self) -> usize {
        self.widths().sum()
    }

    /// The targets, as a model describes them.
    pub fn model_targets(&self) -> Vec<Target> {
        let describe = |column: &Column| {
            Target::classification(&column.name, column.names().unwrap_or_default().to_vec())
        };
        self.targets.iter().map(describe).collect()
    }
}

fn pick<T: Copy>(values: &[T], rows: &[usize]) -> Vec<T> {
    rows.iter().map(|&row| values[row]).collect()
}

fn select_rows(column: &Column, rows: &[usize]) -> Column {
    let values = match &column.values {
        Values::Numbers(numbers) => Values::Numbers(pick(numbers, rows)),
        Values::Dates(seconds) => Values::Dates(pick(seconds, rows)),
        Values::Times(seconds) => Values::Times(pick(seconds, rows)),
        Values::Categories { codes, names } => {
            Values::Categories { codes: pick(codes, rows), names: names.clone() }
        }
    };
    Column { name: column.name.clone(), values }
}

fn check_column(column: &Column, rows: usize) -> Result<(), Error> {
    let own = column.n_rows();
    ensure!(own == rows, Data, "has {own} rows, but the target has {rows}");
    let check_seconds = |all: &[f64], [first, last]: [f64; 2], what: &str| {
        let Some(row) = all.iter().position(|&x| x < first || x > last) else { return Ok(()) };
        Err(error!(Data, "row {}: {} is not the seconds {what}", row + 1, all[row]))
    };
    match &column.values {
        Values::Numbers(_) => Ok(()),
        Values::Dates(all) => check_seconds(all, date::RANGE, "from 1970 to a year from 1 to 9999"),
        Values::Times(all) => check_seconds(all, [0.0, date::DAY as f64], "since midnight"),
        Values::Categories { codes, names } => {
            ensure!(
                names.len() <= MAX_CATEGORIES,
                Limit,
                "has more than {MAX_CATEGORIES} categories"
            );
            let is_unnamed = |&code: &u32| code != MISSING_CODE && code as usize >= names.len();
            let Some(row) = codes.iter().position(is_unnamed) else { return Ok(()) };
            Err(error!(Data, "the code in row {} has no name", row + 1))
        }
    }
}

fn check_target(target: &Column, first: &Column) -> Result<(), Error> {
    ensure!(!target.kind().is_date_or_time(), Data, "a date or time cannot be predicted");
    let same_task = target.names().is_some() == first.names().is_some();
    ensure!(same_task, Data, "either every target holds classes, or every target holds numbers");
    for row in 0..target.n_rows() {
        let (value, number) = (target.get(row), row + 1);
        ensure!(!value.is_nan(), Data, "row {number} is missing");
        ensure!(
            value.abs() <= MAX_TARGET,
            Limit,
            "row {number}: {value:e} is beyond ±{MAX_TARGET:e}"
        );
    }
    Ok(())
}
