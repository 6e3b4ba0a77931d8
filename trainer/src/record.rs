//! The options as a model records them, and a digest of the data.

use std::collections::BTreeMap;
use std::str::FromStr;

use rayon::prelude::*;
use treeforge_model::{Json, Training};

use crate::support::random::Random;
use crate::{ClassWeight, Column, Criterion, Dataset, Trainer, boost};

pub(crate) const SOURCE: &str = "treeforge";

impl Trainer {
    /// The options that a model was trained with, or `None` if Treeforge did not train it or a
    /// budget chose them. They lack any validation set or tree range.
    pub fn recorded(training: &Training) -> Option<Self> {
        let get = |name: &str| training.parameters.get(name);
        fn parse<T: FromStr>(value: Option<&Json>) -> Option<T> {
            value?.plain().parse().ok()
        }
        let pair =
            |pair: &Json| Some((pair.items().first()?.plain(), pair.items().get(1)?.as_f64()?));
        let listed = get("class_weight").filter(|weight| weight.as_str().is_none());
        let listed = listed.and_then(|pairs| pairs.items().iter().map(pair).collect());
        let constraints = get("monotonic").into_iter().flat_map(Json::fields);
        (training.source == SOURCE && get("max_bytes").is_none()).then(|| Self {
            criterion: parse(get("criterion")),
            max_depth: parse(get("max_depth")),
            min_samples_split: parse(get("min_samples_split")),
            min_samples_leaf: parse(get("min_samples_leaf")),
            max_features: parse(get("max_features")),
            max_inputs: parse(get("max_inputs")),
            max_leaf_nodes: parse(get("max_leaf_nodes")),
            min_impurity_decrease: parse(get("min_impurity_decrease")),
            class_weight: listed.map(ClassWeight::Listed).or_else(|| parse(get("class_weight"))),
            monotonic: constraints
                .filter_map(|(name, way)| Some((name.clone(), parse(Some(way))?)))
                .collect(),
            pruning: parse(get("prune")),
            folds: parse(get("folds")),
            time_ordered: parse(get("time_ordered")).unwrap_or_default(),
            shrinkage: parse(get("shrinkage")),
            trees: parse(get("trees")),
            extra_trees: parse(get("extra_trees")).unwrap_or_default(),
            bootstrap: parse(get("bootstrap")),
            boosting: boost::Options::recorded(get),
            precision: parse(get("precision")),
            threshold: parse(get("threshold")),
            seed: parse(get("seed")).unwrap_or_default(),
            ..Self::default()
        })
    }

    /// The criterion, pruning rule and seed, and every other option that was set.
    pub(crate) fn parameters(&self, criterion: Criterion) -> BTreeMap<String, Json> {
        fn text(option: Option<impl ToString>) -> Json {
            option.map(|option| option.to_string()).into()
        }
        let class_weight = self.class_weight.as_ref().map(|weight| match weight {
            ClassWeight::Balanced => Json::from("balanced"),
            ClassWeight::Listed(pairs) => pairs
                .iter()
                .map(|(class, weight)| Json::List(vec![class.into(), (*weight).into()]))
                .collect(),
        });
        let constraints = self.monotonic.iter().map(|(name, way)| (name, way.to_string().into()));
        let parameters = [
            ("criterion", text(Some(criterion))),
            ("max_depth", Json::from(self.max_depth)),
            ("min_samples_split", text(self.min_samples_split)),
            ("min_samples_leaf", text(self.min_samples_leaf)),
            ("max_features", text(self.max_features)),
            ("max_inputs", Json::from(self.max_inputs)),
            ("max_leaf_nodes", Json::from(self.max_leaf_nodes)),
            ("min_impurity_decrease", Json::from(self.min_impurity_decrease)),
            ("class_weight", Json::from(class_weight)),
            (
                "monotonic",
                Json::from((!self.monotonic.is_empty()).then(|| Json::object(constraints))),
            ),
            ("prune", text(Some(self.pruning_rule()))),
            ("folds", Json::from(self.folds)),
            ("time_ordered", Json::from(self.time_ordered.then_some(true))),
            ("shrinkage", Json::from(self.shrinkage)),
            ("trees", Json::from(self.trees)),
            ("extra_trees", Json::from(self.extra_trees.then_some(true))),
            ("bootstrap", Json::from(self.bootstrap)),
            ("precision", text(self.precision)),
            ("threshold", Json::from(self.threshold)),
            ("seed", Json::from(self.seed)),
        ];
        let set = parameters
            .into_iter()
            .chain(self.boosting.parameters())
            .filter(|(_, value)| *value != Json::Null);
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

/// A point of a curve, cut to the digits that matter. It is always finite.
pub(crate) fn short(x: f64) -> f64 {
    format!("{:.5e}", x.min(1e300)).parse().unwrap_or(x)
}
