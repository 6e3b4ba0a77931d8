//! XGBoost's JSON and UBJSON models, from version 1.4 on.

mod features;
mod objective;
mod tree;

use super::{Imported, signature};
use crate::document::numbers::{self, Separator};
use crate::document::{Value, each, json};
use crate::{Error, Model, ModelParts, Precision, Target, ensure, error};
use objective::Objective;

/// The major and minor number of the release that saved a file.
type Version = [u32; 2];

pub(super) fn read(
    document: &Value<'_>,
    file_size: usize,
    all_trees: bool,
) -> Result<Imported, Error> {
    let version: Vec<u32> = document.column("version", 3)?;
    let (major, minor, patch) = (version[0], version[1], version[2]);
    let learner = document.field("learner")?;
    let booster = Booster::read(learner.field("gradient_booster")?)?;
    let name = learner.read("objective", |objective| objective.read("name", Value::text))?;
    let objective = Objective::named(name, [major, minor])?;

    let shape = learner.field("learner_model_param")?;
    let classes: usize = shape.read_or_default("num_class", Value::number)?;
    let outputs: usize = shape.read_or_default("num_target", Value::number)?;
    ensure!(
        classes <= 1 || outputs <= 1,
        Unsupported,
        "several multi-class targets are not supported"
    );
    let scores = classes.max(outputs).max(1);
    let mut targets = objective.task.targets(scores)?;

    let mut notes = Vec::new();
    if let Some(wrapper) = wrapper_settings(learner) {
        restore_class_names(&wrapper, &mut targets);
        notes.extend(missing_value_note(&wrapper));
    }
    let (mut features, positional) = features::read(learner, file_size)?;
    features::name_categories(booster.model, [major, minor], &mut features, &mut notes)?;

    let mut kept = booster.trees.len();
    if !all_trees
        && let Some((iteration, best)) = booster.best_iteration(learner, scores)?
        && best < kept
    {
        notes.push(format!(
            "training stopped early, so the first {best} of {kept} trees are used, up to the best \
             iteration ({iteration}); `treeforge import --all-trees` keeps them all"
        ));
        kept = best;
    }
    let trees = each("tree", 0..kept, |index| {
        let (score, weight) = (booster.first_scores[index], booster.weights[index]);
        ensure!(
            score < scores,
            Model,
            "tree_info gives it output {score}, but the model has {scores}"
        );
        tree::read(&booster.trees[index], score..scores, weight, &mut features)
    })?;

    let bases = shape.read("base_score", |base| base_scores(base, scores))?;
    let mut parts = ModelParts {
        positional,
        score_precision: Precision::F32,
        base_scores: bases.into_iter().map(|base| (objective.margin)(base).into()).collect(),
        link: objective.link,
        ..ModelParts::new(features, targets, trees)
    };
    parts.training.source = format!("xgboost {major}.{minor}.{patch}");
    parts.training.parameters.insert("objective".to_owned(), name.into());
    Ok(Imported { model: Model::new(parts)?, notes })
}

struct Booster<'a> {
    model: &'a Value<'a>,
    trees: &'a [Value<'a>],
    /// The first raw score that each tree adds to.
    first_scores: Vec<usize>,
    /// What each tree's leaves are multiplied by: 1, except under dart.
    weights: Vec<f32>,
}

impl<'a> Booster<'a> {
    fn read(booster: &'a Value<'a>) -> Result<Self, Error> {
        let model = match booster.read("name", Value::text)? {
            "gbtree" => booster.field("model")?,
            "dart" => booster.field("gbtree")?.field("model")?,
            other => {
                let cause = "is not supported, only gbtree and dart";
                return Err(error!(Model, "the XGBoost booster {other:?} {cause}"));
            }
        };
        let trees = model.read("trees", Value::list)?;
        // From 3.3 dart is named gbtree too, and from 3.4 its weights are inside the model.
        let weights = match [booster, model].iter().find(|part| part.get("weight_drop").is_some()) {
            Some(dart) => dart.column("weight_drop", trees.len())?,
            None => vec![1.0; trees.len()],
        };
        Ok(Self { model, trees, first_scores: model.column("tree_info", trees.len())?, weights })
    }

    /// The best iteration that early stopping recorded, and the number of trees up to it.
    fn best_iteration(
        &self,
        learner: &Value<'_>,
        scores: usize,
    ) -> Result<Option<(usize, usize)>, Error> {
        let attributes = learner.get("attributes");
        let Some(attributes) = attributes.filter(|all| all.get("best_iteration").is_some()) else {
            return Ok(None);
        };
        let best: usize = attributes.read("best_iteration", Value::number)?;
        let rounds = best.saturating_add(1);
        let starts: Vec<usize> = self.model.read_or_default("iteration_indptr", Value::numbers)?;
        if !starts.is_empty() {
            return Ok(starts.get(rounds).map(|&trees| (best, trees)));
        }
        // Before 1.6, only best_ntree_limit tells of parallel trees.
        let shape = self.model.field("gbtree_model_param")?;
        let parallel: usize = shape.read_or_default("num_parallel_tree", Value::number)?;
        let limit: usize = attributes.read_or_default("best_ntree_limit", Value::number)?;
        let each_score =
            if parallel > 0 { rounds.saturating_mul(parallel) } else { limit.max(rounds) };
        Ok(Some((best, each_score.saturating_mul(scores))))
    }
}

/// One number for all the scores or, from 3.1, a list with one for each; both inside a string.
fn base_scores(base: &Value<'_>, scores: usize) -> Result<Vec<f32>, Error> {
    let bases = match base {
        Value::Text(text) => numbers::parse_list(text.trim_matches(['[', ']']), Separator::Comma)?,
        Value::Word(_) | Value::Integer(_) | Value::Float(_) => vec![base.number()?],
        _ => base.numbers()?,
    };
    match bases[..] {
        [base] => Ok(vec![base; scores]),
        _ => numbers::sized("the list", bases, scores),
    }
}

/// The settings that the scikit-learn wrapper saved with its model before 2.0.
fn wrapper_settings<'a>(learner: &'a Value<'_>) -> Option<Value<'a>> {
    json::parse(learner.get("attributes")?.get("scikit_learn")?.text().ok()?).ok()
}

fn missing_value_note(wrapper: &Value<'_>) -> Option<String> {
    let missing = wrapper.get("missing")?.number::<f64>().ok().filter(|x| !x.is_nan())?;
    Some(format!("training took {missing} for a missing value; give NaN or an empty cell for it"))
}

/// Before 1.6, `XGBClassifier` took any labels.
fn restore_class_names(wrapper: &Value<'_>, targets: &mut [Target]) {
    let labels = || wrapper.get("classes_")?.json().ok();
    if let ([target], Some(labels)) = (targets, labels())
        && labels.items().len() == target.classes.len()
    {
        target.classes = labels.items().iter().map(signature::label).collect();
    }
}
