//! The record of how a model was made, in a model file.

use super::header::{number, read_pair, unless_empty};
use crate::document::{Value, each};
use crate::{
    Error, HeldOutErrors, HeldOutScores, Json, LearningStep, PruningStep, ScoreStep, Spread,
    Training,
};

pub(super) fn read(training: &Value<'_>) -> Result<Training, Error> {
    training.check_keys(&[
        "source",
        "parameters",
        "data_digest",
        "tree_indices",
        "pruning_curve",
        "learning_curve",
        "score_curve",
        "held_out_errors",
        "held_out_scores",
    ])?;
    let steps = |curve: &Value<'_>| each("step", curve.list()?, read_pruning_step);
    let rounds = |curve: &Value<'_>| each("step", curve.list()?, read_learning_step);
    let sizes = |curve: &Value<'_>| each("step", curve.list()?, read_score_step);
    Ok(Training {
        source: training.read_or_default("source", Value::text)?.to_owned(),
        parameters: training.read_or_default("parameters", Value::json_fields)?,
        data_digest: training.read_optional("data_digest", Value::text)?.map(str::to_owned),
        tree_indices: training.read_or_default("tree_indices", Value::numbers)?,
        pruning_curve: training.read_or_default("pruning_curve", steps)?,
        learning_curve: training.read_or_default("learning_curve", rounds)?,
        score_curve: training.read_or_default("score_curve", sizes)?,
        held_out_errors: training.read_or_default("held_out_errors", read_errors)?,
        held_out_scores: training.read_or_default("held_out_scores", read_scores)?,
    })
}

impl From<&Training> for Json {
    fn from(training: &Training) -> Self {
        Self::object([
            ("source", (&training.source).into()),
            ("parameters", Self::Object(training.parameters.clone().into_iter().collect())),
            ("data_digest", training.data_digest.as_ref().into()),
            ("tree_indices", unless_empty(training.tree_indices.iter().copied())),
            ("pruning_curve", unless_empty(training.pruning_curve.iter().map(pruning_step))),
            ("learning_curve", unless_empty(training.learning_curve.iter().map(learning_step))),
            ("score_curve", unless_empty(training.score_curve.iter().map(score_step))),
            ("held_out_errors", unless_empty(training.held_out_errors.iter().map(errors))),
            ("held_out_scores", unless_empty(training.held_out_scores.iter().map(scores))),
        ])
    }
}

fn read_pruning_step(step: &Value<'_>) -> Result<PruningStep, Error> {
    step.check_keys(&["alpha", "leaves", "error", "standard_error"])?;
    Ok(PruningStep {
        alpha: step.read("alpha", Value::number)?,
        leaves: step.read("leaves", Value::number)?,
        error: step.read("error", Value::number)?,
        standard_error: step.read("standard_error", Value::number)?,
    })
}

fn pruning_step(step: &PruningStep) -> Json {
    Json::object([
        ("alpha", step.alpha.into()),
        ("leaves", step.leaves.into()),
        ("error", step.error.into()),
        ("standard_error", step.standard_error.into()),
    ])
}

fn read_learning_step(step: &Value<'_>) -> Result<LearningStep, Error> {
    step.check_keys(&["rounds", "error", "standard_error"])?;
    Ok(LearningStep {
        rounds: step.read("rounds", Value::number)?,
        error: step.read("error", Value::number)?,
        standard_error: step.read("standard_error", Value::number)?,
    })
}

fn learning_step(step: &LearningStep) -> Json {
    Json::object([
        ("rounds", step.rounds.into()),
        ("error", step.error.into()),
        ("standard_error", step.standard_error.into()),
    ])
}

fn read_score_step(step: &Value<'_>) -> Result<ScoreStep, Error> {
    step.check_keys(&["size", "errors"])?;
    Ok(ScoreStep {
        size: step.read("size", Value::number)?,
        errors: step.read("errors", Value::numbers)?,
    })
}

fn score_step(step: &ScoreStep) -> Json {
    let errors = step.errors.iter().copied().map(number).collect();
    Json::object([("size", step.size.into()), ("errors", errors)])
}

fn read_errors(list: &Value<'_>) -> Result<Vec<HeldOutErrors>, Error> {
    each("target", list.list()?, |errors| {
        errors.check_keys(&[
            "rows",
            "predictions",
            "below",
            "above",
            "levels",
            "factors",
            "range",
            "whole_numbers",
        ])?;
        let predictions: Vec<f64> = errors.read("predictions", Value::numbers)?;
        let below: Vec<f64> = errors.column("below", predictions.len())?;
        let above: Vec<f64> = errors.column("above", predictions.len())?;
        let levels: Vec<f64> = errors.read("levels", Value::numbers)?;
        let factors: Vec<f64> = errors.column("factors", levels.len())?;
        let spread =
            |at: usize| Spread { prediction: predictions[at], below: below[at], above: above[at] };
        Ok(HeldOutErrors {
            rows: errors.read("rows", Value::number)?,
            spreads: (0..predictions.len()).map(spread).collect(),
            factors: levels.into_iter().zip(factors).map(Into::into).collect(),
            range: errors.read("range", read_pair)?,
            whole_numbers: errors.read_or_default("whole_numbers", Value::number)?,
        })
    })
}

fn errors(errors: &HeldOutErrors) -> Json {
    let spreads = |part: fn(&Spread) -> f64| errors.spreads.iter().map(part).map(number).collect();
    let factors = |at: usize| errors.factors.iter().map(|pair| number(pair[at])).collect();
    Json::object([
        ("rows", errors.rows.into()),
        ("predictions", spreads(|spread| spread.prediction)),
        ("below", spreads(|spread| spread.below)),
        ("above", spreads(|spread| spread.above)),
        ("levels", factors(0)),
        ("factors", factors(1)),
        ("range", errors.range.into_iter().map(number).collect()),
        ("whole_numbers", errors.whole_numbers.into()),
    ])
}

fn read_scores(list: &Value<'_>) -> Result<Vec<HeldOutScores>, Error> {
    each("target", list.list()?, |scores| {
        scores.check_keys(&["model", "linear", "constant"])?;
        Ok(HeldOutScores {
            model: scores.read_optional("model", Value::number)?,
            linear: scores.read_optional("linear", Value::number)?,
            constant: scores.read("constant", Value::number)?,
        })
    })
}

fn scores(&HeldOutScores { model, linear, constant }: &HeldOutScores) -> Json {
    Json::object([
        ("model", model.into()),
        ("linear", linear.into()),
        ("constant", constant.into()),
    ])
}
