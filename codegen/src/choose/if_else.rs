//! Nested `if` and `else`, as a person would write them.

use super::cost::Cost;
use super::cost::if_else::{CALL, MISPREDICTION, TEST};
use super::problem::Problem;
use super::sets::{self, WideSets};
use crate::lower::forest::Tree;
use crate::types::Type;

/// Deeper subtrees move into functions. C99 promises only 127 levels, and rustc recurses on them.
const MAX_NESTING: usize = 24;
/// Larger subtrees move into functions, since optimisers are slow on huge ones.
const MAX_FUNCTION_NODES: usize = 2047;

pub(crate) struct IfElse {
    /// For each node of each tree, whether its subtree moves into a function of its own.
    pub(crate) is_outlined: Vec<Vec<bool>>,
    /// The sets that no machine word holds.
    pub(crate) wide_sets: Option<WideSets>,
}

impl IfElse {
    pub(super) fn new(&Problem { forest, .. }: &Problem) -> (Self, Cost) {
        let mut cycles = CALL * forest.trees.len() as f64;
        for tree in &forest.trees {
            for split in tree.splits() {
                let [left, right] = split.children.map(|child| tree.nodes[child].share);
                cycles += TEST * (left + right) + MISPREDICTION * left.min(right);
            }
        }

        let is_outlined = forest.trees.iter().map(outline).collect();
        let wide_sets = WideSets::new(forest.splits().filter(|s| sets::is_wide(s, Type::U64)));
        (Self { is_outlined, wide_sets }, Cost { row: cycles, tile: Cost::NEVER })
    }
}

/// Cuts a tree into pieces within the limits: by size from the leaves up, then by depth.
fn outline(tree: &Tree) -> Vec<bool> {
    let mut is_outlined = vec![false; tree.nodes.len()];
    let mut size = vec![1; tree.nodes.len()];
    let splits =
        || tree.nodes.iter().enumerate().filter_map(|(at, node)| Some((at, node.split.as_ref()?)));
    for (at, split) in splits().rev() {
        size[at] = 1 + size[split.children[0]] + size[split.children[1]];
        if size[at] > MAX_FUNCTION_NODES {
            size[at] = 3;
            split.children.iter().for_each(|child| is_outlined[*child] = true);
        }
    }
    let mut nesting = vec![0; tree.nodes.len()];
    for (at, split) in splits() {
        is_outlined[at] |= nesting[at] == MAX_NESTING;
        let below = if is_outlined[at] { 1 } else { nesting[at] + 1 };
        split.children.iter().for_each(|child| nesting[*child] = below);
    }
    is_outlined
}
