//! `treeforge show`: one tree as text, DOT or SVG.

use std::path::{Path, PathBuf};

use anyhow::Result;
use treeforge_views::{self as views, Drawing};

use crate::exit::usage_error;
use crate::input::{ModelArg, is_standard_stream};
use crate::output::Output;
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
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let is_styled = is_standard_stream(&args.output) && console::colors_enabled();
    let format = match args.format.map_or_else(|| Format::of_file(&args.output), Ok)? {
        Format::Text if is_styled => views::Format::StyledText,
        Format::Text => views::Format::Text,
        Format::Dot => views::Format::Dot,
        Format::Svg => views::Format::Svg,
    };
    let output = Output::new(&args.output, [&args.model.path])?;
    let model = args.model.load()?;
    let drawing = Drawing::new(&model, args.tree, format).map_err(usage_error)?;
    let drawing = args.max_depth.map_or(drawing, |depth| drawing.max_depth(depth));
    output.write(|out| Ok(write!(out, "{drawing}")?))?;

    let (depth, whole) = (drawing.depth(), model.trees[args.tree].depth());
    if args.max_depth.is_none() && depth < whole {
        terminal::note(format_args!("shown to depth {depth}; --max-depth {whole} shows it all"));
    }
    Ok(())
}
