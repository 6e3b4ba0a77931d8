//! Checking an export against its estimator, and writing it.

use std::fmt::Write as _;
use std::io;
use std::path::PathBuf;

use numpy::PyReadonlyArray1;
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use treeforge_model::prose::count;
use treeforge_model::{Error, Model, error, replace_file};
use treeforge_table::verify::Verifier;
use treeforge_table::{Binding, Format, Table};

use crate::errors::raise;
use crate::threads::{Threads, in_pool};

/// Raises `ValueError` unless the model gives the predictions in `sample`, which is CSV.
#[pyfunction]
pub(crate) fn verify(py: Python<'_>, model: &[u8], sample: &[u8]) -> PyResult<()> {
    in_pool(py, Threads::DEFAULT, |_| {
        let table = Table::from_reader("sample", sample, Format::default());
        let verdict =
            Verifier::new(&Model::from_bytes(model)?).verify(table, &Binding::default())?;
        if verdict.agrees() {
            return Ok(());
        }
        let fault = match verdict.differences.first() {
            Some(first) => format!(
                "the model differs from the estimator in {} of the sample's {} rows ({first})",
                count(verdict.differing_rows),
                count(verdict.rows)
            ),
            None => "the model does not say what its categorical columns hold".to_owned(),
        };
        let causes = verdict.causes.iter().map(|cause| format!("; likely cause: {cause}"));
        Err(error!(Model, "{fault}{}", String::from_iter(causes)))
    })
}

/// The numbers with commas between them, and as strings those that JSON cannot hold.
#[pyfunction]
pub(crate) fn json_floats(numbers: PyReadonlyArray1<'_, f64>) -> String {
    let mut text = String::new();
    for (at, &x) in numbers.as_array().iter().enumerate() {
        text += if at == 0 { "" } else { "," };
        match serde_json::Number::from_f64(x) {
            Some(number) => write!(text, "{number}").expect("a string takes any text"),
            None => text += &format!("\"{x}\"").to_lowercase(),
        }
    }
    text
}

/// Replaces a file with `pieces` of bytes, only once the last has come.
#[pyfunction]
pub(crate) fn write_file(path: PathBuf, pieces: &Bound<'_, PyAny>) -> PyResult<()> {
    /// The file's own errors are told apart, to be given its name.
    enum Failure {
        File(io::Error),
        Python(PyErr),
    }

    impl From<io::Error> for Failure {
        fn from(error: io::Error) -> Self {
            Self::File(error)
        }
    }

    let mut pieces = pieces.try_iter()?.map(|piece| Ok(piece?.cast_into::<PyBytes>()?));
    let written = replace_file(&path, |file| {
        pieces.try_for_each(|piece| Ok(file.write_all(piece.map_err(Failure::Python)?.as_bytes())?))
    });
    written.map_err(|failure| match failure {
        Failure::File(error) => raise(Error::from(error).in_file(&path)),
        Failure::Python(error) => error,
    })
}
