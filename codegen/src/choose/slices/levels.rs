//! Levels: for shallow trees that are nearly complete, half the loads that [steps](super::steps) take.
//!
//! Each tree is padded to one depth, and bit `l` of a leaf's number says whether its path goes right
//! at level `l`. So plane `l` is a choice among that level's tests, by the planes before it:
//!
//! ```text
//!         a            plane 0 = a
//!      /     \         plane 1 = if plane 0 { c } else { b }
//!     b       c        plane 2 = if plane 1 { if plane 0 { g } else { e } }
//!    / \     / \                 else       { if plane 0 { f } else { d } }
//!   d   e   f   g
//! ```
//!
//! A *quad* is four tests that the last two planes choose among, which is done in registers. The
//! earlier planes then choose among the level's quads. The first quad holds levels 0 and 1.

use super::circuit::Test;
use crate::lower::forest::{Split, Tree};

/// A tree's first quad holds these levels.
pub(crate) const TOP_LEVELS: usize = 2;

/// The quads of a tree of this depth. Those of level `l` start at `2^l / 4`.
pub(crate) fn quads(depth: usize) -> usize {
    1 << (depth - TOP_LEVELS)
}

/// The sides taken on the way to each node, as the low bits of a leaf's number.
fn paths(tree: &Tree) -> Vec<usize> {
    let mut paths = vec![0; tree.nodes.len()];
    for (at, node) in tree.nodes.iter().enumerate() {
        if let Some(split) = &node.split {
            paths[split.children[0]] = paths[at];
            paths[split.children[1]] = paths[at] | 1 << node.depth;
        }
    }
    paths
}

/// The tests of a tree's quads. Any test will do below a leaf.
pub(crate) fn tests(tree: &Tree, depth: usize, test: impl Fn(&Split) -> Test) -> Vec<Test> {
    let mut tests = vec![Test::default(); 1 << depth];
    for (node, path) in tree.nodes.iter().zip(paths(tree)) {
        let Some(split) = &node.split else { continue };
        let within_level = match node.depth.checked_sub(TOP_LEVELS) {
            None => path,
            Some(earlier) => 4 * (path % (1 << earlier)) + (path >> earlier),
        };
        tests[(1 << node.depth) + within_level] = test(split);
    }
    tests
}

/// The payload for each number. A leaf above the last level has many.
pub(crate) fn payloads(tree: &Tree, depth: usize) -> Vec<u64> {
    let mut payloads = vec![0; 1 << depth];
    for (node, path) in tree.nodes.iter().zip(paths(tree)).filter(|(node, _)| node.split.is_none())
    {
        payloads[path..].iter_mut().step_by(1 << node.depth).for_each(|to| *to = node.payload);
    }
    payloads
}
