//! From a file of any kind to text or to typed columns. Its first bytes tell its kind.

pub(crate) mod delimited;
#[cfg(any(feature = "parquet", feature = "spreadsheets"))]
mod guard;
#[cfg(feature = "parquet")]
mod parquet;
pub(crate) mod typed;
#[cfg(feature = "spreadsheets")]
mod workbook;

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::PathBuf;

use treeforge_model::{ensure, error};

use crate::{Decimal, Error, Format};
use delimited::Expected;
use typed::Typed;

type Stream<'a> = Box<dyn Read + Send + 'a>;
/// Takes the number of bytes read so far.
pub(crate) type Progress<'a> = Box<dyn Fn(u64) + Send + 'a>;

pub(crate) enum Source<'a> {
    File(File),
    #[cfg_attr(not(feature = "parquet"), expect(dead_code, reason = "it holds Parquet files"))]
    Folder(PathBuf),
    Stream(Stream<'a>),
    Typed(Typed<'a>),
}

/// What a [`Source`] turns out to hold.
pub(crate) enum Content<'a> {
    /// Delimited text, decoded to UTF-8.
    Text(Stream<'a>),
    /// A workbook's sheet as CSV, and its decimal mark if that is known.
    #[cfg_attr(not(feature = "spreadsheets"), expect(dead_code, reason = "workbooks are optional"))]
    Sheet(Vec<u8>, Option<Decimal>),
    Typed(Typed<'a>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Kind {
    Text,
    Gzip,
    Zstandard,
    Parquet,
    /// A zip archive or a compound file, as workbooks are.
    Workbook,
    /// A kind that is known only to be refused by name.
    Other(&'static str),
}

const SIGNATURES: [(&[u8], Kind); 11] = [
    (b"\x1f\x8b", Kind::Gzip),
    (b"\x28\xb5\x2f\xfd", Kind::Zstandard),
    (b"PAR1\x15", Kind::Parquet),
    (b"PK\x03\x04", Kind::Workbook),
    (b"\xd0\xcf\x11\xe0", Kind::Workbook),
    (b"ARROW1\0", Kind::Other("an Arrow or Feather file")),
    (b"BZh91AY&", Kind::Other("compressed with bzip2")),
    (b"\xfd7zXZ", Kind::Other("compressed with xz")),
    (b"SQLite f", Kind::Other("an SQLite database")),
    (b"\x93NUMPY", Kind::Other("a NumPy file")),
    (b"%PDF-", Kind::Other("a PDF file")),
];

impl<'a> Source<'a> {
    pub(crate) fn open(
        self,
        format: &Format,
        expected: &Expected,
        report: Progress<'a>,
    ) -> Result<Content<'a>, Error> {
        let (bytes, file): (Stream, _) = match self {
            Self::Typed(typed) => return Ok(Content::Typed(typed)),
            #[cfg(feature = "parquet")]
            Self::Folder(folder) => return parquet::open_folder(&folder).map(Content::Typed),
            #[cfg(not(feature = "parquet"))]
            Self::Folder(_) => return Err(not_built_in("a folder", "parquet")),
            Self::Stream(stream) => (stream, None),
            Self::File(file) => {
                let seekable = file.metadata()?.is_file().then(|| file.try_clone()).transpose()?;
                (Box::new(file), seekable)
            }
        };
        let (kind, bytes) = peek(Box::new(Counted { bytes, done: 0, report }))?;
        if !matches!(kind, Kind::Gzip | Kind::Zstandard) {
            return content(kind, bytes, file, format, expected);
        }
        let (kind, bytes) = peek(decompress(kind, bytes)?)?;
        content(kind, bytes, None, format, expected)
    }
}

/// The kind of a stream, and the whole stream again.
fn peek(mut bytes: Stream) -> Result<(Kind, Stream), Error> {
    let mut start = Vec::new();
    bytes.by_ref().take(8).read_to_end(&mut start)?;
    let known = SIGNATURES.iter().find(|(signature, _)| start.starts_with(signature));
    Ok((known.map_or(Kind::Text, |(_, kind)| *kind), Box::new(Cursor::new(start).chain(bytes))))
}

#[cfg(feature = "compression")]
fn decompress(kind: Kind, bytes: Stream) -> Result<Stream, Error> {
    /// Says what failed, since a decoder's own message may not.
    struct Unpacking<R>(R);

    impl<R: Read> Read for Unpacking<R> {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            let explain = |e: io::Error| {
                io::Error::new(e.kind(), format!("the compressed file cannot be unpacked: {e}"))
            };
            self.0.read(buffer).map_err(explain)
        }
    }

    Ok(match kind {
        Kind::Gzip => Box::new(Unpacking(flate2::read::MultiGzDecoder::new(bytes))),
        _ => Box::new(Unpacking(zstd::Decoder::new(bytes)?)),
    })
}

#[cfg(not(feature = "compression"))]
fn decompress(_: Kind, _: Stream) -> Result<Stream, Error> {
    Err(not_built_in("a compressed file", "compression"))
}

/// `file` holds the same bytes, if they can be read out of order.
#[cfg_attr(
    not(all(feature = "parquet", feature = "spreadsheets")),
    expect(unused_variables, reason = "some serve only optional kinds")
)]
fn content<'a>(
    kind: Kind,
    bytes: Stream<'a>,
    file: Option<File>,
    format: &Format,
    expected: &Expected,
) -> Result<Content<'a>, Error> {
    let is_workbook = kind == Kind::Workbook;
    ensure!(
        is_workbook || format.sheet.is_none(),
        Options,
        "`sheet` is given, but this is no workbook"
    );
    match kind {
        Kind::Text => Ok(Content::Text(Box::new(format.decode(bytes)))),
        #[cfg(feature = "parquet")]
        Kind::Parquet => parquet::open(bytes, file).map(Content::Typed),
        #[cfg(not(feature = "parquet"))]
        Kind::Parquet => Err(not_built_in("a Parquet file", "parquet")),
        #[cfg(feature = "spreadsheets")]
        Kind::Workbook => workbook::sheet_as_csv(bytes, format, expected)
            .map(|(csv, mark)| Content::Sheet(csv, mark)),
        #[cfg(not(feature = "spreadsheets"))]
        Kind::Workbook => Err(not_built_in("a workbook or a zip archive", "spreadsheets")),
        Kind::Gzip | Kind::Zstandard => Err(error!(Data, "this is compressed twice; unpack it")),
        Kind::Other(what) => Err(error!(Data, "this is {what}; save the table as CSV or Parquet")),
    }
}

#[cfg(not(all(feature = "compression", feature = "parquet", feature = "spreadsheets")))]
fn not_built_in(what: &str, feature: &str) -> Error {
    error!(Unsupported, "this is {what}, which is read only with the Cargo feature \"{feature}\"")
}

/// Reports how many bytes have passed.
struct Counted<'a> {
    bytes: Stream<'a>,
    done: u64,
    report: Progress<'a>,
}

impl Read for Counted<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.bytes.read(buffer)?;
        self.done += read as u64;
        (self.report)(self.done);
        Ok(read)
    }
}
