//! Hierarchical shrinkage (Agarwal et al., 2022): each step from a parent's value to its child's
//! is divided by `1 + strength / rows(parent)`.

use treeforge_model::{Tree, TreeBuilder};

use crate::Error;

/// The shrunk values along a path from the root, at `N` strengths at once.
#[derive(Debug)]
pub(crate) struct Shrinker<const N: usize> {
    strengths: [f64; N],
    /// The last node entered at each depth.
    path: Vec<Level<N>>,
}

#[derive(Debug)]
struct Level<const N: usize> {
    rows: f64,
    plain: Vec<f64>,
    shrunk: Vec<[f64; N]>,
}

impl<const N: usize> Shrinker<N> {
    pub(crate) fn new(strengths: [f64; N]) -> Self {
        Self { strengths, path: Vec::new() }
    }

    /// Each entry of a node's value, at each strength. Nodes must be entered in preorder.
    #[inline]
    pub(crate) fn enter(&mut self, tree: &Tree, node: usize, depth: usize) -> &[[f64; N]] {
        if depth == self.path.len() {
            let width = tree.scores().len();
            self.path.push(Level {
                rows: 0.0,
                plain: vec![0.0; width],
                shrunk: vec![[0.0; N]; width],
            });
        }
        let (ancestors, rest) = self.path.split_at_mut(depth);
        let level = &mut rest[0];
        level.rows = tree.nodes()[node].rows as f64;
        level.plain.fill(0.0);
        tree.entries(node).for_each(|(position, entry)| level.plain[position] = entry);

        let entries = level.shrunk.iter_mut().zip(&level.plain);
        if let Some(parent) = ancestors.last() {
            let factors = self.strengths.map(|strength| parent.rows / (parent.rows + strength));
            for ((shrunk, plain), (start, from)) in
                entries.zip(parent.shrunk.iter().zip(&parent.plain))
            {
                *shrunk = std::array::from_fn(|at| start[at] + (plain - from) * factors[at]);
            }
        } else {
            entries.for_each(|(shrunk, &plain)| *shrunk = [plain; N]);
        }
        &level.shrunk
    }
}

/// The tree with every node's value shrunk. Rows, weights and impurities stay as they were
/// measured, so the pruning path does too.
pub(crate) fn shrunk(tree: Tree, strength: f64) -> Result<Tree, Error> {
    if strength == 0.0 {
        return Ok(tree);
    }
    let mut shrinker = Shrinker::new([strength]);
    let (mut builder, mut depths) = (TreeBuilder::new(tree.scores()), vec![0]);
    for (at, node) in tree.nodes().iter().enumerate() {
        let depth = depths.pop().unwrap_or_default();
        builder.push(node.clone(), shrinker.enter(&tree, at, depth).as_flattened());
        if node.split.is_some() {
            depths.extend([depth + 1; 2]);
        }
    }
    Ok(builder.finish()?)
}
