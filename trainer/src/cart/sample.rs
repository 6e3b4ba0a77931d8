//! The rows that one tree is grown from.

use crate::problem::Problem;
use crate::support::buffer::staged;
use crate::support::random::Random;

/// What sets one tree apart from the others on the same data.
#[derive(Debug)]
pub(crate) struct Sample {
    /// Ascending, and each of positive weight.
    pub(crate) rows: Vec<u32>,
    /// By row of the data set.
    pub(crate) weights: Option<Vec<f64>>,
    pub(crate) random: Random,
    /// Whether the tree has all the threads to itself.
    pub(crate) in_parallel: bool,
}

impl Sample {
    /// These rows, with the problem's weights. `stream` picks the tree's randomness.
    pub(crate) fn new(problem: &Problem, rows: Vec<u32>, stream: usize, in_parallel: bool) -> Self {
        let weights = problem.weights.as_deref().map(<[f64]>::to_vec);
        let random = Random::new(problem.options.seed).branch(stream as u64);
        Self { rows, weights, random, in_parallel }
    }

    /// Draws the rows with replacement, as weights.
    pub(crate) fn bootstrap(&mut self, problem: &Problem) {
        let (rows, mut random) = (&mut self.rows, self.random.branch(u64::MAX / 2));
        let mut weights = vec![0.0; problem.data.n_rows()];
        let draws: Vec<u32> = (0..rows.len()).map(|_| rows[random.below(rows.len())]).collect();
        staged(draws.len(), |at| draws[at], |row| weights[row as usize] += 1.0);
        let mut kept = 0;
        for at in 0..rows.len() {
            let row = rows[at] as usize;
            rows[kept] = row as u32;
            kept += usize::from(weights[row] > 0.0);
            weights[row] *= problem.weight(row);
        }
        rows.truncate(kept);
        self.weights = Some(weights);
    }
}
