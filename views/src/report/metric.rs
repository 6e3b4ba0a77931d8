//! The one measure by which a report scores a model, compares it and draws its curves.

use treeforge_model::Model;
use treeforge_model::prose::{percent, rounded};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Metric {
    Rmse,
    PinballLoss,
    Accuracy,
}

impl Metric {
    pub(super) fn of(model: &Model) -> Self {
        match model.targets[0].quantile {
            _ if model.is_classifier() => Self::Accuracy,
            Some(_) => Self::PinballLoss,
            None => Self::Rmse,
        }
    }

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Rmse => "RMSE",
            Self::PinballLoss => "Pinball loss",
            Self::Accuracy => "Accuracy",
        }
    }

    /// The score for an error that training recorded, which for classes is the share that are wrong.
    pub(super) fn score(self, error: f64) -> f64 {
        if self == Self::Accuracy { 1.0 - error } else { error }
    }

    pub(super) fn caption(self, score: f64) -> String {
        if self == Self::Accuracy { percent(score) } else { rounded(score) }
    }
}
