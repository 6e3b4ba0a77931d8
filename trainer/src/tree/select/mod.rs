//! Choosing a tree's size and shrinkage by cross-validation.
//!
//! The candidates are trees on the full tree's cost-complexity path. Each fold's tree is pruned
//! by the same penalties, and scored on the rows that it did not see.

mod losses;

use rayon::prelude::*;
use treeforge_model::{PruningStep, Tree};

use crate::cart::shrink::{Shrinker, shrunk};
use crate::cart::{Grower, Penalties, Sample, Step};
use crate::draft::Grown;
use crate::metrics::Metrics;
use crate::problem::Fold;
use crate::support::progress::{Callback, Progress};
use crate::{Error, Estimate, Method, Pruning};
use losses::Loss;

/// The strengths of shrinkage that are tried, in rows.
const STRENGTHS: [f64; 12] =
    [0.0, 1.0, 2.0, 4.0, 8.0, 16.0, 32.0, 64.0, 128.0, 256.0, 512.0, 1024.0];
/// Shrinkage gives every class a share in every leaf, so it is not tried with more classes.
const MOST_SHRUNK_CLASSES: usize = 64;
/// Each candidate has at least this many times the leaves of the next smaller one.
const SIZE_RATIO: f64 = 1.05;
/// A tree scores about the same as the best if it is within both of these: a number of standard
/// errors, and a share of the best's error.
const SAME_STANDARD_ERRORS: f64 = 0.15;
const SAME_SHARE: f64 = 0.001;

/// A size and a strength of shrinkage.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Choice {
    size: usize,
    pub(crate) alpha: f64,
    pub(crate) shrinkage: f64,
}

/// A tree grown without some rows.
struct FoldTree {
    tree: Tree,
    penalties: Penalties,
    held_out: Vec<u32>,
    /// The held-out rows' share of all the weight.
    share: f64,
}

impl FoldTree {
    #[inline]
    fn penalty(&self, node: usize) -> f64 {
        self.penalties.of_node(node)
    }
}

/// The held-out losses of every candidate.
pub(crate) struct CrossValidation<'a> {
    grower: &'a Grower<'a>,
    full: Grown,
    penalties: Penalties,
    /// The candidate sizes, from the largest down, and a penalty typical of each.
    sizes: Vec<Step>,
    alphas: Vec<f64>,
    strengths: Vec<f64>,
    folds: Vec<FoldTree>,
    /// By fold, then by size and strength.
    losses: Vec<Vec<Loss>>,
}

impl<'a> CrossValidation<'a> {
    /// Grows the full tree and the folds' trees.
    pub(crate) fn run(
        grower: &'a Grower<'a>,
        folds: Vec<Fold>,
        callback: Callback,
    ) -> Result<Self, Error> {
        let (full, penalties, grown) = grow_all(grower, folds, callback)?;
        let (sizes, alphas) = candidates(&penalties.path(&full.tree));

        let is_too_wide =
            grower.problem.data.is_classification() && grower.scores > MOST_SHRUNK_CLASSES;
        let fixed = grower.problem.options.shrinkage.or(is_too_wide.then_some(0.0));
        let score = |fold| match fixed {
            Some(strength) => losses::of_fold(grower, fold, &alphas, [strength]),
            None => losses::of_fold(grower, fold, &alphas, STRENGTHS),
        };
        let losses = grown.par_iter().map(score).collect();
        let strengths = fixed.map_or(STRENGTHS.to_vec(), |strength| vec![strength]);
        Ok(Self { grower, full, penalties, sizes, alphas, strengths, folds: grown, losses })
    }

    pub(crate) fn grown_leaves(&self) -> usize {
        self.full.tree.n_leaves()
    }

    /// The held-out loss of each size at its best strength.
    pub(crate) fn curve(&self) -> Vec<PruningStep> {
        self.scores(None).into_iter().map(|(step, _)| step).collect()
    }

    /// The candidate that the pruning rule picks.
    pub(crate) fn choice(&self) -> Choice {
        self.choose(None)
    }

    /// The full tree, pruned and shrunk.
    pub(crate) fn tree(&self, choice: Choice) -> Result<Grown, Error> {
        let tree = shrunk(self.penalties.prune(&self.full.tree, choice.alpha), choice.shrinkage)?;
        Ok(Grown { tree, narrow_splits: self.full.narrow_splits.clone() })
    }

    /// Scores each fold at the choice that the other folds make. The winning score itself would
    /// be flattered by having been picked from many.
    pub(crate) fn estimate(&self, method: Method) -> Estimate {
        let data = self.grower.problem.data;
        let score = |(index, fold): (usize, &FoldTree)| {
            let choice = self.choose(Some(index));
            let mut metrics = Metrics::new(&data.model_targets());
            let mut shrinker = Shrinker::new([choice.shrinkage]);
            self.grower.router().walk(
                &fold.tree,
                &mut fold.held_out.clone(),
                |node, depth, rows| {
                    let value = shrinker.enter(&fold.tree, node, depth).as_flattened();
                    let is_leaf = fold.penalty(node) <= self.alphas[choice.size];
                    if is_leaf {
                        metrics.add_rows(value, data, rows);
                    }
                    !is_leaf
                },
            );
            metrics
        };
        let mut metrics = Metrics::new(&data.model_targets());
        let by_fold: Vec<_> = self.folds.par_iter().enumerate().map(score).collect();
        by_fold.iter().for_each(|fold| metrics.merge(fold));
        Estimate { method, metrics }
    }

    fn choose(&self, without: Option<usize>) -> Choice {
        let scores = self.scores(without);
        let best =
            scores.iter().fold(
                scores[0].0,
                |best, &(step, _)| if step.error <= best.error { step } else { best },
            );
        let limit = best.error
            + match self.grower.problem.options.pruning_rule() {
                Pruning::CvOneSe => best.standard_error,
                _ => (SAME_STANDARD_ERRORS * best.standard_error).min(SAME_SHARE * best.error),
            };
        let size = scores.iter().rposition(|(step, _)| step.error <= limit).unwrap_or(0);
        Choice { size, alpha: self.sizes[size].alpha, shrinkage: scores[size].1 }
    }

    /// Each size's score and best strength, over all the folds but `without`.
    fn scores(&self, without: Option<usize>) -> Vec<(PruningStep, f64)> {
        let mut totals = vec![Loss::default(); self.losses[0].len()];
        let (mut share, mut rows) = (f64::MIN_POSITIVE, 0);
        for index in (0..self.folds.len()).filter(|&index| Some(index) != without) {
            totals
                .iter_mut()
                .zip(&self.losses[index])
                .for_each(|(total, &loss)| total.add(loss, 1.0));
            share += self.folds[index].share;
            rows += self.folds[index].held_out.len();
        }
        let score = |(size, losses): (&Step, &[Loss])| {
            let best = (0..losses.len())
                .fold(0, |best, at| if losses[at].sum < losses[best].sum { at } else { best });
            let error = (losses[best].sum / share).max(0.0);
            let variance = (losses[best].squares / share - error * error).max(0.0);
            let standard_error = (variance / rows.max(1) as f64).sqrt();
            (
                PruningStep { alpha: size.alpha, leaves: size.leaves, error, standard_error },
                self.strengths[best],
            )
        };
        self.sizes.iter().zip(totals.chunks(self.strengths.len())).map(score).collect()
    }
}

fn grow_all(
    grower: &Grower,
    folds: Vec<Fold>,
    callback: Callback,
) -> Result<(Grown, Penalties, Vec<FoldTree>), Error> {
    let (problem, in_turn) = (grower.problem, grower.grows_in_turn(folds.len() + 1));
    let rows = problem.rows();
    let work = rows.len() + folds.iter().map(|fold| fold.training.len()).sum::<usize>();
    let progress = Progress::new(work, callback);
    let grow = |rows, stream| {
        let grown = grower.grow(Sample::new(problem, rows, stream, in_turn), &progress)?;
        Ok::<_, Error>((Penalties::of(&grown.tree), grown))
    };
    let grow_fold = |Fold { index, training, held_out }| {
        let (penalties, grown) = grow(training, 1 + index)?;
        let weight: f64 = held_out.iter().map(|&row| problem.weight(row as usize)).sum();
        Ok(FoldTree { tree: grown.tree, penalties, held_out, share: weight / problem.total_weight })
    };
    let (full, grown): (_, Result<Vec<FoldTree>, Error>) = match in_turn {
        true => (grow(rows, 0), folds.into_iter().map(grow_fold).collect()),
        false => rayon::join(
            || grow(rows, 0),
            || folds.into_par_iter().with_max_len(1).map(grow_fold).collect(),
        ),
    };
    let (penalties, full) = full?;
    Ok((full, penalties, grown?))
}

/// A thinned path, and for each step the geometric middle of the penalties that give it.
fn candidates(path: &[Step]) -> (Vec<Step>, Vec<f64>) {
    let (mut kept, mut fewest) = (Vec::new(), 0.0);
    for (at, step) in path.iter().enumerate().rev() {
        if step.leaves as f64 >= fewest || at == 0 {
            let middle = path
                .get(at + 1)
                .map_or(f64::INFINITY, |next| step.alpha.sqrt() * next.alpha.sqrt());
            kept.push((*step, middle));
            fewest = step.leaves as f64 * SIZE_RATIO;
        }
    }
    kept.into_iter().rev().unzip()
}
