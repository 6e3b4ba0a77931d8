//! `treeforge train`: a tree, a forest or boosted trees from a table.

/// Calls the trainer's setter of the same name for each option that was given.
macro_rules! set_given {
    ($trainer:ident, $options:ident: $($name:ident)*) => {
        $(if let Some(value) = $options.$name.as_ref() {
            $trainer = $trainer.$name(value.to_owned());
        })*
    };
}

mod boost;
mod budget;
mod fit;
mod options;
mod summary;

use std::path::PathBuf;

use anyhow::{Context, Result};
use treeforge_trainer::Fitted;
use treeforge_trainer::table::{Binding, Selection, Task};

use crate::data::FormatArgs;
use crate::exit::usage_error;
use crate::input;
use crate::output::Output;
use crate::progress::Progress;
use budget::BudgetArgs;
pub use fit::fit;
use options::Options;
use summary::Summary;

/// Fit a tree, a forest or boosted trees to a table
///
/// By default, fits one tree and lets cross-validation choose its size. Options that scikit-learn
/// also has carry its names and meanings.
#[derive(clap::Args)]
#[command(
    allow_negative_numbers = true,
    after_help = "Example:
  treeforge train penguins.csv --target species -o model.json
  treeforge train houses.csv --target price --boost -o boosted.json
  treeforge train houses.csv --target price --trees 100 -o forest.json"
)]
pub(crate) struct Args {
    /// A CSV, Parquet or spreadsheet file; - reads stdin
    data: PathBuf,
    /// The model file to write; - is stdout
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    columns: Columns,
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    budget: BudgetArgs,
    #[command(flatten)]
    format: FormatArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Columns, by name or by position from 1")]
struct Columns {
    /// The column to predict; give several for one model that predicts them all
    #[arg(long, value_name = "COL", required = true)]
    target: Vec<String>,
    /// What the target holds [default: text or 0/1 targets classify, other numbers regress]
    #[arg(long, value_name = "regression|classification")]
    task: Option<Task>,
    /// Of two classes, the one to put second, which thresholds, precision and recall are for
    /// [default: the later in sorted order]
    #[arg(long, value_name = "CLASS", allow_hyphen_values = true)]
    positive: Option<String>,
    /// The features, in order [default: all the other columns but names and ids]
    #[arg(long, value_name = "A,B")]
    features: Vec<String>,
    /// Columns to leave out
    #[arg(long, value_name = "A,B")]
    ignore: Vec<String>,
    /// Columns that hold categories, whatever they look like
    #[arg(long, value_name = "A,B")]
    categorical: Vec<String>,
    /// The column of row weights
    #[arg(long, value_name = "COL")]
    weight: Option<String>,
    /// The column of groups, such as patients, that cross-validation keeps in one fold
    #[arg(long, value_name = "COL")]
    group: Option<String>,
}

impl Columns {
    fn selection(self) -> Selection {
        let Self { target: targets, task, features, ignore, categorical, weight, group, .. } = self;
        Selection { targets, task, features, ignore, categorical, weight, group }
    }
}

pub(crate) fn run(Args { data, output, columns, options, budget, format }: Args) -> Result<()> {
    let mut trainer = options.trainer().map_err(usage_error)?;
    let output = Output::new(&output, options.validation.iter().chain([&data]))?;
    let (positive, selection) = (columns.positive.clone(), columns.selection());
    let mut loaded = format.open(&data)?.dataset(&selection)?;
    if let Some(class) = positive {
        loaded.dataset =
            loaded.dataset.with_positive(&class).with_context(|| input::name(&data))?;
    }
    if let Some(file) = &options.validation {
        let binding =
            Binding { with_targets: true, weight: selection.weight, ..Binding::default() };
        trainer = trainer.validation(format.validation(file, &loaded.outline(), &binding)?);
    }

    let Fitted { model, mut report } = {
        let bar = Progress::new("training {wide_bar} {percent}%, {eta} left");
        let progress = |done, total| bar.set(done as u64, total as u64);
        fit(&trainer, &loaded, budget.max_bytes, &budget.options(), &progress)
            .with_context(|| input::name(&data))?
    };
    output.write_model(&model)?;

    if selection.task.is_none() {
        report.notes.extend(loaded.dataset.targets().iter().filter_map(summary::task_hint));
    }
    Summary { loaded: &loaded, model: &model, report: &report }.print(&output);
    Ok(())
}
