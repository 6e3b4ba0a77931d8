//! A borrowed matrix of inputs.

use std::ops::Range;

/// A number that [`Inputs`] can hold: `f32` or `f64`.
pub trait Float: Sealed {}

impl Float for f32 {}
impl Float for f64 {}

pub trait Sealed: Copy + Into<f64> {
    fn wrap(numbers: &[Self]) -> Numbers<'_>;
}

impl Sealed for f32 {
    #[inline]
    fn wrap(numbers: &[Self]) -> Numbers<'_> {
        Numbers::F32(numbers)
    }
}

impl Sealed for f64 {
    #[inline]
    fn wrap(numbers: &[Self]) -> Numbers<'_> {
        Numbers::F64(numbers)
    }
}

#[derive(Debug, Clone, Copy)]
pub enum Numbers<'a> {
    F32(&'a [f32]),
    F64(&'a [f64]),
}

/// Rows for an [`Evaluator`](crate::Evaluator), borrowed in the order and the type that they
/// already have. A category is its code, and NaN is missing.
///
/// ```
/// use treeforge_model::Inputs;
///
/// // Each is the two rows [1, 2, 3] and [4, 5, 6].
/// Inputs::by_rows(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0], 3);
/// Inputs::by_columns(&[1.0_f32, 4.0, 2.0, 5.0, 3.0, 6.0], 3);
/// Inputs::strided(&[1.0, 2.0, 3.0, 0.0, 4.0, 5.0, 6.0], [2, 3], [4, 1]);
/// ```
#[derive(Debug, Clone, Copy)]
pub struct Inputs<'a> {
    numbers: Numbers<'a>,
    n_rows: usize,
    n_features: usize,
    row_stride: usize,
    feature_stride: usize,
}

impl<'a> Inputs<'a> {
    /// One row after another, as in a C array.
    ///
    /// # Panics
    /// If the last row is incomplete, or `n_features` is zero.
    #[inline]
    pub fn by_rows<T: Float>(numbers: &'a [T], n_features: usize) -> Self {
        Self::strided(numbers, [count_rows(numbers.len(), n_features), n_features], [n_features, 1])
    }

    /// One feature's column after another, as in a Fortran array.
    ///
    /// # Panics
    /// If the last column is incomplete, or `n_features` is zero.
    pub fn by_columns<T: Float>(numbers: &'a [T], n_features: usize) -> Self {
        let n_rows = count_rows(numbers.len(), n_features);
        Self::strided(numbers, [n_rows, n_features], [1, n_rows])
    }

    /// Any regular layout. `shape` counts the rows and the features, and an input is at
    /// `row * strides[0] + feature * strides[1]`.
    ///
    /// # Panics
    /// If an input would lie past the end of `numbers`.
    #[inline]
    pub fn strided<T: Float>(numbers: &'a [T], shape: [usize; 2], strides: [usize; 2]) -> Self {
        let reach = |axis: usize| (shape[axis] - 1).saturating_mul(strides[axis]);
        let fits = shape.contains(&0) || reach(0).saturating_add(reach(1)) < numbers.len();
        assert!(fits, "the shape and strides reach past the last number");
        let ([n_rows, n_features], [row_stride, feature_stride]) = (shape, strides);
        Self { numbers: T::wrap(numbers), n_rows, n_features, row_stride, feature_stride }
    }

    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        self.n_rows
    }

    /// The number of inputs in a row.
    pub fn n_features(&self) -> usize {
        self.n_features
    }

    /// Some of the rows, such as one thread's share.
    ///
    /// # Panics
    /// Unless they are all there.
    #[must_use]
    #[inline]
    pub fn slice(self, rows: Range<usize>) -> Self {
        assert!(rows.start <= rows.end && rows.end <= self.n_rows, "the rows are out of range");
        let is_empty = rows.is_empty() || self.n_features == 0;
        let start = if is_empty { 0 } else { rows.start * self.row_stride };
        let numbers = match self.numbers {
            Numbers::F32(numbers) => Numbers::F32(&numbers[start..]),
            Numbers::F64(numbers) => Numbers::F64(&numbers[start..]),
        };
        Self { numbers, n_rows: rows.len(), ..self }
    }

    /// All the inputs, if they lie row after row with no gaps.
    #[inline]
    pub(super) fn packed_rows(&self) -> Option<Numbers<'a>> {
        let is_packed = (self.feature_stride == 1 || self.n_features == 1)
            && (self.row_stride == self.n_features || self.n_rows == 1);
        let count = self.n_rows * self.n_features;
        is_packed.then(|| match self.numbers {
            Numbers::F32(numbers) => Numbers::F32(&numbers[..count]),
            Numbers::F64(numbers) => Numbers::F64(&numbers[..count]),
        })
    }

    /// Calls `visit` with each row's position, and its input for this feature.
    #[inline(always)]
    pub(super) fn for_each(&self, feature: usize, mut visit: impl FnMut(usize, f64)) {
        self.for_each_of([feature], |row, _, x| visit(row, x));
    }

    /// The same for several features, with each one's position among them after the row's.
    #[inline(always)]
    pub(super) fn for_each_of<const N: usize>(
        &self,
        features: [usize; N],
        visit: impl FnMut(usize, usize, f64),
    ) {
        match self.numbers {
            Numbers::F32(numbers) => self.visit(numbers, features, visit),
            Numbers::F64(numbers) => self.visit(numbers, features, visit),
        }
    }

    #[inline(always)]
    fn visit<const N: usize>(
        &self,
        numbers: &[impl Float],
        features: [usize; N],
        mut visit: impl FnMut(usize, usize, f64),
    ) {
        let offsets = features.map(|feature| feature * self.feature_stride);
        for row in 0..self.n_rows {
            for (at, offset) in offsets.into_iter().enumerate() {
                visit(row, at, numbers[row * self.row_stride + offset].into());
            }
        }
    }
}

#[inline]
fn count_rows(n_numbers: usize, n_features: usize) -> usize {
    assert!(n_features > 0 && n_numbers.is_multiple_of(n_features), "one input for each feature");
    n_numbers / n_features
}
