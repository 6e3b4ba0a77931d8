//! Treeforge's model format, reference interpreter and importers.
//!
//! A [`Model`] is one tree, a forest or a boosted ensemble. Its interpreter defines the answer
//! that all generated code must give.
//!
//! ```
//! use treeforge_model::{Feature, Model, ModelParts, Node, Side, Split, Target, TreeBuilder};
//!
//! let mut tree = TreeBuilder::new(0..1);
//! tree.push(Node::split(Split::at_most(0, 2.5, Side::Right)), &[5.0]);
//! tree.push(Node::leaf(), &[1.0]);
//! tree.push(Node::leaf(), &[9.0]);
//!
//! let features = vec![Feature::numeric("size")];
//! let targets = vec![Target::regression("price")];
//! let model = Model::new(ModelParts::new(features, targets, vec![tree.finish()?]))?;
//!
//! assert_eq!(model.predict(&[2.0]), [1.0]);
//! assert_eq!(model.predict(&[f64::NAN]), [9.0]);
//! assert_eq!(Model::from_bytes(model.to_json().as_bytes())?, model);
//! # Ok::<(), treeforge_model::Error>(())
//! ```

#![deny(unsafe_code)]

// Unit tests share the integration tests' random models, which name this crate.
#[cfg(test)]
extern crate self as treeforge_model;

mod blur;
pub mod column;
pub mod date;
mod document;
mod error;
#[cfg(feature = "evaluator")]
mod evaluate;
mod explain;
mod feature;
mod floats;
mod format;
mod import;
mod json;
mod kind;
pub mod limits;
mod link;
mod model;
mod precision;
pub mod prose;
mod save;
mod shares;
mod target;
pub mod text;
mod training;
mod tree;
mod values;

pub use blur::Blur;
pub use error::{Error, ErrorKind};
#[cfg(feature = "evaluator")]
pub use evaluate::{Evaluator, Float, Inputs, Predictions};
pub use explain::{Explainer, shapley};
pub use feature::{Codes, Feature, Naming, UNSEEN};
pub use import::{Imported, Importer};
pub use json::Json;
pub use kind::Kind;
pub use link::Link;
pub use model::{Combine, Cross, Curve, DateParts, Derived, Factor, Model, ModelParts, Recode};
pub use model::{HeldOutErrors, Interval, Spread};
pub use precision::Precision;
pub use save::{check_writable, replace_file};
pub use target::{Quantile, Target, Threshold};
pub use training::{HeldOutScores, LearningStep, PruningStep, ScoreStep, Training};
pub use tree::{Node, Side, Split, Test, Tree, TreeBuilder, ZERO_BAND};
