//! The way in to each kind of model.

use treeforge_model::Model;

use crate::dates::Expansion;
use crate::problem::Problem;
use crate::support::progress::Callback;
use crate::{Budget, Dataset, Error, Fitted, Trainer, boost, budget, forest, inputs, tree};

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
        self.fit_any(data, None, progress)
    }

    /// Fits the model with the least cross-validated loss among those within a budget, calling
    /// `progress(done, total)` as it goes. That is a tree, a forest whose classifiers each cast one
    /// vote, or boosted trees whose values are small integers times a power of two. Options that are
    /// set are kept: a number of trees asks for a tree or forest, unless it is for boosting.
    ///
    /// # Errors
    /// As for [`Trainer::fit`], if a rule of pruning is set, or if nothing fits.
    pub fn fit_within(
        &self,
        data: &Dataset,
        budget: Budget,
        progress: &(dyn Fn(usize, usize) + Sync),
    ) -> Result<Fitted, Error> {
        budget::check(self)?;
        self.fit_any(data, Some(budget), progress)
    }

    fn fit_any(
        &self,
        data: &Dataset,
        budget: Option<Budget>,
        progress: Callback,
    ) -> Result<Fitted, Error> {
        // On a thread of the pool, handing work to the others is cheap enough to do at every split.
        rayon::scope(|_| {
            inputs::fit(self, data, progress, &|options, data, progress| {
                options.fit_with_dates(data, budget, progress)
            })
        })
    }

    fn fit_with_dates(
        &self,
        data: &Dataset,
        budget: Option<Budget>,
        progress: Callback,
    ) -> Result<Fitted, Error> {
        let Some(dates) = Expansion::of(self, data)? else {
            return self.fit_plain_columns(data, None, budget, progress);
        };
        // A model's size is that of the form which the user gets.
        let restored_size = budget.map(|budget| {
            let dates = &dates;
            move |model: &Model| {
                (budget.size)(&dates.restore(model.clone()).map_err(|error| error.to_string())?)
            }
        });
        let budget =
            budget.zip(restored_size.as_ref()).map(|(budget, size)| Budget { size, ..budget });
        dates.finish(dates.options.fit_plain_columns(
            &dates.data,
            Some(&dates),
            budget,
            progress,
        )?)
    }

    /// `dates` is where `data` came from, if it had any.
    fn fit_plain_columns(
        &self,
        data: &Dataset,
        dates: Option<&Expansion>,
        budget: Option<Budget>,
        progress: Callback,
    ) -> Result<Fitted, Error> {
        if let Some(budget) = budget {
            return budget::fit(self, data, dates, budget, progress);
        }
        let problem = Problem::new(self, data)?;
        let mut draft = if self.boosting.is_on {
            boost::fit(&problem, progress)?
        } else if self.is_forest() {
            forest::fit(&problem, progress)?
        } else {
            tree::fit(&problem, progress)?
        };
        let dated = dates.filter(|_| draft.report.estimate.is_some()).map(Expansion::for_baselines);
        draft.report.compare(self, dated.as_ref().unwrap_or(data), &mut draft.parts);
        if self.is_forest() {
            // Merged parts must equal one run, and no part knows the score of the whole.
            draft.parts.training.held_out_scores.iter_mut().for_each(|scores| scores.model = None);
        }
        draft.finish(&problem, self)
    }
}
