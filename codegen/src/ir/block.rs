//! Statements, and the builder for a sequence of them.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use super::expr::{Array, Call, Expr, Kind, Operand, Storage};
use super::shape::{Dim, Shape};
use crate::target::Extension;
use crate::types::Type;

pub(crate) enum Statement {
    /// Lines of our own text.
    Comment(&'static str),
    /// A comment that names these category indexes of a feature.
    SetComment(usize, Rc<[u32]>),
    Let {
        variable: Expr,
        value: Expr,
        mutable: bool,
    },
    /// An array whose elements are written before they are read.
    Buffer(Array),
    /// A name for the rows of a batch or a table that begin at an element. Its fixed length spares Rust a
    /// bounds check for each row.
    Window(Array, Array),
    /// Likewise, but of a length that varies.
    Span(Array, Array, Expr),
    /// Declares the bytes of a string parameter, and their number.
    OpenText {
        name: &'static str,
        bytes: Array,
        length: Expr,
    },
    Assign(Expr, Expr),
    If(Expr, Block, Block),
    /// An `if` that is compiled only for a processor with vector instructions. So is every table
    /// and function that nothing else reaches.
    IfVectors(Expr, Block),
    While(Expr, Block),
    /// A counter that runs from a start up to, but not including, an end.
    Count {
        counter: Expr,
        start: Expr,
        end: Expr,
        body: Block,
    },
    Call(Call),
    /// Declares an array, and fills it with what a public function returns.
    Receive(Array, Call),
    Return(Expr),
    /// Where the lengths are known, fails unless a batch has as many outputs as rows.
    CheckBatch,
    /// Returns what a function with the caller's own signature gives.
    Forward {
        call: Call,
        result: Option<Shape>,
        /// It does so only if the processor turns out to have this.
        requires: Option<Extension>,
    },
    /// Starts to bring an element into the cache, in a copy of the code for this extension.
    Prefetch(Expr, Option<Extension>),
    /// Stops the compiler from turning the loop that holds it into vector code or a library call.
    KeepLoop,
}

/// Statements in order.
#[derive(Default)]
pub(crate) struct Block {
    pub(crate) statements: Vec<Statement>,
    /// How often the enclosing function has used each name, so that none is declared twice.
    names: Rc<RefCell<HashMap<&'static str, usize>>>,
}

impl Block {
    pub(super) fn fresh_name(&self, stem: &'static str) -> String {
        let mut names = self.names.borrow_mut();
        let uses = names.entry(stem).or_default();
        *uses += 1;
        if *uses == 1 { stem.to_owned() } else { format!("{stem}_{uses}") }
    }

    pub(super) fn fresh(&self, stem: &'static str, ty: Type) -> Expr {
        Expr::new(ty, Kind::Variable(self.fresh_name(stem)))
    }

    pub(crate) fn push(&mut self, statement: Statement) {
        self.statements.push(statement);
    }

    pub(crate) fn comment(&mut self, lines: &'static str) {
        self.push(Statement::Comment(lines));
    }

    /// A block within this one.
    pub(crate) fn nested(&self, fill: impl FnOnce(&mut Self)) -> Self {
        let mut block = Self { statements: Vec::new(), names: self.names.clone() };
        fill(&mut block);
        block
    }

    /// Names a value, unless it is already a literal or a name.
    pub(crate) fn bind(&mut self, name: &'static str, value: Expr) -> Expr {
        match *value.kind {
            Kind::Literal(_) | Kind::Variable(_) => value,
            _ => self.declare(name, value, false),
        }
    }

    pub(crate) fn variable(&mut self, name: &'static str, value: Expr) -> Expr {
        self.declare(name, value, true)
    }

    fn declare(&mut self, name: &'static str, value: Expr, mutable: bool) -> Expr {
        let variable = self.fresh(name, value.ty);
        self.push(Statement::Let { variable: variable.clone(), value, mutable });
        variable
    }

    pub(crate) fn buffer(&mut self, name: &'static str, shape: Shape) -> Array {
        let array = Array::new(self.fresh_name(name), shape, Storage::Local);
        self.push(Statement::Buffer(array.clone()));
        array
    }

    /// `count` rows of a batch or a table, from `start`.
    pub(crate) fn window(
        &mut self,
        name: &'static str,
        batch: &Array,
        start: &Expr,
        count: usize,
    ) -> Array {
        let mut shape = batch.whole.shape.clone();
        shape.dims[0] = Dim::Fixed(count);
        let storage = match batch.whole.storage {
            Storage::Table => Storage::InTable(batch.whole.shape.size()),
            borrowed => borrowed,
        };
        let window = Array::new(self.fresh_name(name), shape, storage);
        self.push(Statement::Window(window.clone(), batch.row(start)));
        window
    }

    /// A [window](Block::window) on a batch, of a length that varies.
    pub(crate) fn span(
        &mut self,
        name: &'static str,
        batch: &Array,
        start: &Expr,
        count: &Expr,
    ) -> Array {
        let span =
            Array::new(self.fresh_name(name), batch.whole.shape.clone(), batch.whole.storage);
        self.push(Statement::Span(span.clone(), batch.row(start), count.clone()));
        span
    }

    pub(crate) fn set(&mut self, place: &Expr, value: impl Operand) {
        self.push(Statement::Assign(place.clone(), value.of_type(place.ty)));
    }

    pub(crate) fn add_to(&mut self, place: &Expr, value: impl Operand) {
        self.set(place, place + value);
    }

    pub(crate) fn call(&mut self, call: Call) {
        self.push(Statement::Call(call));
    }

    pub(crate) fn receive(&mut self, name: &'static str, shape: Shape, call: &Call) -> Array {
        let array = Array::new(self.fresh_name(name), shape, Storage::Local);
        self.push(Statement::Receive(array.clone(), call.clone()));
        array
    }

    pub(crate) fn either(
        &mut self,
        condition: Expr,
        yes: impl FnOnce(&mut Self),
        no: impl FnOnce(&mut Self),
    ) {
        self.push(Statement::If(condition, self.nested(yes), self.nested(no)));
    }

    pub(crate) fn when(&mut self, condition: Expr, then: impl FnOnce(&mut Self)) {
        self.push(Statement::If(condition, self.nested(then), Self::default()));
    }

    pub(crate) fn repeat_while(&mut self, condition: Expr, body: impl FnOnce(&mut Self)) {
        self.push(Statement::While(condition, self.nested(body)));
    }

    /// Runs `body` for each index below `end`.
    pub(crate) fn each(
        &mut self,
        name: &'static str,
        end: impl Operand,
        body: impl FnOnce(&mut Self, &Expr),
    ) {
        self.count(name, 0, end, body);
    }

    /// Runs `body` for each index from `start` up to `end`. A known single pass needs no loop.
    pub(crate) fn count(
        &mut self,
        name: &'static str,
        start: impl Operand,
        end: impl Operand,
        body: impl FnOnce(&mut Self, &Expr),
    ) {
        let (start, end) = (start.of_type(Type::Index), end.of_type(Type::Index));
        match start.known().zip(end.known()) {
            Some((start, end)) if end <= start => {}
            Some((first, end)) if end == first + 1 => body(self, &start),
            _ => {
                let counter = self.fresh(name, Type::Index);
                let body = self.nested(|block| body(block, &counter));
                self.push(Statement::Count { counter, start, end, body });
            }
        }
    }

    /// As [`Block::each`], with `factor` passes written out in each turn of the loop.
    pub(crate) fn unrolled(
        &mut self,
        name: &'static str,
        end: &Expr,
        factor: usize,
        mut body: impl FnMut(&mut Self, &Expr),
    ) {
        let next = self.variable(name, Expr::index(0));
        self.repeat_while((&next + (factor - 1)).lt(end), |block| {
            (0..factor).for_each(|k| body(block, &(&next + k)));
            block.add_to(&next, factor);
        });
        // Without a bound that it can see, gcc warns that the last passes could overflow.
        self.each("rest", factor - 1, |block, rest| {
            let last = block.bind(name, &next + rest);
            block.when(last.lt(end), |block| body(block, &last));
        });
    }

    /// Copies each element of `from`, converting it to the type of `to`.
    pub(crate) fn copy(&mut self, from: &Array, to: &Array) {
        self.each("k", from.length(), |block, k| block.set(&to.at(k), from.at(k).cast(to.ty())));
    }
}
