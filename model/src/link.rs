//! Link functions: from raw scores to predictions.

use crate::Precision;

/// What turns raw scores into values or probabilities.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Link {
    /// `m` itself.
    #[default]
    Identity,
    /// `1 / (1 + exp(-scale * m))`, for each score on its own.
    Sigmoid {
        /// The slope.
        scale: f64,
    },
    /// `exp(m - max)`, divided by the sum of those over the target's scores.
    Softmax,
    /// `exp(m)`.
    Exp,
    /// `exp(m) - 1`, for a target that was fitted as `ln(1 + y)`.
    ExpM1,
    /// `2 ^ (m / divisor)`: an isolation forest's anomaly score.
    Exp2 {
        /// The rise in `m` that doubles the result.
        divisor: f64,
    },
    /// `ln(1 + exp(m))`.
    Softplus,
    /// `m * |m|`.
    SignedSquare,
    /// 1 when `m > 0`, else 0.
    Step,
    /// The scores in ascending order, so that quantiles do not cross.
    Sorted,
    /// Of two scores, the first itself and `exp(2 * m)` of the second, which is the logarithm of a
    /// standard deviation.
    MeanAndVariance,
}

impl Link {
    /// Whether it gives the same bits everywhere, since it needs neither `exp` nor `ln`.
    pub fn is_exact(self) -> bool {
        matches!(self, Self::Identity | Self::SignedSquare | Self::Step | Self::Sorted)
    }

    /// The least finite score whose linked value is enough, or the greatest if none is.
    pub(crate) fn least_score(self, precision: Precision, is_enough: impl Fn(f64) -> bool) -> f64 {
        precision.least_where(|score| {
            let mut linked = [score];
            self.apply(&mut linked, precision);
            is_enough(linked[0])
        })
    }

    /// Applies the link in place, rounding every step to `precision` as the source libraries do.
    pub(crate) fn apply(self, scores: &mut [f64], precision: Precision) {
        let round = |x| precision.round(x);
        let mut each = |f: &dyn Fn(f64) -> f64| scores.iter_mut().for_each(|m| *m = round(f(*m)));
        match self {
            Self::Identity => {}
            Self::Sigmoid { scale } => each(&|m| 1.0 / round(1.0 + round(round(-scale * m).exp()))),
            Self::Exp => each(&f64::exp),
            Self::ExpM1 => each(&f64::exp_m1),
            Self::Exp2 { divisor } => each(&|m| round(m / divisor).exp2()),
            Self::Softplus => each(&|m| m.max(0.0) + (-m.abs()).exp().ln_1p()),
            Self::SignedSquare => each(&|m| m * m.abs()),
            Self::Step => each(&|m| f64::from(m > 0.0)),
            Self::Sorted => scores.sort_by(f64::total_cmp),
            Self::MeanAndVariance => scores[1] = round(round(2.0 * scores[1]).exp()),
            Self::Softmax => {
                let max = scores.iter().copied().fold(f64::NEG_INFINITY, f64::max);
                scores.iter_mut().for_each(|m| *m = round(round(*m - max).exp()));
                let total = round(scores.iter().sum());
                scores.iter_mut().for_each(|m| *m = round(*m / total));
            }
        }
    }
}
