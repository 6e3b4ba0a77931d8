//! The `treeforge` command.

// Until every command has landed.
#![allow(dead_code)]

mod compile;
mod data;
mod exit;
mod input;
mod output;
mod progress;
mod terminal;
mod views;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// Fit, prune or import decision trees, and compile them to dependency-free Rust or C
#[derive(Parser)]
#[command(name = "treeforge", version, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Compile(compile::Args),
    #[command(flatten)]
    View(views::Command),
}

fn main() -> ExitCode {
    exit::report(match Cli::parse().command {
        Command::Compile(args) => compile::run(args),
        Command::View(command) => views::run(command),
    })
}
