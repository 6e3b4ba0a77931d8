//! The columns of an array or a data frame, borrowed from NumPy.

use std::fmt::Display;
use std::ops::Range;

use foldhash::HashMap;
use numpy::ndarray::{ArrayView, ArrayView1, ArrayViewMut1, Axis, Dimension, Ix1, Ix2, Slice};
use numpy::{Element, PyArray, PyArrayMethods, PyUntypedArrayMethods};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyList, PyTuple};
use treeforge_table::{Cells, MISSING_CODE};

/// A block of cells copies this many texts sooner than find those that it uses.
const FEW_TEXTS: usize = 64;

/// An array's elements, if it has this type and this many dimensions.
pub(crate) fn view<'a, T: Element, D: Dimension + 'a>(
    object: &'a Bound<'_, PyAny>,
) -> Option<ArrayView<'a, T, D>> {
    let array = object.cast::<PyArray<T, D>>().ok().filter(|array| array.is_aligned())?;
    // SAFETY: the object keeps the elements alive. As with NumPy's own functions, the caller's
    // other threads must not write to them meanwhile.
    Some(unsafe { array.as_array() })
}

/// A column of any type of number.
pub(crate) trait Numbers: Send + Sync {
    fn len(&self) -> usize;

    fn copy(&self, rows: Range<usize>, out: &mut [f64]);

    /// The numbers as the names of categories, each in the fewest digits that its own type needs.
    fn names(&self, rows: Range<usize>) -> Cells;
}

trait Number: Element + Copy + Display + Sync {
    fn to_f64(self) -> f64;

    /// What tells it from the other numbers of its type.
    fn key(self) -> u64;
}

macro_rules! numbers {
    ($($type:ty: $key:expr),*) => {
        $(impl Number for $type {
            fn to_f64(self) -> f64 {
                self as f64
            }

            fn key(self) -> u64 {
                $key(self) as u64
            }
        })*

        fn matrix_columns<'a>(array: &'a Bound<'_, PyAny>) -> Option<Vec<Column<'a>>> {
            None$(.or_else(|| view::<$type, Ix2>(array).map(|matrix| {
                let column = |at| Column::Numbers(Box::new(matrix.index_axis_move(Axis(1), at)));
                (0..matrix.ncols()).map(column).collect()
            })))*
        }

        fn numbers<'a>(array: &'a Bound<'_, PyAny>) -> Option<Column<'a>> {
            None$(.or_else(|| Some(Column::Numbers(Box::new(view::<$type, Ix1>(array)?)))))*
        }
    };
}

numbers!(
    f64: f64::to_bits, f32: f32::to_bits, i64: i64::from, i32: i64::from, i16: i64::from,
    i8: i64::from, u64: u64::from, u32: u64::from, u16: u64::from, u8: u64::from
);

impl<T: Number> Numbers for ArrayView1<'_, T> {
    fn len(&self) -> usize {
        self.dim()
    }

    fn copy(&self, rows: Range<usize>, out: &mut [f64]) {
        let rows = self.slice_axis(Axis(0), Slice::from(rows));
        ArrayViewMut1::from(out).zip_mut_with(&rows, |out, x| *out = x.to_f64());
    }

    fn names(&self, rows: Range<usize>) -> Cells {
        let present = rows.map(|row| Some(self[row]).filter(|x| !x.to_f64().is_nan()));
        coded(present, T::key, |x| x.to_string())
    }
}

impl Numbers for Vec<f64> {
    fn len(&self) -> usize {
        self.as_slice().len()
    }

    fn copy(&self, rows: Range<usize>, out: &mut [f64]) {
        out.copy_from_slice(&self[rows]);
    }

    fn names(&self, rows: Range<usize>) -> Cells {
        ArrayView1::from(self).names(rows)
    }
}

/// Cells that hold the text of each distinct value once.
fn coded<T: Copy>(
    values: impl Iterator<Item = Option<T>>,
    key: impl Fn(T) -> u64,
    text: impl Fn(T) -> String,
) -> Cells {
    let (mut known, mut texts) = (HashMap::default(), Vec::new());
    let mut code = |value| {
        *known.entry(key(value)).or_insert_with(|| {
            texts.push(text(value));
            texts.len() as u32 - 1
        })
    };
    let codes = values.map(|value| value.map_or(MISSING_CODE, &mut code)).collect();
    Cells::Coded { codes, texts }
}

pub(crate) enum Column<'a> {
    Numbers(Box<dyn Numbers + 'a>),
    /// Each row's position in `texts`. Any other code is a missing value.
    Texts {
        codes: ArrayView1<'a, i32>,
        texts: &'a [String],
    },
    /// As in [`Cells::Dates`].
    Dates {
        seconds: ArrayView1<'a, f64>,
        zone: &'a Option<String>,
    },
}

impl Column<'_> {
    pub(crate) fn len(&self) -> usize {
        match self {
            Self::Numbers(numbers) => numbers.len(),
            Self::Texts { codes, .. } => codes.len(),
            Self::Dates { seconds, .. } => seconds.dim(),
        }
    }

    /// Some rows, for the table crate to read. `are_names` if they are known to be categories.
    pub(crate) fn cells(&self, rows: Range<usize>, are_names: bool) -> Cells {
        match self {
            Self::Numbers(numbers) if are_names => numbers.names(rows),
            Self::Numbers(numbers) => {
                let mut copy = vec![0.0; rows.len()];
                numbers.copy(rows, &mut copy);
                Cells::Numbers(copy)
            }
            Self::Texts { codes, texts } => {
                let places =
                    rows.map(|row| Some(codes[row] as usize).filter(|&at| at < texts.len()));
                if texts.len() > FEW_TEXTS {
                    return coded(places, |at| at as u64, |at| texts[at].clone());
                }
                let codes = places.map(|at| at.map_or(MISSING_CODE, |at| at as u32)).collect();
                Cells::Coded { codes, texts: texts.to_vec() }
            }
            &Self::Dates { seconds, zone } => {
                Cells::Dates { seconds: rows.map(|row| seconds[row]).collect(), zone: zone.clone() }
            }
        }
    }
}

/// A column as `_frames.py` gives it.
pub(crate) enum Given<'py> {
    Texts(Bound<'py, PyAny>, Vec<String>),
    Dates(Bound<'py, PyAny>, Option<String>),
    Numbers(Bound<'py, PyAny>),
}

/// A matrix of numbers, or a list of columns in which `None` stands for one that is not needed.
pub(crate) enum Data<'py> {
    Matrix(Bound<'py, PyAny>),
    Columns(Vec<Option<Given<'py>>>),
}

impl<'py> Data<'py> {
    pub(crate) fn new(data: &Bound<'py, PyAny>) -> PyResult<Self> {
        let Ok(list) = data.cast::<PyList>() else { return Ok(Self::Matrix(data.clone())) };
        let column =
            |item: Bound<'py, PyAny>| (!item.is_none()).then(|| Given::new(item)).transpose();
        list.iter().map(column).collect::<PyResult<_>>().map(Self::Columns)
    }

    /// The columns, each of which is checked to have this many rows.
    pub(crate) fn columns(&self, rows: usize) -> PyResult<Vec<Option<Column<'_>>>> {
        let columns = match self {
            Self::Matrix(array) => {
                matrix_columns(array).map(|columns| columns.into_iter().map(Some).collect())
            }
            Self::Columns(all) => all
                .iter()
                .map(|given| given.as_ref().map_or(Some(None), |given| given.column().map(Some)))
                .collect(),
        };
        let columns: Vec<_> =
            columns.ok_or_else(|| PyTypeError::new_err("expected aligned arrays of numbers"))?;
        match columns.iter().flatten().find(|column| column.len() != rows) {
            Some(other) => {
                let length = other.len();
                Err(PyValueError::new_err(format!("a column has {length} rows, not {rows}")))
            }
            None => Ok(columns),
        }
    }
}

impl<'py> Given<'py> {
    fn new(column: Bound<'py, PyAny>) -> PyResult<Self> {
        let Ok(pair) = column.cast::<PyTuple>() else { return Ok(Self::Numbers(column)) };
        let (array, meaning) = (pair.get_item(0)?, pair.get_item(1)?);
        Ok(match meaning.is_instance_of::<PyList>() {
            true => Self::Texts(array, meaning.extract()?),
            false => Self::Dates(array, meaning.extract()?),
        })
    }

    fn column(&self) -> Option<Column<'_>> {
        match self {
            Self::Numbers(array) => numbers(array),
            Self::Texts(codes, texts) => Some(Column::Texts { codes: view(codes)?, texts }),
            Self::Dates(seconds, zone) => Some(Column::Dates { seconds: view(seconds)?, zone }),
        }
    }
}
