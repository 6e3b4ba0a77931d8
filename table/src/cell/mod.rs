//! What one cell says: a number, a gap, a category or a date.

pub(crate) mod category;
pub(crate) mod date;
pub(crate) mod notation;

use treeforge_model::prose::excerpt;
use treeforge_model::{ensure, error};

use crate::{Error, MAX_CELL_BYTES};

/// The text of a cell that names a column or a category.
pub(crate) fn text_of(cell: &[u8]) -> Result<&str, Error> {
    ensure!(
        cell.len() <= MAX_CELL_BYTES,
        Limit,
        "a cell is over {} MiB long",
        MAX_CELL_BYTES >> 20
    );
    str::from_utf8(cell).map_err(|_| {
        let text = excerpt(&String::from_utf8_lossy(cell));
        error!(
            Data,
            "{text} is not UTF-8; name the file's encoding, as in `encoding = windows-1252`"
        )
    })
}

/// The truth value that a cell spells, in any letter case.
pub(crate) fn boolean(cell: &[u8]) -> Option<bool> {
    let is_true = cell.eq_ignore_ascii_case(b"true");
    (is_true || cell.eq_ignore_ascii_case(b"false")).then_some(is_true)
}
