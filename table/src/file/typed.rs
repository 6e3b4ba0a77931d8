//! Tables that come as columns of numbers, dates and text, so that nothing needs splitting.

use crate::Error;

/// One column of a block given to [`Table::from_blocks`](crate::Table::from_blocks).
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Cells {
    /// Numbers, with NaN for a missing one.
    Numbers(Vec<f64>),
    /// Cells that are read as those of a CSV file are, so that `""` and `"NA"` are missing.
    Texts(Vec<String>),
    /// Text from a source that has nulls of its own, so that `""` and `"NA"` are ordinary text.
    Coded {
        /// Each row's position in `texts`, or [`MISSING_CODE`](crate::MISSING_CODE).
        codes: Vec<u32>,
        /// The texts that the codes stand for.
        texts: Vec<String>,
    },
    /// Dates, with or without a time.
    Dates {
        /// Since 1970-01-01 00:00, with NaN for a missing date.
        seconds: Vec<f64>,
        /// A zone such as `Europe/Berlin`, `UTC` or `+01:00`. With one, the seconds are counted in
        /// UTC, as Arrow counts them, and are read as that zone's clock showed them.
        zone: Option<String>,
    },
    /// Times of day, as seconds since midnight, with NaN for a missing one.
    Times(Vec<f64>),
}

impl Cells {
    /// The number of rows.
    pub fn len(&self) -> usize {
        match self {
            Self::Numbers(all) | Self::Dates { seconds: all, .. } | Self::Times(all) => all.len(),
            Self::Texts(texts) => texts.len(),
            Self::Coded { codes, .. } => codes.len(),
        }
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

/// What a column can be used for, as far as its file says.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(not(feature = "parquet"), expect(dead_code, reason = "only Parquet files say"))]
pub(crate) enum Usage {
    Any,
    /// A data frame's index, which is read only if it is asked for.
    Index,
    /// It holds what this says. It keeps its position, and all its cells are missing.
    Unreadable(&'static str),
}

pub(crate) struct Typed<'a> {
    pub(crate) columns: Vec<(String, Usage)>,
    pub(crate) blocks: TypedBlocks<'a>,
}

pub(crate) type TypedBlocks<'a> = Box<dyn Iterator<Item = Result<Vec<Cells>, Error>> + Send + 'a>;
