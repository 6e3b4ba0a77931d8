//! Writing a tree as parallel arrays, with one entry for each node in preorder.

use serde::Serialize;

use super::LEAF;
use super::number::Number;
use crate::{Side, Split, Test, Tree};

#[derive(Default, Serialize)]
pub(super) struct TreeArrays {
    scores: [usize; 2],
    feature: Vec<i64>,
    threshold: Vec<Number>,
    missing_left: Vec<u8>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    sets: Vec<(usize, Box<[u32]>)>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    zero_is_missing: Vec<usize>,
    value: Vec<Number>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    value_count: Vec<u32>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    value_position: Vec<u32>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    rows: Vec<u64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    weight: Vec<Number>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    impurity: Vec<Number>,
}

impl TreeArrays {
    pub(super) fn from_tree(tree: &Tree) -> Self {
        let (nodes, values) = (tree.nodes(), &tree.values);
        let mut arrays = Self {
            scores: [tree.scores().start, tree.scores().end],
            value: values.entries.iter().copied().map(Number).collect(),
            value_count: values.starts.windows(2).map(|ends| (ends[1] - ends[0]) as u32).collect(),
            value_position: values.positions.clone(),
            ..Self::default()
        };
        for (at, node) in nodes.iter().enumerate() {
            arrays.push_split(at, node.split.as_ref());
        }
        if nodes.iter().any(|node| node.rows != 0) {
            arrays.rows = nodes.iter().map(|node| node.rows).collect();
        }
        if nodes.iter().any(|node| node.weight != node.rows as f64) {
            arrays.weight = nodes.iter().map(|node| Number(node.weight)).collect();
        }
        if nodes.iter().any(|node| node.impurity != 0.0) {
            arrays.impurity = nodes.iter().map(|node| Number(node.impurity)).collect();
        }
        arrays
    }

    fn push_split(&mut self, at: usize, split: Option<&Split>) {
        self.feature.push(split.map_or(LEAF, |split| split.feature as i64));
        self.missing_left.push(split.is_some_and(|split| split.missing == Side::Left).into());
        self.threshold.push(Number(match split.map(|split| &split.test) {
            None => 0.0,
            Some(Test::AtMost(threshold)) => *threshold,
            Some(Test::AtMostNonzero(threshold)) => {
                self.zero_is_missing.push(at);
                *threshold
            }
            Some(Test::OneOf(codes)) => {
                self.sets.push((at, codes.clone()));
                0.0
            }
        }));
    }
}
