//! A table of payloads, tree by tree. It is most of a large model, so two forms may share one.

use std::ops::Range;

use crate::lower::forest::{Forest, Tree};

#[derive(Debug, PartialEq)]
pub(crate) struct LeafTable {
    pub(crate) payloads: Vec<u64>,
    /// Where each tree's are.
    pub(crate) spans: Vec<Range<usize>>,
}

impl LeafTable {
    /// Stores the trees in this order. `arrange` gives a tree's payloads, each at least once.
    pub(super) fn new(
        forest: &Forest,
        order: impl Iterator<Item = usize>,
        arrange: impl Fn(&Tree) -> Vec<u64>,
    ) -> Self {
        let (mut payloads, mut spans) = (Vec::new(), vec![0..0; forest.trees.len()]);
        for tree in order {
            let start = payloads.len();
            payloads.extend(arrange(&forest.trees[tree]));
            spans[tree] = start..payloads.len();
        }
        Self { payloads, spans }
    }

    /// Finds where a payload is among those of a tree.
    pub(crate) fn finder(&self, tree: usize) -> impl Fn(u64) -> u64 + use<> {
        let payloads = self.payloads[self.spans[tree].clone()].iter().copied();
        let mut positions: Vec<_> = payloads.zip(0..).collect();
        positions.sort_unstable();
        move |payload| positions[positions.partition_point(|(other, _)| *other < payload)].1
    }
}
