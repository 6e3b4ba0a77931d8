//! The work at one node: whether to split it, which features to search, and the division.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use rayon::prelude::*;
use treeforge_model::{Node, Split, Test};

use super::Growth;
use super::region::Region;
use crate::Monotonic;
use crate::cart::index::Form;
use crate::cart::rules::Rules;
use crate::cart::score::{Scorer, Summary, Value};
use crate::cart::split::{BestSplit, FoundSplit, NodeSearch, Score, Scratch};
use crate::support::random::Random;
use crate::support::route::Router;

/// Gains that differ by less than this fraction differ only by rounding.
const ROUNDING: f64 = 1e-12;
/// In a node with fewer rows, threads would cost more than they save.
const FEWEST_PARALLEL_ROWS: usize = 2048;

/// A split is lopsided if a side has under one in this many of the rows.
const LOPSIDED: usize = 16;
/// After this many lopsided splits on a path, one on a numeric feature of many values must give each
/// side one in `EVEN` of the rows. Labels that alternate along a feature would otherwise be peeled
/// off one by one, in quadratic time, as would ratings under absolute error.
const MOST_LOPSIDED: u32 = 12;
const EVEN: usize = 4;

/// A node that has rows, but has not been looked at.
#[derive(Debug, Clone)]
pub(super) struct PendingNode {
    pub(super) range: Range<usize>,
    depth: usize,
    /// The lopsided splits above it.
    lopsided: u32,
    /// Derived from the path to the node, so that the order of growth does not matter.
    random: Random,
    bounds: [f64; 2],
    /// See [`BestSplit::constants`].
    constants: u64,
}

impl PendingNode {
    pub(super) fn root(rows: usize, random: Random) -> Self {
        Self {
            range: 0..rows,
            depth: 0,
            lopsided: 0,
            random,
            bounds: [f64::NEG_INFINITY, f64::INFINITY],
            constants: 0,
        }
    }

    fn may_split(&self, rules: &Rules) -> bool {
        self.depth < rules.max_depth && self.range.len() >= rules.min_split
    }
}

/// A node's best split, and how much it lowers the whole tree's impurity.
#[derive(Debug)]
pub(super) struct AllowedSplit {
    found: FoundSplit,
    pub(super) decrease: f64,
}

/// One thread's state.
pub(super) struct Worker<'a, S: Scorer> {
    growth: &'a Growth<'a>,
    scorer: S,
    in_parallel: bool,
    scratch: Scratch<S::Tally>,
    router: Router<'a>,
    spares: Vec<Vec<u32>>,
    /// Every feature. Draws shuffle it, and `swaps` restores it.
    features: Vec<usize>,
    swaps: Vec<usize>,
    /// The value of the node examined last.
    pub(super) value: Value,
    /// The feature and threshold of each split that needs `f64` inputs.
    pub(super) narrow_splits: Vec<(usize, f64)>,
}

impl<'a, S: Scorer> Worker<'a, S> {
    pub(super) fn new(growth: &'a Growth<'a>, scorer: &S, in_parallel: bool) -> Self {
        Self {
            growth,
            scorer: scorer.clone(),
            in_parallel,
            scratch: Scratch::default(),
            router: Router::new(growth.index.columns, growth.index.precision),
            spares: Vec::new(),
            features: growth.features.to_vec(),
            swaps: Vec::new(),
            value: Value::new(),
            narrow_splits: Vec::new(),
        }
    }

    /// The node as a leaf, and the split that the rules allow it, if any.
    #[inline]
    pub(super) fn examine(
        &mut self,
        region: &Region,
        pending: &mut PendingNode,
    ) -> (Node, Option<AllowedSplit>) {
        let Growth { rules, scaled, .. } = self.growth;
        self.value.clear();
        let summary = self.scorer.open(&region.rows[pending.range.clone()], &mut self.value);
        if !rules.monotonic.is_empty() {
            clamp(&mut self.value, pending.bounds, rules.criterion.classifies());
        }
        let Summary { weight, impurity, ceiling } = summary;
        let rows = pending.range.len() as u64;
        let node = Node { split: None, rows, weight: weight * scaled.unit, impurity };
        if ceiling <= 0.0 || !pending.may_split(rules) {
            return (node, None);
        }
        let allowed = self.search(region, pending, ceiling).and_then(|found| {
            let decrease = found.score.gain.max(0.0) / ceiling * impurity * (weight / scaled.total);
            (decrease >= rules.min_decrease * (1.0 - ROUNDING))
                .then_some(AllowedSplit { found, decrease })
        });
        (node, allowed)
    }

    /// Every feature, from the greatest gain at this node down.
    pub(super) fn rank_features(mut self, region: &Region, pending: &PendingNode) -> Vec<usize> {
        let summary = self.scorer.open(&region.rows[pending.range.clone()], &mut self.value);
        if summary.ceiling > 0.0 && pending.may_split(self.growth.rules) {
            let search = search_of(self.growth, &self.scorer, region, pending, summary.ceiling);
            let gain = |scratch: &mut Scratch<S::Tally>, feature| {
                let mut best = BestSplit::new(f64::MIN, 0);
                search.try_feature(feature, &mut best, scratch);
                best.score.gain
            };
            let features = 0..self.features.len();
            let gains: Vec<f64> = match self.in_parallel {
                true => features.into_par_iter().map_init(Scratch::default, gain).collect(),
                false => features.map(|feature| gain(&mut self.scratch, feature)).collect(),
            };
            self.features.sort_by(|&a, &b| gains[b].total_cmp(&gains[a]));
        }
        self.features
    }

    /// Searches the features drawn for this node, and further ones until one can split it.
    #[inline]
    fn search(
        &mut self,
        region: &Region,
        pending: &mut PendingNode,
        ceiling: f64,
    ) -> Option<FoundSplit> {
        let rules = self.growth.rules;
        let search = search_of(self.growth, &self.scorer, region, pending, ceiling);

        let (mut random, features) = (pending.random, self.features.len());
        let mut draw = |turn: usize| {
            if rules.draws_features {
                let drawn = turn + random.below(features - turn);
                self.features.swap(turn, drawn);
                self.swaps.push(drawn);
            }
            self.features[turn]
        };
        let is_small = pending.range.len() < FEWEST_PARALLEL_ROWS;
        let (mut found, mut searched) = (None, 0);
        if self.in_parallel && !is_small {
            searched = rules.features_per_split;
            found = search_together(&search, &Vec::from_iter((0..searched).map(&mut draw)));
        }
        if found.is_none() {
            let perfect = if is_small { ceiling * (1.0 - ROUNDING) } else { f64::INFINITY };
            let mut best = BestSplit::new(f64::MIN, pending.constants);
            for turn in searched..features {
                search.try_feature(draw(turn), &mut best, &mut self.scratch);
                if best.score.gain >= perfect
                    || (turn + 1 >= rules.features_per_split && best.exists())
                {
                    break;
                }
            }
            (found, pending.constants) = (best.found(&self.scratch), best.constants);
        }
        while let Some(drawn) = self.swaps.pop() {
            self.features.swap(self.swaps.len(), drawn);
        }
        found
    }

    /// Divides the node's rows between its two children.
    #[inline]
    pub(super) fn divide(
        &mut self,
        region: &mut Region,
        pending: &PendingNode,
        allowed: AllowedSplit,
    ) -> (Split, [PendingNode; 2]) {
        let (rules, range) = (self.growth.rules, pending.range.clone());
        let FoundSplit { split, score: Score { middle, .. }, needs_f64, listed } = allowed.found;
        if let (true, Test::AtMost(threshold)) = (needs_f64, &split.test) {
            self.narrow_splits.push((split.feature, *threshold));
        }
        let rows = &mut region.rows[range.clone()];
        let cut = range.start
            + match (listed, &self.growth.index.forms[split.feature]) {
                (Some(ends), Form::Sorted { list, .. }) => {
                    self.router.divide_as_listed(&region.lists[*list][range.clone()], ends, rows)
                }
                _ => self.router.divide(&split, rows),
            };

        let [low, high] = pending.bounds;
        let bounds = match rules.monotonic.get(split.feature) {
            Some(Some(Monotonic::Increasing)) => [[low, middle], [middle, high]],
            Some(Some(Monotonic::Decreasing)) => [[middle, high], [low, middle]],
            _ => [pending.bounds; 2],
        };
        let is_lopsided = (cut - range.start).min(range.end - cut) * LOPSIDED < range.len();
        let child = |side: usize, range| {
            let random = pending.random.child(side);
            PendingNode {
                range,
                depth: pending.depth + 1,
                lopsided: pending.lopsided + u32::from(is_lopsided),
                random,
                bounds: bounds[side],
                constants: pending.constants,
            }
        };
        let children = [child(0, range.start..cut), child(1, cut..range.end)];
        if children.iter().any(|child| child.may_split(rules)) {
            let in_parallel = self.in_parallel && range.len() >= FEWEST_PARALLEL_ROWS;
            let threads = if in_parallel { rayon::current_num_threads() } else { 1 };
            let destinations = (self.router.destinations(range.len()), cut - range.start);
            region.divide_lists(range, destinations, &mut self.spares, threads);
        }
        (split, children)
    }
}

#[inline]
fn search_of<'a, S>(
    growth: &'a Growth,
    scorer: &'a S,
    region: &'a Region,
    pending: &PendingNode,
    ceiling: f64,
) -> NodeSearch<'a, S> {
    let must_be_even = growth.rules.rebalances && pending.lopsided >= MOST_LOPSIDED;
    NodeSearch {
        scorer,
        ceiling,
        rows: &region.rows[pending.range.clone()],
        forms: &growth.index.forms,
        lists: &region.lists,
        start: pending.range.start,
        min_leaf: growth.rules.min_leaf,
        min_side: if must_be_even { pending.range.len() / EVEN } else { 0 },
        monotonic: &growth.rules.monotonic,
        bounds: pending.bounds,
        random: growth.rules.random_thresholds.then_some(pending.random),
    }
}

/// Holds the one target's value, or the second class's probability, within monotonic bounds.
fn clamp(value: &mut Value, [low, high]: [f64; 2], classifies: bool) {
    let position = usize::from(classifies);
    let measured = value.iter().find(|entry| entry.0 == position).map_or(0.0, |entry| entry.1);
    let held = measured.max(low).min(high);
    if held != measured {
        value.clear();
        value.extend(classifies.then_some((0, 1.0 - held)).into_iter().chain([(position, held)]));
    }
}

/// Searches on all threads, with the result that searching in turn would give.
fn search_together<S: Scorer>(search: &NodeSearch<S>, features: &[usize]) -> Option<FoundSplit> {
    // Positive floats order as their bits do.
    let leading = AtomicU64::new(0);
    let search_one = |scratch: &mut Scratch<S::Tally>, &feature: &usize| {
        let gain = f64::from_bits(leading.load(Ordering::Relaxed));
        let mut best = BestSplit::new(if gain > 0.0 { gain.next_down() } else { f64::MIN }, 0);
        search.try_feature(feature, &mut best, scratch);
        let found = best.found(scratch)?;
        if found.score.gain > 0.0 {
            leading.fetch_max(found.score.gain.to_bits(), Ordering::Relaxed);
        }
        Some(found)
    };
    let finds = features.par_iter().map_init(Scratch::default, search_one).flatten_iter();
    finds
        .reduce_with(|first, later| if later.score.gain > first.score.gain { later } else { first })
}
