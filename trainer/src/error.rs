//! The error for data or options that cannot be trained on.

use std::fmt;
use std::path::{Path, PathBuf};

/// Why a table could not be read or a model fitted. The message names the file, place and cause.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Error {
    file: Option<PathBuf>,
    message: String,
}

impl Error {
    pub(crate) fn new(message: impl fmt::Display) -> Self {
        Self { file: None, message: message.to_string() }
    }

    /// Prefixes the message with the place that it is about.
    pub(crate) fn at(mut self, place: impl fmt::Display) -> Self {
        self.message = format!("{place}: {}", self.message);
        self
    }

    /// Names the file that the data came from.
    #[must_use]
    pub fn in_file(mut self, file: impl AsRef<Path>) -> Self {
        self.file = Some(file.as_ref().to_owned());
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(file) = &self.file {
            write!(f, "{}: ", file.display())?;
        }
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

impl From<treeforge_model::Error> for Error {
    fn from(error: treeforge_model::Error) -> Self {
        Self::new(error)
    }
}

/// Returns an [`Error`] with the formatted message unless the condition holds.
macro_rules! ensure {
    ($holds:expr, $($message:tt)+) => {
        let holds: bool = $holds;
        if !holds {
            return Err($crate::Error::new(format_args!($($message)+)));
        }
    };
}
pub(crate) use ensure;
