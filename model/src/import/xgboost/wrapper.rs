//! What XGBoost's scikit-learn wrappers save with a model.

use super::Version;
use super::objective::Objective;
use crate::document::{Value, json};
use crate::import::signature::{Task, label};
use crate::{Link, Precision, Target};

/// The wrapper's settings, if one saved the file. From 2.0 they hold only its kind.
pub(super) struct Wrapper<'a>(Option<Value<'a>>);

impl<'a> Wrapper<'a> {
    pub(super) fn read(learner: &'a Value<'_>) -> Self {
        let text = || learner.get("attributes")?.get("scikit_learn")?.text().ok();
        Self(text().and_then(|text| json::parse(text).ok()))
    }

    fn get(&self, key: &str) -> Option<&Value<'a>> {
        self.0.as_ref()?.get(key)
    }

    /// What `predict` gives. A regressor returns the objective's output as it is, and a classifier
    /// compares it with one half, whatever the objective.
    pub(super) fn task(&self, &Objective { task, link, .. }: &Objective, classes: usize) -> Task {
        match (self.get("_estimator_type").and_then(|kind| kind.text().ok()), task, link) {
            (Some("regressor"), Task::Binary(_), _) => Task::Regression,
            (Some("classifier"), Task::Regression, Link::Identity | Link::Sigmoid { .. })
                if classes <= 1 =>
            {
                Task::above_half(link, Precision::F32)
            }
            _ => task,
        }
    }

    /// Saved before 2.0.
    pub(super) fn missing_value(&self) -> Option<f64> {
        self.get("missing")?.number().ok()
    }

    /// Before 1.6, `XGBClassifier` took any labels. Since then they are the classes' indices.
    pub(super) fn label_classes(&self, targets: &mut [Target], version: Version) {
        let [target] = targets else { return };
        match self.get("classes_").and_then(|labels| labels.json().ok()) {
            Some(labels) if labels.items().len() == target.classes.len() => {
                target.classes = labels.items().iter().map(label).collect();
            }
            _ => target.unlabelled = version < [1, 6] && !target.classes.is_empty(),
        }
    }
}
