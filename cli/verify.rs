//! `treeforge verify`: whether a model gives the answers of the tool that it came from.

use std::io::Write;

use anyhow::{Result, bail};
use treeforge_model::prose::{count, counted};
use treeforge_table::verify::{Verdict, Verifier};

use crate::data::DataArg;
use crate::import::ImportArgs;
use crate::input::{ModelArg, ModelFile};
use crate::output::Output;
use crate::{flags, terminal};

/// Check a model against another tool's predictions
///
/// The table holds rows of inputs, and what the other tool predicted for them. Numbers are compared
/// to the precision that they were written in. Exits with 0 only if every row agrees. Otherwise it
/// prints the first rows that differ, and tries the usual causes to find the one that fits.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    #[command(flatten)]
    model: ModelArg,
    /// The columns of values, classes or probabilities, or of classes and then probabilities
    /// [default: expected and expected_*]
    #[arg(long, value_name = "A,B")]
    expected: Vec<String>,
    /// The numbers are raw scores, from before the link function
    #[arg(long)]
    raw: bool,
    #[command(flatten)]
    import: ImportArgs,
    #[command(flatten)]
    data: DataArg,
}

const EXAMPLES: &str = "Examples:
  treeforge verify booster.json rows.csv --expected label,p_no,p_yes
  treeforge verify model.json model.sample.csv";

pub(crate) fn run(args: &Args) -> Result<()> {
    let (importer, file) = (args.import.importer()?, ModelFile::read(&args.model.path)?);
    let model = file.load(&importer)?;
    let mut verifier = Verifier::new(&model).expected(&args.expected).raw(args.raw);
    if model.trees_left_out() > 0
        && let Ok(whole) = importer.all_trees(true).read(&file.bytes)
    {
        verifier = verifier.with_all_trees(whole.model);
    }
    let table = args.data.format.open(&args.data.path)?;
    let verdict = verifier.verify(table.into(), &args.data.columns.binding(false))?;

    verdict.notes.iter().for_each(terminal::note);
    let printed = Output::STDOUT.write(|out| describe(&verdict, out));
    // A reader that has gone away must not turn a failure into a success.
    match (verdict.agrees(), verdict.differing_rows) {
        (true, _) => printed,
        (false, 0) => bail!("the model does not say what its categorical columns hold"),
        (false, _) => bail!("the model does not give the table's predictions"),
    }
}

fn describe(verdict: &Verdict, out: &mut dyn Write) -> Result<()> {
    let Verdict { rows, differing_rows, compared, unexplained_rows, .. } = verdict;
    let mut say = |line: &str| writeln!(out, "{}", terminal::safe(line));
    if verdict.agrees() {
        return Ok(say(&format!(
            "every row agrees: {} of {compared}",
            counted(*rows, "row", "rows")
        ))?);
    }
    if *differing_rows > 0 {
        say(&format!("{} of {} rows differ, in {compared}", count(*differing_rows), count(*rows)))?;
        for difference in &verdict.differences {
            say(&format!("  {difference}"))?;
        }
        say("")?;
    }
    for cause in &verdict.causes {
        say(&format!("likely cause: {}", flags::respell(cause)))?;
    }
    Ok(say(&match (verdict.causes.is_empty(), *unexplained_rows) {
        (true, _) => "no usual cause fits; check that the predictions are this model's, and that \
                      the inputs are as it was given them"
            .to_owned(),
        (false, 0) => "tried: every row then agrees".to_owned(),
        (false, left) => {
            format!("tried: the predictions come far closer, though {} still differ", count(left))
        }
    })?)
}
