//! One round equals that of scikit-learn's `HistGradientBoosting`. `scikit_learn.py` stores its answers.

use serde_json::{Value, from_value};
use treeforge_trainer::{Column, Dataset};

use super::{assert_near, rounds};
use crate::support::{column, fit};

#[test]
fn one_round_equals_scikit_learns() {
    let lines: Vec<Value> = serde_json::from_str(include_str!("scikit_learn.json")).unwrap();
    let columns: Vec<Vec<Option<f64>>> = from_value(lines[0]["columns"].clone()).unwrap();
    let feature =
        |(x, name): (&Vec<Option<f64>>, _)| column(name, x.len(), |row| x[row].unwrap_or(f64::NAN));
    let features = Vec::from_iter(columns.iter().zip(["a", "b", "c"]).map(feature));
    assert_eq!(lines.len(), 6);
    for case in &lines[1..] {
        let target = match case["loss"] == "log_loss" {
            true => Column::labels("y", &from_value::<Vec<u8>>(case["y"].clone()).unwrap()),
            false => Column::numbers("y", &from_value::<Vec<f64>>(case["y"].clone()).unwrap()),
        };
        let mut data = Dataset::new(features.clone(), vec![target]).unwrap();
        if let Some(weights) = from_value(case["weights"].clone()).unwrap() {
            data = data.with_weights(weights).unwrap();
        }
        let trainer = rounds(1).learning_rate(0.3).max_leaf_nodes(6).min_samples_leaf(7);
        let trainer = trainer.criterion(case["loss"].as_str().unwrap().parse().unwrap());
        let model = fit(&trainer.l2(case["l2"].as_f64().unwrap()), &data);
        let expected: Vec<Vec<f64>> = from_value(case["predicted"].clone()).unwrap();
        for (row, expected) in expected.iter().enumerate() {
            let predicted = model.predict(&data.row(row));
            assert_eq!(predicted.len(), expected.len());
            predicted.iter().zip(expected).for_each(|(&a, &b)| assert_near(a, b, 1e-5));
        }
    }
}
