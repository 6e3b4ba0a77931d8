//! Text, SVG, DOT and HTML of a model.
//!
//! | View | Shows |
//! |---|---|
//! | [`Description`] | A model's size, targets, options and features, as text |
//! | [`Evaluation`] | Its scores on some rows, as text |
//! | [`Drawing`] | One tree, as text, Graphviz DOT or SVG |
//! | [`Explanation`] | One row's path, and what each feature contributes to its prediction |
//! | [`write_contributions`] | Every row's contributions, as CSV |
//! | [`Report`] | A model and its fit to some rows, as one HTML file |
//!
//! A user's names stay text in each: they cannot add markup, or restyle a terminal.
//!
//! ```
//! use treeforge_trainer::{Column, Dataset, Pruning, Trainer};
//! use treeforge_views::{Drawing, Format};
//!
//! let size = Column::numbers("size", &[30, 40, 90, 120]);
//! let data = Dataset::new(vec![size], vec![Column::numbers("price", &[10, 10, 30, 30])])?;
//! let model = Trainer::new().pruning(Pruning::None).fit(&data)?.model;
//!
//! let text = Drawing::new(&model, 0, Format::Text)?.to_string();
//! assert!(text.contains("size > 65"));
//! # Ok::<(), treeforge_views::Error>(())
//! ```

#![forbid(unsafe_code)]

mod colour;
mod description;
mod evaluation;
mod explain;
mod font;
pub mod plain;
mod report;
mod tree;
mod words;

pub use description::Description;
pub use evaluation::{Evaluation, ProbabilityScores, TargetScores};
pub use explain::{Explanation, write_contributions};
pub use report::Report;
pub use tree::{Drawing, Format};
pub use treeforge_model::{Error, ErrorKind};
