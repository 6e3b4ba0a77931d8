//! Steps: what each split does to the byte that says where a row is.
//!
//! Number a tree's leaves from left to right, and take its splits in preorder. A row's byte is how
//! far its leaf is known to lie beyond the first leaf under the present split, so the rows that come
//! to the split have 0. Those that go right must *jump* past the left child's leaves. Every other
//! row has more than the jump already: it waits further right, or it has arrived and been passed,
//! and its byte has wrapped. So a step needs no mask of the rows that it is for:
//!
//! ```text
//! byte = max(byte, jump if the test fails) - leaves before the next split
//!
//!        a          leaf of the row      0    1    2    3
//!      /   \        at the start         0    0    0    0
//!     b     c       a: jump 2, less 0    0    0    2    2
//!    / \   / \      b: jump 1, less 2  254  255    0    0
//!   0   1 2   3     c: jump 1, less 2  252  253  254  255     Adding the 4 gives the leaf.
//! ```
//!
//! A byte tells 256 leaves apart, so a larger tree is cut into *pieces*, whose *exits* are leaves or
//! other pieces. In a symmetric tree all the splits of a level make one test, which gives one bit
//! of the leaf's number.

use std::ops::Range;

use super::lines::{Test, Tests};
use crate::evaluate::forest::Forest;

const MOST_SPLITS: usize = 255;
/// The levels of a symmetric tree that one piece takes.
const LEVELS: usize = 8;

#[derive(Debug, Clone, Copy)]
pub(super) struct Step {
    test: Test,
    jump: u8,
    passed: u8,
}

#[derive(Debug)]
pub(super) struct Piece {
    steps: Range<usize>,
    pub(super) kind: Kind,
    /// The number of its first exit.
    first: u16,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Root,
    /// It is for the rows that have come to this exit of an earlier piece.
    Below(u16),
    /// The last levels of a symmetric tree.
    LowLevels,
    /// The levels above those.
    HighLevels,
}

/// The steps of all the trees.
#[derive(Debug, Default)]
pub(super) struct Program {
    steps: Vec<Step>,
    pub(super) pieces: Vec<Piece>,
    /// The payload at each exit.
    pub(super) payloads: Vec<u64>,
}

/// A split from each level, and then the leaves from left to right, if the tree is symmetric.
pub(super) fn levels(forest: &Forest, tree: usize) -> Option<(Vec<usize>, Vec<usize>)> {
    let depth = forest.depths[tree];
    if 2_usize.checked_pow(depth + 1)? - 1 != forest.span(tree).len() {
        return None;
    }
    let test = |node: usize| (forest.nodes[node].slot, forest.nodes[node].bound);
    let (mut splits, mut level) = (Vec::new(), vec![forest.roots[tree] as usize]);
    for _ in 0..depth {
        if level.iter().any(|&node| test(node) != test(level[0])) {
            return None;
        }
        splits.push(level[0]);
        level = level.iter().filter_map(|&node| forest.children(node)).flatten().collect();
    }
    Some((splits, level))
}

/// The most exits that a tree can need. A piece below the root has half its most splits at least.
pub(super) fn most_exits(forest: &Forest, tree: usize) -> usize {
    let splits = forest.span(tree).len() / 2;
    splits + 1 + if splits > MOST_SPLITS { splits / MOST_SPLITS.div_ceil(2) } else { 0 }
}

impl Program {
    /// Appends a tree, whose exits are numbered from the payload at `origin`.
    pub(super) fn push(&mut self, forest: &Forest, tests: &Tests, tree: usize, origin: usize) {
        match levels(forest, tree) {
            Some((splits, leaves)) => {
                let first = (self.payloads.len() - origin) as u16;
                self.payloads.extend(leaves.iter().map(|&leaf| forest.nodes[leaf].bound));
                let (high, low) = splits.split_at(splits.len().saturating_sub(LEVELS));
                for (kind, splits) in [(Kind::LowLevels, low), (Kind::HighLevels, high)] {
                    let start = self.steps.len();
                    self.steps.extend(splits.iter().rev().enumerate().map(|(bit, &split)| Step {
                        test: tests.of(forest.nodes[split]),
                        jump: 1 << bit,
                        passed: 0,
                    }));
                    if kind == Kind::LowLevels || !splits.is_empty() {
                        self.pieces.push(Piece { steps: start..self.steps.len(), kind, first });
                    }
                }
            }
            None => self.push_pieces(forest, tests, tree, origin),
        }
    }

    fn push_pieces(&mut self, forest: &Forest, tests: &Tests, tree: usize, origin: usize) {
        let (root, sizes) = (forest.roots[tree] as usize, piece_sizes(forest, tree));
        let (mut tops, mut pending) = (vec![(root, Kind::Root)], Vec::new());
        while let Some((top, kind)) = tops.pop() {
            let (start, first) = (self.steps.len(), self.payloads.len());
            pending.push(top);
            while let Some(node) = pending.pop() {
                match forest.children(node) {
                    Some([left, right]) if node == top || sizes[node - root] > 0 => {
                        let jump = sizes[left - root] + 1;
                        self.steps.push(Step {
                            test: tests.of(forest.nodes[node]),
                            jump,
                            passed: 0,
                        });
                        pending.extend([right, left]);
                    }
                    children => {
                        let exit = (self.payloads.len() - origin) as u16;
                        tops.extend(children.map(|_| (node, Kind::Below(exit))));
                        self.payloads.push(forest.nodes[node].bound);
                        self.pass(1);
                    }
                }
            }
            self.pass(((self.payloads.len() - first) as u8).wrapping_neg());
            let first = (first - origin) as u16;
            self.pieces.push(Piece { steps: start..self.steps.len(), kind, first });
        }
    }

    fn pass(&mut self, exits: u8) {
        let last = self.steps.last_mut().expect("a tree of one leaf is symmetric");
        last.passed = last.passed.wrapping_add(exits);
    }

    /// Takes `N` rows through a tree's pieces, and leaves each with the number of its exit. Their
    /// bytes in a line start at `line * stride`.
    #[inline(always)]
    pub(super) fn run<const N: usize, const HAS_SETS: bool>(
        &self,
        pieces: &[Piece],
        lines: &[i8],
        stride: usize,
        exits: &mut [u16; N],
    ) {
        let inputs = |step: &Step| -> &[i8; N] {
            lines[step.test.line as usize * stride..].first_chunk().expect("a line has these rows")
        };
        let jump = |step: &Step, input: i8| {
            let input = if HAS_SETS { input & step.test.mask } else { input };
            if input > step.test.cut { step.jump } else { 0 }
        };
        for piece in pieces {
            let (steps, mut bytes) = (&self.steps[piece.steps.clone()], [0_u8; N]);
            if matches!(piece.kind, Kind::Root | Kind::Below(_)) {
                for &step in steps {
                    let inputs = inputs(&step);
                    for row in 0..N {
                        bytes[row] =
                            bytes[row].max(jump(&step, inputs[row])).wrapping_sub(step.passed);
                    }
                }
            } else {
                for &step in steps {
                    let inputs = inputs(&step);
                    for row in 0..N {
                        bytes[row] |= jump(&step, inputs[row]);
                    }
                }
            }
            let (rows, first) = (exits.iter_mut().zip(bytes.map(u16::from)), piece.first);
            match piece.kind {
                Kind::Root | Kind::LowLevels => rows.for_each(|(exit, byte)| *exit = first + byte),
                Kind::Below(top) => {
                    rows.for_each(|(exit, byte)| {
                        *exit = if *exit == top { first + byte } else { *exit }
                    });
                }
                Kind::HighLevels => rows.for_each(|(exit, byte)| *exit += byte << LEVELS),
            }
        }
    }
}

/// For each node, the splits under it that are in its parent's piece: none if it starts a piece.
fn piece_sizes(forest: &Forest, tree: usize) -> Vec<u8> {
    let nodes = forest.span(tree);
    let (root, mut sizes) = (nodes.start, vec![0_u8; nodes.len()]);
    for node in nodes.rev() {
        let Some(children) = forest.children(node) else { continue };
        let [left, right] = children.map(|child| child - root);
        sizes[node - root] = loop {
            match u8::try_from(1 + usize::from(sizes[left]) + usize::from(sizes[right])) {
                Ok(size) => break size,
                Err(_) if sizes[left] > sizes[right] => sizes[left] = 0,
                Err(_) => sizes[right] = 0,
            }
        };
    }
    sizes
}
