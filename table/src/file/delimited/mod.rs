//! Delimited text, such as CSV: how it is laid out, and where its rows and cells end.

pub(crate) mod chunks;
mod detect;
pub(crate) mod head;
mod header;
pub(crate) mod layout;
pub(crate) mod records;

use treeforge_model::text::{Found, Names};

/// How cells are told apart.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Dialect {
    pub(crate) delimiter: u8,
    pub(crate) quote: u8,
    /// Whether any run of spaces and tabs is one delimiter, and none starts or ends a line.
    pub(crate) is_aligned: bool,
}

impl Dialect {
    fn ends_cell(self, byte: u8) -> bool {
        byte == self.delimiter || byte == b'\n' || self.is_aligned && byte == b'\t'
    }

    /// The position of the quote that closes the one at `open`. A doubled quote is text.
    fn closing_quote(self, text: &[u8], open: usize) -> Option<usize> {
        let mut at = open + 1;
        loop {
            let quote = at + memchr::memchr(self.quote, &text[at..])?;
            if text.get(quote + 1) != Some(&self.quote) {
                return Some(quote);
            }
            at = quote + 2;
        }
    }
}

/// What the caller expects of a table, which settles some doubts about its layout.
pub(crate) struct Expected {
    /// Names that its header should hold, by which that is told from a title.
    pub(crate) names: Names,
    /// Whether the table is more likely to have no header.
    pub(crate) is_headerless: bool,
    /// Whether one column would do, so that a space may be only part of a text.
    pub(crate) may_be_one_column: bool,
    /// Whether single quotes are known to be part of some names.
    pub(crate) has_quoted_names: bool,
}

impl Expected {
    /// A table with these names, of which nothing else is known.
    pub(crate) fn names<'n>(names: impl IntoIterator<Item = &'n str>) -> Self {
        let names = Names::new(names.into_iter().filter(|name| !name.is_empty()));
        Self { names, is_headerless: false, may_be_one_column: false, has_quoted_names: false }
    }

    pub(super) fn is_name(&self, cell: &[u8]) -> bool {
        str::from_utf8(cell).is_ok_and(|cell| self.names.named(cell) != Found::None)
    }
}
