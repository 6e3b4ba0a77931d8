//! The libraries' errors as Python's exceptions, and their notes as its warnings.

use std::error::Error as _;
use std::ffi::CString;
use std::io;
use std::path::Path;

use pyo3::exceptions::{PyOSError, PyUserWarning, PyValueError};
use pyo3::prelude::*;
use treeforge_model::{Error, ErrorKind};

use crate::advice::respell;

/// `OSError` for a fault of the system's, and `ValueError` for any other.
pub(crate) fn raise(error: Error) -> PyErr {
    if error.kind() != ErrorKind::Io {
        return PyValueError::new_err(respell(&error.to_string()));
    }
    let Some(cause) = error.source().and_then(|cause| cause.downcast_ref::<io::Error>()) else {
        return PyOSError::new_err(error.to_string());
    };
    // Given its number, `OSError` becomes the subclass that suits it.
    match (cause.raw_os_error().filter(|_| cfg!(unix)), error.file().and_then(Path::to_str)) {
        (Some(number), Some(file)) => {
            let cause = cause.to_string().replace(&format!(" (os error {number})"), "");
            PyOSError::new_err((number, cause, file.to_owned()))
        }
        _ => io::Error::new(cause.kind(), error.to_string()).into(),
    }
}

/// Gives each note as a `UserWarning`, from the line that called the package's public function.
pub(crate) fn warn(py: Python<'_>, notes: &[String]) -> PyResult<()> {
    for note in notes {
        let note = CString::new(respell(note).replace('\0', "\u{fffd}"))?;
        PyErr::warn(py, &py.get_type::<PyUserWarning>(), &note, 2)?;
    }
    Ok(())
}
