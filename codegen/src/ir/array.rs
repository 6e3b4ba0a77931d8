//! Arrays: tables, parameters and local buffers.

use std::cell::Cell;
use std::rc::Rc;

use super::expr::Operand;
use super::{Argument, Expr, Kind, Type};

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
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Storage {
    Table,
    Local,
    Borrowed,
    BorrowedMut,
    /// What a public function returns.
    Result,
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
            Self::Rows => 1,
        }
    }
}

pub(crate) struct Declaration {
    pub(crate) name: String,
    pub(crate) shape: Shape,
    pub(crate) storage: Storage,
    /// Whether any code mentions it, since compilers warn of those that none does.
    pub(crate) is_used: Cell<bool>,
}

/// An array, or the part of one that some leading indexes select.
#[derive(Clone)]
pub(crate) struct Array {
    pub(crate) whole: Rc<Declaration>,
    pub(crate) indexes: Vec<Expr>,
}

impl Array {
    pub(super) fn new(name: String, shape: Shape, storage: Storage) -> Self {
        let whole = Rc::new(Declaration { name, shape, storage, is_used: Cell::new(false) });
        Self { whole, indexes: Vec::new() }
    }

    /// The array that a public function returns.
    pub(crate) fn result(shape: Shape) -> Self {
        Self::new("out".to_owned(), shape, Storage::Result)
    }

    pub(crate) fn ty(&self) -> Type {
        self.whole.shape.ty
    }

    /// The dimensions that are not yet indexed.
    pub(crate) fn dims(&self) -> &[Dim] {
        &self.whole.shape.dims[self.indexes.len()..]
    }

    pub(crate) fn length(&self) -> usize {
        self.dims()[0].length()
    }

    pub(crate) fn row(&self, index: impl Operand) -> Self {
        let mut row = self.used();
        row.indexes.push(index.of_type(Type::Index).cast(Type::Index));
        row
    }

    pub(crate) fn at(&self, index: impl Operand) -> Expr {
        self.row(index).element()
    }

    /// The element that the indexes select.
    pub(crate) fn element(self) -> Expr {
        assert!(self.dims().is_empty(), "an element has an index for each dimension");
        Expr::new(self.ty(), Kind::Element(self))
    }

    pub(crate) fn lend(&self) -> Argument {
        Argument::Array(self.used())
    }

    pub(crate) fn lend_mut(&self) -> Argument {
        Argument::ArrayMut(self.used())
    }

    fn used(&self) -> Self {
        self.whole.is_used.set(true);
        self.clone()
    }
}
