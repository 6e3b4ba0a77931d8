//! Writing CSV: a table's predictions, and the cells that other writers need.

mod cells;
mod lines;
mod predictions;

pub use cells::{push_number, text_cell};
pub use lines::{end_line, giving_way, header_line};
pub use predictions::PredictionWriter;
