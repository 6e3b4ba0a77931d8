//! Gauss-Legendre rules for integrals from 0 to 1.

use std::f64::consts::PI;

/// The most points that one pass over a tree takes.
const MOST_LANES: usize = 8;

/// How many points integrate the Shapley polynomial of a path with this many features.
///
/// Half as many points as features are exact. Past about 90 features fewer will do: a product of
/// `n` lines that are positive on the interval is within rounding error of a polynomial whose
/// degree grows as the root of `n`.
pub(super) fn points_for(features: usize) -> usize {
    features.div_ceil(2).clamp(1, 4 * features.isqrt() + 8)
}

/// Where an integrand is evaluated, and what each value counts for.
#[derive(Debug)]
pub struct Rule {
    /// How many points each pass takes: 2, 4, 6 or 8.
    pub lanes: usize,
    /// Each `t`.
    pub points: Vec<f64>,
    /// The weight of each point.
    pub weights: Vec<f64>,
    /// Each weight times `-1 / (1 - t)`, which is `(o - z) / f` for a row that fails a test.
    pub failing_weights: Vec<f64>,
}

impl Rule {
    /// A rule whose points fill a whole number of passes.
    pub(super) fn with_at_least(points: usize) -> Self {
        let passes = points.div_ceil(MOST_LANES);
        let lanes = points.div_ceil(passes).next_multiple_of(2);
        let count = passes * lanes;
        let (points, weights): (Vec<_>, Vec<_>) =
            (0..count).map(|index| point_and_weight(index, count)).unzip();
        let failing_weights = points.iter().zip(&weights).map(|(t, w)| -w / (1.0 - t)).collect();
        Self { lanes, points, weights, failing_weights }
    }
}

/// Finds a root of the Legendre polynomial by Newton's method, and maps it onto 0 to 1.
fn point_and_weight(index: usize, count: usize) -> (f64, f64) {
    let mut x = (PI * (index as f64 + 0.75) / (count as f64 + 0.5)).cos();
    // That guess has two digits, and each step doubles them.
    for _ in 0..5 {
        let (value, slope) = legendre(count, x);
        x -= value / slope;
    }
    let (_, slope) = legendre(count, x);
    ((1.0 - x) / 2.0, 1.0 / ((1.0 - x) * (1.0 + x) * slope * slope))
}

/// The value and slope of the Legendre polynomial of this degree.
fn legendre(degree: usize, x: f64) -> (f64, f64) {
    let (mut previous, mut value) = (1.0, x);
    for k in (2..=degree).map(|k| k as f64) {
        (previous, value) = (value, ((2.0 * k - 1.0) * x * value - (k - 1.0) * previous) / k);
    }
    (value, degree as f64 * (previous - x * value) / ((1.0 - x) * (1.0 + x)))
}
