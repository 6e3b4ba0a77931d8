//! Fast, exact decision trees and forests, fitted from slices or CSV files.

pub mod baseline;
mod column;
mod dataset;
mod error;
mod folds;
mod random;
pub mod table;

pub use column::{Column, MISSING_CODE, Values};
pub use dataset::{Dataset, MAX_ROWS};
pub use error::Error;
pub use folds::{Folding, Folds};
