//! One small model in the making.
//!
//! It is first [extended](Run::extend) as in any boosting, with each tree's values rounded before the
//! next tree sees them. Once the bytes are spent, it can be [revised](Run::revise): each tree is taken
//! out in turn, and gives way to one grown on what the others leave if that gains more for its splits.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::mem::take;

use super::focus::Focus;
use super::ground::Ground;
use super::member::{MOST_LEAVES, Member, add_values, leaf_sums};
use super::rounding::Grid;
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
const MOST_LOG_STEP: f64 = 4.0;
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
}

pub(crate) struct Run<'a> {
    ground: &'a Ground<'a>,
    /// It holds the scores, and grows trees.
    booster: Booster<'a>,
    settings: Settings,
    /// For each chain; empty if there are none.
    monotonic: Vec<Option<Monotonic>>,
    members: Vec<Member>,
    /// For each output, what its last new tree gained for each bit.
    promises: Vec<f64>,
    /// What the last split to be trimmed had gained.
    price: f64,
    focus: Focus,
    /// Each row's leaf in the tree at hand, and its gradients.
    leaves: Vec<u8>,
    words: Vec<[u64; LANES]>,
    random: Random,
    threads: Threads,
}

impl<'a> Run<'a> {
    pub(crate) fn new(
        ground: &'a Ground<'a>,
        recipe: Recipe,
        threads: usize,
    ) -> Result<Self, Error> {
        let (prepared, chains) = (&ground.prepared, ground.chains.len());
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

        let mut booster = Booster::new(prepared, settings, &ground.rows, 0);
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
            ground,
            settings,
            monotonic,
            members: Vec::new(),
            promises: vec![f64::INFINITY; booster.scores.len()],
            price: 0.0,
            focus: Focus::default(),
            leaves: vec![0; prepared.bins.rows],
            words: vec![[0; LANES]; ground.rows.bits.len()],
            random: Random::new(problem.options.seed),
            threads: Threads(threads),
            booster,
        })
    }

    /// An estimate of its size.
    pub(crate) fn bits(&self) -> f64 {
        self.members.iter().map(|member| member.bits(self.ground.test_bits)).sum()
    }

    pub(crate) fn test_bits(&self) -> u32 {
        self.ground.test_bits
    }

    pub(crate) fn trees(&self) -> usize {
        self.members.len()
    }

    /// Adds trees until it has this many bits, each for the output that last gained most.
    pub(crate) fn extend(&mut self, bits: f64) -> Result<(), Error> {
        let options = self.ground.prepared.problem.options;
        let most = options.trees.unwrap_or(defaults::MOST_ROUNDS) * self.promises.len();
        let mut own = self.bits();
        while self.members.len() < most {
            options.cancel.check()?;
            let outputs = self.promises.iter().copied().enumerate().rev();
            let Some((output, promise)) = outputs.max_by(|a, b| a.1.total_cmp(&b.1)) else { break };
            // Every output gets a first tree, so that they compete on equal terms.
            if promise < LEAST_PROMISE || own >= bits && promise.is_finite() {
                break;
            }
            self.turn_to(output);
            let mut member = self.grow(output, self.settings.subsample);
            let mean = member.total_gain() / member.splits().max(1) as f64;
            member.prune(self.price.min(mean / 2.0).max(LEAST_SHARE_OF_MEAN_GAIN * mean));
            self.fit_values(&mut member);
            let bits = member.bits(self.ground.test_bits);
            // A tree that came to nothing may have been unlucky in its draws, so it has more chances.
            let is_useless = member.splits() == 0;
            self.promises[output] = match is_useless {
                true if promise.is_finite() => promise / 4.0,
                true => 1.0,
                false => member.total_gain() / bits,
            };
            own += if is_useless { 0.0 } else { bits };
            self.put(member);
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
        self.sweep(|_, member| member)?;
        self.trim(bits);
        Ok(())
    }

    /// Takes each tree out, and puts back with new values the one that `choose` gives for it.
    fn sweep(&mut self, mut choose: impl FnMut(&mut Self, Member) -> Member) -> Result<(), Error> {
        let mut members = take(&mut self.members);
        // A turn to another class is dear.
        members.sort_by_key(|member| member.output);
        for mut member in members {
            self.ground.prepared.problem.options.cancel.check()?;
            self.add(&member, -1.0);
            self.turn_to(member.output);
            let (sums, units) = self.sums();
            member.set_sums(&sums, units, self.l2(units));
            let mut member = choose(self, member);
            self.fit_values(&mut member);
            self.put(member);
        }
        Ok(())
    }

    /// Cuts the splits that gain least, until it has at most this many bits.
    pub(crate) fn trim(&mut self, bits: f64) {
        let (mut excess, test_bits) = (self.bits() - bits, self.ground.test_bits);
        let mut members = take(&mut self.members);
        let mut is_cut = Vec::from_iter(members.iter().map(|m| vec![false; m.nodes.len()]));
        // Floats that are not negative order as their bits do.
        let entry =
            |m: &Member, tree: usize, at: usize| Reverse((m.gain(at).max(0.0).to_bits(), tree, at));
        let twigs = members
            .iter()
            .enumerate()
            .flat_map(|(tree, m)| m.twigs().map(move |at| entry(m, tree, at)));
        let mut twigs = BinaryHeap::from_iter(twigs);
        let mut prices = Vec::new();
        while excess > 0.0
            && let Some(Reverse((gain, tree, at))) = twigs.pop()
        {
            let (member, is_cut) = (&members[tree], &mut is_cut[tree]);
            (is_cut[at], excess) = (true, excess - member.split_bits(test_bits));
            prices.push(f64::from_bits(gain));
            let is_leaf = |child: usize| is_cut[child] || member.children(child).is_none();
            let is_new_twig = |parent: &usize| {
                member
                    .children(*parent)
                    .is_some_and(|c| c.contains(&at) && c.map(is_leaf) == [true; 2])
            };
            twigs.extend((0..at).find(is_new_twig).map(|parent| entry(member, tree, parent)));
        }
        self.price = prices.into_iter().reduce(f64::max).unwrap_or(self.price);
        for (mut member, is_cut) in members.drain(..).zip(is_cut) {
            if is_cut.contains(&true) {
                self.add(&member, -1.0);
                member.cut(|at| is_cut[at]);
                self.put(member);
            } else {
                self.members.push(member);
            }
        }
        self.focus.forget();
    }

    /// Puts an output's present scores on trial.
    fn turn_to(&mut self, output: usize) {
        self.focus.on(
            output,
            &self.ground.prepared.objective,
            &mut self.booster.scores,
            self.threads,
        );
        self.focus.try_scores(&self.booster.scores[output]);
    }

    /// A tree for the scores on trial.
    fn grow(&mut self, output: usize, subsample: f64) -> Member {
        let mut gradients =
            self.focus.gradients(&self.ground.prepared.objective, &self.ground.rows);
        (gradients.subsample, gradients.seed) = (subsample, self.random.next() as u32);
        let random = Random::new(self.random.next());
        let (nodes, units) = self.booster.grow_alone(&gradients, random, self.threads);
        Member::new(output, nodes, units)
    }

    /// The gradients of the scores on trial, summed by the leaves at hand.
    fn sums(&mut self) -> ([Sums; 256], Units) {
        let gradients = self.focus.gradients(&self.ground.prepared.objective, &self.ground.rows);
        let units = gradients.fill(&mut self.words, self.threads).units;
        (leaf_sums(&self.leaves, self.words.as_flattened()), units)
    }

    /// It is never zero, so that a leaf without rows has a value.
    fn l2(&self, units: Units) -> f64 {
        (self.settings.l2 * units.hessian).max(1e-6)
    }

    /// Gives rounded values to a tree that is not in the scores, which are on trial.
    fn fit_values(&mut self, member: &mut Member) {
        let (bins, rate) = (&self.ground.prepared.bins, self.settings.learning_rate);
        member.route(bins, &mut self.leaves);
        let mut values = match self.focus.loss() {
            Loss::Pinball { level } => self.quantiles(member, level),
            loss => self.newton_steps(member, loss),
        };
        values.iter_mut().for_each(|value| *value *= rate);
        if !self.monotonic.is_empty() {
            leaves::constrain(&member.nodes, &mut values, &self.monotonic, bins);
        }
        leaves::average(&member.nodes, &mut values);

        let own = member.nodes.iter().zip(&values).filter(|(node, _)| node.split.is_none());
        let own = Vec::from_iter(own.map(|(node, &value)| (value, f64::from(node.sums.hessian()))));
        let spread: f64 =
            own.iter().map(|(v, weight)| weight * (v - values[0]) * (v - values[0])).sum();
        // Gains and squared values are in different units, so the price goes by way of their totals.
        let twigs = Vec::from_iter(member.twigs().map(|at| member.gain(at).max(0.0)));
        let marginal = twigs.iter().sum::<f64>() / twigs.len().max(1) as f64;
        let marginal = if self.price > 0.0 { marginal.min(self.price) } else { marginal };
        let share = (marginal / member.total_gain().max(1e-30)).min(1.0);
        member.grid = Grid::new(&own, BIT_PRICE * share * spread);
        member.values = values.into_iter().map(|value| member.grid.round(value)).collect();
        member.merge_equal_leaves();
    }

    /// The values with the least penalised loss, or as near as a step or two come.
    fn newton_steps(&mut self, member: &Member, loss: Loss) -> Vec<f64> {
        let (rate, has_values) = (self.settings.learning_rate, member.grid != Grid::ZERO);
        let most = if loss == Loss::Squared { f64::INFINITY } else { MOST_LOG_STEP };
        let improved = |value: f64, sums: Sums, units: Units, l2: f64| {
            let pull = value * l2 / (f64::from(sums.hessian()) + l2);
            value + (units.step(sums.step(l2)) - pull).clamp(-most, most)
        };
        let first = member
            .nodes
            .iter()
            .map(|node| improved(0.0, node.sums, member.units, self.l2(member.units)));
        if loss == Loss::Squared || rate < LEAST_RATE_FOR_TWO_STEPS {
            return first.collect();
        }
        let start: Vec<_> = if has_values {
            member.values.iter().map(|value| value / rate).collect()
        } else {
            first.collect()
        };
        add_values(self.focus.margins(), &self.leaves, &start, 1.0);
        let (sums, units) = self.sums();
        start
            .into_iter()
            .zip(sums)
            .map(|(value, sums)| improved(value, sums, units, self.l2(units)))
            .collect()
    }

    fn quantiles(&self, member: &Member, level: f64) -> Vec<f64> {
        let objective = &self.ground.prepared.objective;
        let mut residuals = vec![Vec::new(); member.nodes.len()];
        for row in self.ground.rows.iter() {
            residuals[usize::from(self.leaves[row])]
                .push((self.focus.residual(row), objective.weight(row)));
        }
        let quantile = |own: &mut Vec<_>| leaves::quantile(own, level, objective.weights.is_some());
        residuals.iter_mut().map(quantile).collect()
    }

    /// Adds a tree to the model, unless it has no split.
    fn put(&mut self, member: Member) {
        if member.splits() > 0 {
            self.add(&member, 1.0);
            self.members.push(member);
        }
    }

    /// Adds a multiple of a tree to the scores, and leaves its leaves at hand.
    fn add(&mut self, member: &Member, factor: f64) {
        member.route(&self.ground.prepared.bins, &mut self.leaves);
        let scores = self.booster.scores[member.output].as_flattened_mut();
        add_values(scores, &self.leaves, &member.values, factor);
    }

    /// The mean loss of some rows, and their metrics. `observe` is given each row and its prediction.
    pub(crate) fn score(&self, rows: &[u32], observe: impl FnMut(usize, &[f64])) -> (f64, Metrics) {
        let Ground { prepared, binned, .. } = self.ground;
        let score =
            Score::observing(prepared, &binned.outline, &self.booster.scores, rows, observe);
        (score.losses.mean(), score.metrics)
    }

    /// The model as it stands. Without `counts` its nodes lack their rows, which is far quicker.
    pub(crate) fn draft(&mut self, counts: bool) -> Result<Draft, Error> {
        let Ground { prepared, binned, chains, rows, .. } = self.ground;
        let question = |split: &Split, narrow: &mut Vec<_>| {
            let (chain, &Test::AtMost { bin, .. }) = (&chains[split.feature], &split.test) else {
                unreachable!("a chain is cut in order")
            };
            let test = chain.tests[usize::from(bin) - 1].clone();
            export::question(
                &binned.prepared,
                &Split { feature: chain.feature, test, ..*split },
                narrow,
            )
        };
        let leaf = Node { sums: Sums::default(), split: None };
        let none = [Member::new(0, vec![leaf], Units::for_totals(1.0, 1.0))];
        let mut trees = Vec::new();
        for member in if self.members.is_empty() { &none } else { &self.members[..] } {
            let mut tallies = vec![(0, 0.0); member.nodes.len()];
            if counts {
                member.route(&prepared.bins, &mut self.leaves);
                for row in rows.iter() {
                    let (count, weight) = &mut tallies[usize::from(self.leaves[row])];
                    (*count, *weight) = (*count + 1, *weight + prepared.problem.weight(row));
                }
            }
            let mut values = member.values.clone();
            leaves::average(&member.nodes, &mut values);
            let tally = |at: usize| if counts { tallies[at] } else { (1, 1.0) };
            let values = [values];
            let tree = export::Outline {
                first_output: member.output,
                nodes: &member.nodes,
                values: &values,
                units: member.units,
            };
            trees.push(export::described(prepared, tree, question, tally)?);
        }
        let mut draft = export::draft(prepared, &self.booster.base_scores, trees);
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
