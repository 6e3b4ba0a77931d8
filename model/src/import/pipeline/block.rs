//! What one step hands to the next: columns, and the types by which NumPy computes with them.

use crate::import::fold::{Column, Step, Value};
use crate::{Error, Precision, error};

/// A NumPy type, as far as it decides the precision of arithmetic.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Dtype {
    /// Truths, and integers that an `f32` holds.
    SmallInteger,
    Integer,
    F32,
    /// Python objects, too, become these for any arithmetic.
    F64,
    /// A raw column's, when the export has no sample. It is taken for `F64`.
    Unknown,
}

impl Dtype {
    pub(super) fn named(name: &str) -> Result<Self, Error> {
        Ok(match name {
            "bool" | "int8" | "uint8" | "int16" | "uint16" => Self::SmallInteger,
            "int32" | "uint32" | "int64" | "uint64" => Self::Integer,
            "float32" => Self::F32,
            "float64" | "object" => Self::F64,
            _ => return Err(error!(Unsupported, "the type {name:?} is not supported")),
        })
    }

    pub(super) fn precision(self) -> Precision {
        if self == Self::F32 { Precision::F32 } else { Precision::F64 }
    }

    /// The type of an array that holds both.
    fn with(self, other: Self) -> Self {
        match (self, other) {
            _ if self == other => self,
            (Self::SmallInteger, wider) | (wider, Self::SmallInteger) => wider,
            _ => Self::F64,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Container {
    /// Each column has a type of its own.
    Frame,
    Array,
    Sparse,
}

#[derive(Clone)]
pub(super) struct Block {
    pub(super) columns: Vec<(Column, Dtype)>,
    pub(super) container: Container,
}

impl Block {
    pub(super) fn new(
        columns: impl IntoIterator<Item = Column>,
        dtype: Dtype,
        container: Container,
    ) -> Self {
        Self { columns: columns.into_iter().map(|column| (column, dtype)).collect(), container }
    }

    pub(super) fn width(&self) -> usize {
        self.columns.len()
    }

    pub(super) fn is_sparse(&self) -> bool {
        self.container == Container::Sparse
    }

    /// The type of one array of all the columns.
    pub(super) fn dtype(&self) -> Dtype {
        self.columns.iter().map(|(_, dtype)| *dtype).reduce(Dtype::with).unwrap_or(Dtype::F64)
    }

    /// The same columns as an array, or as a sparse matrix if they are one.
    pub(super) fn into_array(self) -> Self {
        let container = if self.is_sparse() { Container::Sparse } else { Container::Array };
        let dtype = self.dtype();
        Self::new(self.into_columns(), dtype, container)
    }

    pub(super) fn into_columns(self) -> impl Iterator<Item = Column> {
        self.columns.into_iter().map(|(column, _)| column)
    }

    /// Adds a step to each column, given its position and its type.
    pub(super) fn map(mut self, change: impl Fn(Column, usize, Dtype) -> Column) -> Self {
        let changed = |(at, (column, dtype))| (change(column, at, dtype), dtype);
        self.columns = self.columns.into_iter().enumerate().map(changed).collect();
        self
    }

    /// The same numbers, with or without their zeros stored.
    pub(super) fn stored_as(self, container: Container) -> Self {
        let step = match (self.is_sparse(), container == Container::Sparse) {
            (true, false) => Step::Replace(Value::Absent, Value::ZERO),
            (false, true) => Step::Replace(Value::ZERO, Value::Absent),
            _ => return Self { container, ..self },
        };
        Self { container, ..self.map(|column, _, _| column.then(step.clone())) }
    }

    pub(super) fn select(&self, positions: &[usize]) -> Result<Self, Error> {
        let width = self.width();
        let column = |&at: &usize| {
            self.columns
                .get(at)
                .cloned()
                .ok_or_else(|| error!(Model, "there is no column {at} of {width}"))
        };
        Ok(Self {
            columns: positions.iter().map(column).collect::<Result<_, _>>()?,
            container: self.container,
        })
    }

    /// The blocks side by side.
    pub(super) fn stack(blocks: Vec<Self>, container: Container) -> Self {
        let columns = blocks.into_iter().flat_map(|block| block.stored_as(container).columns);
        let stacked = Self { columns: columns.collect(), container };
        if container == Container::Frame { stacked } else { stacked.into_array() }
    }
}
