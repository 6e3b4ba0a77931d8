//! The element types and dimensions of arrays.

use crate::types::Type;

/// An element type and dimensions, outermost first. A scalar has none.
#[derive(Clone)]
pub(crate) struct Shape {
    pub(crate) ty: Type,
    /// The public name of the element type, such as `Input`.
    pub(crate) alias: Option<&'static str>,
    pub(crate) dims: Vec<Dim>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Dim {
    Fixed(usize),
    /// The length that a public constant gives.
    Named(&'static str, usize),
    /// The number of rows in a batch, which is [`Expr::row_count`].
    Rows,
    /// A length that the code keeps beside the array.
    Unsized,
}

impl Shape {
    pub(crate) fn scalar(ty: Type) -> Self {
        Self::array(ty, &[])
    }

    pub(crate) fn array(ty: Type, lengths: &[usize]) -> Self {
        Self { ty, alias: None, dims: lengths.iter().copied().map(Dim::Fixed).collect() }
    }

    /// An array of this shape.
    pub(crate) fn repeated(&self, dim: Dim) -> Self {
        Self { dims: [&[dim], &self.dims[..]].concat(), ..*self }
    }

    pub(crate) fn times(&self, count: usize) -> Self {
        self.repeated(Dim::Fixed(count))
    }

    /// The number of elements.
    pub(crate) fn size(&self) -> usize {
        self.dims.iter().map(|dim| dim.length()).product()
    }

    pub(crate) fn bytes(&self) -> usize {
        self.size() * self.ty.bytes()
    }
}

impl Dim {
    /// The length; a batch counts as one row.
    pub(crate) fn length(self) -> usize {
        match self {
            Self::Fixed(length) | Self::Named(_, length) => length,
            Self::Rows | Self::Unsized => 1,
        }
    }
}
