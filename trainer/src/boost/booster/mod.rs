//! One run of boosting: the scores of every row, and the rounds that improve them.

mod shared;

use std::cell::Cell;
use std::mem::take;

use rayon::prelude::*;

use super::bins::Bins;
use super::expand::Expander;
use super::gradients::{Gradients, Normalisers, Totals, normalise};
use super::grow::{Node, Shape, grow};
use super::histogram::Pool;
use super::lanes::LANES;
use super::leaves;
use super::objective::{Loss, Objective};
use super::partition::{NodeRows, shard_length};
use super::rows::RowSet;
use super::settings::Settings;
use super::spares::Spares;
use super::split::Rules;
use super::sums::{Sums, Units};
use super::threads::Threads;
use crate::Error;
use crate::problem::Problem;
use crate::support::buffer::staged;
use crate::support::random::Random;

/// The most by which one tree changes a logarithm. Where a hessian is nearly zero, as for a rare
/// class or a large count, the Newton step overshoots without limit.
const MOST_LOG_STEP: f64 = 2.0;

/// The buffers that are kept from one tree to the next.
struct Workspace {
    gradients: Vec<[u64; LANES]>,
    order: Vec<u16>,
    pool: Pool,
}

impl Workspace {
    fn new(rows: usize) -> Self {
        let gradients = vec![[0; LANES]; rows.div_ceil(LANES)];
        Self { gradients, order: vec![0; rows], pool: Pool::default() }
    }
}

/// A problem, prepared once for all the runs on it.
pub(super) struct Prepared<'a> {
    pub(super) problem: &'a Problem<'a>,
    pub(super) objective: Objective,
    pub(super) bins: Bins,
    workspaces: Spares<Workspace>,
}

impl<'a> Prepared<'a> {
    pub(super) fn new(problem: &'a Problem<'a>) -> Result<Self, Error> {
        Self::with_bins(problem, Bins::new(problem))
    }

    pub(super) fn with_bins(problem: &'a Problem<'a>, bins: Bins) -> Result<Self, Error> {
        Ok(Self {
            problem,
            objective: Objective::new(problem)?,
            bins,
            workspaces: Spares::default(),
        })
    }

    fn with_workspace<T>(&self, work: impl FnOnce(&mut Workspace) -> T) -> T {
        let mut workspace =
            self.workspaces.take().unwrap_or_else(|| Workspace::new(self.bins.rows));
        let result = work(&mut workspace);
        self.workspaces.put(workspace, rayon::current_thread_index());
        result
    }
}

/// A tree that has just been added to the scores.
pub(super) struct NewTree<'a> {
    pub(super) first_output: usize,
    pub(super) shape: &'a Shape<'a>,
    /// For each of its outputs, what each node adds to the score.
    pub(super) values: &'a [Vec<f64>],
    pub(super) units: Units,
}

impl NewTree<'_> {
    /// The numbers that compiled code stores for it: two for a split, and each leaf's values.
    pub(super) fn size(&self) -> usize {
        let leaves = self.shape.nodes.len().div_ceil(2);
        2 * (leaves - 1) + leaves * self.values.len()
    }
}

pub(super) struct Booster<'a> {
    prepared: &'a Prepared<'a>,
    settings: Settings,
    rows: &'a RowSet,
    pub(super) base_scores: Vec<f32>,
    /// For each output, every row's score, held-out rows too.
    pub(super) scores: Vec<Vec<[f32; LANES]>>,
    /// For each target.
    normalisers: Vec<Normalisers>,
    pub(super) rounds: usize,
    random: Random,
}

impl<'a> Booster<'a> {
    /// A run that is fitted to `rows`. `stream` picks its randomness.
    pub(super) fn new(
        prepared: &'a Prepared<'a>,
        settings: Settings,
        rows: &'a RowSet,
        stream: usize,
    ) -> Self {
        let Prepared { problem, objective, .. } = prepared;
        let base_scores = objective.base_scores(rows.iter());
        Self {
            prepared,
            settings,
            rows,
            scores: base_scores.iter().map(|&base| vec![[base; LANES]; rows.bits.len()]).collect(),
            base_scores,
            normalisers: vec![Vec::new(); objective.truths.len()],
            rounds: 0,
            random: Random::new(problem.options.seed).branch(stream as u64),
        }
    }

    /// Adds a tree for each output, or a shared one for each target. Returns what `keep` makes of
    /// each.
    pub(super) fn round<T: Send>(
        &mut self,
        threads: Threads,
        keep: impl Fn(NewTree) -> T + Sync,
    ) -> Vec<T> {
        let objective = &self.prepared.objective;
        let mut scores = take(&mut self.scores);
        let mut trees = Vec::new();
        for (first, output) in objective.outputs.iter().enumerate() {
            if output.loss == (Loss::Softmax { class: 0 }) {
                let classes = &mut scores[first..][..objective.targets[output.target].n_scores()];
                normalise(classes, &mut self.normalisers[output.target], threads);
                if self.settings.shares_trees {
                    trees.push(self.add_shared_tree(first, classes, threads, &keep));
                }
            }
        }
        if !self.settings.shares_trees {
            let (grain, threads) = threads.for_each_of(scores.len());
            let outputs = scores.par_iter_mut().enumerate().with_min_len(grain);
            trees.par_extend(outputs.map(|(at, scores)| self.add_tree(at, scores, threads, &keep)));
        }
        self.scores = scores;
        self.rounds += 1;
        trees
    }

    fn add_tree<T>(
        &self,
        index: usize,
        scores: &mut [[f32; LANES]],
        threads: Threads,
        keep: impl Fn(NewTree) -> T,
    ) -> T {
        let mut random = self.random_for(index);
        self.prepared.with_workspace(|workspace| {
            let gradients = self.gradients(index, scores, random.next());
            let (shape, units) = self.grow(&gradients, workspace, random, threads);
            let scores = &mut scores.as_flattened_mut()[..self.prepared.bins.rows];
            let values = self.values(index, &shape, units, scores, threads);
            add_values(&shape, &values, scores, threads);
            keep(NewTree { first_output: index, shape: &shape, values: &[values], units })
        })
    }

    /// The nodes of a tree for any gradients. The scores stay as they are.
    pub(super) fn grow_alone(
        &self,
        gradients: &Gradients,
        random: Random,
        threads: Threads,
    ) -> (Vec<Node>, Units) {
        self.prepared.with_workspace(|workspace| {
            let (shape, units) = self.grow(gradients, workspace, random, threads);
            (shape.nodes, units)
        })
    }

    /// The randomness of this round's tree for an output.
    fn random_for(&self, index: usize) -> Random {
        self.random.branch(self.rounds as u64).branch(index as u64)
    }

    fn gradients<'s>(
        &'s self,
        index: usize,
        scores: &'s [[f32; LANES]],
        seed: u64,
    ) -> Gradients<'s> {
        let objective = &self.prepared.objective;
        let output = &objective.outputs[index];
        Gradients {
            loss: output.loss,
            scores,
            truth: &objective.truths[output.target],
            weights: objective.weights.as_deref(),
            normalisers: &self.normalisers[output.target],
            rows: self.rows,
            subsample: self.settings.subsample,
            seed: seed as u32,
        }
    }

    fn grow<'w>(
        &self,
        gradients: &Gradients,
        workspace: &'w mut Workspace,
        random: Random,
        threads: Threads,
    ) -> (Shape<'w>, Units) {
        let (bins, settings) = (&self.prepared.bins, &self.settings.in_round(self.rounds));
        let Workspace { gradients: words, order, pool } = workspace;
        let totals = gradients.fill(words, threads);
        let (gradients, units) = (words.as_flattened(), totals.units);
        let are_all_drawn = settings.subsample == 1.0 && self.rows.count == bins.rows;
        let rows = NodeRows::root(order, (!are_all_drawn).then_some(gradients), threads);

        let rules = self.rules(&totals, rows.n_drawn());
        let expander = Expander { bins, gradients, settings, rules, pool };
        let root = expander.root(rows, totals.sums, random, threads);
        (grow(&expander, root, threads), units)
    }

    /// What a leaf with these sums adds to a score.
    fn newton_step(&self, loss: Loss, sums: Sums, units: Units) -> f64 {
        let step = self.settings.learning_rate * units.step(sums.step(self.l2(units)));
        match loss {
            _ if sums.hessian() == 0 => 0.0,
            Loss::Squared => step,
            _ => step.clamp(-MOST_LOG_STEP, MOST_LOG_STEP),
        }
    }

    fn l2(&self, units: Units) -> f64 {
        // The bound keeps the scan's products within f32.
        (self.settings.l2 * units.hessian).min(1e15)
    }

    /// The settings, in the units of one tree's sums.
    fn rules(&self, totals: &Totals, drawn: usize) -> Rules<'_> {
        let (Prepared { problem, objective, .. }, settings) = (self.prepared, &self.settings);
        let mean_hessian = f64::from(totals.sums.hessian()) / drawn.max(1) as f64;
        let hessians_count_rows = objective.has_equal_hessians();
        let rows_as_hessian = if hessians_count_rows { settings.min_rows as f64 } else { 0.0 };
        let whole = |hessian: f64| (hessian.ceil() as i32).max(1);
        Rules {
            l2: self.l2(totals.units),
            min_hessian: whole(settings.min_hessian.max(rows_as_hessian) * totals.units.hessian),
            min_rows: (settings.min_rows > 1 && !hessians_count_rows)
                .then(|| settings.min_rows.try_into().unwrap_or(i32::MAX)),
            monotonic: &problem.monotonic,
            min_category_hessian: whole(settings.min_category_rows * mean_hessian),
            category_smoothing: settings.category_smoothing * mean_hessian,
            noise: totals.noise,
        }
    }

    /// What each node adds to the score.
    fn values(
        &self,
        index: usize,
        shape: &Shape,
        units: Units,
        scores: &[f32],
        threads: Threads,
    ) -> Vec<f64> {
        let Prepared { problem, objective, bins, .. } = self.prepared;
        let (output, rate) = (&objective.outputs[index], self.settings.learning_rate);
        let value = |(node, rows): (&Node, &Vec<NodeRows>)| match output.loss {
            _ if node.split.is_some() => 0.0,
            Loss::Pinball { level } => {
                let truth = objective.truths[output.target].as_flattened();
                let mut residuals = Vec::new();
                for row in rows.iter().flat_map(NodeRows::drawn) {
                    residuals.push((truth[row] - scores[row], objective.weight(row)));
                }
                rate * leaves::quantile(&mut residuals, level, objective.weights.is_some())
            }
            loss => self.newton_step(loss, node.sums, units),
        };
        let work = if let Loss::Pinball { .. } = output.loss { LANES * bins.rows } else { 0 };
        let grain = if threads.for_work(work) > 1 { 1 } else { usize::MAX };
        let nodes = shape.nodes.par_iter().zip(&shape.rows).with_min_len(grain);
        let mut values: Vec<f64> = nodes.map(value).collect();
        if !problem.monotonic.is_empty() {
            leaves::constrain(&shape.nodes, &mut values, &problem.monotonic, bins);
        }
        leaves::average(&shape.nodes, &mut values);
        values
    }
}

/// Adds each leaf's value to the scores of its rows.
fn add_values(shape: &Shape, values: &[f64], scores: &mut [f32], threads: Threads) {
    let length = shard_length(scores.len());
    let grain = threads.grain(scores.len().div_ceil(length), 2 * scores.len());
    scores.par_chunks_mut(length).enumerate().with_min_len(grain).for_each(|(shard, scores)| {
        let scores = Cell::from_mut(scores).as_slice_of_cells();
        for (pieces, &value) in shape.rows.iter().zip(values) {
            for segment in pieces.iter().map(|rows| &rows.segments[shard]) {
                for rows in [&*segment.drawn, &*segment.others] {
                    let sum =
                        |at: usize| (rows[at], scores[usize::from(rows[at])].get() + value as f32);
                    staged(rows.len(), sum, |(row, sum)| scores[usize::from(row)].set(sum));
                }
            }
        }
    });
}
