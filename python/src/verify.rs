//! Checking an export against its estimator, as `treeforge verify` does.

use pyo3::prelude::*;
use treeforge_model::prose::count;
use treeforge_model::{Model, error};
use treeforge_table::verify::Verifier;
use treeforge_table::{Binding, Format, Table};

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
