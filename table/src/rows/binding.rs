//! Which column of a table holds each of a model's features and targets.

use treeforge_model::prose::excerpt;
use treeforge_model::text::{Found, Names};
use treeforge_model::{Feature, ModelParts, Naming, Target, ensure};

use crate::Error;
use crate::provenance::headerless_width;
use crate::scan::names::placeholder_position;
use crate::scan::shape::Shape;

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

/// The columns that a [`Binding`] comes to in one table.
pub(super) struct Positions {
    /// `None` for a feature that no split tests, and that is absent or cannot be read.
    pub(super) features: Vec<Option<usize>>,
    pub(super) targets: Vec<usize>,
    pub(super) weight: Option<usize>,
    pub(super) kept: Vec<usize>,
}

impl Binding {
    pub(super) fn positions(&self, model: &ModelParts, shape: &Shape) -> Result<Positions, Error> {
        let names = &shape.names;
        let weight = names.find(self.weight.as_ref())?;
        let mut targets = names.find_all(&self.targets)?;
        if targets.is_empty() && self.with_targets {
            let find = |target: &Target| find_target(target.column(), model, shape);
            targets = model.targets.iter().map(find).collect::<Result<_, _>>()?;
        } else if targets.len() == 1
            && model.targets.iter().all(|target| target.column() == model.targets[0].column())
        {
            // Quantiles share their column.
            targets = targets.repeat(model.targets.len());
        }
        let (given, wanted) = (targets.len(), model.targets.len());
        ensure!(
            given == 0 || given == wanted,
            Options,
            "`target` gives {given} columns, not {wanted}"
        );

        let is_needed = needed_features(model);
        let has_every_name =
            || model.features.iter().all(|feature| names.has_exactly(&feature.name));
        let mut features = if !self.features.is_empty() {
            let columns = names.find_all(&self.features)?;
            let (given, wanted) = (columns.len(), model.features.len());
            ensure!(given == wanted, Options, "`features` gives {given} columns, not {wanted}");
            columns.into_iter().map(Some).collect()
        } else if shape.has_header && (!model.positional || has_every_name()) {
            by_name(model, shape, &is_needed)?
        } else {
            let mut others = names.find_all(&self.ignore)?;
            others.extend(targets.iter().chain(&weight));
            by_position(model, shape, &others)?.into_iter().map(Some).collect()
        };
        for ((column, feature), is_needed) in
            features.iter_mut().zip(&model.features).zip(is_needed)
        {
            let check = |column| names.check_readable(column).and_then(|()| check_naming(feature));
            match column.map(check) {
                Some(Err(error)) if is_needed => return Err(error),
                Some(Err(_)) => *column = None,
                _ => {}
            }
        }
        targets.retain(|_| self.with_targets);
        targets.iter().chain(&weight).try_for_each(|&column| names.check_readable(column))?;
        Ok(Positions { features, targets, weight, kept: Vec::new() })
    }
}

/// Whether each feature can change a prediction.
fn needed_features(model: &ModelParts) -> Vec<bool> {
    // A model without trees is an outline, any of whose features may come to be tested.
    if model.trees.is_empty() { vec![true; model.features.len()] } else { model.used_features() }
}

fn check_naming(feature: &Feature) -> Result<(), Error> {
    ensure!(
        feature.naming != Naming::Unknown,
        Ambiguous,
        "the model's file does not name the categories of {}, so a cell could be a name or a code; {}",
        excerpt(&feature.name),
        naming_advice(feature),
    );
    Ok(())
}

/// How to say what a feature's cells hold.
pub(super) fn naming_advice(feature: &Feature) -> String {
    let is_plain = feature.name.chars().all(|c| c.is_alphanumeric() || c == '_');
    let name = if is_plain { feature.name.clone() } else { excerpt(&feature.name) };
    format!(
        "import the model with `categories = {name}=a,b,c`, giving the names in the order of their \
         codes, or with `codes = {name}` if the cells hold the codes"
    )
}

fn find_target(name: &str, model: &ModelParts, shape: &Shape) -> Result<usize, Error> {
    let found = if headerless_width(model).is_some_and(|width| shape.width_within(width) == width) {
        placeholder_position(name).filter(|&column| column < shape.names.len())
    } else if shape.has_header {
        shape.names.named(name)?
    } else {
        None
    };
    found.ok_or_else(|| shape.names.absent(name).at("name the target's column with `target`"))
}

/// A feature takes the column that its name means only if that column's name also means the
/// feature, rather than another or a target. So one column never serves two.
fn by_name(
    model: &ModelParts,
    shape: &Shape,
    is_needed: &[bool],
) -> Result<Vec<Option<usize>>, Error> {
    let names = &shape.names;
    let features = model.features.iter().map(|feature| feature.name.as_str());
    let targets = model.targets.iter().map(Target::column);
    let own = Names::new(
        features
            .clone()
            .chain(targets.filter(|&target| features.clone().all(|name| name != target))),
    );
    let column = |(at, name): (usize, &str)| {
        let is_mutual = |&column: &usize| own.named(names.written(column)) == Found::One(at);
        match names.named(name)?.filter(is_mutual) {
            None if is_needed[at] => Err(names.absent(name)),
            column => Ok(column),
        }
    };
    let columns = features.clone().enumerate().map(column).collect::<Result<Vec<_>, _>>()?;
    match model.features.first() {
        Some(first) if columns.iter().all(Option::is_none) => Err(names.absent(&first.name)),
        _ => Ok(columns),
    }
}

/// The features' columns when they are all the columns but `others`, in order.
pub(super) fn by_position(
    model: &ModelParts,
    shape: &Shape,
    others: &[usize],
) -> Result<Vec<usize>, Error> {
    let wanted = model.features.len();
    if let Some(columns) = as_in_training(model, shape) {
        return Ok(columns);
    }
    let is_candidate =
        |column: &usize| !others.contains(column) && shape.names.set_aside(*column).is_none();
    let mut columns = Vec::from_iter((0..shape.names.len()).filter(is_candidate));
    while columns.len() > wanted && columns.last() >= Some(&shape.filled_width) {
        columns.pop();
    }
    let first = model.features.first().map(|feature| excerpt(&feature.name)).unwrap_or_default();
    ensure!(
        columns.len() == wanted,
        Ambiguous,
        "columns go by position, as the {} has no names, but there are {} for the model's {wanted} \
         features ({first} is the first); pass over the others with `ignore`, or list the \
         features' columns with `features`",
        if shape.has_header { "model" } else { "table" },
        columns.len()
    );
    Ok(columns)
}

/// The features' columns in a table laid out as the headerless training table was, with or
/// without its targets.
fn as_in_training(model: &ModelParts, shape: &Shape) -> Option<Vec<usize>> {
    let trained = headerless_width(model)?;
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
