//! End-to-end tests: they run the command, then compile and run what it generates.

mod catboost;
mod cli;
mod codegen;
mod embedding;
mod imports;
mod structure;
mod support;
mod views;
