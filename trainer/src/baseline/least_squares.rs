//! Weighted least squares by the normal equations, whose sums can be shared between folds.

use super::terms::Row;

/// A term is dropped when earlier terms explain all but this part of it.
const DEPENDENT: f64 = 1e-11;

/// The sums of products over some rows.
pub(super) struct NormalEquations {
    n_terms: usize,
    /// Terms by terms. Only the lower triangle is kept.
    gram: Vec<f64>,
    /// Outputs by terms.
    moments: Vec<f64>,
}

/// The coefficients of each output.
pub(super) struct Coefficients {
    n_terms: usize,
    coefficients: Vec<f64>,
}

impl NormalEquations {
    pub(super) fn new(n_terms: usize, n_outputs: usize) -> Self {
        Self {
            n_terms,
            gram: vec![0.0; n_terms * n_terms],
            moments: vec![0.0; n_outputs * n_terms],
        }
    }

    /// Adds a row, given its outputs that are not zero.
    pub(super) fn add_row(&mut self, x: &Row, y: impl Iterator<Item = (usize, f64)>, weight: f64) {
        let n = self.n_terms;
        for (term, &value) in x.dense.iter().enumerate() {
            add_scaled(&mut self.gram[term * n..], weight * value, &x.dense[..=term]);
        }
        let add_to = |line: &mut [f64], scale: f64| {
            add_scaled(line, scale, &x.dense);
            x.ones.iter().for_each(|&term| line[term] += scale);
        };
        x.ones.iter().for_each(|&term| add_to(&mut self.gram[term * n..], weight));
        y.for_each(|(output, value)| add_to(&mut self.moments[output * n..], weight * value));
    }

    pub(super) fn add(&mut self, other: &Self) {
        add_scaled(&mut self.gram, 1.0, &other.gram);
        add_scaled(&mut self.moments, 1.0, &other.moments);
    }

    /// Solves by Cholesky's method. A term that adds nothing gets a coefficient of zero.
    pub(super) fn solve(self) -> Coefficients {
        let Self { n_terms: n, gram: mut factor, moments: mut coefficients } = self;
        let divide = |x: f64, pivot: f64| if pivot > 0.0 { x / pivot } else { 0.0 };
        for i in 0..n {
            let (above, line) = factor.split_at_mut(i * n);
            for (j, other) in above.chunks(n).enumerate() {
                line[j] = divide(line[j] - dot(&line[..j], other), other[j]);
            }
            let rest = line[i] - dot(&line[..i], line);
            line[i] = if rest > DEPENDENT * line[i] { rest.sqrt() } else { 0.0 };
        }
        for b in coefficients.chunks_mut(n) {
            for (i, line) in factor.chunks(n).enumerate() {
                b[i] = divide(b[i] - dot(&line[..i], b), line[i]);
            }
            for (i, line) in factor.chunks(n).enumerate().rev() {
                b[i] = divide(b[i], line[i]);
                let solved = b[i];
                add_scaled(b, -solved, &line[..i]);
            }
        }
        Coefficients { n_terms: n, coefficients }
    }
}

impl Coefficients {
    pub(super) fn predict(&self, x: &Row, outputs: &mut [f64]) {
        for (output, b) in outputs.iter_mut().zip(self.coefficients.chunks(self.n_terms)) {
            *output = dot(&x.dense, b) + x.ones.iter().map(|&term| b[term]).sum::<f64>();
        }
    }
}

fn add_scaled(sums: &mut [f64], scale: f64, values: &[f64]) {
    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += scale * value);
}

/// The dot product of `a` with the start of `b`, in four lanes so that it is vectorised.
fn dot(a: &[f64], b: &[f64]) -> f64 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<4>(), b[..a.len()].as_chunks::<4>());
    let mut lanes = [0.0; 4];
    for (a, b) in a.iter().zip(b) {
        (0..4).for_each(|lane| lanes[lane] += a[lane] * b[lane]);
    }
    lanes.into_iter().chain(a_rest.iter().zip(b_rest).map(|(a, b)| a * b)).sum()
}
