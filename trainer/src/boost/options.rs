//! The options that only boosting has: their setters, checks and record.

use treeforge_model::{Json, ensure, error};

use super::bins::MAX_BINS;
use crate::trainer::check_not_negative;
use crate::{Criterion, Error, Pruning, Trainer};

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Options {
    pub(crate) is_on: bool,
    pub(super) learning_rate: Option<f64>,
    pub(super) subsample: Option<f64>,
    pub(super) l2: Option<f64>,
    pub(super) max_bins: Option<usize>,
    /// Ascending.
    pub(super) quantiles: Option<Vec<f64>>,
}

impl Trainer {
    /// Whether to fit gradient-boosted trees. Held-out rows then choose the number of rounds and
    /// the shape of the trees, unless pruning is [`Pruning::None`].
    ///
    /// ```
    /// use treeforge_trainer::{Column, Dataset, Trainer};
    ///
    /// let x: Vec<f64> = (0..200).map(|at| f64::from(at) / 100.0).collect();
    /// let y: Vec<f64> = x.iter().map(|x| x * x).collect();
    /// let data = Dataset::new(vec![Column::numbers("x", &x)], vec![Column::numbers("y", &y)])?;
    ///
    /// let model = Trainer::new().boost(true).trees(40).fit(&data)?.model;
    /// assert!((model.predict(&[1.5])[0] - 2.25).abs() < 0.1);
    /// # Ok::<(), treeforge_trainer::Error>(())
    /// ```
    pub fn boost(mut self, boost: bool) -> Self {
        self.boosting.is_on = boost;
        self
    }

    /// The factor on each boosted tree's values, above 0 and at most 1. By default it grows with
    /// the rows, and without pruning it is 0.1.
    pub fn learning_rate(mut self, rate: f64) -> Self {
        self.boosting.learning_rate = Some(rate);
        self
    }

    /// Each row's chance of being drawn for a boosted tree, above 0 and at most 1.
    pub fn subsample(mut self, share: f64) -> Self {
        self.boosting.subsample = Some(share);
        self
    }

    /// The penalty on the squares of a boosted tree's values, which is added to each leaf's
    /// hessian. Under squared error, a row of mean weight has a hessian of 1. Without pruning it
    /// is 1 by default.
    pub fn l2(mut self, penalty: f64) -> Self {
        self.boosting.l2 = Some(penalty);
        self
    }

    /// The most bins into which boosting divides a numeric feature, from 2 to 255. The default is
    /// 255, or fewer when held-out rows choose the model of a short, wide table.
    pub fn max_bins(mut self, bins: usize) -> Self {
        self.boosting.max_bins = Some(bins);
        self
    }

    /// Boosts these quantiles of the target, each above 0 and below 1. The model has an output for
    /// each, in ascending order, and they never cross.
    pub fn quantiles(mut self, levels: impl IntoIterator<Item = f64>) -> Self {
        let mut levels = Vec::from_iter(levels);
        levels.sort_by(f64::total_cmp);
        self.boosting.quantiles = Some(levels);
        self
    }

    /// Refuses boosting's options without it, and with it those of other kinds of model.
    pub(crate) fn check_boosting(&self) -> Result<(), Error> {
        if !self.boosting.is_on {
            let given = self.boosting.parameters().find(|(_, value)| *value != Json::Null);
            return given
                .map_or(Ok(()), |(name, _)| Err(error!(Options, "`{name}` needs `boost`")));
        }
        for (name, is_given) in [
            ("ccp_alpha", matches!(self.pruning, Some(Pruning::Alpha(_)))),
            ("shrinkage", self.shrinkage.is_some()),
            ("min_impurity_decrease", self.min_impurity_decrease.is_some()),
            ("tree_range", self.tree_range.is_some()),
            ("extra_trees", self.extra_trees),
            ("bootstrap", self.bootstrap == Some(true)),
            ("criterion = gini", self.criterion == Some(Criterion::Gini)),
        ] {
            ensure!(!is_given, Options, "`{name}` cannot be used with `boost`");
        }
        let is_unused = self.validation.is_some() && self.is_plain();
        ensure!(!is_unused, Options, "`validation` chooses the rounds, which `prune = none` fixes");
        self.boosting.check(self.criterion)
    }
}

impl Options {
    fn check(&self, criterion: Option<Criterion>) -> Result<(), Error> {
        for (name, share) in [("learning_rate", self.learning_rate), ("subsample", self.subsample)]
        {
            let share = share.unwrap_or(1.0);
            let is_valid = share > 0.0 && share <= 1.0;
            ensure!(is_valid, Options, "`{name}` must be above 0 and at most 1, not {share}");
        }
        check_not_negative("l2", self.l2.unwrap_or(0.0))?;
        let bins = self.max_bins.unwrap_or(MAX_BINS);
        let is_valid = (2..=MAX_BINS).contains(&bins);
        ensure!(is_valid, Options, "`max_bins` must be from 2 to {MAX_BINS}, not {bins}");

        let Some(levels) = &self.quantiles else { return Ok(()) };
        ensure!(!levels.is_empty(), Options, "`quantiles` lists none");
        for (at, &level) in levels.iter().enumerate() {
            let is_valid = level > 0.0 && level < 1.0;
            ensure!(is_valid, Options, "`quantiles` must be above 0 and below 1, not {level}");
            ensure!(levels.get(at + 1) != Some(&level), Options, "`quantiles` lists {level} twice");
        }
        match criterion.filter(|&criterion| criterion != Criterion::AbsoluteError) {
            Some(other) => {
                Err(error!(Options, "`quantiles` cannot be used with `criterion = {other}`"))
            }
            None => Ok(()),
        }
    }

    /// Each option's name, and its value or null.
    pub(crate) fn parameters(&self) -> impl Iterator<Item = (&'static str, Json)> {
        let levels = self.quantiles.as_ref().map(|levels| Json::from_iter(levels.iter().copied()));
        [
            ("boost", self.is_on.then_some(true).into()),
            ("learning_rate", self.learning_rate.into()),
            ("subsample", self.subsample.into()),
            ("l2", self.l2.into()),
            ("max_bins", self.max_bins.into()),
            ("quantiles", levels.into()),
        ]
        .into_iter()
    }

    /// The options that [`Options::parameters`] gave.
    pub(crate) fn recorded<'a>(get: impl Fn(&str) -> Option<&'a Json>) -> Self {
        let number = |name| get(name).and_then(Json::as_f64);
        Self {
            is_on: get("boost") == Some(&true.into()),
            learning_rate: number("learning_rate"),
            subsample: number("subsample"),
            l2: number("l2"),
            max_bins: number("max_bins").map(|bins| bins as usize),
            quantiles: get("quantiles")
                .map(|l| l.items().iter().filter_map(Json::as_f64).collect()),
        }
    }

    /// The criterion that stands for the loss, where none is given.
    pub(crate) fn criterion(&self, is_classification: bool) -> Option<Criterion> {
        self.is_on.then_some(match self.quantiles {
            _ if is_classification => Criterion::Entropy,
            Some(_) => Criterion::AbsoluteError,
            None => Criterion::SquaredError,
        })
    }
}
