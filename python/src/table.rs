//! An array or a data frame with its targets, as a table to be read like a file.

use pyo3::prelude::*;
use treeforge_model::Error;
use treeforge_model::text::Names;
use treeforge_table::Format;
use treeforge_trainer::Cancel;
use treeforge_trainer::table::Table;

use crate::columns::{Column, Data};

/// A block of about this many cells stays in the cache while it is read.
const BLOCK_CELLS: usize = 1 << 16;
const BLOCK_ROWS: [usize; 2] = [256, 4096];

/// `_table.Table`: the features, then the targets, weights and groups.
#[derive(FromPyObject)]
pub(crate) struct GivenTable<'py> {
    names: Vec<String>,
    has_header: bool,
    rows: usize,
    #[pyo3(from_py_with = Data::new)]
    columns: Data<'py>,
    targets: Vec<String>,
    weight: Option<String>,
    group: Option<String>,
}

/// A [`GivenTable`] that can be read without the GIL.
pub(crate) struct Columns<'a> {
    names: &'a [String],
    pub(crate) has_header: bool,
    rows: usize,
    pub(crate) columns: Vec<Column<'a>>,
    pub(crate) targets: Vec<String>,
    pub(crate) weight: Option<String>,
    pub(crate) group: Option<String>,
}

impl GivenTable<'_> {
    pub(crate) fn borrow(&self) -> PyResult<Columns<'_>> {
        Ok(Columns {
            names: &self.names,
            has_header: self.has_header,
            rows: self.rows,
            columns: self.columns.columns(self.rows)?.into_iter().flatten().collect(),
            targets: self.targets.clone(),
            weight: self.weight.clone(),
            group: self.group.clone(),
        })
    }
}

impl Columns<'_> {
    /// The positions of columns that are given as on the command line.
    pub(crate) fn find(&self, lists: &[String]) -> Result<Vec<usize>, Error> {
        Names::new(self.names).find_all(lists, "column")
    }

    /// Messages call it `name`. Any numbers in the `categorical` columns are names.
    pub(crate) fn table<'t>(
        &'t self,
        name: &str,
        categorical: impl IntoIterator<Item = usize>,
        format: Format,
        cancel: &'t Cancel,
    ) -> Table<'t> {
        let step = (BLOCK_CELLS / self.columns.len().max(1)).clamp(BLOCK_ROWS[0], BLOCK_ROWS[1]);
        let mut are_names = vec![false; self.names.len()];
        categorical.into_iter().for_each(|at| are_names[at] = true);
        let blocks = (0..self.rows).step_by(step).map(move |first| {
            cancel.check().map_err(|error| error.to_string())?;
            let (rows, columns) = (first..self.rows.min(first + step), self.columns.iter());
            Ok(columns
                .zip(&are_names)
                .map(|(own, &is_so)| own.cells(rows.clone(), is_so))
                .collect())
        });
        let format = Format { header: Some(self.has_header), ..format };
        Table::from_blocks(name, self.names.to_vec(), blocks, format)
    }
}
