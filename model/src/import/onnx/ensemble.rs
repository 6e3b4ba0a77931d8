//! The three tree operators, with the rules by which onnxruntime gives scores and labels.

use super::constant::Element;
use super::nodes::Nodes;
use super::operator::Operator;
use super::rows::Rows;
use super::trees::TreeReader;
use crate::document::{each, numbers};
use crate::import::fold::{Budget, Unfolded};
use crate::import::signature::Task;
use crate::limits::MAX_SCORES;
use crate::prose::excerpt;
use crate::{
    Combine, Curve, Error, Feature, Link, ModelParts, Node, Precision, Target, TreeBuilder, ensure,
    error,
};

const DISAGREE: &str = "onnxruntime and the ONNX specification give different answers for";

/// What a tree operator gives.
#[derive(Clone)]
pub(super) struct Ensemble {
    pub(super) model: Unfolded,
    /// Whether two classes share a score `s` that is given out as `-s` and `s`.
    pub(super) is_signed: bool,
}

pub(super) fn read(
    operator: &Operator,
    rows: &Rows,
    budget: &mut Budget,
) -> Result<Ensemble, Error> {
    ensure!(rows.element != Element::Text, Model, "its input is text");
    ensure!(rows.shape.len() == 1, Unsupported, "its input must have two axes");
    let precision = match rows.element {
        Element::Float(precision) => precision,
        _ => Precision::F32,
    };
    let nodes = match operator.kind() {
        "TreeEnsembleClassifier" => Nodes::with_ids(operator, "class"),
        "TreeEnsembleRegressor" => Nodes::with_ids(operator, "target"),
        _ => Nodes::with_positions(operator),
    }?;
    let bases =
        Vec::from_iter(operator.numbers("base_values")?.into_iter().map(|x| precision.round(x)));
    let (is_mean, link) = (is_mean(operator)?, post_transform(operator)?);
    let (targets, is_signed) = match operator.kind() {
        "TreeEnsembleClassifier" => classes(operator, &nodes, &bases, precision, link)?,
        _ => (
            Task::Regression.targets(operator.integer("n_targets").unwrap_or(1).max(1) as usize)?,
            false,
        ),
    };
    let n_scores = targets.iter().map(Target::n_scores).sum();
    let is_classifier = !targets[0].classes.is_empty();
    let is_ignored = !is_classifier && n_scores == 1 && link != Link::Identity;
    ensure!(!is_ignored, Unsupported, "{DISAGREE} a post_transform of one target");
    // onnxruntime swaps this operator's numbers for SOFTMAX and LOGISTIC.
    let is_swapped = operator.kind() == "TreeEnsemble" && link != Link::Identity;
    ensure!(!is_swapped, Unsupported, "{DISAGREE} this operator's post_transform");
    ensure!(
        link != Link::Softmax || is_classifier,
        Unsupported,
        "the post_transform SOFTMAX is supported only for a classifier"
    );
    budget.spend(rows.cost() + n_scores)?;

    let columns = rows.cells.iter().map(|cell| cell.clone().rounded(precision)).collect();
    let mut reader = TreeReader::new(&nodes, columns, n_scores, precision);
    let trees = each("tree", &nodes.roots, |&root| reader.read(root, is_mean, budget))?;
    // onnxruntime never predicts a class without a score, where a score of zero could win.
    let may_skip_class = n_scores > 2 && bases.is_empty() && reader.always_scored.contains(&false);
    let is_positive = |leaf: &[(i64, f64)]| !leaf.is_empty() && leaf.iter().all(|(_, x)| *x > 0.0);
    let is_clear = !is_classifier || !may_skip_class || nodes.leaves().all(is_positive);
    ensure!(is_clear, Unsupported, "{DISAGREE} classes that some rows give no weight");
    // Nor does it give a target its base value without a score.
    let loses_base =
        bases.iter().zip(&reader.always_scored).any(|(base, is_scored)| *base != 0.0 && !is_scored);
    ensure!(
        is_classifier || !loses_base,
        Unsupported,
        "{DISAGREE} targets that some rows give no weight"
    );

    let features = vec![Feature::numeric(""); reader.columns.len()];
    let mut parts = ModelParts {
        input_precision: Precision::F64,
        score_precision: precision,
        combine: if is_mean { Combine::Mean } else { Combine::Sum },
        link,
        ..ModelParts::new(features, targets, trees)
    };
    if !bases.is_empty() {
        add_bases(&mut parts, &numbers::sized("base_values", bases, n_scores)?)?;
    }
    Ok(Ensemble { model: Unfolded { columns: reader.columns, parts }, is_signed })
}

/// Base values come after the trees, and floats round by the order of their additions. So each is a
/// last tree of one leaf or, after an average, a line.
fn add_bases(parts: &mut ModelParts, bases: &[f64]) -> Result<(), Error> {
    if parts.combine == Combine::Mean && bases.iter().any(|base| *base != 0.0) {
        let is_plain = parts.link == Link::Identity;
        ensure!(is_plain, Unsupported, "an average with base_values cannot have a post_transform");
        let line = |&intercept| Curve::Line { slope: 1.0, intercept };
        parts.calibration = bases.iter().map(line).collect();
        return Ok(());
    }
    for (score, &base) in bases.iter().enumerate().filter(|(_, base)| **base != 0.0) {
        let mut leaf = TreeBuilder::new(score..score + 1);
        leaf.push(Node::leaf(), &[base]);
        parts.trees.push(leaf.finish()?);
    }
    Ok(())
}

/// An attribute that is a word, or in `TreeEnsemble` its position among these.
fn word<'a>(operator: &'a Operator, name: &str, words: &[&'a str], default: &'a str) -> &'a str {
    match operator.kind() {
        "TreeEnsemble" => {
            operator.integer(name).map_or(default, |at| words.get(at as usize).unwrap_or(&"?"))
        }
        _ => operator.text(name).unwrap_or(default),
    }
}

fn is_mean(operator: &Operator) -> Result<bool, Error> {
    match word(operator, "aggregate_function", &["AVERAGE", "SUM", "MIN", "MAX"], "SUM") {
        "SUM" => Ok(false),
        "AVERAGE" if operator.kind() != "TreeEnsembleClassifier" => Ok(true),
        other => {
            Err(error!(Unsupported, "the aggregate_function {} is not supported", excerpt(other)))
        }
    }
}

fn post_transform(operator: &Operator) -> Result<Link, Error> {
    let words = ["NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO", "PROBIT"];
    match word(operator, "post_transform", &words, "NONE") {
        "NONE" => Ok(Link::Identity),
        "SOFTMAX" => Ok(Link::Softmax),
        "LOGISTIC" => Ok(Link::Sigmoid { scale: 1.0 }),
        other => Err(error!(Unsupported, "the post_transform {} is not supported", excerpt(other))),
    }
}

/// The target, and whether its one score [is signed](Ensemble::is_signed).
fn classes(
    operator: &Operator,
    nodes: &Nodes,
    bases: &[f64],
    precision: Precision,
    link: Link,
) -> Result<(Vec<Target>, bool), Error> {
    let numbered = operator.integers("classlabels_int64s");
    let mut labels =
        Vec::from_iter(operator.texts("classlabels_strings")?.into_iter().map(String::from));
    labels.extend(numbered.iter().map(i64::to_string));
    ensure!(
        (2..=MAX_SCORES).contains(&labels.len()),
        Unsupported,
        "it needs from 2 to {MAX_SCORES} labels"
    );
    let mut target = Target::classification("target", labels);
    if target.classes.len() > 2 {
        return Ok((vec![target], false));
    }

    let entries = nodes.leaves().flatten();
    if entries.clone().any(|(class, _)| *class != 0) {
        // The label is then 1 if the second score is above zero, whatever the first and the labels.
        let opposes = |sign: f64| {
            nodes
                .leaves()
                .all(|leaf| matches!(leaf, [(0, a), (1, b)] | [(1, b), (0, a)] if *a == sign * b))
        };
        let is_clear =
            bases.is_empty() && matches!(numbered, [] | [0, 1]) && (opposes(-1.0) || opposes(0.0));
        ensure!(is_clear, Unsupported, "{DISAGREE} these weights for the second of two classes");
        return Ok((vec![target], false));
    }
    // Converters keep the second class's score under the first's id.
    ensure!(bases.len() < 2, Unsupported, "{DISAGREE} two base_values and one weighted class");
    let has_negative = entries.clone().any(|(_, weight)| *weight < 0.0);
    target.cutoff = Some(precision.next_up(if has_negative { 0.0 } else { 0.5 }));
    ensure!(link != Link::Softmax, Unsupported, "{DISAGREE} SOFTMAX of one weighted class");
    Ok((vec![target], has_negative && link == Link::Identity))
}
