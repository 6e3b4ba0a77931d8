//! Conformal prediction intervals: from a level and a prediction to a lower and an upper end.

use crate::prose::counted;
use crate::{Curve, Error, Model, ModelParts, Precision, ensure, error};

/// A summary of a numeric target's errors on rows that the trees had not seen, from which an
/// [`Interval`] follows at any level.
#[derive(Debug, Clone, PartialEq)]
pub struct HeldOutErrors {
    /// How many independent rows of equal weight the errors are worth.
    pub rows: usize,
    /// The usual size of a large error, by ascending prediction.
    pub spreads: Vec<Spread>,
    /// By ascending level: a level, and the multiple of the spread that covers that share of rows.
    pub factors: Vec<[f64; 2]>,
    /// The least and greatest value that the target can take; infinite where none is known.
    pub range: [f64; 2],
    /// Whether the target takes only whole numbers.
    pub whole_numbers: bool,
}

/// How far the truth strays from one prediction.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Spread {
    /// The prediction.
    pub prediction: f64,
    /// The distance on the low side.
    pub below: f64,
    /// The distance on the high side.
    pub above: f64,
}

/// The rule for one target's interval at one level. See [`Model::intervals`].
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Interval {
    /// By prediction, the distance down to the lower end. It is a [`Curve::Points`].
    pub below: Curve,
    /// The same, up to the upper end. Its points have the same `x`.
    pub above: Curve,
    /// Whether the ends are rounded outwards to whole numbers.
    pub whole_numbers: bool,
    /// What the ends are then held within, unless the prediction itself is outside.
    pub range: [f64; 2],
    /// What the ends are rounded to at last: the precision of the model's scores.
    pub precision: Precision,
}

impl Interval {
    /// The lower and the upper end for a prediction, which lies between them.
    pub fn around(&self, prediction: f64) -> [f64; 2] {
        let mut lower = prediction - self.below.at(prediction, false);
        let mut upper = prediction + self.above.at(prediction, false);
        if self.whole_numbers {
            (lower, upper) = (lower.floor(), upper.ceil());
        }
        let [least, greatest] = self.range;
        // Adding zero leaves no -0, so it does not matter which zero `min` and `max` pick.
        [lower.max(least).min(prediction), upper.min(greatest).max(prediction)]
            .map(|end| self.precision.round(end + 0.0))
    }
}

impl HeldOutErrors {
    /// Rounding outwards reaches every whole number within this distance of an end.
    pub const ROUNDING_REACH: f64 = 0.999;

    fn interval(&self, factor: f64, precision: Precision) -> Interval {
        let reach = if self.whole_numbers { Self::ROUNDING_REACH } else { 0.0 };
        let curve = |side: fn(&Spread) -> f64| {
            let point = |at: &Spread| [at.prediction, (factor * side(at) - reach).max(0.0)];
            Curve::Points(self.spreads.iter().map(point).collect())
        };
        Interval {
            below: curve(|spread| spread.below),
            above: curve(|spread| spread.above),
            whole_numbers: self.whole_numbers,
            range: self.range,
            precision,
        }
    }

    fn check(&self) -> Result<(), Error> {
        let mut last = [0.0; 2];
        for &[level, factor] in &self.factors {
            let ascends = last[0] < level && level < 1.0 && last[1] <= factor;
            ensure!(ascends, Model, "the factors must ascend, and their levels too, from 0 to 1");
            last = [level, factor];
        }
        ensure!(last[0] > 0.0 && last[1].is_finite(), Model, "there must be finite factors");
        let is_positive = |spread: &Spread| spread.below > 0.0 && spread.above > 0.0;
        ensure!(self.spreads.iter().all(is_positive), Model, "the spreads must be positive");
        let [least, greatest] = self.range;
        ensure!(least <= greatest, Model, "the range, {least} to {greatest}, is empty");
        let widest = self.interval(last[1].max(1.0), Precision::F64);
        widest.below.check().and(widest.above.check()).map_err(|error| error.at("spreads"))
    }
}

impl Model {
    /// For each target, the rule for an interval that holds the truth of at least this share of
    /// new rows, if they are like the rows that were held out.
    ///
    /// # Errors
    /// Unless the level is between 0 and 1, and the model has enough
    /// [held-out errors](crate::Training::held_out_errors) for it.
    pub fn intervals(&self, level: f64) -> Result<Vec<Interval>, Error> {
        let is_share = level > 0.0 && level < 1.0;
        ensure!(
            is_share,
            Options,
            "`interval` is a share between 0 and 1, such as 0.9, not {level}"
        );
        self.check_takes_intervals()?;
        ensure!(
            self.training.tree_indices.is_empty(),
            Options,
            "`interval` needs the whole forest, but this is a part; merge it with the others"
        );
        ensure!(
            !self.training.held_out_errors.is_empty(),
            Options,
            "`interval` needs the model's errors on held-out rows, and it has none; {REMEDY} \
             labelled rows that it was not trained on"
        );
        let interval = |errors: &HeldOutErrors| {
            let enough = errors.factors.iter().find(|[listed, _]| *listed >= level);
            let [_, factor] = enough.ok_or_else(|| too_few_rows(errors, level))?;
            Ok(errors.interval(*factor, self.score_precision))
        };
        self.training.held_out_errors.iter().map(interval).collect()
    }
}

const REMEDY: &str = "run `treeforge conformalize MODEL DATA -o NEW_MODEL` on";

fn too_few_rows(errors: &HeldOutErrors, level: f64) -> Error {
    let most = errors.factors.last().map_or(0.0, |[level, _]| *level);
    error!(
        Options,
        "`interval` can be at most {most} for this model, not {level}, since its held-out errors \
         count as {}; train on more rows or groups, or {REMEDY} more",
        counted(errors.rows, "independent row", "independent rows"),
    )
}

impl ModelParts {
    /// Checks that the targets are of a kind that can have intervals.
    ///
    /// # Errors
    /// If they hold classes or are quantiles.
    pub fn check_takes_intervals(&self) -> Result<(), Error> {
        for target in &self.targets {
            let name = &target.name;
            ensure!(
                target.classes.is_empty(),
                Options,
                "an interval is for a numeric target, but {name:?} holds classes"
            );
            ensure!(
                target.quantile.is_none(),
                Options,
                "an interval is for a model of the target itself, but {name:?} is a quantile"
            );
        }
        Ok(())
    }

    pub(super) fn check_held_out_errors(&self) -> Result<(), Error> {
        let all = &self.training.held_out_errors;
        let fits = all.len() == self.targets.len() && self.check_takes_intervals().is_ok();
        ensure!(all.is_empty() || fits, Model, "held-out errors need a numeric target each");
        all.iter().try_for_each(HeldOutErrors::check).map_err(|error| error.at("held-out errors"))
    }
}
