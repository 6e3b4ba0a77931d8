//! An upper bound on the bytes of Thumb code that a function becomes on a Cortex-M0.
//!
//! Each operation is priced as the instructions that it takes with no help from the optimiser, which
//! is then trusted to save a sixth; it has never been seen to save under a quarter. A library routine is
//! priced at its size in libgcc. The prices come from gcc 12 at `-Os`, and
//! `.ci/checks/firmware` holds the bound against the linker's figure.

use std::collections::{BTreeMap, BTreeSet};

use crate::ir::{
    Argument, Array, Block, Call, Expr, Function, Kind, Linkage, Op, Program, Statement, Storage,
};
use crate::types::Type;

/// One instruction.
const STEP: usize = 2;
/// A load of a constant or an address, and the word that it loads.
const CONSTANT: usize = 6;
/// A branch around code that may be out of a conditional branch's reach.
const BRANCH: usize = 4;
const CALL: usize = 4;
/// Saving and restoring registers, and aligning what follows.
const FRAME: usize = 16;
/// Library routines that go together, each with its size for one word and for two.
const ADD: (&str, [usize; 2]) = ("add", [900, 1900]);
const SUBTRACT: (&str, [usize; 2]) = ("subtract", [1000, 2000]);

pub(crate) fn cortex_m0_bound(program: &Program, entry: &str) -> usize {
    let functions = program.functions.iter().map(|function| (&*function.name, function)).collect();
    let mut sizer = Sizer { functions, sizes: BTreeMap::new(), routines: BTreeSet::new() };
    sizer.body(entry);
    let apart =
        sizer.sizes.iter().filter(|(name, _)| sizer.functions[**name].linkage != Linkage::Inline);
    let routines = sizer.routines.iter().map(|(_, bytes)| bytes);
    apart.map(|(_, bytes)| FRAME + bytes - bytes / 6).sum::<usize>() + routines.sum::<usize>()
}

struct Sizer<'a> {
    functions: BTreeMap<&'a str, &'a Function>,
    /// The body of each function that is reached.
    sizes: BTreeMap<&'a str, usize>,
    /// The library's routines, by name and size.
    routines: BTreeSet<(&'static str, usize)>,
}

/// The registers that a number takes.
fn words(ty: Type) -> usize {
    if matches!(ty, Type::U64 | Type::I64 | Type::F64) { 2 } else { 1 }
}

impl<'a> Sizer<'a> {
    fn body(&mut self, name: &'a str) -> usize {
        if !self.sizes.contains_key(name) {
            let bytes = self.block(&self.functions[name].body);
            self.sizes.insert(name, bytes);
        }
        self.sizes[name]
    }

    fn block(&mut self, block: &'a Block) -> usize {
        block.statements.iter().map(|statement| self.statement(statement)).sum()
    }

    fn statement(&mut self, statement: &'a Statement) -> usize {
        match statement {
            Statement::Let { value, .. } | Statement::Return(value) => {
                self.expr(value) + STEP * words(value.ty)
            }
            Statement::Assign(place, value) => {
                self.expr(place) + self.expr(value) + STEP * words(value.ty)
            }
            Statement::If(condition, yes, no) => {
                self.expr(condition) + self.block(yes) + self.block(no) + BRANCH + STEP
            }
            Statement::While(condition, body) => {
                self.expr(condition) + self.block(body) + BRANCH + STEP
            }
            Statement::Count { start, end, body, .. } => {
                self.expr(start) + self.expr(end) + self.block(body) + BRANCH + 3 * STEP
            }
            Statement::Call(call)
            | Statement::Receive(_, call)
            | Statement::Forward { call, .. } => self.call(call),
            Statement::Buffer(array) if array.whole.shape.bytes() > 500 => 3 * CONSTANT,
            // The rest is for servers, or makes no code.
            _ => 0,
        }
    }

    fn expr(&mut self, expr: &'a Expr) -> usize {
        let step = STEP * words(expr.ty);
        match &*expr.kind {
            Kind::Literal(0..256) | Kind::Feature(_) => step / 2,
            Kind::Literal(_) => CONSTANT * words(expr.ty),
            Kind::Element(array) => self.array(array) + step,
            Kind::Binary(op, left, right) => {
                self.expr(left) + self.expr(right) + self.operation(*op, left.ty, right)
            }
            Kind::Cast(value) if value.ty.is_float() || expr.ty.is_float() => {
                self.expr(value) + self.conversion(value.ty, expr.ty)
            }
            Kind::Cast(value) if expr.ty.bytes() < 4 || words(expr.ty) > words(value.ty) => {
                self.expr(value) + STEP
            }
            Kind::Cast(value) | Kind::Reinterpret(value) | Kind::Below(value, _) => {
                self.expr(value)
            }
            Kind::Not(value) | Kind::Negate(value) => self.expr(value) + 2 * step,
            Kind::IsNan(value) => self.expr(value) + self.operation(Op::Ne, value.ty, value),
            Kind::TrailingZeros(value) => self.expr(value) + self.routine("ctz", 100, 2),
            Kind::Select(condition, yes, no) => {
                self.expr(condition) + self.expr(yes) + self.expr(no) + BRANCH + step
            }
            Kind::Call(call) => self.call(call),
            _ => 0,
        }
    }

    fn operation(&mut self, op: Op, ty: Type, right: &Expr) -> usize {
        let (name, sizes) = match op {
            Op::Add if ty.is_float() => ADD,
            Op::Sub if ty.is_float() => SUBTRACT,
            Op::Mul if ty.is_float() => ("multiply", [700, 1500]),
            Op::Div if ty.is_float() => ("divide", [950, 1950]),
            _ if ty.is_float() => ("compare", [600, 800]),
            Op::Div => ("quotient", [500, 800]),
            Op::Mul | Op::WrappingMul if words(ty) == 2 => ("product", [0, 100]),
            Op::Shl | Op::Shr if words(ty) == 2 && right.known().is_none() => ("shift", [0, 80]),
            _ if words(ty) == 2 => return 5 * STEP,
            // A narrow result is cut back to its type.
            _ => return STEP * (1 + usize::from(ty.bytes() < 4 && !op.compares())),
        };
        // A compiler adds a negative constant by subtracting, and doubles by adding.
        if matches!(name, "add" | "subtract" | "multiply")
            && matches!(*right.kind, Kind::Literal(_))
        {
            self.routines.extend([ADD, SUBTRACT].map(|(name, sizes)| (name, sizes[words(ty) - 1])));
        }
        self.routine(name, sizes[words(ty) - 1], words(ty))
    }

    fn conversion(&mut self, from: Type, to: Type) -> usize {
        let name = match (from.is_float(), to.is_float()) {
            (true, true) => {
                if to == Type::F64 {
                    "widen"
                } else {
                    "narrow"
                }
            }
            (true, false) => "truncate",
            (false, _) => "convert",
        };
        self.routine(name, 150 + 100 * (words(from) + words(to)), words(from))
    }

    /// Links a routine, and returns what a call takes with operands of so many words.
    fn routine(&mut self, name: &'static str, bytes: usize, words: usize) -> usize {
        self.routines.insert((name, bytes));
        CALL + 2 * STEP * words
    }

    fn array(&mut self, array: &'a Array) -> usize {
        let index = |index: &'a Expr| {
            let is_near = matches!(*index.kind, Kind::Literal(_) | Kind::Feature(_));
            if is_near { STEP } else { self.expr(index) + STEP }
        };
        let indexes: usize = array.indexes.iter().map(index).sum();
        indexes + if array.whole.storage == Storage::Table { CONSTANT } else { STEP }
    }

    fn call(&mut self, call: &'a Call) -> usize {
        let argument = |argument: &'a Argument| match argument {
            Argument::Value(value) => self.expr(value) + STEP * words(value.ty),
            Argument::Array(array) | Argument::ArrayMut(array) => self.array(array),
        };
        let (arguments, body) =
            (call.arguments.iter().map(argument).sum::<usize>(), self.body(&call.function));
        arguments
            + if self.functions[&*call.function].linkage == Linkage::Inline { body } else { CALL }
    }
}
