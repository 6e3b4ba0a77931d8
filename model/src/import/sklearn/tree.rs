//! The arrays of scikit-learn's `tree_`.

use std::ops::Range;

use crate::document::Value;
use crate::import::draft::{Draft, SourceNode, feature_index};
use crate::{Error, ModelParts, Node, Precision, Side, Split, Target, Tree};

const NO_CHILD: i64 = -1;

/// A tree on its own or in a forest, with a value for every score.
pub(super) fn read_plain(arrays: &Value<'_>, model: &ModelParts) -> Result<Tree, Error> {
    // Each target's classes are padded to those of the widest.
    let padded = model.targets.iter().map(Target::n_scores).max().unwrap_or(1);
    let stride = padded.saturating_mul(model.targets.len());
    let draft = walk(arrays, 0..model.base_scores.len(), stride, model, |stored, value| {
        let mut start = 0;
        for (target, stored) in model.targets.iter().zip(stored.chunks(padded)) {
            let width = target.n_scores();
            value[start..start + width].copy_from_slice(&stored[..width]);
            start += width;
        }
    })?;
    draft.finish()
}

/// A tree of gradient boosting, which adds `rate` times its leaves to `score`.
pub(super) fn read_stage(
    arrays: &Value<'_>,
    score: usize,
    rate: f64,
    model: &ModelParts,
) -> Result<Tree, Error> {
    let draft =
        walk(arrays, score..score + 1, 1, model, |stored, value| value[0] = rate * stored[0])?;
    draft.with_mean_values(Precision::F64).finish()
}

/// `convert` makes a node's value from the `stride` numbers that are stored for it.
fn walk(
    arrays: &Value<'_>,
    scores: Range<usize>,
    stride: usize,
    model: &ModelParts,
    convert: impl Fn(&[f64], &mut [f64]),
) -> Result<Draft, Error> {
    let left: Vec<i64> = arrays.read("children_left", Value::numbers)?;
    let count = left.len();
    let right: Vec<i64> = arrays.column("children_right", count)?;
    let feature: Vec<i64> = arrays.column("feature", count)?;
    let threshold: Vec<f64> = arrays.column("threshold", count)?;
    let missing_left: Vec<bool> = arrays.column("missing_go_to_left", count)?;
    let rows: Vec<u64> = arrays.column("n_node_samples", count)?;
    let weight: Vec<f64> = arrays.column("weighted_n_node_samples", count)?;
    let impurity: Vec<f64> = arrays.column("impurity", count)?;
    let values: Vec<f64> = arrays.column("value", count.saturating_mul(stride))?;
    Draft::walk(scores, count, |id, value| {
        convert(&values[id * stride..][..stride], value);
        let mut node = Node {
            split: None,
            rows: rows[id],
            // Negative sample weights are allowed there, and leave these without meaning.
            weight: weight[id].max(0.0),
            impurity: if impurity[id].is_nan() { 0.0 } else { impurity[id] },
        };
        if left[id] != NO_CHILD {
            let feature = feature_index(feature[id], model.features.len())?;
            node.split =
                Some(Split::at_most(feature, threshold[id], Side::left_if(missing_left[id])));
        }
        Ok(SourceNode { node, children: [left[id], right[id]], gain: 0.0 })
    })
}
