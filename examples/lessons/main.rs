//! Three lessons on when to trust a tree. Each prints its figures and draws `NAME.svg`:
//!
//! ```console
//! cargo run --example lessons [FOLDER]
//! ```

mod extrapolation;
mod overfitting;
mod plot;
mod staircase;

use std::path::PathBuf;
use std::{env, fs};

use anyhow::{Context, Result};
use treeforge_model::Model;
use treeforge_trainer::{Column, Dataset};

use plot::Plot;

fn main() -> Result<()> {
    let folder = PathBuf::from(env::args_os().nth(1).unwrap_or_else(|| ".".into()));
    for (name, plot) in lessons()? {
        let path = folder.join(name).with_extension("svg");
        fs::write(&path, plot.to_svg()?).with_context(|| path.display().to_string())?;
        println!("{}\n  {}\n  {}\n", plot.title, plot.finding, path.display());
    }
    Ok(())
}

fn lessons() -> Result<[(&'static str, Plot); 3]> {
    Ok([
        ("extrapolation", extrapolation::run()?),
        ("staircase", staircase::run()?),
        ("overfitting", overfitting::run()?),
    ])
}

type Point = (f64, f64);

/// Points of `truth` at evenly spaced `x` from 0 to 10, with bell-shaped noise of this deviation.
fn noisy(truth: impl Fn(f64) -> f64, deviation: f64, count: u32, seed: u64) -> Vec<Point> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut noise = || deviation * ((0..12).map(|_| random.f64()).sum::<f64>() - 6.0);
    let xs = (0..count).map(|at| 10.0 * (f64::from(at) + 0.5) / f64::from(count));
    xs.map(|x| (x, truth(x) + noise())).collect()
}

fn dataset(points: &[Point]) -> Result<Dataset> {
    let (x, y): (Vec<f64>, Vec<f64>) = points.iter().copied().unzip();
    Ok(Dataset::new(vec![Column::numbers("x", &x)], vec![Column::numbers("y", &y)])?)
}

/// The least-squares line through the points.
fn fit_line(points: &[Point]) -> impl Fn(f64) -> f64 + use<> {
    let (mean_x, mean_y) = (mean(points, |(x, _)| x), mean(points, |(_, y)| y));
    let covariance = mean(points, |(x, y)| (x - mean_x) * (y - mean_y));
    let slope = covariance / mean(points, |(x, _)| (x - mean_x).powi(2));
    move |x| mean_y + slope * (x - mean_x)
}

fn as_function(model: &Model) -> impl Fn(f64) -> f64 {
    |x| model.predict(&[x])[0]
}

fn rmse(points: &[Point], predict: impl Fn(f64) -> f64) -> f64 {
    mean(points, |(x, y)| (predict(x) - y).powi(2)).sqrt()
}

fn mean(points: &[Point], of: impl Fn(Point) -> f64) -> f64 {
    points.iter().copied().map(of).sum::<f64>() / points.len() as f64
}

/// A function's graph from 0 to 10.
fn graph(function: impl Fn(f64) -> f64) -> Vec<Point> {
    (0..=640).map(|at| f64::from(at) / 64.0).map(|x| (x, function(x))).collect()
}

#[test]
fn the_pictures_beside_the_lessons_are_current() -> Result<()> {
    for (name, plot) in lessons()? {
        let path = format!("{}/examples/lessons/{name}.svg", env!("CARGO_MANIFEST_DIR"));
        let is_current = fs::read_to_string(&path)?.lines().eq(plot.to_svg()?.lines());
        assert!(is_current, "{path} is stale: cargo run --example lessons examples/lessons");
    }
    Ok(())
}
