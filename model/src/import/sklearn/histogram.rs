//! The trees and categories of `HistGradientBoosting`.

use crate::document::{Value, each, numbers};
use crate::import::draft::{Draft, SourceNode, feature_index, set_bits};
use crate::{Error, Feature, Kind, Node, Precision, Side, Split, Tree, ensure, error};

/// A category set has a bit for each of this many categories.
const SET_BITS: usize = 256;
const SET_WORDS: usize = SET_BITS / 32;

/// A column as the trees see it.
pub(super) struct Column {
    feature: usize,
    /// For each of our category codes, the estimator's own, or `None` if it saw no such category.
    codes: Vec<Option<u32>>,
}

/// Names the categories, and returns the columns in the trees' order: categorical ones first.
pub(super) fn columns(
    document: &Value<'_>,
    features: &mut [Feature],
    notes: &mut Vec<String>,
) -> Result<Vec<Column>, Error> {
    let is_categorical: Vec<bool> = document.column_or_zeros("is_categorical", features.len())?;
    let (categorical, numeric): (Vec<_>, Vec<_>) =
        (0..features.len()).partition(|&at| is_categorical[at]);
    let lists =
        document.read_or_default("categories", |all| each("list", all.list()?, Value::texts))?;
    let lists = numbers::sized("categories", lists, categorical.len())?;

    let mut columns = Vec::new();
    for (feature, names) in categorical.into_iter().zip(lists) {
        let codes = name_categories(&mut features[feature], names, notes)?;
        columns.push(Column { feature, codes });
    }
    columns.extend(numeric.into_iter().map(|feature| Column { feature, codes: Vec::new() }));
    Ok(columns)
}

/// The estimator takes a category's value, even in an array. Small whole numbers therefore stay
/// their own codes, so that an array means here what it meant there.
fn name_categories(
    feature: &mut Feature,
    names: Vec<String>,
    notes: &mut Vec<String>,
) -> Result<Vec<Option<u32>>, Error> {
    ensure!(
        names.len() <= SET_BITS,
        Limit,
        "{:?} has more than {SET_BITS} categories",
        feature.name
    );
    feature.kind = Kind::Categorical;
    let values: Option<Vec<f64>> = names.iter().map(|name| name.parse().ok()).collect();
    let is_code = |x: &f64| x.fract() == 0.0 && (0.0..SET_BITS as f64).contains(x);
    match values {
        Some(values) if values.iter().all(is_code) && values.is_sorted_by(|a, b| a < b) => {
            let count = values.last().map_or(0, |&last| last as usize + 1);
            let mut codes = vec![None; count];
            feature.categories = (0..count).map(|code| code.to_string()).collect();
            for ((value, name), own) in values.into_iter().zip(names).zip(0..) {
                codes[value as usize] = Some(own);
                feature.categories[value as usize] = name;
            }
            Ok(codes)
        }
        _ => {
            if values.is_some() {
                notes.push(format!(
                    "the categories of {:?} are numbers; in an array, give each as its position \
                     among them, not as its value",
                    feature.name
                ));
            }
            feature.categories = names;
            Ok((0..feature.categories.len() as u32).map(Some).collect())
        }
    }
}

impl Column {
    /// The split that sends the estimator's `members` left, and unseen categories with the missing.
    fn split(&self, members: &[u32], missing: Side) -> Split {
        let goes_left = |own: Option<u32>| {
            own.map_or(missing == Side::Left, |own| members.binary_search(&own).is_ok())
        };
        let codes = (0..).zip(&self.codes).filter(|(_, own)| goes_left(**own));
        Split::one_of(self.feature, codes.map(|(code, _)| code).collect::<Vec<_>>(), missing)
    }
}

pub(super) fn read_tree(
    arrays: &Value<'_>,
    score: usize,
    columns: &[Column],
) -> Result<Tree, Error> {
    let is_leaf: Vec<bool> = arrays.read("is_leaf", Value::numbers)?;
    let count = is_leaf.len();
    let left: Vec<i64> = arrays.column("left", count)?;
    let right: Vec<i64> = arrays.column("right", count)?;
    let column: Vec<i64> = arrays.column("feature_idx", count)?;
    let threshold: Vec<f64> = arrays.column("num_threshold", count)?;
    let missing_left: Vec<bool> = arrays.column("missing_go_to_left", count)?;
    let is_categorical: Vec<bool> = arrays.column("is_categorical", count)?;
    let set: Vec<usize> = arrays.column("bitset_idx", count)?;
    let rows: Vec<u64> = arrays.column("count", count)?;
    let gain: Vec<f64> = arrays.column("gain", count)?;
    let values: Vec<f64> = arrays.column("value", count)?;
    let words: Vec<u32> = arrays.read("raw_left_cat_bitsets", Value::numbers)?;

    let split = |id: usize| {
        let column = &columns[feature_index(column[id], columns.len())?];
        let missing = Side::left_if(missing_left[id]);
        if !is_categorical[id] {
            return Ok(Split::at_most(column.feature, threshold[id], missing));
        }
        let words = words.chunks_exact(SET_WORDS).nth(set[id]);
        let words = words.ok_or_else(|| error!(Model, "there is no set {}", set[id]))?;
        Ok::<_, Error>(column.split(&set_bits(words), missing))
    };
    let draft = Draft::walk(score..score + 1, count, |id, value| {
        value[0] = values[id];
        let split = if is_leaf[id] { None } else { Some(split(id)?) };
        let node = Node { split, rows: rows[id], weight: rows[id] as f64, impurity: 0.0 };
        Ok(SourceNode { node, children: [left[id], right[id]], gain: gain[id] })
    })?;
    draft.with_mean_values(Precision::F64).with_impurity_from_gains().finish()
}
