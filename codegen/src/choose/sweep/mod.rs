//! Walking a large forest, whose nodes are seldom in the nearest caches.
//!
//! A [walk](super::walk) keeps a few walkers in registers, and they wait for memory and for the
//! deepest among them. Here hundreds are kept in an array: a *run* of trees for one row, or the
//! rows of a tile for one tree. A *sweep* takes each one step, so their loads overlap, and drops
//! those that have reached a leaf, so the work follows the mean depth and not the greatest.

pub(crate) mod fields;
pub(crate) mod keys;
pub(crate) mod marks;
pub(crate) mod order;

use std::ops::Range;

use super::cost::sweep::{EXPOSED, KEY, LEAF, MARK, RANK_STEP, STEP, SWEEP, TILE_STEP};
use super::cost::{Cost, cache_factor};
use super::problem::Problem;
use crate::lower::forest::{Forest, Tree};
use crate::types::Type;
use fields::Fields;
use keys::Keys;
use marks::Marks;

/// A byte numbers this many walkers, and the nearest cache holds a line for each.
const MAX_WALKERS: usize = 256;
/// Fewer rows than this are no better than a row at a time.
const MIN_TILE_ROWS: usize = 16;
/// The stack that one row's keys may take. This leaves the nearest cache room for nodes.
const MAX_KEY_BYTES: usize = 16 << 10;
/// Sweeps drop no walker while this share of them would remain.
const MOSTLY_WALKING: f64 = 0.7;
/// Ranks halve the nodes, which repays the search for them if a row takes this many steps for each.
const STEPS_WORTH_A_RANK: f64 = 100.0;

pub(crate) struct Sweep {
    pub(crate) keys: Keys,
    pub(crate) marks: Option<Marks>,
    pub(crate) fields: Fields,
    /// The trees that one row takes together.
    pub(crate) runs: Vec<Range<usize>>,
    /// The keys of one row: a zero, then [`Sweep::keys`], then the marks of a run.
    pub(crate) slots: usize,
    pub(crate) tile_rows: usize,
}

impl Sweep {
    /// `None` if a node or a row's keys would be too large.
    pub(super) fn new(problem: &Problem) -> Option<(Self, Cost)> {
        let plan = |chains| {
            let keys = Keys::new(problem.forest, problem.inputs, chains);
            // More slots make for longer runs, but may need the wider word, of which fewer fit.
            let within =
                |word: Type| Self::within(problem, keys.clone(), MAX_KEY_BYTES / word.bytes());
            let sweep = within(Type::U32).or_else(|| within(Type::U64))?;
            let cost = sweep.cost(problem.forest);
            Some((sweep, cost))
        };
        let chained = problem.chains().and_then(|chains| plan(Some(chains)));
        chained.into_iter().chain(plan(None)).min_by(|a, b| a.1.row.total_cmp(&b.1.row))
    }

    fn within(problem: &Problem, mut keys: Keys, most_slots: usize) -> Option<Self> {
        let (forest, trees) = (problem.forest, problem.forest.trees.len());
        let most_trees = trees.div_ceil(trees.div_ceil(MAX_WALKERS));
        let has_marks = keys.chains.is_none()
            && forest.columns.iter().any(|column| column.categories().is_some());
        let room = most_slots.checked_sub(1 + keys.count())?;
        let runs = marks::runs(forest, most_trees, if has_marks { room } else { usize::MAX });
        let marks = if has_marks { Some(Marks::new(forest, &runs)?) } else { None };
        let slots = 1 + keys.count() + marks.as_ref().map_or(0, Marks::most_in_a_run);

        let steps: f64 = forest.trees.iter().map(Tree::mean_depth).sum();
        let rank_bits = fields::least_cut_bits(forest, keys.greatest_rank());
        let fits = |bits, word| bits <= fields::room(forest, slots, word);
        let is_long = steps >= STEPS_WORTH_A_RANK * keys.slots.len() as f64;
        keys.are_ranks |= (is_long && fits(rank_bits, Type::U32)) || !fits(32, Type::U64);
        let fields = Fields::new(forest, &keys, slots)?;
        if slots * fields.word.bytes() > MAX_KEY_BYTES {
            return None;
        }

        // Each row has its keys, its node and its place in the queue, and one has spare slots.
        let row_bytes = (slots + slots.div_ceil(MIN_TILE_ROWS) + 1) * fields.word.bytes() + 1;
        let tile_rows = if has_marks { 0 } else { problem.rows_that_fit(row_bytes, MAX_WALKERS) };
        Some(Self { keys, marks, fields, runs, slots, tile_rows })
    }

    fn cost(&self, forest: &Forest) -> Cost {
        let Self { keys, marks, fields, runs, tile_rows, .. } = self;
        let fixed = keys.slots.len() as f64 * (KEY + RANK_STEP * keys.search_steps() as f64)
            + keys.chains.as_ref().map_or(0.0, |chains| chains.cycles())
            + marks.as_ref().map_or(0.0, |marks| MARK * marks.per_row())
            + LEAF * forest.trees.len() as f64;
        let steps: f64 = forest.trees.iter().map(Tree::mean_depth).sum();
        // The last walkers have no others to overlap with.
        let tail = |trees: &[Tree]| SWEEP * trees.iter().map(Tree::depth).max().unwrap_or(0) as f64;
        let tails_of_runs: f64 = runs.iter().map(|run| tail(&forest.trees[run.clone()])).sum();
        let tails_of_trees: f64 = forest.trees.chunks(1).map(tail).sum();
        let factor = 1.0 + EXPOSED * (cache_factor(forest.n_nodes() * fields.word.bytes()) - 1.0);
        Cost {
            row: fixed + (STEP * steps + tails_of_runs) * factor,
            tile: match tile_rows {
                ..MIN_TILE_ROWS => Cost::NEVER,
                _ => fixed + TILE_STEP * steps + tails_of_trees * factor / *tile_rows as f64,
            },
        }
    }
}

/// How many sweeps of these trees come before enough walkers are at a leaf to be worth dropping.
pub(crate) fn blind_sweeps(trees: &[Tree]) -> usize {
    let mut arriving = vec![0.0; trees.iter().map(Tree::depth).max().unwrap_or(0) + 1];
    trees.iter().flat_map(Tree::leaves).for_each(|leaf| arriving[leaf.depth] += leaf.share);
    let mut walking = trees.len() as f64;
    let is_blind = |share: &&f64| {
        walking -= **share;
        walking >= MOSTLY_WALKING * trees.len() as f64
    };
    arriving.iter().take_while(is_blind).count()
}
