//! From the sums over the trees to raw scores, values, probabilities or classes.

use std::ops::Range;

use treeforge_model::{Combine, Link, Model, Precision, Target, Threshold};

use super::calibration::calibrate;
use super::link::{average_if, each_score, link};
use super::soft_float::SoftFloat;
use super::whole;
use crate::ir::{Array, Block, Call, Expr, Function, Linkage, Program, Shape};
use crate::lower::Summation;
use crate::lower::arithmetic::Arithmetic;
use crate::options::Entry;
use crate::types::Type;

/// A function that turns sums into an entry's result, overwriting them.
pub(super) struct Finisher {
    name: String,
    result: Shape,
}

impl Finisher {
    pub(super) fn new(
        program: &mut Program,
        model: &Model,
        summation: &Summation,
        sums: &Shape,
        entry: Entry,
        result: Shape,
        output: Type,
    ) -> Self {
        let name = program.fresh_name(&format!("finish_{}", entry.name()));
        let mut function = Function::new(&name, Linkage::Inline, "");
        let scores = function.writes("scores", sums.clone());
        let out = (!result.dims.is_empty()).then(|| function.writes("out", result.clone()));
        let block = &mut function.body;
        let (model, arithmetic, scores) = match &summation.substitute {
            None => (model, summation.arithmetic, scores),
            Some(whole) if entry == Entry::Predict && model.is_classifier() => {
                (&whole.model, summation.arithmetic, scores)
            }
            Some(whole) => {
                let is_done = model.combine == Combine::Sum
                    && model.link == Link::Identity
                    && !model.is_classifier();
                let ty = if is_done { output } else { model.score_precision.into() };
                let scores = whole::scaled(program, block, &scores, whole.unit, ty);
                (model, Arithmetic::Floats(model.score_precision), scores)
            }
        };

        match arithmetic {
            Arithmetic::SoftFloats(precision) => {
                sort_keys(program, model, SoftFloat(precision), block, &scores)
            }
            _ => average_if(Combine::Mean, model, block, &scores),
        }
        let calibrated = (entry != Entry::PredictRaw && !model.calibration.is_empty()).then(|| {
            link(program, model, block, &scores, output);
            calibrate(program, model, block, &scores, output)
        });
        let value = if entry == Entry::Predict && model.is_classifier() {
            let (mut last, mut end) = (None, 0);
            for (index, (target, range)) in model.target_scores().enumerate() {
                end += target.n_outputs();
                let own_outputs = end - target.n_outputs()..end;
                let class = match (&calibrated, target.cutoff) {
                    (Some(outputs), _) => {
                        likeliest(block, outputs, target, own_outputs, arithmetic)
                    }
                    (None, None) => likeliest(block, &scores, target, range, arithmetic),
                    (None, Some(cutoff)) => {
                        is_at_least(arithmetic, &scores.at(range.start), cutoff).cast(Type::Index)
                    }
                };
                out.iter().for_each(|out| block.set(&out.at(index), &class));
                last = Some(class);
            }
            last
        } else if let Some(outputs) = calibrated {
            out.iter().for_each(|out| block.copy(&outputs, out));
            Some(outputs.at(0))
        } else {
            if entry != Entry::PredictRaw {
                link(program, model, block, &scores, result.ty);
            }
            match &out {
                Some(out) if entry == Entry::PredictRaw => block.copy(&scores, out),
                Some(out) => outputs(model, block, &scores, out),
                None => {}
            }
            Some(scores.at(0))
        };
        if let (None, Some(value)) = (out, value) {
            function.returns(value.cast(result.ty));
        }
        program.functions.push(function);
        Self { name, result }
    }

    /// The result, if it is a scalar.
    pub(super) fn value(&self, scores: &Array) -> Option<Expr> {
        self.result
            .dims
            .is_empty()
            .then(|| Call::new(&self.name, [scores.lend_mut()]).returning(self.result.ty))
    }

    pub(super) fn write(&self, block: &mut Block, scores: &Array, out: &Array) {
        match self.value(scores) {
            Some(value) => block.set(&out.clone().element(), value),
            None => block.call(Call::new(&self.name, [scores.lend_mut(), out.lend_mut()])),
        }
    }
}

/// Turns the bits of sums into integers that sort as the raw scores do.
fn sort_keys(
    program: &mut Program,
    model: &Model,
    floats: SoftFloat,
    block: &mut Block,
    scores: &Array,
) {
    each_score(block, scores, |block, sum| {
        let is_mean = model.combine == Combine::Mean && model.n_rounds() > 1;
        let raw = if is_mean {
            floats.divide(program, sum.clone(), model.n_rounds())
        } else {
            sum.clone()
        };
        floats.sort_key(&block.bind("raw", raw))
    });
}

/// Writes the linked scores as values or probabilities.
fn outputs(model: &Model, block: &mut Block, scores: &Array, out: &Array) {
    if model.n_outputs() == model.n_scores() {
        return block.copy(scores, out);
    }
    let mut next = 0;
    for (target, range) in model.target_scores() {
        if target.cutoff.is_some() {
            let complement = Expr::float(scores.ty(), 1.0) - scores.at(range.start);
            block.set(&out.at(next), complement.cast(out.ty()));
            next += 1;
        }
        block.each("k", range.len(), |block, k| {
            block.set(&out.at(k + next), scores.at(k + range.start).cast(out.ty()))
        });
        next += range.len();
    }
}

/// The index of a target's class, from a number for each.
fn likeliest(
    block: &mut Block,
    scores: &Array,
    target: &Target,
    range: Range<usize>,
    arithmetic: Arithmetic,
) -> Expr {
    let Some(Threshold { class, least }) = target.threshold else {
        return first_greatest(block, scores, range);
    };
    let is_reached = is_at_least(arithmetic, &scores.at(range.start + class), least);
    is_reached.select(Expr::index(class), 1 - class)
}

/// The position within `range` of its first greatest score.
fn first_greatest(block: &mut Block, scores: &Array, range: Range<usize>) -> Expr {
    if range.len() == 1 {
        return Expr::index(0);
    }
    if range.len() == 2 {
        return scores.at(range.start + 1).gt(scores.at(range.start)).cast(Type::Index);
    }
    let best = block.variable("best", Expr::index(0));
    let greatest = block.variable("greatest", scores.at(range.start));
    block.count("k", 1, range.len(), |block, k| {
        let score = block.bind("score", scores.at(k + range.start));
        block.set(&best, score.gt(&greatest).select(k, &best));
        block.set(&greatest, score.gt(&greatest).select(&score, &greatest));
    });
    best
}

/// Whether a raw score reaches a cutoff. A soft float has become its [key](sort_keys).
fn is_at_least(arithmetic: Arithmetic, score: &Expr, cutoff: f64) -> Expr {
    let least = |precision: Precision| -precision.round_down(-cutoff) + 0.0;
    match arithmetic {
        Arithmetic::Integers(_) => score.ge(cutoff),
        Arithmetic::SoftFloats(precision) => {
            score.ge(SoftFloat(precision).sort_key_of(least(precision)))
        }
        Arithmetic::Floats(precision) => {
            let (least, below) = (least(precision), precision.next_down(least(precision)));
            // Strictly above zero is written as such, since some processors treat subnormals
            // as zero.
            if below == 0.0 || least.is_infinite() { score.gt(below) } else { score.ge(least) }
        }
    }
}
