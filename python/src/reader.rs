//! From the columns of an array or a data frame to a model's inputs.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use self_cell::self_cell;
use treeforge_model::{Error, Model};
use treeforge_table::ColumnReader;

use crate::columns::{Column, Data, Numbers, view};
use crate::errors::{raise, warn};
use crate::rows::{Block, Matrix, Rows};

/// Text is read in blocks that stay in the cache, but each block looks up each category again.
const BLOCK_ROWS: usize = 1 << 13;
const ROWS_PER_CATEGORY: usize = 32;

self_cell!(
    struct BoundReader {
        owner: Model,
        #[covariant]
        dependent: ColumnReader,
    }
);

/// A model's features, found among columns with certain names, or among a number of columns.
#[pyclass(frozen, module = "treeforge._native")]
pub(crate) struct Reader {
    bound: BoundReader,
    /// Whether a matrix of numbers is the inputs, as it stands.
    takes_matrix: bool,
}

/// The names of the columns or, if they have none, their number.
#[derive(FromPyObject)]
pub(crate) enum Header {
    Width(usize),
    Names(Vec<String>),
}

#[pymethods]
impl Reader {
    /// Each feature's column, or `None` if it needs none.
    #[getter]
    fn columns(&self) -> Vec<Option<usize>> {
        self.bound.borrow_dependent().columns().to_vec()
    }

    /// Whether numbers in a feature's column are its inputs, which for a category are its codes.
    fn takes_numbers(&self, feature: usize) -> bool {
        feature < self.n_features() && self.bound.borrow_dependent().takes_numbers(feature)
    }
}

impl Reader {
    pub(crate) fn new(model: &Model, header: Header) -> PyResult<Self> {
        let bound = BoundReader::try_new(model.clone(), |model| match header {
            Header::Width(width) => ColumnReader::unnamed(model, width),
            Header::Names(names) => ColumnReader::named(model, names),
        });
        let bound = bound.map_err(raise)?;
        let reader = bound.borrow_dependent();
        let mut columns = reader.columns().iter().enumerate();
        let takes_matrix = columns.all(|(at, &own)| own == Some(at) && reader.takes_numbers(at));
        Ok(Self { bound, takes_matrix })
    }

    pub(crate) fn n_features(&self) -> usize {
        self.bound.borrow_owner().features.len()
    }

    /// The inputs in `count` rows. Only columns of categories and text are read now.
    pub(crate) fn rows<'a>(
        &self,
        py: Python<'_>,
        data: &'a Data,
        count: usize,
    ) -> PyResult<Rows<'a>> {
        if let (Data::Matrix(array), true) = (data, self.takes_matrix) {
            let doubles = || view(array).and_then(Matrix::new).map(Block::F64);
            let whole = view(array).and_then(Matrix::new).map(Block::F32).or_else(doubles);
            if let Some(whole) = whole.filter(|all| all.shape() == [count, self.n_features()]) {
                return Ok(Rows::Whole(whole));
            }
        }
        let (mut columns, mut notes) = (data.columns(count)?, Vec::new());
        let mut take = |at: usize| {
            let column = columns.get_mut(at).and_then(Option::take);
            column.ok_or_else(|| PyValueError::new_err(format!("column {at} is not given")))
        };
        let positions = self.bound.borrow_dependent().columns().iter();
        let columns = positions.map(|at| at.map(&mut take).transpose());
        let columns = columns.collect::<PyResult<Vec<_>>>()?;
        let inputs = py.detach(|| {
            let read = |(at, column): (usize, Option<_>)| {
                column.map(|column| self.inputs(at, column, &mut notes)).transpose()
            };
            columns.into_iter().enumerate().map(read).collect::<Result<_, _>>()
        });
        let inputs = inputs.map_err(raise)?;
        warn(py, &notes)?;
        Ok(Rows::Columns(inputs))
    }

    fn inputs<'a>(
        &self,
        feature: usize,
        column: Column<'a>,
        notes: &mut Vec<String>,
    ) -> Result<Box<dyn Numbers + 'a>, Error> {
        let reader = self.bound.borrow_dependent();
        match column {
            Column::Numbers(numbers) if reader.takes_numbers(feature) => Ok(numbers),
            column => {
                let (own, rows) = (&self.bound.borrow_owner().features[feature], column.len());
                let step = BLOCK_ROWS.max(ROWS_PER_CATEGORY * own.n_categories());
                let block = |first| column.cells(first..rows.min(first + step), own.takes_text());
                Ok(Box::new(reader.read(feature, (0..rows).step_by(step).map(block), notes)?))
            }
        }
    }
}
