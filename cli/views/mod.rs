//! The commands that show a model to a person.

mod colour;
mod condition;
mod explain;
mod markup;
mod report;
mod show;
mod tree;
mod words;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    Show(show::Args),
    Explain(explain::Args),
    Report(report::Args),
}

pub(crate) fn run(command: Command) -> anyhow::Result<()> {
    match command {
        Command::Show(args) => show::run(args),
        Command::Explain(args) => explain::run(args),
        Command::Report(args) => report::run(args),
    }
}
