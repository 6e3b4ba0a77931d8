//! The options, resolved against a data set: defaults filled in, and mismatches refused.

use std::borrow::Cow;
use std::collections::HashSet;

use rayon::prelude::*;
use treeforge_model::{Feature, Precision, ensure};

use crate::grow::{Grower, Rules, Seedling};
use crate::index::{Index, Usage};
use crate::random::Random;
use crate::{
    ClassWeight, Column, Criterion, Dataset, Error, Folds, MaxFeatures, Monotonic, Pruning, Trainer,
};

/// Under cross-validation, nodes with less than this share of the rows are not split by default.
/// That bounds the memory of trees that are about to be pruned.
const SMALLEST_SPLIT_SHARE: usize = 1 << 16;
/// Under cross-validation, a regression leaf holds this many rows by default. Shrinkage goes by the
/// parent's rows, so it barely tempers an outlier that is split off a large node.
const SMALLEST_AVERAGED_LEAF: usize = 4;
/// A smaller table may need every row to have a leaf of its own.
const ROWS_FOR_LARGER_LEAVES: usize = 200;
/// From this many rows up, five folds estimate as well as ten do.
const ROWS_FOR_FEWER_FOLDS: usize = 2_000;

/// Everything that is settled before the first tree grows.
pub(crate) struct Plan<'a> {
    pub(crate) options: &'a Trainer,
    pub(crate) data: &'a Dataset,
    /// Row weights times class weights.
    pub(crate) weights: Option<Cow<'a, [f64]>>,
    pub(crate) total_weight: f64,
    pub(crate) features: Vec<Feature>,
    pub(crate) grower: Grower<'a>,
}

impl<'a> Plan<'a> {
    pub(crate) fn new(options: &'a Trainer, data: &'a Dataset) -> Result<Self, Error> {
        options.check()?;
        let pruning = options.pruning_rule();
        let lacks_rows = pruning == Pruning::ReducedError && options.validation.is_none();
        ensure!(!lacks_rows, Options, "reduced-error pruning needs a validation set");

        let weights = match &options.class_weight {
            Some(class_weight) => Some(Cow::Owned(class_weighted(data, class_weight)?)),
            None => data.weights().map(Cow::Borrowed),
        };
        let rules = options.rules(data)?;
        let usage = Usage {
            precision: options.precision.unwrap_or(Precision::F64),
            has_many_trees: options.is_forest() || pruning.cross_validates(),
            features_per_split: rules.features_per_split,
            random_thresholds: rules.random_thresholds,
            guards_categories: options.is_forest()
                || !matches!(pruning, Pruning::None | Pruning::Alpha(_)),
        };
        let total_weight =
            weights.as_ref().map_or(data.n_rows() as f64, |weights| weights.iter().sum());
        let features: Vec<_> = data.features().par_iter().map(Column::to_feature).collect();
        let grower = Grower::new(data, Index::new(data, &features, usage), rules);
        Ok(Self { options, data, weights, total_weight, features, grower })
    }

    #[inline]
    pub(crate) fn weight(&self, row: usize) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights[row])
    }

    /// The start of a tree on those of `rows` that have weight. `stream` picks its randomness.
    pub(crate) fn seedling(
        &self,
        rows: impl Iterator<Item = usize>,
        stream: usize,
        in_parallel: bool,
    ) -> Seedling {
        Seedling {
            rows: rows.filter(|&row| self.weight(row) > 0.0).map(|row| row as u32).collect(),
            weights: self.weights.as_deref().map(<[f64]>::to_vec),
            random: Random::new(self.options.seed).branch(stream as u64),
            in_parallel,
        }
    }

    /// Whether `trees` trees should each have all the threads in turn, instead of one thread each.
    pub(crate) fn grows_in_turn(&self, trees: usize) -> bool {
        self.grower.index.is_large || trees < rayon::current_num_threads()
    }
}

impl Trainer {
    /// The folds with which these options cross-validate on `data`.
    pub fn folds_of(&self, data: &Dataset) -> Folds {
        let count = self.folds.unwrap_or(if data.n_rows() < ROWS_FOR_FEWER_FOLDS { 10 } else { 5 });
        if self.time_ordered {
            Folds::time_ordered(data, count)
        } else {
            Folds::new(data, count, self.seed)
        }
    }

    pub(crate) fn criterion_for(&self, data: &Dataset) -> Criterion {
        let has_many_classes = data.n_scores() > 2 * data.targets().len();
        self.criterion.unwrap_or(match data.is_classification() {
            false => Criterion::SquaredError,
            // Gini tends to peel one class off at a time, which leaves less to prune well.
            true if has_many_classes && self.pruning_rule().cross_validates() => Criterion::Entropy,
            true => Criterion::Gini,
        })
    }

    fn rules(&self, data: &Dataset) -> Result<Rules, Error> {
        let (rows, features) = (data.n_rows(), data.features().len());
        let criterion = self.criterion_for(data);
        data.targets().iter().try_for_each(|target| check_criterion(criterion, target))?;

        let votes = self.is_forest() && data.is_classification();
        let usual_features = if votes { MaxFeatures::Sqrt } else { MaxFeatures::All };
        let features_per_split = self.max_features.unwrap_or(usual_features).of(features)?;
        let cross_validates = self.pruning_rule().cross_validates();
        let usual_split = if cross_validates { rows / SMALLEST_SPLIT_SHARE } else { 2 };
        let averages =
            cross_validates && !data.is_classification() && rows >= ROWS_FOR_LARGER_LEAVES;
        let usual_leaf = if averages { SMALLEST_AVERAGED_LEAF } else { 1 };
        let min_split = self.min_samples_split.map_or(usual_split, |amount| amount.of_rows(rows));
        let min_leaf = self.min_samples_leaf.map_or(usual_leaf, |amount| amount.of_rows(rows));
        Ok(Rules {
            criterion,
            max_depth: self.max_depth.unwrap_or(usize::MAX),
            max_leaves: self.max_leaf_nodes,
            min_split: min_split.max(min_leaf.saturating_mul(2)),
            min_leaf,
            min_decrease: self.min_impurity_decrease.unwrap_or(0.0),
            features_per_split,
            draws_features: self.is_forest() || features_per_split < features,
            ranks_features: cross_validates,
            random_thresholds: self.extra_trees,
            monotonic: self.constraints(data)?,
        })
    }

    fn constraints(&self, data: &Dataset) -> Result<Vec<Option<Monotonic>>, Error> {
        if self.monotonic.is_empty() {
            return Ok(Vec::new());
        }
        let is_one_number = data.targets().len() == 1 && data.n_scores() <= 2;
        ensure!(
            is_one_number,
            Options,
            "monotonic constraints need one target, numeric or of two classes"
        );
        for name in self.monotonic.keys() {
            let column = data.features().iter().find(|column| column.name == *name);
            ensure!(
                column.is_some(),
                Options,
                "the monotonic constraint on {name:?} names no feature"
            );
            let is_numeric = column.and_then(Column::names).is_none();
            ensure!(is_numeric, Options, "{name:?} holds categories, so it cannot be monotonic");
        }
        Ok(data.features().iter().map(|column| self.monotonic.get(&column.name).copied()).collect())
    }
}

fn check_criterion(criterion: Criterion, target: &Column) -> Result<(), Error> {
    let (name, has_classes) = (&target.name, target.names().is_some());
    let holds = if has_classes { "classes" } else { "numbers" };
    ensure!(
        criterion.classifies() == has_classes,
        Options,
        "the target {name:?} holds {holds}, which the {criterion} criterion is not for"
    );
    if criterion == Criterion::Poisson {
        for row in 0..target.n_rows() {
            let (count, number) = (target.get(row), row + 1);
            ensure!(
                count >= 0.0,
                Options,
                "target {name:?}: row {number}: the poisson criterion needs 0 or more, not {count}"
            );
        }
    }
    Ok(())
}

/// Each row's weight times the factors of its classes.
fn class_weighted(data: &Dataset, class_weight: &ClassWeight) -> Result<Vec<f64>, Error> {
    ensure!(data.is_classification(), Options, "class weights need a target that holds classes");
    if let ClassWeight::Listed(listed) = class_weight {
        let classes: HashSet<_> =
            data.targets().iter().filter_map(Column::names).flatten().collect();
        for (class, _) in listed {
            ensure!(
                classes.contains(class),
                Options,
                "the class weight for {class:?} names no class"
            );
        }
    }
    let mut weights: Vec<f64> = (0..data.n_rows()).map(|row| data.weight(row)).collect();
    for target in data.targets() {
        let factors = class_factors(target, class_weight);
        (0..)
            .zip(&mut weights)
            .for_each(|(row, weight)| *weight *= factors[target.get(row) as usize]);
    }
    let total: f64 = weights.iter().sum();
    ensure!(
        total > 0.0 && total.is_finite(),
        Options,
        "with the class weights, the rows weigh {total} in all"
    );
    Ok(weights)
}

fn class_factors(target: &Column, class_weight: &ClassWeight) -> Vec<f64> {
    let classes = target.names().unwrap_or_default();
    match class_weight {
        ClassWeight::Balanced => {
            let mut rows = vec![0.0; classes.len()];
            (0..target.n_rows()).for_each(|row| rows[target.get(row) as usize] += 1.0);
            let present = rows.iter().filter(|&&rows| rows > 0.0).count() as f64;
            rows.iter().map(|rows| target.n_rows() as f64 / (present * rows)).collect()
        }
        ClassWeight::Listed(listed) => {
            let factor =
                |class| listed.iter().rfind(|(name, _)| name == class).map_or(1.0, |pair| pair.1);
            classes.iter().map(factor).collect()
        }
    }
}
