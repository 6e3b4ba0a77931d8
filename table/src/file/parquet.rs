//! Parquet files as tables, decoded a few thousand rows at a time.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use parquet::basic::{ConvertedType, LogicalType, Type};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::DataType;
use parquet::errors::{ParquetError, Result};
use parquet::file::reader::{ChunkReader, FileReader, SerializedFileReader};
use parquet::schema::types::ColumnDescriptor;

use crate::Cells;
use crate::table::Typed;

/// How every Parquet file starts.
pub(crate) const MAGIC: &[u8] = b"PAR1";

/// About how many cells are decoded at once.
const BLOCK_CELLS: usize = 1 << 16;

/// The table in a Parquet file, without the columns that cannot be features.
pub(crate) fn open(bytes: impl ChunkReader + 'static) -> Result<Typed<'static>> {
    let file = guarded(|| SerializedFileReader::new(bytes))?;
    let (mut columns, mut names, mut notes) = (Vec::new(), Vec::new(), Vec::new());
    for (at, column) in file.metadata().file_metadata().schema_descr().columns().iter().enumerate()
    {
        match unusable(column) {
            Some(holds) => {
                notes.push(format!("left out {}: {holds}", column.path().string()));
            }
            None => {
                columns.push(at);
                names.push(column.name().to_owned());
            }
        }
    }
    let mut blocks = Blocks { file, columns, next_group: 0, readers: Vec::new() };
    let next = move || guarded(|| blocks.next()).map_err(|e| e.to_string()).transpose();
    Ok(Typed { names, blocks: Box::new(std::iter::from_fn(next)), notes })
}

/// Runs the parquet crate, which panics on some damaged files, and makes that a plain error.
fn guarded<T>(decode: impl FnOnce() -> Result<T>) -> Result<T> {
    thread_local!(static IS_DECODING: Cell<bool> = const { Cell::new(false) });
    static HUSH: Once = Once::new();
    HUSH.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if !IS_DECODING.get() {
                report(panic);
            }
        }));
    });
    IS_DECODING.set(true);
    let result = panic::catch_unwind(AssertUnwindSafe(decode));
    IS_DECODING.set(false);
    result.unwrap_or_else(|_| Err(ParquetError::General("the file is damaged".into())))
}

/// What a column holds, if that is neither numbers, text nor truth values.
fn unusable(column: &ColumnDescriptor) -> Option<&'static str> {
    if column.max_rep_level() > 0 || column.path().parts().len() > 1 {
        return Some("nested values");
    }
    match (column.physical_type(), column.logical_type_ref(), column.converted_type()) {
        (Type::INT96, ..)
        | (_, Some(LogicalType::Time(_) | LogicalType::Timestamp(_)), _)
        | (_, _, ConvertedType::DATE | ConvertedType::TIMESTAMP_MILLIS)
        | (_, _, ConvertedType::TIMESTAMP_MICROS) => Some("dates or times"),
        (_, _, ConvertedType::DECIMAL) => (column.type_precision() > 38).then_some("long decimals"),
        (Type::FIXED_LEN_BYTE_ARRAY, ..) => Some("binary values or half-precision floats"),
        (Type::BYTE_ARRAY, None, ConvertedType::NONE) => Some("binary values"),
        _ => None,
    }
}

struct Blocks<R: ChunkReader> {
    file: SerializedFileReader<R>,
    columns: Vec<usize>,
    next_group: usize,
    /// One for each of `columns`, in the current row group.
    readers: Vec<ColumnReader>,
}

impl<R: ChunkReader + 'static> Blocks<R> {
    fn next(&mut self) -> Result<Option<Vec<Cells>>> {
        let rows = (BLOCK_CELLS / self.columns.len().max(1)).max(64);
        loop {
            let schema = self.file.metadata().file_metadata().schema_descr();
            let readers = self.readers.iter_mut().zip(&self.columns);
            let block = readers.map(|(reader, &at)| read(reader, &schema.columns()[at], rows));
            let block = block.collect::<Result<Vec<_>>>()?;
            if block.iter().any(|cells| !cells.is_empty()) {
                return Ok(Some(block));
            }
            if self.next_group == self.file.num_row_groups() {
                return Ok(None);
            }
            let group = self.file.get_row_group(self.next_group)?;
            let readers = self.columns.iter().map(|&at| group.get_column_reader(at));
            self.readers = readers.collect::<Result<_>>()?;
            self.next_group += 1;
        }
    }
}

fn read(reader: &mut ColumnReader, column: &ColumnDescriptor, rows: usize) -> Result<Cells> {
    let is_unsigned =
        matches!(column.converted_type(), ConvertedType::UINT_32 | ConvertedType::UINT_64);
    let scale = (column.converted_type() == ConvertedType::DECIMAL).then(|| column.type_scale());
    let texts = |texts: Vec<Option<String>>| {
        Cells::Texts(texts.into_iter().map(Option::unwrap_or_default).collect())
    };
    Ok(match reader {
        ColumnReader::DoubleColumnReader(reader) => {
            Cells::Numbers(values(reader, rows, f64::NAN, |x| x)?)
        }
        ColumnReader::FloatColumnReader(reader) => {
            Cells::Numbers(values(reader, rows, f64::NAN, f64::from)?)
        }
        ColumnReader::Int32ColumnReader(reader) => {
            let widen = |n: i32| if is_unsigned { n.cast_unsigned().into() } else { n.into() };
            integers(&values(reader, rows, None, |n| Some(widen(n)))?, scale)
        }
        ColumnReader::Int64ColumnReader(reader) => {
            let widen = |n: i64| if is_unsigned { n.cast_unsigned().into() } else { n.into() };
            integers(&values(reader, rows, None, |n| Some(widen(n)))?, scale)
        }
        ColumnReader::FixedLenByteArrayColumnReader(reader) => {
            integers(&values(reader, rows, None, |bytes| Some(big_endian(bytes.data())))?, scale)
        }
        ColumnReader::ByteArrayColumnReader(reader) if scale.is_some() => {
            integers(&values(reader, rows, None, |bytes| Some(big_endian(bytes.data())))?, scale)
        }
        ColumnReader::ByteArrayColumnReader(reader) => {
            texts(values(reader, rows, None, |bytes| {
                Some(String::from_utf8_lossy(bytes.data()).into_owned())
            })?)
        }
        ColumnReader::BoolColumnReader(reader) => {
            texts(values(reader, rows, None, |truth| Some(truth.to_string()))?)
        }
        ColumnReader::Int96ColumnReader(_) => {
            return Err(ParquetError::General("a column does not have its stated type".into()));
        }
    })
}

/// The next `rows` values of a column, with `null` in each gap.
fn values<T: DataType, V: Clone>(
    reader: &mut ColumnReaderImpl<T>,
    rows: usize,
    null: V,
    convert: impl Fn(T::T) -> V,
) -> Result<Vec<V>> {
    let (mut levels, mut present) = (Vec::new(), Vec::new());
    reader.read_records(rows, Some(&mut levels), None, &mut present)?;
    let mut present = present.into_iter().map(convert);
    if levels.len() <= present.len() {
        return Ok(present.collect());
    }
    let value = |level| if level > 0 { present.next() } else { None };
    Ok(levels.into_iter().map(value).map(|value| value.unwrap_or_else(|| null.clone())).collect())
}

/// Integers, or decimals with `scale` digits after the point. Those that a float may not hold
/// exactly go by way of text, so that they are read as they would be from a CSV file.
fn integers(integers: &[Option<i128>], scale: Option<i32>) -> Cells {
    if scale.is_none() && integers.iter().flatten().all(|n| n.unsigned_abs() < 1 << 53) {
        let number = |n: &Option<i128>| n.map_or(f64::NAN, |n| n as i64 as f64);
        return Cells::Numbers(integers.iter().map(number).collect());
    }
    let text = |n: i128| scale.map_or_else(|| n.to_string(), |scale| format!("{n}e-{scale}"));
    Cells::Texts(integers.iter().map(|n| n.map(text).unwrap_or_default()).collect())
}

fn big_endian(bytes: &[u8]) -> i128 {
    let sign = bytes.first().map_or(0, |&byte| i128::from(byte.cast_signed() >> 7));
    bytes.iter().fold(sign, |n, &byte| n << 8 | i128::from(byte))
}
