//! One XGBoost tree.

use std::ops::Range;

use super::features::make_categorical;
use crate::document::Value;
use crate::import::draft::{Draft, SourceNode, feature_index};
use crate::{Error, Feature, Node, Precision, Side, Split, Tree, ensure, error};

const NO_CHILD: i64 = -1;

/// Reads a tree that adds `weight` times its leaves to the first of the `available` scores.
pub(super) fn read(
    tree: &Value<'_>,
    available: Range<usize>,
    weight: f32,
    features: &mut [Feature],
) -> Result<Tree, Error> {
    let shape = tree.field("tree_param")?;
    let width = shape.read_or_default("size_leaf_vector", Value::number::<usize>)?.max(1);
    ensure!(
        width <= available.len(),
        Model,
        "its leaves hold {width} values, more than the outputs"
    );
    let mut arrays = Arrays::read(tree, shape.read("num_nodes", Value::number)?)?;
    let leaves = Leaves::read(tree, &arrays, width)?;

    let scores = available.start..available.start + width;
    let draft = Draft::walk(scores, arrays.left.len(), |id, value| {
        // A custom objective's second derivatives can be anything.
        let cover = f64::from(arrays.cover[id]);
        let cover = if cover > 0.0 && cover.is_finite() { cover } else { 0.0 };
        let (split, children) = if arrays.left[id] == NO_CHILD {
            for (entry, leaf) in value.iter_mut().zip(leaves.of(id, &arrays)?) {
                *entry = f64::from(leaf * weight);
            }
            (None, [NO_CHILD; 2])
        } else {
            let (split, children) = arrays.split(id, features)?;
            (Some(split), children)
        };
        let node = Node { split, rows: 0, weight: cover, impurity: 0.0 };
        Ok(SourceNode { node, children, gain: arrays.gain[id].into() })
    })?;
    draft.with_mean_values(Precision::F32).with_impurity_from_gains().finish()
}

struct Arrays {
    left: Vec<i64>,
    right: Vec<i64>,
    feature: Vec<i64>,
    condition: Vec<f32>,
    default_left: Vec<bool>,
    is_categorical: Vec<bool>,
    sets: Vec<Option<Box<[u32]>>>,
    cover: Vec<f32>,
    gain: Vec<f32>,
}

impl Arrays {
    fn read(tree: &Value<'_>, count: usize) -> Result<Self, Error> {
        Ok(Self {
            // This comes first, to prove that the file holds as many nodes as it claims.
            left: tree.column("left_children", count)?,
            right: tree.column("right_children", count)?,
            feature: tree.column("split_indices", count)?,
            condition: tree.column("split_conditions", count)?,
            default_left: tree.column("default_left", count)?,
            is_categorical: tree.column_or_zeros("split_type", count)?,
            sets: category_sets(tree, count)?,
            cover: tree.column_or_zeros("sum_hessian", count)?,
            gain: tree.column_or_zeros("loss_changes", count)?,
        })
    }

    /// A split and its children, which change places where XGBoost's test is the opposite of ours.
    fn split(&mut self, id: usize, features: &mut [Feature]) -> Result<(Split, [i64; 2]), Error> {
        let feature = feature_index(self.feature[id], features.len())?;
        let (left, right, default_left) = (self.left[id], self.right[id], self.default_left[id]);
        if self.is_categorical[id] {
            make_categorical(&mut features[feature]);
            let codes = self.sets[id].take().ok_or_else(|| error!(Model, "has no categories"))?;
            return Ok((
                Split::one_of(feature, codes, Side::left_if(!default_left)),
                [right, left],
            ));
        }
        let bound = self.condition[id];
        Ok(if bound == f32::NEG_INFINITY {
            (Split::at_most(feature, f64::INFINITY, Side::left_if(!default_left)), [right, left])
        } else {
            let threshold = bound.next_down().into();
            (Split::at_most(feature, threshold, Side::left_if(default_left)), [left, right])
        })
    }
}

/// For each node, the codes that XGBoost sends right.
fn category_sets(tree: &Value<'_>, count: usize) -> Result<Vec<Option<Box<[u32]>>>, Error> {
    let nodes: Vec<usize> = tree.read_or_default("categories_nodes", Value::numbers)?;
    let starts: Vec<usize> = tree.column_or_zeros("categories_segments", nodes.len())?;
    let sizes: Vec<usize> = tree.column_or_zeros("categories_sizes", nodes.len())?;
    let codes: Vec<u32> = tree.read_or_default("categories", Value::numbers)?;
    let mut sets = vec![None; count];
    let mut end = 0;
    for ((node, start), size) in nodes.into_iter().zip(starts).zip(sizes) {
        ensure!(node < count, Model, "categories_nodes lists node {node}, but there are {count}");
        let fits = end <= start && start.saturating_add(size) <= codes.len();
        ensure!(fits, Model, "node {node}: its categories overlap another's or are out of range");
        end = start + size;
        let mut set = codes[start..end].to_vec();
        set.sort_unstable();
        set.dedup();
        sets[node] = Some(set.into());
    }
    Ok(sets)
}

/// Where the leaves' values are.
enum Leaves {
    /// In place of the threshold.
    Scalar,
    /// Vectors with one for each node, before 3.2.
    ByNode(Vec<f32>, usize),
    /// Vectors with one for each leaf, whose index is in place of the right child.
    ByLeaf(Vec<f32>, usize),
}

impl Leaves {
    fn read(tree: &Value<'_>, arrays: &Arrays, width: usize) -> Result<Self, Error> {
        let count = arrays.left.len();
        Ok(if width == 1 {
            Self::Scalar
        } else if tree.get("leaf_weights").is_some() {
            let leaves = arrays.left.iter().filter(|&&left| left == NO_CHILD).count();
            ensure!(count < 2 * leaves, Model, "{leaves} leaves are too few for {count} nodes");
            Self::ByLeaf(tree.column("leaf_weights", leaves.saturating_mul(width))?, width)
        } else {
            Self::ByNode(tree.column("base_weights", count.saturating_mul(width))?, width)
        })
    }

    fn of<'a>(&'a self, id: usize, arrays: &'a Arrays) -> Result<&'a [f32], Error> {
        match self {
            Self::Scalar => Ok(std::slice::from_ref(&arrays.condition[id])),
            Self::ByNode(values, width) => Ok(&values[id * width..][..*width]),
            Self::ByLeaf(values, width) => {
                let leaf = arrays.right[id];
                let value = usize::try_from(leaf).ok().and_then(|n| values.chunks(*width).nth(n));
                value.ok_or_else(|| error!(Model, "leaf_weights has no leaf {leaf}"))
            }
        }
    }
}
