//! Fast, exact decision trees and forests, fitted from slices or CSV files.

pub mod baseline;
pub mod table;
