//! What both programs share: their arguments, the table, and the clock.

use std::error::Error;
use std::time::Instant;

use serde_json::Value;
use treeforge_trainer::Dataset;
use treeforge_trainer::table::{Format, Selection, Table, Task};

pub type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Reads `FILE OPTIONS`, where the options are a JSON object. Of them, `target`, `features` and
/// `classify` say how to read the CSV file.
pub fn read_arguments() -> Result<(Dataset, Value)> {
    let [_, file, options] = &Vec::from_iter(std::env::args())[..] else {
        return Err("usage: PROGRAM FILE OPTIONS".into());
    };
    let options: Value = serde_json::from_str(options)?;
    let selection = Selection {
        task: Some(if options["classify"] == true {
            Task::Classification
        } else {
            Task::Regression
        }),
        features: serde_json::from_value::<Option<_>>(options["features"].clone())?
            .unwrap_or_default(),
        ..Selection::target(options["target"].as_str().unwrap_or("y"))
    };
    Ok((Table::open(file, Format::default())?.dataset(&selection)?.dataset, options))
}

/// The median seconds of `work`, repeated for the option `seconds` in all, and its last result.
pub fn time<T>(options: &Value, mut work: impl FnMut() -> Result<T>) -> Result<(f64, T)> {
    let mut times = Vec::new();
    loop {
        let start = Instant::now();
        let result = work()?;
        times.push(start.elapsed().as_secs_f64());
        if times.iter().sum::<f64>() >= options["seconds"].as_f64().unwrap_or(0.0) {
            times.sort_by(f64::total_cmp);
            return Ok((times[times.len() / 2], result));
        }
    }
}

/// The mean squared error, or the share of wrong classes, on the rows that were fitted.
pub fn training_error(data: &Dataset, predicted: impl Iterator<Item = f64>) -> f64 {
    let loss = |(row, predicted): (usize, f64)| {
        let error = predicted - data.targets()[0].get(row);
        if data.is_classification() { f64::from(error != 0.0) } else { error * error }
    };
    predicted.enumerate().map(loss).sum::<f64>() / data.n_rows() as f64
}
