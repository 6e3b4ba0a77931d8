//! Which part each column plays in training.

use std::str::FromStr;

use foldhash::HashMap;
use treeforge_model::{ensure, error};

use super::LeftOut;
use super::collect::{Collector, Declared};
use crate::Error;
use crate::scan::role::Role;
use crate::scan::shape::Shape;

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
            _ => Err(error!(Options, "the task is regression or classification")),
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
    /// The features, in order. By default, every other column but names and ids.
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

impl Selection {
    /// Predicts one column from all the others that are of use.
    pub fn target(name: impl Into<String>) -> Self {
        Self { targets: vec![name.into()], ..Self::default() }
    }

    /// A collector for each column to read, and the columns that are set aside unread.
    pub(super) fn collectors(
        &self,
        shape: &Shape,
    ) -> Result<(Vec<Collector>, Vec<LeftOut>), Error> {
        let names = &shape.names;
        let target_kind = self.task.map(|task| match task {
            Task::Regression => Declared::Numbers,
            Task::Classification => Declared::Categories,
        });
        let mut collectors = Vec::new();
        for (columns, role, declared) in [
            (names.find_all(&self.targets)?, Role::Target, target_kind),
            (
                Vec::from_iter(names.find(self.weight.as_ref())?),
                Role::Weight,
                Some(Declared::Numbers),
            ),
            (
                Vec::from_iter(names.find(self.group.as_ref())?),
                Role::Group,
                Some(Declared::Categories),
            ),
        ] {
            collectors
                .extend(columns.into_iter().map(|column| Collector::new(column, role, declared)));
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
        let mut set_aside = Vec::new();
        for column in features.into_iter().filter(|&column| !is_ignored[column]) {
            let declared = is_categorical[column].then_some(Declared::Categories);
            if is_chosen || declared.is_some() {
                collectors.push(Collector::new(column, Role::Feature, declared));
            } else if let Some(reason) = names.set_aside(column) {
                set_aside.push(LeftOut { name: names.get(column), reason: reason.to_owned() });
            } else {
                collectors.push(Collector::new(column, Role::Candidate, None));
            }
        }
        collectors.iter().try_for_each(|collector| names.check_readable(collector.column))?;
        check_distinct(shape, &collectors)?;
        Ok((collectors, set_aside))
    }
}

fn check_distinct(shape: &Shape, collectors: &[Collector]) -> Result<(), Error> {
    let mut seen = HashMap::default();
    for collector in collectors.iter().filter(|c| !matches!(c.role, Role::Weight | Role::Group)) {
        let column = collector.column;
        if let Some(other) = seen.insert(shape.names.get(column), column) {
            ensure!(other != column, Options, "{} is chosen twice", shape.names.describe(column));
            let (first, second) = (other.min(column), other.max(column));
            return Err(shape.names.clash(
                first,
                second,
                &format!("pass `ignore = {}`", second + 1),
            ));
        }
    }
    Ok(())
}
