//! What each feature contributes to a prediction, by exact TreeSHAP.

mod row;
mod table;

pub use row::Explanation;
pub use table::write_contributions;
