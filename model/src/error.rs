//! The one error type of every Treeforge crate.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, io};

/// Why something could not be done. The message names the file, the place and the cause.
///
/// A message writes an option in backticks under its name in the library, as in `max_depth` or
/// `decimal = comma`, so that each front end can spell it in its own way.
#[derive(Clone)]
pub struct Error(Box<Details>);

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    file: Option<PathBuf>,
    message: String,
    source: Option<Arc<dyn std::error::Error + Send + Sync>>,
}

/// What sort of fault an [`Error`] is, for callers that act on it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A file could not be read or written.
    Io,
    /// A model or its file is damaged, or its parts do not fit together.
    Model,
    /// The input is sound, but uses something that Treeforge cannot reproduce exactly.
    Unsupported,
    /// A table is malformed, or does not suit the task or the model.
    Data,
    /// The input could mean two things. The message names the option that settles it.
    Ambiguous,
    /// An option is out of range, conflicts with another, or does not suit the input.
    Options,
    /// The input is past a stated limit, or too large for memory.
    Limit,
    /// The caller stopped the work.
    Cancelled,
}

impl Error {
    /// An error with this message. Control characters in it are replaced, since it may quote a
    /// file and a terminal would obey them.
    pub fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        let printable = |c: char| if c.is_control() { char::REPLACEMENT_CHARACTER } else { c };
        let message = message.to_string().chars().map(printable).collect();
        Self(Box::new(Details { kind, file: None, message, source: None }))
    }

    /// An error that another library reported, which gives the message and is the
    /// [`source`](std::error::Error::source).
    pub fn caused_by(
        kind: ErrorKind,
        source: impl std::error::Error + Send + Sync + 'static,
    ) -> Self {
        let mut error = Self::new(kind, &source);
        error.0.source = Some(Arc::new(source));
        error
    }

    /// What sort of fault this is.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The file that the error is about, if any.
    pub fn file(&self) -> Option<&Path> {
        self.0.file.as_deref()
    }

    /// Prefixes the message with the place that it is about.
    #[must_use]
    pub fn at(mut self, place: impl fmt::Display) -> Self {
        self.0.message = format!("{place}: {}", self.0.message);
        self
    }

    /// Names the file that the error is about.
    #[must_use]
    pub fn in_file(mut self, file: impl AsRef<Path>) -> Self {
        self.0.file = Some(file.as_ref().to_owned());
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(file) = self.file() {
            write!(f, "{}: ", file.display())?;
        }
        f.write_str(&self.0.message)
    }
}

/// The plain message, since this is what a build script's `?` or `unwrap` shows.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl PartialEq for Error {
    fn eq(&self, other: &Self) -> bool {
        (self.kind(), self.file(), &self.0.message)
            == (other.kind(), other.file(), &other.0.message)
    }
}

impl Eq for Error {}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(self.0.source.as_deref()?)
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::caused_by(ErrorKind::Io, error)
    }
}

/// An [`Error`] of the named [`ErrorKind`], with a formatted message.
#[doc(hidden)]
#[macro_export]
macro_rules! error {
    ($kind:ident, $($message:tt)+) => {
        $crate::Error::new($crate::ErrorKind::$kind, format_args!($($message)+))
    };
}

/// Returns an [`error!`] unless the condition holds.
#[doc(hidden)]
#[macro_export]
macro_rules! ensure {
    ($holds:expr, $kind:ident, $($message:tt)+) => {
        let holds: bool = $holds;
        if !holds {
            return Err($crate::error!($kind, $($message)+));
        }
    };
}
