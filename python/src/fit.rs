//! Training, by the same steps as `treeforge train`, and `treeforge conformalize`.

use pyo3::prelude::*;
use treeforge_model::text::Vocabulary;
use treeforge_model::{Error, ModelParts, ensure};
use treeforge_table::{Binding, Format, RowReader, Selection, Task};
use treeforge_trainer::table::Loaded;
use treeforge_trainer::{Cancel, Dataset, Fitted};

use crate::advice::respell;
use crate::columns::Column;
use crate::errors::{raise, warn};
use crate::model::Model;
use crate::options::{Settings, Value};
use crate::table::{Columns, GivenTable};
use crate::threads::{Threads, in_pool};

/// `_table.Reading`: how the table is to be read.
#[derive(FromPyObject)]
pub(crate) struct Reading {
    classifies: bool,
    positive: Option<String>,
    features: Vec<String>,
    ignore: Vec<String>,
    categorical: Vec<String>,
    date_order: Option<String>,
}

/// What `fit` gives.
#[derive(IntoPyObject)]
pub(crate) struct Outcome {
    model: Model,
    /// What was done with the data that its owner may not expect.
    warnings: Vec<String>,
    notes: Vec<String>,
    /// For each target with classes, the model's index of each label that was given.
    classes: Vec<Vec<u32>>,
}

#[pyfunction]
pub(crate) fn fit(
    py: Python<'_>,
    table: GivenTable,
    validation: Option<GivenTable>,
    reading: Reading,
    options: Vec<(String, Value)>,
    threads: Option<isize>,
) -> PyResult<Outcome> {
    let mut settings = Settings::new(&options).map_err(raise)?;
    let (training, validation) = (table.borrow()?, validation.as_ref().map(GivenTable::borrow));
    let validation = validation.transpose()?;
    in_pool(py, Threads::new(threads)?, |cancel| {
        let loaded = load(&training, reading, cancel)?;
        let left_out = loaded.left_out.iter().map(|column| {
            format!("left out {:?} ({}); `features` can keep it", column.name, column.reason)
        });
        let mut warnings = Vec::from_iter(left_out.chain(loaded.notes.iter().cloned()));
        if let Some(validation) = &validation {
            let outline = loaded.outline();
            // Without names, each feature is called after its position.
            let features = outline.features.iter().map(|feature| feature.name.clone());
            let features = features.filter(|_| !validation.has_header).collect();
            let reader = labelled_rows(validation, "validation", &outline, features, cancel)?;
            let (rows, findings) = reader.read_all()?;
            warnings.extend(findings.notes.iter().map(|note| format!("validation: {note}")));
            settings.trainer =
                settings.trainer.validation(Dataset::try_from(rows.to_columns(&outline))?);
        }
        let mut classes = Vec::new();
        for (at, own) in training.find(&training.targets)?.into_iter().zip(loaded.dataset.targets())
        {
            if let (Column::Texts { texts, .. }, Some(names)) = (&training.columns[at], own.names())
            {
                classes.push(class_indices(texts, names)?);
            }
        }
        let Settings { trainer, max_bytes, numbers } = settings;
        let trainer = trainer.cancel_on(cancel.clone());
        let Fitted { model, report } =
            treeforge::fit(&trainer, &loaded, max_bytes, &numbers, &|_, _| {})?;
        let [warnings, notes] =
            [warnings, report.notes].map(|all| all.iter().map(|note| respell(note)).collect());
        Ok(Outcome { model: Model(model), warnings, notes, classes })
    })
}

fn load(training: &Columns, reading: Reading, cancel: &Cancel) -> Result<Loaded, Error> {
    let Reading { classifies, positive, features, ignore, categorical, date_order } = reading;
    let date_order = date_order.map(|order| order.parse()).transpose();
    let date_order = date_order.map_err(|error: Error| error.at("`date_order`"))?;
    let format = Format { date_order, ..Format::default() };
    let table = training.table("X", training.find(&categorical)?, format, cancel);
    let mut loaded = table.dataset(&Selection {
        targets: training.targets.clone(),
        task: Some(if classifies { Task::Classification } else { Task::Regression }),
        features,
        ignore,
        categorical,
        weight: training.weight.clone(),
        group: training.group.clone(),
    })?;
    if let Some(class) = positive {
        loaded.dataset = loaded.dataset.with_positive(&class)?;
    }
    Ok(loaded)
}

/// A table's rows with their targets and weights. `features` is as in a [`Binding`].
fn labelled_rows<'a>(
    table: &'a Columns,
    name: &str,
    model: &'a ModelParts,
    features: Vec<String>,
    cancel: &'a Cancel,
) -> Result<RowReader<'a>, Error> {
    let (targets, weight) = (table.targets.clone(), table.weight.clone());
    let ignore = Vec::from_iter(table.group.clone());
    let binding = Binding { with_targets: true, targets, features, ignore, weight };
    table.table(name, [], Format::default(), cancel).rows(model, &binding)
}

/// The model orders and spells its classes as the command does, which may not be as NumPy does.
fn class_indices(labels: &[String], classes: &[String]) -> Result<Vec<u32>, Error> {
    let known = Vocabulary::new(classes);
    let indices = Vec::from_iter(labels.iter().filter_map(|label| known.find(label).code()));
    ensure!(
        indices.len() == labels.len() && labels.len() == classes.len(),
        Ambiguous,
        "y has labels that differ only in how they are written, such as in the blanks around them"
    );
    Ok(indices)
}

#[pyfunction]
pub(crate) fn conformalize(
    py: Python<'_>,
    model: &Model,
    table: GivenTable,
    features: Vec<String>,
) -> PyResult<Model> {
    let (model, table) = (&model.0, table.borrow()?);
    let (model, notes) = in_pool(py, Threads::DEFAULT, |cancel| {
        model.check_takes_intervals()?;
        let reader = labelled_rows(&table, "X", model, features, cancel)?;
        let (rows, findings) = reader.keep(table.group.as_slice())?.read_all()?;
        Ok((treeforge_trainer::table::conformalize(model.clone(), &rows)?, findings.notes))
    })?;
    warn(py, &notes)?;
    Ok(Model(model))
}
