//! `treeforge report`: one HTML file, with no script and no link to any other.

mod accuracy;
mod axis;
mod chart;
mod comparison;
mod folding;
mod html;
mod sample;
mod steps;
mod structure;

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;
use treeforge_model::{Combine, Evaluator, Model};
use treeforge_trainer::table::{Findings, Rows};

use super::colour::VERMILION;
use super::markup::Escaped;
use super::show::check_tree;
use super::words::Room;
use crate::data::DataArg;
use crate::input::ModelArg;
use crate::output::Output;
use crate::prose::{count, counted, leaves};
use crate::score::score;
use comparison::Comparison;
use sample::Sample;

/// Only this many targets get charts of their own.
const MOST_TARGETS: usize = 4;

/// Write an HTML report on a model and how well it fits some data
#[derive(clap::Args)]
#[command(after_help = "Example:\n  treeforge report model.json test.csv -o report.html")]
pub(crate) struct Args {
    #[command(flatten)]
    model: ModelArg,
    /// The HTML file to write; - is stdout
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Which tree of an ensemble to draw, counting from 0
    #[arg(long, value_name = "N", default_value_t = 0)]
    tree: usize,
    #[command(flatten)]
    data: DataArg,
}

pub(super) fn run(args: Args) -> Result<()> {
    let output = Output::new(&args.output, [&args.model.path, &args.data.path])?;
    let model = args.model.load()?;
    check_tree(&model, args.tree)?;
    let (rows, findings) = args.data.read_all(&model, true)?;
    let file = args.data.path.display();
    anyhow::ensure!(!rows.is_empty(), "{file}: there are no rows with a target to score");
    let report = Report { model: &model, rows: &rows, findings: &findings };
    output.write(|out| report.write(out, &args.data.path, args.tree))
}

struct Report<'a> {
    model: &'a Model,
    rows: &'a Rows,
    findings: &'a Findings,
}

impl Report<'_> {
    fn write(&self, out: &mut dyn Write, data: &Path, tree: usize) -> Result<()> {
        let Self { model, rows, findings } = *self;
        let comparison = Comparison::new(model, rows);
        let metrics = score(model, &Evaluator::new(model), rows);
        let samples: Vec<Sample> = (0..model.targets.len().min(MOST_TARGETS))
            .map(|at| Sample::new(model, rows, at))
            .collect();

        self.write_head(out, data)?;
        let notes = findings.notes.iter().map(|note| Room::FULL.name(note));
        for warning in
            comparison.iter().flat_map(|comparison| comparison.warnings(&metrics)).chain(notes)
        {
            writeln!(out, r#"<p class="warning">{}</p>"#, Escaped(&warning))?;
        }
        structure::write_tree(out, model, tree)?;

        writeln!(out, r#"<div class="columns">"#)?;
        for (sample, scores) in samples.iter().zip(metrics.targets()) {
            accuracy::write(out, model, sample, scores)?;
        }
        structure::write_pruning_curve(out, model)?;
        for (at, sample) in samples.iter().enumerate() {
            comparison.iter().try_for_each(|comparison| comparison.write(out, sample, at))?;
        }
        structure::write_importances(out, model)?;
        self.write_outside(out)?;
        writeln!(out, "</div>")?;

        let ranking = structure::ranking(model);
        samples.iter().try_for_each(|sample| steps::write(out, model, sample, &ranking))?;
        Ok(writeln!(out, "</body>\n</html>")?)
    }

    fn write_head(&self, out: &mut dyn Write, data: &Path) -> Result<()> {
        let model = self.model;
        let names = model.targets.iter().map(|target| Room::LINE.name(&target.name));
        let title = Room::LINE.all_of(names, model.targets.len());
        let kind = match (model.trees.len(), model.combine) {
            (1, _) => "One tree".to_owned(),
            (n, Combine::Sum) => counted(n, "boosted tree", "boosted trees"),
            (n, _) => format!("A forest of {}", counted(n, "tree", "trees")),
        };
        let leaves = counted(leaves(model), "leaf", "leaves");
        let features = counted(model.features.len(), "feature", "features");
        let rows = counted(self.rows.len(), "row", "rows");
        // The folder is left out, since a report is often passed on.
        let file = data.file_name().filter(|&name| name != "-").unwrap_or("stdin".as_ref());
        let file = Room::LINE.name(&file.to_string_lossy());
        let mut summary =
            format!("{kind} with {leaves} and {features}, scored on {rows} of {file}.");
        if model.targets.len() > MOST_TARGETS {
            summary += &format!(" The first {MOST_TARGETS} targets are charted.");
        }
        Ok(writeln!(
            out,
            r#"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<link rel="icon" href="data:,">
<title>{title} · Treeforge report</title>
<style>
{}</style>
</head>
<body>
<h1>{title}</h1>
<p>{}</p>"#,
            include_str!("style.css"),
            Escaped(&summary),
            title = Escaped(&title),
        )?)
    }

    fn write_outside(&self, out: &mut dyn Write) -> Result<()> {
        let Findings { rows, rows_outside, outside, .. } = self.findings;
        if *rows_outside == 0 {
            return Ok(());
        }
        let lead = format!(
            "A tree cannot extrapolate: past the last training value its prediction stays flat. \
             That touches {} of {}.",
            count(*rows_outside),
            counted(*rows, "row", "rows"),
        );
        let lengths: Vec<f64> = outside.iter().map(|&rows| rows as f64).collect();
        let figure = |rows: f64| counted(rows as usize, "row", "rows");
        let bars = structure::feature_bars(self.model, &lengths, figure, VERMILION);
        html::section(out, "Outside the training range", &lead, |out| {
            Ok(html::bars(out, &bars, *rows as f64)?)
        })
    }
}
