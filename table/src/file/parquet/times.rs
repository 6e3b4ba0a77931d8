//! Parquet's dates, times and timestamps.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use foldhash::HashMap;
use parquet::basic::{ConvertedType, LogicalType, TimeUnit, Type};
use parquet::data_type::Int96;
use parquet::schema::types::ColumnDescriptor;
use planus::errors::ErrorKind;
use planus::table_reader::Table;
use planus::{SliceWithStartOffset, TableRead, Vector};
use treeforge_model::date::DAY;

use crate::file::typed::Cells;

const MICROSECONDS: i64 = 1_000_000;
const NANOSECONDS: i64 = 1_000_000_000;
const JULIAN_DAY_OF_1970: i64 = 2_440_588;

/// What the integers of a column count.
#[derive(Clone, Copy)]
pub(super) enum Count {
    Days,
    /// This many to the second, since midnight.
    Time(i64),
    /// This many to the second, since 1970.
    Timestamp {
        per_second: i64,
        is_in_utc: bool,
    },
}

impl Count {
    /// `None` for a column that holds no dates or times.
    pub(super) fn of(column: &ColumnDescriptor) -> Option<Self> {
        let per_second = |unit: &TimeUnit| match unit {
            TimeUnit::MILLIS => 1000,
            TimeUnit::MICROS => MICROSECONDS,
            TimeUnit::NANOS => NANOSECONDS,
        };
        let timestamp = |per_second, is_in_utc| Self::Timestamp { per_second, is_in_utc };
        Some(match (column.physical_type(), column.logical_type_ref(), column.converted_type()) {
            (Type::INT96, ..) => timestamp(1, false),
            (_, Some(LogicalType::Time(time)), _) => Self::Time(per_second(&time.unit)),
            (_, Some(LogicalType::Timestamp(time)), _) => {
                timestamp(per_second(&time.unit), time.is_adjusted_to_u_t_c)
            }
            (_, _, ConvertedType::DATE) => Self::Days,
            (_, _, ConvertedType::TIME_MILLIS) => Self::Time(1000),
            (_, _, ConvertedType::TIME_MICROS) => Self::Time(MICROSECONDS),
            (_, _, ConvertedType::TIMESTAMP_MILLIS) => timestamp(1000, true),
            (_, _, ConvertedType::TIMESTAMP_MICROS) => timestamp(MICROSECONDS, true),
            _ => return None,
        })
    }

    pub(super) fn seconds(self, count: i64) -> f64 {
        match self {
            Self::Days => count as f64 * DAY as f64,
            Self::Time(per_second) | Self::Timestamp { per_second, .. } => with_fraction(
                count.div_euclid(per_second),
                count.rem_euclid(per_second),
                per_second,
            ),
        }
    }

    /// `zone` is the one that the file names for the column, if any.
    pub(super) fn cells(self, seconds: Vec<f64>, zone: Option<&String>) -> Cells {
        let is_in_utc = matches!(self, Self::Timestamp { is_in_utc: true, .. });
        let zone = zone.cloned().or_else(|| is_in_utc.then(|| "UTC".to_owned()));
        match self {
            Self::Time(_) => Cells::Times(seconds),
            _ => Cells::Dates { seconds, zone },
        }
    }
}

/// The old form of timestamp: the nanoseconds of the day, and then its Julian number.
pub(super) fn seconds_of_int96(timestamp: Int96) -> f64 {
    let [low, high, day] = [0, 1, 2].map(|word| i64::from(timestamp.data()[word]));
    let nanoseconds = high << 32 | low;
    let whole = (day - JULIAN_DAY_OF_1970) * DAY + nanoseconds.div_euclid(NANOSECONDS);
    with_fraction(whole, nanoseconds.rem_euclid(NANOSECONDS), NANOSECONDS)
}

/// The sum never rounds up to the next second, which could be in the next day.
fn with_fraction(whole: i64, rest: i64, per_second: i64) -> f64 {
    (whole as f64 + rest as f64 / per_second as f64).min((whole as f64 + 1.0).next_down())
}

/// The zone of each column that has one. Parquet itself knows only UTC, so Arrow's writers save
/// their own schema beside it, as a FlatBuffer in Base64.
pub(super) fn zones(arrow_schema: &str) -> Option<HashMap<String, String>> {
    const TIMESTAMP: u8 = 10;
    let bytes = BASE64_STANDARD.decode(arrow_schema).ok()?;
    // The message follows its length and, since Arrow 0.15, a mark before that.
    let buffer = bytes.strip_prefix(&[0xff; 4]).unwrap_or(&bytes).get(4..)?;
    let message = Position(SliceWithStartOffset { buffer, offset_from_start: 0 }, 0).table()?;
    let schema = get::<Position>(message, 2)?.table()?;
    // A list starts with its length, and each entry is the distance to a table.
    let (Position(buffer, at), distance) = (get(schema, 1)?, get::<u32>(schema, 1)?);
    let zone = |index: usize| {
        let field = Position(buffer, at + distance as usize + 4 + 4 * index).table()?;
        let ty = get::<Position>(field, 3).filter(|_| get(field, 2) == Some(TIMESTAMP))?;
        let (name, zone): (&str, &str) = (get(field, 0)?, get(ty.table()?, 1)?);
        // Many fields could point at one long name.
        (!zone.is_empty() && name.len() + zone.len() < 1 << 12).then(|| (name.into(), zone.into()))
    };
    Some((0..get::<Vector<u32>>(schema, 1)?.len()).filter_map(zone).collect())
}

/// The field of a FlatBuffers table that has this position in its schema.
fn get<'a, T: TableRead<'a>>(table: Table<'a>, field: usize) -> Option<T> {
    table.access(field, "", "").ok().flatten()
}

/// Where a field is.
struct Position<'a>(SliceWithStartOffset<'a>, usize);

impl<'a> Position<'a> {
    fn table(self) -> Option<Table<'a>> {
        Table::from_buffer(self.0, self.1).ok()
    }
}

impl<'a> TableRead<'a> for Position<'a> {
    fn from_buffer(buffer: SliceWithStartOffset<'a>, offset: usize) -> Result<Self, ErrorKind> {
        Ok(Self(buffer, offset))
    }
}
