//! Why one row gets its prediction, in words.

use std::fmt::{self, Write};

use treeforge_model::prose::count;
use treeforge_model::{Explainer, Feature, Kind, Link, Model, date, ensure};
use unicode_width::UnicodeWidthStr;

use crate::Error;
use crate::plain::{aligned, safe, thresholds};
use crate::tree::{Outline, check_tree};
use crate::words::numbers::{exact, number_within, signed, to_match, whole_percent};
use crate::words::{Room, member_score_names};

const MOST_FEATURES: usize = 20;
const LONGEST_BAR: usize = 16;

/// One row's prediction, its path through a tree and each feature's contribution, in words to be
/// [displayed](fmt::Display).
#[derive(Clone, Copy)]
pub struct Explanation<'a> {
    model: &'a Model,
    row: &'a [f64],
    number: usize,
    tree: usize,
    kept: &'a [(String, String)],
}

impl<'a> Explanation<'a> {
    /// Explains `row`, which the text calls by `number`, with its path through the tree at this
    /// position from 0.
    ///
    /// # Errors
    /// If the model has no such tree, or the row does not hold one number for each feature.
    pub fn new(
        model: &'a Model,
        row: &'a [f64],
        number: usize,
        tree: usize,
    ) -> Result<Self, Error> {
        check_tree(model, tree)?;
        let (given, wanted) = (row.len(), model.features.len());
        ensure!(given == wanted, Data, "the row has {given} values, not {wanted}");
        Ok(Self { model, row, number, tree, kept: &[] })
    }

    /// Names the row by these columns and their cells too, such as its id.
    #[must_use]
    pub fn keep(self, kept: &'a [(String, String)]) -> Self {
        Self { kept, ..self }
    }
}

impl fmt::Display for Explanation<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { model, number, tree, .. } = *self;
        let raw = model.predict_raw(self.row);
        let classes: Vec<usize> = model.classes_of(&raw).collect();
        writeln!(out, "Row {}: {}", count(number), self.prediction(&classes))?;
        for (column, cell) in self.kept {
            writeln!(out, "{} = {}", Room::LINE.label(column), safe(cell))?;
        }
        for rule in thresholds(model) {
            writeln!(out, "Threshold: {}", safe(&rule))?;
        }
        self.write_outside(out)?;
        self.write_path(out, tree)?;

        let explainer = Explainer::new(model);
        let width = model.features.len();
        let mut contributions = vec![0.0; raw.len() * width];
        explainer.contributions(self.row, &mut contributions);
        let names: Vec<String> = member_score_names(model).collect();
        let meaning = match (model.link, model.is_classifier()) {
            _ if model.n_members() > 1 => "the members' mean raw score of ",
            _ if !model.calibration.is_empty() => "the raw score of ",
            (Link::Identity, false) => "",
            (Link::Identity, true) if model.n_scores() == model.n_outputs() => {
                "the probability of "
            }
            (Link::Exp, false) => "the logarithm of ",
            (Link::Sigmoid { scale: 1.0 }, true) => "the log-odds of ",
            _ => "the raw score of ",
        };
        for ((_, scores), class) in model.target_scores().zip(classes) {
            // Of a target's several scores, the predicted class's is the one to explain.
            let at = scores.start + if scores.len() > 1 { class } else { 0 };
            writeln!(out, "\nContributions to {meaning}{}", Room::LINE.name(&names[at]))?;
            let mean = |of: &dyn Fn(usize) -> f64| {
                (at..raw.len()).step_by(names.len()).map(of).sum::<f64>() / model.n_members() as f64
            };
            let parts = Vec::from_iter((0..width).map(|f| mean(&|k| contributions[k * width + f])));
            self.write_sum(out, mean(&|k| explainer.expected()[k]), &parts, mean(&|k| raw[k]))?;
        }
        Ok(())
    }
}

impl Explanation<'_> {
    fn prediction(&self, classes: &[usize]) -> String {
        let outputs = self.model.predict(self.row);
        let mut first = 0;
        let phrases = self.model.targets.iter().zip(classes).map(|(target, &class)| {
            let (name, output) = (Room::LINE.name(&target.name), outputs[first + class]);
            first += target.n_outputs();
            match target.classes.get(class) {
                Some(class) => {
                    format!("{name} = {} ({})", Room::LINE.name(class), whole_percent(output))
                }
                None => format!("{name} = {}", number_within(output, output / 1000.0)),
            }
        });
        phrases.collect::<Vec<_>>().join(", ")
    }

    fn write_outside(&self, out: &mut dyn Write) -> fmt::Result {
        for at in self.model.outside_training_range(self.row) {
            let range = self.model.features[at].range.unwrap_or_default();
            let [low, high] = range.map(|end| self.number(at, end));
            writeln!(out, "{} is outside the training range, {low} to {high}", self.input(at))?;
        }
        Ok(())
    }

    fn write_path(&self, out: &mut dyn Write, index: usize) -> fmt::Result {
        match self.model.trees.len() {
            1 => writeln!(out, "\nPath")?,
            trees => writeln!(out, "\nPath through tree {index} of {}", count(trees))?,
        }
        let path = Outline::of_path(self.model, index, self.row);
        let steps = path.placements.iter().map(|&place| {
            let card = path.card(place, Room::LINE);
            let (test, extra) = card.condition();
            let size = card.size.clone().unwrap_or_default();
            vec![format!("{test}{extra}"), card.value.phrases.join(", "), size]
        });
        let mut steps: Vec<Vec<String>> = steps.collect();
        // Conditions can be longer than the cells that a table lines up unaided.
        let widest = steps.iter().map(|step| step[0].width()).max().unwrap_or(0);
        for step in &mut steps {
            let padding = " ".repeat(widest - step[0].width());
            step[0] += &padding;
        }
        write_columns(out, &steps)
    }

    fn write_sum(&self, out: &mut dyn Write, start: f64, parts: &[f64], raw: f64) -> fmt::Result {
        let mut order: Vec<usize> = (0..parts.len()).filter(|&at| parts[at] != 0.0).collect();
        order.sort_by(|&a, &b| parts[b].abs().total_cmp(&parts[a].abs()));
        let largest = order.first().map_or(raw, |&at| parts[at]).abs();
        let figure = |x: f64| to_match(x, largest);
        let term = |name: String, part: f64| {
            let length = (LONGEST_BAR as f64 * (part.abs() / largest).min(1.0)).round() as usize;
            let bar = if part < 0.0 { "░" } else { "█" }.repeat(length);
            vec![name, signed(figure(part)), format!("{bar:LONGEST_BAR$}")]
        };

        let (shown, rest) = order.split_at(order.len().min(MOST_FEATURES));
        let mut lines = vec![vec!["expected".to_owned(), figure(start)]];
        lines.extend(shown.iter().map(|&at| term(self.input(at), parts[at])));
        if !rest.is_empty() {
            let sum = rest.iter().map(|&at| parts[at]).sum();
            lines.push(term(format!("the other {}", count(rest.len())), sum));
        }
        lines.push(vec!["total".to_owned(), figure(raw)]);
        write_columns(out, &lines)
    }

    /// A feature and the row's value of it: `size = 2.5`.
    fn input(&self, at: usize) -> String {
        let (feature, x): (&Feature, f64) = (&self.model.features[at], self.row[at]);
        let x = feature.input(x, self.model.input_precision);
        let name = Room::LINE.label(&feature.name);
        match (feature.kind, feature.code(x)) {
            (Kind::Categorical, None) => format!("{name} is missing or unseen"),
            (Kind::Categorical, Some(code)) if code < u32::MAX => {
                format!("{name} = {}", Room::LINE.name(&feature.label(code)))
            }
            _ if x.is_nan() => format!("{name} is missing"),
            _ => format!("{name} = {}", self.number(at, x)),
        }
    }

    /// A feature's number, or the date that it stands for.
    fn number(&self, at: usize, x: f64) -> String {
        let date = date::text(self.model.features[at].kind, x);
        date.unwrap_or_else(|| exact(x, self.model.input_precision))
    }
}

fn write_columns(out: &mut dyn Write, lines: &[Vec<String>]) -> fmt::Result {
    aligned(lines, 1).try_for_each(|line| writeln!(out, "  {line}"))
}
