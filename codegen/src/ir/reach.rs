//! What a call to a function brings with it: the tables and types of everything that it runs.

use std::collections::{BTreeMap, BTreeSet};

use super::block::{Block, Statement};
use super::expr::{Argument, Array, Call, Expr, Kind, Storage};
use super::function::{Function, Parameter};
use super::program::Program;
use crate::target::Extension;
use crate::types::Type;

/// How much of the code for processors with vectors is compiled.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Vectors {
    #[default]
    Present,
    /// All but the copies for AVX-512.
    Portable,
    /// Nor what is under [`Statement::IfVectors`].
    Absent,
}

#[derive(Default)]
pub(crate) struct Reach<'a> {
    vectors: Vectors,
    /// The size of each table, by name.
    tables: BTreeMap<&'a str, usize>,
    functions: BTreeSet<&'a str>,
    /// The functions whose bodies have not been visited yet.
    pending: Vec<&'a str>,
    pub(crate) has_f32: bool,
    pub(crate) has_f64: bool,
}

impl Program {
    /// What a linker keeps for the sake of these functions.
    pub(crate) fn reach<'a>(
        &'a self,
        roots: impl IntoIterator<Item = &'a str>,
        vectors: Vectors,
    ) -> Reach<'a> {
        let functions: BTreeMap<_, _> = self.functions.iter().map(|f| (&*f.name, f)).collect();
        let mut reach = Reach { vectors, pending: Vec::from_iter(roots), ..Reach::default() };
        while let Some(name) = reach.pending.pop() {
            if reach.functions.insert(name) {
                reach.function(functions[name]);
            }
        }
        reach
    }

    /// The functions that can run at compile time. Those of text never depend on the processor.
    pub(crate) fn const_functions(&self) -> BTreeSet<&str> {
        if self.is_const() {
            return self.functions.iter().map(|function| &*function.name).collect();
        }
        let takes_text =
            |f: &&Function| f.parameters.iter().any(|p| matches!(p, Parameter::Text(_)));
        let roots = self.public_functions().filter(takes_text).map(|function| &*function.name);
        self.reach(roots, Vectors::Present).functions
    }

    /// What the public functions bring with them.
    pub(crate) fn public_reach(&self, vectors: Vectors) -> Reach<'_> {
        self.reach(self.public_functions().map(|function| &*function.name), vectors)
    }
}

impl<'a> Reach<'a> {
    pub(crate) fn table_bytes(&self) -> usize {
        self.tables.values().sum()
    }

    pub(crate) fn largest_table(&self) -> usize {
        self.tables.values().copied().max().unwrap_or(0)
    }

    /// Whether a table or function of this name is reached.
    pub(crate) fn contains(&self, name: &str) -> bool {
        self.tables.contains_key(name) || self.functions.contains(name)
    }

    fn function(&mut self, function: &'a Function) {
        for parameter in &function.parameters {
            if let Parameter::Array(array) = parameter {
                self.array(array);
            }
        }
        self.block(&function.body);
    }

    fn block(&mut self, block: &'a Block) {
        for statement in &block.statements {
            match statement {
                Statement::Comment(_)
                | Statement::SetComment(..)
                | Statement::KeepLoop
                | Statement::CheckBatch
                | Statement::OpenText { .. }
                | Statement::Buffer(_) => {}
                Statement::Window(_, first) | Statement::Span(_, first, _) => self.array(first),
                Statement::Let { value, .. }
                | Statement::Return(value)
                | Statement::Prefetch(value, _) => self.expr(value),
                Statement::Assign(place, value) => self.exprs([place, value]),
                Statement::If(condition, yes, no) => {
                    self.expr(condition);
                    self.block(yes);
                    self.block(no);
                }
                Statement::Forward { requires: Some(Extension::Avx512), .. }
                    if self.vectors != Vectors::Present => {}
                Statement::IfVectors(..) if self.vectors == Vectors::Absent => {}
                Statement::IfVectors(condition, body) | Statement::While(condition, body) => {
                    self.expr(condition);
                    self.block(body);
                }
                Statement::Count { start, end, body, .. } => {
                    self.exprs([start, end]);
                    self.block(body);
                }
                Statement::Call(call)
                | Statement::Receive(_, call)
                | Statement::Forward { call, .. } => self.call(call),
            }
        }
    }

    fn exprs(&mut self, exprs: impl IntoIterator<Item = &'a Expr>) {
        exprs.into_iter().for_each(|expr| self.expr(expr));
    }

    fn expr(&mut self, expr: &'a Expr) {
        self.ty(expr.ty);
        match &*expr.kind {
            Kind::Literal(_)
            | Kind::Variable(_)
            | Kind::Feature(_)
            | Kind::RowCount
            | Kind::HiddenZero => {}
            Kind::Element(array) | Kind::Load(array) => self.array(array),
            Kind::Permute(index, table) => self.exprs(table.iter().chain([index])),
            Kind::Binary(_, left, right) => self.exprs([left, right]),
            Kind::Below(operand, _)
            | Kind::Not(operand)
            | Kind::Negate(operand)
            | Kind::Cast(operand)
            | Kind::Reinterpret(operand)
            | Kind::IsNan(operand)
            | Kind::TrailingZeros(operand) => self.expr(operand),
            Kind::Select(condition, yes, no) => self.exprs([condition, yes, no]),
            Kind::Call(call) => self.call(call),
        }
    }

    fn call(&mut self, call: &'a Call) {
        self.pending.push(&call.function);
        for argument in &call.arguments {
            match argument {
                Argument::Value(value) => self.expr(value),
                Argument::Array(array) | Argument::ArrayMut(array) => self.array(array),
            }
        }
    }

    fn array(&mut self, array: &'a Array) {
        if array.whole.storage == Storage::Table {
            self.tables.insert(&array.whole.name, array.whole.shape.bytes());
        }
        self.ty(array.ty());
        self.exprs(&array.indexes);
    }

    fn ty(&mut self, ty: Type) {
        self.has_f32 |= ty == Type::F32;
        self.has_f64 |= ty == Type::F64;
    }
}
