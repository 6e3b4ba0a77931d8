//! The way in to each kind of model.

use crate::dates::Expansion;
use crate::problem::Problem;
use crate::support::progress::Callback;
use crate::{Dataset, Error, Fitted, Trainer, boost, forest, inputs, tree};

impl Trainer {
    /// Fits a tree, a forest or boosted trees.
    ///
    /// # Errors
    /// If an option is out of range, or does not suit the data.
    pub fn fit(&self, data: &Dataset) -> Result<Fitted, Error> {
        self.fit_with_progress(data, &|_, _| {})
    }

    /// Like [`Trainer::fit`], calling `progress(done, total)` from any thread as work finishes.
    ///
    /// # Errors
    /// As for [`Trainer::fit`].
    pub fn fit_with_progress(
        &self,
        data: &Dataset,
        progress: &(dyn Fn(usize, usize) + Sync),
    ) -> Result<Fitted, Error> {
        let fit = |options: &Self, data: &_, progress: Callback| {
            options.fit_with_progress(data, progress)
        };
        if let Some(fitted) = inputs::fit_to_fewer(self, data, progress, &fit) {
            return fitted;
        }
        if let Some(dates) = Expansion::of(self, data)? {
            return dates.finish(dates.options.fit_with_progress(&dates.data, progress)?);
        }
        let problem = Problem::new(self, data)?;
        let mut draft = if self.boosting.is_on {
            boost::fit(&problem, progress)?
        } else if self.is_forest() {
            forest::fit(&problem, progress)?
        } else {
            tree::fit(&problem, progress)?
        };
        draft.report.compare(&problem, &mut draft.parts);
        if self.is_forest() {
            // Merged parts must equal one run, and no part knows the score of the whole.
            draft.parts.training.held_out_scores.iter_mut().for_each(|scores| scores.model = None);
        }
        draft.finish(&problem, self)
    }
}
