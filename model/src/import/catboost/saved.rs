//! What a CatBoost file holds, whichever of the two formats it is in.
//!
//! CatBoost numbers its float features and its categorical features apart, and these types keep
//! those numbers. A *CTR* is a statistic of the target over the training rows that share a
//! combination of categories and tests.

use std::cell::Cell;
use std::collections::BTreeMap;

use crate::{Error, error};

pub(super) struct Saved {
    pub(super) floats: Vec<FloatFeature>,
    pub(super) categoricals: Vec<Input>,
    /// Text and embedding features, which no tree tests.
    pub(super) others: Vec<Input>,
    /// Each categorical feature and hash that is tested for equality.
    pub(super) one_hots: Vec<(usize, u32)>,
    pub(super) ctrs: Vec<Ctr>,
    pub(super) tables: BTreeMap<TableId, Table>,
    pub(super) trees: Vec<SavedTree>,
    /// The number of raw scores.
    pub(super) dimension: usize,
    pub(super) scale: f64,
    /// One for each score, or one for all.
    pub(super) bias: Vec<f64>,
    /// The training data's categories, of all the features together, if the file has them.
    pub(super) category_names: Vec<String>,
}

pub(super) struct Input {
    /// Its number among the features of its kind.
    pub(super) index: usize,
    pub(super) column: usize,
    pub(super) name: String,
}

pub(super) struct FloatFeature {
    pub(super) input: Input,
    pub(super) borders: Vec<f32>,
    /// Whether NaN counts as infinity. Otherwise it is above no border.
    pub(super) nan_is_highest: bool,
}

/// One part of a combination.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Part {
    /// The hash of a categorical feature.
    Category(usize),
    /// Whether a float feature is above the border with these bits.
    Above(usize, u32),
    /// Whether a categorical feature has this hash.
    Is(usize, u32),
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct TableId {
    /// In the order in which they are hashed.
    pub(super) parts: Vec<Part>,
    pub(super) statistic: Statistic,
    /// Which division of the target into classes the table counts by.
    pub(super) classifier: i32,
}

/// What a CTR divides by what.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Statistic {
    /// The rows in the classes above one, by all the combination's rows.
    Borders,
    /// The rows in one class, by all the combination's rows.
    Buckets,
    /// A sum of binned targets, by the combination's rows.
    BinnedMean,
    /// A sum of targets, by the combination's rows.
    Mean,
    /// The combination's rows, by those of the commonest one.
    Counter,
    /// The combination's rows, by all the rows.
    Frequency,
}

impl Statistic {
    /// Each with CatBoost's name for it, in the order of CatBoost's numbers.
    pub(super) const ALL: [(Self, &str); 6] = [
        (Self::Borders, "Borders"),
        (Self::Buckets, "Buckets"),
        (Self::BinnedMean, "BinarizedTargetMeanValue"),
        (Self::Mean, "FloatTargetMeanValue"),
        (Self::Counter, "Counter"),
        (Self::Frequency, "FeatureFreq"),
    ];
}

pub(super) struct Ctr {
    pub(super) table: TableId,
    pub(super) class: usize,
    /// What is added above and below the fraction's line.
    pub(super) prior: [f32; 2],
    pub(super) shift: f32,
    pub(super) scale: f32,
    pub(super) borders: Vec<f32>,
}

/// The hash that marks an empty slot of a table. What is saved beside it means nothing.
pub(super) const EMPTY_SLOT: u64 = u64::MAX;

pub(super) struct Table {
    /// The hash of each combination that training saw.
    pub(super) keys: Vec<u64>,
    /// For each key: a count for each class, or a sum and a count, or one count.
    pub(super) numbers: Vec<f64>,
    /// How many numbers a key has; at least one.
    pub(super) width: usize,
    /// What a single count is divided by.
    pub(super) denominator: f64,
}

/// A split is known by its number, which counts the borders of the float features, then the
/// one-hot hashes, then the borders of the CTRs.
pub(super) struct SavedTree {
    pub(super) shape: Shape,
    /// For each leaf, a value for each score.
    pub(super) values: Vec<f64>,
    /// One for each leaf, or none.
    pub(super) weights: Vec<f64>,
}

pub(super) enum Shape {
    /// The split that sets each bit of the leaf's number, from the lowest.
    Symmetric(Vec<usize>),
    /// Nodes, of which the first is the root.
    Linked(Vec<SavedNode>),
}

#[derive(Clone, Copy)]
pub(super) enum SavedNode {
    /// A split, and the nodes for when it fails and when it holds.
    Split(usize, [usize; 2]),
    Leaf(usize),
}

/// The error for a model that tests what CatBoost computes from text or embeddings.
pub(super) fn tests_text() -> Error {
    error!(Unsupported, "CatBoost's text and embedding features are not supported")
}

/// How many more items may be made from a file. Its parts refer to each other, so without this a
/// small file could ask for any amount of memory or time.
pub(super) struct Allowance(Cell<usize>);

impl Allowance {
    pub(super) fn for_file(bytes: usize) -> Self {
        Self(Cell::new(bytes.saturating_mul(8).saturating_add(1 << 22)))
    }

    pub(super) fn covers(&self, items: usize) -> bool {
        items <= self.0.get()
    }

    pub(super) fn spend(&self, items: usize) -> Result<(), Error> {
        let left = self.0.get().checked_sub(items);
        self.0.set(left.ok_or_else(|| error!(Limit, "the model is too large for its file"))?);
        Ok(())
    }
}
