//! Choosing a tree's size and shrinkage by cross-validation.
//!
//! The candidates are trees on the full tree's cost-complexity path. Each fold's tree is pruned
//! by the same penalties, and scored on the rows that it did not see.

mod losses;
mod scores;

use rayon::prelude::*;
use treeforge_model::{PruningStep, Tree};

use crate::cart::shrink::{Shrinkage, Smoothing};
use crate::cart::{Grower, Penalties, Sample, Step};
use crate::draft::Grown;
use crate::problem::{Fold, UsableFolds};
use crate::support::progress::{Callback, Progress};
use crate::{Error, Estimate, Method, Pruning};

/// The strengths of shrinkage that are tried, in rows: each for parents with each for children.
const OF_PARENTS: [f64; 12] =
    [0.0, 1.0, 2.0, 4.0, 8.0, 16.0, 32.0, 64.0, 128.0, 256.0, 512.0, 1024.0];
const OF_CHILDREN: [f64; 3] = [0.0, 1.0, 4.0];
const PAIRS: usize = OF_PARENTS.len() * OF_CHILDREN.len();
/// A node takes on at most this many classes from its ancestors.
const MOST_INHERITED: usize = 64;
/// Each candidate has at least this many times the leaves of the next smaller one.
const SIZE_RATIO: f64 = 1.05;
/// A tree scores about the same as the best if it is within both of these: a number of standard
/// errors, and a share of the best's error.
const SAME_STANDARD_ERRORS: f64 = 0.25;
const SAME_SHARE: f64 = 0.002;

/// A size and a strength of shrinkage.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Choice {
    size: usize,
    pub(crate) alpha: f64,
    pub(crate) shrinkage: Shrinkage,
}

/// A tree grown without some rows.
struct FoldTree {
    tree: Tree,
    penalties: Penalties,
    held_out: Vec<u32>,
    /// The number of held-out rows that are no copies, and their share of all the weight.
    rows: usize,
    share: f64,
}

/// The held-out losses of every candidate.
pub(crate) struct CrossValidation<'a> {
    grower: &'a Grower<'a>,
    full: Grown,
    penalties: Penalties,
    /// The candidate sizes, from the largest down, and a penalty typical of each.
    sizes: Vec<Step>,
    alphas: Vec<f64>,
    shrinkages: Vec<Shrinkage>,
    folds: Vec<FoldTree>,
    /// By fold, as [`losses::of_fold`] gives them.
    losses: Vec<Vec<f64>>,
}

impl<'a> CrossValidation<'a> {
    /// Grows the full tree and the folds' trees.
    pub(crate) fn run(
        grower: &'a Grower<'a>,
        folds: &UsableFolds,
        callback: Callback,
    ) -> Result<Self, Error> {
        let (full, penalties, grown) = grow_all(grower, folds, callback)?;
        let (sizes, alphas) = candidates(&penalties.path(&full.tree));

        fn score<const N: usize>(
            grower: &Grower,
            folds: &[FoldTree],
            alphas: &[f64],
            shrinkages: [Shrinkage; N],
        ) -> (Vec<Shrinkage>, Vec<Vec<f64>>) {
            let losses =
                folds.par_iter().map(|fold| losses::of_fold(grower, fold, alphas, shrinkages));
            (shrinkages.to_vec(), losses.collect())
        }
        let pair = |at: usize| Shrinkage {
            parent: OF_PARENTS[at / OF_CHILDREN.len()],
            child: OF_CHILDREN[at % OF_CHILDREN.len()],
        };
        let (shrinkages, losses) = match grower.problem.options.shrinkage {
            Some(strength) => score(grower, &grown, &alphas, [Shrinkage::of_parent(strength)]),
            // Two children that are shrunk unequally could change places.
            None if !grower.problem.monotonic.is_empty() => {
                score(grower, &grown, &alphas, OF_PARENTS.map(Shrinkage::of_parent))
            }
            None => score::<PAIRS>(grower, &grown, &alphas, std::array::from_fn(pair)),
        };
        Ok(Self { grower, full, penalties, sizes, alphas, shrinkages, folds: grown, losses })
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

    /// The full tree, pruned and smoothed, and the model's base scores.
    pub(crate) fn tree(&self, choice: Choice) -> Result<(Grown, Vec<f64>), Error> {
        let pruned = self.penalties.prune(&self.full.tree, choice.alpha);
        let (tree, base_scores) = self.smoothed(pruned, choice.shrinkage)?;
        Ok((Grown { tree, narrow_splits: self.full.narrow_splits.clone() }, base_scores))
    }

    fn smoothed(&self, tree: Tree, shrinkage: Shrinkage) -> Result<(Tree, Vec<f64>), Error> {
        let problem = self.grower.problem;
        let is_wide = problem.data.is_classification() && self.grower.scores > MOST_INHERITED;
        let chosen = Smoothing {
            shrinkage,
            floor: Smoothing::usual_floor(problem),
            most_inherited: is_wide.then_some(MOST_INHERITED),
        };
        let smoothing = problem
            .options
            .shrinkage
            .map_or(chosen, Smoothing::fixed)
            .making_up_for(problem, &tree);
        Ok((smoothing.apply(problem, tree)?, smoothing.base_scores(problem)))
    }

    /// Scores each fold at the choice that the other folds make. The winning score itself would
    /// be flattered by having been picked from many.
    pub(crate) fn estimate(&self, method: Method) -> Result<Estimate, Error> {
        let problem = self.grower.problem;
        let score = |(index, fold): (usize, &FoldTree)| {
            let choice = self.choose(Some(index));
            let pruned = fold.penalties.prune(&fold.tree, self.alphas[choice.size]);
            let (tree, base_scores) = self.smoothed(pruned, choice.shrinkage)?;
            let (mut metrics, mut value) = (problem.metrics(), Vec::new());
            self.grower.router().leaves(&tree, &mut fold.held_out.clone(), |leaf, rows| {
                value.clone_from(&base_scores);
                tree.entries(leaf).for_each(|(position, entry)| value[position] += entry);
                metrics.add_rows(&value, problem.data, rows);
            });
            Ok(metrics)
        };
        let mut metrics = problem.metrics();
        let by_fold: Result<Vec<_>, Error> = self.folds.par_iter().enumerate().map(score).collect();
        by_fold?.iter().for_each(|fold| metrics.merge(fold));
        Ok(Estimate { method, metrics })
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

    /// Each size's score and best shrinkage, over all the folds but `without`.
    fn scores(&self, without: Option<usize>) -> Vec<(PruningStep, Shrinkage)> {
        let mut totals = vec![0.0; self.losses[0].len()];
        let (mut share, mut rows) = (f64::MIN_POSITIVE, 0);
        for index in (0..self.folds.len()).filter(|&index| Some(index) != without) {
            totals.iter_mut().zip(&self.losses[index]).for_each(|(total, loss)| *total += loss);
            share += self.folds[index].share;
            rows += self.folds[index].rows;
        }
        // The square of a row's loss over k targets is at most k times the sum of their squares.
        let targets = self.grower.problem.data.targets().len() as f64;
        let score = |(size, totals): (&Step, &[f64])| {
            let (sums, squares) = totals.split_at(self.shrinkages.len());
            let best =
                (0..sums.len()).fold(0, |best, at| if sums[at] < sums[best] { at } else { best });
            let error = (sums[best] / share).max(0.0);
            let variance = (targets * squares[best] / share - error * error).max(0.0);
            let standard_error = (variance / rows.max(1) as f64).sqrt();
            let step =
                PruningStep { alpha: size.alpha, leaves: size.leaves, error, standard_error };
            (step, self.shrinkages[best])
        };
        self.sizes.iter().zip(totals.chunks(2 * self.shrinkages.len())).map(score).collect()
    }
}

fn grow_all(
    grower: &Grower,
    folds: &UsableFolds,
    callback: Callback,
) -> Result<(Grown, Penalties, Vec<FoldTree>), Error> {
    let (problem, in_turn) = (grower.problem, grower.grows_in_turn(folds.indices.len() + 1));
    let rows = problem.rows();
    let work = rows.len() + folds.work();
    let progress = Progress::new(work, callback);
    let grow = |rows, stream| {
        let grown = grower.grow(Sample::new(problem, rows, stream, in_turn), &progress)?;
        Ok::<_, Error>((Penalties::of(&grown.tree), grown))
    };
    let grow_fold = |&index: &usize| {
        let Fold { training, held_out, .. } = folds.get(index);
        let (penalties, grown) = grow(training, 1 + index)?;
        let weights = held_out.iter().map(|&row| problem.weight(row as usize));
        let (rows, weight) =
            (weights.clone().filter(|&weight| weight > 0.0).count(), weights.sum::<f64>());
        Ok(FoldTree {
            tree: grown.tree,
            penalties,
            held_out,
            rows,
            share: weight / problem.total_weight,
        })
    };
    let (full, grown): (_, Result<Vec<FoldTree>, Error>) = match in_turn {
        true => (grow(rows, 0), folds.indices.iter().map(grow_fold).collect()),
        false => rayon::join(
            || grow(rows, 0),
            || folds.indices.par_iter().with_max_len(1).map(grow_fold).collect(),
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
