//! Choosing the settings and the number of rounds on held-out rows.
//!
//! Every candidate is boosted on every fold, in step, and scored at rounds about an eighth apart.
//! A candidate stops once it no longer improves, or could not catch up with the best.

use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;
use treeforge_model::{HeldOutErrors, LearningStep, Model, ScoreStep, Target};

use super::booster::{Booster, Prepared};
use super::held_out::{HeldOut, Losses, Score};
use super::settings::Settings;
use super::threads::Threads;
use super::{STEPS, defaults, export};
use crate::metrics::Metrics;
use crate::record::short;
use crate::support::progress::Progress;
use crate::{Error, Estimate, Pruning};

/// Losses within this share of each other are alike, and the smaller model wins.
const ALIKE: f64 = 0.002;
/// From this many rows up, runs take turns with all the threads, and so share one workspace.
const ROWS_FOR_TURNS: usize = 1 << 18;

/// What the held-out rows chose.
pub(super) struct Selection {
    pub(super) settings: Settings,
    /// For the final fit.
    pub(super) rounds: usize,
    pub(super) estimate: Estimate,
    pub(super) errors: Vec<HeldOutErrors>,
    pub(super) curve: Vec<LearningStep>,
    pub(super) score_curve: Vec<ScoreStep>,
    pub(super) notes: Vec<String>,
    /// The steps of progress that have been reported.
    pub(super) steps_taken: usize,
}

/// One of the settings, on all the folds.
struct Candidate<'a> {
    settings: Settings,
    /// A run for each fold; none once it has stopped.
    runs: Vec<Booster<'a>>,
    checkpoints: Vec<Checkpoint>,
}

/// A candidate after some rounds.
struct Checkpoint {
    rounds: usize,
    /// The numbers that the trees of all the folds would store.
    size: usize,
    /// For each part of each fold.
    scores: Vec<Score>,
    loss: f64,
}

pub(super) fn run(
    prepared: &Prepared,
    held_out: &HeldOut,
    settings: &[Settings],
    progress: &Progress,
) -> Result<Selection, Error> {
    let options = prepared.problem.options;
    let most_rounds = options.trees.unwrap_or(defaults::MOST_ROUNDS);
    let outline = export::outline(prepared)?;
    let outline = options.threshold.into_iter().try_fold(outline, Model::with_threshold)?;
    let start = |&settings: &Settings| {
        let folds = held_out.folds.iter().enumerate();
        let runs = folds.map(|(at, fold)| Booster::new(prepared, settings, &fold.training, at));
        Candidate { settings, runs: runs.collect(), checkpoints: Vec::new() }
    };
    let mut candidates: Vec<_> = settings.iter().map(start).collect();

    let runs = candidates.len() * held_out.folds.len();
    let (mut rounds, mut steps_taken) = (0, 0);
    while rounds < most_rounds && candidates.iter().any(Candidate::is_running) {
        rounds = most_rounds.min(rounds + 1 + rounds / 8);
        advance(prepared, held_out, &outline, &mut candidates, rounds);
        options.cancel.check()?;
        let best = candidates.iter().map(Candidate::best_loss).fold(f64::INFINITY, f64::min);
        for candidate in candidates.iter_mut().filter(|c| c.is_running() && c.should_stop(best)) {
            candidate.runs.clear();
        }
        // The end is not known, so the share done only approaches this stage's share of the work.
        let expected = (defaults::TRAVEL / settings[0].learning_rate).min(most_rounds as f64 / 4.0);
        let share = rounds as f64 / (rounds as f64 + expected) * runs as f64 / (runs + 1) as f64;
        let steps = (share * STEPS as f64) as usize;
        progress.advance(steps - std::mem::replace(&mut steps_taken, steps));
    }

    let rule = options.pruning_rule();
    let (candidate, chosen) = choose(&candidates, None, rule);
    let mut metrics = Metrics::new(&outline.targets);
    for part in 0..chosen.scores.len() {
        let left_out = (chosen.scores.len() > 1).then_some(part);
        metrics.merge(&choose(&candidates, left_out, rule).1.scores[part].metrics);
    }
    let mut notes = Vec::new();
    if chosen.rounds == most_rounds && candidate.is_running() {
        notes.push(format!(
            "the held-out loss was still falling after {most_rounds} rounds; more `trees` or a \
             higher `learning_rate` may do better"
        ));
    }
    // More rows bear more rounds.
    let most_trained = held_out.folds.iter().map(|fold| fold.training.count).max().unwrap_or(1);
    let growth = (held_out.final_rows as f64 / most_trained as f64).sqrt();
    let rounds = most_rounds.min((chosen.rounds as f64 * growth).round() as usize);
    let settings = candidate.settings;
    let curve = candidate.checkpoints.iter().map(Checkpoint::step).collect();
    let scored = candidate.checkpoints.iter().filter(|_| !prepared.problem.chooses_by_score());
    let score_curve = scored.map(|at| at.score_step(&outline.targets)).collect();
    // Summarising the errors takes memory, so the runs give up theirs first.
    drop(candidates);
    Ok(Selection {
        settings,
        rounds,
        errors: metrics.predictions.errors_in(prepared.problem),
        estimate: Estimate { method: held_out.method, metrics },
        curve,
        score_curve,
        notes,
        steps_taken,
    })
}

/// Takes each running candidate to this many rounds, and gives it a checkpoint there.
fn advance(
    prepared: &Prepared,
    held_out: &HeldOut,
    outline: &Model,
    candidates: &mut [Candidate],
    rounds: usize,
) {
    let threads = rayon::current_num_threads();
    let runs: usize = candidates.iter().map(|candidate| candidate.runs.len()).sum();
    let takes_turns = prepared.bins.rows >= ROWS_FOR_TURNS;
    let grain = if takes_turns { usize::MAX } else { 1 };
    let threads = Threads(if takes_turns || runs < 2 * threads { threads } else { 1 });
    candidates.par_iter_mut().with_min_len(grain).filter(|c| c.is_running()).for_each(
        |candidate| {
            let size = AtomicUsize::new(candidate.checkpoints.last().map_or(0, |last| last.size));
            let runs = candidate.runs.par_iter_mut().zip(&held_out.folds).with_min_len(grain);
            let scores = runs.flat_map(|(run, fold)| {
                while run.rounds < rounds && prepared.problem.options.cancel.check().is_ok() {
                    run.round(threads, |new| size.fetch_add(new.size(), Ordering::Relaxed));
                }
                fold.parts.par_iter().map(|rows| Score::new(prepared, outline, &run.scores, rows))
            });
            let scores: Vec<_> = scores.collect();
            let loss = losses(&scores, None).mean();
            candidate.checkpoints.push(Checkpoint {
                rounds,
                size: size.into_inner(),
                scores,
                loss,
            });
        },
    );
}

/// The smallest model whose loss is like the best, on all the parts but one.
fn choose<'a, 'b>(
    candidates: &'a [Candidate<'b>],
    left_out: Option<usize>,
    rule: Pruning,
) -> (&'a Candidate<'b>, &'a Checkpoint) {
    let all = candidates.iter().flat_map(|candidate| {
        candidate.checkpoints.iter().map(move |at| (candidate, at, losses(&at.scores, left_out)))
    });
    let best = all.clone().min_by(|a, b| a.2.mean().total_cmp(&b.2.mean())).expect("a round");
    let slack =
        if rule == Pruning::CvOneSe { best.2.standard_error() } else { ALIKE * best.2.mean() };
    let alike = all.filter(|(_, _, losses)| losses.mean() <= best.2.mean() + slack);
    let (candidate, checkpoint, _) = alike.min_by_key(|(_, at, _)| at.size).unwrap_or(best);
    (candidate, checkpoint)
}

fn losses(scores: &[Score], left_out: Option<usize>) -> Losses {
    let kept = scores.iter().enumerate().filter(|&(part, _)| Some(part) != left_out);
    kept.map(|(_, score)| score.losses).fold(Losses::default(), Losses::plus)
}

impl Candidate<'_> {
    fn is_running(&self) -> bool {
        !self.runs.is_empty()
    }

    fn best_loss(&self) -> f64 {
        self.best_loss_until(1.0)
    }

    /// The least loss within this share of the rounds so far.
    fn best_loss_until(&self, share: f64) -> f64 {
        let rounds = self.checkpoints.last().map_or(0.0, |last| share * last.rounds as f64);
        let early = self.checkpoints.iter().filter(|at| at.rounds as f64 <= rounds);
        early.map(|at| at.loss).fold(f64::INFINITY, f64::min)
    }

    /// `best` is the least loss of any candidate.
    fn should_stop(&self, best: f64) -> bool {
        // Before the steps add up to this, a loss says little about where it will end.
        const LEAST_TRAVEL: f64 = 2.0;
        let loss = self.best_loss();
        if self.runs[0].rounds as f64 * self.settings.learning_rate < LEAST_TRAVEL {
            return false;
        }
        let has_levelled = self.best_loss_until(0.7) - loss <= ALIKE * loss;
        // Each doubling of the rounds tends to gain less than the last did.
        let hope = loss - 2.0 * (self.best_loss_until(0.5) - loss);
        has_levelled || hope > best
    }
}

impl Checkpoint {
    fn step(&self) -> LearningStep {
        let standard_error = short(losses(&self.scores, None).standard_error());
        LearningStep { rounds: self.rounds, error: short(self.loss), standard_error }
    }

    fn score_step(&self, targets: &[Target]) -> ScoreStep {
        let mut all = Metrics::new(targets);
        self.scores.iter().for_each(|score| all.merge(&score.metrics));
        let errors =
            all.targets().iter().zip(targets).map(|(own, target)| short(own.error(target)));
        ScoreStep { size: self.rounds, errors: errors.collect() }
    }
}
