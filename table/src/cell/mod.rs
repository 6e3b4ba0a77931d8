//! What one cell says: a number, a gap or a text.

pub(crate) mod notation;
pub(crate) mod spelling;
