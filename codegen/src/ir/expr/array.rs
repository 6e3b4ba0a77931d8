//! Arrays: tables, parameters and local buffers.

use std::cell::Cell;
use std::rc::Rc;

use super::{Argument, Expr, Kind, Operand};
use crate::ir::shape::{Dim, Shape};
use crate::types::Type;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Storage {
    Table,
    /// A [window](crate::ir::Block::window) on a table of this many elements. Only code for
    /// processors with vectors has one, since elsewhere a pointer may not reach into flash.
    InTable(usize),
    Local,
    Borrowed,
    BorrowedMut,
    /// What a public function returns.
    Result,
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
    pub(in crate::ir) fn new(name: String, shape: Shape, storage: Storage) -> Self {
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

    /// The whole of a parameter, as the argument for another like it.
    pub(crate) fn pass_on(&self) -> Argument {
        if self.whole.storage == Storage::BorrowedMut { self.lend_mut() } else { self.lend() }
    }

    fn used(&self) -> Self {
        self.whole.is_used.set(true);
        self.clone()
    }
}
