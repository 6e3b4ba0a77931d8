//! `treeforge show`: one tree as text, DOT or SVG.

use std::path::{Path, PathBuf};

use anyhow::Result;
use treeforge_model::Model;

use super::tree::{Outline, depth_within, dot, svg, text};
use crate::exit::usage_error;
use crate::input::{ModelArg, is_standard_stream};
use crate::output::Output;
use crate::prose::counted;
use crate::terminal;

/// Draw a tree as text, Graphviz DOT or SVG
#[derive(clap::Args)]
#[command(after_help = "Examples:
  treeforge show model.json
  treeforge show model.json --max-depth 3 -o tree.svg")]
pub(crate) struct Args {
    #[command(flatten)]
    model: ModelArg,
    /// How to draw it [default: by the output's extension, or else text]
    #[arg(long, value_enum)]
    format: Option<Format>,
    /// Show splits down to this depth [default: as deep as stays legible]
    #[arg(long, value_name = "N")]
    max_depth: Option<usize>,
    /// Which tree of an ensemble, counting from 0
    #[arg(long, value_name = "N", default_value_t = 0)]
    tree: usize,
    /// The file to write; - is stdout
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// Lines for a terminal
    Text,
    /// Input for Graphviz
    Dot,
    /// A picture that needs no other file
    Svg,
}

impl Format {
    fn of_file(path: &Path) -> Result<Self> {
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        match extension.as_str() {
            "" | "txt" => Ok(Self::Text),
            "dot" | "gv" => Ok(Self::Dot),
            "svg" => Ok(Self::Svg),
            _ => Err(usage_error(format_args!(
                "cannot draw a .{extension} file; name a .txt, .dot or .svg file, or give --format"
            ))),
        }
    }

    /// The most nodes that are shown unasked.
    fn legible_nodes(self) -> usize {
        match self {
            Self::Text => 2000,
            Self::Dot | Self::Svg => 49,
        }
    }
}

pub(super) fn run(args: Args) -> Result<()> {
    let format = args.format.map_or_else(|| Format::of_file(&args.output), Ok)?;
    let output = Output::new(&args.output, [&args.model.path])?;
    let model = args.model.load()?;
    check_tree(&model, args.tree)?;

    let tree = &model.trees[args.tree];
    let depth = args.max_depth.unwrap_or_else(|| depth_within(tree, format.legible_nodes()));
    let outline = Outline::new(&model, args.tree, depth);
    let styled = is_standard_stream(&args.output) && console::colors_enabled();
    output.write(|out| {
        Ok(match format {
            Format::Text => text::write(out, &outline, styled),
            Format::Dot => dot::write(out, &outline),
            Format::Svg => svg::write(out, &outline),
        }?)
    })?;
    if args.max_depth.is_none() && depth < tree.depth() {
        let whole = tree.depth();
        terminal::note(format_args!("shown to depth {depth}; --max-depth {whole} shows it all"));
    }
    Ok(())
}

/// Refuses a `--tree` that the model does not have.
pub(super) fn check_tree(model: &Model, index: usize) -> Result<()> {
    if index < model.trees.len() {
        return Ok(());
    }
    let trees = counted(model.trees.len(), "tree", "trees");
    Err(usage_error(format_args!(
        "there is no tree {index}: the model has {trees}, counted from 0"
    )))
}
