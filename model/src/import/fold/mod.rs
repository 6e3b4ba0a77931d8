//! Folding preprocessing into trees, so that they take the raw columns.
//!
//! An importer says how each feature of the last step comes from one raw [`Column`]. Each split is
//! then rewritten to ask the same question of the raw column: an imputer becomes the route of
//! missing values, a monotone step a threshold, and an encoder a set. No tree changes its shape,
//! but for a new root where one column depends on another.

mod budget;
mod categories;
mod column;
mod crosses;
#[cfg(feature = "onnx")]
mod guards;
mod inputs;
mod join;
mod numbers;
mod raw;
mod tested;
mod value;

use crate::{Derived, Error, ModelParts, Node, Precision, Tree, TreeBuilder, ensure};
pub(super) use budget::Budget;
pub(super) use column::{Column, Step, apply};
use crosses::Crosses;
pub(super) use inputs::Inputs;
use raw::Raw;
use tested::{Rewrites, Rewritten, Tested};
pub(super) use value::Value;

/// A last step, and where its features come from. Their names do not matter, and may repeat.
#[derive(Clone)]
pub(super) struct Unfolded {
    pub(super) columns: Vec<Column>,
    pub(super) parts: ModelParts,
}

impl Unfolded {
    /// A model of the inputs. Named inputs that no column reads are left out.
    pub(super) fn fold(self, inputs: Inputs) -> Result<ModelParts, Error> {
        let Self { columns, mut parts } = self;
        let (positional, width) = (inputs.positional, columns.len());
        let (mut raws, places) = raw_columns(inputs, columns, &parts)?;
        let crosses = Crosses::new(&parts, |feature| raws[places[feature].0].is_untouched());

        let nodes = parts.trees.iter().flat_map(Tree::nodes);
        let splits = crosses.splits.iter().chain(nodes.filter_map(|node| node.split.as_ref()));
        let crossed: usize = parts.derived.iter().map(Derived::width).sum();
        let mut rewrites = Rewrites::new(splits.clone().count(), raws.len() + crossed);
        for (at, split) in splits.enumerate() {
            match places.get(split.feature) {
                Some(&(raw, reader)) => raws[raw].add_split(reader, at, split),
                None => rewrites.keep(at, raws.len() + split.feature - width, split),
            }
        }
        let precision =
            if raws.iter().any(Raw::needs_f64) { Precision::F64 } else { Precision::F32 };
        let fold = |(at, raw): (usize, Raw<'_>)| raw.fold(at, precision, &mut rewrites);
        let features: Vec<_> = raws.into_iter().enumerate().map(fold).collect::<Result<_, _>>()?;

        let mut rewritten = rewrites.splits.into_iter().flatten();
        let factors = Vec::from_iter(rewritten.by_ref().take(crosses.splits.len()));
        parts.derived = crosses.rewrite(&factors, &features, |feature| places[feature].0)?;
        parts.derived.extend(rewrites.derived);
        for tree in &mut parts.trees {
            *tree = rebuild(tree, &mut rewritten)?;
        }
        Ok(ModelParts { features, positional, input_precision: precision, ..parts })
    }
}

/// For one of the last step's features: its raw column, and its position among that one's readers.
type Place = (usize, usize);

/// The raw columns that the model will have, and each feature's place.
fn raw_columns(
    inputs: Inputs,
    columns: Vec<Column>,
    parts: &ModelParts,
) -> Result<(Vec<Raw<'_>>, Vec<Place>), Error> {
    let (mut readers, mut places) =
        (Vec::from_iter(inputs.sources.iter().map(|_| Vec::new())), Vec::new());
    for (column, feature) in columns.into_iter().zip(&parts.features) {
        places.push((column.source, readers[column.source].len()));
        readers[column.source].push(Tested { column, feature, splits: Vec::new() });
    }
    let (mut raws, mut positions) = (Vec::new(), Vec::new());
    for (source, readers) in inputs.sources.into_iter().zip(readers) {
        positions.push(raws.len());
        if inputs.positional || !readers.is_empty() {
            raws.push(Raw::new(source, readers, parts.input_precision, inputs.positional));
        }
    }
    ensure!(!raws.is_empty(), Model, "the trees read no column");
    places.iter_mut().for_each(|(raw, _)| *raw = positions[*raw]);
    Ok((raws, places))
}

/// The tree with the next of the rewritten splits, which are in preorder.
fn rebuild(tree: &Tree, rewritten: &mut impl Iterator<Item = Rewritten>) -> Result<Tree, Error> {
    let own = tree.nodes().iter().map(|node| node.split.as_ref().and_then(|_| rewritten.next()));
    let mut splits = Vec::from_iter(own);
    let mut builder = TreeBuilder::new(tree.scores());
    builder.reserve(splits.len());
    let mut pending = vec![0];
    while let Some(at) = pending.pop() {
        let rewritten = splits[at].take();
        if let (Some(Rewritten { swaps, .. }), Some([left, right])) =
            (&rewritten, tree.children(at))
        {
            pending.extend(if *swaps { [left, right] } else { [right, left] });
        }
        let node = Node { split: rewritten.map(|own| own.split), ..tree.nodes()[at] };
        builder.push_entries(node, tree.entries(at));
    }
    builder.finish()
}
