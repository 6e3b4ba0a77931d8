//! A program: its tables, constants and functions.

use std::collections::HashMap;

use super::block::Block;
use super::expr::{Argument, Array, Call, Expr, Storage};
use super::function::{Function, Linkage};
use super::shape::Shape;
use crate::target::Target;
use crate::types::Type;

/// Arrays of this size start on a cache line.
const MIN_ALIGNED_BYTES: usize = 256;
/// Shorter tables may be equal by chance, and keep their own names.
const MIN_SHARED_ELEMENTS: usize = 1024;

/// Everything that is generated for one model, other than its names.
pub(crate) struct Program {
    pub(crate) target: Target,
    pub(crate) constants: Vec<Constant>,
    pub(crate) functions: Vec<Function>,
    tables: Vec<Table>,
    /// How often each name has been asked for.
    names: HashMap<String, usize>,
    helpers: HashMap<String, (String, Type)>,
}

/// A public constant.
pub(crate) struct Constant {
    pub(crate) name: &'static str,
    pub(crate) doc: &'static str,
    /// The public name of its type, such as `Output`.
    pub(crate) alias: Option<&'static str>,
    pub(crate) value: Expr,
}

/// Read-only data, as the bits of each element in row order.
pub(crate) struct Table {
    pub(crate) array: Array,
    pub(crate) bits: Vec<u64>,
}

impl Program {
    pub(crate) fn new(target: Target) -> Self {
        Self {
            target,
            constants: Vec::new(),
            functions: Vec::new(),
            tables: Vec::new(),
            names: HashMap::new(),
            helpers: HashMap::new(),
        }
    }

    /// Whether a table or buffer starts on a cache line.
    pub(crate) fn aligns(&self, array: &Array) -> bool {
        !self.target.has_small_flash
            && matches!(array.whole.storage, Storage::Table | Storage::Local)
            && array.whole.shape.bytes() >= MIN_ALIGNED_BYTES
    }

    /// A name that no other table or private function has.
    pub(crate) fn fresh_name(&mut self, stem: &str) -> String {
        let uses = self.names.entry(stem.to_owned()).or_default();
        *uses += 1;
        if *uses == 1 { stem.to_owned() } else { format!("{stem}_{uses}") }
    }

    /// Adds a table with rows of these lengths, and as many rows as `bits` fills. A long one that is
    /// there already is not added again.
    pub(crate) fn table(&mut self, stem: &str, ty: Type, row: &[usize], bits: Vec<u64>) -> Array {
        let rows = bits.len() / row.iter().product::<usize>();
        let shape = Shape::array(ty, &[&[rows], row].concat());
        let is_same = |table: &&Table| {
            let other = &table.array;
            other.ty() == ty && other.dims() == shape.dims && table.bits == bits
        };
        if bits.len() >= MIN_SHARED_ELEMENTS
            && let Some(table) = self.tables.iter().find(is_same)
        {
            return table.array.clone();
        }
        let array = Array::new(self.fresh_name(stem), shape, Storage::Table);
        self.tables.push(Table { array: array.clone(), bits });
        array
    }

    /// Adds a table of whole numbers, in the narrowest type that holds them.
    pub(crate) fn index_table(&mut self, stem: &str, row: &[usize], numbers: Vec<u64>) -> Array {
        let ty = Type::narrowest(numbers.iter().copied().max().unwrap_or(0));
        self.table(stem, ty, row, numbers)
    }

    /// One index for each position: a constant if they are all equal, else a table.
    pub(crate) fn lookup(&mut self, stem: &str, indexes: Vec<u64>) -> Lookup {
        self.typed_lookup(stem, Type::Index, indexes)
    }

    /// A [`Program::lookup`] of any type, from the bits of its values.
    pub(crate) fn typed_lookup(&mut self, stem: &str, ty: Type, bits: Vec<u64>) -> Lookup {
        if bits.iter().all(|other| *other == bits[0]) {
            Lookup::Same(Expr::literal(ty, bits[0]))
        } else if ty.is_float() {
            Lookup::Table(self.table(stem, ty, &[], bits), ty)
        } else {
            Lookup::Table(self.index_table(stem, &[], bits), ty)
        }
    }

    /// A small function of scalars, which is defined on first use.
    pub(crate) fn helper<const N: usize>(
        &mut self,
        name: &str,
        doc: &str,
        parameters: [(&'static str, Type); N],
        define: impl FnOnce(&mut Self, &mut Block, [Expr; N]) -> Expr,
    ) -> Helper<N> {
        self.define_once(name, Linkage::Inline, doc, parameters, define)
    }

    /// A [`Program::helper`] that the compiler need not inline, where size matters more than speed.
    pub(crate) fn routine<const N: usize>(
        &mut self,
        name: &str,
        doc: &str,
        parameters: [(&'static str, Type); N],
        define: impl FnOnce(&mut Self, &mut Block, [Expr; N]) -> Expr,
    ) -> Helper<N> {
        self.define_once(name, Linkage::Private, doc, parameters, define)
    }

    /// A [`Program::routine`] where flash is small, and else a [`Program::helper`].
    pub(crate) fn helper_or_routine<const N: usize>(
        &mut self,
        name: &str,
        doc: &str,
        parameters: [(&'static str, Type); N],
        define: impl FnOnce(&mut Self, &mut Block, [Expr; N]) -> Expr,
    ) -> Helper<N> {
        let linkage = if self.target.has_small_flash { Linkage::Private } else { Linkage::Inline };
        self.define_once(name, linkage, doc, parameters, define)
    }

    fn define_once<const N: usize>(
        &mut self,
        name: &str,
        linkage: Linkage,
        doc: &str,
        parameters: [(&'static str, Type); N],
        define: impl FnOnce(&mut Self, &mut Block, [Expr; N]) -> Expr,
    ) -> Helper<N> {
        if !self.helpers.contains_key(name) {
            let mut function = Function::new(self.fresh_name(name), linkage, doc);
            let parameters = parameters.map(|(name, ty)| function.scalar(name, ty));
            let value = define(self, &mut function.body, parameters);
            self.helpers.insert(name.to_owned(), (function.name.clone(), value.ty));
            function.returns(value);
            self.functions.push(function);
        }
        let (name, result) = self.helpers[name].clone();
        Helper { name, parameters: parameters.map(|(_, ty)| ty), result }
    }

    pub(crate) fn public_functions(&self) -> impl Iterator<Item = &Function> {
        self.functions.iter().filter(|function| function.is_public())
    }

    /// The tables that some code reads.
    pub(crate) fn tables(&self) -> impl Iterator<Item = &Table> {
        self.tables.iter().filter(|table| table.array.whole.is_used.get())
    }

    pub(crate) fn table_bytes(&self) -> usize {
        self.tables().map(|table| table.array.whole.shape.bytes()).sum()
    }

    /// Whether every function can run at compile time.
    pub(crate) fn is_const(&self) -> bool {
        self.functions.iter().all(|function| !matches!(function.linkage, Linkage::Extended(_)))
    }
}

/// See [`Program::lookup`].
pub(crate) enum Lookup {
    Same(Expr),
    Table(Array, Type),
}

impl Lookup {
    pub(crate) fn at(&self, position: &Expr) -> Expr {
        match self {
            Self::Same(value) => value.clone(),
            Self::Table(table, ty) => table.at(position).cast(*ty),
        }
    }
}

/// See [`Program::helper`].
pub(crate) struct Helper<const N: usize> {
    name: String,
    parameters: [Type; N],
    result: Type,
}

impl<const N: usize> Helper<N> {
    pub(crate) fn call(&self, arguments: [Expr; N]) -> Expr {
        let arguments = arguments.iter().zip(self.parameters).map(|(value, ty)| value.cast(ty));
        Call::new(&self.name, arguments.map(Argument::Value)).returning(self.result)
    }
}
