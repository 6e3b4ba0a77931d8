//! Which column of a table holds each of a model's features and targets.

use treeforge_model::{ModelParts, Target, ensure};

use crate::Error;
use crate::cell::spelling::excerpt;
use crate::provenance::Provenance;
use crate::scan::Shape;
use crate::scan::names::placeholder_position;

/// What to read beside a model's features, and where to find what its names do not locate.
/// Columns are given as in a [`Selection`](crate::Selection).
#[derive(Debug, Clone, Default)]
pub struct Binding {
    /// Whether to read the targets too. Rows that lack one are then left out.
    pub with_targets: bool,
    /// The column of each target. By default, the one with its name.
    pub targets: Vec<String>,
    /// The column of each feature, in the model's order. By default, the one with its name or,
    /// where the model or the table has no names, at its position.
    pub features: Vec<String>,
    /// Columns to pass over when features go by position.
    pub ignore: Vec<String>,
    /// The column of row weights.
    pub weight: Option<String>,
}

pub(crate) struct Columns {
    /// `None` for a feature that the table lacks and no split tests.
    pub(crate) features: Vec<Option<usize>>,
    pub(crate) targets: Vec<usize>,
    pub(crate) weight: Option<usize>,
}

impl Binding {
    pub(crate) fn columns(&self, model: &ModelParts, shape: &Shape) -> Result<Columns, Error> {
        let weight = self.weight.as_ref().map(|name| shape.names.find(name)).transpose()?;
        let mut targets = shape.names.find_all(&self.targets)?;
        if targets.is_empty() && self.with_targets {
            let find = |target: &Target| find_target(target.column(), model, shape);
            targets = model.targets.iter().map(find).collect::<Result<_, _>>()?;
        } else if model.targets.iter().all(|target| target.column() == model.targets[0].column())
            && targets.len() == 1
        {
            // Quantiles share their column.
            targets = targets.repeat(model.targets.len());
        }
        let (given, wanted) = (targets.len(), model.targets.len());
        ensure!(
            given == 0 || given == wanted,
            Data,
            "--target gives {given} columns, not {wanted}"
        );

        let has_every_name = || {
            let is_named = |name| shape.names.exactly(name).is_ok_and(|found| found.is_some());
            model.features.iter().all(|feature| is_named(&feature.name))
        };
        let features = if !self.features.is_empty() {
            let columns = shape.names.find_all(&self.features)?;
            let (given, wanted) = (columns.len(), model.features.len());
            ensure!(given == wanted, Data, "--features gives {given} columns, not {wanted}");
            columns.into_iter().map(Some).collect()
        } else if shape.has_header && (!model.positional || has_every_name()) {
            by_name(model, shape)?
        } else {
            let mut others = shape.names.find_all(&self.ignore)?;
            others.extend(targets.iter().chain(&weight));
            by_position(model, shape, &others)?.into_iter().map(Some).collect()
        };
        targets.retain(|_| self.with_targets);
        Ok(Columns { features, targets, weight })
    }
}

fn find_target(name: &str, model: &ModelParts, shape: &Shape) -> Result<usize, Error> {
    let found =
        if Provenance::of(model).width.is_some_and(|width| shape.width_within(width) == width) {
            placeholder_position(name).filter(|&column| column < shape.names.len())
        } else if shape.has_header {
            shape.names.loosely(name)?
        } else {
            None
        };
    found.ok_or_else(|| shape.names.absent(name).at("name the target's column with --target"))
}

fn by_name(model: &ModelParts, shape: &Shape) -> Result<Vec<Option<usize>>, Error> {
    let names = &shape.names;
    let exact = model.features.iter().map(|feature| names.exactly(&feature.name));
    let mut columns = exact.collect::<Result<Vec<_>, _>>()?;
    let mut is_taken = vec![false; names.len()];
    columns.iter().flatten().for_each(|&column| is_taken[column] = true);
    for target in &model.targets {
        if let Ok(Some(column)) = names.exactly(target.column()) {
            is_taken[column] = true;
        }
    }
    // A model without trees is an outline, any of whose features may come to be tested.
    let mut is_needed = vec![model.trees.is_empty(); columns.len()];
    let splits = model.trees.iter().flat_map(|tree| tree.nodes()).flat_map(|node| &node.split);
    splits.for_each(|split| is_needed[split.feature] = true);

    for ((column, feature), is_needed) in columns.iter_mut().zip(&model.features).zip(is_needed) {
        if column.is_none() {
            *column = names.loosely(&feature.name)?.filter(|&column| !is_taken[column]);
        }
        match *column {
            Some(column) => is_taken[column] = true,
            None if is_needed => return Err(names.absent(&feature.name)),
            None => {}
        }
    }
    match model.features.first() {
        Some(first) if columns.iter().all(Option::is_none) => Err(names.absent(&first.name)),
        _ => Ok(columns),
    }
}

/// The features' columns when they are all the columns but `others`, in order.
fn by_position(model: &ModelParts, shape: &Shape, others: &[usize]) -> Result<Vec<usize>, Error> {
    let wanted = model.features.len();
    if let Some(columns) = as_in_training(model, shape) {
        return Ok(columns);
    }
    let is_candidate =
        |column: &usize| !others.contains(column) && !shape.names.is_unnamed(*column);
    let mut columns = Vec::from_iter((0..shape.names.len()).filter(is_candidate));
    while columns.len() > wanted && columns.last() >= Some(&shape.filled_width) {
        columns.pop();
    }
    let first = model.features.first().map(|feature| excerpt(&feature.name)).unwrap_or_default();
    ensure!(
        columns.len() == wanted,
        Data,
        "columns go by position, as the {} has no names, but there are {} for the model's {wanted} \
         features ({first} is the first); pass over the others with --ignore, or list the \
         features' columns with --features",
        if shape.has_header { "model" } else { "table" },
        columns.len()
    );
    Ok(columns)
}

/// The features' columns in a table laid out as the headerless training table was, with or
/// without its targets.
fn as_in_training(model: &ModelParts, shape: &Shape) -> Option<Vec<usize>> {
    let trained = Provenance::of(model).width?;
    let targets = model.targets.iter().map(|target| placeholder_position(target.column()));
    let mut targets: Vec<_> = targets.collect::<Option<_>>()?;
    targets.dedup();
    let width = shape.width_within(trained);
    let lacks_targets = width + targets.len() == trained;
    if width != trained && !lacks_targets {
        return None;
    }
    let position = |name: &str| {
        let column = placeholder_position(name)?;
        let gone = targets.iter().filter(|&&target| lacks_targets && target < column).count();
        column.checked_sub(gone).filter(|&column| column < shape.names.len())
    };
    model.features.iter().map(|feature| position(&feature.name)).collect()
}
