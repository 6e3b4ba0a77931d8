//! Curves that correct a model's linked scores, and the mean over its members.

use crate::limits::MAX_SCORES;
use crate::{Error, Link, Model, ModelParts, Target, ensure};

/// A function of one linked score, computed in `f64`.
#[derive(Debug, Clone, PartialEq)]
pub enum Curve {
    /// `slope * x + intercept`.
    Line {
        /// The factor.
        slope: f64,
        /// What is then added.
        intercept: f64,
    },
    /// `1 / (1 + exp(-(slope * x + intercept)))`: Platt's scaling.
    Sigmoid {
        /// The factor.
        slope: f64,
        /// What is then added.
        intercept: f64,
    },
    /// Straight lines through these `[x, y]`, by ascending `x`, and level beyond the ends: isotonic
    /// regression.
    Points(Vec<[f64; 2]>),
    /// `(x + offset) ^ exponent` for a probability: temperature scaling. Where two classes share
    /// the score, it is divided by its sum with the same power of `1 - x`.
    Power {
        /// What keeps a probability of zero from vanishing.
        offset: f64,
        /// The inverse of the temperature.
        exponent: f64,
    },
}

impl Curve {
    /// The curve that changes nothing.
    pub const IDENTITY: Self = Self::Line { slope: 1.0, intercept: 0.0 };

    /// The word for its kind in a model file.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Line { .. } => "line",
            Self::Sigmoid { .. } => "sigmoid",
            Self::Points(_) => "points",
            Self::Power { .. } => "power",
        }
    }

    pub(super) fn at(&self, x: f64, shares_score: bool) -> f64 {
        match *self {
            Self::Line { slope, intercept } => slope * x + intercept,
            Self::Sigmoid { slope, intercept } => 1.0 / (1.0 + (-(slope * x + intercept)).exp()),
            Self::Points(ref points) => {
                let next = points.partition_point(|&[known, _]| known <= x);
                match (points[next.saturating_sub(1)], points.get(next).filter(|_| next > 0)) {
                    ([x0, y0], Some([x1, y1])) => (y1 - y0) / (x1 - x0) * (x - x0) + y0,
                    ([_, y], None) => y,
                }
            }
            Self::Power { offset, exponent } => {
                let ln = |p: f64| (p.clamp(0.0, 1.0) + offset).ln();
                match shares_score {
                    true => 1.0 / (1.0 + (exponent * (ln(1.0 - x) - ln(x))).exp()),
                    false => (exponent * ln(x)).exp(),
                }
            }
        }
    }

    pub(super) fn check(&self) -> Result<(), Error> {
        let numbers = match self {
            Self::Line { slope, intercept } | Self::Sigmoid { slope, intercept } => {
                &[*slope, *intercept][..]
            }
            Self::Points(points) => {
                ensure!(!points.is_empty(), Model, "has no points");
                let is_line = |[x0, y0]: &[f64; 2], [x1, y1]: &[f64; 2]| {
                    x0 < x1 && (x1 - x0).is_finite() && ((y1 - y0) / (x1 - x0)).is_finite()
                };
                ensure!(points.is_sorted_by(is_line), Model, "its points must ascend in x");
                points.as_flattened()
            }
            &Self::Power { offset, exponent } => {
                let fits = (f64::MIN_POSITIVE..1.0).contains(&offset) && exponent > 0.0;
                ensure!(fits, Model, "needs an offset between 0 and 1, and a positive exponent");
                &[exponent]
            }
        };
        ensure!(numbers.iter().all(|x| x.is_finite()), Model, "holds a number that is not finite");
        Ok(())
    }
}

impl ModelParts {
    /// How many sets of raw scores the targets have, one after another. Only a
    /// [calibrated](ModelParts::calibration) model has several.
    pub fn n_members(&self) -> usize {
        match self.calibration.len() {
            0 => 1,
            curves => curves / self.targets.iter().map(Target::n_scores).sum::<usize>().max(1),
        }
    }

    pub(crate) fn check_calibration(&self, member_scores: usize) -> Result<(), Error> {
        let curves = self.calibration.len();
        ensure!(curves <= MAX_SCORES, Limit, "the model has more than {MAX_SCORES} raw scores");
        ensure!(
            curves.is_multiple_of(member_scores),
            Model,
            "each member needs {member_scores} curves, but the calibration has {curves} in all"
        );
        ensure!(
            curves == 0 || self.link != Link::Sorted,
            Model,
            "sorted scores cannot be calibrated"
        );
        for (at, curve) in self.calibration.iter().enumerate() {
            curve.check().map_err(|e| e.at(format_args!("calibration: curve {at}")))?;
            let is_alike = curve.kind() == self.calibration[0].kind();
            ensure!(is_alike, Model, "the calibration's curves must all be of one kind");
        }
        Ok(())
    }
}

impl Model {
    /// Whether values and probabilities have the same bits everywhere, as raw scores always do.
    pub fn has_exact_outputs(&self) -> bool {
        let needs_exp =
            matches!(self.calibration.first(), Some(Curve::Sigmoid { .. } | Curve::Power { .. }));
        self.link.is_exact() && !needs_exp
    }

    /// Appends the mean of the members' outputs. It overwrites the scores, which are not yet linked.
    pub(crate) fn calibrate(&self, scores: &mut [f64], outputs: &mut Vec<f64>) {
        let (start, members) = (outputs.len(), self.n_members());
        outputs.resize(start + self.n_outputs(), 0.0);
        let width = scores.len() / members;
        for (scores, curves) in scores.chunks_mut(width).zip(self.calibration.chunks(width)) {
            self.apply_link(scores);
            let mut sums = outputs[start..].iter_mut();
            for (target, range) in self.target_scores() {
                let (own, shares_score) = (&mut scores[range.clone()], target.cutoff.is_some());
                for (score, curve) in own.iter_mut().zip(&curves[range]) {
                    *score = curve.at(*score, shares_score);
                }
                if own.len() > 1 {
                    normalize(own);
                }
                let complement = shares_score.then(|| 1.0 - own[0]);
                for (output, sum) in complement.iter().chain(&*own).zip(&mut sums) {
                    *sum += output;
                }
            }
        }
        for sum in &mut outputs[start..] {
            *sum = self.score_precision.round(*sum / members as f64);
        }
    }
}

/// Makes the shares add up to one. They are equal if all are zero.
fn normalize(shares: &mut [f64]) {
    let (total, even) = (shares.iter().sum::<f64>(), 1.0 / shares.len() as f64);
    shares.iter_mut().for_each(|share| *share = if total == 0.0 { even } else { *share / total });
}
