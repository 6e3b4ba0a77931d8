//! `treeforge import`: another library's model in Treeforge's format.

use std::path::PathBuf;

use anyhow::Result;
use treeforge_model::Importer;

use crate::input::load_model;
use crate::output::Output;
use crate::{prose, terminal};

/// Convert an XGBoost, LightGBM or scikit-learn model to Treeforge's format
///
/// Every other command reads those models directly too.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  treeforge import booster.ubj -o model.json")]
pub(crate) struct Args {
    /// XGBoost JSON or UBJSON, LightGBM text, or a file from Python's treeforge.export; - reads stdin
    file: PathBuf,
    /// The model file to write; - is stdout
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Keep the trees that an XGBoost model grew after its best iteration
    #[arg(long)]
    all_trees: bool,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let output = Output::new(&args.output, [&args.file])?;
    let model = load_model(&args.file, Importer::new().all_trees(args.all_trees))?;
    output.write_model(&model)?;
    terminal::say(format_args!("wrote {}: {}", output.name(), prose::size(&model)));
    Ok(())
}
