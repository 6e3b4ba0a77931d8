//! From bins and scaled scores to a model's thresholds, sets and values.

use treeforge_model::{self as model, Model, ModelParts, Side, TreeBuilder};

use super::bins::Meaning;
use super::booster::{NewTree, Prepared};
use super::grow::Node;
use super::split::{Split, Test};
use super::sums::{Units, power_of_two_below};
use crate::Error;
use crate::draft::{Draft, Grown};

/// A grown tree without its rows.
pub(super) struct BareTree<'a> {
    pub(super) first_output: usize,
    pub(super) nodes: &'a [Node],
    pub(super) values: &'a [Vec<f64>],
    pub(super) units: Units,
}

/// A tree as the model holds it. Its nodes count all the training rows, drawn or not.
pub(super) fn tree(prepared: &Prepared, new: NewTree) -> Result<Grown, Error> {
    let (problem, NewTree { first_output, shape, values, units }) = (prepared.problem, new);
    let tally = |at: usize| {
        if problem.weights.is_none() {
            let rows = shape.rows[at].iter().map(|rows| rows.len() as u64).sum();
            return (rows, rows as f64);
        }
        // Whole numbers sum alike however the leaf's rows are ordered.
        let unit = power_of_two_below(problem.total_weight.max(1e-280)) / (1u64 << 60) as f64;
        let (mut rows, mut whole) = (0, 0);
        shape.rows[at].iter().flat_map(|rows| rows.drawn().chain(rows.others())).for_each(|row| {
            let own = problem.weight(row);
            (rows, whole) = (rows + u64::from(own > 0.0), whole + (own / unit).ceil() as u64);
        });
        (rows, whole as f64 * unit)
    };
    let tree = BareTree { first_output, nodes: &shape.nodes, values, units };
    described(prepared, tree, |split, narrow| question(prepared, split, narrow), tally)
}

/// `tally` gives a leaf's rows and their weight. Nodes get the impurities from which each split's
/// gain follows.
pub(super) fn described(
    prepared: &Prepared,
    BareTree { first_output, nodes, values, units }: BareTree,
    question: impl Fn(&Split, &mut Vec<(usize, f64)>) -> model::Split,
    tally: impl Fn(usize) -> (u64, f64),
) -> Result<Grown, Error> {
    let objective = &prepared.objective;
    let scale = objective.outputs[first_output].scale;

    let (mut described, mut gains) =
        (vec![model::Node::leaf(); nodes.len()], vec![0.0; nodes.len()]);
    let mut narrow_splits = Vec::new();
    for (at, node) in nodes.iter().enumerate().rev() {
        let (mut rows, mut weight) = (0, 0.0);
        if let Some((split, left)) = &node.split {
            described[at].split = Some(question(split, &mut narrow_splits));
            let gain = units.gain(split.gain.max(0.0));
            gains[at] = gain * scale * scale + gains[*left] + gains[left + 1];
            for child in &described[*left..][..2] {
                (rows, weight) = (rows + child.rows, weight + child.weight);
            }
        } else {
            (rows, weight) = tally(at);
        }
        let impurity = gains[at] * (objective.mean_weight / weight);
        described[at] = model::Node { rows, weight, impurity, split: described[at].split.take() };
    }

    let (mut builder, mut pending) =
        (TreeBuilder::new(first_output..first_output + values.len()), vec![0]);
    while let Some(at) = pending.pop() {
        let value =
            |own: &Vec<f64>| objective.precision.round(scale * f64::from(own[at] as f32)) + 0.0;
        builder
            .push_entries(std::mem::take(&mut described[at]), values.iter().map(value).enumerate());
        pending.extend(nodes[at].split.iter().flat_map(|&(_, left)| [left + 1, left]));
    }
    Ok(Grown { tree: builder.finish()?, narrow_splits })
}

pub(super) fn question(
    prepared: &Prepared,
    split: &Split,
    narrow: &mut Vec<(usize, f64)>,
) -> model::Split {
    let feature = split.feature;
    match (&prepared.bins.features[feature].meaning, &split.test) {
        (Meaning::Numbers(thresholds), &Test::AtMost { bin, missing }) => {
            let threshold = thresholds[usize::from(bin) - 1];
            narrow.extend(threshold.needs_f64.then_some((feature, threshold.value)));
            model::Split::at_most(feature, threshold.value, missing)
        }
        (Meaning::Categories(codes), &Test::AtMost { bin, missing }) => {
            model::Split::one_of(feature, &codes[..usize::from(bin)], missing)
        }
        (Meaning::Categories(codes), Test::OneOf(bins)) => {
            let mut set = Vec::from_iter(bins.iter().map(|&bin| codes[usize::from(bin) - 1]));
            set.sort_unstable();
            model::Split::one_of(feature, set, Side::Right)
        }
        (Meaning::Numbers(_), Test::OneOf(_)) => unreachable!("numbers are cut in order"),
    }
}

/// The trees with their targets, link and base scores.
pub(super) fn draft(prepared: &Prepared, base_scores: &[f32], trees: Vec<Grown>) -> Draft {
    let objective = &prepared.objective;
    let mut draft = Draft::new(prepared.problem, trees);
    let bases = objective.outputs.iter().zip(base_scores);
    draft.parts = ModelParts {
        targets: objective.targets.clone(),
        link: objective.link,
        score_precision: objective.precision,
        base_scores: bases
            .map(|(output, &base)| objective.precision.round(output.raw(base)))
            .collect(),
        ..draft.parts
    };
    draft
}

/// A model of one empty leaf, which turns raw scores into predictions as the real one will.
pub(super) fn outline(prepared: &Prepared) -> Result<Model, Error> {
    let mut leaf = TreeBuilder::new(0..1);
    leaf.push(model::Node::leaf(), &[0.0]);
    let zeros = vec![0.0; prepared.objective.outputs.len()];
    Model::new(ModelParts {
        trees: vec![leaf.finish()?],
        ..draft(prepared, &zeros, Vec::new()).parts
    })
}
