//! What every kind of model starts from: the options, checked against a data set.

use std::borrow::Cow;

use rayon::prelude::*;
use treeforge_model::prose::{excerpt, listed};
use treeforge_model::text::{Names, Vocabulary};
use treeforge_model::{Feature, Target, ensure};

use crate::copies::Copies;
use crate::metrics::Metrics;
use crate::{
    ClassWeight, Column, Criterion, Dataset, Error, Folds, Method, Monotonic, Pruning, Trainer,
};

/// Everything that is settled before the first tree grows.
pub(crate) struct Problem<'a> {
    pub(crate) options: &'a Trainer,
    pub(crate) data: &'a Dataset,
    pub(crate) criterion: Criterion,
    /// Whether the method is the textbook's, in which copies count as rows like any other.
    pub(crate) is_plain: bool,
    /// The copies whose weight has gone to their originals.
    pub(crate) copies: Copies,
    /// Row weights times class weights.
    pub(crate) weights: Option<Cow<'a, [f64]>>,
    pub(crate) total_weight: f64,
    pub(crate) features: Vec<Feature>,
    /// Each feature's constraint; empty if there are none.
    pub(crate) monotonic: Vec<Option<Monotonic>>,
}

/// The rows of one fold. Each side ascends, and is not empty.
pub(crate) struct Fold {
    /// Its position among the [`Folds`].
    pub(crate) index: usize,
    /// Rows that have weight.
    pub(crate) training: Vec<u32>,
    /// Rows that have weight, and their copies, which count in the reported score.
    pub(crate) held_out: Vec<u32>,
}

/// The folds of a [`Problem`] that have weight on both sides.
pub(crate) struct UsableFolds<'a> {
    problem: &'a Problem<'a>,
    folds: Folds,
    pub(crate) indices: Vec<usize>,
}

impl UsableFolds<'_> {
    pub(crate) fn get(&self, index: usize) -> Fold {
        let training = self.problem.with_weight(self.folds.training_rows(index));
        Fold {
            index,
            training,
            held_out: self.problem.with_copies(self.folds.held_out_rows(index)),
        }
    }

    /// The training rows of all the folds.
    pub(crate) fn work(&self) -> usize {
        let rows = self.indices.iter().flat_map(|&index| self.folds.training_rows(index));
        rows.filter(|&row| self.problem.weight(row) > 0.0).count()
    }

    pub(crate) fn method(&self) -> Method {
        Method::CrossValidation { folds: self.indices.len(), folding: self.folds.folding() }
    }
}

impl<'a> Problem<'a> {
    pub(crate) fn new(options: &'a Trainer, data: &'a Dataset) -> Result<Self, Error> {
        Self::with(options, data, options.is_plain())
    }

    /// For options that stand for another method than they say, such as those within a budget.
    pub(crate) fn with(
        options: &'a Trainer,
        data: &'a Dataset,
        is_plain: bool,
    ) -> Result<Self, Error> {
        options.check()?;
        let lacks_rows =
            options.pruning_rule() == Pruning::ReducedError && options.validation.is_none();
        ensure!(!lacks_rows, Options, "reduced-error pruning needs a `validation` set");

        let mut weights = match &options.class_weight {
            Some(class_weight) => Some(Cow::Owned(class_weighted(data, class_weight)?)),
            None => data.weights().map(Cow::Borrowed),
        };
        let copies = if is_plain { Copies::default() } else { Copies::find(data) };
        if !copies.are_none() {
            copies.merge_weights(weights.get_or_insert(vec![1.0; data.n_rows()].into()).to_mut());
        }
        let total_weight =
            weights.as_ref().map_or(data.n_rows() as f64, |weights| weights.iter().sum());
        let criterion = options.criterion_for(data);
        data.targets().iter().try_for_each(|target| check_criterion(criterion, target))?;
        if options.threshold.is_some() {
            data.model_targets().iter().try_for_each(Target::check_takes_threshold)?;
        }
        let monotonic = options.constraints(data)?;
        let features = data.features().par_iter().map(Column::to_feature).collect();
        Ok(Self {
            options,
            data,
            criterion,
            is_plain,
            copies,
            weights,
            total_weight,
            features,
            monotonic,
        })
    }

    #[inline]
    pub(crate) fn weight(&self, row: usize) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights[row])
    }

    /// Scores of no held-out rows yet.
    pub(crate) fn metrics(&self) -> Metrics {
        Metrics::new(&self.data.model_targets()).at_threshold(self.options.threshold)
    }

    /// Whether the loss that chooses a model's size is the square of its reported error.
    pub(crate) fn chooses_by_score(&self) -> bool {
        self.criterion == Criterion::SquaredError && self.data.targets().len() == 1
    }

    /// The number of rows, less the copies that were merged.
    pub(crate) fn n_rows(&self) -> usize {
        self.data.n_rows() - self.copies.count()
    }

    /// The rows that have weight.
    pub(crate) fn rows(&self) -> Vec<u32> {
        self.with_weight(0..self.data.n_rows())
    }

    /// The folds that have weight on both sides, which may be none, and how they hold rows out.
    pub(crate) fn folds(&self) -> (Vec<Fold>, Method) {
        let usable = self.usable_folds();
        (usable.indices.par_iter().map(|&index| usable.get(index)).collect(), usable.method())
    }

    /// The `fewest` folds, or as many as hold out `enough` rows, unless the options set their number.
    pub(crate) fn enough_folds(&self, enough: usize, fewest: usize) -> (Vec<Fold>, Method) {
        let (usable, mut folds, mut held_out) = (self.usable_folds(), Vec::new(), 0);
        // The last folds are kept, because in time order they train on the most rows.
        for &index in usable.indices.iter().rev() {
            if self.options.folds.is_none() && held_out >= enough && folds.len() >= fewest {
                break;
            }
            let fold = usable.get(index);
            held_out += fold.held_out.len();
            folds.insert(0, fold);
        }
        let (count, of, folding) = (folds.len(), usable.indices.len(), usable.folds.folding());
        let method = match count < of {
            true => Method::SomeFolds { folds: count, of, folding },
            false => usable.method(),
        };
        (folds, method)
    }

    /// The same folds, without their lists of rows, which take 4 bytes a row for each fold.
    pub(crate) fn usable_folds(&self) -> UsableFolds<'_> {
        let folds = match self.is_plain {
            true => self.options.folds_of(self.data),
            false => Folds::for_options(self.options, self.data, &self.copies),
        };
        let is_usable = |&index: &usize| {
            folds.training_rows(index).any(|row| self.weight(row) > 0.0)
                && folds.held_out_rows(index).any(|row| self.weight(row) > 0.0)
        };
        let indices = (0..folds.count()).filter(is_usable).collect();
        UsableFolds { problem: self, folds, indices }
    }

    /// Those of `rows` that have weight, or have given it to their originals.
    pub(crate) fn with_copies(&self, rows: impl Iterator<Item = usize>) -> Vec<u32> {
        let takes_part = |&row: &usize| self.weight(self.copies.original(row)) > 0.0;
        rows.filter(takes_part).map(|row| row as u32).collect()
    }

    fn with_weight(&self, rows: impl Iterator<Item = usize>) -> Vec<u32> {
        rows.filter(|&row| self.weight(row) > 0.0).map(|row| row as u32).collect()
    }
}

impl Trainer {
    fn criterion_for(&self, data: &Dataset) -> Criterion {
        let has_many_classes = data.n_scores() > 2 * data.targets().len();
        let given = self.criterion.or(self.boosting.criterion(data.is_classification()));
        given.unwrap_or(match data.is_classification() {
            false => Criterion::SquaredError,
            // Gini tends to peel one class off at a time, which leaves less to prune well.
            true if has_many_classes && self.pruning_rule().cross_validates() => Criterion::Entropy,
            true => Criterion::Gini,
        })
    }

    pub(crate) fn constraints(&self, data: &Dataset) -> Result<Vec<Option<Monotonic>>, Error> {
        if self.monotonic.is_empty() {
            return Ok(Vec::new());
        }
        let is_one_number = data.targets().len() == 1 && data.n_scores() <= 2;
        ensure!(is_one_number, Options, "`monotonic` needs one target, numeric or of two classes");
        let names = Names::new(data.features().iter().map(|column| &column.name));
        let mut constraints = vec![None; data.features().len()];
        for (wanted, &direction) in &self.monotonic {
            let at = names.find(wanted, "feature").map_err(|error| error.at("`monotonic`"))?;
            let (name, is_numeric) = (&names.all()[at], data.features()[at].names().is_none());
            ensure!(is_numeric, Options, "{name:?} holds categories, so it cannot be monotonic");
            let agrees = constraints[at].replace(direction).is_none_or(|other| other == direction);
            ensure!(agrees, Options, "`monotonic` has {name:?} both increasing and decreasing");
        }
        Ok(constraints)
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
    ensure!(data.is_classification(), Options, "`class_weight` needs a target that holds classes");
    if let ClassWeight::Listed(pairs) = class_weight {
        let classes = || data.targets().iter().filter_map(Column::names);
        let vocabularies: Vec<_> = classes().map(Vocabulary::new).collect();
        for (class, _) in pairs {
            ensure!(
                vocabularies.iter().any(|known| known.find(class).code().is_some()),
                Options,
                "`class_weight`: there is no class {}; the classes are {}",
                excerpt(class),
                listed(classes().flatten().map(|name| excerpt(name)), 30)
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
        ClassWeight::Listed(pairs) => {
            let (known, mut factors) = (Vocabulary::new(classes), vec![1.0; classes.len()]);
            for (class, factor) in pairs {
                if let Some(code) = known.find(class).code() {
                    factors[code as usize] = *factor;
                }
            }
            factors
        }
    }
}
