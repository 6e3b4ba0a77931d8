//! Which columns a Parquet file has, and what each can be used for.

use parquet::basic::{ConvertedType, LogicalType, Type};
use parquet::file::metadata::FileMetaData;
use parquet::schema::types::ColumnDescriptor;
use serde_json::Value;

use super::times::Count;
use crate::file::typed::Usage;

/// Each column's name and usage and, if it can be read, its position among the schema's leaves.
pub(super) fn columns(file: &FileMetaData) -> Vec<((String, Usage), Option<usize>)> {
    let (schema, index) = (file.schema_descr(), pandas_index(file));
    // The leaves of one nested column stand together.
    let mut leaves = Vec::from_iter(0..schema.num_columns());
    leaves.dedup_by_key(|&mut leaf| schema.get_column_root_idx(leaf));
    let column = |leaf| {
        let name = schema.get_column_root(leaf).name().to_owned();
        // A time series has its dates as its index.
        let is_index =
            index.iter().any(|level| *level == *name) && Count::of(&schema.column(leaf)).is_none();
        match unreadable(&schema.column(leaf)) {
            Some(holds) => ((name, Usage::Unreadable(holds)), None),
            None if is_index => ((name, Usage::Index), Some(leaf)),
            None => ((name, Usage::Any), Some(leaf)),
        }
    };
    leaves.into_iter().map(column).collect()
}

/// What a writer saved under this key.
pub(super) fn saved<'f>(file: &'f FileMetaData, key: &str) -> Option<&'f str> {
    file.key_value_metadata()?.iter().find(|entry| entry.key == key)?.value.as_deref()
}

/// The columns in which pandas or Dask saved a data frame's index.
fn pandas_index(file: &FileMetaData) -> Vec<Value> {
    let pandas: Value =
        saved(file, "pandas").and_then(|text| text.parse().ok()).unwrap_or_default();
    pandas["index_columns"].as_array().cloned().unwrap_or_default()
}

/// What a column holds, if that is neither numbers, dates, text nor truth values.
fn unreadable(column: &ColumnDescriptor) -> Option<&'static str> {
    if column.max_rep_level() > 0 || column.path().parts().len() > 1 {
        return Some("nested values");
    }
    match (column.physical_type(), column.logical_type_ref(), column.converted_type()) {
        (_, _, ConvertedType::DECIMAL) => (column.type_precision() > 38).then_some("long decimals"),
        (_, Some(LogicalType::Float16), _) => None,
        (Type::FIXED_LEN_BYTE_ARRAY, ..) | (Type::BYTE_ARRAY, None, ConvertedType::NONE) => {
            Some("binary values")
        }
        _ => None,
    }
}
