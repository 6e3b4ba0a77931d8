//! One HTML file, with no script and no link to any other.

mod accuracy;
mod axis;
mod chart;
mod comparison;
mod curves;
mod dependence;
mod folding;
mod metric;
mod opening;
mod pieces;
mod probabilities;
mod sample;
mod structure;

use std::path::Path;

use maud::{DOCTYPE, Markup, PreEscaped, html};
use treeforge_model::prose::{count, counted};
use treeforge_model::{Combine, Evaluator, Model, error};
use treeforge_trainer::table::{Findings, Rows, score};

use crate::Error;
use crate::colour::VERMILION;
use crate::evaluation::Evaluation;
use crate::plain::leaves;
use crate::tree::check_tree;
use crate::words::Room;
use comparison::Comparison;
use sample::Sample;

/// Only this many targets get charts of their own.
const MOST_TARGETS: usize = 4;
const SECURITY_POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; img-src data:";

/// A model and how well it fits some rows, as one HTML file with no script and no link.
#[derive(Clone, Copy)]
pub struct Report<'m> {
    model: &'m Model,
    tree: Option<usize>,
}

impl<'m> Report<'m> {
    /// A report that draws the model's tree, if it has only one.
    pub fn new(model: &'m Model) -> Self {
        Self { model, tree: (model.trees.len() == 1).then_some(0) }
    }

    /// Draws the tree at this position from 0.
    ///
    /// # Errors
    /// If the model has no such tree.
    pub fn tree(self, tree: usize) -> Result<Self, Error> {
        check_tree(self.model, tree)?;
        Ok(Self { tree: Some(tree), ..self })
    }

    /// The report on rows that were read for the model, with their targets, from `file`.
    ///
    /// # Errors
    /// If no row has both a target and some weight.
    pub fn to_html(
        &self,
        rows: &Rows,
        findings: &Findings,
        file: impl AsRef<Path>,
    ) -> Result<String, Error> {
        if (0..rows.len()).all(|row| rows.weight(row) == 0.0) || rows.targets.is_empty() {
            return Err(error!(Data, "there are no rows with a target and some weight to score")
                .in_file(file));
        }
        let targets = &self.model.targets;
        let names = targets.iter().map(|target| Room::LINE.name(&target.name));
        let title = Room::LINE.all_of(names, targets.len());
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    meta http-equiv="Content-Security-Policy" content=(SECURITY_POLICY);
                    link rel="icon" href="data:,";
                    title { (title) " · Treeforge report" }
                    style { "\n" (PreEscaped(include_str!("style.css"))) }
                }
                body {
                    h1 { (title) }
                    p { (self.summary(rows, file.as_ref())) }
                    (self.sections(rows, findings))
                }
            }
        };
        Ok(page.into_string() + "\n")
    }

    fn summary(&self, rows: &Rows, file: &Path) -> String {
        let model = self.model;
        let kind = match (model.trees.len(), model.combine) {
            (1, _) => "One tree".to_owned(),
            (n, Combine::Sum) => counted(n, "boosted tree", "boosted trees"),
            (n, _) => format!("A forest of {}", counted(n, "tree", "trees")),
        };
        let leaves = counted(leaves(model), "leaf", "leaves");
        let features = counted(model.features.len(), "feature", "features");
        let rows = match rows.weights.is_empty() {
            true => counted(rows.len(), "row", "rows"),
            false => counted(rows.len(), "weighted row", "weighted rows"),
        };
        // The folder is left out, since a report is often passed on.
        let file = Room::LINE.name(&file.file_name().unwrap_or(file.as_ref()).to_string_lossy());
        let mut summary =
            format!("{kind} with {leaves} and {features}, scored on {rows} of {file}.");
        if model.targets.len() > MOST_TARGETS {
            summary += &format!(" The first {MOST_TARGETS} targets are charted.");
        }
        summary
    }

    fn sections(&self, rows: &Rows, findings: &Findings) -> Markup {
        let model = self.model;
        let evaluator = Evaluator::new(model);
        let metrics = score(&evaluator, rows);
        let evaluation = Evaluation::new(model, &metrics);
        let comparison = Comparison::new(model, rows, &metrics);
        let charted = evaluation.targets().iter().take(MOST_TARGETS).enumerate();
        let charted =
            Vec::from_iter(charted.map(|(at, scores)| (Sample::new(model, rows, at), scores)));
        let notes = findings.notes.iter().map(|note| Room::FULL.name(note));
        let warnings = comparison.iter().flat_map(Comparison::warnings).chain(notes);
        let ranking = structure::ranking(model);
        html! {
            div.columns {
                (opening::scores(evaluation.targets()))
                @if let Some(comparison) = &comparison { (comparison.section(charted.len())) }
            }
            (opening::warnings(&Vec::from_iter(warnings)))
            div.columns {
                @for (sample, scores) in &charted {
                    (accuracy::section(model, sample, scores.metrics))
                    (probabilities::sections(sample, scores))
                }
                (structure::importances(model))
                @for (at, (sample, _)) in charted.iter().enumerate() {
                    (curves::section(model, sample, at))
                }
                (self.outside_range(findings))
            }
            @for (sample, _) in &charted { (dependence::section(&evaluator, sample, &ranking)) }
            @if let Some(tree) = self.tree { (structure::tree(model, tree)) }
        }
    }

    fn outside_range(&self, findings: &Findings) -> Markup {
        let Findings { rows, rows_outside, outside, .. } = findings;
        if *rows_outside == 0 {
            return html! {};
        }
        let lead = format!(
            "A tree cannot extrapolate: past the last training value its prediction stays flat. \
             That touches {} of {}.",
            count(*rows_outside),
            counted(*rows, "row", "rows"),
        );
        let lengths: Vec<f64> = outside.iter().map(|&rows| rows as f64).collect();
        let caption = |rows: f64| counted(rows as usize, "row", "rows");
        let bars = structure::feature_bars(self.model, &lengths, caption, VERMILION);
        pieces::section("Outside the training range", &lead, pieces::bars(&bars, *rows as f64))
    }
}
