//! What tells users when a model is out of its depth: the training range and the output's bounds.

use treeforge_model::{Combine, Link, Model};

use crate::ir::{Constant, Expr, Function, Linkage, Lookup, Program, Statement};
use crate::lower::domain::Domain;
use crate::types::Type;

/// Generated `exp` and `ln` stay well within this many ulps of the interpreter's.
pub(super) const LINK_SLACK: usize = 8;

pub(super) fn emit(program: &mut Program, model: &Model, domain: &Domain, output: Type) {
    in_training_range(program, model, domain);
    let bounds = output_bounds(model);
    if let Some([least, greatest]) = bounds.filter(|bounds| bounds.iter().all(|x| x.is_finite())) {
        let constant = |name, doc, x| Constant {
            name,
            doc,
            alias: Some("Output"),
            value: Expr::float(output, x),
        };
        program.constants.push(constant("OUTPUT_MIN", "No prediction is less.", least));
        program.constants.push(constant("OUTPUT_MAX", "No prediction is greater.", greatest));
    }
}

/// Left out when the model does not record a range, rather than always saying yes.
fn in_training_range(program: &mut Program, model: &Model, domain: &Domain) {
    if model.features.iter().all(|feature| feature.training_range().is_none()) {
        return;
    }
    let inputs = domain.inputs;
    let keys = model.features.iter().enumerate().flat_map(|(at, feature)| {
        let range = feature.training_range().unwrap_or([f64::NEG_INFINITY, f64::INFINITY]);
        domain.key_range(at, range).unwrap_or([inputs.key_type().ones(), 0])
    });
    let ranges = program.table("training_range", inputs.key_type(), &[2], keys.collect());
    let can_be_missing = program.lookup(
        "can_be_missing",
        domain.can_be_missing.iter().map(|can| u64::from(*can)).collect(),
    );

    let doc = "Whether each input is missing or within the range that training saw. Beyond it, \
               predictions stay flat. An unseen category is outside it.";
    let mut function = Function::new("in_training_range", Linkage::Public, doc);
    let x = function.reads("x", inputs.shape());
    function.body.each("k", inputs.features, |block, k| {
        let key = inputs.key(program).call([inputs.number(&x, k.clone())]);
        let key =
            block.bind("key", key.wrapping_add(Expr::literal(key.ty, inputs.missing_left_shift())));
        let outside = key.lt(ranges.row(k).at(0)).or(key.gt(ranges.row(k).at(1)));
        let is_present = match &can_be_missing {
            Lookup::Same(_) if !domain.can_be_missing[0] => None,
            Lookup::Same(_) => Some(key.ge(Expr::literal(key.ty, inputs.missing_left_shift()))),
            lookup => Some(key.ne(0).or(lookup.at(k).eq(0))),
        };
        let mut outside = is_present.map_or(outside.clone(), |is_present| outside.and(is_present));
        if inputs.ty.is_float() {
            let bits = x.at(k).reinterpret();
            outside = outside.or(bits.eq(Expr::literal(bits.ty, inputs.unseen_bits())));
        }
        block.when(outside, |block| block.push(Statement::Return(Expr::literal(Type::Bool, 0))));
    });
    function.returns(Expr::literal(Type::Bool, 1));
    program.functions.push(function);
}

/// Rounding never changes an order, so the sum of the extreme leaves bounds every sum.
fn output_bounds(model: &Model) -> Option<[f64; 2]> {
    // A curve need not keep the order of the scores.
    if model.is_classifier() || !model.calibration.is_empty() {
        return None;
    }
    if model.link == Link::Softmax {
        return Some([0.0, 1.0]);
    }
    let precision = model.score_precision;
    let bound = |extreme: fn(f64, f64) -> f64, widen: &dyn Fn(f64) -> f64| {
        let mut scores = model.base_scores.clone();
        for tree in &model.trees {
            let leaves = (0..tree.nodes().len()).filter(|at| tree.children(*at).is_none());
            let mut extremes = vec![(f64::NAN, 0); tree.scores().len()];
            for (position, term) in leaves.flat_map(|leaf| tree.entries(leaf)) {
                let (value, seen) = extremes[position];
                extremes[position] = (extreme(value, term), seen + 1);
            }
            for (score, (value, seen)) in scores[tree.scores()].iter_mut().zip(extremes) {
                let term = if seen < tree.n_leaves() { extreme(value, 0.0) } else { value };
                *score = precision.round(*score + term);
            }
        }
        if model.combine == Combine::Mean {
            scores
                .iter_mut()
                .for_each(|sum| *sum = precision.round(*sum / model.n_rounds() as f64));
        }
        let mut outputs = Vec::new();
        model.link_scores(&mut scores, &mut outputs);
        let is_exact = model.has_exact_outputs();
        let bound = outputs.into_iter().fold(f64::NAN, extreme);
        (0..if is_exact { 0 } else { LINK_SLACK }).fold(bound, |bound, _| widen(bound))
    };
    Some([bound(f64::min, &|x| precision.next_down(x)), bound(f64::max, &|x| precision.next_up(x))])
}
