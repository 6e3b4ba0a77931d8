//! The trees of `HistGradientBoosting`.

use super::categories::{Encoding, SET_WORDS, has_bit};
use crate::document::Value;
use crate::import::draft::{Draft, SourceNode, feature_index};
use crate::{Error, Node, Precision, Side, Split, Tree, error};

/// The feature in each of the trees' columns. The estimator moves categorical ones to the front.
pub(super) fn column_order(encodings: &[Option<Encoding>]) -> Vec<usize> {
    let mut features = Vec::from_iter(0..encodings.len());
    features.sort_by_key(|&feature| encodings[feature].is_none());
    features
}

pub(super) fn read_tree(
    arrays: &Value<'_>,
    score: usize,
    columns: &[usize],
    encodings: &[Option<Encoding>],
) -> Result<Tree, Error> {
    let is_leaf: Vec<bool> = arrays.read("is_leaf", Value::numbers)?;
    let count = is_leaf.len();
    let left: Vec<i64> = arrays.column("left", count)?;
    let right: Vec<i64> = arrays.column("right", count)?;
    let column: Vec<i64> = arrays.column("feature_idx", count)?;
    let threshold: Vec<f64> = arrays.column("num_threshold", count)?;
    let missing_left: Vec<bool> = arrays.column("missing_go_to_left", count)?;
    let is_categorical: Vec<bool> = arrays.column("is_categorical", count)?;
    let set: Vec<usize> = arrays.column("bitset_idx", count)?;
    let rows: Vec<u64> = arrays.column("count", count)?;
    let gain: Vec<f64> = arrays.column("gain", count)?;
    let values: Vec<f64> = arrays.column("value", count)?;
    let words: Vec<u32> = arrays.read("raw_left_cat_bitsets", Value::numbers)?;

    let split = |id: usize| {
        let feature = columns[feature_index(column[id], columns.len())?];
        let (missing, children) = (Side::left_if(missing_left[id]), [left[id], right[id]]);
        if !is_categorical[id] {
            return Ok((Split::at_most(feature, threshold[id], missing), children));
        }
        let words = words.chunks_exact(SET_WORDS).nth(set[id]);
        let words = words.ok_or_else(|| error!(Model, "there is no set {}", set[id]))?;
        let encoding = Encoding::of(encodings, feature)?;
        Ok::<_, Error>(encoding.split(
            encoding.codes(),
            |own| has_bit(words, own),
            missing,
            children,
        ))
    };
    let draft = Draft::walk(score..score + 1, count, |id, value| {
        value[0] = values[id];
        let (split, children) = (!is_leaf[id]).then(|| split(id)).transpose()?.unzip();
        let node = Node { split, rows: rows[id], weight: rows[id] as f64, impurity: 0.0 };
        Ok(SourceNode { node, children: children.unwrap_or_default(), gain: gain[id] })
    })?;
    draft.with_mean_values(Precision::F64).with_impurity_from_gains().finish()
}
