//! `treeforge predict`: one line of CSV for each row of a table.

use std::path::PathBuf;

use anyhow::Result;
use treeforge_model::{Evaluator, Model, Target};
use treeforge_trainer::table::Rows;

use crate::data::DataArg;
use crate::exit::usage_error;
use crate::input::ModelArg;
use crate::output::Output;
use crate::{cells, terminal};

/// Predict each row of a table, as CSV
///
/// Prints a header, then one line for each row, in order. The first column is the value or the
/// class. Columns are found by name, in any order, and others are passed over.
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  treeforge predict model.json new.csv --proba -o predictions.csv"
)]
pub(crate) struct Args {
    #[command(flatten)]
    model: ModelArg,
    /// The file to write; - is stdout
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    /// Add each class's probability
    #[arg(long)]
    proba: bool,
    /// Add the raw scores, as they are before the link function
    #[arg(long)]
    raw: bool,
    #[command(flatten)]
    data: DataArg,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let output = Output::new(&args.output, [&args.model.path, &args.data.path])?;
    let model = args.model.load()?;
    if args.proba && !model.is_classifier() {
        return Err(usage_error("--proba needs a classifier, but this model predicts numbers"));
    }
    let reader = args.data.rows(&model, false)?;
    let printer = Printer::new(&model, args);
    let findings = output.write(|out| {
        // The header waits for the first rows, so that a table refused at once prints nothing.
        let mut header = printer.header();
        let mut print = |lines: String| -> Result<()> {
            out.write_all(std::mem::take(&mut header).as_bytes())?;
            Ok(out.write_all(lines.as_bytes())?)
        };
        let findings = reader.for_each(|rows| printer.lines(&rows), &mut print)?;
        print(String::new())?;
        Ok(findings)
    })?;
    findings.notes.iter().for_each(terminal::note);
    Ok(())
}

struct Printer<'m> {
    model: &'m Model,
    evaluator: Evaluator,
    /// Each target's classes, as cells.
    classes: Vec<Vec<String>>,
    proba: bool,
    raw: bool,
}

impl<'m> Printer<'m> {
    fn new(model: &'m Model, &Args { proba, raw, .. }: &Args) -> Self {
        let classes = |target: &Target| target.classes.iter().map(|c| cells::text(c)).collect();
        let classes = model.targets.iter().map(classes).collect();
        Self { model, evaluator: Evaluator::new(model), classes, proba, raw }
    }

    fn header(&self) -> String {
        let targets = &self.model.targets;
        let column = |kind: &str, target: &Target, class: Option<&String>| {
            let target = (targets.len() > 1).then_some(&target.name);
            target.into_iter().chain(class).fold(kind.to_owned(), |name, part| name + "_" + part)
        };
        let mut names = Vec::from_iter(targets.iter().map(|target| target.name.clone()));
        for target in targets.iter().filter(|_| self.proba) {
            names.extend(target.classes.iter().map(|class| column("p", target, Some(class))));
        }
        for target in targets.iter().filter(|_| self.raw) {
            let class = |score| target.classes.get(score).filter(|_| target.n_scores() > 1);
            names.extend((0..target.n_scores()).map(|score| column("raw", target, class(score))));
        }
        Vec::from_iter(names.iter().map(|name| cells::text(name))).join(",") + "\n"
    }

    fn lines(&self, rows: &Rows) -> String {
        let model = self.model;
        let mut scores = vec![0.0; rows.len() * model.n_scores()];
        self.evaluator.raw_scores(&rows.inputs, &mut scores);
        let mut text = String::with_capacity(20 * rows.len());
        let (mut scratch, mut numbers) = (Vec::new(), Vec::new());
        for raw in scores.chunks_exact(model.n_scores()) {
            numbers.clear();
            if model.is_classifier() {
                for (class, cells) in model.classes_of(raw).zip(&self.classes) {
                    text.push_str(&cells[class]);
                    text.push(',');
                }
            }
            if self.proba || !model.is_classifier() {
                raw.clone_into(&mut scratch);
                model.link_scores(&mut scratch, &mut numbers);
            }
            for &x in numbers.iter().chain(raw.iter().filter(|_| self.raw)) {
                cells::push_number(&mut text, x);
                text.push(',');
            }
            text.pop();
            text.push('\n');
        }
        text
    }
}
