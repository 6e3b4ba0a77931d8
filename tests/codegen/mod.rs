//! Generated Rust and C against the interpreter.

mod boosted;
mod calibration;
mod cases;
mod command;
mod contributions;
mod dates;
mod differential;
mod encodings;
mod firmware;
mod hygiene;
mod intervals;
mod portable;
mod random;
mod recoding;
mod slices;
mod snapshots;
