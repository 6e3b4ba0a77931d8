//! The values that options take. Each is parsed from, and printed as, its command-line form.

use std::fmt;
use std::str::FromStr;

use treeforge_model::{ensure, error};

use crate::Error;

fn expected(text: &str, choices: &str) -> Error {
    error!(Options, "expected {choices}, not {text:?}")
}

/// What a split lowers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Criterion {
    /// `squared_error`, the default for numbers. Leaves hold means.
    SquaredError,
    /// `absolute_error`. Leaves hold medians.
    AbsoluteError,
    /// `poisson`: half the Poisson deviance, for counts and rates.
    Poisson,
    /// `gini`, the usual one for classes.
    Gini,
    /// `entropy` or `log_loss`, in bits.
    Entropy,
}

impl Criterion {
    /// Whether it is for classes.
    pub fn classifies(self) -> bool {
        matches!(self, Self::Gini | Self::Entropy)
    }

    /// The loss that a criterion for numbers stands for.
    #[inline]
    pub(crate) fn loss(self, predicted: f64, truth: f64) -> f64 {
        match self {
            Self::AbsoluteError => (predicted - truth).abs(),
            Self::Poisson if truth > 0.0 => {
                truth * (truth.ln() - predicted.max(f64::MIN_POSITIVE).ln()) - truth + predicted
            }
            Self::Poisson => predicted,
            _ => (predicted - truth).powi(2),
        }
    }
}

impl FromStr for Criterion {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match text.replace('-', "_").as_str() {
            "squared_error" => Ok(Self::SquaredError),
            "absolute_error" => Ok(Self::AbsoluteError),
            "poisson" => Ok(Self::Poisson),
            "gini" => Ok(Self::Gini),
            "entropy" | "log_loss" => Ok(Self::Entropy),
            _ => Err(expected(text, "squared_error, absolute_error, poisson, gini or entropy")),
        }
    }
}

impl fmt::Display for Criterion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::SquaredError => "squared_error",
            Self::AbsoluteError => "absolute_error",
            Self::Poisson => "poisson",
            Self::Gini => "gini",
            Self::Entropy => "entropy",
        })
    }
}

/// A count, or a fraction of the whole. As text, `1` is a count and `1.0` is a fraction.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Amount {
    /// This many; at least 1.
    Count(usize),
    /// This share; above 0 and at most 1.
    Fraction(f64),
}

impl Amount {
    pub(crate) fn check(self) -> Result<Self, Error> {
        let is_valid = match self {
            Self::Count(count) => count > 0,
            Self::Fraction(fraction) => fraction > 0.0 && fraction <= 1.0,
        };
        ensure!(
            is_valid,
            Options,
            "expected a count from 1 up or a fraction in (0, 1], not {self}"
        );
        Ok(self)
    }

    pub(crate) fn of_rows(self, rows: usize) -> usize {
        match self {
            Self::Count(count) => count,
            Self::Fraction(fraction) => (fraction * rows as f64).ceil() as usize,
        }
    }
}

impl From<usize> for Amount {
    fn from(count: usize) -> Self {
        Self::Count(count)
    }
}

impl From<f64> for Amount {
    fn from(fraction: f64) -> Self {
        Self::Fraction(fraction)
    }
}

impl FromStr for Amount {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let amount = text.parse().map(Self::Count).or_else(|_| text.parse().map(Self::Fraction));
        amount.map_err(|_| expected(text, "a count or a fraction"))?.check()
    }
}

impl fmt::Display for Amount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Count(count) => write!(f, "{count}"),
            Self::Fraction(fraction) => write!(f, "{fraction:?}"),
        }
    }
}

/// How many features are drawn for each split. Roundings are down, to at least 1.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum MaxFeatures {
    /// `all` of them.
    All,
    /// `sqrt`: the square root of their number.
    Sqrt,
    /// `log2`: the binary logarithm of their number.
    Log2,
    /// A count or a fraction.
    Amount(Amount),
}

impl MaxFeatures {
    pub(crate) fn of(self, features: usize) -> Result<usize, Error> {
        let drawn = match self {
            Self::All => features,
            Self::Sqrt => features.isqrt(),
            Self::Log2 => features.ilog2() as usize,
            Self::Amount(Amount::Count(count)) => count,
            Self::Amount(Amount::Fraction(fraction)) => (fraction * features as f64) as usize,
        };
        ensure!(
            drawn <= features,
            Options,
            "`max_features` is {drawn}, but there are {features} features"
        );
        Ok(drawn.max(1))
    }
}

impl<T: Into<Amount>> From<T> for MaxFeatures {
    fn from(amount: T) -> Self {
        Self::Amount(amount.into())
    }
}

impl FromStr for MaxFeatures {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match text {
            "all" => Ok(Self::All),
            "sqrt" => Ok(Self::Sqrt),
            "log2" => Ok(Self::Log2),
            "auto" => Err(error!(
                Options,
                "\"auto\" has meant different things; use sqrt, log2, all, a count or a fraction"
            )),
            _ if text.parse::<f64>().is_ok() => text.parse().map(Self::Amount),
            _ => Err(expected(text, "sqrt, log2, all, a count or a fraction")),
        }
    }
}

impl fmt::Display for MaxFeatures {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::All => f.write_str("all"),
            Self::Sqrt => f.write_str("sqrt"),
            Self::Log2 => f.write_str("log2"),
            Self::Amount(amount) => amount.fmt(f),
        }
    }
}

/// How a tree's size is chosen.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Pruning {
    /// `cv`: a small tree or forest that does about as well as the best on held-out rows. The default.
    Cv,
    /// `cv-1se`: the smallest tree within one standard error of the best.
    CvOneSe,
    /// `reduced-error`: the smallest tree with the least error on a validation set.
    ReducedError,
    /// `none`: plain CART or a plain random forest, unpruned.
    None,
    /// Plain CART, pruned at this cost-complexity penalty. As text, the number.
    Alpha(f64),
}

impl Pruning {
    /// What the options `prune` and `ccp_alpha` ask for together.
    ///
    /// # Errors
    /// If there is a penalty, and a rule that would choose the size in another way.
    pub fn from_options(rule: Option<Self>, ccp_alpha: Option<f64>) -> Result<Option<Self>, Error> {
        match (rule, ccp_alpha) {
            (_, None) => Ok(rule),
            (None | Some(Self::None), Some(alpha)) => Ok(Some(Self::Alpha(alpha))),
            (Some(rule), Some(_)) => {
                Err(error!(Options, "`ccp_alpha` cannot be used with `prune = {rule}`"))
            }
        }
    }

    pub(crate) fn cross_validates(self) -> bool {
        matches!(self, Self::Cv | Self::CvOneSe)
    }
}

impl FromStr for Pruning {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match text {
            "cv" => Ok(Self::Cv),
            "cv-1se" => Ok(Self::CvOneSe),
            "reduced-error" => Ok(Self::ReducedError),
            "none" => Ok(Self::None),
            _ => (text.parse().map(Self::Alpha))
                .map_err(|_| expected(text, "cv, cv-1se, reduced-error or none")),
        }
    }
}

impl fmt::Display for Pruning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cv => f.write_str("cv"),
            Self::CvOneSe => f.write_str("cv-1se"),
            Self::ReducedError => f.write_str("reduced-error"),
            Self::None => f.write_str("none"),
            Self::Alpha(alpha) => write!(f, "{alpha:?}"),
        }
    }
}

/// A factor on the weight of each class's rows.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum ClassWeight {
    /// `balanced`: inversely as the class's number of rows.
    Balanced,
    /// `NAME=WEIGHT,...`: as listed, and 1 for any other class. A name is matched as a
    /// [`Vocabulary`](treeforge_model::text::Vocabulary) matches it, so `True` finds `true` or `1`.
    Listed(Vec<(String, f64)>),
}

impl FromStr for ClassWeight {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        if text == "balanced" {
            return Ok(Self::Balanced);
        }
        let pair = |item: &str| {
            let (class, weight) = item.rsplit_once('=')?;
            Some((class.to_owned(), weight.parse().ok()?))
        };
        let pairs: Option<_> = text.split(',').map(pair).collect();
        pairs.map(Self::Listed).ok_or_else(|| expected(text, "balanced or CLASS=WEIGHT,..."))
    }
}

/// The way a prediction may move as a feature grows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Monotonic {
    /// `increasing` or `1`: never down.
    Increasing,
    /// `decreasing` or `-1`: never up.
    Decreasing,
}

impl FromStr for Monotonic {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match text {
            "increasing" | "1" | "+1" => Ok(Self::Increasing),
            "decreasing" | "-1" => Ok(Self::Decreasing),
            _ => Err(expected(text, "increasing or decreasing")),
        }
    }
}

impl fmt::Display for Monotonic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::Increasing { "increasing" } else { "decreasing" })
    }
}
