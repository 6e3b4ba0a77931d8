//! Nested `if` and `else`, as a person would write them.
//!
//! A large tree spends its time on mispredicted branches, so there two things are done about them.
//! Floats are compared as [keys](crate::lower::inputs), since an integer comparison exposes a wrong
//! guess sooner. And a *twig*, a small subtree at the bottom, makes all its tests without a branch.

use super::cost::Cost;
use super::cost::if_else::{CALL, MISPREDICTION, TEST, TWIG_TEST};
use super::problem::Problem;
use super::sets::{self, WideSets};
use crate::lower::forest::{Test, Tree};
use crate::types::Type;

/// Deeper subtrees move into functions. C99 promises only 127 levels, and rustc recurses on them.
const MAX_NESTING: usize = 24;
/// Larger subtrees move into functions, since optimisers are slow on huge ones.
const MAX_FUNCTION_NODES: usize = 2047;
/// Smaller forests keep to plain operators, since people read them.
const MIN_TUNED_NODES: usize = 128;
const MAX_TWIG_SPLITS: usize = 7;

pub(crate) struct IfElse {
    pub(crate) compares_keys: bool,
    /// For each node of each tree, whether its subtree is best done as a twig.
    pub(crate) is_twig: Vec<Vec<bool>>,
    /// For each node of each tree, whether its subtree moves into a function of its own.
    pub(crate) is_outlined: Vec<Vec<bool>>,
    /// The sets that no machine word holds.
    pub(crate) wide_sets: Option<WideSets>,
}

impl IfElse {
    pub(super) fn new(&Problem { forest, target, .. }: &Problem) -> (Self, Cost) {
        let is_tuned = !target.has_small_flash && forest.n_nodes() >= MIN_TUNED_NODES;
        // Compilers choose between integers without a branch of their own accord.
        let has_twigs = is_tuned && forest.payload_type().is_float();
        let most_splits = if has_twigs { MAX_TWIG_SPLITS } else { 0 };
        let (is_twig, cycles): (_, Vec<_>) =
            forest.trees.iter().map(|tree| twigs(tree, most_splits)).unzip();
        let cycles = cycles.iter().map(|cycles| CALL + cycles).sum();

        let is_outlined = forest.trees.iter().map(outline).collect();
        let wide = forest.splits().filter(|split| sets::is_wide(split, Type::U64));
        let wide_sets = WideSets::new(wide, target);
        let plan = Self { compares_keys: is_tuned, is_twig, is_outlined, wide_sets };
        (plan, Cost { row: cycles, tile: Cost::NEVER })
    }
}

/// Which subtrees are quicker as twigs, and the cycles that the whole tree then takes.
fn twigs(tree: &Tree, most_splits: usize) -> (Vec<bool>, f64) {
    let mut is_twig = vec![false; tree.nodes.len()];
    let (mut cycles, mut tests) = (vec![0.0; tree.nodes.len()], vec![0; tree.nodes.len()]);
    for (at, node) in tree.nodes.iter().enumerate().rev() {
        let Some(split) = &node.split else { continue };
        let [left, right] = split.children;
        // A set's comment needs a branch to stand on.
        let own = if matches!(split.test, Test::OneOf(_)) { most_splits + 1 } else { 1 };
        tests[at] = own + tests[left] + tests[right];
        let unlikely = tree.nodes[left].share.min(tree.nodes[right].share);
        let branching = TEST * node.share + MISPREDICTION * unlikely + cycles[left] + cycles[right];
        let as_twig = TWIG_TEST * tests[at] as f64 * node.share;
        is_twig[at] = tests[at] <= most_splits && as_twig < branching;
        cycles[at] = if is_twig[at] { as_twig } else { branching };
    }
    (is_twig, cycles[0])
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
