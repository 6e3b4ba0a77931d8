//! One pass down and up a tree, for a block of rows and `N` quadrature points.
//!
//! Going down, each row carries the product of its path's factors `f_j`. Going up, it carries the
//! sum over the leaves below of value times product. Each edge credits its feature with that sum
//! times the change that the edge makes to `(o - z) / f`, and these changes telescope when a path
//! tests a feature again. A feature here is one of the [`Players`].
//!
//! Generated code gives the same bits, so it repeats each rounding here, and their order.

use std::array;

use super::Term;
use super::players::Players;
use super::quadrature::Rule;
use crate::{Model, Node, Side, Split, Test};

/// How a row stands with an edge's feature: it passes every test on it down to this edge, fails
/// first at this edge, or has failed above.
const PASSES: u8 = 0;
const FAILS_HERE: u8 = 1;
const FAILED_ABOVE: u8 = 2;

/// Some rows, and their contributions so far.
pub(super) struct Block<'a> {
    model: &'a Model,
    players: &'a Players,
    len: usize,
    /// The rounded inputs, a column at a time.
    columns: Vec<f64>,
    out: &'a mut [f64],
}

impl<'a> Block<'a> {
    pub(super) fn new(
        model: &'a Model,
        players: &'a Players,
        rows: &[f64],
        out: &'a mut [f64],
    ) -> Self {
        let (rows, width) = (model.with_derived(rows), model.n_columns());
        let columns = (0..width).flat_map(|at| {
            let column = model.column(at);
            rows[at..].iter().step_by(width).map(|&x| column.input(x, model.input_precision))
        });
        let columns = columns.collect();
        Self { model, players, len: rows.len() / width, columns, out }
    }

    fn route(&self, split: &Split, goes_left: &mut [bool]) {
        let rows = goes_left.iter_mut().zip(&self.columns[split.feature * self.len..]);
        if let Test::AtMost(threshold) = split.test {
            // The usual test, spelled without a branch.
            let missing_left = split.missing == Side::Left;
            rows.for_each(|(left, &x)| *left = (x <= threshold) | (x.is_nan() & missing_left));
        } else {
            let feature = self.model.column(split.feature);
            rows.for_each(|(left, &x)| *left = split.side(feature, x) == Side::Left);
        }
    }

    /// Moves each row's credit to its contribution from a feature to a score.
    fn credit(&mut self, score: usize, feature: usize, credits: &mut [[f64; 2]]) {
        let features = self.players.count();
        let rows = self.out.chunks_exact_mut(features * self.model.n_scores());
        for (row, halves) in rows.zip(credits) {
            row[score * features + feature] += halves[0] + halves[1];
            *halves = [0.0; 2];
        }
    }
}

/// The points of one pass, their weights, and their [failing weights](Rule::failing_weights).
type Pass<const N: usize> = [[f64; N]; 3];

/// What an edge does at each point, for a row of each standing.
#[derive(Clone, Copy)]
struct Edge<const N: usize> {
    feature: usize,
    /// What the product is multiplied by. A fourth entry spares a bounds check.
    ratio: [[f64; N]; 4],
    /// The change to `(o - z) / f`, times the point's weight.
    credit: [[f64; N]; 4],
}

impl<const N: usize> Edge<N> {
    /// The edge takes `share` of the weight that reaches it, and `above` is the feature's `z` so far.
    fn new(feature: usize, above: f64, share: f64, pass: &Pass<N>) -> Self {
        let mut edge = Self { feature, ratio: [[share; N]; 4], credit: [[0.0; N]; 4] };
        let z = above * share;
        let [points, weights, failing_weights] = pass;
        for (q, t) in points.iter().enumerate() {
            let (weight, failing_weight) = (weights[q], failing_weights[q]);
            let (before, after) = (above + (1.0 - above) * t, z + (1.0 - z) * t);
            let scale = 1.0 / before;
            edge.ratio[PASSES as usize][q] = after * scale;
            edge.ratio[FAILS_HERE as usize][q] = z * (1.0 - t) * scale;
            edge.credit[PASSES as usize][q] = weight * scale * (above - z) / after;
            edge.credit[FAILS_HERE as usize][q] = failing_weight * scale;
        }
        edge
    }

    /// Adds a row's `sum` from below the edge to its parent's, and to the parent's credit.
    #[inline]
    fn settle(&self, standing: u8, sum: [f64; N], parent: &mut [f64; N], total: &mut [f64; 2]) {
        let credit = &self.credit[usize::from(standing & 3)];
        *parent = array::from_fn(|q| parent[q] + sum[q]);
        let mut halves = [sum[0] * credit[0], sum[1] * credit[1]];
        for q in 2..N {
            halves[q % 2] += sum[q] * credit[q];
        }
        *total = [total[0] + halves[0], total[1] + halves[1]];
    }

    #[inline]
    fn scale(&self, standing: u8, product: &[f64; N]) -> [f64; N] {
        let ratio = &self.ratio[usize::from(standing & 3)];
        array::from_fn(|q| product[q] * ratio[q])
    }
}

/// A node on the current path, with the edge that leads to it.
struct Frame<const N: usize> {
    node: usize,
    /// Where the node's subtree ends.
    end: usize,
    edge: Edge<N>,
    /// The share of the weight that passes the path's tests on the edge's feature.
    z: f64,
    /// The depth of the edge before this one on the same feature, or else of the root.
    earlier: usize,
    standings: Vec<u8>,
    goes_left: Vec<bool>,
    products: Vec<[f64; N]>,
    sums: Vec<[f64; N]>,
    /// The feature that the node tests.
    feature: usize,
    /// What the edges below the node credit it with, over the even and the odd points.
    credits: Vec<[f64; 2]>,
}

impl<const N: usize> Frame<N> {
    /// A root, which every row passes.
    fn new(rows: usize) -> Self {
        Self {
            node: 0,
            end: usize::MAX,
            edge: Edge { feature: 0, ratio: [[1.0; N]; 4], credit: [[0.0; N]; 4] },
            z: 1.0,
            earlier: 0,
            standings: vec![PASSES; rows],
            goes_left: vec![false; rows],
            products: vec![[1.0; N]; rows],
            sums: vec![[0.0; N]; rows],
            feature: 0,
            credits: vec![[0.0; 2]; rows],
        }
    }
}

/// The path to the current node. Its memory serves one tree after another.
#[derive(Default)]
pub(super) struct Walk<const N: usize> {
    frames: Vec<Frame<N>>,
    depth: usize,
    /// For each feature, the depth of the path's last edge on it, or else of the root.
    latest: Vec<usize>,
}

impl<const N: usize> Walk<N> {
    /// Adds a term's contributions to the block's.
    pub(super) fn explain(&mut self, term: &Term<'_>, rule: &Rule, block: &mut Block<'_>) {
        let Some(root) = &term.tree.nodes()[0].split else {
            return;
        };
        self.frames.retain(|frame| frame.standings.len() == block.len);
        let frames = self.frames.len().max(term.tree.depth() + 1);
        self.frames.resize_with(frames, || Frame::new(block.len));
        self.latest.resize(block.players.count(), 0);
        block.route(root, &mut self.frames[0].goes_left);
        self.frames[0].feature = block.players.of(root.feature);

        for at in 0..rule.points.len() / N {
            let lists = [&rule.points, &rule.weights, &rule.failing_weights];
            let pass = lists.map(|list| list.as_chunks().0[at]);
            for &(leaf, value) in &term.leaves {
                while self.frames[self.depth].end <= leaf {
                    self.ascend(term.score, block);
                }
                while let Some(split) = self.aim(term, leaf, &pass) {
                    self.descend(split, block);
                }
                self.visit_leaf(value);
            }
            while self.depth > 0 {
                self.ascend(term.score, block);
            }
            let root = &mut self.frames[0];
            block.credit(term.score, root.feature, &mut root.credits);
        }
    }

    /// Sets up the next frame for the edge towards `leaf`. Returns the split there, if any.
    fn aim<'t>(&mut self, term: &Term<'t>, leaf: usize, pass: &Pass<N>) -> Option<&'t Split> {
        let nodes = term.tree.nodes();
        let (path, below) = self.frames.split_at_mut(self.depth + 1);
        let (parent, child) = (&path[self.depth], &mut below[0]);
        let feature = parent.feature;
        let [left, right] = term.tree.children(parent.node)?;
        let is_left = leaf < right;
        let share = Node::shares(&nodes[left], &nodes[right])[usize::from(!is_left)];

        (child.node, child.end) = if is_left { (left, right) } else { (right, parent.end) };
        child.earlier = self.latest[feature];
        let earlier = &path[child.earlier];
        child.z = earlier.z * share;
        child.edge = Edge::new(feature, earlier.z, share, pass);
        let rows = earlier.standings.iter().zip(&parent.goes_left);
        for (standing, (&above, &goes_left)) in child.standings.iter_mut().zip(rows) {
            let here = if goes_left == is_left { PASSES } else { FAILS_HERE };
            *standing = if above == PASSES { here } else { FAILED_ABOVE };
        }
        nodes[child.node].split.as_ref()
    }

    fn parent_and_child(&mut self) -> (&mut Frame<N>, &mut Frame<N>) {
        let (path, below) = self.frames.split_at_mut(self.depth + 1);
        (&mut path[self.depth], &mut below[0])
    }

    fn descend(&mut self, split: &Split, block: &Block<'_>) {
        let (parent, child) = self.parent_and_child();
        let edge = child.edge;
        let rows = child.standings.iter().zip(&parent.products);
        for (product, (&standing, above)) in child.products.iter_mut().zip(rows) {
            *product = edge.scale(standing, above);
        }
        child.sums.fill([0.0; N]);
        child.feature = block.players.of(split.feature);
        block.route(split, &mut child.goes_left);
        self.depth += 1;
        self.latest[edge.feature] = self.depth;
    }

    fn visit_leaf(&mut self, value: f64) {
        let (parent, leaf) = self.parent_and_child();
        let mut edge = leaf.edge;
        edge.ratio.as_flattened_mut().iter_mut().for_each(|ratio| *ratio *= value);
        let rows = leaf.standings.iter().zip(&parent.products).zip(&mut parent.sums);
        for (((&standing, above), sum), credit) in rows.zip(&mut parent.credits) {
            edge.settle(standing, edge.scale(standing, above), sum, credit);
        }
    }

    fn ascend(&mut self, score: usize, block: &mut Block<'_>) {
        self.depth -= 1;
        let (parent, child) = self.parent_and_child();
        let edge = child.edge;
        let rows = child.standings.iter().zip(&child.sums).zip(&mut parent.sums);
        for (((&standing, &below), sum), credit) in rows.zip(&mut parent.credits) {
            edge.settle(standing, below, sum, credit);
        }
        block.credit(score, child.feature, &mut child.credits);
        self.latest[edge.feature] = child.earlier;
    }
}
