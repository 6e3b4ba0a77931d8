//! A table that has not been read yet.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use treeforge_model::error;

use crate::file::typed::{Cells, Typed, Usage};
use crate::file::{Progress, Source};
use crate::{Error, Format};

/// A table that has not been read yet.
pub struct Table<'a> {
    pub(crate) name: PathBuf,
    pub(crate) format: Format,
    pub(crate) source: Source<'a>,
    pub(crate) progress: Progress<'a>,
}

impl<'a> Table<'a> {
    /// The file at `path`, whose kind is known by its content, or a folder of Parquet files.
    ///
    /// # Errors
    /// If the file cannot be opened.
    pub fn open(path: impl AsRef<Path>, format: Format) -> Result<Self, Error> {
        let path = path.as_ref();
        let source = if path.is_dir() {
            Source::Folder(path.to_owned())
        } else {
            Source::File(File::open(path).map_err(|e| Error::from(e).in_file(path))?)
        };
        Ok(Self::new(path, source, format))
    }

    /// The bytes of a file, which errors will call `name`.
    pub fn from_reader(
        name: impl AsRef<Path>,
        bytes: impl Read + Send + 'a,
        format: Format,
    ) -> Self {
        Self::new(name.as_ref(), Source::Stream(Box::new(bytes)), format)
    }

    /// A table that another library decodes. Each block holds the next few thousand rows, as one
    /// [`Cells`] for each of `columns`, or says why it cannot. If the format's
    /// [`header`](Format::header) is false, the names are not used.
    pub fn from_blocks(
        name: impl AsRef<Path>,
        columns: Vec<String>,
        blocks: impl Iterator<Item = Result<Vec<Cells>, String>> + Send + 'a,
        format: Format,
    ) -> Self {
        let columns = columns.into_iter().map(|name| (name, Usage::Any)).collect();
        let blocks = Box::new(blocks.map(|block| block.map_err(|cause| error!(Data, "{cause}"))));
        Self::new(name.as_ref(), Source::Typed(Typed { columns, blocks }), format)
    }

    fn new(name: &Path, source: Source<'a>, format: Format) -> Self {
        Self { name: name.to_owned(), format, source, progress: Box::new(|_| ()) }
    }

    /// Has `report` called with the number of bytes read so far, as a text file is read.
    #[must_use]
    pub fn with_progress(self, report: impl Fn(u64) + Send + 'a) -> Self {
        Self { progress: Box::new(report), ..self }
    }

    /// What errors call the table.
    pub fn name(&self) -> &Path {
        &self.name
    }
}
