//! The features and targets of a model whose file says little about them.

use crate::limits::{MAX_FEATURES, MAX_SCORES, MAX_UNNAMED_FEATURES};
use crate::{Error, Feature, Json, Link, Precision, Target, ensure};

/// Numeric features with these names or, when there are none, `f0`, `f1` and so on.
pub(super) fn features(
    names: Vec<String>,
    count: usize,
    file_size: usize,
) -> Result<Vec<Feature>, Error> {
    ensure!(count <= MAX_FEATURES, Limit, "the model has more than {MAX_FEATURES} features");
    let names = if names.is_empty() {
        // Nothing but a number in the file stands for these, so it must not decide our memory.
        ensure!(
            count <= MAX_UNNAMED_FEATURES.max(file_size / 4),
            Limit,
            "the model claims {count} unnamed features, too many for a file of {file_size} bytes"
        );
        (0..count).map(|index| format!("f{index}")).collect()
    } else {
        crate::document::numbers::sized("feature_names", names, count)?
    };
    Ok(names
        .into_iter()
        .map(|name| Feature { has_missing: true, ..Feature::numeric(name) })
        .collect())
}

/// What a booster's raw scores stand for.
#[derive(Clone, Copy)]
pub(super) enum Task {
    /// Each is a numeric target.
    Regression,
    /// Each is a target of two classes, and gives the second from this cutoff up.
    Binary(f64),
    /// Each is a class of the one target.
    Multiclass,
}

impl Task {
    /// Two classes, of which the second needs a probability above one half. A score just above
    /// zero is not enough, since its probability rounds to a half.
    pub(super) fn above_half(link: Link, precision: Precision) -> Self {
        Self::Binary(link.least_score(precision, |probability| probability > 0.5))
    }

    /// Targets with placeholder names, and classes named by their index.
    pub(super) fn targets(self, scores: usize) -> Result<Vec<Target>, Error> {
        ensure!(
            scores <= MAX_SCORES,
            Limit,
            "the model has more than {MAX_SCORES} classes or targets"
        );
        let indices = |count: usize| (0..count).map(|class| class.to_string()).collect();
        let (count, classes, cutoff) = match self {
            Self::Regression => (scores, 0, None),
            Self::Binary(cutoff) => (scores, 2, Some(cutoff)),
            Self::Multiclass => (1, scores, None),
        };
        let target = |name| Target { cutoff, ..Target::classification(name, indices(classes)) };
        Ok(target_names(count).map(target).collect())
    }
}

/// `target`, or `target_0`, `target_1` and so on.
pub(super) fn target_names(count: usize) -> impl Iterator<Item = String> {
    (0..count).map(move |k| if count == 1 { "target".to_owned() } else { format!("target_{k}") })
}

/// A class or category as Python prints it, and so as pandas writes it to a CSV file.
pub(super) fn label(value: &Json) -> String {
    match value {
        Json::Bool(true) => "True".to_owned(),
        Json::Bool(false) => "False".to_owned(),
        other => other.plain(),
    }
}

/// The number that a [`label`] stands for in a numeric column.
pub(super) fn label_value(label: &str) -> Option<f64> {
    match label {
        "False" => Some(0.0),
        "True" => Some(1.0),
        _ => label.parse().ok().filter(|x: &f64| x.is_finite()),
    }
}
