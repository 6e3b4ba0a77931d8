//! The reader, as the trainer's users meet it.

mod columns;
mod dates;
mod forms;
mod refusals;
mod rows;

use treeforge_trainer::table::{Format, Loaded, Selection, Table};
use treeforge_trainer::{Column, Dataset, Error};

fn load_with(
    text: impl AsRef<[u8]>,
    format: Format,
    selection: &Selection,
) -> Result<Loaded, Error> {
    Table::from_reader("t.csv", text.as_ref(), format).dataset(selection)
}

/// Reads a table whose target is `y`.
#[track_caller]
fn load(text: impl AsRef<[u8]>) -> Loaded {
    load_with(text, Format::default(), &Selection::target("y")).unwrap()
}

/// Columns as text, so that NaN equals NaN.
fn describe(columns: &[Column]) -> String {
    format!("{columns:?}")
}

fn feature_names(loaded: &Loaded) -> Vec<&str> {
    loaded.dataset.features().iter().map(|column| column.name.as_str()).collect()
}

fn list(names: &str) -> Vec<String> {
    vec![names.to_owned()]
}

/// A table of `rows` rows: a column `y` that counts them, and one of this name and these cells.
fn with_column(name: &str, rows: usize, cell: impl Fn(usize) -> String) -> String {
    let lines = (0..rows).map(|row| format!("{},{},{row}\n", cell(row), row % 3));
    format!("{name},x,y\n") + &String::from_iter(lines)
}

#[track_caller]
fn assert_mentions(error: &Error, parts: &[&str]) {
    let message = error.to_string();
    for part in parts {
        assert!(message.contains(part), "{part:?} is not in: {message}");
    }
}
