//! The options as a model records them, and a digest of the data.

use std::collections::BTreeMap;
use std::str::FromStr;

use rayon::prelude::*;
use serde_json::{Value, json};
use treeforge_model::Training;

use crate::support::random::Random;
use crate::{ClassWeight, Column, Criterion, Dataset, Trainer};

pub(crate) const SOURCE: &str = "treeforge";

impl Trainer {
    /// The options that a model was trained with, or `None` if Treeforge did not train it or a
    /// budget chose them. They lack any validation set or tree range.
    pub fn recorded(training: &Training) -> Option<Self> {
        let get = |name: &str| training.parameters.get(name);
        fn parse<T: FromStr>(value: Option<&Value>) -> Option<T> {
            value
                .map(|value| value.as_str().map_or_else(|| value.to_string(), str::to_owned))?
                .parse()
                .ok()
        }
        let listed =
            get("class_weight").and_then(|pairs| serde_json::from_value(pairs.clone()).ok());
        let constraints = get("monotonic").and_then(Value::as_object).into_iter().flatten();
        (training.source == SOURCE && get("max_bytes").is_none()).then(|| Self {
            criterion: parse(get("criterion")),
            max_depth: parse(get("max_depth")),
            min_samples_split: parse(get("min_samples_split")),
            min_samples_leaf: parse(get("min_samples_leaf")),
            max_features: parse(get("max_features")),
            max_leaf_nodes: parse(get("max_leaf_nodes")),
            min_impurity_decrease: parse(get("min_impurity_decrease")),
            class_weight: listed.map(ClassWeight::Listed).or_else(|| parse(get("class_weight"))),
            monotonic: constraints
                .filter_map(|(name, way)| Some((name.clone(), parse(Some(way))?)))
                .collect(),
            pruning: parse(get("prune")),
            validation: None,
            folds: parse(get("folds")),
            time_ordered: parse(get("time_ordered")).unwrap_or_default(),
            shrinkage: parse(get("shrinkage")),
            trees: parse(get("trees")),
            tree_range: None,
            extra_trees: parse(get("extra_trees")).unwrap_or_default(),
            bootstrap: parse(get("bootstrap")),
            precision: get("precision").and_then(|name| serde_json::from_value(name.clone()).ok()),
            seed: parse(get("seed")).unwrap_or_default(),
        })
    }

    /// The criterion, pruning rule and seed, and every other option that was set.
    pub(crate) fn parameters(&self, criterion: Criterion) -> BTreeMap<String, Value> {
        fn text(option: Option<impl ToString>) -> Value {
            option.map(|option| option.to_string()).into()
        }
        let class_weight = self.class_weight.as_ref().map(|weight| match weight {
            ClassWeight::Balanced => json!("balanced"),
            ClassWeight::Listed(pairs) => json!(pairs),
        });
        let constraints = self.monotonic.iter().map(|(name, way)| (name, way.to_string()));
        let parameters = [
            ("criterion", text(Some(criterion))),
            ("max_depth", json!(self.max_depth)),
            ("min_samples_split", text(self.min_samples_split)),
            ("min_samples_leaf", text(self.min_samples_leaf)),
            ("max_features", text(self.max_features)),
            ("max_leaf_nodes", json!(self.max_leaf_nodes)),
            ("min_impurity_decrease", json!(self.min_impurity_decrease)),
            ("class_weight", json!(class_weight)),
            (
                "monotonic",
                json!((!self.monotonic.is_empty()).then(|| Value::from_iter(constraints))),
            ),
            ("prune", text(Some(self.pruning_rule()))),
            ("folds", json!(self.folds)),
            ("time_ordered", json!(self.time_ordered.then_some(true))),
            ("shrinkage", json!(self.shrinkage)),
            ("trees", json!(self.trees)),
            ("extra_trees", json!(self.extra_trees.then_some(true))),
            ("bootstrap", json!(self.bootstrap)),
            ("precision", json!(self.precision)),
            ("seed", json!(self.seed)),
        ];
        let set = parameters.into_iter().filter(|(_, value)| !value.is_null());
        set.map(|(name, value)| (name.to_owned(), value)).collect()
    }
}

/// A 64-bit hash of every value and weight. It catches mix-ups, not forgery.
pub(crate) fn digest(data: &Dataset) -> String {
    fn hash(words: impl Iterator<Item = u64>) -> u64 {
        words.fold(0, |hash, word| Random::new(hash ^ word).next())
    }
    let hash_rows = |value: &dyn Fn(usize) -> f64| {
        hash((0..data.n_rows()).map(value).map(|x| if x.is_nan() { u64::MAX } else { x.to_bits() }))
    };
    let hash_column = |column: &Column| hash_rows(&|row| column.get(row));
    let mut hashes: Vec<u64> =
        data.features().par_iter().chain(data.targets()).map(hash_column).collect();
    hashes.push(hash_rows(&|row| data.weight(row)));
    format!("{:016x}", hash(hashes.into_iter()))
}
