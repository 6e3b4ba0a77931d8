//! The arrays of scikit-learn's `tree_`.

use std::collections::HashMap;
use std::rc::Rc;

use super::categories::{Encoding, SET_WORDS, has_bit};
use super::values::Values;
use crate::document::{Value, numbers};
use crate::import::draft::{Draft, SourceNode, check_numbers, feature_index, preorder};
use crate::{
    Error, ModelParts, Node, Precision, Side, Split, Target, Test, Tree, TreeBuilder, ensure, error,
};

const NO_CHILD: i64 = -1;

// The values of `split_kind`, from scikit-learn 1.10.
const NUMERIC: i64 = 0;
const BIT_SET: i64 = 1;
const HASHED_SET: i64 = 2;

/// A hashed set takes one number in the file, so the categories that all of them sort are counted.
const MOST_SORTED_CATEGORIES: usize = 1 << 28;

/// A tree on its own or in a forest, with a value for every score.
pub(super) fn read_plain(
    arrays: &Value<'_>,
    model: &ModelParts,
    sets: &mut SetReader<'_>,
) -> Result<Tree, Error> {
    let nodes = Nodes::read(arrays, model)?;
    // Each target's classes are padded to those of the widest.
    let padded = model.targets.iter().map(Target::n_scores).max().unwrap_or(1);
    let values = Values::read(arrays, nodes.len(), padded.saturating_mul(model.targets.len()))?;
    let mut scores = Vec::new();
    for target in &model.targets {
        let start = scores.last().map_or(0, |before: &std::ops::Range<usize>| before.end);
        scores.push(start..start + target.n_scores());
    }
    let score = |position: usize| scores[position / padded].clone().nth(position % padded);

    sets.start(arrays, nodes.len())?;
    let mut builder = TreeBuilder::new(0..model.base_scores.len());
    preorder(nodes.len(), |id| {
        let (mut node, mut children) = nodes.get(id)?;
        if let Some(split) = &mut node.split {
            sets.amend(id, split, &mut children)?;
        }
        let (entries, positions) = values.of(id);
        check_numbers(&node, entries)?;
        let children = node.split.is_some().then_some(children);
        let entries = positions.zip(entries).filter_map(|(at, &entry)| Some((score(at)?, entry)));
        builder.push_entries(node, entries);
        Ok(children)
    })?;
    builder.finish()
}

/// A tree of gradient boosting, which adds `rate` times its leaves to `score`.
pub(super) fn read_stage(
    arrays: &Value<'_>,
    score: usize,
    rate: f64,
    model: &ModelParts,
) -> Result<Tree, Error> {
    let has_sets = arrays.get("split_kind").is_some();
    ensure!(!has_sets, Unsupported, "categorical splits in GradientBoosting are not supported");
    let values: Vec<f64> = arrays.read("value", Value::numbers)?;
    read_scalar(arrays, score, values.into_iter().map(|value| rate * value).collect(), model)
}

/// A tree whose leaves add their `values` to `score`.
pub(super) fn read_scalar(
    arrays: &Value<'_>,
    score: usize,
    values: Vec<f64>,
    model: &ModelParts,
) -> Result<Tree, Error> {
    let mut nodes = Nodes::read(arrays, model)?;
    let values = numbers::sized("value", values, nodes.len())?;
    // A tree that was fitted on some of the features counts only those.
    if let Some(own) = arrays.read_optional("features", Value::numbers::<i64>)? {
        nodes.feature.iter_mut().for_each(|at| *at = own.get(*at as usize).copied().unwrap_or(-1));
    }
    let draft = Draft::walk(score..score + 1, nodes.len(), |id, value| {
        value[0] = values[id];
        let (node, children) = nodes.get(id)?;
        Ok(SourceNode { node, children, gain: 0.0 })
    })?;
    draft.with_mean_values(Precision::F64).finish()
}

struct Nodes {
    features: usize,
    left: Vec<i64>,
    right: Vec<i64>,
    feature: Vec<i64>,
    threshold: Vec<f64>,
    missing_left: Vec<bool>,
    rows: Vec<u64>,
    weight: Vec<f64>,
    impurity: Vec<f64>,
}

impl Nodes {
    fn read(arrays: &Value<'_>, model: &ModelParts) -> Result<Self, Error> {
        let left: Vec<i64> = arrays.read("children_left", Value::numbers)?;
        let count = left.len();
        Ok(Self {
            features: model.features.len(),
            left,
            right: arrays.column("children_right", count)?,
            feature: arrays.column("feature", count)?,
            threshold: arrays.column("threshold", count)?,
            missing_left: arrays.column("missing_go_to_left", count)?,
            rows: arrays.column("n_node_samples", count)?,
            weight: arrays.column("weighted_n_node_samples", count)?,
            impurity: arrays.column("impurity", count)?,
        })
    }

    fn len(&self) -> usize {
        self.left.len()
    }

    /// A node, with its split taken as numeric, and its children.
    fn get(&self, id: usize) -> Result<(Node, [i64; 2]), Error> {
        let mut node = Node {
            split: None,
            rows: self.rows[id],
            // Negative sample weights are allowed there, and leave these without meaning.
            weight: self.weight[id].max(0.0),
            impurity: if self.impurity[id].is_nan() { 0.0 } else { self.impurity[id] },
        };
        if self.left[id] != NO_CHILD {
            let feature = feature_index(self.feature[id], self.features)?;
            let missing = Side::left_if(self.missing_left[id]);
            // With gaps in the data, 1.4.0 makes thresholds of NaN, which send every number right.
            // Minus infinity is taken: it stands for a categorical split.
            let threshold = if self.threshold[id].is_nan() { f64::MIN } else { self.threshold[id] };
            node.split = Some(Split::at_most(feature, threshold, missing));
        }
        Ok((node, [self.left[id], self.right[id]]))
    }
}

/// The codes that can reach a node, for each feature that a split above it has narrowed.
type Reach = HashMap<usize, Rc<[u32]>>;

/// Reads the categorical splits of one tree after another. A set lists only the categories that
/// can reach it, since a hashed one would otherwise hold half of them all.
pub(super) struct SetReader<'a> {
    encodings: &'a [Option<Encoding>],
    sorted: usize,
    kinds: Vec<i64>,
    /// The words of each categorical split, in the order of their nodes, and where each one's are.
    words: Vec<u32>,
    starts: Vec<usize>,
    pending: HashMap<i64, Reach>,
}

impl<'a> SetReader<'a> {
    pub(super) fn new(encodings: &'a [Option<Encoding>]) -> Self {
        let (kinds, words, starts, pending) = Default::default();
        Self { encodings, sorted: 0, kinds, words, starts, pending }
    }

    fn start(&mut self, arrays: &Value<'_>, count: usize) -> Result<(), Error> {
        self.kinds = arrays.column_or_zeros("split_kind", count)?;
        self.starts.clear();
        self.pending.clear();
        let mut end = 0;
        for &kind in &self.kinds {
            self.starts.push(end);
            end += if kind > NUMERIC { SET_WORDS } else { 0 };
        }
        self.words = arrays.column("left_cat_bitset", end)?;
        Ok(())
    }

    /// Replaces a categorical split's stand-in. Every split must come here, parents first.
    fn amend(
        &mut self,
        id: usize,
        split: &mut Split,
        children: &mut [i64; 2],
    ) -> Result<(), Error> {
        let reach = self.pending.remove(&(id as i64)).unwrap_or_default();
        let kind = self.kinds[id];
        if kind == NUMERIC {
            ensure!(
                split.test != Test::AtMost(f64::NEG_INFINITY),
                Unsupported,
                "this is a categorical split, which the export lacks; export the estimator again \
                 with a later treeforge package"
            );
            if !reach.is_empty() {
                self.pending.extend([(children[0], reach.clone()), (children[1], reach)]);
            }
            return Ok(());
        }
        if kind != BIT_SET && kind != HASHED_SET {
            return Err(error!(Unsupported, "the split_kind {kind} is not supported"));
        }

        let (feature, words) = (split.feature, &self.words[self.starts[id]..][..SET_WORDS]);
        let encoding = Encoding::of(self.encodings, feature)?;
        let codes = reach.get(&feature).cloned().unwrap_or_else(|| encoding.codes().collect());
        self.sorted += codes.len() + reach.len();
        ensure!(
            self.sorted <= MOST_SORTED_CATEGORIES,
            Limit,
            "the model's splits sort more than {MOST_SORTED_CATEGORIES} categories in all"
        );
        let goes_left =
            |own| if kind == BIT_SET { has_bit(words, own) } else { mix(words[0] ^ own) & 1 == 1 };
        (*split, *children) =
            encoding.split(codes.iter().copied(), goes_left, split.missing, *children);

        let Test::OneOf(members) = &split.test else { return Ok(()) };
        for (child, is_left) in [(children[0], true), (children[1], false)] {
            let mut reach = reach.clone();
            let goes_here = |code: &u32| members.binary_search(code).is_ok() == is_left;
            reach.insert(feature, codes.iter().copied().filter(goes_here).collect());
            self.pending.insert(child, reach);
        }
        Ok(())
    }
}

/// The hash by which extra trees route a category: Chris Wellons's `lowbias32`.
fn mix(x: u32) -> u32 {
    let x = (x ^ x >> 16).wrapping_mul(0x7feb_352d);
    let x = (x ^ x >> 15).wrapping_mul(0x846c_a68b);
    x ^ x >> 16
}
