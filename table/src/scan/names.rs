//! A table's columns, by name or position. The model crate's [`Names`] says what a name means.

use treeforge_model::prose::{excerpt, listed};
use treeforge_model::text::{Found, Names, normal, trim};
use treeforge_model::{ensure, error};

use crate::Error;
use crate::file::typed::Usage;

pub(crate) struct ColumnNames {
    /// As the file has them, spaces and all.
    written: Names,
    usages: Vec<Usage>,
}

/// What a column is called when it has no name.
pub(crate) fn placeholder(column: usize) -> String {
    format!("column_{}", column + 1)
}

/// The column that a [`placeholder`] stands for.
pub(crate) fn placeholder_position(name: &str) -> Option<usize> {
    name.strip_prefix("column_")?.parse::<usize>().ok()?.checked_sub(1)
}

impl ColumnNames {
    pub(crate) fn new(columns: impl IntoIterator<Item = (String, Usage)>) -> Self {
        let (names, usages): (Vec<_>, _) = columns.into_iter().unzip();
        Self { written: Names::new(names), usages }
    }

    pub(crate) fn len(&self) -> usize {
        self.usages.len()
    }

    pub(crate) fn written(&self, column: usize) -> &str {
        &self.written.all()[column]
    }

    /// A column's name as a trained model keeps it.
    pub(crate) fn get(&self, column: usize) -> String {
        match trim(self.written(column)) {
            "" => placeholder(column),
            name => normal(name),
        }
    }

    /// Why a column is no feature unless it is asked for, if that is so.
    pub(crate) fn set_aside(&self, column: usize) -> Option<&'static str> {
        let name = trim(self.written(column));
        // What pandas and R call a column without a name.
        let number = name.strip_prefix("Unnamed: ").or(name.strip_prefix("..."));
        let is_unnamed = name.is_empty() || number.is_some_and(|n| n.parse::<u32>().is_ok());
        let is_index = name.starts_with("__index_level_") || name == "__null_dask_index__";
        match self.usages[column] {
            Usage::Unreadable(holds) => Some(holds),
            Usage::Any if is_unnamed && column > 0 => Some("no name"),
            Usage::Any if !is_unnamed && !is_index => None,
            Usage::Any | Usage::Index => Some("row names or an index"),
        }
    }

    /// Refuses a column whose cells cannot be read.
    pub(crate) fn check_readable(&self, column: usize) -> Result<(), Error> {
        let Usage::Unreadable(holds) = self.usages[column] else { return Ok(()) };
        let column = self.describe(column);
        Err(error!(
            Data,
            "{column} holds {holds}, which cannot be read; save it as numbers or text"
        ))
    }

    /// A column as a message names it.
    pub(crate) fn describe(&self, column: usize) -> String {
        match self.get(column) {
            name if name == placeholder(column) => format!("column {}", column + 1),
            name => format!("column {} ({})", column + 1, excerpt(&name)),
        }
    }

    /// Whether one column has this very name.
    pub(crate) fn has_exactly(&self, name: &str) -> bool {
        matches!(self.written.exactly(name), Found::One(_))
    }

    /// The column with this name, perhaps spelled in another way.
    pub(crate) fn named(&self, name: &str) -> Result<Option<usize>, Error> {
        match self.written.named(name) {
            Found::None => Ok(None),
            Found::One(column) => Ok(Some(column)),
            Found::Several(first, second) => {
                Err(self.clash(first, second, "give a position in place of the name"))
            }
        }
    }

    /// The columns in lists such as `a,b`, each given by name or by position from 1.
    pub(crate) fn find_all(&self, lists: &[String]) -> Result<Vec<usize>, Error> {
        self.written.find_all(lists, "column").map_err(|error| self.with_hint(error))
    }

    /// The one column that an option gives, if it is set.
    pub(crate) fn find(&self, wanted: Option<&String>) -> Result<Option<usize>, Error> {
        let columns = self.find_all(wanted.cloned().as_slice())?;
        ensure!(
            columns.len() < 2,
            Options,
            "{} is several columns, not one",
            excerpt(wanted.map_or("", |w| w))
        );
        Ok(columns.first().copied())
    }

    /// The error for two columns that share a name.
    pub(crate) fn clash(&self, first: usize, second: usize, advice: &str) -> Error {
        let [first, second] = [first, second].map(|column| self.describe(column));
        error!(
            Ambiguous,
            "the header has a duplicate name: {first} and {second}; rename one, or {advice}"
        )
    }

    /// The error for a name of the model's that no column has.
    pub(crate) fn absent(&self, wanted: &str) -> Error {
        let known = listed((0..self.len()).map(|column| excerpt(&self.get(column))), 30);
        self.with_hint(error!(
            Data,
            "there is no column {}; the columns are {known}",
            excerpt(wanted)
        ))
    }

    fn with_hint(&self, error: Error) -> Error {
        match self.len() {
            1 => Error::new(
                error.kind(),
                format_args!("{error}; if that is several names, pass `delimiter`"),
            ),
            _ => error,
        }
    }
}
