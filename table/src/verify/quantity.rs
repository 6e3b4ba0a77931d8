//! What each column of predictions holds.

use treeforge_model::prose::{counted, excerpt};
use treeforge_model::text::{Match, Vocabulary};
use treeforge_model::{Error, Model, ensure, error};

use super::sample::Sample;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Quantity {
    /// The class of this target.
    Class(usize),
    /// This one of the values or probabilities.
    Output(usize),
    /// This one of the raw scores.
    Raw(usize),
}

/// The meanings that the columns could have, with the likeliest first. There is at least one.
pub(super) fn meanings(
    model: &Model,
    sample: &Sample,
    raw: bool,
) -> Result<Vec<Vec<Quantity>>, Error> {
    let (targets, count) = (model.targets.len(), sample.expected.len());
    let mut numbers = vec![match raw {
        true => Vec::from_iter((0..model.n_scores()).map(Quantity::Raw)),
        false => Vec::from_iter((0..model.n_outputs()).map(Quantity::Output)),
    }];
    if !raw && model.targets.iter().all(|target| target.classes.len() == 2) {
        numbers.push((0..targets).map(|target| Quantity::Output(2 * target + 1)).collect());
    }
    let mut meanings = Vec::new();
    if model.is_classifier() {
        let classes = Vec::from_iter((0..targets).map(Quantity::Class));
        meanings.extend(numbers.iter().map(|numbers| [&classes[..], numbers].concat()));
        meanings.extend((!raw).then_some(classes));
    }
    meanings.extend(numbers);
    meanings.retain(|meaning| meaning.len() == count);
    ensure!(
        !meanings.is_empty(),
        Options,
        "`expected` names {}, but {}",
        counted(count, "column", "columns"),
        shape(model, raw)
    );

    let misfit = |meaning: &[Quantity]| {
        meaning.iter().enumerate().find_map(|(column, &quantity)| {
            let row = first_misfit(model, sample, column, quantity)?;
            let (place, name) = (sample.place(row), excerpt(&sample.expected[column]));
            let what = if matches!(quantity, Quantity::Class(_)) { "class" } else { "number" };
            let cell = excerpt(sample.cell(row, column).0);
            Some(error!(Data, "{place}: {cell} in {name} is not a {what}; {}", shape(model, raw)))
        })
    };
    let mut misfits = Vec::new();
    meanings.retain(|meaning| misfit(meaning).map(|error| misfits.push(error)).is_none());
    // Probabilities of 0 and 1 would pass for classes.
    let total = |row| (0..count).map(|column| sample.cell(row, column).1).sum::<f64>();
    if count > targets && (0..sample.len()).all(|row| (total(row) - targets as f64).abs() < 0.1) {
        meanings.reverse();
    }
    misfits.pop().filter(|_| meanings.is_empty()).map_or(Ok(meanings), Err)
}

/// The first row whose cell cannot be this quantity. A gap is only a difference.
fn first_misfit(
    model: &Model,
    sample: &Sample,
    column: usize,
    quantity: Quantity,
) -> Option<usize> {
    let mut cells = sample.column(column);
    match quantity {
        Quantity::Class(target) => {
            let classes = Vocabulary::new(&model.targets[target].classes);
            cells.position(|(text, x)| x.fract().abs() > 0.0 && classes.find(text).code().is_none())
        }
        Quantity::Output(_) | Quantity::Raw(_) => {
            let marks = Vocabulary::new(&[]);
            cells.position(|(text, x)| x.is_nan() && marks.find(text) != Match::Missing)
        }
    }
}

fn shape(model: &Model, raw: bool) -> String {
    let targets = model.targets.len();
    if raw {
        format!("the model gives {}", counted(model.n_scores(), "raw score", "raw scores"))
    } else if model.is_classifier() {
        let classes = counted(targets, "class", "classes");
        format!("the model gives {classes}, {} probabilities, or both", model.n_outputs())
    } else {
        format!("the model gives {}", counted(targets, "value", "values"))
    }
}
