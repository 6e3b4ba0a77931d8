//! `train --max-bytes`: the budget, and the number types that it is for.

use treeforge_codegen::{Layout, Options};

use crate::compile::{FIRMWARE, NumberArgs};

#[derive(clap::Args)]
#[command(
    next_help_heading = FIRMWARE,
    mut_arg("input", |arg| arg.requires("max_bytes").help("The input type that the budget is for [default: both floats and i16]")),
    mut_arg("scale", |arg| arg.requires("input")),
    mut_arg("missing", |arg| arg.requires("input")),
    mut_arg("output_scale", |arg| arg.requires("output_type")),
    mut_arg("output_type", |arg| arg.requires("max_bytes").long("output-type"))
)]
pub(super) struct BudgetArgs {
    /// Fit the best tree, forest or boosted model whose compact tables take at most N bytes
    #[arg(long, value_name = "N", conflicts_with_all = ["prune", "ccp_alpha", "validation", "tree_range"])]
    pub(super) max_bytes: Option<usize>,
    #[command(flatten)]
    numbers: NumberArgs,
}

impl BudgetArgs {
    pub(super) fn options(&self) -> Options {
        self.numbers.options(Layout::Compact)
    }
}
