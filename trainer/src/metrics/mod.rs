//! Scores of predictions against the truth, accumulated row by row.
//!
//! Every score is weighted. One that is undefined, such as the precision of a class that was
//! never predicted, is NaN.

mod probabilities;

use std::collections::HashMap;

use treeforge_model::{Interval, Model, Target};

use crate::Dataset;
use crate::intervals::Predictions;
use probabilities::Probabilities;
pub use probabilities::{CalibrationBin, Ranking, Rates};

/// The level at which a model's intervals are scored.
pub const INTERVAL_LEVEL: f64 = 0.9;
/// With more classes than this, every row's probabilities would take too much memory.
const MOST_RANKED_CLASSES: usize = 32;

/// The scores of each of a model's targets.
#[derive(Debug, Clone, PartialEq)]
pub struct Metrics {
    rows: usize,
    targets: Vec<TargetMetrics>,
    /// The probability from which training's rows get the second of two classes.
    threshold: Option<f64>,
    /// A sample of what training's rows were given, if the targets are numbers.
    pub(crate) predictions: Predictions,
}

/// The scores of one target.
#[derive(Debug, Clone, PartialEq)]
pub enum TargetMetrics {
    /// For numbers.
    Regression(Regression),
    /// For classes.
    Classification(Classification),
}

impl Metrics {
    /// Scores of no rows yet.
    pub fn new(targets: &[Target]) -> Self {
        let empty = |target: &Target| match target.classes.len() {
            0 => TargetMetrics::Regression(Regression::default()),
            classes => TargetMetrics::Classification(Classification::new(classes)),
        };
        let targets = targets.iter().map(empty).collect();
        Self { rows: 0, targets, threshold: None, predictions: Predictions::default() }
    }

    /// Like [`Metrics::new`], and also scores the model's [intervals](Regression::interval) and
    /// [probabilities](Classification::ranking). The latter take memory for each row.
    pub fn of_model(model: &Model) -> Self {
        let mut metrics = Self::new(&model.targets);
        let mut intervals = model.intervals(INTERVAL_LEVEL).into_iter().flatten();
        for target in &mut metrics.targets {
            match target {
                TargetMetrics::Regression(sums) => sums.interval = intervals.next().map(Box::new),
                TargetMetrics::Classification(sums) => {
                    let is_ranked = (2..=MOST_RANKED_CLASSES).contains(&sums.n_classes());
                    sums.probabilities = is_ranked.then(Probabilities::default);
                }
            }
        }
        metrics
    }

    /// Makes [`Metrics::add_rows`] choose between two classes at this probability.
    pub(crate) fn at_threshold(self, threshold: Option<f64>) -> Self {
        Self { threshold, ..self }
    }

    /// Adds a row. `outputs` and `classes` are as `Model::predict` and `Model::predict_classes`
    /// give them; regression ignores `classes`. `truth` holds each target's value or class index.
    /// An index past the last class stands for a class that the model does not know.
    pub fn add(&mut self, outputs: &[f64], classes: &[usize], truth: &[f64], weight: f64) {
        self.add_each(outputs, classes, truth.iter().copied(), weight);
    }

    /// As [`Metrics::add`], for a row of `data`. Quantiles share its one truth.
    pub(crate) fn add_row(
        &mut self,
        outputs: &[f64],
        classes: &[usize],
        data: &Dataset,
        row: usize,
    ) {
        self.add_each(outputs, classes, data.truth(row).cycle(), data.weight(row));
    }

    fn add_each(
        &mut self,
        mut outputs: &[f64],
        classes: &[usize],
        truth: impl Iterator<Item = f64>,
        weight: f64,
    ) {
        self.rows += 1;
        for (at, (target, truth)) in self.targets.iter_mut().zip(truth).enumerate() {
            outputs = target.add(outputs, |_| classes[at], truth, weight);
        }
    }

    /// Adds rows that all get these outputs, and the class that follows from them.
    pub(crate) fn add_rows(&mut self, mut outputs: &[f64], data: &Dataset, rows: &[u32]) {
        self.rows += rows.len();
        if !data.is_classification() {
            self.predictions.offer(outputs, rows, data.n_rows());
        }
        for (target, column) in self.targets.iter_mut().zip(data.targets()) {
            let (all, mut class) = (outputs, None);
            for row in rows.iter().map(|&row| row as usize) {
                let decide = |shares: &[f64]| {
                    *class.get_or_insert_with(|| match self.threshold {
                        Some(threshold) => usize::from(shares[1] >= threshold),
                        None => Target::regression("").class_of(shares),
                    })
                };
                outputs = target.add(all, decide, column.get(row), data.weight(row));
            }
        }
    }

    /// Adds the rows of `other`, which must have the same targets.
    pub fn merge(&mut self, other: &Self) {
        use TargetMetrics::{Classification, Regression};
        self.rows += other.rows;
        self.predictions.extend(&other.predictions);
        for pair in self.targets.iter_mut().zip(&other.targets) {
            match pair {
                (Regression(sums), Regression(more)) => sums.merge(more),
                (Classification(sums), Classification(more)) => sums.merge(more),
                _ => panic!("only the metrics of the same targets can be merged"),
            }
        }
    }

    /// The number of rows added.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The scores of each target.
    pub fn targets(&self) -> &[TargetMetrics] {
        &self.targets
    }
}

impl TargetMetrics {
    /// The error that [baselines](crate::baseline) are compared by: the RMSE of a number, the
    /// pinball loss of a quantile, or the share of wrong classes.
    pub fn error(&self, target: &Target) -> f64 {
        match (self, &target.quantile) {
            (Self::Regression(scores), Some(quantile)) => scores.pinball_loss(quantile.level),
            (Self::Regression(scores), None) => scores.rmse(),
            (Self::Classification(scores), _) => 1.0 - scores.accuracy(),
        }
    }

    /// Takes this target's outputs from the front, and returns the rest.
    #[inline]
    fn add<'a>(
        &mut self,
        outputs: &'a [f64],
        class: impl FnOnce(&[f64]) -> usize,
        truth: f64,
        weight: f64,
    ) -> &'a [f64] {
        match self {
            Self::Regression(sums) => {
                sums.add(outputs[0], truth, weight);
                &outputs[1..]
            }
            Self::Classification(sums) => {
                let (shares, rest) = outputs.split_at(sums.n_classes());
                sums.add(shares, class(shares), truth as usize, weight);
                rest
            }
        }
    }
}

/// The cost of wrongly predicting a class, which is 1 unless a threshold favours some class. A
/// threshold `p` is best when a false alarm and a miss cost as `p` to `1 - p`. A search that counted
/// both alike would cut the very splits that the threshold needs.
pub(crate) fn mistake_cost(threshold: Option<(usize, f64)>, predicted: usize) -> f64 {
    // Multiples of this add up exactly, so a split that changes nothing ties with its leaf.
    const UNIT: f64 = 1.0 / (1 << 20) as f64;
    let cost = threshold.map_or(0.5, |(class, p)| if predicted == class { p } else { 1.0 - p });
    (2.0 * cost / UNIT).round() * UNIT
}

/// The scores of a numeric target.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Regression {
    weight: f64,
    squared_errors: f64,
    absolute_errors: f64,
    /// The part of the absolute errors by which predictions fell short of the truth.
    shortfalls: f64,
    /// The weight of the rows whose truth is at most the prediction.
    covered: f64,
    mean: f64,
    /// The summed squared distance of the truth from its mean.
    scatter: f64,
    interval: Option<Box<Interval>>,
    /// The weight of the rows whose truth is inside the interval, and its summed width.
    inside: f64,
    widths: f64,
}

impl Regression {
    /// Adds a row.
    #[inline]
    pub fn add(&mut self, predicted: f64, truth: f64, weight: f64) {
        let error = (predicted - truth).abs();
        let (squared_errors, absolute_errors) = (weight * error * error, weight * error);
        let (shortfalls, covered) =
            if truth > predicted { (absolute_errors, 0.0) } else { (0.0, weight) };
        let (inside, widths) = self.interval.as_ref().map_or((0.0, 0.0), |interval| {
            let [lower, upper] = interval.around(predicted);
            (weight * f64::from((lower..=upper).contains(&truth)), weight * (upper - lower))
        });
        self.merge(&Self {
            weight,
            squared_errors,
            absolute_errors,
            shortfalls,
            covered,
            mean: truth,
            scatter: 0.0,
            interval: None,
            inside,
            widths,
        });
    }

    #[inline]
    fn merge(&mut self, other: &Self) {
        if other.weight > 0.0 {
            let (share, step) =
                (other.weight / (self.weight + other.weight), other.mean - self.mean);
            self.scatter += other.scatter + step * step * share * self.weight;
            self.mean += step * share;
            self.weight += other.weight;
            self.squared_errors += other.squared_errors;
            self.absolute_errors += other.absolute_errors;
            self.shortfalls += other.shortfalls;
            self.covered += other.covered;
            self.inside += other.inside;
            self.widths += other.widths;
        }
    }

    /// The root of the mean squared error.
    pub fn rmse(&self) -> f64 {
        (self.squared_errors / self.weight).sqrt()
    }

    /// The mean absolute error.
    pub fn mae(&self) -> f64 {
        self.absolute_errors / self.weight
    }

    /// The mean pinball loss, for predictions of the quantile at this level.
    pub fn pinball_loss(&self, level: f64) -> f64 {
        let excesses = self.absolute_errors - self.shortfalls;
        (level * self.shortfalls + (1.0 - level) * excesses) / self.weight
    }

    /// The share of the rows whose truth is at most the prediction.
    pub fn coverage(&self) -> f64 {
        self.covered / self.weight
    }

    /// The share of the rows whose truth is inside the interval at [`INTERVAL_LEVEL`], and its mean
    /// width. `None` unless these are the metrics [of a model](Metrics::of_model) that gives it.
    pub fn interval(&self) -> Option<[f64; 2]> {
        self.interval.as_ref().map(|_| [self.inside, self.widths].map(|sum| sum / self.weight))
    }

    /// The share of the truth's variance that is explained. For a constant truth it is 1 if
    /// every prediction is right and otherwise 0, as in scikit-learn.
    pub fn r_squared(&self) -> f64 {
        if self.weight > 0.0 && self.scatter == 0.0 {
            return f64::from(self.squared_errors == 0.0);
        }
        1.0 - self.squared_errors / self.scatter
    }
}

/// The scores of a target that holds classes. A class is named by its index.
#[derive(Debug, Clone, PartialEq)]
pub struct Classification {
    weight: f64,
    log_losses: f64,
    /// By class, the weight of the rows that have it, are given it, and both.
    classes: Vec<[f64; 3]>,
    /// By actual and predicted class, where they differ.
    mistakes: HashMap<(usize, usize), f64>,
    probabilities: Option<Probabilities>,
}

const ACTUAL: usize = 0;
const PREDICTED: usize = 1;
const RIGHT: usize = 2;

impl Classification {
    /// Scores of no rows yet.
    pub fn new(classes: usize) -> Self {
        Self {
            weight: 0.0,
            log_losses: 0.0,
            classes: vec![[0.0; 3]; classes],
            mistakes: HashMap::new(),
            probabilities: None,
        }
    }

    /// Adds a row. An `actual` class past the last is one that the model does not know.
    #[inline]
    pub fn add(&mut self, probabilities: &[f64], predicted: usize, actual: usize, weight: f64) {
        let probability = probabilities.get(actual).copied().unwrap_or(0.0);
        self.weight += weight;
        self.log_losses -= weight * probability.clamp(f64::EPSILON, 1.0).ln();
        self.classes[predicted][PREDICTED] += weight;
        if let Some(class) = self.classes.get_mut(actual) {
            class[ACTUAL] += weight;
        }
        if let Some(all) = &mut self.probabilities {
            all.add(probabilities, actual, weight);
        }
        if predicted == actual {
            self.classes[actual][RIGHT] += weight;
        } else {
            *self.mistakes.entry((actual, predicted)).or_default() += weight;
        }
    }

    fn merge(&mut self, other: &Self) {
        self.weight += other.weight;
        self.log_losses += other.log_losses;
        let sums = self.classes.as_flattened_mut().iter_mut();
        sums.zip(other.classes.as_flattened()).for_each(|(sum, more)| *sum += more);
        if let (Some(all), Some(more)) = (&mut self.probabilities, &other.probabilities) {
            all.merge(more);
        }
        for (&pair, weight) in &other.mistakes {
            *self.mistakes.entry(pair).or_default() += weight;
        }
    }

    /// The number of classes.
    pub fn n_classes(&self) -> usize {
        self.classes.len()
    }

    /// The share of rows whose class is right.
    pub fn accuracy(&self) -> f64 {
        self.classes.iter().map(|class| class[RIGHT]).sum::<f64>() / self.weight
    }

    /// The mean negative natural logarithm of the true class's probability, which counts as at
    /// least `f64::EPSILON`.
    pub fn log_loss(&self) -> f64 {
        self.log_losses / self.weight
    }

    /// The rows by their probability of this class, whose rows are the positives. `None` unless
    /// these are the metrics [of a model](Metrics::of_model), and there are 2 to 32 classes.
    pub fn ranking(&self, class: usize) -> Option<Ranking> {
        Some(self.probabilities.as_ref()?.ranking(|_| class))
    }

    /// The same by each row's greatest probability. A row is positive if it has that class.
    pub fn ranking_of_likeliest(&self) -> Option<Ranking> {
        let without_threshold = Target::regression("");
        Some(self.probabilities.as_ref()?.ranking(|shares| without_threshold.class_of(shares)))
    }

    /// The share of the rows given this class that have it.
    pub fn precision(&self, class: usize) -> f64 {
        self.classes[class][RIGHT] / self.classes[class][PREDICTED]
    }

    /// The share of the rows that have this class that are given it.
    pub fn recall(&self, class: usize) -> f64 {
        self.classes[class][RIGHT] / self.support(class)
    }

    /// The weight of the rows that have this class.
    pub fn support(&self, class: usize) -> f64 {
        self.classes[class][ACTUAL]
    }

    /// The weight of the rows that have one class and are given another, or the same.
    pub fn confusion(&self, actual: usize, predicted: usize) -> f64 {
        if actual == predicted {
            return self.classes[actual][RIGHT];
        }
        self.mistakes.get(&(actual, predicted)).copied().unwrap_or(0.0)
    }
}
