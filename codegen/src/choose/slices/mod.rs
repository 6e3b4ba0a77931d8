//! Finding leaves for a tile of rows at once, in *slices* that hold one bit for each row.
//!
//! Every row goes through every split, but a split costs only a few ANDs and ORs for 512 rows,
//! which beats walking unless the trees are huge. There are three stages:
//!
//! 1. Each input becomes its rank, and the bits of a column's ranks become slices, its *planes*.
//!    From those a [circuit] makes the slices that say which rows go right at a split.
//! 2. Those give the planes of each tree's leaf numbers, by [steps] or by [levels]. Those of
//!    [symmetric] trees are their tests' own slices.
//! 3. Those planes become a byte or two for each row, which select its leaf.

pub(crate) mod circuit;
pub(crate) mod levels;
pub(crate) mod listed;
mod numbering;
mod places;
mod source;
pub(crate) mod steps;

use super::cost::slices::{
    AVX512_MARGIN, CLEAR_BYTE, DIRECT_QUAD_LOADS, DIRECT_STEP_LOADS, DIRECT_TEST_LOADS, GATE_LOADS,
    LEAF, LISTED_MEMBER, LOAD, MARGIN, QUAD_LOADS, RANK, SET_BYTE, STEP_LOADS, TERM, TEST_LOADS,
    TRANSPOSE, TRANSPOSE_SETUP, TURN,
};
use super::cost::{Cost, SEARCH_STEP};
use super::leaf_table::LeafTable;
use super::problem::Problem;
use super::symmetric::leaves as symmetric;
use crate::lower::forest::{Forest, Payload, Split, Tree};
use crate::target::{Extension, Target};
use crate::types::width_of;
use circuit::{Circuit, Test};
use listed::GroupSets;

/// The rows of a tile, best first. A slice is then one vector of AVX-512, AVX2 or SSE2.
const TILE_ROWS: [usize; 3] = [512, 256, 128];
/// A rank has at most two bytes.
const MAX_RANKS: usize = 1 << 16;
/// With more, a group's slots could not be told apart by a byte.
const MAX_LEAVES: usize = 1 << 15;
/// The most trees whose leaves one pass over the rows adds up. Each needs a register.
const MAX_GROUP_TREES: usize = 8;
/// The vectors of this many trees are added as a row is finished, where the sums stay in registers.
const MAX_KEPT_TREES: usize = 16;
/// Padding deeper trees would make their tables far larger.
const MAX_LEVELS: usize = 10;

/// How the second stage goes. Levels and symmetric tests each give one of `leaf_bits`.
#[derive(Clone, Copy)]
pub(crate) enum Descent {
    Steps,
    Levels,
    Symmetric,
}

pub(crate) struct Slices {
    pub(crate) circuit: Circuit,
    pub(crate) tile_rows: usize,
    /// Trees that add to one score and go through the steps together, in order within each score.
    pub(crate) groups: Vec<Vec<usize>>,
    /// The listed sets of each.
    pub(crate) group_sets: Vec<GroupSets>,
    /// The trees in a full group.
    pub(crate) group_trees: usize,
    /// The bits of a leaf's number.
    pub(crate) leaf_bits: usize,
    pub(crate) descent: Descent,
    /// Whether a tile keeps each tree's payloads, rather than sums.
    pub(crate) keeps_payloads: bool,
    /// The room for the circuit's slices. If the stack allows, a mask keeps an index within it.
    pub(crate) room: usize,
    /// How many steps, quads or tests there are, and the loads of each.
    turns: (usize, f64),
    /// The transpositions in a tile, between bytes and planes.
    transpositions: usize,
    /// The most bytes that a tile's look-ups write.
    listed_members: usize,
    stack_bytes: usize,
    /// The cycles of the work that is done row by row.
    cycles_per_row: f64,
}

impl Slices {
    /// `None` without vectors, with derived columns that must be found row by row, or if a tile
    /// would take too much stack.
    pub(super) fn new(problem: &Problem) -> Option<(Self, Cost)> {
        let kept = Self::plan(problem, false);
        let is_cramped = kept.as_ref().is_none_or(|(plan, _)| plan.tile_rows < TILE_ROWS[0]);
        let has_sets = problem.forest.columns.iter().any(|column| column.categories().is_some());
        let listed = (is_cramped && has_sets).then(|| Self::plan(problem, true)).flatten();
        kept.into_iter().chain(listed).min_by(|a, b| a.1.tile.total_cmp(&b.1.tile))
    }

    fn plan(problem: &Problem, may_list_sets: bool) -> Option<(Self, Cost)> {
        let (forest, target) = (problem.forest, problem.target);
        if target.vector_bytes == 0 || forest.most_leaves() > MAX_LEAVES {
            return None;
        }
        let fewest_bits = width_of(numbering::span(forest.most_leaves()) as u64 - 1);
        let depth = forest.trees.iter().map(Tree::depth).fold(levels::TOP_LEVELS, usize::max);
        let keeps_payloads = match forest.payload {
            Payload::Answer(_) => true,
            Payload::Term(_) => false,
            Payload::Vector(_) => forest.trees.len() <= MAX_KEPT_TREES,
        };
        let totals_bytes = if keeps_payloads { 4 * forest.trees.len() } else { problem.sums_bytes };
        // Each row's ranks, what a search by vectors keeps, its sums, and what its crosses take.
        let row_bits = 8
            * (3 + 3 * problem.inputs.key_type().bytes()
                + totals_bytes.max(8)
                + problem.crossing_bytes?);
        let most_slices = (8 * Target::TILE_BYTES / TILE_ROWS[2]).checked_sub(row_bits)?;
        let circuit = Circuit::new(problem, most_slices, may_list_sets)?;
        let (groups, group_trees) = groups(forest, listed::most_group_trees(forest, &circuit));
        let group_sets = groups.iter().map(|group| GroupSets::new(forest, &circuit, group));
        let group_sets = Vec::from_iter(group_sets);
        let look_ups = || group_sets.iter().flat_map(|group| &group.look_ups);
        let listed_ends = group_sets.iter().map(|group| group.end_slice);
        let n_slices = listed_ends.fold(circuit.slices, usize::max);

        let [step_loads, quad_loads] = match circuit.is_direct {
            true => [DIRECT_STEP_LOADS, DIRECT_QUAD_LOADS],
            false => [STEP_LOADS, QUAD_LOADS],
        };
        let splits = (forest.n_nodes() - forest.trees.len()) / 2;
        let quads = forest.trees.len() * levels::quads(depth.min(MAX_LEVELS));
        // More levels than bits make the table of leaves longer, which the loads do not count.
        let by_levels = depth <= MAX_LEVELS.min(fewest_bits + 1)
            && quads as f64 * quad_loads < splits as f64 * step_loads;
        let test_loads = if circuit.is_direct { DIRECT_TEST_LOADS } else { TEST_LOADS };
        let (descent, leaf_bits, turns, scratch) = match symmetric::bits(forest) {
            Some(bits) if bits <= fewest_bits + 1 => {
                (Descent::Symmetric, bits, (forest.trees.len() * bits, test_loads), 0)
            }
            _ if by_levels => (Descent::Levels, depth, (quads, quad_loads), levels::quads(depth)),
            _ => (
                Descent::Steps,
                fewest_bits,
                (splits, step_loads),
                group_trees * steps::most_slots(fewest_bits),
            ),
        };
        let leaf_bytes = leaf_bits.div_ceil(8);
        let planes = match descent {
            Descent::Symmetric => 0,
            _ => (group_trees * leaf_bits).next_power_of_two(),
        };
        let listed_table = circuit.listed_table_bytes();
        // Each listed column keeps its rows' places, and a look-up makes a byte of them.
        let listed_bits = listed_table.map_or(0, |_| 16 * circuit.listed.len() + 8);
        let other_bits = row_bits
            + listed_bits
            + scratch.next_power_of_two()
            + planes
            + group_trees * 8 * leaf_bytes;
        let stack_bytes = |rows: usize, slices: usize| {
            rows * (slices + other_bits) / 8 + listed_table.unwrap_or(0)
        };
        let fits = |rows: usize, slices: usize| stack_bytes(rows, slices) <= Target::TILE_BYTES;
        let tile_rows = TILE_ROWS.into_iter().find(|rows| fits(*rows, n_slices))?;
        let masked = n_slices.next_power_of_two() + 1;
        let room = if fits(tile_rows, masked) { masked } else { n_slices + 1 };

        let column_cycles = circuit.columns.iter().map(|column| {
            let look_ups = if column.table.is_empty() { 0 } else { column.bytes };
            RANK + SEARCH_STEP * column.ranks.search_steps() as f64 + SET_BYTE * look_ups as f64
        });
        let leaf_cycles = match forest.payload {
            // The `symmetric` form adds the same terms, and does not count them either.
            Payload::Vector(_) if matches!(descent, Descent::Symmetric) => LEAF,
            Payload::Vector(_) => LEAF + TERM * problem.sums_bytes as f64,
            Payload::Answer(_) | Payload::Term(_) => LEAF * leaf_bytes as f64,
        };
        let slices = Self {
            cycles_per_row: column_cycles.sum::<f64>()
                + SET_BYTE * look_ups().count() as f64
                + leaf_cycles * forest.trees.len() as f64,
            listed_members: look_ups().map(|look_up| look_up.most_members(&circuit)).sum(),
            transpositions: circuit.columns.iter().map(|column| column.bytes).sum::<usize>()
                + look_ups().count()
                + leaf_bytes * forest.trees.len(),
            descent,
            keeps_payloads,
            room,
            turns,
            stack_bytes: stack_bytes(tile_rows, room),
            circuit,
            tile_rows,
            groups,
            group_sets,
            group_trees,
            leaf_bits,
        };
        // One tree's time goes to ranks and sets, which gain less from wide vectors than steps do.
        let best = target.extensions.first().copied().filter(|_| forest.trees.len() > 1);
        let tile = slices.cycles_per_row + slices.cycles_per_tile(best) / tile_rows as f64;
        Some((slices, Cost { row: Cost::NEVER, tile }))
    }

    /// Each group's trees, and what gives the slices that their splits read.
    pub(crate) fn tests_by_group<'a>(
        &'a self,
        forest: &'a Forest,
    ) -> impl Iterator<Item = (&'a [usize], impl Fn(&Split) -> Test)> {
        self.groups.iter().zip(&self.group_sets).map(move |(trees, sets)| {
            let test = move |split: &Split| {
                let column = forest.column_of(split);
                sets.test(column, split).unwrap_or_else(|| self.circuit.test(column, split))
            };
            (&trees[..], test)
        })
    }

    /// The room for a group's planes: a power of two, so that a mask keeps an index in bounds.
    pub(crate) fn planes(&self) -> usize {
        (self.group_trees * self.leaf_bits).next_power_of_two()
    }

    /// How many numbers the bytes of a leaf's number can hold.
    pub(crate) fn leaf_numbers(&self) -> usize {
        1 << self.leaf_bits.max(8)
    }

    /// Trees are in the order of the groups, and then padding keeps any number in bounds.
    pub(crate) fn leaf_table(&self, forest: &Forest) -> LeafTable {
        let order = self.groups.iter().flatten().copied();
        let mut table = LeafTable::new(forest, order, |tree| self.payloads(tree));
        let last = table.spans.iter().map(|span| span.start).max().unwrap_or(0);
        table.payloads.resize(last + self.leaf_numbers(), 0);
        table
    }

    /// A tree's payloads, by their leaves' numbers.
    fn payloads(&self, tree: &Tree) -> Vec<u64> {
        match self.descent {
            Descent::Levels => return levels::payloads(tree, self.leaf_bits),
            Descent::Symmetric => return symmetric::payloads(tree, self.leaf_bits),
            Descent::Steps => {}
        }
        let mut payloads = vec![0; numbering::span(tree.n_leaves())];
        for (leaf, number) in tree.leaves().zip(numbering::numbers(tree.n_leaves())) {
            payloads[number] = leaf.payload;
        }
        payloads
    }

    /// The cycles that a tile takes however few rows it has.
    fn cycles_per_tile(&self, extension: Option<Extension>) -> f64 {
        let vectors = (self.tile_rows / 8).div_ceil(Extension::vector_bytes(extension)) as f64;
        let cycles = |loads: f64| TURN + LOAD * loads * vectors;
        self.turns.0 as f64 * cycles(self.turns.1)
            + self.circuit.gates.len() as f64 * cycles(GATE_LOADS)
            + self.transpositions as f64 * (TRANSPOSE_SETUP + TRANSPOSE * vectors)
            + self.listed_members as f64 * LISTED_MEMBER
            + self.stack_bytes as f64 * CLEAR_BYTE
    }

    /// The fewest rows that are surely quicker in a tile than at `row_cycles` each, if any are.
    pub(crate) fn least_rows(
        &self,
        row_cycles: f64,
        extension: Option<Extension>,
    ) -> Option<usize> {
        let (fixed, saving) = (self.cycles_per_tile(extension), row_cycles - self.cycles_per_row);
        let margin = if extension == Some(Extension::Avx512) { AVX512_MARGIN } else { MARGIN };
        let is_worthwhile = saving * self.tile_rows as f64 > fixed;
        is_worthwhile.then(|| ((margin * fixed / saving) as usize).clamp(2, self.tile_rows))
    }
}

/// Groups of the size that leaves the fewest passes over the rows. A group that is not full takes
/// one for each tree.
fn groups(forest: &Forest, most_trees: usize) -> (Vec<Vec<usize>>, usize) {
    let score = |tree: &usize| match forest.payload {
        Payload::Term(_) => forest.trees[*tree].score,
        Payload::Answer(_) | Payload::Vector(_) => 0,
    };
    let mut trees: Vec<_> = (0..forest.trees.len()).collect();
    trees.sort_by_key(score);
    let scores = || trees.chunk_by(|a, b| score(a) == score(b));
    let passes = |size: &usize| -> usize {
        scores().map(|trees| trees.len() / size + trees.len() % size).sum()
    };
    let size = (1..=MAX_GROUP_TREES.min(most_trees)).min_by_key(passes).unwrap_or(1);
    (scores().flat_map(|trees| trees.chunks(size)).map(<[_]>::to_vec).collect(), size)
}
