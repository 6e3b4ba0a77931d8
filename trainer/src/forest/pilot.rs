//! Choosing how a forest grows, by the held-out loss of small pilot forests.
//!
//! Each way of searching for splits gets a pilot. Shrinkage and the size of the smallest node that
//! is split need no more trees, since both can be read off full ones. Nothing here depends on the
//! range of trees that is asked for, so the parts of a forest all make the same choice.

use rayon::prelude::*;
use treeforge_model::Tree;

use super::bagging::{self, RowSet};
use crate::cart::shrink::{HeldOutPath, Shrinkage, Smoothing, floors};
use crate::cart::{Grower, Rules};
use crate::draft::Grown;
use crate::problem::{Fold, Problem};
use crate::support::progress::Progress;
use crate::support::random::Random;
use crate::{Criterion, Error, MAX_TREES};

/// The strengths of shrinkage, and the fewest rows in a split node, that are tried in all pairs.
const STRENGTHS: [f64; 9] = [0.0, 1.0, 2.0, 4.0, 8.0, 16.0, 32.0, 64.0, 256.0];
const MIN_SPLITS: [usize; 4] = [2, 5, 12, 40];
const PAIRS: usize = STRENGTHS.len() * MIN_SPLITS.len();
/// Of the settings whose loss is within this share of the least, the smallest forest is taken.
const SAME_SHARE: f64 = 0.004;
/// Log loss falls faster than `1 / t` over the first few trees, as they fill in probabilities of
/// zero. So for classes only this share of the gain that more trees promise is believed.
const TRUST_FOR_CLASSES: f64 = 0.4;
/// A pilot takes a quarter of the rows, within these bounds on their number times the targets'.
const CELLS: [usize; 2] = [15_000, 250_000];
/// Each half of a pilot has a sixth of the forest's trees, within these bounds. Under folds it has
/// a quarter of that for each, since every one of them then votes on each held-out row.
const TREES_IN_HALF: [usize; 2] = [8, 16];

/// The rows and the size of the pilot forests.
pub(super) struct Pilot<'a> {
    problem: &'a Problem<'a>,
    /// The rules to compare.
    candidates: Vec<Rules>,
    /// Out of bag, there is one fold, which holds out the rows that it trains on.
    folds: Vec<Fold>,
    trees_in_half: usize,
}

/// For each held-out row, what one half of a pilot predicts under each pair of settings.
struct Votes {
    /// By row, the number of trees that did not see it.
    counts: Vec<u32>,
    /// By row and target, the sum of their values, or of their probabilities of the row's class.
    sums: Vec<[f64; PAIRS]>,
    /// The number of splits under each of [`MIN_SPLITS`].
    splits: [usize; MIN_SPLITS.len()],
}

impl<'a> Pilot<'a> {
    /// A pilot on `folds`, or else out of bag.
    pub(super) fn new(problem: &'a Problem<'a>, rules: &Rules, folds: Option<&[Fold]>) -> Self {
        let (rows, targets) = (problem.rows(), problem.data.targets().len());
        let most = (rows.len() / 4)
            .clamp(CELLS[0].div_ceil(targets), CELLS[1].div_ceil(targets))
            .max(1000);
        let mut random = Random::new(problem.options.seed).branch(u64::MAX);
        let kept = rows.iter().map(|&row| row as usize).filter(|_| random.below(rows.len()) < most);
        let kept = RowSet::new(problem.data.n_rows(), kept);
        let keep = |rows: &[u32]| {
            Vec::from_iter(rows.iter().copied().filter(|&row| kept.contains(row as usize)))
        };

        let trees = (problem.options.n_trees() / 6).clamp(TREES_IN_HALF[0], TREES_IN_HALF[1]);
        let fold = |index, training, held_out| Fold {
            index,
            training: keep(training),
            held_out: keep(held_out),
        };
        let (mut folds, trees_in_half): (Vec<_>, _) = match folds {
            Some(folds) => {
                (folds.iter().map(|f| fold(f.index, &f.training, &f.held_out)).collect(), trees / 4)
            }
            None => (vec![fold(0, &rows, &rows)], trees),
        };
        folds.retain(|fold| !fold.training.is_empty() && !fold.held_out.is_empty());
        Self { problem, candidates: candidates(problem, rules), folds, trees_in_half }
    }

    /// The rows of all the pilots' trees.
    pub(super) fn work(&self) -> usize {
        let rows: usize = self.folds.iter().map(|fold| fold.training.len()).sum();
        self.candidates.len() * 2 * self.trees_in_half * rows
    }

    /// The rules for the forest, and its strength of shrinkage.
    pub(super) fn choose(&self, progress: &Progress) -> Result<(Rules, f64), Error> {
        let options = self.problem.options;
        let is_size_free =
            options.min_samples_split.is_none() && options.min_samples_leaf.is_none();
        let pairs: [(f64, usize); PAIRS] = std::array::from_fn(|at| {
            let strength = options.shrinkage.unwrap_or(STRENGTHS[at % STRENGTHS.len()]);
            (strength, if is_size_free { at / STRENGTHS.len() } else { 0 })
        });

        let mut settings = Vec::new();
        for rules in &self.candidates {
            let grower = Grower::with_rules(self.problem, rules.clone());
            let (mut losses, mut splits) = ([0.0; PAIRS], [0; MIN_SPLITS.len()]);
            for fold in &self.folds {
                let vote = |half| self.vote(&grower, fold, half, &pairs, progress);
                let halves = match grower.index.is_large {
                    true => (vote(0), vote(1)),
                    false => rayon::join(|| vote(0), || vote(1)),
                };
                let halves = [halves.0?, halves.1?];
                self.add_losses(fold, &halves, &mut losses);
                splits.iter_mut().zip(halves[0].splits).for_each(|(sum, more)| *sum += more);
            }
            for (loss, (strength, size)) in losses.into_iter().zip(pairs) {
                let min_split = rules.min_split.max(MIN_SPLITS[size]);
                settings.push((loss, splits[size], rules, min_split, strength));
            }
        }
        let least = settings.iter().map(|setting| setting.0).fold(f64::INFINITY, f64::min);
        let is_worse = |loss: f64| loss > least + SAME_SHARE * least.abs();
        let best = settings.iter().min_by(|a, b| {
            (is_worse(a.0), a.1).cmp(&(is_worse(b.0), b.1)).then(a.0.total_cmp(&b.0))
        });
        let (_, _, rules, min_split, strength) = *best.unwrap_or(&settings[0]);
        Ok((Rules { min_split, ..rules.clone() }, strength))
    }

    fn vote(
        &self,
        grower: &Grower,
        fold: &Fold,
        half: usize,
        pairs: &[(f64, usize); PAIRS],
        progress: &Progress,
    ) -> Result<Votes, Error> {
        let data = self.problem.data;
        let first = MAX_TREES + (2 * fold.index + half) * self.trees_in_half;
        let with_unseen = |grown: Grown, drawn: &[u32]| {
            let drawn = RowSet::new(data.n_rows(), drawn.iter().map(|&row| row as usize));
            let unseen = fold.held_out.iter().copied().filter(|&row| !drawn.contains(row as usize));
            Ok((grown.tree, unseen.collect()))
        };
        let trees: Vec<(Tree, Vec<u32>)> = bagging::grow(
            grower,
            &fold.training,
            first..first + self.trees_in_half,
            progress,
            with_unseen,
        )?;

        let (rows, targets) = (&fold.held_out, data.targets().len());
        let mut places = vec![0; data.n_rows()];
        rows.iter().zip(0_u32..).for_each(|(&row, place)| places[row as usize] = place);
        let mut votes = Votes {
            counts: vec![0; rows.len()],
            sums: vec![[0.0; PAIRS]; rows.len() * targets],
            splits: [0; MIN_SPLITS.len()],
        };
        let settings =
            pairs.map(|(strength, size)| (Shrinkage::of_parent(strength), MIN_SPLITS[size] as f64));
        let factors = |parent: f64, child| {
            std::array::from_fn(|at| {
                if parent >= settings[at].1 { settings[at].0.factor(parent, child) } else { 0.0 }
            })
        };
        let (mut router, mut path) = (grower.router(), HeldOutPath::<PAIRS>::new(self.problem));
        for (tree, mut unseen) in trees {
            for node in tree.nodes().iter().filter(|node| node.split.is_some()) {
                let counts = votes.splits.iter_mut().zip(MIN_SPLITS);
                counts.for_each(|(count, least)| *count += usize::from(node.rows >= least as u64));
            }
            router.walk(&tree, &mut unseen, |node, depth, rows| {
                let outputs = path.enter(&tree, (node, depth), rows, factors);
                for &row in rows.iter().take_while(|_| tree.children(node).is_none()) {
                    let place = places[row as usize] as usize;
                    votes.counts[place] += 1;
                    for (sums, wanted) in
                        votes.sums[place * targets..].iter_mut().zip(data.own_scores(row as usize))
                    {
                        let output =
                            &outputs[outputs.partition_point(|output| output.position < wanted)];
                        sums.iter_mut().zip(output.shrunk).for_each(|(sum, value)| *sum += value);
                    }
                }
                true
            });
        }
        Ok(votes)
    }

    /// Adds the loss that the whole forest should have on the fold's held-out rows.
    ///
    /// The mean of `t` trees has a loss of about `L + V / t`, where `V` comes of their variance. The
    /// few votes of a pilot would thus favour too much smoothing. But each half's loss and that of
    /// both together give `V`, and from that the loss at the forest's own number of trees.
    fn add_losses(&self, fold: &Fold, halves: &[Votes; 2], losses: &mut [f64; PAIRS]) {
        const ROWS_AT_ONCE: usize = 512;
        let Problem { data, criterion, options, .. } = *self.problem;
        let floor = Smoothing::usual_floor(self.problem);
        let floors = floors(self.problem.data.widths(), floor);
        let trust = if criterion.classifies() { TRUST_FOR_CLASSES } else { 1.0 };
        let add_row = |mut losses: [f64; PAIRS], (place, &row): (usize, &u32)| {
            let [a, b] = halves.each_ref().map(|half| f64::from(half.counts[place]));
            if a == 0.0 || b == 0.0 {
                return losses;
            }
            let (row, both) = (row as usize, a + b);
            let reach = (1.0 / both - 1.0 / options.n_trees() as f64)
                / ((1.0 / a).midpoint(1.0 / b) - 1.0 / both);
            let weight = self.problem.weight(row) / self.problem.total_weight;
            for (target, (truth, position)) in data.truth(row).zip(data.own_scores(row)).enumerate()
            {
                let loss = |mean: f64| match criterion {
                    Criterion::Gini | Criterion::Entropy => {
                        -(mean * (1.0 - floor) + floors[position]).ln()
                    }
                    _ => criterion.loss(mean, truth),
                };
                let [first, second] =
                    halves.each_ref().map(|half| &half.sums[place * data.targets().len() + target]);
                for (sum, (first, second)) in losses.iter_mut().zip(first.iter().zip(second)) {
                    let (apart, together) =
                        (loss(first / a).midpoint(loss(second / b)), loss((first + second) / both));
                    *sum += weight * (together - trust * reach * (apart - together));
                }
            }
            losses
        };
        let rows = fold.held_out.par_iter().enumerate();
        for part in rows.fold_chunks(ROWS_AT_ONCE, || [0.0; PAIRS], add_row).collect::<Vec<_>>() {
            losses.iter_mut().zip(part).for_each(|(sum, more)| *sum += more);
        }
    }
}

/// A third of the features, two thirds, and all of them at random thresholds, as far as the options
/// leave that open. Classes do well on few, so in a wide table theirs go by the square root.
fn candidates(problem: &Problem, rules: &Rules) -> Vec<Rules> {
    if problem.options.max_features.is_some() {
        return vec![rules.clone()];
    }
    let features = problem.data.features().len();
    let all = if problem.data.is_classification() {
        features.min(5 * features.isqrt())
    } else {
        features
    };
    let mut ways = [(1, false), (2, false), (3, true)]
        .map(|(thirds, is_random)| {
            (((thirds * all + 1) / 3).max(1), is_random || rules.random_thresholds)
        })
        .to_vec();
    ways.dedup();
    let with = |(features_per_split, random_thresholds)| Rules {
        features_per_split,
        random_thresholds,
        ..rules.clone()
    };
    ways.into_iter().map(with).collect()
}
