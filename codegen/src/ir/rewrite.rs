//! Changing code in place, for passes over a finished program.

use std::rc::Rc;

use super::block::{Block, Statement};
use super::expr::{Argument, Array, Call, Expr, Kind};

/// A pass. Its hooks see each part of the code after the parts within it.
pub(crate) trait Rewrite: Sized {
    /// Whether to go into a statement at all.
    fn enters(&self, _: &Statement) -> bool {
        true
    }
    fn statement(&mut self, _: &mut Statement) {}
    fn expr(&mut self, _: &mut Expr) {}
    fn array(&mut self, _: &mut Array) {}

    fn run(&mut self, block: &mut Block) {
        for statement in &mut block.statements {
            if self.enters(statement) {
                visit_statement(self, statement);
            }
        }
    }
}

fn visit_statement(pass: &mut impl Rewrite, statement: &mut Statement) {
    match statement {
        Statement::Comment(_)
        | Statement::SetComment(..)
        | Statement::KeepLoop
        | Statement::CheckBatch
        | Statement::OpenText { .. }
        | Statement::Buffer(_) => {}
        Statement::Window(_, first) | Statement::Span(_, first, _) => visit_array(pass, first),
        Statement::Let { value, .. } | Statement::Return(value) | Statement::Prefetch(value, _) => {
            visit_exprs(pass, [value])
        }
        Statement::Assign(place, value) => visit_exprs(pass, [place, value]),
        Statement::If(condition, yes, no) => {
            visit_exprs(pass, [condition]);
            pass.run(yes);
            pass.run(no);
        }
        Statement::IfVectors(condition, body) | Statement::While(condition, body) => {
            visit_exprs(pass, [condition]);
            pass.run(body);
        }
        Statement::Count { start, end, body, .. } => {
            visit_exprs(pass, [start, end]);
            pass.run(body);
        }
        Statement::Call(call) | Statement::Receive(_, call) | Statement::Forward { call, .. } => {
            visit_call(pass, call);
        }
    }
    pass.statement(statement);
}

fn visit_exprs<'a>(pass: &mut impl Rewrite, exprs: impl IntoIterator<Item = &'a mut Expr>) {
    for expr in exprs {
        // An expression that is shared is copied, so that each use is changed once.
        match Rc::make_mut(&mut expr.kind) {
            Kind::Literal(_)
            | Kind::Variable(_)
            | Kind::Feature(_)
            | Kind::RowCount
            | Kind::HiddenZero => {}
            Kind::Element(array) | Kind::Load(array) => visit_array(pass, array),
            Kind::Permute(index, table) => visit_exprs(pass, table.iter_mut().chain([index])),
            Kind::Binary(_, left, right) => visit_exprs(pass, [left, right]),
            Kind::Below(operand, _)
            | Kind::Not(operand)
            | Kind::Negate(operand)
            | Kind::Cast(operand)
            | Kind::Reinterpret(operand)
            | Kind::IsNan(operand)
            | Kind::TrailingZeros(operand) => visit_exprs(pass, [operand]),
            Kind::Select(condition, yes, no) => visit_exprs(pass, [condition, yes, no]),
            Kind::Call(call) => visit_call(pass, call),
        }
        pass.expr(expr);
    }
}

fn visit_call(pass: &mut impl Rewrite, call: &mut Call) {
    for argument in &mut call.arguments {
        match argument {
            Argument::Value(value) => visit_exprs(pass, [value]),
            Argument::Array(array) | Argument::ArrayMut(array) => visit_array(pass, array),
        }
    }
}

fn visit_array(pass: &mut impl Rewrite, array: &mut Array) {
    visit_exprs(pass, &mut array.indexes);
    pass.array(array);
}
