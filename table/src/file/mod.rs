//! The kinds of file that hold a table.

pub(crate) mod delimited;
#[cfg(feature = "parquet")]
pub(crate) mod parquet;
