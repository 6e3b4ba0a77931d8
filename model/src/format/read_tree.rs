//! Reading a tree from its parallel arrays.

use super::LEAF;
use crate::document::{Value, each};
use crate::limits::MAX_SCORES;
use crate::values::Values;
use crate::{Error, Node, Side, Split, Test, Tree, TreeBuilder, ensure, error};

const KEYS: [&str; 12] = [
    "scores",
    "feature",
    "threshold",
    "missing_left",
    "sets",
    "zero_is_missing",
    "value",
    "value_count",
    "value_position",
    "rows",
    "weight",
    "impurity",
];

pub(super) fn read(arrays: &Value<'_>) -> Result<Tree, Error> {
    arrays.check_keys(&KEYS)?;
    let scores: Vec<usize> = arrays.column("scores", 2)?;
    let (start, end) = (scores[0], scores[1]);
    ensure!(
        start < end && end <= MAX_SCORES,
        Model,
        "scores {start}..{end} is empty or out of range"
    );

    let mut builder = TreeBuilder::new(start..end);
    read_nodes(arrays, &mut builder)?;
    let mut tree = builder.finish()?;
    tree.values = read_values(arrays, tree.nodes().len(), end - start)?;
    Ok(tree)
}

fn read_nodes(arrays: &Value<'_>, builder: &mut TreeBuilder) -> Result<(), Error> {
    let features: &[i64] = &arrays.read("feature", Value::numbers)?;
    let count = features.len();
    let thresholds: &[f64] = &arrays.column("threshold", count)?;
    let missing_left: &[bool] = &arrays.column("missing_left", count)?;
    let rows: &[u64] = &arrays.column_or_zeros("rows", count)?;
    let weights: &[f64] = &arrays.column_or_zeros("weight", count)?;
    let impurities: &[f64] = &arrays.column_or_zeros("impurity", count)?;
    let has_weights = arrays.get("weight").is_some();
    let sets = arrays.read_or_default("sets", |sets| each("entry", sets.list()?, read_set))?;
    let mut sets = sets.into_iter().peekable();
    let zero_is_missing: Vec<usize> = arrays.read_or_default("zero_is_missing", Value::numbers)?;
    let mut zero_is_missing = &zero_is_missing[..];

    builder.reserve(count);
    for at in 0..count {
        let feature = features[at];
        let weight = if has_weights { weights[at] } else { rows[at] as f64 };
        let mut node = Node { split: None, rows: rows[at], weight, impurity: impurities[at] };
        if feature != LEAF {
            let is_index = feature >= 0 && feature <= u32::MAX as i64;
            ensure!(is_index, Model, "node {at}: the feature {feature} is neither an index nor -1");
            let test = match (sets.next_if(|(node, _)| *node == at), zero_is_missing) {
                (Some((_, codes)), _) => Test::OneOf(codes),
                (None, [node, rest @ ..]) if *node == at => {
                    zero_is_missing = rest;
                    Test::AtMostNonzero(thresholds[at])
                }
                _ => Test::AtMost(thresholds[at]),
            };
            let missing = Side::left_if(missing_left[at]);
            node.split = Some(Split { feature: feature as usize, test, missing });
        }
        builder.push_node(node);
    }
    if let Some(node) = sets.next().map(|(node, _)| node).or(zero_is_missing.first().copied()) {
        let cause = "sets and zero_is_missing must list distinct splits in ascending order";
        return Err(error!(Model, "node {node}: {cause}"));
    }
    Ok(())
}

fn read_set(pair: &Value<'_>) -> Result<(usize, Box<[u32]>), Error> {
    match pair.list() {
        Ok([node, codes]) => Ok((node.number()?, codes.numbers()?.into())),
        _ => Err(error!(Model, "expected a node and a list of codes")),
    }
}

fn read_values(arrays: &Value<'_>, nodes: usize, width: usize) -> Result<Values, Error> {
    let mut values = Values::new(width);
    let sparse = values.is_sparse();
    let counts: Vec<u32> = arrays.column("value_count", if sparse { nodes } else { 0 })?;
    let mut end = 0_usize;
    for count in counts {
        end = end.saturating_add(count as usize);
        values.starts.push(end);
    }
    values.positions = arrays.column("value_position", end)?;
    values.entries = arrays.column("value", if sparse { end } else { nodes * width })?;
    Ok(values)
}
