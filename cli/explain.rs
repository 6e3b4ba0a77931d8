//! `treeforge explain`: what each feature contributes to a prediction.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Result, anyhow};
use treeforge_table::RowReader;
use treeforge_views::{Explanation, write_contributions};

use crate::cells::write_csv;
use crate::data::{DataArg, KeepArg};
use crate::exit::usage_error;
use crate::input::ModelArg;
use crate::output::Output;
use crate::prose::counted;
use crate::terminal;

/// Give a row's path, and what each feature contributes to its prediction (exact TreeSHAP)
#[derive(clap::Args)]
#[command(after_help = "Examples:
  treeforge explain model.json data.csv --row 7
  treeforge explain model.json data.csv -o contributions.csv")]
pub(crate) struct Args {
    #[command(flatten)]
    model: ModelArg,
    /// Explain this row in words; the first after the header is 1 [default: all rows, as CSV]
    #[arg(long, value_name = "N", value_parser = row_number)]
    row: Option<NonZeroUsize>,
    /// Which tree of an ensemble to give the row's path through, counting from 0
    #[arg(long, value_name = "N", default_value_t = 0, requires = "row")]
    tree: usize,
    /// The file to write; - is stdout
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    #[command(flatten)]
    keep: KeepArg,
    #[command(flatten)]
    data: DataArg,
}

fn row_number(text: &str) -> Result<NonZeroUsize, &'static str> {
    text.parse().map_err(|_| "rows are counted from 1")
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let output = Output::new(&args.output, [&args.model.path, &args.data.path])?;
    let model = args.model.load()?;
    let reader = args.data.rows(&model)?.keep(&args.keep.columns)?;
    let Some(number) = args.row else {
        let findings =
            write_csv(&output, &args.output, |out| write_contributions(out, &model, reader))?;
        findings.notes.iter().for_each(terminal::note);
        return Ok(());
    };
    let names = reader.kept_names();
    let (row, cells) = find_row(reader, &args.data, number.get())?;
    let kept = Vec::from_iter(names.into_iter().zip(cells));
    let explanation =
        Explanation::new(&model, &row, number.get(), args.tree).map_err(usage_error)?.keep(&kept);
    output.write(|out| Ok(write!(out, "{explanation}")?))
}

/// A row's inputs and kept cells. Reads to the end, since some faults of a table show only there.
fn find_row(reader: RowReader, data: &DataArg, number: usize) -> Result<(Vec<f64>, Vec<String>)> {
    let (mut passed, mut found) = (0, None);
    reader.for_each(
        |rows| rows,
        |rows| {
            if (passed + 1..=passed + rows.len()).contains(&number) {
                let at = number - 1 - passed;
                found = Some((rows.input(at).to_vec(), rows.kept(at).to_vec()));
            }
            passed += rows.len();
            anyhow::Ok(())
        },
    )?;
    let (file, rows) = (data.path.display(), counted(passed, "row", "rows"));
    found.ok_or_else(|| anyhow!("{file}: there is no row {number}; the table has {rows}"))
}
