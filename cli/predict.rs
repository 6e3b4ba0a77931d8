//! `treeforge predict`: one line of CSV for each row of a table.

use std::path::PathBuf;

use anyhow::Result;
use treeforge_model::Evaluator;
use treeforge_table::write::PredictionWriter;

use crate::cells::write_csv;
use crate::data::{DataArg, KeepArg};
use crate::exit::usage_error;
use crate::input::ModelArg;
use crate::output::Output;
use crate::{prose, terminal};

/// Predict each row of a table, as CSV
///
/// Prints a header, then one line for each row, in order. The first column is the value or the
/// class. Columns are found by name, in any order, and others are passed over.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  treeforge predict model.json new.csv --proba -o predictions.csv
  treeforge predict model.json new.csv --interval 0.9 --keep id")]
pub(crate) struct Args {
    #[command(flatten)]
    model: ModelArg,
    /// The file to write; - is stdout
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    /// Add each class's probability
    #[arg(long)]
    proba: bool,
    /// Add lower and upper: an interval that holds the truth of this share of rows, such as 0.9
    #[arg(long, value_name = "LEVEL")]
    interval: Option<f64>,
    /// Add the raw scores, as they are before the link function
    #[arg(long)]
    raw: bool,
    #[command(flatten)]
    keep: KeepArg,
    #[command(flatten)]
    data: DataArg,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let output = Output::new(&args.output, [&args.model.path, &args.data.path])?;
    let model = args.model.load()?;
    let evaluator = Evaluator::new(&model);
    let writer = PredictionWriter::new(&evaluator).raw(args.raw);
    let writer = writer.proba(args.proba).map_err(usage_error)?;
    let writer = args
        .interval
        .into_iter()
        .try_fold(writer, PredictionWriter::interval)
        .map_err(usage_error)?;
    let reader = args.data.rows(&model)?.keep(&args.keep.columns)?;
    let findings = write_csv(&output, &args.output, |out| writer.write(out, reader))?;
    prose::thresholds(&model).for_each(|rule| terminal::note(format_args!("predicted {rule}")));
    findings.notes.iter().for_each(terminal::note);
    Ok(())
}
