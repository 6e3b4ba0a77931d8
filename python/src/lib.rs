//! `treeforge._native`: the calls into Rust that the Python package makes. `_native.pyi` lists them.

#![cfg(feature = "extension")]

mod advice;
mod columns;
mod errors;
mod export;
mod fit;
mod library;
mod model;
mod options;
mod predictor;
mod reader;
mod rows;
mod table;
mod threads;

#[pyo3::pymodule]
mod _native {
    use std::ffi::OsString;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{
        export::{json_floats, verify, write_file},
        fit::{conformalize, fit},
        model::{Model, merge},
        predictor::Predictor,
        reader::Reader,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pyfunction]
    fn run_command(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
        py.detach(|| treeforge::main(arguments))
    }
}
