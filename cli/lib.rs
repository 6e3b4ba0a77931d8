//! The `treeforge` command, as a function that its executable and its Python package both call.
//! The package's estimators share [`fit`] with it too.
//!
//! To train, predict or compile from Rust, use `treeforge-trainer`, `treeforge-model` and
//! `treeforge-codegen`.

mod cells;
mod compile;
mod conformalize;
mod data;
mod eval;
mod exit;
mod explain;
mod flags;
mod import;
mod input;
mod inspect;
mod memory;
mod merge;
mod output;
mod predict;
mod progress;
mod prose;
mod prune;
mod report;
mod show;
mod terminal;
mod train;
mod verify;

use std::ffi::OsString;
use std::num::NonZeroUsize;

use anyhow::Result;
use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{CommandFactory, Parser, Subcommand};

use crate::output::Output;
pub use crate::train::fit;

/// Fit, prune or import decision trees, and compile them to dependency-free Rust or C
#[derive(Parser)]
#[command(name = "treeforge", version, max_term_width = 100, after_help = EXAMPLE)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Threads to use; results are the same at any number [default: one for each core]
    #[arg(long, value_name = "N", global = true, help_heading = "Resources")]
    threads: Option<NonZeroUsize>,
}

const EXAMPLE: &str = "Example:
  treeforge train houses.csv --target price -o model.json
  treeforge compile model.json -o price.rs";

#[derive(Subcommand)]
enum Command {
    Train(Box<train::Args>),
    Prune(prune::Args),
    Predict(predict::Args),
    Eval(eval::Args),
    Conformalize(conformalize::Args),
    Inspect(inspect::Args),
    Compile(compile::Args),
    Import(import::Args),
    Verify(verify::Args),
    Merge(merge::Args),
    Show(show::Args),
    Explain(explain::Args),
    Report(report::Args),
    /// Print a script that completes commands and options in a shell
    #[command(after_help = "Example:\n  source <(treeforge completions bash)")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

/// Runs the command, and gives its exit status. The first argument is the program's name.
///
/// It takes the process for its own: call it once, and then exit. It exits by itself after help,
/// after bad usage, and if memory runs out.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    memory::exit_when_full();
    flags::learn(Cli::command);
    exit::report(run(Cli::try_parse_from(arguments).unwrap_or_else(|error| with_tip(error).exit())))
}

/// For an option that belongs to another step of the work, says which. The parser would suggest
/// `--threads` for `--threshold`.
fn with_tip(mut error: clap::Error) -> clap::Error {
    let flag = error.get(ContextKind::InvalidArg).map(ToString::to_string);
    let tip = match flag.as_deref().filter(|_| error.kind() == ErrorKind::UnknownArgument) {
        Some("--threshold") => {
            "a threshold is saved in the model: run `treeforge import MODEL --threshold P -o NEW_MODEL`"
        }
        Some("--interval") => {
            "pass it to predict or compile; training saves what every level needs"
        }
        _ => return error,
    };
    error.remove(ContextKind::SuggestedArg);
    error.remove(ContextKind::Usage);
    error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()]));
    error
}

fn run(Cli { command, threads }: Cli) -> Result<()> {
    if let Some(threads) = threads {
        // Far more threads than cores only cost memory, and may not start at all.
        let most = 4 * std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
        rayon::ThreadPoolBuilder::new().num_threads(threads.get().min(most)).build_global()?;
    }
    match command {
        Command::Train(args) => train::run(*args),
        Command::Prune(args) => prune::run(&args),
        Command::Predict(args) => predict::run(&args),
        Command::Eval(args) => eval::run(&args),
        Command::Conformalize(args) => conformalize::run(&args),
        Command::Inspect(args) => inspect::run(&args),
        Command::Compile(args) => compile::run(args),
        Command::Import(args) => import::run(&args),
        Command::Verify(args) => verify::run(&args),
        Command::Merge(args) => merge::run(&args),
        Command::Show(args) => show::run(&args),
        Command::Explain(args) => explain::run(&args),
        Command::Report(args) => report::run(&args),
        Command::Completions { shell } => {
            // The generator panics on a write error, such as a closed pipe.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "treeforge", &mut script);
            Output::STDOUT.write(|out| Ok(out.write_all(&script)?))
        }
    }
}
