//! Finding a table's columns by name or position.

use foldhash::HashMap;

use treeforge_model::{ensure, error};

use crate::Error;
use crate::cell::spelling::{column_key, excerpt, normal, trim};

/// A table's column names. An unnamed column's is empty.
pub(crate) struct Names {
    names: Vec<String>,
    exact: HashMap<String, Vec<usize>>,
    loose: HashMap<String, Vec<usize>>,
}

/// What a column is called when it has no name.
pub(crate) fn placeholder(column: usize) -> String {
    format!("column_{}", column + 1)
}

/// The column that a [`placeholder`] stands for.
pub(crate) fn placeholder_position(name: &str) -> Option<usize> {
    name.strip_prefix("column_")?.parse::<usize>().ok()?.checked_sub(1)
}

impl Names {
    pub(crate) fn new(names: Vec<String>) -> Self {
        let index = |key: fn(&str) -> String| {
            let mut index = HashMap::<_, Vec<_>>::default();
            for (column, name) in names.iter().enumerate().filter(|(_, name)| !name.is_empty()) {
                index.entry(key(name)).or_default().push(column);
            }
            index
        };
        Self { exact: index(str::to_owned), loose: index(column_key), names }
    }

    pub(crate) fn len(&self) -> usize {
        self.names.len()
    }

    /// Whether a column has no name, or the one that pandas or R gives such a column.
    pub(crate) fn is_unnamed(&self, column: usize) -> bool {
        let name = &self.names[column];
        let number = name.strip_prefix("Unnamed: ").or(name.strip_prefix("..."));
        name.is_empty()
            || number.is_some_and(|number| number.parse::<u32>().is_ok())
            || name.starts_with("__index_level_")
    }

    pub(crate) fn get(&self, column: usize) -> String {
        let name = &self.names[column];
        if name.is_empty() { placeholder(column) } else { name.clone() }
    }

    /// A column as a message names it.
    pub(crate) fn describe(&self, column: usize) -> String {
        match &self.names[column] {
            name if name.is_empty() || *name == placeholder(column) => {
                format!("column {}", column + 1)
            }
            name => format!("column {} ({})", column + 1, excerpt(name)),
        }
    }

    /// The column with exactly this name.
    pub(crate) fn exactly(&self, name: &str) -> Result<Option<usize>, Error> {
        self.only(self.exact.get(&normal(trim(name))))
    }

    /// The column with this name, perhaps in another letter case or with other spacing.
    pub(crate) fn loosely(&self, name: &str) -> Result<Option<usize>, Error> {
        match self.exactly(name)? {
            None => self.only(self.loose.get(&column_key(name))),
            found => Ok(found),
        }
    }

    fn only(&self, columns: Option<&Vec<usize>>) -> Result<Option<usize>, Error> {
        match columns.map(Vec::as_slice) {
            Some(&[first, second, ..]) => {
                Err(self.clash(first, second, "give a position in place of the name"))
            }
            found => Ok(found.map(|columns| columns[0])),
        }
    }

    /// The error for two columns that share a name.
    pub(crate) fn clash(&self, first: usize, second: usize, advice: &str) -> Error {
        error!(
            Data,
            "the header has a duplicate name: {} and {}; rename one, or {advice}",
            self.describe(first),
            self.describe(second),
        )
    }

    /// The column that a user means by a name, or by a position counted from 1.
    pub(crate) fn find(&self, wanted: &str) -> Result<usize, Error> {
        // `-1` and `1.` are not other spellings of a column named `1`.
        let is_numeric = wanted.trim().parse::<f64>().is_ok();
        let named = if is_numeric { self.exactly(wanted) } else { self.loosely(wanted) };
        if let Some(column) = named? {
            return Ok(column);
        }
        let Ok(position) = wanted.trim().parse::<usize>() else { return Err(self.absent(wanted)) };
        let width = self.len();
        ensure!(
            (1..=width).contains(&position),
            Data,
            "there is no column {position}; positions run from 1 to {width}"
        );
        Ok(position - 1)
    }

    /// The columns in lists such as `a,b`. A name that holds a comma is its own list.
    pub(crate) fn find_all(&self, lists: &[String]) -> Result<Vec<usize>, Error> {
        let mut columns = Vec::new();
        for list in lists {
            let is_one = self.loose.contains_key(&column_key(list));
            for name in list.split(|c| c == ',' && !is_one) {
                columns.push(self.find(name)?);
            }
        }
        Ok(columns)
    }

    /// The error for a name that no column has.
    pub(crate) fn absent(&self, wanted: &str) -> Error {
        const SHOWN: usize = 30;
        let shown = Vec::from_iter((0..self.len().min(SHOWN)).map(|at| excerpt(&self.get(at))));
        let more = match self.len() {
            1 => "; if that is several names, pass --delimiter",
            ..=SHOWN => "",
            _ => ", ...",
        };
        error!(
            Data,
            "there is no column {}; the columns are {}{more}",
            excerpt(wanted),
            shown.join(", ")
        )
    }
}
