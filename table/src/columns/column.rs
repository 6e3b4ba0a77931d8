//! A table's columns, once it is settled what each holds.

/// The category code of a missing value.
pub const MISSING_CODE: u32 = u32::MAX;

/// The columns to train on, all of one length.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Columns {
    /// The features, in order.
    pub features: Vec<Column>,
    /// The targets. None has a missing value.
    pub targets: Vec<Column>,
    /// Each row's weight, if the rows have weights.
    pub weights: Option<Vec<f64>>,
    /// Each row's group, if the rows have groups.
    pub groups: Option<Vec<u32>>,
}

/// One named column.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Column {
    /// Its name in the table.
    pub name: String,
    /// One value for each row.
    pub values: Values,
}

/// The contents of a [`Column`].
#[derive(Debug, Clone, PartialEq)]
pub enum Values {
    /// Numbers, with NaN for a missing one.
    Numbers(Vec<f64>),
    /// Categories, or the classes of a target.
    Categories {
        /// Each row's position in `names`, or [`MISSING_CODE`].
        codes: Vec<u32>,
        /// The distinct names.
        names: Vec<String>,
    },
}
