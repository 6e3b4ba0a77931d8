//! A scikit-learn pipeline as one function of the raw columns, checked against Python's answers.

use treeforge_macros::model;

/// The imputer, the scaler and the encoder are folded into the trees.
#[model("models/mass.json")]
fn grams(
    species: &str,
    sex: Option<&str>,
    bill_length_mm: Option<f64>,
    flipper_length_mm: Option<f64>,
) -> f64;

/// Rows, each with the pipeline's own prediction. `fit.py` writes it.
const SAMPLE: &str = include_str!("../models/mass.sample.csv");

fn main() {
    let mass = grams("Gentoo", Some("female"), Some(46.1), None);
    println!("a Gentoo with unmeasured flippers weighs {mass:.0} g");

    let rows = Vec::from_iter(SAMPLE.lines().skip(1));
    for row in &rows {
        let cell = |at| row.split(',').nth(at).filter(|cell| *cell != "nan");
        let text = |at| cell(at).map(|cell| cell.trim_matches('"'));
        let number = |at| cell(at).map(|cell| cell.parse().unwrap());
        let found = grams(text(0).unwrap(), text(1), number(2), number(3));
        assert_eq!(Some(found), number(4), "{row}");
    }
    println!("all {} rows give the pipeline's own bits", rows.len());
}
