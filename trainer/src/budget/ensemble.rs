//! Trees grown on the same rows, from which a model of any size can be cut.

use rayon::prelude::*;
use treeforge_model::{Node, Target, Tree, TreeBuilder};

use crate::cart::shrink::Smoothing;
use crate::cart::{Grower, Penalties, Sample};
use crate::draft::Grown;
use crate::metrics::mistake_cost;
use crate::support::progress::Progress;
use crate::{Error, Trainer};

/// A split that corrects no training row is still worth this share of its gain in impurity.
const IMPURITY_SHARE: f64 = 0.5;
/// Rounded shares have about this many steps between a threshold and the nearer of 0 and 1.
const STEPS_TO_THRESHOLD: f64 = 2.0;
const MOST_STEPS: f64 = 4096.0;

/// What is cut from an ensemble.
#[derive(Debug, Clone, Copy)]
pub(super) struct Shape {
    pub(super) trees: usize,
    /// Over all the trees.
    pub(super) splits: usize,
    pub(super) shrinkage: f64,
}

pub(super) struct Ensemble<'a> {
    grower: &'a Grower<'a>,
    rows: Vec<u32>,
    members: Vec<(Grown, Penalties)>,
}

impl<'a> Ensemble<'a> {
    pub(super) fn new(grower: &'a Grower<'a>, rows: Vec<u32>) -> Self {
        Self { grower, rows, members: Vec::new() }
    }

    /// Grows trees until there are this many.
    pub(super) fn grow(&mut self, trees: usize) -> Result<(), Error> {
        let grower = self.grower;
        let grow = |index| {
            let mut sample = Sample::new(grower.problem, self.rows.clone(), index, false);
            if grower.problem.options.bootstrap == Some(true) {
                sample.bootstrap(grower.problem);
            }
            let grown = grower.grow(sample, &Progress::new(0, &|_, _| {}))?;
            let penalties = penalties(grower, &grown.tree)?;
            Ok((grown, penalties))
        };
        let more: Result<Vec<_>, Error> =
            (self.members.len()..trees).into_par_iter().map(grow).collect();
        self.members.extend(more?);
        Ok(())
    }

    /// The number of splits in the first trees.
    pub(super) fn splits(&self, trees: usize) -> usize {
        self.members[..trees].iter().map(|(grown, _)| grown.tree.n_leaves() - 1).sum()
    }

    /// The first trees, with only the splits that cost-complexity pruning would keep longest.
    pub(super) fn cut(&self, shape: Shape) -> Result<Vec<Grown>, Error> {
        let members = &self.members[..shape.trees];
        // No split outlasts its parent, which also comes first.
        let place =
            |tree: usize, node: usize| (!members[tree].1.of_node(node).to_bits(), node, tree);
        let mut places = Vec::new();
        for (index, (Grown { tree, .. }, _)) in members.iter().enumerate() {
            let splits = (0..tree.nodes().len()).filter(|node| tree.children(*node).is_some());
            places.extend(splits.map(|node| place(index, node)));
        }
        let first_cut =
            (shape.splits < places.len()).then(|| *places.select_nth_unstable(shape.splits).1);

        let finish = |(index, (grown, _)): (usize, &(Grown, Penalties))| {
            let tree = grown
                .tree
                .pruned(|node| first_cut.is_some_and(|first| place(index, node) >= first));
            let mut tree = Smoothing::fixed(shape.shrinkage).apply(self.grower.problem, tree)?;
            if self.grower.problem.options.is_forest()
                && self.grower.problem.data.is_classification()
            {
                tree = match self.grower.problem.options.threshold {
                    Some(threshold) => with_rounded_shares(&tree, threshold)?,
                    None => tree.voting(&self.grower.problem.data.model_targets()),
                };
            }
            Ok(Grown { tree, narrow_splits: grown.narrow_splits.clone() })
        };
        members.iter().enumerate().map(finish).collect()
    }

    /// The options that describe a shape.
    pub(super) fn options(&self, shape: Shape) -> Trainer {
        self.grower.problem.options.clone().trees(shape.trees).shrinkage(shape.shrinkage)
    }
}

/// A copy whose shares are multiples of a power of two, so that they take few bits and their sums
/// never round. Votes would not do: a class that is likeliest in no leaf would meet no threshold.
fn with_rounded_shares(tree: &Tree, threshold: f64) -> Result<Tree, Error> {
    let wanted = STEPS_TO_THRESHOLD / threshold.min(1.0 - threshold);
    let steps = f64::from((wanted.min(MOST_STEPS) as u32).next_power_of_two());
    let mut rounded = TreeBuilder::new(tree.scores());
    for (at, node) in tree.nodes().iter().enumerate() {
        let round = |share: f64| (share * steps).round_ties_even() / steps;
        let shares = tree.value(at);
        let shares = shares.chunks(2).map(|own| round(own[1])).flat_map(|own| [1.0 - own, own]);
        rounded.push(node.clone(), &Vec::from_iter(shares));
    }
    rounded.finish()
}

/// Little but a leaf's class is stored, so a classifier's splits are ranked mostly by the rows
/// that they put right.
fn penalties(grower: &Grower, tree: &Tree) -> Result<Penalties, Error> {
    if !grower.problem.data.is_classification() {
        return Ok(Penalties::of(tree));
    }
    let (mut costs, targets) = (TreeBuilder::new(0..1), grower.problem.data.model_targets());
    for (at, node) in tree.nodes().iter().enumerate() {
        let shares = tree.value(at);
        let wrong: f64 = match grower.problem.options.threshold {
            Some(least) => {
                let cost = |class| mistake_cost(Some((1, least)), class);
                shares.chunks(2).map(|own| (cost(0) * own[1]).min(cost(1) * own[0])).sum()
            }
            None => Target::likeliest(&targets, &shares).map(|class| 1.0 - shares[class]).sum(),
        };
        let impurity = wrong / targets.len() as f64 + IMPURITY_SHARE * node.impurity;
        costs.push(Node { impurity, ..node.clone() }, &[0.0]);
    }
    Ok(Penalties::of(&costs.finish()?))
}
