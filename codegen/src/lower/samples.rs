//! Trees for unit tests, written as their nodes in preorder.
//!
//! `x0<=2` is a threshold, and `x0<=2?` one whose missing values go left. `x2=0,1` is a set among
//! [`CODES`] categories, and a bare number is a leaf.

use treeforge_model::{Codes, Precision, Side};

use super::forest::{Categories, Column, Forest, Node, Payload, Split, Test, Tree, View};
use super::inputs::{Inputs, MissingValues};
use super::passes;
use crate::types::Type;

pub(crate) const INPUTS: Inputs = Inputs {
    ty: Type::F32,
    features: 4,
    is_extended: false,
    comparison: Precision::F32,
    missing_values: MissingValues::None,
};
const CODES: u32 = 4;

pub(crate) fn tree(outline: &str) -> Tree {
    let mut nodes: Vec<_> = outline.split(' ').map(node).collect();
    let mut subtrees = Vec::new();
    for (at, node) in nodes.iter_mut().enumerate().rev() {
        if let Some(split) = &mut node.split {
            split.children = [(); 2].map(|()| subtrees.pop().unwrap());
        }
        subtrees.push(at);
    }
    Tree { nodes, score: 0 }
}

fn node(word: &str) -> Node {
    let split = word.split_once('=').map(|(feature, operand)| {
        let (view, test) = if feature.ends_with('<') {
            let threshold = operand.trim_end_matches('?').parse().unwrap();
            let missing = Side::left_if(operand.ends_with('?'));
            (View::Number, Test::AtMost { threshold, missing })
        } else {
            let members = operand.split(',').map(|code| code.parse().unwrap()).collect();
            (View::Category(Categories::new(Codes::Listed, CODES)), Test::OneOf(members))
        };
        let feature = feature.trim_matches(['x', '<']).parse().unwrap();
        Split { column: Column { feature, view }, test, children: [0, 0] }
    });
    Node { split, payload: word.parse().unwrap_or(0), depth: 0, share: 1.0 }
}

/// The nodes that can be reached, as [`tree`] reads them.
pub(crate) fn outline(tree: &Tree) -> String {
    let (mut words, mut pending) = (Vec::new(), vec![0]);
    while let Some(at) = pending.pop() {
        let Some(Split { column: Column { feature, .. }, test, children }) = &tree.nodes[at].split
        else {
            words.push(tree.nodes[at].payload.to_string());
            continue;
        };
        words.push(match test {
            Test::AtMost { threshold, missing: Side::Left } => format!("x{feature}<={threshold}?"),
            Test::AtMost { threshold, .. } => format!("x{feature}<={threshold}"),
            Test::OneOf(members) => {
                let members: Vec<_> = members.iter().map(u32::to_string).collect();
                format!("x{feature}={}", members.join(","))
            }
        });
        pending.extend(children.iter().rev());
    }
    words.join(" ")
}

/// The outline of a tree once a pass has run on it.
pub(crate) fn after(pass: impl FnOnce(&mut Tree), before: &str) -> String {
    let mut tree = tree(before);
    pass(&mut tree);
    outline(&tree)
}

/// Copies of one tree, after all the passes.
pub(crate) fn forest(outline: &str, copies: usize) -> Forest {
    let mut trees: Vec<_> = (0..copies).map(|_| tree(outline)).collect();
    passes::run(&mut trees, INPUTS);
    Forest::new(trees, Payload::Term(Type::F32))
}
