//! Training on a table, within any budget. It needs both the trainer and the code generator.

use treeforge_codegen::Options;
use treeforge_trainer::table::Loaded;
use treeforge_trainer::{Budget, Error, Fitted, Model, Trainer};

/// Fits the model that `treeforge train` saves, calling `progress(done, total)` as it goes. With
/// `max_bytes`, its compact tables take at most that many in the number types of `numbers`.
///
/// # Errors
/// As [`Trainer::fit`] or [`Trainer::fit_within`].
pub fn fit(
    trainer: &Trainer,
    loaded: &Loaded,
    max_bytes: Option<usize>,
    numbers: &Options,
    progress: &(dyn Fn(usize, usize) + Sync),
) -> Result<Fitted, Error> {
    let Some(max_bytes) = max_bytes else {
        let Fitted { model, report } = trainer.fit_with_progress(&loaded.dataset, progress)?;
        return Ok(Fitted { model: loaded.label(model)?, report });
    };
    // Numbers that mark a gap take room in the tables too.
    let bytes = |model: &Model| numbers.budget_bytes(&loaded.label(model.clone())?);
    let size = &|model: &Model| bytes(model).map_err(|error| error.to_string());
    let Fitted { model, mut report } =
        trainer.fit_within(&loaded.dataset, Budget { max_bytes, size }, progress)?;
    let model = loaded.label(numbers.remember(model)?)?;
    let bytes = numbers.budget_bytes(&model)?;
    report.notes.push(format!("its compact tables take {bytes} of the {max_bytes} bytes"));
    Ok(Fitted { model, report })
}
