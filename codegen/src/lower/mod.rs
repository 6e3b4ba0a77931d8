//! The first stage: from a model and options to simplified trees, and what their leaves mean.

pub(crate) mod arithmetic;
pub(crate) mod contributions;
mod dates;
pub(crate) mod derived;
pub(crate) mod domain;
pub(crate) mod forest;
pub(crate) mod inputs;
mod passes;
pub(crate) mod probes;
mod recoding;
pub(crate) mod rewrite;
#[cfg(test)]
pub(crate) mod samples;
mod terms;
mod trees;
pub(crate) mod whole;

use std::rc::Rc;

use treeforge_model::{Error, Interval, Link, Model};

use crate::options::{Entry, Options};
use crate::target::{Stack, Target};
use crate::types::Type;
use arithmetic::Arithmetic;
use contributions::Contributions;
use derived::{Derivation, Recoding};
use domain::Domain;
use forest::Forest;
use rewrite::Rewritten;
use whole::Whole;

/// All that the later stages know of a model.
pub(crate) struct Lowered<'a> {
    pub(crate) domain: Domain,
    pub(crate) rewritten: Rewritten<'a>,
    /// What extends a row before any job reads it.
    pub(crate) derivations: Vec<Derivation<'a>>,
    /// The type of values and probabilities.
    pub(crate) output: Type,
    /// The first holds the [first entry](Options::first_entry).
    pub(crate) jobs: Vec<Job>,
    pub(crate) contributions: Option<Contributions>,
    /// None, or one for each target.
    pub(crate) intervals: Vec<Interval>,
}

/// Trees, and the public functions that are computed from their leaves. A model may need two
/// jobs, since its class can often be had more cheaply than its probabilities.
pub(crate) struct Job {
    pub(crate) forest: Forest,
    /// `None` if the leaves hold the answer itself.
    pub(crate) summation: Option<Summation>,
    /// The functions for one row.
    pub(crate) entries: Vec<Entry>,
    /// The functions for many rows.
    pub(crate) batches: Vec<Entry>,
    /// What each row of a tile takes if its derived columns are found a column at a time, or `None`
    /// if they cannot be.
    pub(crate) crossing_bytes: Option<usize>,
    /// The derived columns that a tile finds from the ranks of their features, in order.
    pub(crate) recodings: Vec<Rc<Recoding>>,
}

/// How a job's leaves are added up.
pub(crate) struct Summation {
    pub(crate) arithmetic: Arithmetic,
    pub(crate) n_scores: usize,
    /// The model that is summed, if it is in whole numbers.
    pub(crate) substitute: Option<Whole>,
}

pub(crate) fn lower<'a>(
    model: &'a Model,
    options: &Options,
    target: Target,
) -> Result<Lowered<'a>, Error> {
    dates::check(model, options.input_type(model))?;
    let (domain, rewritten) = (Domain::new(model, options)?, Rewritten::new(model, options)?);
    let mut jobs = jobs(&rewritten.model, &domain, options, target);
    let intervals = options.interval.map_or(Ok(Vec::new()), |level| model.intervals(level))?;
    let lowering = trees::Lowering::new(model, &domain);
    let derivations = derived::derivations(model, &lowering)?;
    let contributions =
        options.contributions.then(|| Contributions::new(model, &lowering)).transpose()?;
    let crossing_bytes = derived::crossing_bytes(&derivations, &domain);
    for job in &mut jobs {
        (job.crossing_bytes, job.recodings) = (crossing_bytes, derived::recodings(&derivations));
    }
    let output = options.output_type();
    Ok(Lowered { domain, rewritten, derivations, output, jobs, intervals, contributions })
}

/// Shares out the wanted functions: first those that have a short cut, then the rest.
fn jobs(model: &Model, domain: &Domain, options: &Options, target: Target) -> Vec<Job> {
    let mut entries: Vec<_> = [Entry::Predict, Entry::PredictProba, Entry::PredictRaw]
        .into_iter()
        .filter(|entry| *entry != Entry::PredictProba || model.is_classifier())
        .filter(|entry| options.only.is_none_or(|only| only == *entry))
        .collect();
    let mut batches = entries.clone();
    batches.retain(|entry| options.only.is_none() && *entry != Entry::PredictRaw);

    let (output, mut jobs) = (options.output_type(), Vec::new());
    let is_plain = model.calibration.is_empty();
    let has_answers = is_plain
        && model.trees.len() == 1
        && model.targets.len() == 1
        && (model.is_classifier() || model.link == Link::Identity);
    if entries[0] == Entry::Predict && has_answers {
        // Without a link, a regression tree's raw score is its answer too.
        let takes = |entry: &mut Entry| *entry == Entry::Predict || !model.is_classifier();
        let ty = if model.is_classifier() { Type::Class } else { output };
        jobs.push(Job {
            forest: trees::of_answers(model, domain, ty),
            summation: None,
            crossing_bytes: None,
            recodings: Vec::new(),
            entries: entries.extract_if(.., takes).collect(),
            batches: batches.extract_if(.., takes).collect(),
        });
    } else if is_plain && !target.has_fpu {
        let (is_small, substitute) = (target.stack == Stack::Small, Whole::new(model));
        let finds_class = entries[0] == Entry::Predict && model.is_classifier();
        // Tiles run only where there is an FPU after all, which is far faster than soft floats.
        let takes_batch = substitute.is_some() || is_small;
        let takes_all =
            substitute.is_some() && (is_small || !model.is_classifier() && output.is_float());
        if takes_all || finds_class {
            let arithmetic = match &substitute {
                Some(whole) => Arithmetic::Integers(whole.ty),
                None => Arithmetic::SoftFloats(model.score_precision),
            };
            let takes = |entry: &mut Entry| takes_all || *entry == Entry::Predict;
            let batches = batches.extract_if(.., |entry| takes(entry) && takes_batch).collect();
            let summation = Summation { arithmetic, n_scores: model.n_scores(), substitute };
            jobs.push(summation.job(
                model,
                domain,
                entries.extract_if(.., takes).collect(),
                batches,
            ));
        }
    }
    if !entries.is_empty() {
        let arithmetic = match output.is_float() {
            true => Arithmetic::Floats(model.score_precision),
            false => Arithmetic::Integers(output),
        };
        let summation = Summation { arithmetic, n_scores: model.n_scores(), substitute: None };
        jobs.push(summation.job(model, domain, entries, batches));
    }
    jobs
}

impl Summation {
    fn job(self, model: &Model, domain: &Domain, entries: Vec<Entry>, batches: Vec<Entry>) -> Job {
        let model = self.substitute.as_ref().map_or(model, |whole| &whole.model);
        let forest = trees::of_terms(model, domain, self.arithmetic);
        let summation = Some(self);
        Job { forest, summation, entries, batches, crossing_bytes: None, recodings: Vec::new() }
    }

    /// The size of one row's sums.
    pub(crate) fn bytes(&self) -> usize {
        self.n_scores * self.arithmetic.ty().bytes()
    }
}
