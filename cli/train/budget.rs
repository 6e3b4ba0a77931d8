//! `train --max-bytes`: the compiled size of a model, for the trainer to stay within.

use treeforge_codegen::{InputType, Layout, table_bytes};
use treeforge_model::Model;

use crate::compile::{FIRMWARE, NumberArgs};

#[derive(clap::Args)]
#[command(
    next_help_heading = FIRMWARE,
    mut_arg("input", |arg| arg.requires("max_bytes").help("The input type that the budget is for [default: both floats and i16]")),
    mut_arg("output_type", |arg| arg.requires("max_bytes").long("output-type"))
)]
pub(super) struct BudgetArgs {
    /// Fit the best tree or forest whose compact tables take at most N bytes
    #[arg(long, value_name = "N", conflicts_with_all = ["prune", "ccp_alpha", "validation", "tree_range"])]
    pub(super) max_bytes: Option<usize>,
    #[command(flatten)]
    numbers: NumberArgs,
}

impl BudgetArgs {
    /// The table bytes that `compile --layout compact` reports with the same options. With no
    /// input type, the budget also holds for `i16`, in a model that can take it.
    pub(super) fn size(&self, model: &Model) -> Result<usize, String> {
        let mut options = self.numbers.options(Layout::Compact);
        let as_given = table_bytes(model, &options).map_err(|error| error.to_string())?;
        if options.input.is_some() {
            return Ok(as_given);
        }
        options.input = Some(InputType::I16);
        Ok(as_given.max(table_bytes(model, &options).unwrap_or(0)))
    }
}
