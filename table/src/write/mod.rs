//! Writing CSV: a table's predictions, and the cells that other writers need.

mod cells;
mod predictions;

pub use cells::{push_number, text_cell};
pub use predictions::PredictionWriter;
