//! Reading a table as typed columns, to train on.

mod categories;
mod collect;
mod guess;
pub(crate) mod selection;

use foldhash::HashMap;
use treeforge_model::{ensure, error};

use crate::file::delimited::Expected;
use crate::provenance::{DateStyle, Provenance};
use crate::scan::block::Block;
use crate::scan::role::Role;
use crate::scan::shape::Shape;
use crate::scan::totals::Totals;
use crate::{Column, Error, MAX_ROWS, Table, Values, scan};
use collect::{Collector, Outcome, Part};
use selection::{Selection, Task};

/// The columns to train on, all of one length.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Columns {
    /// The features, in order.
    pub features: Vec<Column>,
    /// The targets. None has a missing value.
    pub targets: Vec<Column>,
    /// Each row's weight, if the rows have weights.
    pub weights: Option<Vec<f64>>,
    /// Each row's group, if the rows have groups.
    pub groups: Option<Vec<u32>>,
}

/// What the owner of a table should know about how it was read as [`Columns`].
#[derive(Debug)]
#[non_exhaustive]
pub struct Remarks {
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

/// What has been read of a table so far.
struct Gathered {
    collectors: Vec<Collector>,
    rows: usize,
    rows_without_target: usize,
    totals: Totals,
}

/// What one block adds.
struct Share {
    parts: Vec<Part>,
    rows: usize,
    rows_without_target: usize,
    totals: Totals,
}

impl Gathered {
    fn read(&self, shape: &Shape, targets: &[usize], mut block: Block) -> Result<Share, Error> {
        let rows_without_target = block.drop_rows(|block, row| {
            targets.iter().any(|&column| shape.is_missing(block, row, column))
        });
        let parts = self.collectors.iter().map(|collector| collector.read(shape, &block));
        Ok(Share {
            parts: parts.collect::<Result<_, _>>()?,
            rows: block.rows.len(),
            rows_without_target,
            totals: Totals::of(&block, shape.names.len()),
        })
    }

    fn merge(&mut self, shape: &Shape, share: Share) -> Result<(), Error> {
        self.rows += share.rows;
        self.rows_without_target += share.rows_without_target;
        self.totals.add(share.totals);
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
    pub fn columns(self, selection: &Selection) -> Result<(Columns, Remarks), Error> {
        let file = self.name.clone();
        self.load(selection).map_err(|error| error.in_file(file))
    }

    fn load(self, selection: &Selection) -> Result<(Columns, Remarks), Error> {
        let na = self.format.na.clone();
        let lists = selection.targets.iter().chain(&selection.features);
        let names = lists.flat_map(|list| list.split(',').chain([list.as_str()]));
        let (shape, mut scanner) = scan::start(self, &Expected::names(names))?;
        let (collectors, mut left_out) = selection.collectors(&shape)?;
        let targets = shape.names.find_all(&selection.targets)?;

        let mut gathered =
            Gathered { collectors, rows: 0, rows_without_target: 0, totals: Totals::default() };
        scanner.scan(
            &shape,
            &mut gathered,
            |gathered, block| gathered.read(&shape, &targets, block),
            |gathered, share| gathered.merge(&shape, share),
        )?;
        let Gathered { collectors, rows, rows_without_target, totals } = gathered;
        ensure!(rows > 0 || rows_without_target > 0, Data, "there are no rows below the header");
        ensure!(rows > 0, Data, "no row has a value for the target");
        if let Some(label) = totals.label() {
            return Err(label.refusal());
        }

        let mut notes = shape.notes.clone();
        let mut provenance = Provenance {
            missing_marks: na,
            missing_values: shape.notation.missing_numbers().to_vec(),
            width: (!shape.has_header).then_some(shape.filled_width),
            dates: Default::default(),
        };
        let (task, dates) = (selection.task, &mut provenance.dates);
        let columns = assemble(&shape, collectors, task, &mut left_out, &mut notes, dates)?;
        Ok((columns, Remarks { rows_without_target, left_out, notes, provenance }))
    }
}

fn assemble(
    shape: &Shape,
    collectors: Vec<Collector>,
    task: Option<Task>,
    left_out: &mut Vec<LeftOut>,
    notes: &mut Vec<String>,
    dates: &mut HashMap<String, DateStyle>,
) -> Result<Columns, Error> {
    let (mut features, mut targets, mut weights, mut groups) = (vec![], vec![], None, None);
    for collector in collectors {
        let (role, name) = (collector.role, shape.names.get(collector.column));
        match collector.finish(shape)? {
            Outcome::LeftOut(reason) => left_out.push(LeftOut { name, reason }),
            Outcome::Dates(values, style) => {
                dates.insert(name.clone(), style);
                features.push(Column { name, values });
            }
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
             `features`"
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
        _ => false,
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
