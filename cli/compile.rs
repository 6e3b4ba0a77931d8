//! `treeforge compile`: a model as Rust or C source.

use crate::input::ModelArg;

/// Compile a model to dependency-free Rust or C
#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    model: ModelArg,
}

pub(crate) fn run(args: Args) -> anyhow::Result<()> {
    args.model.load()?;
    anyhow::bail!("code generation has not landed yet")
}
