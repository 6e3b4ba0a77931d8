//! The values of one Parquet column as cells.

use foldhash::HashMap;
use parquet::basic::ConvertedType;
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::{ByteArray, DataType};
use parquet::errors::{ParquetError, Result};
use parquet::schema::types::ColumnDescriptor;

use super::times::{Count, seconds_of_int96};
use crate::MISSING_CODE;
use crate::file::typed::Cells;

/// The column's next `rows` cells, or as many as its row group has left.
pub(super) fn cells(
    reader: &mut ColumnReader,
    column: &ColumnDescriptor,
    zones: &HashMap<String, String>,
    rows: usize,
) -> Result<Cells> {
    if let Some(count) = Count::of(column) {
        let seconds = match reader {
            ColumnReader::Int32ColumnReader(reader) => {
                values(reader, rows, f64::NAN, |n| count.seconds(n.into()))
            }
            ColumnReader::Int64ColumnReader(reader) => {
                values(reader, rows, f64::NAN, |n| count.seconds(n))
            }
            ColumnReader::Int96ColumnReader(reader) => {
                values(reader, rows, f64::NAN, seconds_of_int96)
            }
            _ => Err(wrong_type()),
        };
        return Ok(count.cells(seconds?, zones.get(column.name())));
    }
    let is_unsigned =
        matches!(column.converted_type(), ConvertedType::UINT_32 | ConvertedType::UINT_64);
    let is_decimal = column.converted_type() == ConvertedType::DECIMAL;
    let scale = if is_decimal { column.type_scale() } else { 0 };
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
        ColumnReader::FixedLenByteArrayColumnReader(reader) if is_decimal => {
            integers(&values(reader, rows, None, |bytes| Some(big_endian(bytes.data())))?, scale)
        }
        ColumnReader::FixedLenByteArrayColumnReader(reader) => {
            Cells::Numbers(values(reader, rows, f64::NAN, |bytes| half_precision(bytes.data()))?)
        }
        ColumnReader::ByteArrayColumnReader(reader) if is_decimal => {
            integers(&values(reader, rows, None, |bytes| Some(big_endian(bytes.data())))?, scale)
        }
        ColumnReader::ByteArrayColumnReader(reader) => {
            strings(&values(reader, rows, None, Some)?, column.name())?
        }
        ColumnReader::BoolColumnReader(reader) => Cells::Coded {
            codes: values(reader, rows, MISSING_CODE, u32::from)?,
            texts: vec![false.to_string(), true.to_string()],
        },
        ColumnReader::Int96ColumnReader(_) => return Err(wrong_type()),
    })
}

fn wrong_type() -> ParquetError {
    ParquetError::General("a column does not have its stated type".into())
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

fn strings(values: &[Option<ByteArray>], column: &str) -> Result<Cells> {
    let (mut known, mut distinct) = (HashMap::default(), Vec::new());
    let mut code = |bytes| {
        *known.entry(bytes).or_insert_with(|| {
            distinct.push(bytes);
            distinct.len() as u32 - 1
        })
    };
    let codes = values
        .iter()
        .map(|value| value.as_ref().map_or(MISSING_CODE, |v| code(v.data())))
        .collect();
    let texts = distinct.into_iter().map(|bytes| String::from_utf8(bytes.to_vec()));
    let not_text = |_| ParquetError::General(format!("the text of {column:?} is not UTF-8"));
    Ok(Cells::Coded { codes, texts: texts.collect::<Result<_, _>>().map_err(not_text)? })
}

/// Integers, or decimals with `scale` digits after the point.
fn integers(integers: &[Option<i128>], scale: i32) -> Cells {
    let fits_a_float = integers.iter().flatten().all(|n| n.unsigned_abs() < 1 << 53);
    let numbers = |number: &dyn Fn(i128) -> f64| {
        Cells::Numbers(integers.iter().map(|n| n.map_or(f64::NAN, number)).collect())
    };
    match scale {
        // Both numbers are exact, so their quotient is the float nearest to the decimal.
        0..=22 if fits_a_float => {
            let unit = 10_u128.pow(scale.unsigned_abs()) as f64;
            numbers(&|n| n as i64 as f64 / unit)
        }
        // As text, long ids stay distinct.
        0 => {
            let code = |(n, code): (&Option<i128>, u32)| n.map_or(MISSING_CODE, |_| code);
            let texts = integers.iter().map(|n| n.unwrap_or(0).to_string()).collect();
            Cells::Coded { codes: integers.iter().zip(0..).map(code).collect(), texts }
        }
        _ => numbers(&|n| format!("{n}e{}", -i64::from(scale)).parse().unwrap_or(f64::NAN)),
    }
}

fn half_precision(bytes: &[u8]) -> f64 {
    bytes.try_into().map_or(f64::NAN, |bytes| half::f16::from_le_bytes(bytes).to_f64())
}

fn big_endian(bytes: &[u8]) -> i128 {
    let sign = bytes.first().map_or(0, |&byte| i128::from(byte.cast_signed() >> 7));
    bytes.iter().fold(sign, |n, &byte| n << 8 | i128::from(byte))
}
