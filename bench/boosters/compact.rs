//! Sweeps hessboost's compact models, for the firmware benchmark.
//!
//! `PROGRAM FOLDER CLASSES BUDGETS` fits the table in the folder, whose files hold `f32` values row by
//! row. For each setting and budget it prints the bytes and description of the longest model that
//! fits, and of one half as long. Their raw scores for the test rows go to `predicted`.

use std::error::Error;
use std::path::Path;

use hessboost::config::MaxDeltaStep;
use hessboost::objective::Multiclass;
use hessboost::prelude::{DMatrix, Objective, RegLoss, TrainingParams, TreeMethod, train};

/// The prices of a new feature and threshold, for a target of unit variance.
const PENALTIES: [f64; 3] = [0.0, 1.0, 8.0];

fn main() -> Result<(), Box<dyn Error>> {
    let [_, folder, classes, budgets] = &Vec::from_iter(std::env::args())[..] else {
        return Err("usage: PROGRAM FOLDER CLASSES BUDGETS".into());
    };
    let (folder, classes) = (Path::new(folder), classes.parse::<usize>()?);
    let budgets = budgets.split(',').map(str::parse).collect::<Result<Vec<usize>, _>>()?;
    let read = |name| {
        let bytes = std::fs::read(folder.join(name))?;
        let numbers = bytes.as_chunks().0.iter().map(|&four| f32::from_le_bytes(four));
        Ok::<_, std::io::Error>(Vec::from_iter(numbers))
    };
    let (x, y, test) = (read("x")?, read("y")?, read("test")?);
    let features = x.len() / y.len();
    let rows = DMatrix::from_dense(&x, y.len(), features)?.with_labels(&y)?;
    let test = DMatrix::from_dense(&test, test.len() / features, features)?;
    let mean =
        |of: &dyn Fn(f64) -> f64| y.iter().map(|&y| of(y.into())).sum::<f64>() / y.len() as f64;
    let variance = if classes == 0 { mean(&|y| y * y) - mean(&|y| y).powi(2) } else { 1.0 };
    // It doubles softmax's hessian, and so needs twice the rate.
    let (objective, width, factor) = match classes {
        0 => (Objective::SquaredError(RegLoss::default()), 1, 1.0),
        2 => (Objective::BinaryLogistic(RegLoss::default()), 1, 1.0),
        _ => (Objective::Softprob(Multiclass::new(classes)?), classes, 2.0),
    };

    let mut predicted = Vec::new();
    let shapes = [2, 3, 5].into_iter().flat_map(|depth| [0.15, 0.5].map(|rate| (depth, rate)));
    for ((depth, rate), penalty) in shapes.flat_map(|shape| PENALTIES.map(|p| (shape, p))) {
        let options = TrainingParams::builder()
            .objective(objective.clone())
            .tree_method(TreeMethod::Hist)
            .max_depth(depth)
            .eta(rate * factor)
            .max_delta_step(if classes == 0 {
                MaxDeltaStep::default()
            } else {
                MaxDeltaStep::Bounded(3.0)
            })
            .toad_penalty_feature(penalty * variance)
            .toad_penalty_threshold(penalty * variance)
            .global_pool()
            .build()?;
        // A leaf takes over four bytes, but deep trees are seldom full.
        let most = budgets[budgets.len() - 1] / (width * [16, 28, 44, 64][depth - 2]) + 1;
        let model = train(&options, &rows, most)?;
        let compact = |rounds: usize| model.slice(..rounds, 1)?.to_compact();
        let bytes = |rounds| {
            let bytes = compact(rounds).expect("trees are compact").encode();
            let metadata = u32::from_le_bytes([bytes[5], bytes[6], bytes[7], bytes[8]]);
            bytes.len() - 9 - metadata as usize
        };
        for &budget in &budgets {
            let longest = Vec::from_iter(1..=most).partition_point(|&n| bytes(n) <= budget);
            for rounds in [longest, longest / 2].into_iter().filter(|&rounds| rounds > 0) {
                let size = bytes(rounds);
                println!("{size} {rounds} rounds of depth {depth}, rate {rate}, penalty {penalty}");
                let scores = compact(rounds)?.predict_margin(&test)?.into_vec();
                predicted.extend(scores.into_iter().flat_map(f32::to_le_bytes));
            }
        }
    }
    Ok(std::fs::write(folder.join("predicted"), predicted)?)
}
