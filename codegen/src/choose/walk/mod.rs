//! Walking down tables of nodes without branches.
//!
//! A *walker* is one row on its way down one tree. Each step waits for the last, so several walkers
//! are interleaved: a *run* of trees for one row, or several rows of a tile for one tree.

pub(crate) mod schedule;
pub(crate) mod slots;

use super::cost::Cost;
use super::cost::walk::{LEAF, ONE_ROW_FACTOR, SET_SEARCH, cache_factors};
use super::problem::Problem;
use super::sets::WideSets;
use crate::lower::forest::Tree;
use crate::options::Form;
use crate::types::Type;
use schedule::Schedule;
use slots::{Sets, Slots};

/// The numbers of walkers that may be interleaved. More hide each other's waits better, but they
/// need more registers, and all wait for the deepest.
pub(crate) const FEW_WALKERS: usize = 8;
/// The rows of a tile: with the plainest step, and with one that needs more registers.
const MANY_ROWS: [usize; 2] = [12, 10];
/// One row's trees wait longer for their nodes, so they gain even from walkers that are spilled.
const MANY_TREES: usize = 14;
/// Larger tiles reuse the cache lines of each tree more.
const MAX_TILE_ROWS: usize = 256;
pub(super) const NODE_BYTES: usize = 12;

pub(crate) struct Walk {
    pub(super) form: Form,
    pub(crate) slots: Slots,
    pub(crate) wide_sets: Option<WideSets>,
    pub(crate) for_runs: Schedule,
    pub(crate) for_trees: Schedule,
    pub(crate) tile_rows: usize,
}

/// The walks differ only in how they make keys, so that alone decides between them.
pub(super) fn cheapest_form(problem: &Problem) -> Form {
    let steps: f64 = problem.forest.trees.iter().map(Tree::mean_depth).sum();
    let cycles = |form| {
        let slots = Slots::new(problem, form)?;
        Some((form, slots.cycles_to_fill() + steps * slots.cycles_per_step()))
    };
    let forms = [Form::Walk, Form::WalkListed, Form::WalkOnDemand, Form::WalkRanked];
    // Ranks take long to plan, and gain nothing where keys are as narrow.
    let may_gain =
        |form: &Form| *form != Form::WalkRanked || problem.inputs.key_type() == Type::U64;
    let forms = forms.into_iter().filter(may_gain).filter_map(cycles);
    forms.min_by(|a, b| a.1.total_cmp(&b.1)).map_or(Form::Walk, |(form, _)| form)
}

impl Walk {
    /// [`Form::Walk`] suits any forest.
    pub(super) fn new(problem: &Problem, form: Form) -> Option<(Self, Cost)> {
        let (forest, trees) = (problem.forest, problem.forest.trees.len());
        let slots = Slots::new(problem, form)?;
        let wide = forest.splits().filter(|_| slots.sets == Sets::Wide);
        let wide_sets = WideSets::new(wide, problem.target);
        let has_lists = wide_sets.as_ref().is_some_and(WideSets::are_lists);
        let extra = slots.cycles_per_step() + if has_lists { SET_SEARCH } else { 0.0 };
        let key_bytes = slots.stored() * slots.key_type().bytes();
        let most_rows = problem.rows_that_fit(key_bytes, MAX_TILE_ROWS);

        let cheapest = |few: usize, many: usize, schedule: &dyn Fn(usize) -> Schedule| {
            let many = (many > few && !problem.target.has_small_flash).then(|| schedule(many));
            let few = schedule(few);
            many.filter(|many| many.cycles < few.cycles).unwrap_or(few)
        };
        // A short last run would cost nearly as much as a full one, so runs are alike in length.
        let [few, many] =
            [FEW_WALKERS, MANY_TREES].map(|most| trees.div_ceil(trees.div_ceil(most)));
        let for_runs = cheapest(few, many, &|walkers| Schedule::for_runs(forest, walkers, extra));
        let many = MANY_ROWS[usize::from(extra > 0.0)].min(most_rows);
        let for_trees =
            cheapest(FEW_WALKERS, many, &|walkers| Schedule::for_trees(forest, walkers, extra));
        let groups = (most_rows / for_trees.walkers).min(if trees == 1 { 1 } else { usize::MAX });
        let tile_rows = groups * for_trees.walkers;

        let fixed = slots.cycles_to_fill() + LEAF * trees as f64;
        let (node_bytes, tile_bytes) =
            (forest.n_nodes() * NODE_BYTES, tile_rows * (key_bytes + problem.sums_bytes));
        let alone = for_runs.cycles * if trees == 1 { 1.0 } else { ONE_ROW_FACTOR };
        let cost = Cost {
            row: fixed + alone * cache_factors(node_bytes)[0],
            tile: match tile_rows {
                0 => Cost::NEVER,
                _ => fixed + for_trees.cycles * cache_factors(tile_bytes + node_bytes)[1],
            },
        };
        Some((Self { form, slots, wide_sets, for_runs, for_trees, tile_rows }, cost))
    }
}
