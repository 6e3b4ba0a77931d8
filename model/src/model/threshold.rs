//! Decision thresholds: choosing between two classes at another probability than one half.

use crate::{Combine, Curve, Error, Link, Model, Target, Threshold, ensure};

impl Threshold {
    /// Checks a threshold as a user gives it.
    ///
    /// # Errors
    /// Unless it is from 0 to 1.
    pub fn check_probability(probability: f64) -> Result<(), Error> {
        let fits = (0.0..=1.0).contains(&probability);
        ensure!(fits, Options, "`threshold` is a probability, from 0 to 1, not {probability}");
        Ok(())
    }
}

impl Target {
    /// Checks that a [threshold](Model::with_threshold) can apply.
    ///
    /// # Errors
    /// Unless there are two classes.
    pub fn check_takes_threshold(&self) -> Result<(), Error> {
        let (name, count) = (&self.name, self.classes.len());
        ensure!(count > 0, Options, "`threshold` needs classes, but {name:?} is a number");
        ensure!(count == 2, Options, "`threshold` needs two classes, but {name:?} has {count}");
        Ok(())
    }
}

impl Model {
    /// The same model, but each target predicts its second class when that has at least this
    /// probability. No score or probability changes.
    ///
    /// # Errors
    /// Unless every target has two classes, and the probability is from 0 to 1.
    pub fn with_threshold(self, probability: f64) -> Result<Self, Error> {
        Threshold::check_probability(probability)?;
        // An `f32` probability that prints as the threshold has reached it.
        let least = self.score_precision.round(probability);
        let mut parts = self.into_parts();
        // The accuracy that training recorded was at its own threshold.
        if parts.training.parameters.get("threshold") != Some(&probability.into()) {
            parts.training.held_out_scores.iter_mut().for_each(|scores| scores.model = None);
            parts.training.score_curve.clear();
        }
        Self::new(parts)?.with_class_from(1, least)
    }

    /// Makes each target predict `class` when that has at least this probability.
    pub(crate) fn with_class_from(self, class: usize, probability: f64) -> Result<Self, Error> {
        self.targets.iter().try_for_each(Target::check_takes_threshold)?;
        let precision = self.score_precision;
        let cutoff = precision.least_where(|raw| match class {
            0 => precision.round(1.0 - self.linked(raw)) < probability,
            _ => self.linked(raw) >= probability,
        });
        let least_raw = precision.least_where(|raw| self.linked(raw) >= probability);
        let mut parts = self.into_parts();
        // No one raw score then gives a probability, so the probabilities themselves must decide.
        if parts.link == Link::Softmax && parts.calibration.is_empty() {
            parts.calibration = vec![Curve::IDENTITY; parts.base_scores.len()];
        }
        for target in &mut parts.targets {
            match &mut target.cutoff {
                _ if !parts.calibration.is_empty() => {
                    target.threshold = Some(Threshold { class, least: probability });
                }
                Some(own) => *own = cutoff,
                None => target.threshold = Some(Threshold { class, least: least_raw }),
            }
        }
        Self::new(parts)
    }

    /// The class of this target that a threshold favours, and the probability from which it does.
    /// `None` if the likeliest class is predicted.
    pub fn threshold(&self, target: usize) -> Option<(usize, f64)> {
        let target = &self.targets[target];
        if !self.calibration.is_empty() {
            return target.threshold.map(|Threshold { class, least }| (class, least));
        }
        if let Some(Threshold { class, least }) = target.threshold {
            return Some((class, self.linked(least)));
        }
        let probability = self.linked(target.cutoff?);
        ((probability - 0.5).abs() > 1e-6 && self.link != Link::Step).then_some((1, probability))
    }

    /// What the link makes of one raw score.
    fn linked(&self, raw: f64) -> f64 {
        let mut score = [raw];
        self.average_if(Combine::MeanInLink, &mut score);
        self.link.apply(&mut score, self.score_precision);
        score[0]
    }
}
