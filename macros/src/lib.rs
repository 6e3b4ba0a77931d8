//! An attribute that compiles a decision-tree model into a Rust function or module.
