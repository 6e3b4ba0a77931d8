//! Compile decision trees and ensembles to dependency-free Rust or C.
//!
//! In `build.rs`:
//!
//! ```no_run
//! treeforge_codegen::Build::new("models/housing.json").name("housing").compile()?;
//! # Ok::<(), treeforge_codegen::Error>(())
//! ```
//!
//! And in the crate:
//!
//! ```text
//! mod housing {
//!     include!(concat!(env!("OUT_DIR"), "/housing.rs"));
//! }
//!
//! let price = housing::predict(&row);
//! ```
//!
//! [`generate_rust`] and [`generate_c`] give the source as text instead.

#![forbid(unsafe_code)]

mod budget;
mod build_script;
mod choose;
mod code_size;
mod emit;
mod fixed_point;
mod generate;
mod ir;
mod lower;
mod names;
mod notes;
mod options;
mod overwrite;
mod print;
mod scales;
mod target;
mod types;

pub use build_script::{Build, ModelSource};
pub use generate::{Generated, generate_c, generate_rust, name_from, table_bytes};
pub use names::field_names;
pub use options::{Entry, Form, InputType, Language, Layout, Options, OutputType};
pub use overwrite::check_generated;
pub use scales::Scales;
pub use treeforge_model::{Error, ErrorKind};
