//! Counts, measurements and tables as people read them.

use std::io::{self, Write};

use console::measure_text_width;
use treeforge_model::{Model, Tree};

use crate::terminal;

/// A whole number with commas between its thousands.
pub(crate) fn count(n: usize) -> String {
    indicatif::HumanCount(n as u64).to_string()
}

/// `1 leaf` or `1,200 leaves`.
pub(crate) fn counted(n: usize, one: &str, many: &str) -> String {
    format!("{} {}", count(n), if n == 1 { one } else { many })
}

/// A measurement to four significant digits, or to its last whole digit.
pub(crate) fn rounded(x: f64) -> String {
    match x.abs() {
        0.0 => "0".to_owned(),
        size if (1e-4..1e12).contains(&size) => {
            format!("{x:.*}", (3.0 - size.log10().floor()).max(0.0) as usize)
        }
        _ => format!("{x:.3e}"),
    }
}

/// A share, such as `97.5%`.
pub(crate) fn percent(share: f64) -> String {
    if share.is_nan() { "-".to_owned() } else { format!("{:.1}%", 100.0 * share) }
}

pub(crate) fn leaves(model: &Model) -> usize {
    model.trees.iter().map(Tree::n_leaves).sum()
}

pub(crate) fn depth(model: &Model) -> usize {
    model.trees.iter().map(Tree::depth).max().unwrap_or(0)
}

/// `100 trees, 3,200 leaves, depth 6`.
pub(crate) fn size(model: &Model) -> String {
    let trees = counted(model.trees.len(), "tree", "trees");
    format!("{trees}, {}, depth {}", counted(leaves(model), "leaf", "leaves"), depth(model))
}

/// Rows of cells as lines that are safe for a terminal. The first `left` columns are aligned
/// left, and the others right.
pub(crate) fn aligned(rows: &[Vec<String>], left: usize) -> impl Iterator<Item = String> {
    // One long cell must not pad every other line to its length.
    const WIDEST: usize = 48;
    let width = |cell: &str| measure_text_width(&terminal::safe(cell));
    let mut widths = vec![0; rows.iter().map(Vec::len).max().unwrap_or(0)];
    for (at, cell) in rows.iter().flat_map(|row| row.iter().enumerate()) {
        widths[at] = width(cell).clamp(widths[at], WIDEST);
    }
    rows.iter().map(move |row| {
        let pad = |(at, cell): (usize, &String)| {
            let (cell, gap) =
                (terminal::safe(cell), " ".repeat(widths[at].saturating_sub(width(cell))));
            if at < left { format!("{cell}{gap}") } else { format!("{gap}{cell}") }
        };
        Vec::from_iter(row.iter().enumerate().map(pad)).join("  ").trim_end().to_owned()
    })
}

/// Writes [`aligned`] rows.
pub(crate) fn write_table(
    out: &mut dyn Write,
    rows: &[Vec<String>],
    left: usize,
) -> io::Result<()> {
    aligned(rows, left).try_for_each(|line| writeln!(out, "{line}"))
}

/// A row for [`aligned`], from anything that can be displayed.
macro_rules! row {
    ($($cell:expr),* $(,)?) => { vec![$($cell.to_string()),*] };
}
pub(crate) use row;
