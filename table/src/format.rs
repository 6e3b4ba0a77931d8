//! What a caller can say about how a file is written.

use std::io::Read;
use std::str::FromStr;

use encoding_rs_io::DecodeReaderBytesBuilder;

use treeforge_model::error;

use crate::{DateOrder, Error};

/// How a table is written. What is left as `None` is worked out from its first rows.
#[derive(Debug, Clone, Default)]
pub struct Format {
    /// The byte between cells. A space stands for any number of them where columns are aligned.
    pub delimiter: Option<u8>,
    /// The byte that encloses a cell: `"` or `'`.
    pub quote: Option<u8>,
    /// The mark before a number's fraction.
    pub decimal: Option<Decimal>,
    /// The order of the numbers in a date such as `04/03/2021`.
    pub date_order: Option<DateOrder>,
    /// The text encoding. The default is UTF-8, or UTF-16 after its byte-order mark.
    pub encoding: Option<Encoding>,
    /// Whether a row names the columns. By default one must, and must not look like data.
    /// Without one, the columns are `column_1`, `column_2` and so on.
    pub header: Option<bool>,
    /// What marks a missing value, besides an empty cell, `NA`, `N/A`, `NaN`, `null` and `?`.
    pub na: Vec<String>,
    /// Which sheet of a workbook, by name or by position from 1. One is needed if there are several.
    pub sheet: Option<String>,
}

impl Format {
    /// The text of `bytes`. UTF-8 passes through unchecked, and is checked where it is used.
    pub(crate) fn decode<R: Read>(&self, bytes: R) -> impl Read + use<R> {
        let encoding = self.encoding.map(|e| e.0).filter(|&e| e != encoding_rs::UTF_8);
        let mut decoder = DecodeReaderBytesBuilder::new();
        decoder.encoding(encoding).bom_override(true).utf8_passthru(true).strip_bom(true);
        decoder.build(bytes)
    }
}

/// The mark before a number's fraction. The other mark may then separate thousands.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Decimal {
    /// `1,234.5`
    Point,
    /// `1.234,5`
    Comma,
}

impl FromStr for Decimal {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match text {
            "point" | "." => Ok(Self::Point),
            "comma" | "," => Ok(Self::Comma),
            _ => Err(error!(Options, "the decimal mark is point or comma")),
        }
    }
}

/// A text encoding, parsed from a label such as `windows-1252`, `utf-16le` or `shift_jis`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Encoding(&'static encoding_rs::Encoding);

impl FromStr for Encoding {
    type Err = Error;

    fn from_str(label: &str) -> Result<Self, Error> {
        let encoding = encoding_rs::Encoding::for_label_no_replacement(label.as_bytes());
        let unknown = "not a known encoding; try utf-8, utf-16le, windows-1252, gbk or shift_jis";
        encoding.map(Self).ok_or_else(|| error!(Options, "{unknown}"))
    }
}
