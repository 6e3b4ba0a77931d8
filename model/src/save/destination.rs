//! What an output path leads to, and whether it is ours to write.

use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

/// As many links as Linux follows.
const MOST_LINKS: usize = 40;

pub(super) enum Destination {
    /// A device, a pipe or an open descriptor, which can only be written to.
    Stream(PathBuf),
    /// A file to create or, if it has permissions, to replace. No link leads on from its path.
    File { path: PathBuf, permissions: Option<Permissions> },
}

impl Destination {
    pub(super) fn of(path: &Path) -> io::Result<Self> {
        if path.is_dir() {
            return Err(io::Error::new(
                ErrorKind::IsADirectory,
                "is a folder; name a file to write",
            ));
        }
        let path = follow_links(path)?;
        let permissions = match fs::metadata(&path) {
            Ok(found) if is_descriptor(&path) || !found.is_file() => return Ok(Self::Stream(path)),
            Ok(found) => Some(found.permissions()),
            Err(_) => None,
        };
        if let Some(permissions) = &permissions {
            // A rename would succeed all the same, since it asks only the folder.
            if permissions.readonly() {
                return Err(io::Error::new(ErrorKind::PermissionDenied, "is read-only"));
            }
            File::options().append(true).open(&path)?;
        }
        Ok(Self::File { path, permissions })
    }
}

/// Follows links one at a time, since the last may dangle, and a descriptor looks like one.
fn follow_links(path: &Path) -> io::Result<PathBuf> {
    let mut path = path.to_owned();
    for _ in 0..MOST_LINKS {
        let folder = path.parent().filter(|folder| *folder != "").unwrap_or(Path::new("."));
        if !folder.is_dir() {
            let message = format!("there is no folder {}", folder.display());
            return Err(io::Error::new(ErrorKind::NotFound, message));
        }
        match fs::read_link(&path) {
            Ok(target) if !is_descriptor(&path) => path = folder.join(target),
            _ => return Ok(path),
        }
    }
    Err(io::Error::other("its links form a loop"))
}

fn is_descriptor(path: &Path) -> bool {
    let real = |folder: &Path| fs::canonicalize(folder).ok();
    let folder = path.parent().and_then(real);
    folder.is_some() && folder == real(Path::new("/dev/fd"))
}

/// Opens a [`Destination::Stream`], keeping what a file behind it already holds.
pub(super) fn open_stream(path: &Path) -> io::Result<File> {
    // Opened anew, these would not share the shell's position in the file.
    #[cfg(unix)]
    if is_descriptor(path) {
        use std::os::fd::AsFd;
        if path.ends_with("1") {
            return Ok(io::stdout().as_fd().try_clone_to_owned()?.into());
        } else if path.ends_with("2") {
            return Ok(io::stderr().as_fd().try_clone_to_owned()?.into());
        }
    }
    File::options().append(true).open(path)
}
