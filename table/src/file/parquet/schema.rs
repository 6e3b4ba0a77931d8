//! Which columns a Parquet file has, and what each can be used for.

use parquet::basic::{ConvertedType, LogicalType, Type};
use parquet::file::metadata::FileMetaData;
use parquet::schema::types::ColumnDescriptor;
use serde_json::Value;

use crate::file::typed::Usage;

/// Each column's name and usage and, if it can be read, its position among the schema's leaves.
pub(super) fn columns(file: &FileMetaData) -> Vec<((String, Usage), Option<usize>)> {
    let (schema, index) = (file.schema_descr(), pandas_index(file));
    // The leaves of one nested column stand together.
    let mut leaves = Vec::from_iter(0..schema.num_columns());
    leaves.dedup_by_key(|&mut leaf| schema.get_column_root_idx(leaf));
    let column = |leaf| {
        let name = schema.get_column_root(leaf).name().to_owned();
        match unreadable(&schema.column(leaf)) {
            Some(holds) => ((name, Usage::Unreadable(holds)), None),
            None if index.iter().any(|level| *level == *name) => ((name, Usage::Index), Some(leaf)),
            None => ((name, Usage::Any), Some(leaf)),
        }
    };
    leaves.into_iter().map(column).collect()
}

/// The columns in which pandas or Dask saved a data frame's index.
fn pandas_index(file: &FileMetaData) -> Vec<Value> {
    let mut entries = file.key_value_metadata().into_iter().flatten();
    let text = entries.find(|entry| entry.key == "pandas").and_then(|entry| entry.value.as_ref());
    let pandas: Value = text.and_then(|text| text.parse().ok()).unwrap_or_default();
    pandas["index_columns"].as_array().cloned().unwrap_or_default()
}

/// What a column holds, if that is neither numbers, text nor truth values.
fn unreadable(column: &ColumnDescriptor) -> Option<&'static str> {
    if column.max_rep_level() > 0 || column.path().parts().len() > 1 {
        return Some("nested values");
    }
    match (column.physical_type(), column.logical_type_ref(), column.converted_type()) {
        (Type::INT96, ..)
        | (_, Some(LogicalType::Time(_) | LogicalType::Timestamp(_)), _)
        | (_, _, ConvertedType::DATE | ConvertedType::TIME_MILLIS | ConvertedType::TIME_MICROS)
        | (_, _, ConvertedType::TIMESTAMP_MILLIS | ConvertedType::TIMESTAMP_MICROS) => {
            Some("dates or times")
        }
        (_, _, ConvertedType::DECIMAL) => (column.type_precision() > 38).then_some("long decimals"),
        (_, Some(LogicalType::Float16), _) => None,
        (Type::FIXED_LEN_BYTE_ARRAY, ..) | (Type::BYTE_ARRAY, None, ConvertedType::NONE) => {
            Some("binary values")
        }
        _ => None,
    }
}
