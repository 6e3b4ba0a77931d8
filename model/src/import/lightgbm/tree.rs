//! One LightGBM tree.

use super::features::make_categorical;
use super::text::Block;
use crate::import::draft::{Draft, SourceNode, feature_index, set_bits};
use crate::{Error, Feature, Node, Precision, Side, Split, Test, Tree, ZERO_BAND, ensure, error};

const CATEGORICAL: u32 = 1;
const DEFAULT_LEFT: u32 = 2;

/// Reads a tree that adds to `score`. Its splits keep their ids, and its leaves follow them.
pub(super) fn read(
    block: &Block<'_>,
    score: usize,
    features: &mut [Feature],
) -> Result<Tree, Error> {
    let is_linear = block.get("is_linear").is_some_and(|flag| flag != "0");
    ensure!(!is_linear, Unsupported, "linear leaves (LightGBM's linear_tree) are not supported");
    let leaves: usize = block.number("num_leaves")?;
    ensure!(leaves > 0, Model, "has no leaves");
    let values: Vec<f64> = block.column("leaf_value", leaves)?;
    let mut splits = Splits::read(block, leaves - 1)?;
    let gains: Vec<f64> = block.statistic("split_gain", leaves - 1)?;
    // LightGBM's own contributions weigh the nodes by their rows.
    let mut rows: Vec<u64> = block.statistic("internal_count", leaves - 1)?;
    rows.append(&mut block.statistic("leaf_count", leaves)?);

    let draft = Draft::walk(score..score + 1, rows.len(), |id, value| {
        let node = Node { split: None, rows: rows[id], weight: rows[id] as f64, impurity: 0.0 };
        if id >= leaves - 1 {
            value[0] = values[id - (leaves - 1)];
            return Ok(SourceNode { node, children: [0; 2], gain: 0.0 });
        }
        let node = Node { split: Some(splits.split(id, features)?), ..node };
        let children = [node_id(splits.left[id], leaves)?, node_id(splits.right[id], leaves)?];
        Ok(SourceNode { node, children, gain: gains[id] })
    })?;
    draft.with_mean_values(Precision::F64).with_impurity_from_gains().finish()
}

/// A negative child is the complement of a leaf's index.
fn node_id(child: i64, leaves: usize) -> Result<i64, Error> {
    let splits = leaves as i64 - 1;
    ensure!(!splits <= child && child < splits, Model, "its child {child} is out of range");
    Ok(if child < 0 { splits + !child } else { child })
}

struct Splits {
    feature: Vec<i64>,
    threshold: Vec<f64>,
    decision: Vec<u32>,
    left: Vec<i64>,
    right: Vec<i64>,
    /// Each is taken by the one split that uses it.
    sets: Vec<Option<Vec<u32>>>,
}

impl Splits {
    fn read(block: &Block<'_>, count: usize) -> Result<Self, Error> {
        let words: Vec<u32> = block.numbers("cat_threshold")?;
        let bounds: Vec<usize> = block.numbers("cat_boundaries")?;
        let fits = bounds.is_sorted() && bounds.last().is_none_or(|&end| end <= words.len());
        ensure!(fits, Model, "cat_boundaries must ascend within cat_threshold");
        Ok(Self {
            feature: block.column("split_feature", count)?,
            threshold: block.column("threshold", count)?,
            decision: block.column("decision_type", count)?,
            left: block.column("left_child", count)?,
            right: block.column("right_child", count)?,
            sets: bounds.windows(2).map(|ends| Some(set_bits(&words[ends[0]..ends[1]]))).collect(),
        })
    }

    fn split(&mut self, id: usize, features: &mut [Feature]) -> Result<Split, Error> {
        let feature = feature_index(self.feature[id], features.len())?;
        let (threshold, decision) = (self.threshold[id], self.decision[id]);
        if decision & CATEGORICAL != 0 {
            make_categorical(&mut features[feature]);
            let set = self.sets.get_mut(threshold as usize).filter(|_| threshold >= 0.0);
            let unusable = || error!(Model, "its set {threshold} is absent or shared");
            return Ok(Split::one_of(
                feature,
                set.and_then(Option::take).ok_or_else(unusable)?,
                Side::Right,
            ));
        }
        let default = Side::left_if(decision & DEFAULT_LEFT != 0);
        let (test, missing) = match decision >> 2 {
            // No value counts as missing, and NaN is taken for zero.
            0 => (Test::AtMost(past_zero_band(threshold)), Side::left_if(0.0 <= threshold)),
            1 => (Test::AtMostNonzero(threshold), default),
            2 => (Test::AtMost(past_zero_band(threshold)), default),
            _ => return Err(error!(Model, "unknown decision_type {decision}")),
        };
        Ok(Split { feature, test, missing })
    }
}

/// LightGBM takes every input in the zero band for 0, so the whole band goes where 0 goes.
fn past_zero_band(threshold: f64) -> f64 {
    if threshold.abs() > ZERO_BAND || threshold.is_nan() {
        threshold
    } else if threshold >= 0.0 {
        ZERO_BAND
    } else {
        (-ZERO_BAND).next_down()
    }
}
