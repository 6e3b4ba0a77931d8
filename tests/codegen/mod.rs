//! Generated Rust and C against the interpreter.

mod cases;
mod command;
mod differential;
mod firmware;
mod hygiene;
mod random;
mod snapshots;
