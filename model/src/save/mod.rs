//! Writing files so that a failed or interrupted run leaves the old file whole.

mod destination;
mod draft;

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use crate::{Error, Model};
use destination::Destination;
use draft::Draft;

impl Model {
    /// Writes the model as JSON, replacing the file atomically.
    ///
    /// # Errors
    /// If the file cannot be written. An existing file is then untouched.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let path = path.as_ref();
        replace_file(path, |file| self.write_json(file)).map_err(|e| Error::from(e).in_file(path))
    }
}

/// Checks that [`replace_file`] would not refuse `path`, so that a run can fail before long work.
///
/// # Errors
/// If it is a folder or a read-only file, or its folder does not exist.
pub fn check_writable(path: &Path) -> Result<(), Error> {
    Destination::of(path).map(drop).map_err(|e| Error::from(e).in_file(path))
}

/// Replaces the file at `path` with what `write` produces, only once `write` has succeeded.
/// A link is followed. A device, a pipe or an open descriptor such as `/dev/stdout` is written to.
///
/// # Errors
/// The error of `write` or of the file system, or as [`check_writable`].
pub fn replace_file<T, E: From<io::Error>>(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> Result<T, E>,
) -> Result<T, E> {
    match Destination::of(path)? {
        Destination::Stream(path) => write_buffered(&destination::open_stream(&path)?, write),
        Destination::File { path, permissions } => {
            let draft = Draft::beside(&path)?;
            if let Some(permissions) = permissions {
                draft.file().set_permissions(permissions)?;
            }
            let result = write_buffered(draft.file(), write)?;
            draft.rename_to(&path)?;
            Ok(result)
        }
    }
}

fn write_buffered<T, E: From<io::Error>>(
    file: &File,
    write: impl FnOnce(&mut dyn Write) -> Result<T, E>,
) -> Result<T, E> {
    let mut file = BufWriter::new(file);
    let result = write(&mut file)?;
    file.flush()?;
    Ok(result)
}
