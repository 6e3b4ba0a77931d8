//! Writing files so that a failed or interrupted run leaves the old file whole.

use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use crate::{Error, Model};

impl Model {
    /// Writes the model as JSON, replacing the file atomically.
    ///
    /// # Errors
    /// If the file cannot be written. An existing file is then untouched.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let path = path.as_ref();
        replace_file(path, |file| self.write_json(file)).map_err(|e| Error::new(e).in_file(path))
    }
}

/// Replaces the file at `path` with what `write` produces, only once `write` has succeeded.
///
/// # Errors
/// The error of `write`, or of the file system.
pub fn replace_file<T, E: From<io::Error>>(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> Result<T, E>,
) -> Result<T, E> {
    let existing = fs::metadata(path).ok();
    if existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
        // A device or a pipe cannot be replaced, only written to.
        return write_through(&fs::File::create(path)?, write);
    }
    // Resolve links, so that the link survives and its target is replaced.
    let path =
        if existing.is_some() { fs::canonicalize(path)? } else { std::path::absolute(path)? };
    let draft = tempfile::Builder::new()
        .prefix(".treeforge-")
        .make_in(path.parent().unwrap_or(&path), |draft| fs::File::create_new(draft))?;
    if let Some(metadata) = existing {
        draft.as_file().set_permissions(metadata.permissions())?;
    }
    let result = write_through(draft.as_file(), write)?;
    draft.as_file().sync_all()?;
    draft.persist(path).map_err(|e| e.error)?;
    Ok(result)
}

fn write_through<T, E: From<io::Error>>(
    file: &fs::File,
    write: impl FnOnce(&mut dyn Write) -> Result<T, E>,
) -> Result<T, E> {
    let mut file = BufWriter::new(file);
    let result = write(&mut file)?;
    file.flush()?;
    Ok(result)
}
