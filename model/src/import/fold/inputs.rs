//! The raw columns, and what the steps reveal of them.

use std::collections::HashSet;

use super::{Column, Value};
use crate::Feature;

/// The columns that the user has.
pub(in crate::import) struct Inputs {
    pub(in crate::import) sources: Vec<Source>,
    /// Whether their names are placeholders.
    pub(in crate::import) positional: bool,
}

pub(in crate::import) struct Source {
    pub(in crate::import) name: String,
    /// What the steps are given for a missing value.
    pub(in crate::import) gap: Value,
    /// Whether its numbers are `False` and `True`.
    pub(in crate::import) holds_truths: bool,
    /// The categories that encoders know, in their order.
    pub(super) categories: Vec<Value>,
    known: HashSet<Value>,
}

impl Inputs {
    pub(in crate::import) fn new(features: Vec<Feature>, positional: bool) -> Self {
        let source = |feature: Feature| Source {
            name: feature.name,
            gap: Value::NAN,
            holds_truths: false,
            categories: Vec::new(),
            known: HashSet::new(),
        };
        Self { sources: features.into_iter().map(source).collect(), positional }
    }
}

impl Source {
    /// Records the categories that an encoder of this column knows. They are the raw column's own,
    /// unless a step has changed them.
    pub(in crate::import) fn declare(&mut self, column: &Column, categories: &[Value]) {
        if column.at_first_change().1.is_empty() {
            categories.iter().for_each(|value| self.add(value));
        }
    }

    pub(super) fn add(&mut self, value: &Value) {
        if *value == Value::Null {
            self.gap = Value::Null;
        } else if !matches!(value, Value::Absent)
            && !value.is_gap()
            && self.known.insert(value.clone())
        {
            self.categories.push(value.clone());
        }
    }
}
