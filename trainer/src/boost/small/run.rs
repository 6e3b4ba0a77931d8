//! One small model in the making.
//!
//! It is first [extended](Run::extend) as in any boosting, with each tree's values rounded before the
//! next tree sees them. Once the bytes are spent, it can be [revised](Run::revise): each tree is taken
//! out in turn, and gives way to one grown on what the others leave if that gains more for its splits.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::mem::take;

use super::output_loss::OutputLoss;
use super::palette::Palette;
use super::rounding::Grid;
use super::tree::{MOST_LEAVES, SmallTree, add_values, leaf_sums};
use crate::boost::booster::Booster;
use crate::boost::grow::Node;
use crate::boost::held_out::Score;
use crate::boost::lanes::LANES;
use crate::boost::objective::Loss;
use crate::boost::settings::Settings;
use crate::boost::split::{Split, Test};
use crate::boost::sums::{Sums, Units};
use crate::boost::threads::Threads;
use crate::boost::{defaults, export, leaves};
use crate::draft::Draft;
use crate::metrics::Metrics;
use crate::support::random::Random;
use crate::{Error, Monotonic};

/// Base scores are multiples of this, so that they too are whole numbers in the sums.
const BASE_STEP: f64 = 1.0 / 16.0;

/// The most by which one Newton step changes a logarithm.
const MOST_NEWTON_STEP: f64 = 4.0;
/// Below this learning rate, one Newton step is near enough.
const LEAST_RATE_FOR_TWO_STEPS: f64 = 0.3;
/// A split of a new tree has to gain this share of what its splits do on average.
const LEAST_SHARE_OF_MEAN_GAIN: f64 = 0.1;
/// A bit of a leaf is worth this share of what a tree's last splits gain.
const BIT_PRICE: f64 = 0.12;
/// A revision sells splits at this share of their price, and adds trees up to this multiple of its
/// bits. The trimming that follows then has something to choose from.
const DISCOUNT: f64 = 0.8;
const SURPLUS: f64 = 1.1;
/// An output that gains less than this for a bit gets no more trees.
const LEAST_PROMISE: f64 = 1e-6;

/// How a run grows its trees, unless the options say otherwise.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Recipe {
    pub(crate) learning_rate: f64,
    pub(crate) max_leaves: usize,
    pub(crate) l2: f64,
    /// The share of the rows that a new tree sees, and of the features that a split does.
    pub(crate) subsample: f64,
    pub(crate) features: f64,
    /// The most times that it is worth [revising](Run::revise).
    pub(crate) revisions: usize,
}

pub(crate) struct Run<'a> {
    palette: &'a Palette<'a>,
    /// It holds the scores, and grows trees.
    booster: Booster<'a>,
    settings: Settings,
    /// For each chain; empty if there are none.
    monotonic: Vec<Option<Monotonic>>,
    trees: Vec<SmallTree>,
    /// For each output, what its last new tree gained for each bit.
    promises: Vec<f64>,
    /// What the last split to be trimmed had gained.
    price: f64,
    output_loss: OutputLoss,
    /// Each row's leaf in the tree at hand, and its gradients.
    leaves: Vec<u8>,
    words: Vec<[u64; LANES]>,
    random: Random,
    threads: Threads,
}

impl<'a> Run<'a> {
    pub(crate) fn new(
        palette: &'a Palette<'a>,
        recipe: Recipe,
        threads: usize,
    ) -> Result<Self, Error> {
        let (prepared, chains) = (&palette.prepared, palette.chains.len());
        let problem = prepared.problem;
        let usual = Settings {
            learning_rate: recipe.learning_rate,
            max_leaves: recipe.max_leaves,
            l2: recipe.l2,
            subsample: recipe.subsample,
            min_hessian: defaults::least_hessian(problem),
            ..defaults::textbook(problem)
        };
        let mut settings = defaults::with_options(usual, problem)?;
        let drawn = settings.features_per_split as f64 / problem.features.len() as f64;
        let drawn = if problem.options.max_features.is_some() { drawn } else { recipe.features };
        settings.features_per_split = ((drawn * chains as f64).ceil() as usize).min(chains);
        settings.max_leaves = settings.max_leaves.min(MOST_LEAVES);

        let mut booster = Booster::new(prepared, settings, &palette.rows, 0);
        let bases = booster.base_scores.iter_mut().zip(&prepared.objective.outputs);
        for ((base, output), scores) in bases.zip(&mut booster.scores) {
            let step = BASE_STEP * output.scale;
            *base =
                (((output.raw(*base) / step).round() * step - output.offset) / output.scale) as f32;
            scores.fill([*base; LANES]);
        }
        let mut monotonic = problem.monotonic.clone();
        monotonic.resize(if monotonic.is_empty() { 0 } else { chains }, None);
        Ok(Self {
            palette,
            settings,
            monotonic,
            trees: Vec::new(),
            promises: vec![f64::INFINITY; booster.scores.len()],
            price: 0.0,
            output_loss: OutputLoss::default(),
            leaves: vec![0; prepared.bins.rows],
            words: vec![[0; LANES]; palette.rows.bits.len()],
            random: Random::new(problem.options.seed),
            threads: Threads(threads),
            booster,
        })
    }

    /// An estimate of its size.
    pub(crate) fn bits(&self) -> f64 {
        self.trees.iter().map(|tree| tree.bits(self.palette.test_bits)).sum()
    }

    pub(crate) fn test_bits(&self) -> u32 {
        self.palette.test_bits
    }

    pub(crate) fn trees(&self) -> usize {
        self.trees.len()
    }

    /// Adds trees until it has this many bits, each for the output that last gained most.
    pub(crate) fn extend(&mut self, bits: f64) -> Result<(), Error> {
        let options = self.palette.prepared.problem.options;
        let most = options.trees.unwrap_or(defaults::MOST_ROUNDS) * self.promises.len();
        let mut own = self.bits();
        while self.trees.len() < most {
            options.cancel.check()?;
            let outputs = self.promises.iter().copied().enumerate().rev();
            let Some((output, promise)) = outputs.max_by(|a, b| a.1.total_cmp(&b.1)) else { break };
            // Every output gets a first tree, so that they compete on equal terms.
            if promise < LEAST_PROMISE || own >= bits && promise.is_finite() {
                break;
            }
            self.turn_to(output);
            let mut tree = self.grow(output, self.settings.subsample);
            let mean = tree.total_gain() / tree.splits().max(1) as f64;
            tree.prune(self.price.min(mean / 2.0).max(LEAST_SHARE_OF_MEAN_GAIN * mean));
            self.fit_values(&mut tree);
            let bits = tree.bits(self.palette.test_bits);
            // A tree that came to nothing may have been unlucky in its draws, so it has more chances.
            let is_useless = tree.splits() == 0;
            self.promises[output] = match is_useless {
                true if promise.is_finite() => promise / 4.0,
                true => 1.0,
                false => tree.total_gain() / bits,
            };
            own += if is_useless { 0.0 } else { bits };
            self.put(tree);
        }
        Ok(())
    }

    /// Grows every tree again, and then brings the model to about this many bits.
    pub(crate) fn revise(&mut self, bits: f64) -> Result<(), Error> {
        let price = DISCOUNT * self.price;
        self.sweep(|run, mut old| {
            let mut new = run.grow(old.output, 1.0);
            if new.prune(price) > old.prune(price) { new } else { old }
        })?;
        self.extend(SURPLUS * bits)?;
        self.trim(bits);
        self.sweep(|_, tree| tree)?;
        self.trim(bits);
        Ok(())
    }

    /// Takes each tree out, and puts back with new values the one that `choose` gives for it.
    fn sweep(
        &mut self,
        mut choose: impl FnMut(&mut Self, SmallTree) -> SmallTree,
    ) -> Result<(), Error> {
        let mut trees = take(&mut self.trees);
        // A turn to another class is dear.
        trees.sort_by_key(|tree| tree.output);
        for mut tree in trees {
            self.palette.prepared.problem.options.cancel.check()?;
            self.add(&tree, -1.0);
            self.turn_to(tree.output);
            let (sums, units) = self.sums();
            tree.set_sums(&sums, units, self.l2(units));
            let mut tree = choose(self, tree);
            self.fit_values(&mut tree);
            self.put(tree);
        }
        Ok(())
    }

    /// Cuts the splits that gain least, until it has at most this many bits.
    pub(crate) fn trim(&mut self, bits: f64) {
        let (mut excess, test_bits) = (self.bits() - bits, self.palette.test_bits);
        let mut trees = take(&mut self.trees);
        let mut is_cut = Vec::from_iter(trees.iter().map(|m| vec![false; m.nodes.len()]));
        // Floats that are not negative order as their bits do.
        let entry = |m: &SmallTree, index: usize, at: usize| {
            Reverse((m.gain(at).max(0.0).to_bits(), index, at))
        };
        let twigs = trees
            .iter()
            .enumerate()
            .flat_map(|(index, m)| m.twigs().map(move |at| entry(m, index, at)));
        let mut twigs = BinaryHeap::from_iter(twigs);
        let mut prices = Vec::new();
        while excess > 0.0
            && let Some(Reverse((gain, index, at))) = twigs.pop()
        {
            let (tree, is_cut) = (&trees[index], &mut is_cut[index]);
            (is_cut[at], excess) = (true, excess - tree.split_bits(test_bits));
            prices.push(f64::from_bits(gain));
            let is_leaf = |child: usize| is_cut[child] || tree.children(child).is_none();
            let is_new_twig = |parent: &usize| {
                tree.children(*parent)
                    .is_some_and(|c| c.contains(&at) && c.map(is_leaf) == [true; 2])
            };
            twigs.extend((0..at).find(is_new_twig).map(|parent| entry(tree, index, parent)));
        }
        self.price = prices.into_iter().reduce(f64::max).unwrap_or(self.price);
        for (mut tree, is_cut) in trees.drain(..).zip(is_cut) {
            if is_cut.contains(&true) {
                self.add(&tree, -1.0);
                tree.cut(|at| is_cut[at]);
                self.put(tree);
            } else {
                self.trees.push(tree);
            }
        }
        self.output_loss.forget();
    }

    /// Puts an output's present scores on trial.
    fn turn_to(&mut self, output: usize) {
        self.output_loss.on(
            output,
            &self.palette.prepared.objective,
            &mut self.booster.scores,
            self.threads,
        );
        self.output_loss.try_scores(&self.booster.scores[output]);
    }

    /// A tree for the scores on trial.
    fn grow(&mut self, output: usize, subsample: f64) -> SmallTree {
        let mut gradients =
            self.output_loss.gradients(&self.palette.prepared.objective, &self.palette.rows);
        (gradients.subsample, gradients.seed) = (subsample, self.random.next() as u32);
        let random = Random::new(self.random.next());
        let (nodes, units) = self.booster.grow_alone(&gradients, random, self.threads);
        SmallTree::new(output, nodes, units)
    }

    /// The gradients of the scores on trial, summed by the leaves at hand.
    fn sums(&mut self) -> ([Sums; 256], Units) {
        let gradients =
            self.output_loss.gradients(&self.palette.prepared.objective, &self.palette.rows);
        let units = gradients.fill(&mut self.words, self.threads).units;
        (leaf_sums(&self.leaves, self.words.as_flattened()), units)
    }

    /// It is never zero, so that a leaf without rows has a value.
    fn l2(&self, units: Units) -> f64 {
        (self.settings.l2 * units.hessian).max(1e-6)
    }

    /// Gives rounded values to a tree that is not in the scores, which are on trial.
    fn fit_values(&mut self, tree: &mut SmallTree) {
        let (bins, rate) = (&self.palette.prepared.bins, self.settings.learning_rate);
        tree.route(bins, &mut self.leaves);
        let mut values = match self.output_loss.loss() {
            Loss::Pinball { level } => self.quantiles(tree, level),
            loss => self.newton_steps(tree, loss),
        };
        values.iter_mut().for_each(|value| *value *= rate);
        if !self.monotonic.is_empty() {
            leaves::constrain(&tree.nodes, &mut values, &self.monotonic, bins);
        }
        leaves::average(&tree.nodes, &mut values);

        let own = tree.nodes.iter().zip(&values).filter(|(node, _)| node.split.is_none());
        let own = Vec::from_iter(own.map(|(node, &value)| (value, f64::from(node.sums.hessian()))));
        let spread: f64 =
            own.iter().map(|(v, weight)| weight * (v - values[0]) * (v - values[0])).sum();
        // Gains and squared values are in different units, so the price goes by way of their totals.
        let twigs = Vec::from_iter(tree.twigs().map(|at| tree.gain(at).max(0.0)));
        let marginal = twigs.iter().sum::<f64>() / twigs.len().max(1) as f64;
        let marginal = if self.price > 0.0 { marginal.min(self.price) } else { marginal };
        let share = (marginal / tree.total_gain().max(1e-30)).min(1.0);
        tree.grid = Grid::new(&own, BIT_PRICE * share * spread);
        tree.values = values.into_iter().map(|value| tree.grid.round(value)).collect();
        tree.merge_equal_leaves();
    }

    /// The values with the least penalised loss, or as near as a step or two come.
    fn newton_steps(&mut self, tree: &SmallTree, loss: Loss) -> Vec<f64> {
        let (rate, has_values) = (self.settings.learning_rate, tree.grid != Grid::ZERO);
        let most = if loss == Loss::Squared { f64::INFINITY } else { MOST_NEWTON_STEP };
        let improved = |value: f64, sums: Sums, units: Units, l2: f64| {
            let pull = value * l2 / (f64::from(sums.hessian()) + l2);
            value + (units.step(sums.step(l2)) - pull).clamp(-most, most)
        };
        let first =
            tree.nodes.iter().map(|node| improved(0.0, node.sums, tree.units, self.l2(tree.units)));
        if loss == Loss::Squared || rate < LEAST_RATE_FOR_TWO_STEPS {
            return first.collect();
        }
        let start: Vec<_> = if has_values {
            tree.values.iter().map(|value| value / rate).collect()
        } else {
            first.collect()
        };
        add_values(self.output_loss.margins(), &self.leaves, &start, 1.0);
        let (sums, units) = self.sums();
        start
            .into_iter()
            .zip(sums)
            .map(|(value, sums)| improved(value, sums, units, self.l2(units)))
            .collect()
    }

    fn quantiles(&self, tree: &SmallTree, level: f64) -> Vec<f64> {
        let objective = &self.palette.prepared.objective;
        let mut residuals = vec![Vec::new(); tree.nodes.len()];
        for row in self.palette.rows.iter() {
            residuals[usize::from(self.leaves[row])]
                .push((self.output_loss.residual(row), objective.weight(row)));
        }
        let quantile = |own: &mut Vec<_>| leaves::quantile(own, level, objective.weights.is_some());
        residuals.iter_mut().map(quantile).collect()
    }

    /// Adds a tree to the model, unless it has no split.
    fn put(&mut self, tree: SmallTree) {
        if tree.splits() > 0 {
            self.add(&tree, 1.0);
            self.trees.push(tree);
        }
    }

    /// Adds a multiple of a tree to the scores, and leaves its leaves at hand.
    fn add(&mut self, tree: &SmallTree, factor: f64) {
        tree.route(&self.palette.prepared.bins, &mut self.leaves);
        let scores = self.booster.scores[tree.output].as_flattened_mut();
        add_values(scores, &self.leaves, &tree.values, factor);
    }

    /// The mean loss of some rows, and their metrics. `observe` is given each row and its prediction.
    pub(crate) fn score(&self, rows: &[u32], observe: impl FnMut(usize, &[f64])) -> (f64, Metrics) {
        let Palette { prepared, full, .. } = self.palette;
        let score = Score::observing(prepared, &full.outline, &self.booster.scores, rows, observe);
        (score.losses.mean(), score.metrics)
    }

    /// The model as it stands. Without `counts` its nodes lack their rows, which is far quicker.
    pub(crate) fn draft(&mut self, counts: bool) -> Result<Draft, Error> {
        let Palette { prepared, full, chains, rows, .. } = self.palette;
        let question = |split: &Split, narrow: &mut Vec<_>| {
            let (chain, &Test::AtMost { bin, .. }) = (&chains[split.feature], &split.test) else {
                unreachable!("a chain is cut in order")
            };
            let test = chain.tests[usize::from(bin) - 1].clone();
            export::question(
                &full.prepared,
                &Split { feature: chain.feature, test, ..*split },
                narrow,
            )
        };
        let leaf = Node { sums: Sums::default(), split: None };
        let none = [SmallTree::new(0, vec![leaf], Units::for_totals(1.0, 1.0))];
        let mut described = Vec::new();
        for tree in if self.trees.is_empty() { &none } else { &self.trees[..] } {
            let mut tallies = vec![(0, 0.0); tree.nodes.len()];
            if counts {
                tree.route(&prepared.bins, &mut self.leaves);
                for row in rows.iter() {
                    let (count, weight) = &mut tallies[usize::from(self.leaves[row])];
                    (*count, *weight) = (*count + 1, *weight + prepared.problem.weight(row));
                }
            }
            let mut values = tree.values.clone();
            leaves::average(&tree.nodes, &mut values);
            let tally = |at: usize| if counts { tallies[at] } else { (1, 1.0) };
            let values = [values];
            let bare = export::BareTree {
                first_output: tree.output,
                nodes: &tree.nodes,
                values: &values,
                units: tree.units,
            };
            described.push(export::described(prepared, bare, question, tally)?);
        }
        let mut draft = export::draft(prepared, &self.booster.base_scores, described);
        // The `f32` of a base score may have lost the roundness of its raw score.
        for (base, output) in draft.parts.base_scores.iter_mut().zip(&prepared.objective.outputs) {
            let step = BASE_STEP * output.scale;
            *base = (*base / step).round() * step;
        }
        draft.report.grown_leaves = draft.trees.iter().map(|grown| grown.tree.n_leaves()).sum();
        draft.report.learning_rate = Some(self.settings.learning_rate);
        Ok(draft)
    }
}
