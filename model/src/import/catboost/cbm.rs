//! The file that `save_model` writes by default.
//!
//! ```text
//! "CBM1" | length | TModelCore | count | length | TCtrValueTable | length | TCtrValueTable ...
//! ```
//!
//! Lengths and the count are little-endian `u32`. The parts are FlatBuffers, and the fields below
//! have the positions and names of CatBoost's schemas.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::flatbuffer::{Field, Record};
use super::saved::{
    Allowance, Ctr, EMPTY_SLOT, FloatFeature, Input, Part, Saved, SavedNode, SavedTree, Shape,
    Statistic, Table, TableId, tests_text,
};
use crate::document::{Value, each};
use crate::{Error, ensure, error};

/// The model, and an object of what the file says about it.
pub(super) fn read<'a>(
    file: &'a [u8],
    allowance: &'a Allowance,
) -> Result<(Saved, Value<'a>), Error> {
    let mut rest = &file[super::CBM_START.len()..];
    let core = Record::root(take_part(&mut rest)?, allowance)?;
    let version = core.bytes((0, "FormatVersion"))?;
    ensure!(version == b"FlabuffersModel_v1", Unsupported, "the .cbm format's version is unknown");
    let info = core.each((2, "InfoMap"), |pair| {
        Ok((text(pair, (0, "Key"))?, Value::Text(text(pair, (1, "Value"))?)))
    })?;

    let model = core.record((1, "ModelTrees"))?;
    if !model.each((13, "EstimatedFeatures"), Ok)?.is_empty() {
        return Err(tests_text());
    }
    let ctrs = model.each((7, "CtrFeatures"), ctr)?;
    let mut tables = BTreeMap::new();
    if !ctrs.is_empty() {
        tables.extend(each("CTR table", 0..take_count(&mut rest)?, |_| {
            table(Record::root(take_part(&mut rest)?, allowance)?, allowance)
        })?);
    }
    let one_hots = model.each((6, "OneHotFeatures"), |feature| {
        let index = index(feature, (0, "Index"), -1)?;
        Ok(feature.list::<u32>((1, "Values"))?.into_iter().map(move |hash| (index, hash)))
    })?;
    let mut others = model.each((12, "TextFeatures"), plain_input)?;
    others.extend(model.each((18, "EmbeddingFeatures"), plain_input)?);
    let mut bias = model.list((16, "MultiBias"))?;
    if bias.is_empty() {
        bias.push(model.scalar((15, "Bias"), 0.0)?);
    }
    let dimension = index(model, (0, "ApproxDimension"), 0)?;
    ensure!(dimension > 0, Model, "the model has no scores");
    let saved = Saved {
        floats: model.each((5, "FloatFeatures"), float_feature)?,
        categoricals: model.each((4, "CatFeatures"), plain_input)?,
        others,
        one_hots: one_hots.into_iter().flatten().collect(),
        ctrs,
        tables,
        trees: Trees::read(model, dimension)?.separate(allowance)?,
        dimension,
        scale: model.scalar((14, "Scale"), 1.0)?,
        bias,
        category_names: Vec::new(),
    };
    Ok((saved, Value::Object(info)))
}

fn cut_short() -> Error {
    error!(Model, "the file is cut short")
}

fn take_count(rest: &mut &[u8]) -> Result<usize, Error> {
    let (count, after) = rest.split_first_chunk().ok_or_else(cut_short)?;
    *rest = after;
    Ok(u32::from_le_bytes(*count) as usize)
}

fn take_part<'a>(rest: &mut &'a [u8]) -> Result<&'a [u8], Error> {
    let length = take_count(rest)?;
    rest.split_off(..length).ok_or_else(cut_short)
}

fn text(record: Record<'_>, field: Field) -> Result<Cow<'_, str>, Error> {
    record.bytes(field).map(String::from_utf8_lossy)
}

fn index(record: Record<'_>, field: Field, default: i32) -> Result<usize, Error> {
    let index = record.scalar(field, default)?;
    index.try_into().map_err(|_| error!(Model, "{} is {index}", field.1))
}

fn input(feature: Record<'_>, [own, column, name]: [usize; 3]) -> Result<Input, Error> {
    Ok(Input {
        index: index(feature, (own, "Index"), -1)?,
        column: index(feature, (column, "FlatIndex"), -1)?,
        name: text(feature, (name, "FeatureId"))?.into_owned(),
    })
}

fn plain_input(feature: Record<'_>) -> Result<Input, Error> {
    input(feature, [0, 1, 2])
}

fn float_feature(feature: Record<'_>) -> Result<FloatFeature, Error> {
    const AS_TRUE: i8 = 2;
    Ok(FloatFeature {
        input: input(feature, [1, 2, 4])?,
        borders: feature.list((3, "Borders"))?,
        nan_is_highest: feature.scalar((0, "HasNans"), false)?
            && feature.scalar((5, "NanValueTreatment"), 0)? == AS_TRUE,
    })
}

fn table_id(base: Record<'_>) -> Result<TableId, Error> {
    let combination = base.record((0, "FeatureCombination"))?;
    let categories = combination.list::<u32>((0, "CatFeatures"))?;
    let mut parts = Vec::from_iter(categories.into_iter().map(|at| Part::Category(at as usize)));
    // Both kinds of test are a struct of a feature and then 32 bits.
    let tests =
        [((1, "FloatSplits"), Part::Above as fn(_, _) -> _), ((2, "OneHotSplits"), Part::Is)];
    for (field, part) in tests {
        let tests = combination.list::<u64>(field)?.into_iter();
        parts.extend(tests.map(|test| part(test as u32 as usize, (test >> 32) as u32)));
    }
    let number = base.scalar((1, "CtrType"), 0_u8)?;
    let Some(&(statistic, _)) = Statistic::ALL.get(usize::from(number)) else {
        return Err(error!(Unsupported, "the CTR type {number} is not supported"));
    };
    Ok(TableId { parts, statistic, classifier: base.scalar((2, "TargetBorderClassifierIdx"), 0)? })
}

fn ctr(feature: Record<'_>) -> Result<Ctr, Error> {
    let ctr = feature.record((0, "Ctr"))?;
    Ok(Ctr {
        table: table_id(ctr.record((0, "Base"))?)?,
        class: index(ctr, (1, "TargetBorderIdx"), 0)?,
        prior: [ctr.scalar((2, "PriorNum"), 0.0)?, ctr.scalar((3, "PriorDenom"), 1.0)?],
        shift: ctr.scalar((4, "Shift"), 0.0)?,
        scale: ctr.scalar((5, "Scale"), 1.0)?,
        borders: feature.list((1, "Borders"))?,
    })
}

/// A slot is a hash and the position of its numbers, which are 32 bits each.
fn table(saved: Record<'_>, allowance: &Allowance) -> Result<(TableId, Table), Error> {
    let id = table_id(saved.record((0, "ModelCtrBase"))?)?;
    let (width, has_sum) = match id.statistic {
        Statistic::Borders | Statistic::Buckets => {
            (index(saved, (4, "TargetClassesCount"), 0)?.max(1), false)
        }
        Statistic::Mean | Statistic::BinnedMean => (2, true),
        Statistic::Counter | Statistic::Frequency => (1, false),
    };
    let entries = saved.bytes((2, "CTRBlob"))?.as_chunks::<4>().0.chunks_exact(width);
    let (mut keys, mut numbers) = (Vec::new(), Vec::new());
    for &[key @ .., a, b, c, d] in saved.bytes((1, "IndexHashRaw"))?.as_chunks::<12>().0 {
        let (key, position) = (u64::from_le_bytes(key), u32::from_le_bytes([a, b, c, d]));
        if key == EMPTY_SLOT {
            continue;
        }
        let entry = entries.clone().nth(position as usize);
        let entry = entry.ok_or_else(|| error!(Model, "has no entry {position}"))?;
        allowance.spend(width)?;
        keys.push(key);
        numbers.extend(entry.iter().enumerate().map(|(at, &bytes)| match has_sum && at == 0 {
            true => f64::from(f32::from_le_bytes(bytes)),
            false => f64::from(i32::from_le_bytes(bytes)),
        }));
    }
    let denominator = saved.scalar((3, "CounterDenominator"), 0_i32)?.into();
    Ok((id, Table { keys, numbers, width, denominator }))
}

/// The arrays that all the trees share.
struct Trees {
    dimension: usize,
    splits: Vec<u32>,
    /// How many of the splits each tree has.
    sizes: Vec<u32>,
    starts: Vec<u32>,
    values: Vec<f64>,
    weights: Vec<f64>,
    /// Unless the trees are symmetric, each split is a node, and has here two 16-bit distances
    /// to its children. A distance of zero leads to the node's own leaf.
    steps: Vec<u32>,
    /// Where the values of each node's own leaf start.
    own_leaves: Vec<u32>,
}

impl Trees {
    fn read(model: Record<'_>, dimension: usize) -> Result<Self, Error> {
        let trees = Self {
            dimension,
            splits: model.list((1, "TreeSplits"))?,
            sizes: model.list((2, "TreeSizes"))?,
            starts: model.list((3, "TreeStartOffsets"))?,
            values: model.list((8, "LeafValues"))?,
            weights: model.list((9, "LeafWeights"))?,
            steps: model.list((10, "NonSymmetricStepNodes"))?,
            own_leaves: model.list((11, "NonSymmetricNodeIdToLeafId"))?,
        };
        let Self { splits, steps, own_leaves, .. } = &trees;
        let has_steps = steps.len() == splits.len() && own_leaves.len() == splits.len();
        let are_parallel =
            trees.sizes.len() == trees.starts.len() && (steps.is_empty() || has_steps);
        ensure!(are_parallel, Model, "the trees' arrays differ in length");
        Ok(trees)
    }

    fn separate(&self, allowance: &Allowance) -> Result<Vec<SavedTree>, Error> {
        let mut first_leaf = 0_usize;
        each("tree", self.starts.iter().zip(&self.sizes), |(&start, &size)| {
            let (start, size) = (start as usize, size as usize);
            let splits = self.splits.get(start..).and_then(|splits| splits.get(..size));
            let splits = splits.ok_or_else(|| error!(Model, "its splits are past the last"))?;
            let (shape, leaves) = if self.steps.is_empty() {
                let count = 1_usize.checked_shl(size as u32).unwrap_or(usize::MAX);
                let leaves = first_leaf..first_leaf.saturating_add(count);
                ensure!(leaves.end <= self.values.len(), Model, "its leaves are past the last");
                first_leaf = leaves.end;
                (Shape::Symmetric(splits.iter().map(|&at| at as usize).collect()), leaves.collect())
            } else {
                allowance.spend(size.saturating_mul(16))?;
                self.link(start, splits)?
            };
            allowance.spend(leaves.len().saturating_mul(self.dimension))?;
            let mut tree = SavedTree { shape, values: Vec::new(), weights: Vec::new() };
            for leaf in leaves {
                let value = self.values.chunks_exact(self.dimension).nth(leaf);
                tree.values.extend(value.ok_or_else(|| error!(Model, "there is no leaf {leaf}"))?);
                tree.weights.push(self.weights.get(leaf).copied().unwrap_or(0.0));
            }
            Ok(tree)
        })
    }

    /// A tree's nodes, and the number that each of its leaves has among all the trees' leaves.
    fn link(&self, start: usize, splits: &[u32]) -> Result<(Shape, Vec<usize>), Error> {
        let (mut nodes, mut further, mut leaves) = (Vec::new(), Vec::new(), Vec::new());
        for (at, &split) in splits.iter().enumerate() {
            let steps = self.steps[start + at];
            let mut own_leaf = || {
                leaves.push(self.own_leaves[start + at] as usize / self.dimension);
                SavedNode::Leaf(leaves.len() - 1)
            };
            if steps == 0 {
                nodes.push(own_leaf());
                continue;
            }
            let distances = [steps & 0xffff, steps >> 16].map(|distance| distance as usize);
            let stays_inside = distances.iter().all(|distance| at + distance < splits.len());
            ensure!(stays_inside, Model, "node {at}: its child is past the tree's end");
            let children = distances.map(|distance| {
                if distance > 0 {
                    return at + distance;
                }
                further.push(own_leaf());
                splits.len() + further.len() - 1
            });
            nodes.push(SavedNode::Split(split as usize, children));
        }
        nodes.extend(further);
        Ok((Shape::Linked(nodes), leaves))
    }
}
