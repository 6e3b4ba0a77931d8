//! From the sums over the trees to raw scores, values, probabilities or classes.

use std::ops::Range;

use treeforge_model::{Combine, Link, Model, Precision, Target};

use super::math;
use super::soft_float::SoftFloat;
use crate::ir::{Array, Block, Call, Expr, Function, Linkage, Program, Shape};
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
        arithmetic: Arithmetic,
        sums: &Shape,
        entry: Entry,
        result: Shape,
    ) -> Self {
        let name = program.fresh_name(&format!("finish_{}", entry.name()));
        let mut function = Function::new(&name, Linkage::Inline, "");
        let scores = function.writes("scores", sums.clone());
        let out = (!result.dims.is_empty()).then(|| function.writes("out", result.clone()));
        let block = &mut function.body;

        match arithmetic {
            Arithmetic::SoftFloats(precision) => {
                sort_keys(program, model, SoftFloat(precision), block, &scores)
            }
            _ => average_if(Combine::Mean, model, block, &scores),
        }
        let value = if entry == Entry::Predict && model.is_classifier() {
            let mut last = None;
            for (index, (target, range)) in model.target_scores().enumerate() {
                let class = class(block, &scores, target, range, arithmetic);
                out.iter().for_each(|out| block.set(&out.at(index), &class));
                last = Some(class);
            }
            last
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

/// Divides the sums by the number of rounds, if the model combines them in this way.
fn average_if(combine: Combine, model: &Model, block: &mut Block, scores: &Array) {
    if model.combine == combine && model.n_rounds() > 1 {
        each_score(block, scores, |_, sum| sum / model.n_rounds() as f64);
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

/// Whether a link gives the interpreter's bits, since it needs neither `exp` nor `ln`.
pub(super) fn is_exact(link: Link) -> bool {
    !matches!(link, Link::Exp | Link::Sigmoid { .. } | Link::Softplus | Link::Softmax)
}

fn each_score(block: &mut Block, scores: &Array, change: impl FnOnce(&mut Block, &Expr) -> Expr) {
    block.each("k", scores.length(), |block, k| {
        let changed = change(block, &scores.at(k));
        block.set(&scores.at(k), changed);
    });
}

/// Applies the link in place, in the same steps as the interpreter. No type is wider than `widest`.
fn link(program: &mut Program, model: &Model, block: &mut Block, scores: &Array, widest: Type) {
    average_if(Combine::MeanInLink, model, block, scores);
    let one = Expr::float(scores.ty(), 1.0);
    let magnitude = |m: &Expr| m.lt(0.0).select(-m, m);
    match model.link {
        Link::Identity => {}
        Link::Sigmoid { scale } => each_score(block, scores, |_, m| {
            &one / (math::exp(program, if scale == 1.0 { -m } else { m * -scale }, widest) + 1.0)
        }),
        Link::Exp => each_score(block, scores, |_, m| math::exp(program, m.clone(), widest)),
        Link::Softplus => each_score(block, scores, |block, m| {
            let wide = block.bind("m", m.cast(widest));
            let small = math::exp(program, wide.lt(0.0).select(&wide, -&wide), widest);
            (math::ln_1p(program, small) + wide.gt(0.0).select(&wide, 0.0)).cast(m.ty)
        }),
        Link::SignedSquare => each_score(block, scores, |_, m| m * magnitude(m)),
        Link::Step => each_score(block, scores, |_, m| m.gt(0.0).select(&one, 0.0)),
        Link::Sorted => sort(block, scores),
        Link::Softmax => {
            for (_, range) in model.target_scores() {
                softmax(program, block, scores, range, widest);
            }
        }
    }
}

fn softmax(
    program: &mut Program,
    block: &mut Block,
    scores: &Array,
    range: Range<usize>,
    widest: Type,
) {
    let score = |k: &Expr| scores.at(k + range.start);
    let max = block.variable("max", scores.at(range.start));
    block.each("k", range.len(), |block, k| {
        block.set(&max, score(k).gt(&max).select(score(k), &max))
    });
    let total = block.variable("total", Expr::float(widest, 0.0));
    block.each("k", range.len(), |block, k| {
        block.set(&score(k), math::exp(program, score(k) - &max, widest))
    });
    block.each("k", range.len(), |block, k| block.add_to(&total, score(k).cast(widest)));
    block.each("k", range.len(), |block, k| {
        block.set(&score(k), score(k) / total.cast(scores.ty()))
    });
}

fn sort(block: &mut Block, scores: &Array) {
    block.count("i", 1, scores.length(), |block, i| {
        block.each("j", i, |block, j| {
            let (early, late) =
                (block.bind("early", scores.at(j)), block.bind("late", scores.at(i)));
            block.set(&scores.at(j), late.lt(&early).select(&late, &early));
            block.set(&scores.at(i), late.lt(&early).select(&early, &late));
        });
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

/// The index of a target's class, from the raw scores.
fn class(
    block: &mut Block,
    scores: &Array,
    target: &Target,
    range: Range<usize>,
    arithmetic: Arithmetic,
) -> Expr {
    let Some(cutoff) = target.cutoff else {
        return first_greatest(block, scores, range);
    };
    is_at_least(arithmetic, &scores.at(range.start), cutoff).cast(Type::Index)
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
