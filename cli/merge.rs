//! `treeforge merge`: one forest from the parts that `train --tree-range` grew.

use std::path::PathBuf;

use anyhow::Result;
use treeforge_model::Importer;

use crate::input::load_model;
use crate::output::Output;
use crate::{prose, terminal};

/// Join the parts of a forest that were trained with --tree-range
///
/// All the parts together give the same bytes as one run. Parts that overlap, or that come from
/// other data or options, are refused.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  treeforge merge part-0.json part-1.json -o forest.json")]
pub(crate) struct Args {
    /// The parts, in any order
    #[arg(value_name = "PART", required = true)]
    parts: Vec<PathBuf>,
    /// The model file to write; - is stdout
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let output = Output::new(&args.output, &args.parts)?;
    let parts = args.parts.iter().map(|path| load_model(path, Importer::new()));
    let forest = treeforge_trainer::merge(parts.collect::<Result<_>>()?)?;
    output.write_model(&forest)?;
    terminal::say(format_args!("wrote {}: {}", output.name(), prose::size(&forest)));
    if !forest.training.tree_indices.is_empty() {
        terminal::note(
            "some of the forest's trees are still missing; merge this with the other parts",
        );
    }
    Ok(())
}
