//! Delimited text, such as CSV.

pub(crate) mod chunks;
pub(crate) mod header;
pub(crate) mod layout;
pub(crate) mod records;
