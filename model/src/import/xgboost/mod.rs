//! XGBoost's JSON and UBJSON models, from version 1.4 on.

mod features;
mod objective;
mod tree;
mod wrapper;

use super::Importer;
use super::declared::set_missing_values;
use super::reading::{Note, Reading};
use crate::document::numbers::{self, Separator};
use crate::document::{Value, each};
use crate::{Error, Json, Model, ModelParts, Precision, ensure, error};
use objective::Objective;
use wrapper::Wrapper;

/// How XGBoost itself begins a JSON file.
pub(super) const JSON_START: &[u8] = br#"{"learner":{""#;
/// The training parameter that counts the trees after the best iteration.
pub(super) const TREES_LEFT_OUT: &str = "trees_left_out";

/// The major and minor number of the release that saved a file.
type Version = [u32; 2];

pub(super) fn read(
    document: &Value<'_>,
    file_size: usize,
    options: &Importer,
) -> Result<Reading, Error> {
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
    let wrapper = Wrapper::read(learner);
    let mut targets = wrapper.task(&objective, classes).targets(scores)?;
    wrapper.label_classes(&mut targets, [major, minor]);
    let (mut features, positional) = features::read(learner, file_size)?;

    let mut notes = Vec::new();
    let (grown, mut kept) = (booster.trees.len(), booster.trees.len());
    if options.all_trees != Some(true)
        && let Some((iteration, best)) = booster.best_iteration(learner, scores)?
        && best < grown
    {
        kept = best;
        notes.extend(options.all_trees.is_none().then(|| {
            Note::general(format!(
                "training stopped early, so the first {best} of {grown} trees are used, up to the \
                 best iteration ({iteration}); import it with `all_trees` to keep them all"
            ))
        }));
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

    let cells = options.declared.cells(&features)?;
    notes.extend(features::name_categories(booster.model, [major, minor], &mut features, &cells)?);
    if !positional {
        features::doubt_unnamed(&mut features);
    }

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
    if kept < grown {
        let count = Json::Integer((grown - kept) as _);
        parts.training.parameters.insert(TREES_LEFT_OUT.to_owned(), count);
    }
    set_missing_values(&mut parts, wrapper.missing_value().as_slice());
    Ok(Reading { model: Model::new(parts)?, notes })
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
                return Err(error!(Unsupported, "the XGBoost booster {other:?} {cause}"));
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
