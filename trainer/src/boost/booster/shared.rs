//! One tree for all the classes of a target, whose leaves hold a value for each.
//!
//! Classes then learn from each other's splits, which matters most where each has few rows. Searching
//! on every class's gradients would cost as much as a tree for each. So a round draws half of the
//! classes, and grows the tree that best tells them from the rest. That is a random projection of the
//! gradients, as in SketchBoost (Iosipoi and Vakhrushev, 2022).

use rayon::prelude::*;

use super::{Booster, NewTree};
use crate::boost::gradients::{Gradients, probability_of};
use crate::boost::grow::Shape;
use crate::boost::lanes::{LANES, padded};
use crate::boost::leaves;
use crate::boost::objective::Loss;
use crate::boost::sums::Sums;
use crate::boost::threads::Threads;
use crate::support::buffer::staged;

/// A Newton step below this is left out, so that a leaf stores only the classes that it concerns.
const LEAST_STEP: f64 = 0.02;

impl Booster<'_> {
    /// `classes` are the scores of a target's outputs, from `first`.
    pub(super) fn add_shared_tree<T>(
        &self,
        first: usize,
        classes: &mut [Vec<[f32; LANES]>],
        threads: Threads,
        keep: impl Fn(NewTree) -> T,
    ) -> T {
        let (rows, mut random) = (self.prepared.bins.rows, self.random_for(first));
        let mut is_drawn = Vec::from_iter((0..classes.len()).map(|at| at % 2 == 1));
        random.shuffle(&mut is_drawn);
        self.prepared.with_workspace(|workspace| {
            let usual = self.gradients(first, &[], random.next());
            let drawn = classes.iter().zip(&is_drawn).filter(|(_, is_drawn)| **is_drawn);
            let drawn = Vec::from_iter(drawn.map(|(scores, _)| scores.as_slice()));
            let scores = &probability_of(&drawn, usual.normalisers, threads);
            let class_of = usual.truth.as_flattened();
            let truth = &padded(rows, |row| f32::from(is_drawn[class_of[row] as usize]));
            let gradients = Gradients { loss: Loss::Drawn, scores, truth, ..usual };
            let (shape, units) = self.grow(&gradients, workspace, random, threads);

            let mut leaves = vec![0; rows];
            for (leaf, pieces) in (0..).zip(&shape.rows) {
                let own = pieces.iter().flat_map(|rows| rows.drawn().chain(rows.others()));
                own.for_each(|row| leaves[row] = leaf);
            }
            let grain = threads.grain(classes.len(), 4 * rows * classes.len());
            let classes = classes.par_iter_mut().enumerate().with_min_len(grain);
            let add = |(class, scores): (usize, &mut Vec<_>)| {
                self.add_class(first + class, scores, &shape, &leaves)
            };
            let values: Vec<_> = classes.map(add).collect();
            keep(NewTree { first_output: first, shape: &shape, values: &values, units })
        })
    }

    /// Takes one class's Newton step in each leaf, on all the training rows. Returns each node's.
    fn add_class(
        &self,
        index: usize,
        scores: &mut [[f32; LANES]],
        shape: &Shape,
        leaves: &[u32],
    ) -> Vec<f64> {
        let mut sums = vec![Sums::default(); shape.nodes.len()];
        let gradients = Gradients { subsample: 1.0, ..self.gradients(index, scores, 0) };
        let units = self.prepared.with_workspace(|workspace| {
            let units = gradients.fill(&mut workspace.gradients, Threads(1)).units;
            let (words, sums) = (workspace.gradients.as_flattened(), sums.as_mut_slice());
            let load = |row: usize| (leaves[row] as usize, Sums(words[row]));
            staged(leaves.len(), load, |(leaf, own)| sums[leaf] = sums[leaf] + own);
            units
        });
        let least = LEAST_STEP * self.settings.learning_rate;
        let unless_small = |value: f64| if value.abs() < least { 0.0 } else { value };
        let step = |&sums: &Sums| unless_small(self.newton_step(gradients.loss, sums, units));
        let mut values = Vec::from_iter(sums.iter().map(step));

        let steps = Vec::from_iter(values.iter().map(|&value| value as f32));
        let rows = scores.as_flattened_mut().iter_mut().zip(leaves);
        rows.for_each(|(score, &leaf)| *score += steps[leaf as usize]);
        leaves::average(&shape.nodes, &mut values);
        values.into_iter().map(unless_small).collect()
    }
}
