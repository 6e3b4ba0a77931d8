//! Reading tables as people really save them.
//!
//! A [`Table`] is read once, in blocks and on rayon's threads. [`Table::dataset`] works out what
//! each column holds, for training. [`Table::rows`] reads the columns that a model names.
//!
//! ```
//! use treeforge_trainer::table::{Format, Selection, Table};
//!
//! let text = "id;size;colour;price\n1;1,5;red;10\n2;2,5;blue;20\n";
//! let table = Table::from_reader("sales", text.as_bytes(), Format::default());
//! let loaded = table.dataset(&Selection::target("price"))?;
//!
//! assert_eq!(loaded.dataset.row(0), [1.5, 1.0]);
//! assert_eq!(loaded.left_out[0].name, "id");
//! # Ok::<(), treeforge_trainer::Error>(())
//! ```

mod binding;
mod block;
mod chunks;
mod collect;
mod dictionary;
mod findings;
mod format;
mod guess;
mod header;
mod layout;
mod lookup;
mod names;
mod notation;
mod provenance;
mod records;
mod rows;
mod scan;
mod spelling;
#[cfg(test)]
mod tests;
mod training;

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

pub use binding::Binding;
pub use block::Cells;
pub use findings::Findings;
pub use format::{Decimal, Encoding, Format};
pub use rows::{RowReader, Rows};
pub use training::{LeftOut, Loaded, Selection, Task};

use crate::{Dataset, Error};

/// Most columns in a table.
pub const MAX_COLUMNS: usize = 1 << 20;
/// Most bytes in one row of a text file.
pub const MAX_ROW_BYTES: usize = 1 << 26;
/// Most bytes in a column's name or a category's.
pub const MAX_CELL_BYTES: usize = 1 << 20;

/// A table that has not been read yet.
pub struct Table<'a> {
    name: PathBuf,
    format: Format,
    source: Source<'a>,
}

enum Source<'a> {
    Text(Box<dyn Read + Send + 'a>),
    Typed { names: Vec<String>, blocks: TypedBlocks<'a> },
}

type TypedBlocks<'a> = Box<dyn Iterator<Item = Result<Vec<Cells>, String>> + Send + 'a>;

impl<'a> Table<'a> {
    /// The delimited text file at `path`.
    ///
    /// # Errors
    /// If the file cannot be opened.
    pub fn open(path: impl AsRef<Path>, format: Format) -> Result<Self, Error> {
        let file = File::open(&path).map_err(|e| Error::from(e).in_file(&path))?;
        Ok(Self::from_reader(path, file, format))
    }

    /// Delimited text, which errors will call `name`.
    pub fn from_reader(
        name: impl AsRef<Path>,
        text: impl Read + Send + 'a,
        format: Format,
    ) -> Self {
        Self { name: name.as_ref().to_owned(), format, source: Source::Text(Box::new(text)) }
    }

    /// A table that another library decodes, such as a Parquet file. Each block holds the next
    /// few thousand rows, as one [`Cells`] for each of `columns`, or says why it cannot.
    pub fn from_blocks(
        name: impl AsRef<Path>,
        columns: Vec<String>,
        blocks: impl Iterator<Item = Result<Vec<Cells>, String>> + Send + 'a,
        format: Format,
    ) -> Self {
        let source = Source::Typed { names: columns, blocks: Box::new(blocks) };
        Self { name: name.as_ref().to_owned(), format, source }
    }
}

impl Dataset {
    /// Reads a CSV file as `treeforge train FILE --target TARGET` does. For options, and to learn
    /// which columns were left out, use [`Table::dataset`].
    ///
    /// # Errors
    /// If the file cannot be read or is ambiguous. The message names the line and the column.
    pub fn from_csv(path: impl AsRef<Path>, target: &str) -> Result<Self, Error> {
        Ok(Table::open(path, Format::default())?.dataset(&Selection::target(target))?.dataset)
    }
}
