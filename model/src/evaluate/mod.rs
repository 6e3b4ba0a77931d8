//! Predictions for many rows, with the interpreter's bits at many times its speed.
//!
//! The interpreter waits on each node, and mispredicts about every other branch. Here each input
//! first becomes an integer key that already holds the route for missing values, so a step is a
//! load and a comparison with no branch, and many rows are on their way down at once.

mod inputs;
mod keys;
mod predictions;
mod table;

use crate::{Combine, Model};
pub use inputs::{Float, Inputs};
use keys::Keys;
pub use predictions::Predictions;
use table::{ABREAST, Cursors, Table};

/// The most rows that go through one tree before the next, while its nodes are in the cache.
const BLOCK_ROWS: usize = 1024;
/// The most keys in a block, so that they stay in the cache too.
const BLOCK_KEYS: usize = 1 << 15;

/// Predicts from a model that is loaded at run time, for one row or many, with the bits of
/// [`Model::predict`]. Threads can share one.
///
/// Its methods take `rows` one after another, each with a number for each feature, and panic if
/// the last is incomplete. Some hundreds of rows at a time are fastest.
#[derive(Debug)]
pub struct Evaluator {
    model: Model,
    keys: Keys,
    /// `None` for a tree that is left to the interpreter.
    tables: Vec<Option<Table>>,
}

impl Evaluator {
    /// Prepares a model, in time and memory linear in its size.
    pub fn new(model: &Model) -> Self {
        let mut keys = Keys::new(model);
        let tables = model.trees.iter().map(|tree| Table::new(tree, &mut keys)).collect();
        Self { model: model.clone(), keys, tables }
    }

    /// The model.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// Each row's values or, for a classifier, its probabilities.
    pub fn predict(&self, rows: &[f64]) -> Vec<f64> {
        self.evaluate(rows).outputs()
    }

    /// The index of each row's class, for each target.
    pub fn predict_classes(&self, rows: &[f64]) -> Vec<usize> {
        self.evaluate(rows).classes()
    }

    /// Walks the trees once, for a caller that wants several things of each row.
    pub fn evaluate(&self, rows: &[f64]) -> Predictions<'_> {
        let mut raw = vec![0.0; rows.len() / self.model.features.len() * self.model.n_scores()];
        self.raw_scores(rows, &mut raw);
        Predictions::new(&self.model, raw)
    }

    /// Fills `out` with each row's raw scores.
    ///
    /// # Panics
    /// If the lengths do not fit the model and each other.
    pub fn raw_scores(&self, rows: &[f64], out: &mut [f64]) {
        let (features, scores) = (self.model.features.len(), self.model.n_scores());
        assert_eq!(rows.len() % features, 0, "one input for each feature");
        assert_eq!(out.len(), rows.len() / features * scores, "one output for each row and score");
        let block = (BLOCK_KEYS / self.keys.width()).clamp(1, BLOCK_ROWS).next_multiple_of(ABREAST);
        let (mut keys, mut cursors) = (Vec::new(), Cursors::default());
        for (rows, out) in rows.chunks(block * features).zip(out.chunks_mut(block * scores)) {
            let rows = &self.model.with_derived(rows);
            keys.clear();
            keys.resize((out.len() / scores).next_multiple_of(ABREAST) * self.keys.width(), 0);
            self.keys.encode(&self.model, rows, &mut keys);
            self.score_block(rows, &keys, &mut cursors, out);
        }
    }

    /// Fills `out` with each row's [`Model::n_outputs`] values or probabilities.
    pub fn predict_into(&self, inputs: Inputs, out: &mut [f64]) {
        out.copy_from_slice(&self.predict(&self.rows(inputs)));
    }

    /// Fills `out` with the index of each row's class, for each target.
    pub fn predict_classes_into(&self, inputs: Inputs, out: &mut [usize]) {
        out.copy_from_slice(&self.predict_classes(&self.rows(inputs)));
    }

    /// Fills `out` with each row's [`Model::n_scores`] raw scores.
    pub fn raw_scores_into(&self, inputs: Inputs, out: &mut [f64]) {
        self.raw_scores(&self.rows(inputs), out);
    }

    fn rows(&self, inputs: Inputs) -> Vec<f64> {
        assert_eq!(inputs.n_features(), self.model.features.len(), "one input for each feature");
        inputs.to_rows()
    }

    fn score_block(&self, rows: &[f64], keys: &[u64], cursors: &mut Cursors, out: &mut [f64]) {
        let model = &self.model;
        let (columns, scores) = (model.n_columns(), model.n_scores());
        out.chunks_exact_mut(scores).for_each(|out| out.copy_from_slice(&model.base_scores));
        for (tree, table) in model.trees.iter().zip(&self.tables) {
            let outs = out.chunks_exact_mut(scores);
            let Some(table) = table else {
                for (out, row) in outs.zip(rows.chunks_exact(columns)) {
                    model.add_node(tree, model.leaf_of_columns(tree, row), out);
                }
                continue;
            };
            let leaves = table.leaves(keys, self.keys.width(), cursors);
            let (score, precision) = (tree.scores().start, model.score_precision);
            match table.values() {
                Some(values) => outs.zip(leaves).for_each(|(out, &leaf)| {
                    out[score] = precision.round(out[score] + values[leaf as usize]);
                }),
                None => outs.zip(leaves).for_each(|(out, &leaf)| {
                    model.add_node(tree, table.source(leaf), out);
                }),
            }
        }
        out.chunks_exact_mut(scores).for_each(|out| model.average_if(Combine::Mean, out));
    }
}
