//! A deeper tree always fits its training rows better, and soon fits new rows worse. Pruning
//! finds a good size unaided, and a forest does better than any one tree.

use anyhow::Result;
use fastrand::Rng;
use treeforge_model::Model;
use treeforge_trainer::{Column, Dataset, Pruning, Trainer};

use crate::Point;
use crate::plot::{BLUE, GREY, INK, Mark, Plot, VERMILION};

const DEEPEST: u32 = 16;

pub(crate) fn run() -> Result<Plot> {
    let (training, held_out) = (sample(600, 4)?, sample(2000, 5)?);
    let (mut seen, mut unseen): (Vec<Point>, Vec<Point>) = (Vec::new(), Vec::new());
    for depth in 1..=DEEPEST {
        let trainer = Trainer::new().max_depth(depth as usize).pruning(Pruning::None);
        let model = trainer.fit(&training)?.model;
        seen.push((depth.into(), rmse(&model, &training)));
        unseen.push((depth.into(), rmse(&model, &held_out)));
    }
    let deepest = unseen[unseen.len() - 1].1;
    let pruned = rmse(&Trainer::new().fit(&training)?.model, &held_out);
    let forest = rmse(&Trainer::new().trees(50).fit(&training)?.model, &held_out);

    assert!(seen.is_sorted_by(|shallow, deep| shallow.1 >= deep.1));
    assert!(forest < pruned && pruned < deepest);

    let level = |error| vec![(1.0, error), (DEEPEST.into(), error)];
    Ok(Plot {
        title: "A deep tree learns the noise",
        finding: format!(
            "Held-out RMSE is {deepest:.2} at depth {DEEPEST}, {pruned:.2} after pruning, and {forest:.2} for a forest of 50."
        ),
        x: ("depth", 1.0..DEEPEST.into()),
        y: ("RMSE", 0.0..1.6),
        series: vec![
            ("training rows", Mark::Line, GREY, seen),
            ("held-out rows", Mark::Line, VERMILION, unseen),
            ("pruned, held out", Mark::Line, INK, level(pruned)),
            ("forest, held out", Mark::Line, BLUE, level(forest)),
        ],
    })
}

/// A product, two slopes and a useless column, under noise.
fn sample(rows: usize, seed: u64) -> Result<Dataset> {
    let mut random = Rng::with_seed(seed);
    let x: Vec<[f64; 5]> = (0..rows).map(|_| [(); 5].map(|()| random.f64())).collect();
    let signal = x.iter().map(|[a, b, c, d, _]| 4.0 * a * b + 2.5 * (c + d));
    let y: Vec<f64> = signal.map(|y| y + 3.0 * (random.f64() - 0.5)).collect();
    Ok(Dataset::from_rows(&["a", "b", "c", "d", "e"], &x, Column::numbers("y", &y))?)
}

fn rmse(model: &Model, data: &Dataset) -> f64 {
    let error = |row| model.predict(&data.row(row))[0] - data.targets()[0].get(row);
    ((0..data.n_rows()).map(|row| error(row).powi(2)).sum::<f64>() / data.n_rows() as f64).sqrt()
}
