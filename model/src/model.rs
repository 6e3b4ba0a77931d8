//! A whole model: its inputs, its trees, and how their values become a prediction.

use std::ops::{Deref, Range};
use std::sync::Arc;

use crate::text::Vocabulary;
use crate::{Curve, Derived, Error, Feature, Link, Threshold, Training, Tree, derived, validate};

/// A floating-point width.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Precision {
    /// 32 bits.
    F32,
    /// 64 bits.
    F64,
}

impl Precision {
    /// The nearest number of this precision.
    #[inline]
    pub fn round(self, x: f64) -> f64 {
        match self {
            Self::F32 => f64::from(x as f32),
            Self::F64 => x,
        }
    }

    /// The greatest number of this precision that is not above `threshold`. Inputs of this
    /// precision compare with it exactly as they do with `threshold`.
    #[inline]
    pub fn round_down(self, threshold: f64) -> f64 {
        let nearest = self.round(threshold);
        if nearest > threshold { self.next_down(nearest) } else { nearest }
    }

    /// The number of this precision just below `x`, which is of this precision too.
    pub fn next_down(self, x: f64) -> f64 {
        match self {
            Self::F32 => f64::from((x as f32).next_down()),
            Self::F64 => x.next_down(),
        }
    }

    /// The number of this precision just above `x`, which is of this precision too.
    pub fn next_up(self, x: f64) -> f64 {
        -self.next_down(-x)
    }
}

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

/// One thing that a model predicts.
#[derive(Debug, Clone, PartialEq)]
pub struct Target {
    /// The name of the target column.
    pub name: String,
    /// Class names; empty for regression.
    pub classes: Vec<String>,
    /// Whether the class names are only their indices, because the file held no labels.
    pub unlabelled: bool,
    /// For two classes with a single score: the least raw score that gives the second class.
    /// Otherwise each class has a score, and the first greatest one wins.
    pub cutoff: Option<f64>,
    /// For two classes that a cutoff does not decide: a rule in place of the greatest score.
    /// [`Model::with_threshold`] sets whichever of the two applies.
    pub threshold: Option<Threshold>,
    /// For a number that is a quantile of a column, which then has another name.
    pub quantile: Option<Quantile>,
}

/// The value below which a share of a column's values should fall.
#[derive(Debug, Clone, PartialEq)]
pub struct Quantile {
    /// The column's name.
    pub column: String,
    /// The share, above 0 and below 1.
    pub level: f64,
}

impl Target {
    /// A numeric target.
    pub fn regression(name: impl Into<String>) -> Self {
        Self::classification(name, Vec::new())
    }

    /// A target with one score for each class.
    pub fn classification(name: impl Into<String>, classes: Vec<String>) -> Self {
        Self {
            name: name.into(),
            classes,
            unlabelled: false,
            cutoff: None,
            threshold: None,
            quantile: None,
        }
    }

    /// The name of the column that holds the truth.
    pub fn column(&self) -> &str {
        self.quantile.as_ref().map_or(&self.name, |quantile| &quantile.column)
    }

    /// The number of raw scores that belong to this target.
    pub fn n_scores(&self) -> usize {
        if self.cutoff.is_some() { 1 } else { self.n_outputs() }
    }

    /// The number of predicted numbers: a probability for each class, or one value.
    pub fn n_outputs(&self) -> usize {
        self.classes.len().max(1)
    }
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
            .with_hashes(feature.unnamed())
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
