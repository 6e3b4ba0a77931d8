//! The constants from which each form's cost is estimated.
//!
//! They are cycles, unless they say otherwise. They were fitted to the prediction benchmark,
//! and only their ratios matter.

/// Cycles for each row, or [`Cost::NEVER`].
#[derive(Debug, Clone, Copy)]
pub(super) struct Cost {
    /// When it is alone.
    pub(super) row: f64,
    /// When it is one of a tile.
    pub(super) tile: f64,
}

impl Cost {
    /// The cost of work that a form cannot do.
    pub(super) const NEVER: f64 = f64::INFINITY;
    /// The cost of work that a form does only when it is asked for by name.
    pub(super) const LAST_RESORT: f64 = f64::MAX;
}

/// Tiles get tables of their own only if that saves this factor.
pub(super) const WORTH_MORE_TABLES: f64 = 1.05;

/// One comparison in the search for a rank.
pub(super) const SEARCH_STEP: f64 = 1.2;

/// How much slower code runs when it reads at random from tables of this size. Each doubling
/// beyond the first cache costs a little, and each beyond the second far more.
pub(super) fn cache_factor(bytes: usize) -> f64 {
    1.0 + 0.05 * doublings(bytes, FIRST_CACHE) + 0.3 * doublings(bytes, SECOND_CACHE)
}

/// The bytes of tables that the two nearest caches can be counted on to hold.
const FIRST_CACHE: usize = 32 << 10;
const SECOND_CACHE: usize = 512 << 10;

fn doublings(bytes: usize, beyond: usize) -> f64 {
    (bytes as f64 / beyond as f64).log2().max(0.0)
}

/// What a row's tables of this size add to its average time, in a service whose other work empties
/// the caches before one call in twenty.
pub(super) fn cold_cycles(bytes: usize) -> f64 {
    const COLD_KIB: f64 = 12.0;
    COLD_KIB * (bytes as f64 / 1024.0) / 20.0
}

pub(super) mod if_else {
    pub(crate) const CALL: f64 = 4.0;
    pub(crate) const TEST: f64 = 1.5;
    pub(crate) const MISPREDICTION: f64 = 28.0;
    /// A test that takes no branch, but is made whether or not the row comes to it.
    pub(crate) const TWIG_TEST: f64 = 3.0;
}

pub(super) mod walk {
    /// To make keys with vector instructions, for each byte of input.
    pub(crate) const KEY_BYTE: f64 = 0.09;
    /// To make one key with scalar instructions.
    pub(crate) const KEY: f64 = 3.0;

    /// A step of some walkers: the wait for their loads, and what each of them adds.
    pub(crate) const STEP: f64 = 5.0;
    pub(crate) const STEP_PER_WALKER: f64 = 0.95;
    /// Added to a step whose comparison cannot be a carry.
    pub(crate) const COMPARISON: f64 = 0.8;
    /// Added to a step that makes its key.
    pub(crate) const KEY_ON_DEMAND: f64 = 2.0;
    /// Added to a step that may test a set in a word.
    pub(crate) const NARROW_SET: f64 = 0.4;
    /// Added to a step that may test a set in a table.
    pub(crate) const WIDE_SET: f64 = 1.7;
    /// Added to that if sets are lists.
    pub(crate) const SET_SEARCH: f64 = 20.0;

    /// To check whether all walkers are at a leaf.
    pub(crate) const CHECK: f64 = 1.0;
    pub(crate) const CHECK_PER_WALKER: f64 = 0.3;
    /// Lost when that check is mispredicted, which is known only after the last step.
    pub(crate) const STRAGGLE: f64 = 64.0;

    pub(crate) const LEAF: f64 = 2.0;
    /// One row finds no tree's nodes still in the nearest cache, as a tile's rows do.
    pub(crate) const ONE_ROW_FACTOR: f64 = 1.35;

    /// [`super::cache_factor`] for one row and for a tile. So few walkers hide little of a wait for
    /// the third cache, and those of a tile take their deepest steps, which miss, all at once.
    pub(crate) fn cache_factors(bytes: usize) -> [f64; 2] {
        let far = super::doublings(bytes, super::SECOND_CACHE);
        [0.3, 0.7].map(|wait| super::cache_factor(bytes) + wait * far)
    }
}

pub(super) mod chains {
    /// To set one key from a category, and to clear one.
    pub(crate) const BUNDLE: f64 = 3.0;
    pub(crate) const CHAIN: f64 = 0.2;
}

pub(super) mod slices {
    /// For each row: to find an input's bucket, and to look up eight sets.
    pub(crate) const RANK: f64 = 2.0;
    pub(crate) const SET_BYTE: f64 = 1.0;
    /// For each tile: to write the byte of a listed set's member, and to wipe it.
    pub(crate) const LISTED_MEMBER: f64 = 2.5;
    /// For each row: to add a leaf, and each byte of a leaf that has a term for every score.
    pub(crate) const LEAF: f64 = 0.7;
    pub(crate) const TERM: f64 = 0.04;

    /// Steps, quads and gates are bound by their loads and stores, which are these for each vector.
    pub(crate) const STEP_LOADS: f64 = 8.0;
    pub(crate) const DIRECT_STEP_LOADS: f64 = 6.0;
    pub(crate) const QUAD_LOADS: f64 = 18.0;
    pub(crate) const DIRECT_QUAD_LOADS: f64 = 10.0;
    pub(crate) const TEST_LOADS: f64 = 4.0;
    pub(crate) const DIRECT_TEST_LOADS: f64 = 2.0;
    pub(crate) const GATE_LOADS: f64 = 4.0;
    pub(crate) const LOAD: f64 = 0.45;
    /// What each takes to find its slices, however short they are.
    pub(crate) const TURN: f64 = 2.0;
    /// Between bytes and eight planes: for each vector of a plane, and for the loops around it.
    pub(crate) const TRANSPOSE: f64 = 22.0;
    pub(crate) const TRANSPOSE_SETUP: f64 = 20.0;
    /// Rust clears its buffers.
    pub(crate) const CLEAR_BYTE: f64 = 0.02;

    /// A tile that is not full is used from this many times the rows at which it should break even.
    pub(crate) const MARGIN: f64 = 1.5;
    /// With AVX-512, ranks are found for a whole tile too, which those costs leave out.
    pub(crate) const AVX512_MARGIN: f64 = 3.0;
}

pub(super) mod sweep {
    /// To make a key, and for each halving in the search for its rank.
    pub(crate) const KEY: f64 = 3.0;
    pub(crate) const RANK_STEP: f64 = 3.0;
    pub(crate) const MARK: f64 = 2.0;
    /// One walker's step among many: in a run of trees, and in a tile, whose keys crowd the cache.
    pub(crate) const STEP: f64 = 3.0;
    pub(crate) const TILE_STEP: f64 = 4.3;
    /// The share of the waits in [`super::cache_factor`] that a sweep fails to overlap.
    pub(crate) const EXPOSED: f64 = 0.17;
    /// A sweep waits for its first load, and its end is often mispredicted.
    pub(crate) const SWEEP: f64 = 20.0;
    pub(crate) const LEAF: f64 = 4.0;
}

pub(super) mod masks {
    /// To find a column's bucket.
    pub(crate) const RANK: f64 = 2.0;
    pub(crate) const LINE: f64 = 2.6;
    /// One row's additions wait for each other, and those of a tile do not.
    pub(crate) const LEAF: f64 = 1.8;
    pub(crate) const TILE_LEAF: f64 = 1.0;
}

pub(super) mod tiered_masks {
    pub(crate) const COLUMN: f64 = 1.5;
    pub(crate) const LEAF: f64 = 12.0;
    /// A walk gains from seeing many rows, as this does not, so a near tie goes to the walk.
    pub(crate) const TILE_FACTOR: f64 = 1.7;
}

pub(super) mod symmetric {
    pub(crate) const RUN_OF_CUTS: f64 = 5.0;
    pub(crate) const RUN_OF_SETS: f64 = 4.0;
    pub(crate) const SINGLE_CUT: f64 = 1.5;
    pub(crate) const LEVEL: f64 = 0.6;
    pub(crate) const LEAF: f64 = 1.2;
}

pub(super) mod compact {
    /// In bits, about what one more look-up adds to the code. A table has to save more than this.
    pub(crate) const LOOKUP_BITS: usize = 16 * 8;
    /// With more splits than this for each that a row can visit, passing them all takes too long.
    pub(crate) const MOST_SPLITS_FOR_EACH_VISITED: usize = 4;
}
