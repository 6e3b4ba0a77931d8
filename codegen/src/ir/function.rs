//! Functions and their parameters.

use super::block::{Block, Statement};
use super::expr::{Array, Expr, Kind, Storage};
use super::shape::Shape;
use crate::target::Extension;
use crate::types::Type;

pub(crate) struct Function {
    pub(crate) name: String,
    pub(crate) doc: String,
    pub(crate) linkage: Linkage,
    pub(crate) parameters: Vec<Parameter>,
    /// A public function may return an array, which its body knows as [`Array::result`].
    pub(crate) result: Option<Shape>,
    pub(crate) body: Block,
    /// Whether it keeps a tile on the stack. Inlined, that would stay there while its caller ran on.
    pub(crate) holds_tile: bool,
    /// Whether each product must be rounded, where a C compiler might fuse it with a sum.
    pub(crate) rounds_products: bool,
    /// Set if all that it does is give the bits of a table from its parameter `at` on, which a
    /// printer may know a quicker way to do.
    pub(crate) reads_bits: Option<BitsOf>,
}

/// A read of two or three bytes of a table, from a position of some type.
pub(crate) struct BitsOf {
    pub(crate) table: Array,
    pub(crate) bytes: usize,
    pub(crate) position: Type,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Linkage {
    Public,
    /// Private, and always inlined.
    Inline,
    /// Private.
    Private,
    /// Private, and never inlined, since optimisers are slow on huge functions.
    Outlined,
    /// Private, and compiled for an extension that its caller has found the processor to have.
    Extended(Extension),
}

#[derive(Clone)]
pub(crate) enum Parameter {
    Scalar(Expr),
    Array(Array),
    /// A string, which [`Statement::OpenText`] makes an array.
    Text(&'static str),
}

impl Parameter {
    pub(crate) fn name(&self) -> &str {
        match self {
            Self::Array(array) => &array.whole.name,
            Self::Text(name) => name,
            Self::Scalar(scalar) => match &*scalar.kind {
                Kind::Variable(name) => name,
                _ => unreachable!("a scalar parameter is a variable"),
            },
        }
    }
}

impl Function {
    /// A function that has no parameters, result or body yet.
    pub(crate) fn new(name: impl Into<String>, linkage: Linkage, doc: impl Into<String>) -> Self {
        let (name, doc) = (name.into(), doc.into());
        Self {
            name,
            doc,
            linkage,
            parameters: Vec::new(),
            result: None,
            body: Block::default(),
            holds_tile: false,
            rounds_products: false,
            reads_bits: None,
        }
    }

    /// The function of this name, or with an extension, the copy that is to stand in for it.
    pub(crate) fn for_extension(
        name: &str,
        extension: Option<Extension>,
        linkage: Linkage,
        doc: &str,
    ) -> Self {
        match extension {
            Some(extension) => {
                Self::new(format!("{name}_{}", extension.name()), Linkage::Extended(extension), doc)
            }
            None => Self::new(name, linkage, doc),
        }
    }

    pub(crate) fn is_public(&self) -> bool {
        self.linkage == Linkage::Public
    }

    pub(crate) fn scalar_result(&self) -> Option<&Shape> {
        self.result.as_ref().filter(|shape| shape.dims.is_empty())
    }

    pub(crate) fn array_result(&self) -> Option<Array> {
        self.result.clone().filter(|shape| !shape.dims.is_empty()).map(Array::result)
    }

    pub(crate) fn unused_parameters(&self) -> impl Iterator<Item = &str> {
        let is_unused = |parameter: &&Parameter| matches!(parameter, Parameter::Array(array) if !array.whole.is_used.get());
        self.parameters.iter().filter(is_unused).map(Parameter::name)
    }

    pub(crate) fn scalar(&mut self, name: &'static str, ty: Type) -> Expr {
        let parameter = self.body.fresh(name, ty);
        self.parameters.push(Parameter::Scalar(parameter.clone()));
        parameter
    }

    /// A string parameter, as its bytes and their number.
    pub(crate) fn text(&mut self, name: &'static str, shape: Shape) -> (Array, Expr) {
        let bytes = Array::new(self.body.fresh_name("text"), shape, Storage::Borrowed);
        let length = self.body.fresh("length", Type::Index);
        self.parameters.push(Parameter::Text(name));
        self.body.push(Statement::OpenText { name, bytes: bytes.clone(), length: length.clone() });
        (bytes, length)
    }

    pub(crate) fn reads(&mut self, name: &'static str, shape: Shape) -> Array {
        self.array(name, shape, Storage::Borrowed)
    }

    pub(crate) fn writes(&mut self, name: &'static str, shape: Shape) -> Array {
        self.array(name, shape, Storage::BorrowedMut)
    }

    fn array(&mut self, name: &'static str, shape: Shape, storage: Storage) -> Array {
        let array = Array::new(self.body.fresh_name(name), shape, storage);
        self.parameters.push(Parameter::Array(array.clone()));
        array
    }

    /// Ends the body by returning `value`.
    pub(crate) fn returns(&mut self, value: Expr) {
        self.result.get_or_insert_with(|| Shape::scalar(value.ty));
        self.body.push(Statement::Return(value));
    }
}
