//! Times the Rust peer that the option `peer` names, at the option `max_depth`.

use linfa::prelude::{Fit, Predict};
use ndarray::{Array1, Array2};
use serde_json::{Value, json};
use smartcore::linalg::basic::matrix::DenseMatrix;
use smartcore::tree::decision_tree_classifier::{
    DecisionTreeClassifier, DecisionTreeClassifierParameters,
};
use smartcore::tree::decision_tree_regressor::{
    DecisionTreeRegressor, DecisionTreeRegressorParameters,
};
use trainers::{Result, read_arguments, time, training_error};
use treeforge_trainer::Dataset;

fn main() -> Result<()> {
    let (data, options) = read_arguments()?;
    let depth = options["max_depth"].as_u64().ok_or("no max_depth")? as u16;
    let (seconds, predicted) = match options["peer"].as_str() {
        Some("linfa-trees") => linfa(&data, &options, depth)?,
        Some("smartcore") => smartcore(&data, &options, depth)?,
        _ => return Err("no such peer".into()),
    };
    println!(
        "{}",
        json!({ "seconds": seconds, "error": training_error(&data, predicted.into_iter()) })
    );
    Ok(())
}

fn targets(data: &Dataset) -> impl Iterator<Item = f64> {
    (0..data.n_rows()).map(|row| data.targets()[0].get(row))
}

/// linfa-trees only classifies.
fn linfa(data: &Dataset, options: &Value, depth: u16) -> Result<(f64, Vec<f64>)> {
    let shape = (data.n_rows(), data.features().len());
    let x = Array2::from_shape_fn(shape, |(row, column)| data.features()[column].get(row) as f32);
    let table = linfa::Dataset::new(x, Array1::from_iter(targets(data).map(|y| y as usize)));
    let parameters = linfa_trees::DecisionTree::params().max_depth(Some(depth.into()));
    let (seconds, tree) = time(options, || Ok(parameters.fit(&table)?))?;
    Ok((seconds, tree.predict(table.records()).iter().map(|&class| class as f64).collect()))
}

fn smartcore(data: &Dataset, options: &Value, depth: u16) -> Result<(f64, Vec<f64>)> {
    let rows = data.n_rows();
    let cells =
        data.features().iter().flat_map(|column| (0..rows).map(|row| column.get(row) as f32));
    let x = DenseMatrix::new(rows, data.features().len(), cells.collect(), true)?;
    if data.is_classification() {
        let y: Vec<u32> = targets(data).map(|y| y as u32).collect();
        let parameters = DecisionTreeClassifierParameters::default().with_max_depth(depth);
        let (seconds, tree) =
            time(options, || Ok(DecisionTreeClassifier::fit(&x, &y, parameters.clone())?))?;
        return Ok((seconds, tree.predict(&x)?.into_iter().map(f64::from).collect()));
    }
    let y: Vec<f64> = targets(data).collect();
    let parameters = DecisionTreeRegressorParameters::default().with_max_depth(depth);
    let (seconds, tree) =
        time(options, || Ok(DecisionTreeRegressor::fit(&x, &y, parameters.clone())?))?;
    Ok((seconds, tree.predict(&x)?))
}
