//! The file that `save_model(format="json")` writes.

use std::collections::{BTreeMap, HashMap};

use super::saved::{
    Allowance, Ctr, EMPTY_SLOT, FloatFeature, Input, Part, Saved, SavedNode, SavedTree, Shape,
    Statistic, Table, TableId, tests_text,
};
use crate::document::{Value, each};
use crate::prose::excerpt;
use crate::{Error, ensure, error};

pub(super) fn read(document: &Value<'_>, allowance: &Allowance) -> Result<Saved, Error> {
    let features = document.field("features_info")?;
    let list = |key| features.read_or_default(key, Value::list);
    if !list("estimated_features")?.is_empty() {
        return Err(tests_text());
    }
    let mut one_hots = Vec::new();
    let categoricals = each("categorical feature", list("categorical_features")?, |feature| {
        let input = input(feature)?;
        let hashes: Vec<i64> = feature.read_or_default("values", Value::numbers)?;
        one_hots.extend(hashes.into_iter().map(|hash| (input.index, hash as u32)));
        Ok(input)
    })?;
    let others = list("text_features")?.iter().chain(list("embedding_features")?);

    let saved_tables = document.get("ctr_data").map_or(&[][..], Value::fields);
    let saved_tables: HashMap<_, _> =
        saved_tables.iter().map(|(id, table)| (&**id, table)).collect();
    let mut tables = BTreeMap::new();
    let ctrs = each("CTR", list("ctrs")?, |saved| {
        let ctr = ctr(saved)?;
        if !tables.contains_key(&ctr.table)
            && let Some(saved) = saved_tables.get(saved.read("identifier", Value::text)?)
        {
            let table = table(saved, ctr.table.statistic, allowance);
            tables.insert(ctr.table.clone(), table.map_err(|e| e.at("its table"))?);
        }
        Ok(ctr)
    })?;

    let trees = match document.read_optional("oblivious_trees", Value::list)? {
        Some(trees) => each("tree", trees, symmetric_tree)?,
        None => each("tree", document.read("trees", Value::list)?, linked_tree)?,
    };
    let (scale, bias) =
        document.read_optional("scale_and_bias", scale_and_bias)?.unwrap_or((1.0, Vec::new()));
    Ok(Saved {
        floats: each("float feature", list("float_features")?, float_feature)?,
        categoricals,
        others: each("text or embedding feature", others, input)?,
        one_hots,
        ctrs,
        tables,
        dimension: trees.first().map_or(bias.len(), dimension),
        trees,
        scale,
        bias,
        category_names: each("category", list("cat_features_hash")?, |pair| {
            pair.read("value", Value::text).map(str::to_owned)
        })?,
    })
}

fn input(feature: &Value<'_>) -> Result<Input, Error> {
    Ok(Input {
        index: feature.read("feature_index", Value::number)?,
        column: feature.read("flat_feature_index", Value::number)?,
        name: feature.read_or_default("feature_id", Value::text)?.to_owned(),
    })
}

fn float_feature(feature: &Value<'_>) -> Result<FloatFeature, Error> {
    Ok(FloatFeature {
        input: input(feature)?,
        borders: feature.read_or_default("borders", Value::numbers)?,
        nan_is_highest: feature.read_or_default("has_nans", Value::number)?
            && feature.read_or_default("nan_value_treatment", Value::text)? == "AsTrue",
    })
}

fn ctr(ctr: &Value<'_>) -> Result<Ctr, Error> {
    let name = ctr.read("ctr_type", Value::text)?;
    let Some(&(statistic, _)) = Statistic::ALL.iter().find(|(_, known)| *known == name) else {
        return Err(error!(Unsupported, "the CTR type {} is not supported", excerpt(name)));
    };
    let parts = each("element", ctr.read("elements", Value::list)?, part)?;
    let number = |key| ctr.read(key, Value::number::<f32>);
    Ok(Ctr {
        table: TableId { parts, statistic, classifier: 0 },
        class: ctr.read("target_border_idx", Value::number)?,
        prior: [number("prior_numerator")?, number("prior_denomerator")?],
        shift: number("shift")?,
        scale: number("scale")?,
        borders: ctr.read_or_default("borders", Value::numbers)?,
    })
}

fn part(element: &Value<'_>) -> Result<Part, Error> {
    let index = |key| element.read(key, Value::number::<usize>);
    Ok(match element.read("combination_element", Value::text)? {
        "cat_feature_value" => Part::Category(index("cat_feature_index")?),
        "float_feature" => {
            let border: f32 = element.read("border", Value::number)?;
            Part::Above(index("float_feature_index")?, border.to_bits())
        }
        "cat_feature_exact_value" => {
            let hash: i64 = element.read("value", Value::number)?;
            Part::Is(index("cat_feature_index")?, hash as u32)
        }
        other => return Err(error!(Unsupported, "{} is not supported", excerpt(other))),
    })
}

/// The entries are one flat list, in which each hash is followed by its numbers.
fn table(saved: &Value<'_>, statistic: Statistic, allowance: &Allowance) -> Result<Table, Error> {
    let stride: usize = saved.read("hash_stride", Value::number)?;
    let items = saved.read_or_default("hash_map", Value::list)?;
    ensure!(
        stride > 1 && items.len().is_multiple_of(stride),
        Model,
        "hash_map's {} entries do not fit a stride of {stride}",
        items.len()
    );
    allowance.spend(items.len())?;
    let (mut keys, mut numbers) = (Vec::new(), Vec::new());
    for entry in items.chunks(stride) {
        let key = entry[0].number()?;
        if key == EMPTY_SLOT {
            continue;
        }
        keys.push(key);
        for (position, number) in entry[1..].iter().enumerate() {
            let is_sum =
                position == 0 && matches!(statistic, Statistic::Mean | Statistic::BinnedMean);
            numbers.push(if is_sum { number.number::<f32>()?.into() } else { number.number()? });
        }
    }
    let denominator = saved.read_or_default("counter_denominator", Value::number)?;
    Ok(Table { keys, numbers, width: stride - 1, denominator })
}

fn split_number(split: &Value<'_>) -> Result<usize, Error> {
    split.read("split_index", Value::number)
}

fn symmetric_tree(tree: &Value<'_>) -> Result<SavedTree, Error> {
    let splits = each("split", tree.read_or_default("splits", Value::list)?, split_number)?;
    Ok(SavedTree {
        shape: Shape::Symmetric(splits),
        values: tree.read("leaf_values", Value::numbers)?,
        weights: tree.read_or_default("leaf_weights", Value::numbers)?,
    })
}

fn linked_tree(root: &Value<'_>) -> Result<SavedTree, Error> {
    let (mut nodes, mut values, mut weights) = (Vec::new(), Vec::new(), Vec::new());
    let (mut queue, mut width) = (vec![root], None);
    while let Some(&node) = queue.get(nodes.len()) {
        if let Some(split) = node.read_optional("split", split_number)? {
            nodes.push(SavedNode::Split(split, [queue.len(), queue.len() + 1]));
            queue.extend([node.field("left")?, node.field("right")?]);
        } else {
            let value = node.read("value", one_or_more)?;
            let is_alike = *width.get_or_insert(value.len()) == value.len();
            ensure!(is_alike, Model, "its leaves differ in their number of values");
            nodes.push(SavedNode::Leaf(weights.len()));
            values.extend(value);
            weights.push(node.read_or_default("weight", Value::number)?);
        }
    }
    Ok(SavedTree { shape: Shape::Linked(nodes), values, weights })
}

/// The format does not state how many values a leaf has.
fn dimension(tree: &SavedTree) -> usize {
    match &tree.shape {
        Shape::Symmetric(splits) => tree.values.len() >> splits.len().min(usize::BITS as usize - 1),
        Shape::Linked(_) => tree.values.len() / tree.weights.len(),
    }
}

fn one_or_more(value: &Value<'_>) -> Result<Vec<f64>, Error> {
    if let Value::Word(_) = value { Ok(vec![value.number()?]) } else { value.numbers() }
}

/// Older releases have one bias, which is not in a list of its own.
fn scale_and_bias(pair: &Value<'_>) -> Result<(f64, Vec<f64>), Error> {
    if let Ok([scale, bias]) = pair.list() {
        return Ok((scale.number()?, one_or_more(bias)?));
    }
    match pair.numbers()?[..] {
        [scale, bias] => Ok((scale, vec![bias])),
        _ => Err(error!(Model, "expected a scale and a bias")),
    }
}
