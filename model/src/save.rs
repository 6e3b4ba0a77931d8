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
        replace_file(path, |file| self.write_json(file)).map_err(|e| Error::from(e).in_file(path))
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
    let folder = path.parent().unwrap_or(&path);
    let fill = |file: &fs::File| -> Result<T, E> {
        if let Some(metadata) = existing {
            file.set_permissions(metadata.permissions())?;
        }
        let result = write_through(file, write)?;
        file.sync_all()?;
        Ok(result)
    };
    let mut drafts = tempfile::Builder::new();
    drafts.prefix(".treeforge-");

    #[cfg(target_os = "linux")]
    if let Some(unnamed) = linux::Unnamed::create_in(folder) {
        let result = fill(&unnamed.file)?;
        drafts.make_in(folder, |draft| unnamed.link(draft))?.persist(&path).map_err(|e| e.error)?;
        return Ok(result);
    }
    let draft = drafts.make_in(folder, |draft| fs::File::create_new(draft))?;
    let result = fill(draft.as_file())?;
    draft.persist(&path).map_err(|e| e.error)?;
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

#[cfg(target_os = "linux")]
mod linux {
    use std::os::fd::AsRawFd;
    use std::path::{Path, PathBuf};
    use std::{fs, io};

    use rustix::fs::{AtFlags, CWD, Mode, OFlags};

    /// A file without a name, which leaves nothing behind if a signal ends the process.
    pub(super) struct Unnamed {
        pub(super) file: fs::File,
        handle: PathBuf,
    }

    impl Unnamed {
        /// `None` where the file system has no such files, or `/proc` is not there to name one.
        pub(super) fn create_in(folder: &Path) -> Option<Self> {
            let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
            let file = rustix::fs::open(folder, flags, Mode::from_raw_mode(0o666)).ok()?;
            let handle = PathBuf::from(format!("/proc/self/fd/{}", file.as_raw_fd()));
            handle.exists().then(|| Self { file: file.into(), handle })
        }

        pub(super) fn link(&self, path: &Path) -> io::Result<()> {
            Ok(rustix::fs::linkat(CWD, &self.handle, CWD, path, AtFlags::SYMLINK_FOLLOW)?)
        }
    }
}
