//! Models whose sums never round, so that integers can stand in for their floats.

use treeforge_model::{Combine, Model, Precision};

use super::domain::last_integer_where;
use super::terms::{all_terms, divisor_if, greatest_total, leaf_entries, with_terms};
use crate::types::Type;

/// A model with whole-numbered terms, which gives the same class as the original for every row.
pub(crate) struct Whole {
    pub(crate) model: Model,
    /// What its sums are multiplied by to give the original's.
    pub(crate) unit: f64,
    /// It holds the terms and the sums.
    pub(crate) ty: Type,
}

/// The power of two of which every term is a multiple, and the most of them that a sum can reach,
/// if no sum rounds in this precision. That is so of pure leaves, and of those that a budget gives.
pub(crate) fn exact_unit(model: &Model, precision: Precision) -> Option<(f64, f64)> {
    let unit = all_terms(model).filter(|term| *term != 0.0).map(lowest_bit).reduce(f64::min);
    // Far above the subnormals, and with two bits to spare, distinct sums have distinct averages.
    let unit = Some(unit.unwrap_or(1.0)).filter(|unit| (1e-18..1e18).contains(unit))?;
    let most = greatest_total(model, f64::abs) / unit;
    (most * (precision.next_up(1.0) - 1.0) <= 0.25).then_some((unit, most))
}

impl Whole {
    pub(super) fn new(model: &Model) -> Option<Self> {
        let precision = model.score_precision;
        let (unit, most) = exact_unit(model, precision)?;

        // Each tree's least term moves to the base score, which leaves fewer bits at its leaves.
        let are_single = model.trees.iter().all(|tree| tree.scores().len() == 1);
        let leasts = Vec::from_iter(model.trees.iter().map(|tree| {
            let leaves =
                (0..tree.nodes().len()).filter(|&at| are_single && tree.children(at).is_none());
            leaves.map(|at| tree.value(at)[0]).reduce(f64::min).unwrap_or(0.0)
        }));
        let mut parts =
            with_terms(model, |tree, term| (term - tree.map_or(0.0, |at| leasts[at])) / unit);
        for (tree, least) in model.trees.iter().zip(&leasts) {
            parts.base_scores[tree.scores().start] += least / unit;
        }

        let divisor = precision.round(divisor_if(model.combine == Combine::Mean, model));
        let least = if all_terms(model).any(|term| term < 0.0) { -most } else { 0.0 };
        let terms = parts.trees.iter().flat_map(leaf_entries).map(|(_, term)| term);
        let mut needed = [least, terms.fold(most, f64::max)];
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
        Some(Self { model: Model::new(parts).ok()?, unit, ty })
    }
}

/// The greatest power of two that divides a number other than zero.
fn lowest_bit(x: f64) -> f64 {
    let (x, bits) = (x.abs(), x.abs().to_bits());
    // `bits & (bits - 1)` clears the lowest bit that is set, so the difference is that bit's worth.
    // With no fraction, that bit would be the exponent's.
    let is_power_of_two = bits.trailing_zeros() >= f64::MANTISSA_DIGITS - 1;
    if is_power_of_two { x } else { x - f64::from_bits(bits & (bits - 1)) }
}
