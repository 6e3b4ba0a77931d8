//! What held-out rows would be given on their way down a tree, under many shrinkages at once.

use treeforge_model::Tree;

use crate::Values;
use crate::problem::Problem;

/// One output of a node.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Output<const N: usize> {
    pub(crate) position: usize,
    /// For a class, the weight of the held-out rows that have it.
    pub(crate) weight: f64,
    pub(crate) plain: f64,
    pub(crate) shrunk: [f64; N],
}

/// The outputs along a path from the root. Log loss needs only the probability of a row's own
/// class, so a node follows just the classes of the rows that reach it, however many there are.
pub(crate) struct HeldOutPath<'a, const N: usize> {
    problem: &'a Problem<'a>,
    /// For each target that holds classes: its first output, and each row's class.
    classes: Vec<(usize, &'a [u32])>,
    /// The rows and outputs of the last node at each depth, after a level that lists every output.
    levels: Vec<(f64, Vec<Output<N>>)>,
    /// By output; all zero between calls.
    weights: Vec<f64>,
}

impl<'a, const N: usize> HeldOutPath<'a, N> {
    pub(crate) fn new(problem: &'a Problem<'a>) -> Self {
        let data = problem.data;
        let classes =
            data.targets().iter().zip(data.score_ranges()).filter_map(|(target, range)| {
                let Values::Categories { codes, .. } = &target.values else { return None };
                Some((range.start, codes.as_slice()))
            });
        let output = |position| Output { position, weight: 0.0, plain: 0.0, shrunk: [0.0; N] };
        let levels = vec![(0.0, (0..data.n_scores()).map(output).collect())];
        Self { problem, classes: classes.collect(), levels, weights: vec![0.0; data.n_scores()] }
    }

    /// The outputs that matter to `rows`, which have weight, in ascending order. Nodes must be
    /// entered in preorder. `factors` takes the training rows of the parent and of this node.
    #[inline]
    pub(crate) fn enter(
        &mut self,
        tree: &Tree,
        (node, depth): (usize, usize),
        rows: &[u32],
        factors: impl FnOnce(f64, f64) -> [f64; N],
    ) -> &[Output<N>] {
        for &(first, codes) in &self.classes {
            for row in rows.iter().map(|&row| row as usize) {
                self.weights[first + codes[row] as usize] += self.problem.weight(row);
            }
        }
        if self.levels.len() < depth + 2 {
            self.levels.push(Default::default());
        }
        let (above, below) = self.levels.split_at_mut(depth + 1);
        let ((parent_rows, inherited), (own_rows, outputs)) = (&above[depth], &mut below[0]);
        *own_rows = tree.nodes()[node].rows as f64;
        let factors = if depth == 0 { [1.0; N] } else { factors(*parent_rows, *own_rows) };

        outputs.clear();
        let mut entries = tree.entries(node).peekable();
        for from in inherited {
            let (position, weight) =
                (from.position, std::mem::take(&mut self.weights[from.position]));
            if weight > 0.0 || self.classes.is_empty() {
                while entries.next_if(|entry| entry.0 < position).is_some() {}
                let plain =
                    entries.next_if(|entry| entry.0 == position).map_or(0.0, |entry| entry.1);
                let shrunk =
                    std::array::from_fn(|at| from.shrunk[at] + (plain - from.plain) * factors[at]);
                outputs.push(Output { position, weight, plain, shrunk });
            }
        }
        outputs
    }
}
