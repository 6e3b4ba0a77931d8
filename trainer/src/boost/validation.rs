//! A validation set, as the held-out rows of one table that has the training rows too.

use std::iter::repeat;

use treeforge_model::ensure;
use treeforge_model::prose::counted;

use super::held_out::{Fold, HeldOut};
use crate::problem::Problem;
use crate::support::matching::Matched;
use crate::{Column, Dataset, Error, MISSING_CODE, Method, Values};

/// The training rows, and then the validation rows with the training rows' codes.
pub(super) struct Joined {
    pub(super) data: Dataset,
    /// Validation rows of a class that training never saw, which no choice could get right.
    left_out: usize,
}

impl Joined {
    pub(super) fn new(problem: &Problem, validation: &Dataset) -> Result<Self, Error> {
        Self::join(problem, validation).map_err(|error| error.at("`validation`"))
    }

    fn join(problem: &Problem, validation: &Dataset) -> Result<Self, Error> {
        let data = problem.data;
        let features = Matched::features(validation, &problem.features, false, repeat(true))?;
        let features = Vec::from_iter(features.into_iter().flatten());
        let targets = Matched::targets(validation, &data.model_targets())?;

        let mut rows =
            Vec::from_iter((0..validation.n_rows()).filter(|&row| validation.weight(row) > 0.0));
        let with_weight = rows.len();
        rows.retain(|&row| targets.iter().all(|target| !target.get(row).is_nan()));
        ensure!(!rows.is_empty(), Data, "no row has a class that the training rows have");

        let join = |own: &[Column], more: &[Matched]| {
            own.iter()
                .zip(more)
                .map(|(own, more)| extended(own, rows.iter().map(|&row| more.get(row))))
                .collect()
        };
        let mut joined =
            Dataset::new(join(data.features(), &features), join(data.targets(), &targets))?;
        if data.weights().or(validation.weights()).is_some() {
            let own = (0..data.n_rows()).map(|row| data.weight(row));
            joined = joined.with_weights(
                own.chain(rows.iter().map(|&row| validation.weight(row))).collect(),
            )?;
        }
        Ok(Self { data: joined, left_out: with_weight - rows.len() })
    }

    /// The problem on both sets of rows, and its one fold.
    pub(super) fn problem<'a>(
        &'a self,
        training: &Problem<'a>,
    ) -> Result<(Problem<'a>, HeldOut), Error> {
        let mut both = Problem::with(training.options, &self.data, true)?;
        let (own, all) = (training.data.n_rows(), self.data.n_rows());
        if let Some(weights) = &training.weights {
            both.weights.get_or_insert(vec![1.0; all].into()).to_mut()[..own]
                .copy_from_slice(weights);
            both.total_weight = (0..all).map(|row| both.weight(row)).sum();
        }
        let rows = training.rows();
        let folds = vec![Fold::new(&rows, (own as u32..all as u32).collect(), all, true)];
        Ok((both, HeldOut { folds, method: Method::Validation, final_rows: rows.len() }))
    }

    pub(super) fn note(&self) -> Option<String> {
        let rows = counted(self.left_out, "validation row", "validation rows");
        (self.left_out > 0)
            .then(|| format!("the score leaves out {rows} of a class that training never saw"))
    }
}

fn extended(column: &Column, more: impl Iterator<Item = f64>) -> Column {
    let mut column = column.clone();
    match &mut column.values {
        Values::Numbers(numbers) | Values::Dates(numbers) | Values::Times(numbers) => {
            numbers.extend(more)
        }
        Values::Categories { codes, .. } => {
            codes.extend(more.map(|code| if code.is_nan() { MISSING_CODE } else { code as u32 }));
        }
    }
    column
}
