//! A file that takes an output's place once it is complete.
//!
//! `tempfile` does this too, but would add half a dozen crates to every build through the macro.

use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::path::{Path, PathBuf};

/// It is removed if it is dropped unfinished.
pub(super) struct Draft {
    file: File,
    path: PathBuf,
    /// Whether the file is yet to be given its path.
    is_unnamed: bool,
}

impl Draft {
    /// An empty draft in the folder of `output`, where a rename is atomic.
    pub(super) fn beside(output: &Path) -> io::Result<Self> {
        let unique = RandomState::new().hash_one(std::process::id());
        let path = std::path::absolute(output)?.with_file_name(format!(".treeforge-{unique:016x}"));
        match unnamed::create(&path) {
            Some(file) => Ok(Self { file, path, is_unnamed: true }),
            None => Ok(Self { file: File::create_new(&path)?, path, is_unnamed: false }),
        }
    }

    pub(super) fn file(&self) -> &File {
        &self.file
    }

    pub(super) fn rename_to(self, output: &Path) -> io::Result<()> {
        self.file.sync_all()?;
        if self.is_unnamed {
            unnamed::link(&self.file, &self.path)?;
        }
        fs::rename(&self.path, output)
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        _ = fs::remove_file(&self.path);
    }
}

/// Files without a name, which leave nothing behind if a signal ends the process.
#[cfg(all(target_os = "linux", feature = "unnamed-drafts"))]
mod unnamed {
    use std::fs::File;
    use std::io;
    use std::os::fd::AsRawFd;
    use std::path::{Path, PathBuf};

    use rustix::fs::{AtFlags, CWD, Mode, OFlags};

    /// A file that can be [linked](link) as `path`. `None` where the file system has no such files,
    /// or `/proc` is not there to name one.
    pub(super) fn create(path: &Path) -> Option<File> {
        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        let file = rustix::fs::open(path.parent()?, flags, Mode::from_raw_mode(0o666)).ok()?;
        Some(File::from(file)).filter(|file| handle(file).exists())
    }

    pub(super) fn link(file: &File, path: &Path) -> io::Result<()> {
        Ok(rustix::fs::linkat(CWD, handle(file), CWD, path, AtFlags::SYMLINK_FOLLOW)?)
    }

    fn handle(file: &File) -> PathBuf {
        format!("/proc/self/fd/{}", file.as_raw_fd()).into()
    }
}

#[cfg(not(all(target_os = "linux", feature = "unnamed-drafts")))]
mod unnamed {
    use super::{File, Path, io};

    pub(super) fn create(_: &Path) -> Option<File> {
        None
    }

    pub(super) fn link(_: &File, _: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}
