//! Finding leaves by walking down the trees, without branches.
//!
//! A *walker* is one row on its way down one tree. Its steps wait for each other, so many walk
//! together: many trees for one row, many rows for one tree, or some of each. In a *round* they all
//! take some steps, a few abreast, and then those that have arrived are dropped.
//!
//! Steps check no bounds, which would slow them by a fifth. They rely on [`Forest::check_bounds`],
//! and on every walker being at a root or where a step led, with zero or a row's start.

#![allow(unsafe_code)]

use std::hint::select_unpredictable;

use super::forest::{Forest, Node};
use super::keys::{self, Key};
use super::sets::{Members, Place};
use super::terms::Sums;
use super::tile::Tile;
use super::vectors::Vectors;
use crate::{Model, Precision, Tree};

const MOST_WALKERS: usize = 1024;
/// This many walkers hide each other's waits for the first two caches.
const ABREAST: usize = 16;
/// What the end of a round costs each walker, in steps.
const DROPPING: f64 = 2.0;
/// The keys of a tile fit the nearest cache, unless the nodes outgrow the next one. It then gains
/// more for many rows to use each node that is fetched.
const NEAR_KEY_BYTES: usize = 20 << 10;
const FAR_KEY_BYTES: usize = 256 << 10;
pub(super) const MOST_NEAR_NODES: usize = 48 << 10;

#[derive(Debug)]
pub(super) struct Walk {
    /// The steps of the first round, and of each later one.
    pub(super) rounds: [u32; 2],
    /// What a walker is expected to cost, in steps.
    pub(super) steps: f64,
}

#[derive(Debug, Default)]
pub(super) struct Scratch {
    narrow_keys: keys::Scratch<u32>,
    wide_keys: keys::Scratch<u64>,
    walkers: Walkers,
}

#[derive(Debug)]
struct Walkers {
    /// For each that is still walking: its node, where its row's keys start, and its position.
    nodes: [u32; MOST_WALKERS + ABREAST],
    starts: [u32; MOST_WALKERS + ABREAST],
    positions: [u16; MOST_WALKERS],
    /// The node at which each position was last seen. Positions go tree after tree.
    leaves: [u32; MOST_WALKERS],
}

impl Default for Walkers {
    fn default() -> Self {
        Self { nodes: [0; _], starts: [0; _], positions: [0; _], leaves: [0; _] }
    }
}

/// The rows of a tile, if each has this many keys.
pub(super) fn tile_rows(model: &Model, width: usize) -> usize {
    let is_near = model.n_nodes() <= MOST_NEAR_NODES;
    let bytes = if is_near { NEAR_KEY_BYTES } else { FAR_KEY_BYTES };
    let key_bytes = if model.input_precision == Precision::F32 { 4 } else { 8 };
    match bytes / key_bytes / width {
        // One row then has walkers enough, and is the simplest to start and to sum.
        _ if is_near && model.trees.len() >= 2 * ABREAST => 1,
        rows @ ..ABREAST => rows.max(1),
        rows => (rows - rows % ABREAST).min(MOST_WALKERS),
    }
}

impl Walk {
    /// Takes the rounds that are cheapest for rows like those of training.
    pub(super) fn new(model: &Model) -> Self {
        let depth = model.trees.iter().map(Tree::depth).max().unwrap_or(0);
        // The share of the walkers that are short of a leaf after each number of steps.
        let mut walking = vec![0.0; depth + 1];
        for leaf in model.trees.iter().flat_map(Tree::leaf_shares) {
            walking[leaf.depth] += leaf.share / model.trees.len() as f64;
        }
        walking
            .iter_mut()
            .rev()
            .fold(0.0, |deeper, share| deeper + std::mem::replace(share, deeper));

        let mut best = Self { rounds: [depth as u32, 0], steps: depth as f64 };
        for later in [3, 4, 6, 8] {
            let mut later_rounds = walking.clone();
            for first in (1..depth).rev() {
                later_rounds[first] += later_rounds.get(first + later).copied().unwrap_or(0.0);
                let steps =
                    first as f64 + DROPPING + later_rounds[first] * (later as f64 + DROPPING);
                if steps < best.steps {
                    best = Self { rounds: [first as u32, later as u32], steps };
                }
            }
        }
        best
    }

    /// Adds every tree to the sums.
    pub(super) fn add_trees(
        &self,
        forest: &Forest,
        tile: &Tile,
        vectors: Vectors,
        sums: &mut Sums,
        scratch: &mut Scratch,
    ) {
        let Scratch { narrow_keys, wide_keys, walkers } = scratch;
        let Forest { keys, sets, .. } = forest;
        match keys.precision {
            Precision::F32 => {
                self.walk(forest, tile, keys.fill(tile, sets, vectors, narrow_keys), sums, walkers)
            }
            Precision::F64 => {
                self.walk(forest, tile, keys.fill(tile, sets, vectors, wide_keys), sums, walkers)
            }
        }
    }

    fn walk<K: Key>(
        &self,
        forest: &Forest,
        tile: &Tile,
        keys: &[K],
        sums: &mut Sums,
        walkers: &mut Walkers,
    ) {
        let (nodes, sets, rows) = (&forest.nodes[..], &forest.sets, tile.n_rows());
        assert_eq!(keys.len(), forest.keys.len);
        let by_branches = move |node: Node, start: usize| {
            let key = keys[start + node.offset()];
            if node.is_set() {
                !sets.contain(node.bound, key.into())
            } else {
                key > K::truncate(node.bound)
            }
        };
        if rows == 1 && forest.roots.len() == 1 {
            // A lone walker has no waits to hide.
            let mut at = 0;
            while let Some([left, _]) = forest.children(at) {
                at = left + usize::from(by_branches(nodes[at], 0));
            }
            return forest.terms.add_alike(tile.model, 0..1, sums, |_, _| nodes[at].bound);
        }

        let mut first = 0;
        for roots in forest.roots.chunks(MOST_WALKERS / rows) {
            let trees = first..first + roots.len();
            first = trees.end;
            walkers.start(roots, &forest.keys.starts[..rows]);
            let depth = forest.depths[trees.clone()].iter().fold(0, |most, &depth| most.max(depth));
            let rounds = if f64::from(depth) <= self.steps { [depth, 0] } else { self.rounds };
            let descent = Descent { nodes, count: roots.len() * rows, rows, depth, rounds };
            let leaves = match &sets.members {
                Members::None => descent.run(walkers, move |node, start| {
                    // SAFETY: without sets a slot is an offset, and every row has a key at each.
                    let key = unsafe { *keys.get_unchecked(start + node.slot as usize) };
                    key > K::truncate(node.bound)
                }),
                Members::Tables { bytes, .. } => {
                    let bytes = &bytes[..];
                    descent.run(walkers, move |node, start| {
                        let (key, set) = (keys[start + node.offset()], Place::unpack(node.bound));
                        let at = set.start.wrapping_add(key.into() as usize);
                        let is_out =
                            bytes[select_unpredictable(node.is_set(), at, 0)] & set.bit == 0;
                        select_unpredictable(node.is_set(), is_out, key > K::truncate(node.bound))
                    })
                }
                Members::Lists(_) => descent.run(walkers, by_branches),
            };
            let payload = move |tree, row| nodes[leaves[tree * rows + row] as usize].bound;
            forest.terms.add(tile.model, trees, sums, payload);
        }
    }
}

impl Walkers {
    /// Puts each row at each of these roots.
    #[inline]
    fn start(&mut self, roots: &[u32], starts: &[u32]) {
        let rows = starts.len();
        if rows == 1 {
            return self.nodes[..roots.len()].copy_from_slice(roots);
        }
        for (tree, &root) in roots.iter().enumerate() {
            self.nodes[tree * rows..][..rows].fill(root);
            self.starts[tree * rows..][..rows].copy_from_slice(starts);
        }
    }

    /// Keeps those of the first `count` that are at a split, and counts them.
    #[inline(never)]
    fn drop_arrived(&mut self, nodes: &[Node], count: usize) -> usize {
        let mut kept = 0;
        for walker in 0..count.min(MOST_WALKERS) {
            let (node, position) = (self.nodes[walker], self.positions[walker]);
            // The remainders change nothing, but spare the checks of bounds.
            self.leaves[usize::from(position) % MOST_WALKERS] = node;
            let to = kept % MOST_WALKERS;
            (self.nodes[to], self.starts[to], self.positions[to]) =
                (node, self.starts[walker], position);
            kept += usize::from(nodes[node as usize].left != node);
        }
        kept
    }
}

/// The way down some trees.
struct Descent<'a> {
    nodes: &'a [Node],
    /// The number of walkers.
    count: usize,
    rows: usize,
    depth: u32,
    rounds: [u32; 2],
}

impl Descent<'_> {
    /// Each walker's leaf. `goes_right` is given a node, and where the row's keys start.
    #[inline]
    fn run(self, walkers: &mut Walkers, goes_right: impl Fn(Node, usize) -> bool + Copy) -> &[u32] {
        let Self { nodes, mut count, rows, depth, rounds: [first, later] } = self;
        let step = move |at: u32, start: u32| {
            // SAFETY: a walker is at a root or where a step led, and those are all nodes.
            let node = unsafe { *nodes.get_unchecked(at as usize) };
            node.left + u32::from(goes_right(node, start as usize))
        };
        let round = |walkers: &mut Walkers, count, steps| match rows {
            1 => round(walkers, count, steps, move |at, _| step(at, 0)),
            _ => round(walkers, count, steps, step),
        };
        round(walkers, count, first);
        if first >= depth {
            return &walkers.nodes;
        }
        walkers.positions[..count].iter_mut().zip(0..).for_each(|(position, at)| *position = at);
        let mut taken = first;
        loop {
            count = walkers.drop_arrived(nodes, count);
            if count == 0 {
                return &walkers.leaves;
            }
            round(walkers, count, later.min(depth - taken));
            taken += later;
        }
    }
}

/// Takes the first `count` walkers some steps.
#[inline(never)]
fn round(walkers: &mut Walkers, count: usize, steps: u32, step: impl Fn(u32, u32) -> u32 + Copy) {
    // Any node will do for the walkers that fill the last group.
    let any = walkers.nodes[0];
    walkers.nodes[count..][..ABREAST].fill(any);
    walkers.starts[count..][..ABREAST].fill(0);
    let mut done = 0;
    while done < count {
        let (nodes, starts) = (&mut walkers.nodes[done..], &walkers.starts[done..]);
        done += match count - done > ABREAST / 2 {
            true => abreast::<ABREAST>(nodes, starts, steps, step),
            false => abreast::<{ ABREAST / 2 }>(nodes, starts, steps, step),
        };
    }
}

/// Takes the first `N` walkers some steps, and returns `N`.
#[inline(always)]
fn abreast<const N: usize>(
    nodes: &mut [u32],
    starts: &[u32],
    steps: u32,
    step: impl Fn(u32, u32) -> u32,
) -> usize {
    let (nodes, starts) = (&mut nodes[..N], &starts[..N]);
    let mut at: [u32; N] = std::array::from_fn(|walker| nodes[walker]);
    for _ in 0..steps {
        for walker in 0..N {
            at[walker] = step(at[walker], starts[walker]);
        }
    }
    nodes.copy_from_slice(&at);
    N
}
