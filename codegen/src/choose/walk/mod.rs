//! Walking down tables of nodes without branches.
//!
//! A *walker* is one row on its way down one tree. Each step waits for the last, so several walkers
//! are interleaved: a *run* of trees for one row, or several rows of a tile for one tree.

pub(crate) mod schedule;
pub(crate) mod slots;

use super::cost::walk::{LEAF, ONE_ROW_FACTOR};
use super::cost::{Cost, cache_factor};
use super::problem::Problem;
use super::sets::WideSets;
use crate::options::Form;
use schedule::{Descent, Schedule};
use slots::{Sets, Slots};

/// The number of walkers that are interleaved.
pub(crate) const WALKERS: usize = 8;
/// Larger tiles reuse the cache lines of each tree more.
const MAX_TILE_ROWS: usize = 256;
const NODE_BYTES: usize = 12;

pub(crate) struct Walk {
    pub(super) form: Form,
    pub(crate) slots: Slots,
    pub(crate) wide_sets: Option<WideSets>,
    pub(crate) schedule: Schedule,
    pub(crate) trees_per_run: usize,
    pub(crate) tile_rows: usize,
}

/// The walks differ only in how they make keys, so that alone decides between them.
pub(super) fn cheapest_form(problem: &Problem) -> Form {
    let nodes = problem.forest.trees.iter().flat_map(|tree| &tree.nodes[1..]);
    let steps: f64 = nodes.map(|node| node.share).sum();
    let cycles = |form| {
        let slots = Slots::new(problem.forest, problem.inputs, form)?;
        Some((form, slots.cycles_to_fill() + steps * slots.cycles_per_step()))
    };
    let forms = [Form::Walk, Form::WalkListed, Form::WalkOnDemand].into_iter().filter_map(cycles);
    forms.min_by(|a, b| a.1.total_cmp(&b.1)).map_or(Form::Walk, |(form, _)| form)
}

impl Walk {
    /// [`Form::Walk`] suits any forest.
    pub(super) fn new(problem: &Problem, form: Form) -> Option<(Self, Cost)> {
        let (forest, trees) = (problem.forest, problem.forest.trees.len());
        let slots = Slots::new(forest, problem.inputs, form)?;
        // A short last run would cost nearly as much as a full one, so a few more trees share one.
        let trees_per_run = if trees <= WALKERS * 3 / 2 { trees } else { WALKERS };
        let schedule = Schedule::new(forest, trees_per_run);
        let key_bytes = slots.stored() * slots.key_type().bytes();
        let tile_rows =
            problem.rows_that_fit(key_bytes, if trees == 1 { WALKERS } else { MAX_TILE_ROWS });

        let cycles = |descents: &[Descent]| -> f64 {
            descents.iter().map(|each| each.cycles + each.steps * slots.cycles_per_step()).sum()
        };
        let fixed = slots.cycles_to_fill() + LEAF * trees as f64;
        let (node_bytes, tile_bytes) =
            (forest.n_nodes() * NODE_BYTES, tile_rows * (key_bytes + problem.sums_bytes));
        let alone = cycles(&schedule.runs) * if trees == 1 { 1.0 } else { ONE_ROW_FACTOR };
        let abreast = cycles(&schedule.trees) / WALKERS as f64;
        let cost = Cost {
            row: fixed + alone * cache_factor(node_bytes),
            tile: match tile_rows {
                ..WALKERS => Cost::NEVER,
                _ => fixed + abreast * cache_factor(tile_bytes + node_bytes),
            },
        };
        let wide_sets = WideSets::new(forest.splits().filter(|_| slots.sets == Sets::Wide));
        Some((Self { form, slots, wide_sets, schedule, trees_per_run, tile_rows }, cost))
    }
}
