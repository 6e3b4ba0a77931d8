//! A table that has not been read yet.

use std::fs::File;
use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};

use crate::{Cells, Error, Format};

/// A table that has not been read yet.
pub struct Table<'a> {
    pub(crate) name: PathBuf,
    pub(crate) format: Format,
    pub(crate) source: Source<'a>,
    pub(crate) progress: Progress<'a>,
}

type Progress<'a> = Box<dyn Fn(u64) + Send + 'a>;

pub(crate) enum Source<'a> {
    File(File),
    Stream(Box<dyn Read + Send + 'a>),
    Typed(Typed<'a>),
}

/// What a [`Source`] turns out to hold.
pub(crate) enum Content<'a> {
    Text(Box<dyn Read + Send + 'a>),
    Typed(Typed<'a>),
}

pub(crate) struct Typed<'a> {
    pub(crate) names: Vec<String>,
    pub(crate) blocks: TypedBlocks<'a>,
    pub(crate) notes: Vec<String>,
}

pub(crate) type TypedBlocks<'a> = Box<dyn Iterator<Item = Result<Vec<Cells>, String>> + Send + 'a>;

impl<'a> Table<'a> {
    /// The file at `path`, whose kind is known by its content.
    ///
    /// # Errors
    /// If the file cannot be opened.
    pub fn open(path: impl AsRef<Path>, format: Format) -> Result<Self, Error> {
        let file = File::open(&path).map_err(|e| Error::from(e).in_file(&path))?;
        Ok(Self {
            name: path.as_ref().to_owned(),
            format,
            source: Source::File(file),
            progress: Box::new(|_| ()),
        })
    }

    /// The bytes of a file, which errors will call `name`.
    pub fn from_reader(
        name: impl AsRef<Path>,
        bytes: impl Read + Send + 'a,
        format: Format,
    ) -> Self {
        Self {
            name: name.as_ref().to_owned(),
            format,
            source: Source::Stream(Box::new(bytes)),
            progress: Box::new(|_| ()),
        }
    }

    /// A table that another library decodes. Each block holds the next few thousand rows, as one
    /// [`Cells`] for each of `columns`, or says why it cannot.
    pub fn from_blocks(
        name: impl AsRef<Path>,
        columns: Vec<String>,
        blocks: impl Iterator<Item = Result<Vec<Cells>, String>> + Send + 'a,
        format: Format,
    ) -> Self {
        let typed = Typed { names: columns, blocks: Box::new(blocks), notes: Vec::new() };
        Self {
            name: name.as_ref().to_owned(),
            format,
            source: Source::Typed(typed),
            progress: Box::new(|_| ()),
        }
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

impl<'a> Source<'a> {
    pub(crate) fn content(self, report: Progress<'a>) -> Result<Content<'a>, Error> {
        let (mut stream, _file): (Box<dyn Read + Send + 'a>, _) = match self {
            Self::Typed(typed) => return Ok(Content::Typed(typed)),
            Self::Stream(stream) => (stream, None),
            Self::File(file) => {
                let again = file.metadata()?.is_file().then(|| file.try_clone()).transpose()?;
                (Box::new(file), again)
            }
        };
        let mut start = Vec::new();
        stream.by_ref().take(4).read_to_end(&mut start)?;
        #[cfg(feature = "parquet")]
        if start == crate::file::parquet::MAGIC {
            let typed = if let Some(file) = _file {
                crate::file::parquet::open(file)
            } else {
                stream.read_to_end(&mut start)?;
                crate::file::parquet::open(bytes::Bytes::from(start))
            };
            let failure = |e| treeforge_model::error!(Data, "{e}");
            return typed.map(Content::Typed).map_err(failure);
        }
        let bytes = Cursor::new(start).chain(stream);
        Ok(Content::Text(Box::new(Counted { bytes, done: 0, report })))
    }
}

struct Counted<'a, R> {
    bytes: R,
    done: u64,
    report: Progress<'a>,
}

impl<R: Read> Read for Counted<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let read = self.bytes.read(buffer)?;
        self.done += read as u64;
        (self.report)(self.done);
        Ok(read)
    }
}
