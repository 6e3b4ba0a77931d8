//! Reading a table as a data set to train on.

pub(crate) mod collect;
mod guess;

use std::str::FromStr;

use foldhash::HashMap;
use treeforge_model::{ensure, error};

use crate::Table;
use crate::columns::collect::{Collector, Declared, Outcome, Part, Role};
use crate::file::delimited::header::Expected;
use crate::provenance::Provenance;
use crate::scan::Shape;
use crate::scan::block::{Block, Place, TOTALS_ROW};
use crate::{Column, Columns, Error, MAX_ROWS, Values};

/// What a model is to predict.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Task {
    /// Numbers.
    Regression,
    /// Classes.
    Classification,
}

impl FromStr for Task {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match text {
            "regression" => Ok(Self::Regression),
            "classification" => Ok(Self::Classification),
            _ => Err(error!(Data, "the task is regression or classification")),
        }
    }
}

/// The part that each column plays in training. A column is given by its name or by its position
/// from 1, and an entry of a list may give several, separated by commas.
#[derive(Debug, Clone, Default)]
pub struct Selection {
    /// The columns to predict.
    pub targets: Vec<String>,
    /// By default, text and 0/1 targets are classified, and other numbers are regressed.
    pub task: Option<Task>,
    /// The features, in order. By default, every other column but names, ids and dates.
    pub features: Vec<String>,
    /// Columns that are not features.
    pub ignore: Vec<String>,
    /// Features whose values are categories, each spelling its own, whatever they look like.
    pub categorical: Vec<String>,
    /// The column of row weights.
    pub weight: Option<String>,
    /// The column of groups that cross-validation keeps together.
    pub group: Option<String>,
}

/// What the owner of a table should know about how it was read as [`Columns`].
#[derive(Debug)]
#[non_exhaustive]
pub struct Summary {
    /// The number of rows left out because they have no target.
    pub rows_without_target: usize,
    /// The columns that are of no use as features.
    pub left_out: Vec<LeftOut>,
    /// Plain sentences, such as that a title was skipped.
    pub notes: Vec<String>,
    /// What a model of these columns needs, to read other tables alike.
    pub provenance: Provenance,
}

/// A column that is of no use as a feature.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LeftOut {
    /// Its name.
    pub name: String,
    /// What it holds.
    pub reason: String,
}

impl Selection {
    /// Predicts one column from all the others that are of use.
    pub fn target(name: impl Into<String>) -> Self {
        Self { targets: vec![name.into()], ..Self::default() }
    }

    /// A collector for each column to read, and the unnamed columns, which are not read.
    fn collectors(&self, shape: &Shape) -> Result<(Vec<Collector>, Vec<LeftOut>), Error> {
        let names = &shape.names;
        let target_kind = self.task.map(|task| match task {
            Task::Regression => Declared::Numbers,
            Task::Classification => Declared::Categories,
        });
        let mut collectors = Vec::new();
        for (wanted, role, declared) in [
            (self.targets.as_slice(), Role::Target, target_kind),
            (self.weight.as_slice(), Role::Weight, Some(Declared::Numbers)),
            (self.group.as_slice(), Role::Group, Some(Declared::Categories)),
        ] {
            let columns = names.find_all(wanted)?.into_iter();
            collectors.extend(columns.map(|column| Collector::new(column, role, declared)));
        }
        let flags = |columns: Vec<usize>| {
            let mut flags = vec![false; names.len()];
            columns.into_iter().for_each(|column| flags[column] = true);
            flags
        };
        let is_taken = flags(collectors.iter().map(|collector| collector.column).collect());
        let is_ignored = flags(names.find_all(&self.ignore)?);
        let is_categorical = flags(names.find_all(&self.categorical)?);
        for target in
            collectors.iter_mut().filter(|c| c.role == Role::Target && self.task.is_none())
        {
            if is_categorical[target.column] {
                *target = Collector::new(target.column, Role::Target, Some(Declared::Categories));
            }
        }

        let mut features = names.find_all(&self.features)?;
        let is_chosen = !features.is_empty();
        if !is_chosen {
            features.extend((0..names.len()).filter(|&column| !is_taken[column]));
        }
        let mut unnamed = Vec::new();
        for column in features.into_iter().filter(|&column| !is_ignored[column]) {
            let declared = is_categorical[column].then_some(Declared::Categories);
            if is_chosen || declared.is_some() {
                collectors.push(Collector::new(column, Role::Feature, declared));
            } else if names.is_unnamed(column) {
                let reason = if column == 0 { "row names or an index" } else { "no name" };
                unnamed.push(LeftOut { name: names.get(column), reason: reason.to_owned() });
            } else {
                collectors.push(Collector::new(column, Role::Candidate, None));
            }
        }
        check_distinct(shape, &collectors)?;
        Ok((collectors, unnamed))
    }
}

fn check_distinct(shape: &Shape, collectors: &[Collector]) -> Result<(), Error> {
    let mut seen = HashMap::default();
    for collector in collectors.iter().filter(|c| !matches!(c.role, Role::Weight | Role::Group)) {
        let column = collector.column;
        if let Some(other) = seen.insert(shape.names.get(column), column) {
            ensure!(other != column, Data, "{} is chosen twice", shape.names.describe(column));
            let (first, second) = (other.min(column), other.max(column));
            return Err(shape.names.clash(first, second, &format!("pass --ignore {}", second + 1)));
        }
    }
    Ok(())
}

/// What has been read of a table so far.
struct Progress {
    collectors: Vec<Collector>,
    rows: usize,
    rows_without_target: usize,
    totals_row: Option<Place>,
}

/// What one block adds.
struct Share {
    parts: Vec<Part>,
    rows: usize,
    rows_without_target: usize,
    totals_row: Option<Place>,
}

impl Progress {
    fn read(&self, shape: &Shape, targets: &[usize], mut block: Block) -> Result<Share, Error> {
        let rows_without_target = block.drop_rows_without(targets, &shape.notation);
        let parts = self.collectors.iter().map(|collector| collector.read(shape, &block));
        Ok(Share {
            parts: parts.collect::<Result<_, _>>()?,
            rows: block.rows.len(),
            rows_without_target,
            totals_row: block.totals_row(shape.names.len()),
        })
    }

    fn merge(&mut self, shape: &Shape, share: Share) -> Result<(), Error> {
        self.rows += share.rows;
        self.rows_without_target += share.rows_without_target;
        self.totals_row = share.totals_row;
        ensure!(self.rows <= MAX_ROWS, Limit, "there are more than {MAX_ROWS} rows");
        let mut pairs = self.collectors.iter_mut().zip(share.parts);
        pairs.try_for_each(|(collector, part)| collector.merge(shape, part))
    }
}

impl Table<'_> {
    /// Reads the whole table, and works out what each column holds.
    ///
    /// # Errors
    /// If the table cannot be read, lacks a selected column, or is ambiguous. The message names
    /// the line and the column, and the option that settles it.
    pub fn columns(self, selection: &Selection) -> Result<(Columns, Summary), Error> {
        let file = self.name.clone();
        self.load(selection).map_err(|error| error.in_file(file))
    }

    fn load(self, selection: &Selection) -> Result<(Columns, Summary), Error> {
        let na = self.format.na.clone();
        let lists = selection.targets.iter().chain(&selection.features);
        let names = Vec::from_iter(lists.flat_map(|list| list.split(',').chain([list.as_str()])));
        let (shape, mut scanner) = self.start(&Expected { names, is_unlikely: false })?;
        let (collectors, mut left_out) = selection.collectors(&shape)?;
        let targets = shape.names.find_all(&selection.targets)?;

        let mut progress =
            Progress { collectors, rows: 0, rows_without_target: 0, totals_row: None };
        scanner.scan(
            &shape,
            &mut progress,
            |progress, block| progress.read(&shape, &targets, block),
            |progress, share| progress.merge(&shape, share),
        )?;
        let Progress { collectors, rows, rows_without_target, totals_row } = progress;
        ensure!(rows > 0 || rows_without_target > 0, Data, "there are no rows below the header");
        ensure!(rows > 0, Data, "no row has a value for the target");
        if let Some(place) = totals_row {
            return Err(error!(Data, "{place}: {TOTALS_ROW}; remove it"));
        }

        let mut notes = shape.notes.clone();
        let columns = assemble(&shape, collectors, selection.task, &mut left_out, &mut notes)?;
        let provenance =
            Provenance { na, width: (!shape.has_header).then_some(shape.filled_width) };
        Ok((columns, Summary { rows_without_target, left_out, notes, provenance }))
    }
}

fn assemble(
    shape: &Shape,
    collectors: Vec<Collector>,
    task: Option<Task>,
    left_out: &mut Vec<LeftOut>,
    notes: &mut Vec<String>,
) -> Result<Columns, Error> {
    let (mut features, mut targets, mut weights, mut groups) = (vec![], vec![], None, None);
    for collector in collectors {
        let (role, name) = (collector.role, shape.names.get(collector.column));
        match collector.finish(shape)? {
            Outcome::LeftOut(reason) => left_out.push(LeftOut { name, reason }),
            Outcome::Kept { values, note } => {
                notes.extend(note);
                match (role, values) {
                    (Role::Weight, Values::Numbers(numbers)) => weights = Some(numbers),
                    (Role::Group, Values::Categories { codes, names }) => {
                        // The rows without a group form one more.
                        groups = Some(codes.iter().map(|&c| c.min(names.len() as u32)).collect());
                    }
                    (Role::Target, values) => targets.push(Column { name, values }),
                    (_, values) => features.push(Column { name, values }),
                }
            }
        }
    }
    if let (true, Some(LeftOut { name, reason })) = (features.is_empty(), left_out.first()) {
        return Err(error!(
            Data,
            "no column is left as a feature: {name:?} is left out ({reason}); choose some with \
             --features"
        ));
    }
    if task.is_none() {
        classify_flags(&mut targets);
    }
    Ok(Columns { features, targets, weights, groups })
}

/// Turns targets of zeros and ones into classes, unless another target holds other numbers.
fn classify_flags(targets: &mut [Column]) {
    let holds_amounts = |target: &Column| match &target.values {
        Values::Numbers(numbers) => numbers.iter().any(|&x| x != 0.0 && x != 1.0),
        Values::Categories { .. } => false,
    };
    if targets.iter().any(holds_amounts) {
        return;
    }
    for target in targets {
        if let Values::Numbers(numbers) = &target.values {
            let classes = Vec::from_iter([0.0, 1.0].into_iter().filter(|x| numbers.contains(x)));
            let codes = numbers.iter().map(|&x| u32::from(x != classes[0])).collect();
            let names = classes.iter().map(f64::to_string).collect();
            target.values = Values::Categories { codes, names };
        }
    }
}
