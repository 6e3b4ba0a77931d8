//! scikit-learn estimators, from the arrays that `treeforge.export` writes out.

mod categories;
mod histogram;
mod isolation;
mod tree;
mod values;

use super::declared::Declared;
use super::reading::Reading;
use super::signature::{self, Task};
use crate::document::{Value, each, numbers};
use crate::{Combine, Error, Link, Model, ModelParts, Precision, Target, ensure, error};

pub(super) const FORMAT: &str = "treeforge-scikit-learn";
const VERSION: u64 = 2;

/// Older releases keep class counts in their nodes, and code categories differently.
const OLDEST_LIBRARY: [u32; 2] = [1, 4];

pub(super) fn read(
    document: &Value<'_>,
    file_size: usize,
    declared: &Declared,
) -> Result<Reading, Error> {
    let (library, _) = check_versions(document)?;
    let estimator = document.read("estimator", Value::text)?;
    let names = document.read_or_default("feature_names", Value::texts)?;
    let positional = names.is_empty();
    let features =
        signature::features(names, document.read("n_features", Value::number)?, file_size)?;
    let mut parts =
        ModelParts { positional, ..ModelParts::new(features, targets(document)?, Vec::new()) };
    parts.training.source = format!("scikit-learn {library}");
    parts.training.parameters = document.read_or_default("parameters", Value::json_fields)?;
    parts.training.parameters.insert("estimator".to_owned(), estimator.into());

    let trees = document.read("trees", Value::list)?;
    let exported = document.read_or_default("declared", read_declared)?;
    let (encodings, notes) = categories::read(document, &mut parts, [&exported, declared])?;
    let family = estimator.strip_suffix("Regressor").or(estimator.strip_suffix("Classifier"));
    match family {
        Some("DecisionTree" | "ExtraTree" | "RandomForest" | "ExtraTrees") => {
            parts.combine = if trees.len() > 1 { Combine::Mean } else { Combine::Sum };
            let mut sets = tree::SetReader::new(&encodings);
            parts.trees =
                each("tree", trees, |arrays| tree::read_plain(arrays, &parts, &mut sets))?;
        }
        Some("GradientBoosting") => {
            check_init_is_constant(document)?;
            let scores = start_boosting(document, 0.0, &mut parts)?;
            let rate = document.read("learning_rate", Value::number)?;
            // The estimator refuses missing values, so training saw none.
            parts.features.iter_mut().for_each(|feature| feature.has_missing = false);
            parts.trees = each("tree", trees.iter().enumerate(), |(index, arrays)| {
                tree::read_stage(arrays, index % scores, rate, &parts)
            })?;
        }
        Some("HistGradientBoosting") => {
            let scores = start_boosting(document, 0_f64.next_up(), &mut parts)?;
            parts.input_precision = Precision::F64;
            let columns = histogram::column_order(&encodings);
            parts.trees = each("tree", trees.iter().enumerate(), |(index, arrays)| {
                histogram::read_tree(arrays, index % scores, &columns, &encodings)
            })?;
        }
        None if estimator == "IsolationForest" => isolation::read(document, &mut parts)?,
        _ => return Err(error!(Unsupported, "the estimator {estimator:?} is not supported")),
    }
    Ok(Reading { model: exported.apply(Model::new(parts)?)?, notes })
}

/// The importer's options, as they were given to `treeforge.export`.
pub(super) fn read_declared(options: &Value<'_>) -> Result<Declared, Error> {
    options.check_keys(&["categories", "classes", "missing_values"])?;
    let named = |entry: &Value<'_>| {
        Ok((entry.read("column", Value::text)?.to_owned(), entry.read("names", Value::texts)?))
    };
    Ok(Declared {
        categories: options
            .read_or_default("categories", |all| each("entry", all.list()?, named))?,
        codes: Vec::new(),
        classes: options.read_optional("classes", Value::texts)?,
        missing_values: options.read_or_default("missing_values", Value::numbers)?,
        threshold: None,
    })
}

/// Returns the release of scikit-learn that fitted the estimator, and its first two numbers.
pub(super) fn check_versions<'a>(document: &'a Value<'_>) -> Result<(&'a str, [u32; 2]), Error> {
    let version: u64 = document.read("version", Value::number)?;
    ensure!(
        (1..=VERSION).contains(&version),
        Unsupported,
        "the export has format version {version}, but this Treeforge reads up to {VERSION}; upgrade \
         Treeforge"
    );
    let library = document.read("library_version", Value::text)?;
    let release: Vec<u32> = library.split('.').map_while(|part| part.parse().ok()).collect();
    let [major, minor] = OLDEST_LIBRARY;
    ensure!(
        release[..] >= OLDEST_LIBRARY[..],
        Unsupported,
        "scikit-learn {library:?} is not supported, only {major}.{minor} and later"
    );
    Ok((library, [release[0], release.get(1).copied().unwrap_or(0)]))
}

fn targets(document: &Value<'_>) -> Result<Vec<Target>, Error> {
    let mut targets = Task::Regression.targets(document.read("n_outputs", Value::number)?)?;
    ensure!(!targets.is_empty(), Model, "the model has no targets");
    name_targets(document, &mut targets)?;
    if document.get("classes").is_some() {
        let lists = document.read("classes", |lists| each("list", lists.list()?, Value::texts))?;
        let lists = numbers::sized("classes", lists, targets.len())?;
        targets.iter_mut().zip(lists).for_each(|(target, classes)| target.classes = classes);
    }
    Ok(targets)
}

pub(super) fn name_targets(document: &Value<'_>, targets: &mut [Target]) -> Result<(), Error> {
    if document.get("target_names").is_some() {
        let names = document.read("target_names", Value::texts)?;
        let names = numbers::sized("target_names", names, targets.len())?;
        targets.iter_mut().zip(names).for_each(|(target, name)| target.name = name);
    }
    Ok(())
}

fn check_init_is_constant(document: &Value<'_>) -> Result<(), Error> {
    let init = document.read("init", Value::text)?;
    let strategy = document.read_or_default("init_strategy", Value::text)?;
    let is_constant = matches!(
        (init, strategy),
        ("zero" | "DummyRegressor", _)
            | ("DummyClassifier", "prior" | "most_frequent" | "constant" | "uniform")
    );
    ensure!(
        is_constant,
        Unsupported,
        "the init estimator {init:?} is not supported: its score varies by row"
    );
    Ok(())
}

/// Sets the base scores, the link and a binary classifier's cutoff. Returns the number of scores.
fn start_boosting(
    document: &Value<'_>,
    cutoff: f64,
    parts: &mut ModelParts,
) -> Result<usize, Error> {
    let [target] = &mut parts.targets[..] else {
        return Err(error!(Model, "a boosted estimator has exactly one target"));
    };
    parts.link = match (document.read("loss", Value::text)?, target.classes.len()) {
        ("squared_error" | "absolute_error" | "huber" | "quantile", 0) => Link::Identity,
        ("poisson" | "gamma", 0) => Link::Exp,
        ("log_loss", 2) => Link::Sigmoid { scale: 1.0 },
        ("exponential", 2) => Link::Sigmoid { scale: 2.0 },
        ("log_loss", 3..) => Link::Softmax,
        (loss, _) => return Err(error!(Unsupported, "the loss {loss:?} is not supported")),
    };
    target.cutoff = (target.classes.len() == 2).then_some(cutoff);
    parts.base_scores = document.column("baseline", target.n_scores())?;
    Ok(parts.base_scores.len())
}
