//! `IsolationForest`, as a classifier whose second class is the outliers.
//!
//! The raw score is the total length of a row's paths, negated, so that it rises for an outlier.
//! The link makes that the anomaly score, which is `-score_samples`.

use super::tree;
use crate::document::{Value, each};
use crate::{Error, Link, ModelParts, Precision, ensure};

pub(super) fn read(document: &Value<'_>, parts: &mut ModelParts) -> Result<(), Error> {
    let is_binary = matches!(&parts.targets[..], [one] if one.classes.len() == 2);
    ensure!(is_binary, Model, "an isolation forest has one target of two classes");
    let trees = document.read("trees", Value::list)?;
    let divisor =
        trees.len() as f64 * document.read("average_path_length", Value::number::<f64>)?;
    let offset: f64 = document.read("offset", Value::number)?;
    parts.link = Link::Exp2 { divisor };
    parts.targets[0].cutoff = Some(parts.link.least_score(Precision::F64, |score| score > -offset));
    parts.base_scores = vec![0.0];
    parts.trees = each("tree", trees, |arrays| {
        let depths: Vec<f64> = arrays.read("path_lengths", Value::numbers)?;
        let rests: Vec<f64> = arrays.column("average_path_lengths", depths.len())?;
        let values = depths.iter().zip(rests).map(|(depth, rest)| -(depth + rest - 1.0));
        tree::read_scalar(arrays, 0, values.collect(), parts)
    })?;
    Ok(())
}
