//! One of CatBoost's trees, in preorder.

use super::features::Question;
use super::saved::{SavedNode, SavedTree, Shape};
use crate::import::draft::{Draft, SourceNode};
use crate::{Error, Node, Precision, Side, Tree, TreeBuilder, ensure, error};

pub(super) fn read(
    saved: &SavedTree,
    questions: &[Question],
    dimension: usize,
    scale: f64,
) -> Result<Tree, Error> {
    let leaves = match &saved.shape {
        Shape::Symmetric(splits) => 1_usize.checked_shl(splits.len() as u32).unwrap_or(usize::MAX),
        Shape::Linked(_) => saved.weights.len(),
    };
    let (values, weights) = (saved.values.len(), saved.weights.len());
    ensure!(
        leaves.checked_mul(dimension) == Some(values) && [0, leaves].contains(&weights),
        Model,
        "has {values} values and {weights} weights, which do not fit its leaves"
    );
    let count = if let Shape::Linked(nodes) = &saved.shape { nodes.len() } else { 2 * leaves - 1 };

    let draft = Draft::walk(0..dimension, count, |id, value| match node(&saved.shape, id) {
        SavedNode::Leaf(leaf) => {
            for (entry, saved) in value.iter_mut().zip(&saved.values[leaf * dimension..]) {
                *entry = saved * scale;
            }
            let weight = saved.weights.get(leaf).copied().unwrap_or(0.0);
            Ok(SourceNode { node: Node { weight, ..Node::leaf() }, children: [0; 2], gain: 0.0 })
        }
        SavedNode::Split(number, [fails, holds]) => {
            let question = questions.get(number).ok_or_else(|| {
                error!(Model, "tests split {number}, but the model has {}", questions.len())
            })?;
            let children =
                if question.holds == Side::Left { [holds, fails] } else { [fails, holds] };
            let node = Node::split(question.split.clone());
            Ok(SourceNode { node, children: children.map(|id| id as i64), gain: 0.0 })
        }
    })?;
    let draft = draft.with_summed_weights().with_mean_values(Precision::F64);
    draft.with_gains_from_values().with_impurity_from_gains().finish()
}

/// A symmetric tree's nodes are numbered level by level. Its last split is at the root, which is
/// how CatBoost draws it and computes its SHAP values.
fn node(shape: &Shape, id: usize) -> SavedNode {
    match shape {
        Shape::Linked(nodes) => nodes[id],
        Shape::Symmetric(splits) => match splits.iter().nth_back((id + 1).ilog2() as usize) {
            Some(&split) => SavedNode::Split(split, [2 * id + 1, 2 * id + 2]),
            None => SavedNode::Leaf(id + 1 - (1 << splits.len())),
        },
    }
}

/// A tree of one leaf.
pub(super) fn constant(value: &[f64]) -> Result<Tree, Error> {
    let mut builder = TreeBuilder::new(0..value.len());
    builder.push(Node::leaf(), value);
    builder.finish()
}
