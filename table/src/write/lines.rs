//! The header and the end of each line, where the kept columns follow a writer's own.

use std::collections::HashSet;

use super::cells::{push_text, text_cell};
use crate::{RowReader, Rows};

/// A line of these names, and then those of the reader's [kept](RowReader::keep) columns. A kept
/// column whose name is taken gets `_input` after it.
pub fn header_line(mut names: Vec<String>, reader: &RowReader) -> String {
    let kept = reader.kept_names();
    let mut written: HashSet<String> = names.iter().cloned().collect();
    for own in &kept {
        let mut name = own.clone();
        while written.contains(&name) || (name != *own && kept.contains(&name)) {
            name += "_input";
        }
        written.insert(name.clone());
        names.push(name);
    }
    Vec::from_iter(names.iter().map(|name| text_cell(name))).join(",") + "\n"
}

/// Ends a line with a row's kept cells.
pub fn end_line(line: &mut String, rows: &Rows, row: usize) {
    for cell in rows.kept(row) {
        line.push(',');
        push_text(line, cell);
    }
    line.push('\n');
}

/// The name of one of a writer's own columns, with underscores before it while a user's has it.
pub fn giving_way(name: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let mut name = name.to_owned();
    while is_taken(&name) {
        name.insert(0, '_');
    }
    name
}
