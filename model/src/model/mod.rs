//! A whole model: its inputs, its trees, and how their values become a prediction.

mod calibration;
pub(crate) mod derived;
mod importance;
mod interpret;
mod interval;
mod threshold;
mod validate;
mod vote;

use std::ops::{Deref, Range};
use std::sync::Arc;

use crate::text::Vocabulary;
use crate::{Error, Feature, Link, Naming, Precision, Target, Training, Tree};
pub use calibration::Curve;
pub use derived::{Cross, DateParts, Derived, Factor, Recode};
pub use interval::{HeldOutErrors, Interval, Spread};

/// Whether the sum over the trees is divided by the number of [rounds](Model::n_rounds).
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Combine {
    /// It is not: one tree, or boosting.
    Sum,
    /// The raw score is the quotient: a forest.
    Mean,
    /// The raw score is the sum, and the link takes the quotient: LightGBM's forests.
    MeanInLink,
}

/// The contents of a [`Model`], before they are checked.
#[derive(Debug, Clone, PartialEq)]
pub struct ModelParts {
    /// The inputs, in order.
    pub features: Vec<Feature>,
    /// What is computed from the inputs. Splits count its columns after the features.
    pub derived: Vec<Derived>,
    /// Whether the feature names are placeholders, so that columns go by position.
    pub positional: bool,
    /// Texts that mark a missing value, besides [the usual ones](crate::text::MISSING_MARKS).
    pub missing_marks: Vec<String>,
    /// What is predicted. Either every target has classes, or none has.
    pub targets: Vec<Target>,
    /// Every input is rounded to this.
    pub input_precision: Precision,
    /// Sums and the link are computed in this.
    pub score_precision: Precision,
    /// Where each raw score starts. The trees are added to it one by one, in order.
    pub base_scores: Vec<f64>,
    /// Whether the sum is averaged.
    pub combine: Combine,
    /// What turns raw scores into predictions.
    pub link: Link,
    /// None, or a curve for each raw score, all of one kind. The targets may then have
    /// [several sets](ModelParts::n_members) of raw scores. Each set is linked and put through its
    /// curves, the sets' outputs are averaged, and classes follow from that mean.
    pub calibration: Vec<Curve>,
    /// The trees.
    pub trees: Vec<Tree>,
    /// How the model was made.
    pub training: Training,
}

impl ModelParts {
    /// Named `f32` features, and trees that are summed in `f64` from zero, with no link.
    pub fn new(features: Vec<Feature>, targets: Vec<Target>, trees: Vec<Tree>) -> Self {
        Self {
            base_scores: vec![0.0; targets.iter().map(Target::n_scores).sum()],
            features,
            derived: Vec::new(),
            positional: false,
            missing_marks: Vec::new(),
            targets,
            input_precision: Precision::F32,
            score_precision: Precision::F64,
            combine: Combine::Sum,
            link: Link::Identity,
            calibration: Vec::new(),
            trees,
            training: Training::default(),
        }
    }

    /// The rule that gives the text of this feature's categories its code.
    pub fn vocabulary(&self, feature: usize) -> Vocabulary {
        let feature = &self.features[feature];
        Vocabulary::with_missing_marks(&feature.categories, &self.missing_marks)
            .with_hashes(feature.unnamed(), feature.naming != Naming::Partial)
    }
}

/// A valid tree, forest or boosted ensemble. It dereferences to its [`ModelParts`], which its
/// clones share.
#[derive(Debug, Clone, PartialEq)]
pub struct Model {
    parts: Arc<ModelParts>,
    pub(crate) derived_columns: Arc<[derived::Column]>,
    rounds: usize,
}

impl Model {
    /// Checks that the parts fit together.
    ///
    /// # Errors
    /// With the place and cause of the first fault.
    pub fn new(mut parts: ModelParts) -> Result<Self, Error> {
        let derived_columns = Arc::from(derived::columns(&parts)?);
        validate::check(&parts, &derived_columns)?;
        // A sum that starts at +0 is never -0, so adding a zero entry and skipping it agree.
        parts.base_scores.iter_mut().for_each(|base| *base += 0.0);
        let rounds = parts.trees.iter().filter(|tree| tree.scores().start == 0).count().max(1);
        Ok(Self { parts: Arc::new(parts), derived_columns, rounds })
    }

    /// Takes the model apart, to change it.
    pub fn into_parts(self) -> ModelParts {
        Arc::unwrap_or_clone(self.parts)
    }

    /// Whether the targets have classes.
    pub fn is_classifier(&self) -> bool {
        !self.targets[0].classes.is_empty()
    }

    /// The number of raw scores.
    pub fn n_scores(&self) -> usize {
        self.base_scores.len()
    }

    /// The number of values or probabilities that [`Model::predict`] returns.
    pub fn n_outputs(&self) -> usize {
        self.targets.iter().map(Target::n_outputs).sum()
    }

    /// The number of trees that add to the first score, by which an average divides.
    pub fn n_rounds(&self) -> usize {
        self.rounds
    }

    /// The number of nodes in all the trees.
    pub fn n_nodes(&self) -> usize {
        self.trees.iter().map(|tree| tree.nodes().len()).sum()
    }

    /// Each target, with the raw scores that belong to it; of several members, the first's.
    pub fn target_scores(&self) -> impl Iterator<Item = (&Target, Range<usize>)> {
        self.targets.iter().scan(0, |end, target| {
            let start = *end;
            *end += target.n_scores();
            Some((target, start..*end))
        })
    }
}

impl Deref for Model {
    type Target = ModelParts;

    fn deref(&self) -> &ModelParts {
        &self.parts
    }
}
