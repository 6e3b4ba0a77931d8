//! `treeforge report`: a model and its fit to a table, as one HTML file.

use std::path::PathBuf;

use anyhow::Result;
use treeforge_views::Report;

use crate::data::{DataArg, WeightArg};
use crate::exit::usage_error;
use crate::input::{self, ModelArg};
use crate::output::Output;
use crate::terminal;

/// Write an HTML report on a model and how well it fits some data
#[derive(clap::Args)]
#[command(after_help = "Example:\n  treeforge report model.json test.csv -o report.html")]
pub(crate) struct Args {
    #[command(flatten)]
    model: ModelArg,
    /// The HTML file to write; - is stdout
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Draw this tree of an ensemble, counting from 0 [default: none]
    #[arg(long, value_name = "N")]
    tree: Option<usize>,
    #[command(flatten)]
    weight: WeightArg,
    #[command(flatten)]
    data: DataArg,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let output = Output::new(&args.output, [&args.model.path, &args.data.path])?;
    let model = args.model.load()?;
    let report =
        args.tree.into_iter().try_fold(Report::new(&model), Report::tree).map_err(usage_error)?;
    let (rows, findings) = args.data.labelled_rows(&model, &args.weight)?.read_all()?;
    findings.notes.iter().for_each(terminal::note);
    let html = report.to_html(&rows, &findings, input::name(&args.data.path))?;
    output.write(|out| Ok(out.write_all(html.as_bytes())?))
}
