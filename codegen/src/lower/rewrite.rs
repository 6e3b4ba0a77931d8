//! Models with other numbers at their leaves, for processors that lack the model's own.
//!
//! Generated code is always exact for some model. A lossy option only changes which.

use std::borrow::Cow;

use treeforge_model::{Combine, Error, Link, Model, ModelParts, Precision, Tree, ensure, error};

use super::domain::last_integer_where;
use super::terms::{divisor_if, greatest_total, leaf_entries, with_terms};
use super::whole::exact_unit;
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
        let (model, moved) = match options.leaf_bits {
            Some(bits) => {
                with_leaf_bits(&model, bits).map(|(model, moved)| (Cow::Owned(model), moved))?
            }
            None => (model, 0.0),
        };
        let rewritten = match options.output {
            OutputType::I16 | OutputType::I32 => {
                in_fixed_point(&model, options.output_type(), options.output_scale)
            }
            _ if options.output_scale.is_some() => {
                Err(error!(Options, "`output_scale` is for outputs of type i16 or i32"))
            }
            OutputType::F32 if model.score_precision == Precision::F64 => in_f32(&model),
            OutputType::F32 | OutputType::F64 => Ok(Self { model, scale: 1.0, error_bound: 0.0 }),
        }?;
        Ok(Self { error_bound: rewritten.error_bound + moved, ..rewritten })
    }
}

/// The furthest that adding and averaging in a precision can take a sum from the true one.
fn rounding_of_sums(model: &Model, precision: Precision) -> f64 {
    if model.combine == Combine::Sum && exact_unit(model, precision).is_some() {
        return 0.0;
    }
    let half_step = (precision.next_up(1.0) - 1.0) / 2.0;
    let mut terms = vec![0; model.n_scores()];
    model.trees.iter().flat_map(Tree::scores).for_each(|score| terms[score] += 1);
    let steps = terms.into_iter().max().unwrap_or(0) + 2;
    let growth = (0..steps).fold(0.0, |growth, _| growth + (1.0 + growth) * half_step);
    greatest_total(model, f64::abs) * growth + precision.next_up(0.0) * model.n_rounds() as f64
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

/// Terms that are multiples of the least power of two at which no tree spans more than `bits` can
/// number, and the furthest that this moves a raw score.
fn with_leaf_bits(model: &Model, bits: u32) -> Result<(Model, f64), Error> {
    ensure!((1..=15).contains(&bits), Options, "`leaf_bits` must be from 1 to 15, not {bits}");
    let range = |tree: &Tree| {
        // Where a tree has several scores, the zeros may be left out.
        let terms = leaf_entries(tree)
            .map(|(_, term)| term)
            .chain((tree.scores().len() > 1).then_some(0.0));
        terms.fold([f64::INFINITY, f64::NEG_INFINITY], |[low, high], term| {
            [low.min(term), high.max(term)]
        })
    };
    let ranges = Vec::from_iter(model.trees.iter().map(range));
    let fits = |unit: &f64| {
        ranges
            .iter()
            .all(|[low, high]| (high / unit).round() - (low / unit).round() < f64::from(1 << bits))
    };
    let unit = (-60..1000).map(|power| two_to(power.into())).find(fits).unwrap_or(f64::MAX);
    let nearest = |term: f64| (term / unit).round() * unit + 0.0;
    let rounded = Model::new(with_terms(model, |_, term| nearest(term)))?;
    let error = greatest_total(model, |term| (term - nearest(term)).abs())
        + rounding_of_sums(model, model.score_precision)
        + rounding_of_sums(&rounded, model.score_precision);
    Ok((rounded, error / divisor_if(model.combine == Combine::Mean, model)))
}

/// An `f64` with this exponent, and no fraction.
fn two_to(power: f64) -> f64 {
    f64::from_bits(((1023.0 + power) as u64) << 52)
}

fn in_f32(model: &Model) -> Result<Rewritten<'static>, Error> {
    let narrow = |x| Precision::F32.round(x);
    let mut parts = with_terms(model, |_, term| narrow(term));
    parts.score_precision = Precision::F32;
    if let Link::Sigmoid { scale } | Link::Exp2 { divisor: scale } = &mut parts.link {
        *scale = narrow(*scale);
    }
    let narrowed = Model::new(parts)
        .map_err(|error| error!(Options, "the scores do not fit f32 outputs: {error}"))?;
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
            "fixed-point outputs are for regression without a link function or quantiles; try f32 outputs"
        ));
    }
    let divisor = divisor_if(model.combine != Combine::Sum, model);
    let whole = |term: f64, scale: f64| (term / divisor * scale).round() + 0.0;
    let fits = |scale| greatest_total(model, |term| whole(term, scale).abs()) <= ty.range()[1];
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
    let mut parts = with_terms(model, |_, term| whole(term, scale));
    (parts.combine, parts.score_precision) = (Combine::Sum, Precision::F64);
    let error = greatest_total(model, |term| (term - whole(term, scale) / scale * divisor).abs())
        + rounding_of_sums(model, model.score_precision)
        + rounding_of_sums(model, Precision::F64);
    Ok(Rewritten { model: Cow::Owned(Model::new(parts)?), scale, error_bound: error / divisor })
}
