//! What a model predicts.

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
    /// [`Model::with_threshold`](crate::Model::with_threshold) sets whichever of the two applies.
    pub threshold: Option<Threshold>,
    /// For a number that is a quantile of a column, which then has another name.
    pub quantile: Option<Quantile>,
}

/// The rule for two classes that have a score each, or are [calibrated](crate::ModelParts::calibration).
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Threshold {
    /// The class that is tested, 0 or 1.
    pub class: usize,
    /// Its least raw score at which it is predicted; in a calibrated model, its least probability.
    pub least: f64,
}

/// The value below which a share of a column's values should fall.
#[derive(Debug, Clone, PartialEq)]
pub struct Quantile {
    /// The column's name.
    pub column: String,
    /// The share, above 0 and below 1.
    pub level: f64,
}

impl Quantile {
    /// The pinball loss of a prediction, whose mean is least at the true quantile.
    pub fn loss(&self, predicted: f64, truth: f64) -> f64 {
        let share = if truth > predicted { self.level } else { self.level - 1.0 };
        share * (truth - predicted)
    }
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
