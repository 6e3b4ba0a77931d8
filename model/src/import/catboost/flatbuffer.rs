//! FlatBuffers tables, read by field number.
//!
//! `planus` finds each field and checks its bounds. Its generated readers would be thousands of
//! lines, for the few dozen fields that a model needs.

use planus::errors::ErrorKind;
use planus::table_reader::Table;
use planus::{SliceWithStartOffset, TableRead, Vector, VectorRead};

use super::saved::Allowance;
use crate::{Error, error};

/// A field's position in its table's schema, and its name there.
pub(super) type Field = (usize, &'static str);

#[derive(Clone, Copy)]
pub(super) struct Record<'a> {
    table: Table<'a>,
    /// Any number of fields may point at one list, so whatever is read is paid for.
    allowance: &'a Allowance,
}

/// Where a field is.
struct Place<'a>(SliceWithStartOffset<'a>, usize);

impl<'a> TableRead<'a> for Place<'a> {
    fn from_buffer(buffer: SliceWithStartOffset<'a>, offset: usize) -> Result<Self, ErrorKind> {
        Ok(Self(buffer, offset))
    }
}

fn damaged(name: &str, cause: ErrorKind) -> Error {
    error!(Model, "{name} is damaged: {}", cause.to_string().to_lowercase())
}

impl<'a> Record<'a> {
    pub(super) fn root(buffer: &'a [u8], allowance: &'a Allowance) -> Result<Self, Error> {
        let place = Place(SliceWithStartOffset { buffer, offset_from_start: 0 }, 0);
        Self::at(place, "the root table", allowance)
    }

    fn at(place: Place<'a>, name: &str, allowance: &'a Allowance) -> Result<Self, Error> {
        // What is made from a record takes the room of about this many numbers.
        allowance.spend(16)?;
        let table = Table::from_buffer(place.0, place.1).map_err(|cause| damaged(name, cause))?;
        Ok(Self { table, allowance })
    }

    fn get<T: TableRead<'a>>(self, (position, name): Field) -> Result<Option<T>, Error> {
        self.table.access(position, "", name).map_err(|error| damaged(name, error.error_kind))
    }

    /// A scalar. One that equals its default is not saved.
    pub(super) fn scalar<T: TableRead<'a>>(self, field: Field, default: T) -> Result<T, Error> {
        Ok(self.get(field)?.unwrap_or(default))
    }

    /// A string, or a list of bytes.
    pub(super) fn bytes(self, field: Field) -> Result<&'a [u8], Error> {
        let bytes: &[u8] = self.get(field)?.unwrap_or_default();
        self.allowance.spend(bytes.len())?;
        Ok(bytes)
    }

    /// A list of scalars, or of structs that are read as one integer each.
    pub(super) fn list<T: VectorRead<'a>>(self, field: Field) -> Result<Vec<T>, Error> {
        let list: Vector<'a, T> = self.get(field)?.unwrap_or(Vector::new_empty());
        self.allowance.spend(list.len())?;
        Ok(list.iter().collect())
    }

    pub(super) fn record(self, field: Field) -> Result<Self, Error> {
        let place = self.get(field)?.ok_or_else(|| error!(Model, "{} is missing", field.1))?;
        Self::at(place, field.1, self.allowance)
    }

    /// Reads each table of a list, and names the one that fails.
    pub(super) fn each<T>(
        self,
        field: Field,
        mut read: impl FnMut(Self) -> Result<T, Error>,
    ) -> Result<Vec<T>, Error> {
        let (Some(offsets), Some(distance), Some(Place(buffer, at))) =
            (self.get::<Vector<'a, u32>>(field)?, self.get::<u32>(field)?, self.get(field)?)
        else {
            return Ok(Vec::new());
        };
        // The list starts with its length, and each entry is the distance to a table.
        let first = at + distance as usize + 4;
        crate::document::each(field.1, 0..offsets.len(), |index| {
            read(Self::at(Place(buffer, first + 4 * index), "its table", self.allowance)?)
        })
    }
}
