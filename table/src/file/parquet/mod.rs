//! Parquet files as tables, decoded a few thousand rows at a time.

mod decode;
mod folder;
mod schema;
mod times;

use std::fs::File;
use std::io::Read;
use std::sync::Arc;

use foldhash::HashMap;
use parquet::column::reader::{ColumnReader, get_column_reader};
use parquet::errors::ParquetError;
use parquet::file::metadata::{ColumnChunkMetaData, ParquetMetaData, ParquetMetaDataReader};
use parquet::file::reader::ChunkReader;
use parquet::file::serialized_reader::SerializedPageReader;

use super::guard::guarded;
use super::typed::{Cells, Typed};
use crate::{Error, ErrorKind};
pub(super) use folder::open_folder;

/// About how many cells are decoded at once.
const BLOCK_CELLS: usize = 1 << 16;

/// The table in `file` or, if there is none, in `stream`, which must then fit in memory.
pub(super) fn open(mut stream: impl Read, file: Option<File>) -> Result<Typed<'static>, Error> {
    if let Some(file) = file {
        return open_bytes(file);
    }
    let mut bytes = Vec::new();
    stream.read_to_end(&mut bytes)?;
    open_bytes(bytes::Bytes::from(bytes))
}

fn open_bytes(bytes: impl ChunkReader + 'static) -> Result<Typed<'static>, Error> {
    guarded(|| {
        let metadata = ParquetMetaDataReader::new().parse_and_finish(&bytes).map_err(damage)?;
        let (columns, leaves) = schema::columns(metadata.file_metadata()).into_iter().unzip();
        let zones = schema::saved(metadata.file_metadata(), "ARROW:schema").and_then(times::zones);
        let mut blocks = Blocks {
            bytes: Arc::new(bytes),
            metadata,
            zones: zones.unwrap_or_default(),
            leaves,
            next_group: 0,
            readers: Vec::new(),
        };
        let next = move || guarded(|| blocks.next().map_err(damage)).transpose();
        Ok(Typed { columns, blocks: Box::new(std::iter::from_fn(next)) })
    })
}

fn damage(error: ParquetError) -> Error {
    Error::caused_by(ErrorKind::Data, error)
}

struct Blocks<R> {
    bytes: Arc<R>,
    metadata: ParquetMetaData,
    /// By the name of each column that has one.
    zones: HashMap<String, String>,
    /// For each of the table's columns that can be read: its position among the schema's leaves.
    leaves: Vec<Option<usize>>,
    next_group: usize,
    /// One for each of `leaves` that is there, in the current row group.
    readers: Vec<(usize, ColumnReader)>,
}

impl<R: ChunkReader + 'static> Blocks<R> {
    fn next(&mut self) -> Result<Option<Vec<Cells>>, ParquetError> {
        let most = (BLOCK_CELLS / self.leaves.len().max(1)).max(64);
        loop {
            let schema = self.metadata.file_metadata().schema_descr().columns();
            let read = self
                .readers
                .iter_mut()
                .map(|(leaf, reader)| decode::cells(reader, &schema[*leaf], &self.zones, most));
            let read = read.collect::<Result<Vec<_>, _>>()?;
            if let Some(rows @ 1..) = read.iter().map(Cells::len).max() {
                let mut read = read.into_iter();
                let cells = |leaf: &Option<usize>| {
                    leaf.and_then(|_| read.next())
                        .unwrap_or_else(|| Cells::Numbers(vec![f64::NAN; rows]))
                };
                return Ok(Some(self.leaves.iter().map(cells).collect()));
            }
            let Some(group) = self.metadata.row_groups().get(self.next_group) else {
                return Ok(None);
            };
            let rows = usize::try_from(group.num_rows())?;
            let readers = self
                .leaves
                .iter()
                .flatten()
                .map(|&leaf| Ok((leaf, self.reader(group.column(leaf), rows)?)));
            self.readers = readers.collect::<Result<_, ParquetError>>()?;
            self.next_group += 1;
        }
    }

    fn reader(
        &self,
        chunk: &ColumnChunkMetaData,
        rows: usize,
    ) -> Result<ColumnReader, ParquetError> {
        // Some writers give 0, where the file's signature stands, for a dictionary that they do
        // not locate. The chunk then starts at its first data page's offset.
        let dictionary = chunk.dictionary_page_offset().filter(|&offset| offset > 0);
        let chunk = chunk.clone().into_builder().set_dictionary_page_offset(dictionary).build()?;
        let pages = SerializedPageReader::new(Arc::clone(&self.bytes), &chunk, rows, None)?;
        Ok(get_column_reader(chunk.column_descr_ptr(), Box::new(pages)))
    }
}
