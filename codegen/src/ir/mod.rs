//! A small imperative language that Rust and C can both spell. It knows nothing of trees.
//!
//! Every kernel and link function is written once, in this language.

mod block;
mod expr;
mod function;
mod program;
mod reach;
mod rewrite;
mod shape;

pub(crate) use block::{Block, Statement};
pub(crate) use expr::{Argument, Array, Call, Expr, Kind, Op, Storage};
pub(crate) use function::{BitsOf, Function, Linkage, Parameter};
pub(crate) use program::{Constant, Helper, Lookup, Program, Table};
pub(crate) use reach::Vectors;
pub(crate) use rewrite::Rewrite;
pub(crate) use shape::{Dim, Shape};
