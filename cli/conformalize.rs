//! `treeforge conformalize`: a model's errors on a labelled table, saved for its intervals.

use std::path::PathBuf;

use anyhow::{Context, Result};
use treeforge_trainer::table::conformalize;
use treeforge_views::plain::interval_levels;

use crate::data::{DataArg, WeightArg};
use crate::exit::usage_error;
use crate::input::{self, ModelArg};
use crate::output::Output;
use crate::terminal;

/// Save a model's errors on labelled rows, so that it can give intervals
///
/// This is for an imported model, or one that was trained with no rows held out. The rows must be
/// new to the model, or its intervals will be too narrow. No prediction changes.
#[derive(clap::Args)]
#[command(after_help = "Example:
  treeforge conformalize booster.ubj held-out.csv -o model.json
  treeforge predict model.json new.csv --interval 0.9")]
pub(crate) struct Args {
    #[command(flatten)]
    model: ModelArg,
    /// The model file to write; - is stdout
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    weight: WeightArg,
    /// The column of groups, such as patients, whose rows are not independent
    #[arg(long, value_name = "COL")]
    group: Option<String>,
    #[command(flatten)]
    data: DataArg,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let output = Output::new(&args.output, [&args.model.path, &args.data.path])?;
    let model = args.model.load()?;
    model.check_takes_intervals().map_err(usage_error)?;
    let reader = args.data.labelled_rows(&model, &args.weight)?;
    let (rows, findings) = reader.keep(args.group.as_slice())?.read_all()?;
    findings.notes.iter().for_each(terminal::note);
    let model = conformalize(model, &rows).with_context(|| input::name(&args.data.path))?;
    output.write_model(&model)?;
    let levels = interval_levels(&model).unwrap_or_default();
    terminal::say(format_args!("wrote {}: intervals {levels}", output.name()));
    Ok(())
}
