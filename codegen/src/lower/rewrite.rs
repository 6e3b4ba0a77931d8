//! Models with other numbers at their leaves, for processors that lack the model's own.
//!
//! Generated code is always exact for some model. A lossy option only changes which.

use std::borrow::Cow;

use treeforge_model::{
    Combine, Error, Link, Model, ModelParts, Precision, Tree, TreeBuilder, error,
};

use super::domain::last_integer_where;
use crate::options::{Options, OutputType};
use crate::scales::check_scale;
use crate::types::Type;

/// The model whose bits generated code gives.
pub(crate) struct Rewritten<'a> {
    pub(crate) model: Cow<'a, Model>,
    /// What its values are, as a multiple of the original's.
    pub(crate) scale: f64,
    /// The furthest that rounding can move a raw score, in the original's units.
    pub(crate) error_bound: f64,
}

impl<'a> Rewritten<'a> {
    pub(crate) fn new(model: &'a Model, options: &Options) -> Result<Self, Error> {
        let model =
            if options.vote { Cow::Owned(with_votes(model)?) } else { Cow::Borrowed(model) };
        match options.output {
            OutputType::I16 | OutputType::I32 => {
                in_fixed_point(&model, options.output_type(), options.output_scale)
            }
            _ if options.output_scale.is_some() => {
                Err(error!(Options, "`output_scale` is for outputs of type i16 or i32"))
            }
            OutputType::F32 if model.score_precision == Precision::F64 => in_f32(&model),
            OutputType::F32 | OutputType::F64 => Ok(Self { model, scale: 1.0, error_bound: 0.0 }),
        }
    }
}

/// A copy with each term and base score changed. Zero must stay zero.
fn with_terms(model: &Model, change: impl Fn(f64) -> f64) -> ModelParts {
    let rebuild = |tree: &Tree| {
        let mut builder = TreeBuilder::new(tree.scores());
        for (at, node) in tree.nodes().iter().enumerate() {
            let terms = tree.entries(at).filter(|_| node.split.is_none());
            builder.push_entries(node.clone(), terms.map(|(at, term)| (at, change(term))));
        }
        builder.finish().expect("the shape is that of a tree")
    };
    let trees = model.trees.iter().map(rebuild).collect();
    let mut parts = ModelParts { trees, ..model.clone().into_parts() };
    parts.base_scores.iter_mut().for_each(|base| *base = change(*base));
    parts
}

fn leaf_entries(tree: &Tree) -> impl Iterator<Item = (usize, f64)> {
    let leaves = (0..tree.nodes().len()).filter(|at| tree.children(*at).is_none());
    leaves.flat_map(|leaf| tree.entries(leaf))
}

/// The base scores, then the terms.
fn all_terms(model: &Model) -> impl Iterator<Item = f64> {
    let terms = model.trees.iter().flat_map(leaf_entries).map(|(_, term)| term);
    model.base_scores.iter().copied().chain(terms)
}

/// The most that any score can total, if each term counts as its `size`, which is not negative.
fn greatest_total(model: &Model, size: impl Fn(f64) -> f64) -> f64 {
    let mut totals: Vec<_> = model.base_scores.iter().map(|base| size(*base)).collect();
    for tree in &model.trees {
        let mut sizes = vec![0.0; tree.scores().len()];
        leaf_entries(tree).for_each(|(at, term)| sizes[at] = size(term).max(sizes[at]));
        totals[tree.scores()].iter_mut().zip(sizes).for_each(|(total, size)| *total += size);
    }
    totals.into_iter().fold(0.0, f64::max)
}

/// The furthest that adding and averaging in a precision can take a sum from the true one.
fn rounding_of_sums(model: &Model, precision: Precision) -> f64 {
    let half_step = (precision.next_up(1.0) - 1.0) / 2.0;
    let mut terms = vec![0; model.n_scores()];
    model.trees.iter().flat_map(Tree::scores).for_each(|score| terms[score] += 1);
    let steps = terms.into_iter().max().unwrap_or(0) + 2;
    let growth = (0..steps).fold(0.0, |growth, _| growth + (1.0 + growth) * half_step);
    greatest_total(model, f64::abs) * growth + precision.next_up(0.0) * model.n_rounds() as f64
}

fn divisor_if(is_mean: bool, model: &Model) -> f64 {
    if is_mean { model.n_rounds() as f64 } else { 1.0 }
}

/// Each tree gives all of its weight to its likeliest class.
fn with_votes(model: &Model) -> Result<Model, Error> {
    let has_shares = model.link == Link::Identity
        && model.calibration.is_empty()
        && model.targets.iter().all(|target| !target.classes.is_empty() && target.cutoff.is_none())
        && model.trees.iter().all(|tree| tree.scores().len() == model.n_scores());
    if !has_shares {
        return Err(error!(Options, "only a forest of classification trees can vote"));
    }
    let trees = model.trees.iter().map(|tree| tree.voting(&model.targets)).collect();
    Model::new(ModelParts { trees, ..model.clone().into_parts() })
}

fn in_f32(model: &Model) -> Result<Rewritten<'static>, Error> {
    let narrow = |x| Precision::F32.round(x);
    let mut parts = with_terms(model, narrow);
    parts.score_precision = Precision::F32;
    if let Link::Sigmoid { scale } | Link::Exp2 { divisor: scale } = &mut parts.link {
        *scale = narrow(*scale);
    }
    let narrowed = Model::new(parts)
        .map_err(|error| error!(Options, "the scores do not fit `output = f32`: {error}"))?;
    let error = greatest_total(model, |term| (term - narrow(term)).abs())
        + rounding_of_sums(&narrowed, Precision::F32)
        + rounding_of_sums(model, Precision::F64);
    let error_bound = error / divisor_if(model.combine == Combine::Mean, model);
    Ok(Rewritten { model: Cow::Owned(narrowed), scale: 1.0, error_bound })
}

/// Whole-numbered terms that add up to the value times a scale. By default that is the greatest
/// power of two at which no sum overflows.
fn in_fixed_point(
    model: &Model,
    ty: Type,
    scale: Option<f64>,
) -> Result<Rewritten<'static>, Error> {
    if model.is_classifier() || model.link != Link::Identity || !model.calibration.is_empty() {
        return Err(error!(
            Options,
            "fixed-point outputs are for regression without a link function; try `output = f32`"
        ));
    }
    let divisor = divisor_if(model.combine != Combine::Sum, model);
    let whole = |term: f64, scale: f64| (term / divisor * scale).round() + 0.0;
    let fits = |scale| greatest_total(model, |term| whole(term, scale).abs()) <= ty.range()[1];
    // An `f64` with this exponent field, and no fraction.
    let two_to = |power: f64| f64::from_bits(((1023.0 + power) as u64) << 52);
    let greatest = two_to(last_integer_where([-99.0, 99.0], |power| fits(two_to(power))));
    let scale = scale.map_or(Ok(greatest), check_scale)?;
    if !fits(scale) {
        return Err(error!(
            Options,
            "at an output scale of {scale:?}, predictions could overflow {} bits{}",
            ty.bits(),
            if fits(greatest) { format!("; {greatest:?} would do") } else { String::new() }
        ));
    }
    let mut parts = with_terms(model, |term| whole(term, scale));
    (parts.combine, parts.score_precision) = (Combine::Sum, Precision::F64);
    let error = greatest_total(model, |term| (term - whole(term, scale) / scale * divisor).abs())
        + rounding_of_sums(model, model.score_precision)
        + rounding_of_sums(model, Precision::F64);
    Ok(Rewritten { model: Cow::Owned(Model::new(parts)?), scale, error_bound: error / divisor })
}

/// A classifier with whole-numbered terms that gives the same class for every row, and a type that
/// holds its sums. There is one if the original never rounds a sum, as when leaves are pure.
pub(crate) fn in_whole_numbers(model: &Model) -> Option<(Model, Type)> {
    let precision = model.score_precision;
    let unit = all_terms(model).filter(|term| *term != 0.0).map(lowest_bit).reduce(f64::min);
    // Far above the subnormals, and with two bits to spare, distinct sums have distinct averages.
    let unit = Some(unit.unwrap_or(1.0)).filter(|unit| *unit >= 1e-18)?;
    let most = greatest_total(model, f64::abs) / unit;
    if most * (precision.next_up(1.0) - 1.0) > 0.25 {
        return None;
    }

    let mut parts = with_terms(model, |term| term / unit);
    let divisor = precision.round(divisor_if(model.combine == Combine::Mean, model));
    let least = if all_terms(model).any(|term| term < 0.0) { -most } else { 0.0 };
    let mut needed = [least, most];
    for target in &mut parts.targets {
        let threshold = target.threshold.as_mut().map(|threshold| &mut threshold.least);
        let Some(cutoff) = target.cutoff.as_mut().or(threshold) else { continue };
        let falls_short = |sum: f64| precision.round(sum * unit / divisor) < *cutoff;
        *cutoff = last_integer_where([least, most], falls_short) + 1.0;
        needed = [needed[0].min(*cutoff - 1.0), needed[1].max(*cutoff)];
    }
    let holds = |ty: &Type| ty.range()[0] <= needed[0] && needed[1] <= ty.range()[1];
    let ty = [Type::U8, Type::I16, Type::I32].into_iter().find(holds)?;
    (parts.combine, parts.score_precision) = (Combine::Sum, Precision::F64);
    Some((Model::new(parts).ok()?, ty))
}

/// The greatest power of two that divides a number other than zero.
fn lowest_bit(x: f64) -> f64 {
    let (x, bits) = (x.abs(), x.abs().to_bits());
    // `bits & (bits - 1)` clears the lowest bit that is set, so the difference is that bit's worth.
    // With no fraction, that bit would be the exponent's.
    let is_power_of_two = bits.trailing_zeros() >= f64::MANTISSA_DIGITS - 1;
    if is_power_of_two { x } else { x - f64::from_bits(bits & (bits - 1)) }
}
