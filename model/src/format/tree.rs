//! A tree as parallel arrays, with one entry for each node in preorder.

use serde::{Deserialize, Serialize};

use super::number::Number;
use crate::error::ensure;
use crate::limits::MAX_SCORES;
use crate::{Error, Node, Side, Split, Test, Tree, TreeBuilder};

const LEAF: i32 = -1;

#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct TreeArrays {
    scores: [usize; 2],
    feature: Vec<i32>,
    threshold: Vec<Number>,
    missing_left: Vec<u8>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    sets: Vec<(usize, Box<[u32]>)>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    zero_is_missing: Vec<usize>,
    value: Vec<Number>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    value_count: Vec<u32>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    value_position: Vec<u32>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    rows: Vec<u64>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    weight: Vec<Number>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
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
        self.feature.push(split.map_or(LEAF, |split| split.feature as i32));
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

    pub(super) fn into_tree(self) -> Result<Tree, Error> {
        self.check_lengths()?;
        let mut builder = TreeBuilder::new(self.scores[0]..self.scores[1]);
        let mut sets = self.sets.into_iter().peekable();
        let mut zero_is_missing = self.zero_is_missing.into_iter().peekable();
        for at in 0..self.feature.len() {
            let (feature, missing_left) = (self.feature[at], self.missing_left[at]);
            ensure!(feature >= LEAF, "node {at}: the feature {feature} is neither an index nor -1");
            ensure!(missing_left <= 1, "node {at}: missing_left is {missing_left}, not 0 or 1");
            let split = (feature != LEAF).then(|| {
                let test = if let Some((_, codes)) = sets.next_if(|(node, _)| *node == at) {
                    Test::OneOf(codes)
                } else if zero_is_missing.next_if_eq(&at).is_some() {
                    Test::AtMostNonzero(self.threshold[at].0)
                } else {
                    Test::AtMost(self.threshold[at].0)
                };
                Split { feature: feature as usize, test, missing: Side::left_if(missing_left == 1) }
            });
            let rows = if self.rows.is_empty() { 0 } else { self.rows[at] };
            let weight = if self.weight.is_empty() { rows as f64 } else { self.weight[at].0 };
            let impurity = if self.impurity.is_empty() { 0.0 } else { self.impurity[at].0 };
            builder.push_node(Node { split, rows, weight, impurity });
        }
        if let Some(node) = sets.next().map(|(node, _)| node).or(zero_is_missing.next()) {
            let cause = "sets and zero_is_missing must list distinct splits in ascending order";
            return Err(Error::new(format_args!("node {node}: {cause}")));
        }

        let mut tree = builder.finish()?;
        tree.values.entries = self.value.into_iter().map(|Number(entry)| entry).collect();
        tree.values.positions = self.value_position;
        tree.values.starts.extend(self.value_count.iter().scan(0, |end, &count| {
            *end += count as usize;
            Some(*end)
        }));
        Ok(tree)
    }

    fn check_lengths(&self) -> Result<(), Error> {
        let [start, end] = self.scores;
        ensure!(start < end && end <= MAX_SCORES, "scores {start}..{end} is empty or out of range");
        let nodes = self.feature.len();
        let (entries, counts, positions) = if crate::values::Values::new(end - start).is_sparse() {
            let entries = self.value_count.iter().map(|&count| count as usize).sum();
            (entries, nodes, entries)
        } else {
            (nodes * (end - start), 0, 0)
        };
        let optional = |found: usize| (found, if found == 0 { 0 } else { nodes });
        for (name, (found, expected)) in [
            ("threshold", (self.threshold.len(), nodes)),
            ("missing_left", (self.missing_left.len(), nodes)),
            ("value_count", (self.value_count.len(), counts)),
            ("value_position", (self.value_position.len(), positions)),
            ("value", (self.value.len(), entries)),
            ("rows", optional(self.rows.len())),
            ("weight", optional(self.weight.len())),
            ("impurity", optional(self.impurity.len())),
        ] {
            ensure!(
                found == expected,
                "{name} has {found} entries, but {nodes} nodes need {expected}"
            );
        }
        Ok(())
    }
}
