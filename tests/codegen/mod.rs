//! Generated Rust and C against the interpreter.
