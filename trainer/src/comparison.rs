//! The held-out score beside the baselines', as the report and the model record them.

use treeforge_model::{HeldOutScores, ModelParts};

use crate::{Dataset, Report, Trainer};

impl Report {
    /// Scores the baselines on the rows of the estimate, if there is one.
    pub(crate) fn compare(&mut self, options: &Trainer, data: &Dataset, parts: &mut ModelParts) {
        let Some(estimate) = &self.estimate else { return };
        self.baselines = options.baselines(data, estimate.method);
        let targets = parts.targets.iter().zip(estimate.metrics.targets()).zip(&self.baselines);
        let scores = targets.map(|((target, metrics), baseline)| {
            let model = Some(metrics.error(target)).filter(|error| error.is_finite());
            let (linear, constant) = (baseline.linear, baseline.constant);
            constant.is_finite().then_some(HeldOutScores { model, linear, constant })
        });
        parts.training.held_out_scores = scores.collect::<Option<_>>().unwrap_or_default();
    }
}
