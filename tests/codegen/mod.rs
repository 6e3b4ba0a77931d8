//! Generated Rust and C against the interpreter.

mod differential;
mod firmware;
mod random;
