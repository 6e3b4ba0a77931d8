//! Tables as data sets. The reader itself is [`treeforge_table`], whose names are repeated here.
//!
//! ```
//! use treeforge_trainer::table::{Format, Selection, Table};
//!
//! let text = "id;size;colour;price\n1;1,5;red;10\n2;2,5;blue;20\n";
//! let table = Table::from_reader("sales", text.as_bytes(), Format::default());
//! let loaded = table.dataset(&Selection::target("price"))?;
//!
//! assert_eq!(loaded.dataset.row(0), [1.5, 1.0]);
//! assert_eq!(loaded.left_out[0].name, "id");
//! # Ok::<(), treeforge_trainer::Error>(())
//! ```

mod conformalize;
mod score;

use std::io::Read;
use std::path::Path;

use treeforge_model::{Model, ModelParts};
pub use treeforge_table::{
    Binding, Cells, DateOrder, Decimal, Encoding, Findings, Format, LeftOut, MAX_CELL_BYTES,
    MAX_COLUMNS, MAX_ROW_BYTES, Place, RowReader, Rows, Selection, Task,
};
use treeforge_table::{Columns, Provenance, Remarks};

use crate::{Column, Dataset, Error};
pub use conformalize::conformalize;
pub use score::{score, score_table};

/// A [`treeforge_table::Table`] that can also be read as a [`Dataset`].
pub struct Table<'a>(treeforge_table::Table<'a>);

/// A data set, and what its owner should know about how it was read.
#[derive(Debug)]
#[non_exhaustive]
pub struct Loaded {
    /// The rows that have a target.
    pub dataset: Dataset,
    /// The number of rows that have none.
    pub rows_without_target: usize,
    /// The columns that are of no use as features.
    pub left_out: Vec<LeftOut>,
    /// Plain sentences, such as that a title was skipped.
    pub notes: Vec<String>,
    provenance: Provenance,
}

impl<'a> From<treeforge_table::Table<'a>> for Table<'a> {
    fn from(table: treeforge_table::Table<'a>) -> Self {
        Self(table)
    }
}

impl<'a> From<Table<'a>> for treeforge_table::Table<'a> {
    fn from(table: Table<'a>) -> Self {
        table.0
    }
}

impl<'a> Table<'a> {
    /// See [`treeforge_table::Table::open`].
    ///
    /// # Errors
    /// If the file cannot be opened.
    pub fn open(path: impl AsRef<Path>, format: Format) -> Result<Self, Error> {
        treeforge_table::Table::open(path, format).map(Self)
    }

    /// See [`treeforge_table::Table::from_reader`].
    pub fn from_reader(
        name: impl AsRef<Path>,
        bytes: impl Read + Send + 'a,
        format: Format,
    ) -> Self {
        Self(treeforge_table::Table::from_reader(name, bytes, format))
    }

    /// See [`treeforge_table::Table::from_blocks`].
    pub fn from_blocks(
        name: impl AsRef<Path>,
        columns: Vec<String>,
        blocks: impl Iterator<Item = Result<Vec<Cells>, String>> + Send + 'a,
        format: Format,
    ) -> Self {
        Self(treeforge_table::Table::from_blocks(name, columns, blocks, format))
    }

    /// See [`treeforge_table::Table::rows`].
    ///
    /// # Errors
    /// If the header cannot be read, or lacks a column that the model needs.
    pub fn rows(self, model: &'a ModelParts, binding: &Binding) -> Result<RowReader<'a>, Error> {
        self.0.rows(model, binding)
    }

    /// Reads the whole table, and works out what each column holds.
    ///
    /// # Errors
    /// If the table cannot be read, lacks a selected column, or is ambiguous. The message names
    /// the line and the column, and the option that settles it.
    pub fn dataset(self, selection: &Selection) -> Result<Loaded, Error> {
        let file = self.0.name().to_owned();
        let (columns, remarks) = self.0.columns(selection)?;
        let dataset = Dataset::try_from(columns).map_err(|error| error.in_file(file))?;
        let Remarks { rows_without_target, left_out, notes, provenance, .. } = remarks;
        Ok(Loaded { dataset, rows_without_target, left_out, notes, provenance })
    }
}

impl Loaded {
    /// A model of this data set, with a record of how the table was written, so that
    /// [`Table::rows`] reads others alike.
    ///
    /// # Errors
    /// None for a model that was valid before.
    pub fn label(&self, model: Model) -> Result<Model, Error> {
        let mut parts = model.into_parts();
        self.provenance.record(&mut parts);
        Model::new(parts)
    }

    /// A model of this data set without its trees, by which to read a validation table.
    pub fn outline(&self) -> ModelParts {
        let features = self.dataset.features().iter().map(Column::to_feature).collect();
        let mut parts = ModelParts::new(features, self.dataset.model_targets(), Vec::new());
        self.provenance.record(&mut parts);
        parts
    }
}

impl Dataset {
    /// Reads a CSV file as `treeforge train FILE --target TARGET` does. For options, and to learn
    /// which columns were left out, use [`Table::dataset`].
    ///
    /// # Errors
    /// If the file cannot be read or is ambiguous. The message names the line and the column.
    pub fn from_csv(path: impl AsRef<Path>, target: &str) -> Result<Self, Error> {
        Ok(Table::open(path, Format::default())?.dataset(&Selection::target(target))?.dataset)
    }
}

impl TryFrom<Columns> for Dataset {
    type Error = Error;

    fn try_from(
        Columns { features, targets, weights, groups, .. }: Columns,
    ) -> Result<Self, Error> {
        let mut dataset = Self::new(features, targets)?;
        if let Some(weights) = weights {
            dataset = dataset.with_weights(weights)?;
        }
        match groups {
            Some(groups) => dataset.with_groups(groups),
            None => Ok(dataset),
        }
    }
}
