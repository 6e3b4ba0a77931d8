//! Reading tables as people really save them.
//!
//! A [`Table`] is read once, in blocks and on rayon's threads. [`Table::columns`] works out what
//! each column holds, for training. [`Table::rows`] reads the columns that a model names.
//!
//! ```
//! use treeforge_table::{Format, Selection, Table, Values};
//!
//! let text = "id;size;colour;price\n1;1,5;red;10\n2;2,5;blue;20\n";
//! let table = Table::from_reader("sales", text.as_bytes(), Format::default());
//! let (columns, remarks) = table.columns(&Selection::target("price"))?;
//!
//! assert_eq!(columns.features[0].values, Values::Numbers(vec![1.5, 2.5]));
//! assert_eq!(remarks.left_out[0].name, "id");
//! # Ok::<(), treeforge_table::Error>(())
//! ```
//!
//! Delimited text is always read. Other kinds of file each need a Cargo feature:
//!
//! | Feature | Reads |
//! |---|---|
//! | `compression` | Text that is compressed with gzip or Zstandard |
//! | `parquet` | A Parquet file, or a folder of them |
//! | `spreadsheets` | Excel and OpenDocument workbooks |

#![forbid(unsafe_code)]

mod cell;
mod columns;
mod file;
mod format;
mod provenance;
mod rows;
mod scan;
mod table;
pub mod verify;
pub mod write;

pub use columns::selection::{Selection, Task};
pub use columns::{Columns, LeftOut, Remarks};
pub use file::typed::Cells;
pub use format::{Decimal, Encoding, Format};
pub use provenance::Provenance;
pub use rows::Rows;
pub use rows::binding::Binding;
pub use rows::by_column::ColumnReader;
pub use rows::findings::Findings;
pub use rows::reader::RowReader;
pub use scan::block::Place;
pub use table::Table;
pub use treeforge_model::column::{Column, MISSING_CODE, Values};
pub use treeforge_model::date::DateOrder;
pub use treeforge_model::{Error, ErrorKind};

/// Most rows in a table that is read as [`Columns`].
pub const MAX_ROWS: usize = (1 << 31) - 1;
/// Most columns in a table.
pub const MAX_COLUMNS: usize = 1 << 20;
/// Most bytes in one row of a text file.
pub const MAX_ROW_BYTES: usize = 1 << 26;
/// Most bytes in a column's name or a category's.
pub const MAX_CELL_BYTES: usize = 1 << 20;
