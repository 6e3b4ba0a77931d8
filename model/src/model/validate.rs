//! The checks that make a [`Model`](crate::Model) safe to interpret and to compile.

use std::collections::HashSet;

use crate::limits::{MAX_CATEGORIES, MAX_FEATURES, MAX_NODES, MAX_SCORES};
use crate::model::derived::Column;
use crate::text::category_hash;
use crate::{
    Codes, Error, Feature, Kind, LearningStep, Link, ModelParts, Node, Precision, Quantile, Split,
    Target, Test, Threshold, Tree, ensure,
};

pub(crate) fn check(model: &ModelParts, derived: &[Column]) -> Result<(), Error> {
    ensure!(!model.features.is_empty(), Model, "the model has no features");
    ensure!(
        model.features.len() <= MAX_FEATURES,
        Limit,
        "the model has more than {MAX_FEATURES} features"
    );
    check_distinct("feature", model.features.iter().map(|feature| &feature.name))?;
    for feature in &model.features {
        check_feature(feature, model.input_precision)
            .map_err(|e| e.at(format_args!("feature {:?}", feature.name)))?;
    }
    check_outputs(model)?;
    model.check_held_out_errors()?;

    let nodes: usize = model.trees.iter().map(|tree| tree.nodes().len()).sum();
    ensure!(nodes > 0, Model, "the model has no trees");
    ensure!(nodes <= MAX_NODES, Limit, "the model has more than {MAX_NODES} nodes");
    let derived = derived.iter().map(|column| &column.holds);
    let columns = Vec::from_iter(model.features.iter().chain(derived));
    for (index, tree) in model.trees.iter().enumerate() {
        check_tree(model, &columns, tree).map_err(|e| e.at(format_args!("tree {index}")))?;
    }
    check_sums_stay_finite(model)?;

    let curve = &model.training.pruning_curve;
    let mut numbers = curve.iter().flat_map(|step| [step.alpha, step.error, step.standard_error]);
    ensure!(
        numbers.all(f64::is_finite),
        Model,
        "the pruning curve holds a number that is not finite"
    );
    let is_finite = |step: &LearningStep| step.error.is_finite() && step.standard_error.is_finite();
    ensure!(
        model.training.learning_curve.iter().all(is_finite),
        Model,
        "the learning curve holds a number that is not finite"
    );
    let fits = model.training.score_curve.iter().all(|step| {
        step.errors.len() == model.targets.len() && step.errors.iter().all(|x| x.is_finite())
    });
    ensure!(fits, Model, "each step of the score curve must have one finite error for each target");
    let scores = &model.training.held_out_scores;
    let mut errors = scores.iter().flat_map(|all| [all.model, all.linear, Some(all.constant)]);
    let fits = errors.all(|error| error.is_none_or(f64::is_finite))
        && [0, model.targets.len()].contains(&scores.len());
    ensure!(fits, Model, "the held-out scores must be finite, and one for each target");
    Ok(())
}

fn check_distinct<'a>(
    what: &str,
    names: impl IntoIterator<Item = &'a String>,
) -> Result<(), Error> {
    let mut seen = HashSet::new();
    for name in names {
        ensure!(seen.insert(name), Model, "the {what} name {name:?} is used twice");
    }
    Ok(())
}

fn check_feature(feature: &Feature, precision: Precision) -> Result<(), Error> {
    let listed = feature.n_categories();
    match feature.kind {
        Kind::Numeric | Kind::Date | Kind::Time => {
            ensure!(
                !feature.takes_text() && feature.codes == Codes::Listed,
                Model,
                "is numeric but has categories"
            );
        }
        Kind::Categorical => {
            ensure!(listed <= MAX_CATEGORIES, Limit, "has more than {MAX_CATEGORIES} categories");
        }
    }
    ensure!(
        feature.unseen_code.is_none_or(|code| listed > 0 && code as usize <= listed),
        Model,
        "its unseen code must be that of a named category, or the next"
    );
    let is_exact = feature.kind != Kind::Date || precision == Precision::F64;
    ensure!(is_exact, Model, "is a date, so the input precision must be f64");
    let has_nan = feature.missing_values.iter().any(|x| x.is_nan());
    ensure!(!has_nan, Model, "NaN is always missing, and cannot be listed as a missing value");
    let is_sound = feature.blur.is_none_or(crate::Blur::is_sound);
    ensure!(is_sound, Model, "its blur must be finite, and not negative");
    if let Some([low, high]) = feature.range {
        ensure!(low <= high, Model, "its range, {low} to {high}, is empty");
    }
    if let Some(hashes) = &feature.hashes {
        ensure!(feature.codes == Codes::Listed, Model, "has hashes, so its codes must be listed");
        ensure!(hashes.is_sorted_by(|a, b| a < b), Model, "its hashes must ascend");
        let is_named_only = |name: &String| hashes.binary_search(&category_hash(name)).is_err();
        let are_apart = feature.categories.iter().all(is_named_only);
        ensure!(are_apart, Model, "a category is listed both by name and by hash");
    }
    check_distinct("category", &feature.categories)
}

fn check_outputs(model: &ModelParts) -> Result<(), Error> {
    let targets = &model.targets;
    ensure!(!targets.is_empty(), Model, "the model has no targets");
    check_distinct("target", targets.iter().map(|target| &target.name))?;
    for target in targets {
        check_target(target, model).map_err(|e| e.at(format_args!("target {:?}", target.name)))?;
    }

    let scores: usize = targets.iter().map(Target::n_scores).sum();
    let bases = model.base_scores.len();
    ensure!(scores <= MAX_SCORES, Limit, "the model has more than {MAX_SCORES} classes or targets");
    model.check_calibration(scores)?;
    let scores = scores * model.n_members();
    ensure!(bases == scores, Model, "the targets need {scores} base scores, but there are {bases}");
    for &base in &model.base_scores {
        check_score(base, model.score_precision).map_err(|e| e.at("base score"))?;
    }
    match model.link {
        Link::Sigmoid { scale } => {
            ensure!(scale > 0.0, Model, "the sigmoid's scale must be positive, not {scale}");
            check_score(scale, model.score_precision).map_err(|e| e.at("the sigmoid's scale"))?;
        }
        Link::Exp2 { divisor } => {
            ensure!(divisor > 0.0, Model, "the link's divisor must be positive, not {divisor}");
            check_score(divisor, model.score_precision).map_err(|e| e.at("the link's divisor"))?;
        }
        Link::Softmax => {
            let has_class_scores =
                |target: &Target| !target.classes.is_empty() && target.cutoff.is_none();
            ensure!(
                targets.len() == 1 || targets.iter().all(has_class_scores),
                Model,
                "softmax needs exactly one target, or a score for each class of each"
            );
        }
        Link::MeanAndVariance => {
            let is_pair = model.base_scores.len() == 2 && targets[0].classes.is_empty();
            ensure!(is_pair, Model, "a mean and a variance need two numeric scores");
        }
        Link::Sorted => {
            ensure!(targets[0].classes.is_empty(), Model, "a classifier's scores cannot be sorted");
        }
        _ => {}
    }
    Ok(())
}

fn check_target(target: &Target, model: &ModelParts) -> Result<(), Error> {
    let same_task = target.classes.is_empty() == model.targets[0].classes.is_empty();
    ensure!(same_task, Model, "either every target has classes, or none has");
    if let Some(cutoff) = target.cutoff {
        ensure!(target.classes.len() == 2, Model, "a cutoff needs exactly two classes");
        ensure!(cutoff.is_finite(), Model, "the cutoff {cutoff} is not finite");
    }
    if let Some(Quantile { level, .. }) = target.quantile {
        ensure!(target.classes.is_empty(), Model, "classes have no quantiles");
        ensure!(level > 0.0 && level < 1.0, Model, "the quantile {level} is not between 0 and 1");
    }
    if let Some(Threshold { class, least }) = target.threshold {
        let fits = target.classes.len() == 2 && class < 2 && least.is_finite();
        ensure!(fits, Model, "a threshold needs two classes, one of them, and a finite number");
        let decides = target.cutoff.is_none() || !model.calibration.is_empty();
        ensure!(decides, Model, "has both a cutoff and a threshold");
    }
    check_distinct("class", &target.classes)
}

fn check_score(score: f64, precision: Precision) -> Result<(), Error> {
    ensure!(score.is_finite(), Model, "{score} is not finite");
    ensure!(
        precision.round(score) == score,
        Model,
        "{score} is not an f32, as the model's scores are"
    );
    Ok(())
}

fn check_tree(model: &ModelParts, columns: &[&Feature], tree: &Tree) -> Result<(), Error> {
    let (scores, available) = (tree.scores(), model.base_scores.len());
    ensure!(
        !scores.is_empty() && scores.end <= available,
        Model,
        "adds to scores {scores:?}, but the model has {available}"
    );
    for (at, node) in tree.nodes().iter().enumerate() {
        check_node(columns, node)
            .and_then(|()| check_value(model, tree, at))
            .map_err(|e| e.at(format_args!("node {at}")))?;
    }
    Ok(())
}

fn check_value(model: &ModelParts, tree: &Tree, node: usize) -> Result<(), Error> {
    let (mut next, width) = (0, tree.scores().len());
    for (position, entry) in tree.entries(node) {
        ensure!(
            next <= position && position < width,
            Model,
            "value positions must ascend below {width}"
        );
        check_score(entry, model.score_precision).map_err(|e| e.at("value"))?;
        next = position + 1;
    }
    Ok(())
}

fn check_node(columns: &[&Feature], node: &Node) -> Result<(), Error> {
    let weight = node.weight;
    ensure!(
        weight >= 0.0 && weight.is_finite(),
        Model,
        "the weight {weight} is negative or not finite"
    );
    ensure!(!node.impurity.is_nan(), Model, "the impurity is NaN");
    let Some(split) = &node.split else {
        return Ok(());
    };

    let (index, features) = (split.feature, columns.len());
    ensure!(index < features, Model, "tests feature {index}, but the model has {features}");
    check_split(split, columns[index])
}

pub(crate) fn check_split(split: &Split, feature: &Feature) -> Result<(), Error> {
    match &split.test {
        Test::AtMost(threshold) | Test::AtMostNonzero(threshold) => {
            ensure!(!threshold.is_nan(), Model, "the threshold is NaN");
        }
        Test::OneOf(codes) => {
            let Feature { name, kind, codes: rule, .. } = feature;
            ensure!(
                *kind == Kind::Categorical,
                Model,
                "tests the numeric feature {name:?} against a set"
            );
            ensure!(codes.is_sorted_by(|a, b| a < b), Model, "category codes must ascend");
            let end = if *rule == Codes::Listed { feature.n_categories() } else { MAX_CATEGORIES };
            if let Some(&last) = codes.last() {
                ensure!(
                    (last as usize) < end,
                    Model,
                    "category code {last} of {name:?} is not below {end}"
                );
            }
        }
    }
    Ok(())
}

/// Overflow could leave a NaN, whose bits differ between processors.
fn check_sums_stay_finite(model: &ModelParts) -> Result<(), Error> {
    let largest =
        |values: &[f64]| values.iter().fold(0.0, |most: f64, value| most.max(value.abs()));
    let bound = model.trees.iter().fold(largest(&model.base_scores), |sum, tree| {
        model.score_precision.round(sum + largest(&tree.values.entries))
    });
    ensure!(bound.is_finite(), Model, "the trees' values are so large that their sum can overflow");
    Ok(())
}
