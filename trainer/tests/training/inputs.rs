//! `max_inputs`. Columns have few values, since the probe is slow without optimisation.

use fastrand::Rng;
use treeforge_trainer::{Column, Dataset, ErrorKind, Model, Monotonic, Trainer};

use crate::support::{column, fit, on_threads, plain, score};

fn names(model: &Model) -> Vec<&str> {
    model.features.iter().map(|feature| feature.name.as_str()).collect()
}

/// `twin` nearly repeats `strong`, so it is the second best alone, and adds nothing beside it.
fn sensors(rows: usize) -> Dataset {
    let mut rng = Rng::with_seed(1);
    let noise = column("noise", rows, |_| rng.u8(..4).into());
    let strong = column("strong", rows, |_| rng.u8(..4).into());
    let twin = column("twin", rows, |row| if row % 8 == 0 { 0.0 } else { strong.get(row) });
    let weak = Column::labels("weak", &Vec::from_iter((0..rows).map(|_| rng.char('a'..='b'))));
    let y = column("y", rows, |row| 3.0 * strong.get(row) + weak.get(row) + rng.f64());
    Dataset::new(vec![noise, twin, strong, weak], vec![y]).unwrap()
}

#[test]
fn every_kind_of_model_takes_the_columns_that_work_best_together() {
    let data = sensors(80);
    for trainer in [plain(), plain().trees(3).max_features(4), plain().boost(true).trees(3)] {
        assert_eq!(names(&fit(&trainer.max_inputs(2), &data)), ["strong", "weak"]);
    }
}

#[test]
fn a_limit_that_is_met_changes_no_tree() {
    let data = sensors(80);
    assert_eq!(fit(&plain().max_inputs(4), &data).trees, fit(&plain(), &data).trees);
}

#[test]
fn constraints_follow_their_columns() {
    let trainer = plain().max_inputs(2).monotonic("1", Monotonic::Increasing);
    let model = fit(&trainer.monotonic("3", Monotonic::Decreasing), &sensors(80));
    assert!(model.predict(&[3.0, 0.0]) <= model.predict(&[0.0, 0.0]));
    assert!(model.predict(&[0.0, 1.0]) > model.predict(&[0.0, 0.0]));
}

/// Among many columns of noise, one follows the target by chance, on every fold alike.
#[test]
fn the_score_is_not_flattered_by_the_choice() {
    let (rows, mut rng) = (40, Rng::with_seed(2));
    let noise = (0..120).map(|at| column(&format!("x{at}"), rows, |_| rng.u8(..2).into()));
    let (features, y) = (noise.collect(), column("y", rows, |_| rng.f64()));
    let data = Dataset::new(features, vec![y]).unwrap();
    let trainer = Trainer::new().max_depth(1).folds(4);

    let fitted = trainer.clone().max_inputs(1).fit(&data).unwrap();
    let chosen = data.features().iter().find(|column| column.name == names(&fitted.model)[0]);
    let alone = Dataset::new(vec![chosen.unwrap().clone()], data.targets().to_vec()).unwrap();
    let flattered = score(&trainer.fit(&alone).unwrap().report.estimate.unwrap().metrics);
    let metrics = fitted.report.estimate.unwrap().metrics;
    let (honest, saved) = (score(&metrics), fitted.model.training.held_out_scores[0].model);
    assert_eq!(saved, Some(metrics.targets()[0].error(&fitted.model.targets[0])));
    assert!(honest <= 0.0 && flattered > 0.0, "R² is {honest}, and {flattered} if flattered");
    assert_eq!(fitted.model.training.held_out_errors[0].rows, rows);
}

#[test]
fn threads_change_nothing() {
    let (trainer, data) = (plain().max_inputs(3), sensors(80));
    assert_eq!(on_threads(1, || fit(&trainer, &data)), on_threads(3, || fit(&trainer, &data)));
}

#[test]
fn one_row_is_enough_and_no_input_is_not() {
    assert_eq!(fit(&Trainer::new().max_inputs(1), &sensors(1)).features.len(), 1);
    let error = plain().max_inputs(0).fit(&sensors(8)).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Options);
    assert_eq!(error.to_string(), "`max_inputs` must be at least 1, not 0");
}
