//! Fast, exact decision trees, forests and boosted trees, fitted from slices or CSV files.
//!
//! ```
//! use treeforge_trainer::{Column, Dataset, Pruning, Trainer};
//!
//! let size = Column::numbers("size", &[30.0, 40.0, 90.0, 120.0]);
//! let town = Column::labels("town", &["Leeds", "York", "Leeds", "York"]);
//! let price = Column::numbers("price", &[100.0, 120.0, 300.0, 340.0]);
//! let data = Dataset::new(vec![size, town], vec![price])?;
//!
//! let fitted = Trainer::new().max_depth(1).pruning(Pruning::None).fit(&data)?;
//! assert_eq!(fitted.model.predict(&[35.0, 0.0]), [110.0]);
//! # Ok::<(), treeforge_trainer::Error>(())
//! ```

#![forbid(unsafe_code)]

pub mod baseline;
mod boost;
mod budget;
mod cancel;
mod cart;
mod comparison;
mod copies;
mod dataset;
mod dates;
mod draft;
mod fit;
mod folds;
mod forest;
mod inputs;
mod intervals;
pub mod metrics;
mod options;
mod outliers;
mod problem;
mod record;
mod report;
mod support;
#[cfg(feature = "table")]
pub mod table;
mod trainer;
mod tree;

pub use budget::Budget;
pub use cancel::Cancel;
pub use dataset::{Dataset, MAX_ROWS, MAX_TARGET};
pub use folds::{Folding, Folds};
pub use forest::merge;
pub use options::{Amount, ClassWeight, Criterion, MaxFeatures, Monotonic, Pruning};
pub use report::{Estimate, Fitted, Method, Report, Smaller, Splitting};
pub use trainer::{MAX_TREES, Trainer};
pub use tree::prune;
pub use treeforge_model::column::{Column, MISSING_CODE, Values};
pub use treeforge_model::{Error, ErrorKind};
pub use treeforge_model::{Model, Precision};
