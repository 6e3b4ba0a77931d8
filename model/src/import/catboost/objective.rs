//! What a CatBoost model's raw scores stand for, from what its file says of its training.

use std::collections::HashMap;

use crate::document::Value;
use crate::import::signature::{Task, label};
use crate::prose::excerpt;
use crate::{Error, Json, Link, Quantile, Target, ensure, error};

/// The losses whose prediction is the raw score.
const RAW: [&str; 27] = [
    "RMSE",
    "MAE",
    "MAPE",
    "Quantile",
    "MultiQuantile",
    "GroupQuantile",
    "LogLinQuantile",
    "Expectile",
    "Huber",
    "LogCosh",
    "Lq",
    "RMSPE",
    "Cox",
    "SurvivalAft",
    "MultiRMSE",
    "MultiRMSEWithMissingValues",
    "PairLogit",
    "PairLogitPairwise",
    "YetiRank",
    "YetiRankPairwise",
    "QueryRMSE",
    "QuerySoftMax",
    "QueryCrossEntropy",
    "StochasticFilter",
    "StochasticRank",
    "LambdaMart",
    "Combination",
];

const SEVERAL_TARGETS: [&str; 5] =
    ["MultiRMSE", "MultiRMSEWithMissingValues", "MultiLogloss", "MultiCrossEntropy", "SurvivalAft"];

pub(super) struct Objective {
    /// The loss, or nothing if the file does not say.
    pub(super) name: String,
    pub(super) link: Link,
    pub(super) targets: Vec<Target>,
}

/// `info` is the file's object of notes on the model.
pub(super) fn read(info: &Value<'_>, scores: usize) -> Result<Objective, Error> {
    let loss = loss(info)?;
    let name = name(&loss);
    let classes = setting(info, "class_params")?.or(setting(info, "multiclass_params")?);

    let sigmoid = Link::Sigmoid { scale: 1.0 };
    let is_custom = name.is_empty() || name.contains("UserDefined") || name.starts_with("User");
    let (link, task) = match name {
        "Logloss" | "CrossEntropy" | "Focal" | "MultiLogloss" | "MultiCrossEntropy" => {
            (sigmoid, Task::Binary(cutoff(info)?))
        }
        "MultiClass" => (Link::Softmax, Task::Multiclass),
        "MultiClassOneVsAll" => (sigmoid, Task::Multiclass),
        "Poisson" | "Tweedie" => (Link::Exp, Task::Regression),
        "RMSEWithUncertainty" => (Link::MeanAndVariance, Task::Regression),
        _ if is_custom && classes.is_some() && scores == 1 => {
            (sigmoid, Task::Binary(cutoff(info)?))
        }
        _ if is_custom && classes.is_some() => (Link::Softmax, Task::Multiclass),
        _ if is_custom || RAW.contains(&name) => (Link::Identity, Task::Regression),
        _ => return Err(error!(Unsupported, "the loss {} is not supported", excerpt(name))),
    };

    let mut targets = task.targets(scores)?;
    targets.iter_mut().for_each(|target| target.unlabelled = false);
    match (name, &mut targets[..], &classes) {
        ("MultiQuantile", targets, _) => name_quantiles(&loss, targets),
        ("RMSEWithUncertainty", [mean, variance], _) => {
            (mean.name, variance.name) = ("target".to_owned(), "variance".to_owned());
        }
        (_, [target], Some(classes)) if !target.classes.is_empty() => {
            label_classes(classes, target)?
        }
        _ => {}
    }
    Ok(Objective { name: name.to_owned(), link, targets })
}

/// Whether two CTRs of one type and combination may count the rows by different classes.
pub(super) fn divides_target_twice(info: &Value<'_>) -> Result<bool, Error> {
    let params = setting(info, "params")?.unwrap_or_default();
    let options = field(&params, "cat_feature_params").map_or(&[][..], Json::fields);
    let repeats_a_type = |ctrs: &Json| {
        let mut divisions = HashMap::new();
        ctrs.items().iter().any(|ctr| {
            let (kind, division) = (field(ctr, "ctr_type"), field(ctr, "target_binarization"));
            *divisions.entry(kind.and_then(Json::as_str)).or_insert(division) != division
        })
    };
    // The lists for single features are in an object of their own.
    let mut lists = options
        .iter()
        .flat_map(|(_, option)| option.fields().iter().map(|(_, list)| list).chain([option]));
    Ok(SEVERAL_TARGETS.contains(&name(&loss(info)?)) || lists.any(repeats_a_type))
}

fn loss(info: &Value<'_>) -> Result<Json, Error> {
    let loss = setting(info, "params")?.and_then(|params| field(&params, "loss_function").cloned());
    Ok(loss.or(setting(info, "loss_function")?).unwrap_or_default())
}

fn name(loss: &Json) -> &str {
    field(loss, "type").unwrap_or(loss).as_str().unwrap_or_default()
}

/// Reads a note that is JSON, which may be spelled in a string.
fn setting(info: &Value<'_>, key: &str) -> Result<Option<Json>, Error> {
    info.read_optional(key, |value| match value {
        Value::Text(text) if text.starts_with('{') => text.parse(),
        _ => value.json(),
    })
}

fn field<'j>(object: &'j Json, key: &str) -> Option<&'j Json> {
    object.fields().iter().find(|(name, _)| name == key).map(|(_, value)| value)
}

/// The second class needs a raw score above the log-odds of `set_probability_threshold`.
fn cutoff(info: &Value<'_>) -> Result<f64, Error> {
    const KEY: &str = "binclass_probability_threshold";
    let threshold: f64 = info.read_optional(KEY, Value::number)?.unwrap_or(0.5);
    ensure!((0.0..=1.0).contains(&threshold), Model, "{KEY} is {threshold}");
    Ok((-(1.0 / threshold - 1.0).ln()).next_up().min(f64::MAX))
}

/// A score's number leads to a position among the names or, without names, to the label itself.
/// Classes that training never saw have no score.
fn label_classes(classes: &Json, target: &mut Target) -> Result<(), Error> {
    let list = |key| field(classes, key).map_or(&[][..], Json::items);
    let (names, count) = (list("class_names"), target.classes.len());
    let positions = Vec::from_iter(list("class_to_label").iter().filter_map(Json::as_f64));
    let labels = if positions.len() == count && (target.cutoff.is_none() || names.is_empty()) {
        let named = |&at: &f64| names.get(at as usize).map(label);
        let label = |at: &f64| if names.is_empty() { Some(at.to_string()) } else { named(at) };
        positions.iter().map(label).collect()
    } else if names.is_empty() {
        return Ok(());
    } else {
        (names.len() == count).then(|| names.iter().map(label).collect())
    };
    target.classes =
        labels.ok_or_else(|| error!(Model, "its class names do not fit its scores"))?;
    Ok(())
}

fn name_quantiles(loss: &Json, targets: &mut [Target]) {
    let levels = field(loss, "params").and_then(|params| field(params, "alpha")?.as_str());
    let levels =
        levels.unwrap_or_default().split(',').filter_map(|level| level.trim().parse().ok());
    let levels: Vec<f64> = levels.filter(|level| 0.0 < *level && *level < 1.0).collect();
    if levels.len() == targets.len() && levels.is_sorted_by(|a, b| a < b) {
        for (target, level) in targets.iter_mut().zip(levels) {
            target.name = format!("target_q{level}");
            target.quantile = Some(Quantile { column: "target".to_owned(), level });
        }
    }
}
