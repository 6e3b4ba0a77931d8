//! `treeforge prune`: a saved tree, cut back.

use std::path::PathBuf;

use anyhow::{Context, Result};
use treeforge_model::Model;
use treeforge_trainer::prune::{self, Step};

use crate::data::{ColumnArgs, FormatArgs};
use crate::input::{self, ModelArg};
use crate::output::Output;
use crate::{prose, terminal};

/// Prune a saved tree, or list the sizes that pruning can give
#[derive(clap::Args)]
#[command(
    allow_negative_numbers = true,
    after_help = "Example:
  treeforge prune model.json --path
  treeforge prune model.json --ccp-alpha 0.01 -o pruned.json"
)]
pub(crate) struct Args {
    #[command(flatten)]
    model: ModelArg,
    #[command(flatten)]
    rule: Rule,
    /// The file to write; - is stdout
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    /// The column of row weights in the validation table
    #[arg(long, value_name = "COL", requires = "validation")]
    weight: Option<String>,
    #[command(flatten)]
    columns: ColumnArgs,
    #[command(flatten)]
    format: FormatArgs,
}

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
struct Rule {
    /// List the cost-complexity path, as CSV: each penalty, with its leaves and impurity
    #[arg(long)]
    path: bool,
    /// Prune at this cost-complexity penalty
    #[arg(long, value_name = "ALPHA", value_parser = penalty)]
    ccp_alpha: Option<f64>,
    /// Prune to the least error on this table
    #[arg(long, value_name = "FILE")]
    validation: Option<PathBuf>,
}

fn penalty(text: &str) -> Result<f64, &'static str> {
    let alpha = text.parse().ok().filter(|alpha: &f64| alpha.is_finite() && *alpha >= 0.0);
    alpha.ok_or("expected a number from 0 up")
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let output = Output::new(&args.output, args.rule.validation.iter().chain([&args.model.path]))?;
    let model = args.model.load()?;
    let name = || input::name(&args.model.path);
    let pruned = match (args.rule.ccp_alpha, &args.rule.validation) {
        (Some(alpha), _) => prune::at_alpha(&model, alpha),
        (_, Some(file)) => {
            let mut binding = args.columns.binding(true);
            binding.weight.clone_from(&args.weight);
            prune::reduced_error(&model, &args.format.validation(file, &model, &binding)?)
        }
        _ => return write_path(&output, &prune::path(&model).with_context(name)?),
    };
    let pruned: Model = pruned.with_context(name)?;
    output.write_model(&pruned)?;
    let (size, before) = (prose::size(&pruned), prose::count(prose::leaves(&model)));
    terminal::say(format_args!("wrote {}: {size}, pruned from {before}", output.name()));
    Ok(())
}

fn write_path(output: &Output, steps: &[Step]) -> Result<()> {
    output.write(|out| {
        writeln!(out, "alpha,leaves,impurity")?;
        for step in steps {
            writeln!(out, "{:?},{},{:?}", step.alpha, step.leaves, step.impurity)?;
        }
        Ok(())
    })
}
