//! LightGBM's text models.

mod alignment;
mod features;
mod pandas;
mod text;
mod tree;

use super::declared::Declared;
use super::reading::Reading;
use super::signature::Task;
use crate::document::{each, numbers};
use crate::{Combine, Error, Link, Model, ModelParts, Precision, ensure, error};
use text::{PANDAS, Sections};

pub(super) fn read(text: &str, declared: &Declared) -> Result<Reading, Error> {
    let sections = Sections::parse(text)?;
    check_version(&sections)?;
    let header = &sections.header;

    let scores: usize = header.number("num_tree_per_iteration")?;
    let count = sections.trees.len();
    let whole = scores > 0 && count % scores == 0;
    ensure!(whole, Model, "{count} trees are not a whole number of iterations of {scores}");
    // A custom objective has no line, and predicts the raw score.
    let objective = header.get("objective").unwrap_or("custom");
    let (mut task, link) = task_and_link(objective)?;
    let is_forest = header.get("average_output").is_some();
    if let (true, Task::Binary(cutoff)) = (is_forest, &mut task) {
        *cutoff *= (count / scores) as f64;
    }
    let mut targets = task.targets(scores)?;
    // `LGBMClassifier` takes any labels, and keeps them out of the file.
    targets.iter_mut().for_each(|target| target.unlabelled = !target.classes.is_empty());

    let (mut features, seen) = features::read(&sections)?;
    let trees = each("tree", sections.trees.iter().enumerate(), |(index, block)| {
        tree::read(block, index % scores, &mut features)
    })?;
    let notes = match sections.trailing(PANDAS) {
        Some(lists) => {
            let cells = declared.cells(&features)?;
            pandas::name_categories(lists, &seen, &trees, &cells, &mut features)?
        }
        None => Vec::new(),
    };
    let mut parts = ModelParts {
        positional: features::have_placeholder_names(&features),
        input_precision: Precision::F64,
        combine: if is_forest { Combine::MeanInLink } else { Combine::Sum },
        link,
        ..ModelParts::new(features, targets, trees)
    };
    parts.training.source = "lightgbm".to_owned();
    parts.training.parameters.insert("objective".to_owned(), objective.into());
    Ok(Reading { model: Model::new(parts)?, notes })
}

fn check_version(sections: &Sections<'_>) -> Result<(), Error> {
    match sections.header.get("version") {
        Some("v2" | "v3" | "v4") => Ok(()),
        Some(other) => Err(error!(
            Unsupported,
            "LightGBM's model version {other:?} is not supported, only v2 to v4"
        )),
        None if sections.trees.iter().all(|tree| tree.get("num_cat").is_some()) => Ok(()),
        None => Err(error!(
            Unsupported,
            "models from before LightGBM 2.0.5 are not supported, here or by later releases"
        )),
    }
}

/// Reads an objective line, such as `multiclassova num_class:3 sigmoid:1`.
fn task_and_link(objective: &str) -> Result<(Task, Link), Error> {
    let mut words = objective.split_ascii_whitespace();
    let name = words.next().unwrap_or("custom");
    let is_squared = words.clone().any(|word| word == "sqrt");
    let scale = words.find_map(|word| word.strip_prefix("sigmoid:")).unwrap_or("1");
    let sigmoid = Link::Sigmoid { scale: numbers::parse_one(scale).map_err(|e| e.at("sigmoid"))? };
    Ok(match name {
        "regression" | "regression_l1" | "fair" | "quantile" | "mape" if is_squared => {
            (Task::Regression, Link::SignedSquare)
        }
        "regression" | "regression_l1" | "huber" | "fair" | "quantile" | "mape" => {
            (Task::Regression, Link::Identity)
        }
        "lambdarank" | "rank_xendcg" | "custom" => (Task::Regression, Link::Identity),
        "poisson" | "gamma" | "tweedie" => (Task::Regression, Link::Exp),
        "cross_entropy" | "xentropy" => (Task::Regression, sigmoid),
        "cross_entropy_lambda" | "xentlambda" => (Task::Regression, Link::Softplus),
        "binary" => (Task::above_half(sigmoid, Precision::F64), sigmoid),
        "multiclass" => (Task::Multiclass, Link::Softmax),
        "multiclassova" => (Task::Multiclass, sigmoid),
        _ => return Err(error!(Unsupported, "the LightGBM objective {name:?} is not supported")),
    })
}
