//! A model's inputs for all the rows of a call, handed out a block at a time.

use std::ops::Range;

use numpy::ndarray::ArrayView2;
use treeforge_model::{Float, Inputs};

use crate::columns::Numbers;

/// Rows of a matrix that lies in one piece, by rows or by columns.
#[derive(Clone, Copy)]
pub(crate) struct Matrix<'a, T> {
    /// From the first number of these rows to the last of the whole matrix.
    numbers: &'a [T],
    shape: [usize; 2],
    strides: [usize; 2],
}

impl<'a, T: Float> Matrix<'a, T> {
    pub(crate) fn new(array: ArrayView2<'a, T>) -> Option<Self> {
        let (rows, width) = array.dim();
        let by_rows = array.to_slice().map(|numbers| (numbers, [width, 1]));
        let by_columns = || array.reversed_axes().to_slice().map(|numbers| (numbers, [1, rows]));
        let (numbers, strides) = by_rows.or_else(by_columns)?;
        Some(Self { numbers, shape: [rows, width], strides })
    }

    fn slice(self, rows: Range<usize>) -> Self {
        let numbers = &self.numbers[rows.start * self.strides[0]..];
        Self { numbers, shape: [rows.len(), self.shape[1]], ..self }
    }

    fn inputs(self) -> Inputs<'a> {
        Inputs::strided(self.numbers, self.shape, self.strides)
    }

    fn by_rows(self) -> Option<&'a [T]> {
        let [rows, width] = self.shape;
        (self.strides == [width, 1]).then(|| &self.numbers[..rows * width])
    }

    fn copy_by_rows<U: Copy + Default>(self, out: &mut Vec<U>, convert: impl Fn(T) -> U) -> &[U] {
        let [rows, width] = self.shape;
        if let Some(numbers) = self.by_rows() {
            // One flat loop becomes vector code.
            out.clear();
            out.extend(numbers.iter().map(|&x| convert(x)));
            return out;
        }
        out.resize(rows * width, U::default());
        for (row, out) in out.chunks_exact_mut(width).enumerate() {
            let numbers = self.numbers[row * self.strides[0]..].iter().step_by(self.strides[1]);
            out.iter_mut().zip(numbers).for_each(|(out, &x)| *out = convert(x));
        }
        out
    }
}

/// Some rows, in the type and the order in which they came.
#[derive(Clone, Copy)]
pub(crate) enum Block<'a> {
    F32(Matrix<'a, f32>),
    F64(Matrix<'a, f64>),
}

/// Room for a block that has to be copied.
#[derive(Default)]
pub(crate) struct Copies {
    singles: Vec<f32>,
    doubles: Vec<f64>,
}

impl<'a> Block<'a> {
    pub(crate) fn shape(self) -> [usize; 2] {
        match self {
            Self::F32(matrix) => matrix.shape,
            Self::F64(matrix) => matrix.shape,
        }
    }

    pub(crate) fn inputs(self) -> Inputs<'a> {
        match self {
            Self::F32(matrix) => matrix.inputs(),
            Self::F64(matrix) => matrix.inputs(),
        }
    }

    /// Row after row, as `f32`.
    pub(crate) fn singles(self, copies: &'a mut Copies) -> &'a [f32] {
        let out = &mut copies.singles;
        match self {
            Self::F32(matrix) => {
                matrix.by_rows().unwrap_or_else(|| matrix.copy_by_rows(out, |x| x))
            }
            Self::F64(matrix) => matrix.copy_by_rows(out, |x| x as f32),
        }
    }

    /// Row after row, as `f64`.
    pub(crate) fn doubles(self, copies: &'a mut Copies) -> &'a [f64] {
        let out = &mut copies.doubles;
        match self {
            Self::F32(matrix) => matrix.copy_by_rows(out, f64::from),
            Self::F64(matrix) => {
                matrix.by_rows().unwrap_or_else(|| matrix.copy_by_rows(out, |x| x))
            }
        }
    }
}

pub(crate) enum Rows<'a> {
    Whole(Block<'a>),
    /// A column for each feature, but for any that no split tests.
    Columns(Vec<Option<Box<dyn Numbers + 'a>>>),
}

impl Rows<'_> {
    /// Some of the rows. Separate columns are brought together in `gathered`.
    pub(crate) fn block<'b>(&'b self, rows: Range<usize>, gathered: &'b mut Vec<f64>) -> Block<'b> {
        let columns = match self {
            Self::Whole(Block::F32(matrix)) => return Block::F32(matrix.slice(rows)),
            Self::Whole(Block::F64(matrix)) => return Block::F64(matrix.slice(rows)),
            Self::Columns(columns) => columns,
        };
        // Columns a power of two apart would all compete for a few places in the cache.
        let stride = rows.len() + 8;
        gathered.resize(stride * columns.len(), f64::NAN);
        for (column, out) in columns.iter().zip(gathered.chunks_exact_mut(stride)) {
            match column {
                Some(column) => column.copy(rows.clone(), &mut out[..rows.len()]),
                None => out.fill(f64::NAN),
            }
        }
        let shape = [rows.len(), columns.len()];
        Block::F64(Matrix { numbers: gathered, shape, strides: [1, stride] })
    }
}
