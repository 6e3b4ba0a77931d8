//! Which kernel is quicker for a tile, by estimates in cycles that were fitted on a Zen 5.

use super::forest::Forest;
use super::keys::Reading;
use super::lanes::{self, BLOCK_VECTORS, LEAST_BLOCK};
use super::vectors::Vectors;
use super::walk::{MOST_NEAR_NODES, Walk};

/// For each row of a walk: a mirrored input, any other key, a step, and the rest of a tree.
const MIRRORED_INPUT: f64 = 0.3;
const KEY: f64 = 2.0;
const WALK_STEP: f64 = 1.9;
const WALK_STEP_WITH_SETS: f64 = 5.5;
const WALK_TREE: f64 = 3.0;
/// How much longer the steps of either kernel take once the nodes outgrow the caches.
const FAR_FACTOR: f64 = 1.8;

/// For each row in lanes: a column's ranks, a table of sets, and a tree's leaf.
const RANK: f64 = 6.5;
const TABLE: f64 = 1.0;
const LANES_TREE: f64 = 0.9;
/// A step for each vector, and the least that it takes for a block, as it waits for the last.
const VECTOR_STEP: f64 = 1.0;
const NARROW_VECTOR_STEP: f64 = 2.1;
const BLOCK_STEP: f64 = 5.0;
/// For each tile in lanes, however few rows it has.
const COLUMN_SETUP: f64 = 100.0;
const TREE_SETUP: f64 = 25.0;

/// The fewest rows from which tiles of up to `tile_rows` are quicker in lanes, if any are.
pub(super) fn least_rows_for_lanes(
    forest: &Forest,
    walk: &Walk,
    vectors: Vectors,
    tile_rows: usize,
) -> Option<usize> {
    let (keys, trees) = (&forest.keys, forest.roots.len() as f64);
    let (steps, tables) = (lanes::count_steps(forest)? as f64, forest.sets.n_tables() as f64);
    let far = if forest.nodes.len() > MOST_NEAR_NODES { FAR_FACTOR } else { 1.0 };
    let step = far * if tables > 0.0 { WALK_STEP_WITH_SETS } else { WALK_STEP };
    let walked_row = MIRRORED_INPUT * (usize::from(keys.are_mirrored) * keys.stride) as f64
        + KEY * keys.rest.len() as f64
        + trees * (step * walk.steps + WALK_TREE);

    let mut columns = Vec::from_iter(
        keys.slots.iter().filter(|slot| slot.reading != Reading::Zero).map(|slot| slot.column),
    );
    columns.sort_unstable();
    columns.dedup();
    let columns = columns.len() as f64;
    let vector_step = if vectors.bytes() > 16 { VECTOR_STEP } else { NARROW_VECTOR_STEP };
    let in_lanes = |rows: usize| {
        let block = rows.next_power_of_two().clamp(LEAST_BLOCK, BLOCK_VECTORS * vectors.bytes());
        let step = BLOCK_STEP.max(far * vector_step * (block / vectors.bytes()) as f64);
        rows.div_ceil(block) as f64 * (steps * step + trees * TREE_SETUP)
            + columns * COLUMN_SETUP
            + rows as f64 * (columns * RANK + tables * TABLE + trees * LANES_TREE)
    };
    (2..=tile_rows).rev().take_while(|&rows| in_lanes(rows) < rows as f64 * walked_row).last()
}
