//! Small tables, and ways of looking at what was fitted to them.

use fastrand::Rng;
use treeforge_trainer::metrics::{Metrics, TargetMetrics};
use treeforge_trainer::{Column, Dataset, Model, Pruning, Trainer};

pub(crate) fn plain() -> Trainer {
    Trainer::new().pruning(Pruning::None)
}

pub(crate) fn table(x: &[f64], y: &[f64]) -> Dataset {
    Dataset::new(vec![Column::numbers("x", x)], vec![Column::numbers("y", y)]).unwrap()
}

pub(crate) fn fit(trainer: &Trainer, data: &Dataset) -> Model {
    trainer.fit(data).unwrap().model
}

pub(crate) fn leaves(model: &Model) -> usize {
    model.trees.iter().map(|tree| tree.n_leaves()).sum()
}

pub(crate) fn column(name: &str, rows: usize, value: impl FnMut(usize) -> f64) -> Column {
    Column::numbers(name, &Vec::from_iter((0..rows).map(value)))
}

/// Features of every kind, of which `a`, `level` and `kind` explain part of the numeric target.
pub(crate) fn noisy(rows: usize, seed: u64) -> Dataset {
    let mut rng = Rng::with_seed(seed);
    let a = column("a", rows, |_| rng.f64());
    let gaps = column("gaps", rows, |_| if rng.f64() < 0.1 { f64::NAN } else { rng.f64() });
    let level = column("level", rows, |_| rng.u8(..6).into());
    let kind = Column::labels("kind", &Vec::from_iter((0..rows).map(|_| rng.char('a'..='e'))));
    let y = column("y", rows, |row| {
        4.0 * a.get(row) + 0.5 * level.get(row) + 2.0 * (kind.get(row) % 2.0) + 4.0 * rng.f64()
    });
    Dataset::new(vec![a, gaps, level, kind], vec![y]).unwrap()
}

/// The same features, with the target cut into classes.
pub(crate) fn classified(data: &Dataset, classes: u32) -> Dataset {
    let class = |row| (data.targets()[0].get(row) / 12.5 * f64::from(classes)) as u32;
    let target = Column::labels("y", &Vec::from_iter((0..data.n_rows()).map(class)));
    Dataset::new(data.features().to_vec(), vec![target]).unwrap()
}

pub(crate) fn metrics(model: &Model, data: &Dataset) -> Metrics {
    let mut metrics = Metrics::new(&model.targets);
    for row in 0..data.n_rows() {
        let (x, truth) = (data.row(row), Vec::from_iter(data.truth(row)));
        metrics.add(&model.predict(&x), &model.predict_classes(&x), &truth, data.weight(row));
    }
    metrics
}

/// R² or accuracy.
pub(crate) fn score(metrics: &Metrics) -> f64 {
    match &metrics.targets()[0] {
        TargetMetrics::Regression(scores) => scores.r_squared(),
        TargetMetrics::Classification(scores) => scores.accuracy(),
    }
}

pub(crate) fn on_threads<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(work)
}

#[track_caller]
pub(crate) fn assert_close(actual: &[f64], expected: &[f64], context: impl std::fmt::Display) {
    let is_close = |(a, b): (&f64, &f64)| (a - b).abs() <= 1e-9 * b.abs().max(1e-3);
    let all_close = actual.len() == expected.len() && actual.iter().zip(expected).all(is_close);
    assert!(all_close, "{context}:\n  {actual:?}\nis not\n  {expected:?}");
}
