//! Plain text: phrases about a model, aligned columns, and users' names made safe to show.

use std::borrow::Cow;
use std::fmt::{self, Write};

use treeforge_model::prose::counted;
use treeforge_model::{Combine, Model, Target, Tree};
use unicode_width::UnicodeWidthStr;

use crate::words::numbers::number;

/// The leaves of all the trees.
pub fn leaves(model: &Model) -> usize {
    model.trees.iter().map(Tree::n_leaves).sum()
}

/// The depth of the deepest tree.
pub fn depth(model: &Model) -> usize {
    model.trees.iter().map(Tree::depth).max().unwrap_or(0)
}

/// `100 trees, 3,200 leaves, depth 6`.
pub fn size(model: &Model) -> String {
    let trees = counted(model.trees.len(), "tree", "trees");
    format!("{trees}, {}, depth {}", counted(leaves(model), "leaf", "leaves"), depth(model))
}

/// `tree`, `forest` or `boosted ensemble`.
pub fn kind(model: &Model) -> &'static str {
    match model.combine {
        Combine::Mean | Combine::MeanInLink => "forest",
        Combine::Sum if model.trees.len() == 1 => "tree",
        Combine::Sum => "boosted ensemble",
    }
}

/// `price (numbers)` or `species (3 classes: Adelie, Chinstrap, Gentoo)`.
pub fn target_phrase(target: &Target) -> String {
    const SHOWN: usize = 8;
    let (name, classes) = (&target.name, &target.classes);
    if let Some(quantile) = &target.quantile {
        return format!("{name} (the {} quantile of {})", quantile.level, quantile.column);
    }
    if classes.is_empty() {
        return format!("{name} (numbers)");
    }
    let shown = classes[..classes.len().min(SHOWN)].join(", ");
    let more = if classes.len() > SHOWN { ", ..." } else { "" };
    format!("{name} ({}: {shown}{more})", counted(classes.len(), "class", "classes"))
}

/// `churn = yes from a probability of 0.3`, for each target that has a decision threshold.
pub fn thresholds(model: &Model) -> impl Iterator<Item = String> {
    (0..model.targets.len()).filter_map(|target| threshold(model, target))
}

pub(crate) fn threshold(model: &Model, target: usize) -> Option<String> {
    let (class, least) = model.threshold(target)?;
    let Target { name, classes, .. } = &model.targets[target];
    Some(format!("{name} = {} from a probability of {}", classes[class], number(least)))
}

/// `at levels up to 0.99, from errors on 99 independent rows`, if the model can give intervals.
pub fn interval_levels(model: &Model) -> Option<String> {
    let is_whole = model.training.tree_indices.is_empty();
    let errors = model.training.held_out_errors.first().filter(|_| is_whole)?;
    let [level, _] = errors.factors.last()?;
    let rows = counted(errors.rows, "independent row", "independent rows");
    Some(format!("at levels up to {level}, from errors on {rows}"))
}

/// A row for [`aligned`], from anything that can be displayed.
macro_rules! row {
    ($($cell:expr),* $(,)?) => { vec![$($cell.to_string()),*] };
}
pub(crate) use row;

/// Rows of cells as lines that are safe for a terminal. The first `left` columns are aligned
/// left, and the others right.
pub fn aligned(rows: &[Vec<String>], left: usize) -> impl Iterator<Item = String> {
    // One long cell must not pad every other line to its length.
    const WIDEST: usize = 48;
    let width = |cell: &str| safe(cell).width();
    let mut widths = vec![0; rows.iter().map(Vec::len).max().unwrap_or(0)];
    for (at, cell) in rows.iter().flat_map(|row| row.iter().enumerate()) {
        widths[at] = width(cell).clamp(widths[at], WIDEST);
    }
    rows.iter().map(move |row| {
        let pad = |(at, cell): (usize, &String)| {
            let (cell, gap) = (safe(cell), " ".repeat(widths[at].saturating_sub(width(cell))));
            if at < left { format!("{cell}{gap}") } else { format!("{gap}{cell}") }
        };
        Vec::from_iter(row.iter().enumerate().map(pad)).join("  ").trim_end().to_owned()
    })
}

/// Writes [`aligned`] rows.
pub(crate) fn write_table(out: &mut dyn Write, rows: &[Vec<String>], left: usize) -> fmt::Result {
    aligned(rows, left).try_for_each(|line| writeln!(out, "{line}"))
}

/// `text` with every character that could move the cursor, restyle the terminal or reorder the
/// line spelled as an escape, such as `\n` or `\u{1b}`.
pub fn safe(text: &str) -> Cow<'_, str> {
    if !text.contains(is_command) {
        return Cow::Borrowed(text);
    }
    let spell = |c: char| if is_command(c) { c.escape_default().to_string() } else { c.into() };
    Cow::Owned(text.chars().map(spell).collect())
}

fn is_command(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}
