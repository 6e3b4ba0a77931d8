//! Predictions with the interpreter's bits, at many times its speed.
//!
//! The trees become one [forest] of small nodes. Rows are taken a [tile] at a time, and one of two
//! kernels finds their leaves, whichever [cost] expects to be quicker: a [walk], for few rows or
//! huge trees, or [lanes]. The leaves' [terms] are then added in the interpreter's order.

mod buffer;
mod cost;
mod forest;
mod inputs;
mod keys;
mod lanes;
mod predictions;
mod sets;
mod terms;
#[cfg(test)]
mod tests;
mod tile;
mod vectors;
mod walk;

use std::cell::Cell;
use std::fmt;
use std::sync::OnceLock;

use crate::{Combine, Model};
use buffer::Buffer;
use forest::Forest;
pub use inputs::{Float, Inputs};
use lanes::Lanes;
pub use predictions::Predictions;
use predictions::{write_classes, write_outputs};
use terms::Sums;
use tile::Derivations;
use vectors::Vectors;
use walk::Walk;

/// A tile has fewer rows than its kernel would like if they would have more scores and derived
/// columns than this.
const MOST_TILE_NUMBERS: usize = 1 << 18;

/// Predicts from a model that is loaded at run time, with the bits of [`Model::predict`].
///
/// ```
/// # use treeforge_model::{Feature, ModelParts, Node, Side, Split, Target, TreeBuilder};
/// use treeforge_model::{Evaluator, Inputs, Model};
///
/// # let mut tree = TreeBuilder::new(0..1);
/// # tree.push(Node::split(Split::at_most(0, 2.5, Side::Right)), &[5.0]);
/// # tree.push(Node::leaf(), &[1.0]);
/// # tree.push(Node::leaf(), &[9.0]);
/// # let features = vec![Feature::numeric("size"), Feature::numeric("age")];
/// # let parts = ModelParts::new(features, vec![Target::regression("price")], vec![tree.finish()?]);
/// # let folder = tempfile::tempdir().unwrap();
/// # let path = folder.path().join("model.json");
/// # Model::new(parts)?.save(&path)?;
/// // This model takes two features, and predicts one number.
/// let evaluator = Evaluator::new(&Model::load(path)?);
/// assert_eq!(evaluator.predict(&[2.0, 30.0]), [1.0]);
///
/// // Three rows of `f32`, where they lie, into a buffer of your own.
/// let rows = [2.0_f32, 30.0, 4.0, 12.0, f32::NAN, 7.0];
/// let mut prices = [0.0; 3];
/// evaluator.predict_into(Inputs::by_rows(&rows, 2), &mut prices);
/// assert_eq!(prices, [1.0, 9.0, 9.0]);
/// # Ok::<(), treeforge_model::Error>(())
/// ```
///
/// A row has a number for each feature: a category is its code, and NaN is missing. Answers come
/// row after row. Batches of 512 rows or more are fastest, and use AVX2 or AVX-512 where the
/// processor has them, whatever flags the program was built with.
///
/// A call runs on its caller's thread, and threads can share one evaluator. Each thread keeps the
/// working memory that its calls have needed, so the methods that fill a buffer allocate only while
/// that grows.
///
/// # Panics
/// Every method that predicts panics if the inputs or the buffer do not fit the model and each other.
pub struct Evaluator {
    model: Model,
    forest: Forest,
    derivations: Derivations,
    vectors: Vectors,
    walk: Walk,
    /// Made by the first batch that needs them.
    lanes: OnceLock<Lanes>,
    /// The rows of a tile in lanes, and the fewest that go by lanes.
    lanes_rows: usize,
    least_lanes_rows: usize,
    n_outputs: usize,
}

#[derive(Default)]
struct Scratch {
    raw: Buffer<f64>,
    spare: Vec<f64>,
    tile: tile::Scratch,
    walk: walk::Scratch,
    lanes: lanes::Scratch,
}

thread_local! {
    static SCRATCH: Cell<Option<Box<Scratch>>> = const { Cell::new(None) };
}

impl Evaluator {
    /// Prepares a model, in time and memory in proportion to its size. The first large batch may
    /// prepare it further.
    pub fn new(model: &Model) -> Self {
        Self::with_vectors(model, Vectors::widest())
    }

    fn with_vectors(model: &Model, vectors: Vectors) -> Self {
        let numbers = model.n_scores() + model.n_columns() - model.features.len();
        let most_rows = (MOST_TILE_NUMBERS / numbers).max(1);
        let forest = Forest::new(model, |width| walk::tile_rows(model, width).min(most_rows));
        let (walk, lanes_rows) = (Walk::new(model), lanes::TILE_ROWS.min(1 << most_rows.ilog2()));
        let least_lanes_rows = cost::least_rows_for_lanes(&forest, &walk, vectors, lanes_rows);
        Self {
            model: model.clone(),
            forest,
            derivations: Derivations::new(model),
            vectors,
            walk,
            lanes: OnceLock::new(),
            lanes_rows,
            least_lanes_rows: least_lanes_rows.unwrap_or(usize::MAX),
            n_outputs: model.n_outputs(),
        }
    }

    /// The model.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// Each row's values or, for a classifier, its probabilities.
    pub fn predict(&self, rows: &[f64]) -> Vec<f64> {
        self.collect(rows, self.n_outputs, Self::predict_into)
    }

    /// The index of each row's class, for each target.
    pub fn predict_classes(&self, rows: &[f64]) -> Vec<usize> {
        self.collect(rows, self.model.targets.len(), Self::predict_classes_into)
    }

    /// Goes through the trees once, for a caller that wants several things of each row.
    pub fn evaluate(&self, rows: &[f64]) -> Predictions<'_> {
        Predictions::new(
            &self.model,
            self.collect(rows, self.model.n_scores(), Self::raw_scores_into),
        )
    }

    /// Fills `out` with each row's raw scores.
    pub fn raw_scores(&self, rows: &[f64], out: &mut [f64]) {
        self.raw_scores_into(Inputs::by_rows(rows, self.model.features.len()), out);
    }

    /// Fills `out` with each row's [`Model::n_outputs`] values or probabilities.
    pub fn predict_into(&self, inputs: Inputs, out: &mut [f64]) {
        self.answer(inputs, self.n_outputs, out, write_outputs);
    }

    /// Fills `out` with the index of each row's class, for each target.
    pub fn predict_classes_into(&self, inputs: Inputs, out: &mut [usize]) {
        self.answer(inputs, self.model.targets.len(), out, write_classes);
    }

    /// Fills `out` with each row's [`Model::n_scores`] raw scores.
    pub fn raw_scores_into(&self, inputs: Inputs, out: &mut [f64]) {
        self.answer(inputs, self.model.n_scores(), out, |_, raw, _, out| out.copy_from_slice(raw));
    }

    fn collect<T: Clone + Default>(
        &self,
        rows: &[f64],
        width: usize,
        fill: impl Fn(&Self, Inputs, &mut [T]),
    ) -> Vec<T> {
        let inputs = Inputs::by_rows(rows, self.model.features.len());
        let mut out = vec![T::default(); inputs.n_rows() * width];
        fill(self, inputs, &mut out);
        out
    }

    /// Has `write` turn each tile's raw scores into `width` answers for each of its rows.
    fn answer<T>(
        &self,
        inputs: Inputs,
        width: usize,
        out: &mut [T],
        write: impl Fn(&Model, &mut [f64], &mut Vec<f64>, &mut [T]),
    ) {
        let n_rows = inputs.n_rows();
        assert_eq!(inputs.n_features(), self.model.features.len(), "one input for each feature");
        assert_eq!(Some(out.len()), n_rows.checked_mul(width), "room for each row's answers");
        // A thread that is ending may have dropped its own.
        let mut scratch = SCRATCH.try_with(Cell::take).ok().flatten().unwrap_or_default();
        let mut first = 0;
        while first < n_rows {
            let in_lanes = n_rows - first >= self.least_lanes_rows;
            let tile_rows = if in_lanes { self.lanes_rows } else { self.forest.keys.tile_rows };
            let end = n_rows.min(first + tile_rows);
            let (raw, spare) = self.score_tile(inputs.slice(first..end), in_lanes, &mut scratch);
            write(&self.model, raw, spare, &mut out[first * width..end * width]);
            first = end;
        }
        _ = SCRATCH.try_with(|own| own.set(Some(scratch)));
    }

    /// The raw scores of a tile, and a spare buffer.
    fn score_tile<'s>(
        &self,
        inputs: Inputs,
        in_lanes: bool,
        scratch: &'s mut Scratch,
    ) -> (&'s mut [f64], &'s mut Vec<f64>) {
        let Self { model, forest, vectors, .. } = self;
        let (n_rows, width) = (inputs.n_rows(), model.n_scores());
        let scores = scratch.raw.take(n_rows * width);
        match &model.base_scores[..] {
            &[base] => scores.fill(base),
            bases => scores.chunks_exact_mut(width).for_each(|row| row.copy_from_slice(bases)),
        }
        let tile = self.derivations.tile(model, inputs, &mut scratch.tile);
        let sums = &mut Sums { scores, n_rows, width };
        if in_lanes {
            let lanes = self.lanes.get_or_init(|| Lanes::new(forest, *vectors));
            lanes.add_trees(forest, &tile, *vectors, sums, &mut scratch.lanes);
        } else {
            self.walk.add_trees(forest, &tile, *vectors, sums, &mut scratch.walk);
        }
        model.average_if(Combine::Mean, scores);
        (scores, &mut scratch.spare)
    }
}

impl fmt::Debug for Evaluator {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Evaluator").field("model", &self.model).finish_non_exhaustive()
    }
}
